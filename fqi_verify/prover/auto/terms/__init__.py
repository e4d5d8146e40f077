"""Terms, as the search sees them.

products  polynomials whose monomials are flat multiple sums, and their `division`
words     terms as they were written, with their `likeness` and `matching`
guidance  what the library says of its own words
"""
