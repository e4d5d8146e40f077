"""Linear algebra for the prover. Like all of it, this only plans.

networks    sums of products of entries, as graphs, up to the names of indices and symmetric matrices
equations   those known of networks, and the proof of each use of one
letters     tells determinants and inverses, and orders networks
rewriting   reduces by equations, and finds those that follow where two overlap
links       the laws between two determinants or two inverses
algebra     the equations at hand for a goal: hypotheses, inverses, roots
vectors     those that a number is made of
signs       of single networks: squares, and forms in semidefinite matrices
forms       adds up hypotheses, signs and squares of two terms
gram        adds up squares of any length, which a semidefinite program proposes
schwarz     what nonlinear arithmetic is told of forms
definite    shows that a matrix is semidefinite or definite
openings    turns a goal about a whole matrix into one about a vector
pieces      the vectors and matrices whose norms are bounded, and their products
lengths     adds those up in a chain of bounds
widths      confidence ellipsoids and the elliptical potential, in any wording
sequences   invariants and potentials
method      proves a comparison by these
notation    tells the terms that are about matrices
"""
