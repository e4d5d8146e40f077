"""Exact instances: reading, replaying and showing them. No other folder of the search is trusted."""
