"""The search for an interval round the supremum over all targets. `solver` directs it."""
