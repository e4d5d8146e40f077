"""Limits, series and derivatives, by applying the library's rules along the structure of a term.

engine       the goals that speak of a limit or a derivative
iterates     a comparison at a fixed point, as the limit of those at its iterates
values       the values of those, and the `families` that they come in
eventual     what holds from some n on, or near a point
recurrences  sequences that contract, relax or fall, up to errors
series       limits in which n itself grows
tendencies   what a sequence tends to, and at what rate, operation by operation
rules        applies one rule of the library
sequences    what all of these share
bootstrap    the few facts that first unfold the definitions
"""
