"""How each variable is built to meet the hypotheses, in which order, and at which sizes."""
