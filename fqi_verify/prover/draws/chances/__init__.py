"""Bounds on a probability. Each module imports only those above it.

covers   a function that is at least 1 on an event, and has a known mean
events   takes an event apart
levels   reads the exponent off a tail bound
walks    reads a sum of increments off a comparison
ranges   bounds an increment
tails    the exponential inequalities
moments  sub-Gaussian increments
guesses  the good event of a choice that rests on averages
leaves   the others, and the order to try them in
bounds   proves the goal
"""
