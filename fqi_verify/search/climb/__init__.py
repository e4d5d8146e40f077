"""Scoring instances by how nearly they break a formula, and improving the nearest."""
