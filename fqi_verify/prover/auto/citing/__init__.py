"""Using general statements: results of the library, earlier claims and hypotheses.

rules        chooses values for the variables of one
instances    chooses the instances that a search is given, from hints and from the `catalogue`
chains       chooses those that bound the goal's words, one after another
backward     finds one whose conclusion is the goal
theorems     applies a named theorem to a claim that words its hypotheses otherwise
rounds       compares a sum over steps that a theorem gives, term by term
witnesses    offers values for what a goal says there is
abstraction  forgets the formula of a word, and keeps the properties that results give it
"""
