"""Proof search. It only plans: a plan becomes a theorem by the kernel's rules, so nothing here is trusted.

From a formula to comparisons:
    goals        takes a formula apart, and takes the turns of the `schedule` on each comparison
    strategies   reduce one comparison to others: induction, the maximum principle, squares, means
    descent      is the strategy of backward induction
    generalising guesses a stronger statement for an induction
    cases        splits a goal by a condition, or into the parts of a maximum
    convexity    treats logarithms of sums, divergences, and functions of one variable
    abstraction  forgets the formula of a word, and keeps its properties
    singletons   drops the quantifiers over a set of one element
    oracle       tries a goal on examples first
    extremes     turn a goal about a supremum, or a maximum under a condition, into one about its members
    witnesses    offers values for what a goal says there is
    elimination  puts in the variables that a hypothesis defines

Proving one comparison:
    signs        evident signs
    linear       a sum of facts as they were written
    saturation   a sum of multiples of facts, with its `agenda`, its `table` and their `rows`
    nonlinear    a few facts about a few numbers, for the nonlinear solver
    multipliers  weights for the rows that cancel when the `parameters` are fixed at a point of the `sampling`
    points       every fact at the elements at hand, for goals about an order
    integers     numbers that are whole by their form
    quotients    identities of rational functions
    elementary   logarithms, exponentials and powers, and by `enclosures` their constants
    summands     a term against its sum, and the inequality of Cauchy and Schwarz
    solver       asks z3 which formulas contradict each other

What is known:
    context      the facts at one place in a proof, indexed
    facts        formulas with delayed proofs, and their clauses and `variants`
    laws         what holds of each maximum, root, power or fixed point
    companions   facts that restate a goal

Using general statements:
    rules        chooses values for the variables of one
    instances    chooses the instances that a search is given, from hints and from the `catalogue`
    chains       chooses those that bound the goal's words, one after another
    guidance     is what the library says of its own words
    backward     finds one whose conclusion is the goal

Terms:
    products     polynomials whose monomials are flat multiple sums, and their `division`
    words        terms as they were written, with their `likeness` and `matching`
"""
