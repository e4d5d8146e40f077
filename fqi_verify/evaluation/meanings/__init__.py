"""The notions that take more than one operation: values, sequences, samples, matrices, quantifiers."""
