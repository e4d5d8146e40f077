"""Comparing functions at the points where their differences peak.

A mean or a maximum of f exceeds that of g by at most the largest value of f - g. That is all there is to the
monotonicity and the contraction of an operator that is built from them, however it was written. Every fact
holds at each point where such a difference is largest, which makes one linear program once the parameters
are fixed at a sample. So an argument by these and the triangle inequality is found at once, however long.

aggregates  means and maxima, and the bound on the difference of two
relatives   the plainer ones that each is made of
survey      finds those of a goal, and the facts that hold point by point
program     puts each fact at each peak
weights     solves the linear program
method      proves a goal by it, or finds the best bound on a number
rates       finds how fast a sequence nears a fixed point, and goes on from that
"""
