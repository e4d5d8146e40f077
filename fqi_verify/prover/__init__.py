"""Proofs: tactics, a library of results, and a prover that needs no hints."""
