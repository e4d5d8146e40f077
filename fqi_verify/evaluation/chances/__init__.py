"""The probabilities of events: by paths of draws, or by enclosures where a sample is too large to count."""
