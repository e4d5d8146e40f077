"""Backward induction on one target: exactly, in floats with bounds on their error, or many steps at once."""
