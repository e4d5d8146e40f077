"""Making a counterexample small and its numbers simple."""
