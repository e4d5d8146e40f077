"""Quantifiers over the tables with finitely many values: subsets, and functions between finite sets."""

from math import prod

import numpy as np

from fqi_verify.evaluation.arithmetic import Array, Undecided
from fqi_verify.evaluation.values import Table, Value, depth_of, row
from fqi_verify.evaluation.walk import Walk
from fqi_verify.kernel import REAL, App, Primitive, Sort, Term

MAX_TABLES = 2**16


def at_all_tables(walk: Walk, p: Value, sort: Sort) -> Array:
    """Whether p holds of each table of a sort. Real entries are 0 or 1."""
    shape = [walk.sizes[X] for X in sort.axes]
    cells, base = prod(shape), 2 if sort.result == REAL else walk.sizes[sort.result]
    count = base ** min(cells, MAX_TABLES.bit_length())
    if count > MAX_TABLES:
        raise Undecided("a quantifier ranges over too many tables")
    walk.afford(count * cells)
    digits = (np.arange(count)[:, None] // base ** np.arange(cells) % base).reshape(count, *shape, 1)
    tables = Table(walk.arithmetic.integers(digits) if sort.result == REAL else digits, (REAL, *sort.axes))
    truths = walk.over(depth_of(p), count, lambda i: walk.apply(p, row(tables, i)))[0]
    return np.asarray(truths.min(0))


def truth_without(guard: Term, formula: Term) -> bool | None:
    """The truth value that the connectives give a formula wherever `guard` is false, if they give it one."""
    match formula:
        case App(Primitive("not"), (p,)):
            truth = truth_without(guard, p)
            return None if truth is None else not truth
        case App(Primitive("implies"), (p, q)):
            return truth_without(guard, ~p | q)
        case App(Primitive("and" | "or" as name), parts):
            truths, decisive = {truth_without(guard, part) for part in parts}, name == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
    return False if formula is guard else None
