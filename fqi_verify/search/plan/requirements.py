"""Hypotheses as a list of comparisons, and each comparison solved for a variable where that can be done."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from fqi_verify import discounted
from fqi_verify.inspection import arguments, opened, subterms
from fqi_verify.kernel import (
    ADD,
    ITE,
    NAT,
    REAL,
    TRUE,
    App,
    Lam,
    Num,
    Term,
    Var,
    abstract,
    conjunction,
    eq,
    joined,
    normal,
    substitute,
    term,
)
from fqi_verify.language.kinds import Element, Leaf
from fqi_verify.search.conditions import Comparison, Condition, Junction, Quantifier, condition, head
from fqi_verify.search.plan.parts import Part

SPECIAL = frozenset({"is_complete", "is_fit", "is_deterministic"})

Binder = tuple[Var, Term | None]  # a variable, and for an index the number that it stays below


@dataclass(frozen=True)
class Requirement:
    """For all `binders` at which the `guards` hold, `left relation right`."""

    binders: tuple[Binder, ...]
    guards: tuple[Term, ...]
    relation: str
    left: Term
    right: Term

    @property
    def applies(self) -> Term:
        return conjunction([*(x < limit for x, limit in self.binders if limit is not None), *self.guards])

    @property
    def free(self) -> frozenset[Var]:
        return self.left.free | self.right.free | self.applies.free

    @property
    def has_root(self) -> bool:
        return any(head(opened(side)) == "sqrt" for side in (self.left, self.right))

    @property
    def residual(self) -> Term:
        """left - right where the requirement applies and 0 elsewhere, as a function of the binders."""
        left, right = self.left, self.right
        if self.has_root:
            left, right = (
                arguments(opened(t))[0] if head(opened(t)) == "sqrt" else t * t for t in (left, right)
            )
        gap = ITE(self.applies, left - right, 0) if self.applies is not TRUE else left - right
        return abstract([x for x, _ in self.binders], gap)


@dataclass(frozen=True)
class Rule:
    """`coefficient * (target - edge) relation 0` wherever `applies`.

    The three terms are functions of the target's point and then of `extra` further arguments, of which
    those that are indices stay below `limits`.
    """

    target: Var
    relation: str
    coefficient: Term
    edge: Term
    applies: Term
    extra: int
    limits: tuple[Term, ...]
    backward: bool  # an element of a Seq is bounded by later ones

    @property
    def free(self) -> frozenset[Var]:
        return self.coefficient.free | self.edge.free | self.applies.free


class Requirements:
    """What some hypotheses require. An "exists" is replaced by a hidden variable that names the element."""

    def __init__(self, rank: Callable[[Requirement], float]) -> None:
        self.hidden: list[Part] = []
        self.closures: list[tuple[Term, ...]] = []  # gamma, P, r and a class that is complete
        self.deterministic: list[Term] = []
        self._rank = rank

    def of(self, hypothesis: Term) -> list[Requirement]:
        return self._within(condition(hypothesis, keep=SPECIAL), (), ())

    def _within(
        self, c: Condition, binders: tuple[Binder, ...], guards: tuple[Term, ...]
    ) -> list[Requirement]:
        if isinstance(c, Comparison):
            return [Requirement(binders, guards, c.relation, c.left, c.right)]
        if isinstance(c, Junction) and c.every:
            return [found for part in c.parts for found in self._within(part, binders, guards)]
        if isinstance(c, Junction):
            # One alternative is made to hold wherever the others do not: the easiest to construct.
            options = [
                self._within(part, binders, (*guards, *(~o.term for o in c.parts if o is not part)))
                for part in reversed(c.parts)
            ]
            return min(options, key=lambda option: min(map(self._rank, option), default=float("inf")))
        if isinstance(c, Quantifier) and c.every:
            return self._within(c.body, (*binders, (c.x, c.limit)), guards)
        if isinstance(c, Quantifier):
            return self._chosen(c, binders, guards) if c.limit is None else []
        name, args = head(c.term), arguments(c.term)
        if name == "always":
            n = Var(f"#always{len(binders)}")
            each = condition(args[0](n), depth=len(binders) + 100, keep=SPECIAL)
            return self._within(each, (*binders, (n, None)), guards)
        if name == "is_fit":
            gamma, rewards, F, D, f, g = args
            same = eq(f, discounted.fit(gamma, rewards, F, D, g))
            return self._within(condition(same, depth=len(binders) + 50), binders, guards)
        if name == "is_complete" and not guards:
            self.closures.append(args)
        if name == "is_deterministic" and not guards:
            self.deterministic.append(args[0])
        return []

    def _chosen(
        self, c: Quantifier, binders: tuple[Binder, ...], guards: tuple[Term, ...]
    ) -> list[Requirement]:
        outer = sorted((x for x, _ in binders if x in c.term.free), key=lambda x: x.sort != REAL)
        choice = Leaf(f"#choice{len(self.hidden)}", "", tuple(x.sort for x in outer), Element(c.x.sort))
        self.hidden.append(Part(choice))
        body = substitute(c.body.term, {c.x: choice.var(*outer)})
        return self._within(condition(body, True, int(c.x.name[1:]) + 1, SPECIAL), binders, guards)


def pointwise(need: Requirement) -> list[Requirement]:
    """A bound on a maximum or an absolute value as bounds on what is inside, or [] if it is not one."""
    if need.relation == "!=":
        return []
    left, right = need.left, need.right
    need = replace(need, relation="<=" if need.relation == "==" else need.relation)
    if head(left) in ("sup_norm", "largest", "max_a"):
        left = opened(left)
    if head(left) == "max":
        x = Var(f"#max{len(need.binders)}", arguments(left)[0].sort.axes[0])
        return [replace(need, binders=(*need.binders, (x, None)), left=arguments(left)[0](x))]
    if head(left) == "abs":
        return [replace(need, left=side) for side in (arguments(left)[0], -arguments(left)[0])]
    if head(left) == "larger":
        return [replace(need, left=side) for side in arguments(left)]
    if head(right) == "smaller":
        return [replace(need, right=side) for side in arguments(right)]
    if head(right) == "smallest":
        return [replace(need, left=arguments(opened(right))[1], right=-left)]
    return []


def summands(t: Term, x: Var, factor: Term) -> Iterator[tuple[Term, Term]]:
    """factor * t as a sum of coefficient * piece, where no piece is a sum or a multiple that mentions x."""
    args = arguments(t)
    if x in t.free and head(t) == "add":
        for part in args:
            yield from summands(part, x, factor)
    elif head(t) == "mul" and (x in args[0].free) != (x in args[1].free):
        inner, outer = args if x in args[0].free else args[::-1]
        yield from summands(inner, x, _times(factor, outer))
    else:
        yield factor, t


def _times(a: Term, b: Term) -> Term:
    if isinstance(a, Num) and isinstance(b, Num):
        return Num(a.value * b.value)
    return b if a is Num(1) else a * b


def _sum(terms: list[Term]) -> Term:
    return joined(ADD, terms, Num(0))


def _offset(index: Term, binder: Term) -> Fraction | None:
    gap = None if index.loose else normal(index - binder)
    return gap.value if isinstance(gap, Num) else None


@cache
def solved(need: Requirement, part: Part) -> Rule | None:
    """The requirement as a bound on the entries of `part`, if it is linear in one of them."""
    x = part.var
    pieces = [*summands(need.left, x, Num(1)), *summands(need.right, x, Num(-1))]
    entries = [t for _, t in pieces if t is x or (isinstance(t, App) and t.head is x)]
    if not entries or part.depth > 1 or part.role == "element":
        return None
    if need.relation == "!=" and (part.role != "mass" or need.right is not Num(0)):
        return None
    entry = entries[0]
    for other in entries if part.depth else []:
        if (_offset(arguments(other)[0], arguments(entry)[0]) or 0) > 0:
            entry = other
    scales = [c for c, t in pieces if t is entry]
    coefficient = _sum(scales)
    rest = _sum([_times(c, t) for c, t in pieces if t is not entry])
    if (x in rest.free and not part.depth) or any(x in t.free for t in arguments(entry)):
        return None
    edge = -rest if coefficient is Num(1) else rest if coefficient is Num(-1) else -rest / coefficient
    if need.relation == "!=":
        return at_points(replace(need, relation="<"), part, entry, Num(-1), edge)
    return at_points(need, part, entry, coefficient, edge)


def at_points(need: Requirement, part: Part, entry: Term, coefficient: Term, edge: Term) -> Rule:
    """Make the entry's own indices the variables: x[i + 1] <= e(i) becomes x[j] <= e(j - 1)."""
    point = [Var(f"#at{i}", sort) for i, sort in enumerate(part.axes)]
    unbound = dict(need.binders)
    values: dict[Var, Term] = {}
    guards = [need.applies]
    for y, index in zip(point, arguments(entry), strict=True):
        shifts: Mapping[Var, Fraction | None] = (
            {b: _offset(index, b) for b in unbound if b.sort == REAL}
            if y.sort == REAL
            else {b: Fraction(0) for b in unbound if b is index}
        )
        binder, shift = next(((b, by) for b, by in shifts.items() if by is not None), (None, 0))
        if binder is None:
            guards.append(eq(y, index))
            continue
        del unbound[binder]
        values[binder] = y - shift if shift else y
        guards += [NAT(binder)] if shift else []

    def closed(t: Term) -> Term:
        return abstract([*point, *unbound], substitute(t, values))

    others = [arguments(t)[0] for t in subterms(edge, *guards) if isinstance(t, App) and t.head is part.var]
    backward = part.depth > 0 and any((_offset(i, arguments(entry)[0]) or 0) > 0 for i in others)
    limits = [limit for limit in unbound.values() if limit is not None]
    bound = {x for x, _ in need.binders}
    return Rule(
        part.var,
        need.relation,
        closed(coefficient),
        closed(edge),
        closed(conjunction(guards)),
        len(unbound),
        tuple(term(limit) for limit in limits if not limit.free & bound),
        backward,
    )


@cache
def is_piecewise_linear(t: Term, x: Var) -> bool:
    """Whether `t` is linear in x between the kinks of its maxima, absolute values and cases."""
    if x not in t.free or t is x:
        return True
    if isinstance(t, Lam):
        return is_piecewise_linear(t.body, x)
    if opened(t) is not t:
        return is_piecewise_linear(opened(t), x)
    name, args = head(t), arguments(t)
    varying = [i for i, argument in enumerate(args) if x in argument.free]
    if name in ("power", "sqrt", "exp", "log", "inverse") or (name == "mul" and len(varying) > 1):
        return False
    # The values and occupancies are linear in their third argument, the reward or the start, alone.
    if name.startswith("@") and name != "@recurse" and varying != [2]:
        return False
    return all(is_piecewise_linear(args[i], x) for i in varying)
