"""Linear algebra for the prover. Like all of it, this only plans.

networks    sums of products of entries, as graphs, up to the names of indices and symmetric matrices
equations   those known of networks, and the proof of each use of one
rewriting   reduces by equations, and finds those that follow where two overlap
links       the laws between two determinants or two inverses
algebra     the equations at hand for a goal: hypotheses, inverses, roots
forms       what is known of quadratic forms: signs, completed squares, Cauchy-Schwarz
method      proves a comparison by these
notation    tells the terms that are about matrices
"""
