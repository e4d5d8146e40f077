"""Proofs about a claim's draws, from the library's results on conditional expectation.

ranks        counts through a set, so that a loop over it is one over a range
places       what is assumed at one point of a proof, and how a lemma is applied there
rewriting    the parts of a term, and equations between them
sums         reads a term as one sum over a range
agreement    that a term is the same on two outcomes with the same past
filtration   that the past at a moment is something to condition on, and what the next draw's mean is then
reordering   that a draw keeps its law, given later ones that do not depend on it
integration  takes one draw out of a mean
products     the mean of a product of independent factors
paths        applies the library's results about a whole sequence of draws
means        proves a comparison of means
chances/     bounds a probability by unions, earlier bounds and concentration
curved       bounds the mean of a size or of a maximum
exchanges    argues by symmetry, or from an event that is seldom
samples      that `mean(X, n)` has the law of an average of draws
standing     the facts that a text takes for granted
strategy     says which goals go to which of those
"""
