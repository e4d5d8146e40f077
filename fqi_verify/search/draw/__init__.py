"""From random bytes to genes, and from genes to instances."""
