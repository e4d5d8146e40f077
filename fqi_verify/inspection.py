"""Looking into a kernel term, for all the code that only proposes or evaluates."""

from collections.abc import Iterator
from functools import cache

from fqi_verify.kernel import App, Bound, Defined, Lam, Primitive, Term, Var, abstract, substitute, temporary


def head_of(t: Term) -> Term:
    return t.head if isinstance(t, App) else t


def arguments(t: Term) -> tuple[Term, ...]:
    return t.args if isinstance(t, App) else ()


def name_of(head: Term) -> str:
    return head.name if isinstance(head, Var | Primitive | Defined) else ""


def word_of(t: Term) -> str:
    """The primitive or the definition that `t` applies. A variable is none, whatever its name."""
    return t.head.name if isinstance(t, App) and isinstance(t.head, Primitive | Defined) else ""


def inside(t: Term) -> tuple[Term, ...]:
    """The arguments of an application, or the body of a function."""
    return t.args if isinstance(t, App) else (t.body,) if isinstance(t, Lam) else ()


def constituents(t: Term) -> tuple[Term, ...]:
    """All that a term is built from, with its head and the body of a definition."""
    if isinstance(t, App):
        return t.head, *t.args
    return (t.body,) if isinstance(t, Lam | Defined) else ()


def subterms(*terms: Term) -> Iterator[Term]:
    """Each distinct subterm, outermost and leftmost first. Definitions stay closed."""
    seen: set[Term] = set()
    pending = list(reversed(terms))
    while pending:
        t = pending.pop()
        if t not in seen:
            seen.add(t)
            yield t
            if isinstance(t, App):
                pending += [*reversed(t.args), t.head]
            elif isinstance(t, Lam):
                pending.append(t.body)


@cache
def size_of(t: Term) -> int:
    """The number of symbols in a term, counting a shared part each time that it occurs."""
    return 1 + sum(map(size_of, inside(t)))


def loose_variables(t: Term) -> frozenset[Bound]:
    """The variables of enclosing binders that a term mentions."""
    return frozenset(Bound(*each) for each in t.indices)


def loose_indices(t: Term) -> frozenset[int]:
    return frozenset(index for index, _ in t.indices)


def opened(t: Term) -> Term:
    """`t` with the definition at its head replaced by its body, once."""
    return t.head.body(*t.args) if isinstance(t, App) and isinstance(t.head, Defined) else t


def replaced(t: Term, old: Term, new: Term) -> Term:
    """`t` with `new` in place of `old`, also where that is a function that is applied further."""
    head, start = head_of(old), arguments(old)

    @cache
    def changed(part: Term) -> Term:
        if part is old:
            return new
        if not old.free <= part.free:
            return part
        if isinstance(part, Lam):
            x = Var(f"~bound{part.height}", part.domain)
            return abstract([x], changed(part(x)))
        if not isinstance(part, App):
            return part
        if part.head is head and part.args[: len(start)] == start:
            return new(*map(changed, part.args[len(start) :]))
        return part.head(*map(changed, part.args))

    return changed(t)


def matched(pattern: Term, t: Term, unknown: frozenset[Var]) -> dict[Var, Term] | None:
    """Values for the unknowns of a pattern at which it is the very term `t`."""
    values: dict[Var, Term] = {}

    def collect(pattern: Term, t: Term, bound: frozenset[Var]) -> bool:
        """It may accept terms that differ."""
        if pattern.free.isdisjoint(unknown) or pattern.sort != t.sort:
            return pattern is t
        if isinstance(pattern, Lam):
            x = temporary(pattern.domain)
            return collect(pattern(x), t(x), bound | {x})
        head, own = head_of(pattern), arguments(pattern)
        if isinstance(head, Var) and head in unknown and bound.issuperset(own):
            value = abstract([x for x in own if isinstance(x, Var)], t)
            return value.free.isdisjoint(bound) and values.setdefault(head, value) is value
        if not isinstance(t, App) or (split := len(t.args) - len(own)) < 0:
            return head in unknown
        pairs = zip((head, *own), (t.head(*t.args[:split]), *t.args[split:]), strict=True)
        return all(collect(*pair, bound) for pair in pairs)

    is_whole = collect(pattern, t, frozenset()) and len(values) == len(unknown & pattern.free)
    return values if is_whole and substitute(pattern, values) is t else None
