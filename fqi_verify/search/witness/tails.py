"""A formula about all naturals, at an instance in which each Seq repeats its last element.

It is split into its first cases and the rest. The rest reads no Seq at a varying index, so it is a formula
of arithmetic in that index, which the kernel may prove.
"""

from collections.abc import Mapping
from contextlib import suppress

from fqi_verify.evaluation.numbers.arithmetic import Array
from fqi_verify.inspection import arguments, replaced, subterms
from fqi_verify.kernel import REAL, App, KernelError, Num, Term, Var, abstract, normal, temporary
from fqi_verify.language.kinds import OUTCOMES
from fqi_verify.language.meanings import definitions as defs

_LAG = 2  # how far behind the index a formula may read, as in x[n - 2]


def split_at_tail(formula: Term, values: Mapping[Var, Array]) -> Term:
    """A formula with the same truth value at this instance."""
    p = arguments(formula)[-1] if isinstance(formula, App) else None
    if p is None or p.sort.axes != (REAL,) or formula is not defs.always(p):
        return formula
    listed = (x for x in p.free if x in values and x.sort.axes[:1] == (REAL,) and OUTCOMES not in x.sort.axes)
    ends: dict[Term, int] = {x: _end(values[x]) for x in listed}
    start, n = max(ends.values(), default=0) + _LAG, temporary(REAL)
    rest = whole = p(n + start)
    for t in subterms(whole):
        if isinstance(t, App) and t.head in ends and not (index := t.args[0]).loose:
            with suppress(KernelError):  # The index is too large to expand.
                if isinstance(ahead := normal(index - n), Num) and ahead.value >= ends[t.head]:
                    rest = replaced(rest, t.head(index), t.head(ends[t.head]))
    return formula if rest is whole else defs.all_below(Num(start), p) & defs.always(abstract([n], rest))


def _end(table: Array) -> int:
    """The first index from which it is constant. So a longer list of the same Seq gives the same formula."""
    return next((i + 1 for i in reversed(range(len(table))) if (table[i] != table[-1]).any()), 0)
