"""The methods of the proof search. They only plan: the kernel's rules make a plan a theorem.

Each folder imports only those before it: terms, knowledge, comparisons, reductions, peaks, citing.
"""
