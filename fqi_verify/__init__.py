"""Prove or refute the mathematics of reinforcement-learning theory, for all finite MDPs."""
