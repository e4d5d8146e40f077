"""How many elements of each Seq a formula reads at an instance."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

from fqi_verify.evaluation import Exact
from fqi_verify.inspection import subterms
from fqi_verify.kernel import REAL, App, Term, Var
from fqi_verify.search.conditions import head
from fqi_verify.search.shapes import MAX_COUNT

MAX_VISITS = 2000  # of indices of ranges. After that, a range is read at its two ends only.


def lengths(terms: Sequence[Term], sequences: frozenset[Var], exact: Exact) -> dict[tuple[Term, int], int]:
    """For a variable and the depth of one of its indices, one more than the largest value of that index."""
    found: dict[tuple[Term, int], int] = {}
    pending, seen, visits = list(terms), set(), 0

    def count(t: Term) -> int:
        value = None if t.loose else exact.value(t)
        return max(ceil(value), 0) if isinstance(value, Fraction) and value <= MAX_COUNT else 0

    def note(x: Term, depth: int, length: int) -> None:
        found[x, depth] = max(found.get((x, depth), 1), length)

    while pending:
        for t in subterms(pending.pop()):
            if t in seen or not isinstance(t, App) or not t.free & sequences:
                continue
            seen.add(t)
            for depth, index in enumerate(t.args if t.head in sequences else ()):
                if index.sort == REAL:
                    note(t.head, depth, count(index + 1))
            if run := _range(t):
                body, n = run[0], count(run[1])
                indices = range(n) if visits + n <= MAX_VISITS else sorted({0, n - 1})[: 2 * bool(n)]
                visits += len(indices)
                pending += [body(i) for i in indices]
                for x in body.free & sequences if head(body) == "advance" else ():
                    note(x, 0, n)
    return found


def _range(t: App) -> tuple[Term, Term] | None:
    """A function that `t` applies to each natural number below a limit, and that limit."""
    name, args = head(t), t.args
    if name in ("all_below", "range_sum") and len(args) > 1:
        return args[1], args[0]
    if name == "@recurse" and len(args) > 2:
        return args[1], args[2]
    if name == "countdown" and len(args) > 1:
        return args[0], args[1] + 1
    return (args[3], args[4] + 1) if name == "@V_from" and len(args) > 4 else None
