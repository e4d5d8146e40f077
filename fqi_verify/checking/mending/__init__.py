"""Repairs for a false claim: `edits` proposes them, and `trying` keeps one only if the kernel proves it."""
