"""Repairs for a false claim: `rewording` and `edits` propose them, and `trying` keeps one that is proved."""
