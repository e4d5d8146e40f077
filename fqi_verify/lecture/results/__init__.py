"""One module for each result: its statement, derivation, proof and extremal family, as `RESULT`."""
