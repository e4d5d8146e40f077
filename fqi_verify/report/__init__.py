"""Findings as text, pages and plots. Only this package and the command line print."""
