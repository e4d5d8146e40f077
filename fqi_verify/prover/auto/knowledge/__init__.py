"""What is known.

facts    formulas with delayed proofs, and their clauses and `variants`
laws     what holds of each maximum, root, power or fixed point
context  the facts at one place in a proof, indexed
"""
