"""What the pieces of a formula denote, and how they combine. The vocabulary and the reader build on these."""
