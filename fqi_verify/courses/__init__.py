"""What a text states, as values that the audit and the reports take. It holds no verdict and no text."""
