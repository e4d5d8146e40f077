"""Evidence that outlives a run: proofs and witnesses as JSON, rechecked with no search and no prover."""
