"""Proofs about a claim's draws, from the library's results on conditional expectation.

places       what is assumed at one point of a proof, and how a lemma is applied there
agreement    that a term is the same on two outcomes with the same past
filtration   that the past at a moment is something to condition on, and what the next draw's mean is then
integration  takes the latest draw out of a mean
paths        applies the library's results about a whole sequence of draws
means        proves a comparison of means
chances/     bounds a probability by unions, earlier bounds and concentration
rewriting    the parts of a term, and equations between them
strategy     says which goals go to which of those
"""
