"""Proving one comparison from the facts at hand.

signs        evident signs
linear       a sum of facts as they were written
saturation   a sum of multiples of facts, with its `agenda`, its `table` and their `rows`
nonlinear    a few facts about a few numbers, for the nonlinear solver
multipliers  weights for the rows that cancel when the `parameters` are fixed at a point of the `sampling`
points       every fact at the elements at hand, for goals about an order
singletons   drops the quantifiers over a set of one element
quotients    identities of rational functions
elementary   logarithms, exponentials and powers, and by `enclosures` their constants
companions   facts that restate a goal
members      what holds of a whole class, at its known members
oracle       tries a goal on examples first
solver       asks z3 which formulas contradict each other
"""
