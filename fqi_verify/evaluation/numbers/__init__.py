"""The kinds of number that a walk computes with."""
