"""Reading the entries of a claim that are more than a formula: its names, its draws and its steps."""
