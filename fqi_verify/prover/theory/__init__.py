"""The library of results. Each is proved from the axioms when it is first used."""
