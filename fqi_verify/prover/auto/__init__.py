"""Proof search. It only plans: a plan becomes a theorem by the kernel's rules, so nothing here is trusted.

goals        takes a formula apart, down to comparisons
strategies   the ways to reduce one comparison to another: induction, the maximum principle, ...
saturation   proves a comparison as a sum of multiples of facts
nonlinear    hands a few facts about a few numbers to the nonlinear solver
rules        instantiates results, earlier claims and general hypotheses
context      what is known at one place in a proof
laws         what is known of each maximum, root, power or value function
facts        formulas with delayed proofs, and their clauses
matching     higher-order matching, on terms as they were written
division     finds one product inside another
products     polynomials whose monomials are flat multiple sums
solver       asks z3 which formulas contradict each other
"""
