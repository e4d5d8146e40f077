"""Limits, series and derivatives, by applying the library's rules along the structure of a term.

engine       the goals that speak of a limit or a derivative
tendencies   what a sequence tends to, and at what rate
series       the same for partial sums
bootstrap    the few facts that first unfold the definitions
"""
