"""Reducing one comparison to others.

strategies    induction, the maximum principle, squares, means
descent       backward induction
unrolling     writes out one step of each recursion
peeling       strips maxima, minima, absolute values and means, which are its `layers`
waypoints     the triangle inequality through a third function
dominance     means under laws that are ordered
generalising  guesses a stronger statement for an induction
invariants    carries a hypothesis on the start of a sequence along it
rewording     cancels inside words, names an integer part, and splits roots
naming        puts a variable for a norm, or for the numbers of a sequence
thresholds    takes a sample size at its least value, and equates terms that agree at the samples
cases         splits a goal by a condition, or into the parts of a maximum
hypotheses    takes alternatives in turn, lets slack vanish, and finds values for a hypothesis about all
exceptions    takes apart the one element that a hypothesis leaves out
convexity     logarithms of sums, divergences, and functions of one variable
logarithms    takes and merges logarithms, sets log(0) aside, and lays tangents to real powers
integrals     sums and maxima over a range
deviations    the chance of an event about one sample mean
moments       the same for one draw
extremes      a supremum, or a maximum under a condition, by its members
optimisers    guesses where an optimum is attained, and its value
integers      numbers that are whole by their form
summands      a term against its sum, and the inequality of Cauchy and Schwarz
elimination   puts in the variables that a hypothesis defines
"""
