"""Finding evidence for the kernel's rule `deduce`. Nothing here is trusted.

    cases        splits on the connectives, until the comparisons of each case contradict each other
    laws         instances of the axioms about equality, abs, indicators and the naturals
    simplex      the weights with which some linear comparisons add up to a contradiction

Where products matter:
    elimination  removes variables and factors from polynomial comparisons, by cases on signs
    comparisons  those comparisons, with the steps that derive each
    identities   sums of their products and of squares that expand to 0
    proposals    which summands and which squares to try, from floating point
"""
