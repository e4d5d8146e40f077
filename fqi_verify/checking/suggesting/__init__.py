"""The `steps` and `using` that make a found proof quick.

`reading` finds what a proof used, `lines` words that for each step, and `trying` measures each wording.
"""
