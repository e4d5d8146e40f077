"""What a failed proof has to tell: the goal that is left, and the result that comes nearest to it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial, reduce

from fqi_verify.errors import InputError
from fqi_verify.inspection import arguments, head_of, inside, matched, opened, subterms
from fqi_verify.kernel import (
    FALSE,
    LT,
    NAT,
    App,
    Bound,
    Defined,
    KernelError,
    Lam,
    Primitive,
    Term,
    Var,
    abstract,
    assume,
    bind,
    conjunction,
    normal,
    substitute,
    temporary,
)
from fqi_verify.language.denoting.experiment import OUTCOME
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Formula, Statement
from fqi_verify.language.writing import Writer
from fqi_verify.language.writing.pieces import pieces
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, assumed, is_quantified, negation
from fqi_verify.prover.auto.reductions.elimination import Elimination, eliminate
from fqi_verify.prover.known import Stuck, conjuncts_of
from fqi_verify.prover.library import is_proving_a_claim
from fqi_verify.prover.narrowing import INDUCTION, Goal, Prober, narrowed
from fqi_verify.prover.nearest import Nearest, Neighbours

ARITHMETIC = 20_000  # the work to see that a condition goes without saying


class Leftovers:
    """Each text is a formula of the claim that was read back. So it can be pasted as a step.

    Nothing is worked out until it is asked for. Until then it keeps formulas, and no proofs.
    """

    def __init__(
        self, statement: Statement, formula: Formula, stuck: Stuck, hints: Sequence[Citation]
    ) -> None:
        self._statement, self._formula, self._hints = statement, formula, hints
        self._left, self._fixed_there = stuck.left, stuck.context.fixed
        self._facts = [replace(x, derive=partial(assume, x.formula)) for x in stuck.context.stated]
        self._own = [x for variable in statement.variables for x in variable.parts]
        self._fixed = statement.goal(formula).free.union(self._own)
        self._given = conjuncts_of(statement.hypotheses)
        self._longest = 2 * len(formula.text) + 60  # of a smaller goal: an induction says the formula twice

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._statement.claim, self._own)

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self._statement, self._hints, self._eliminated)

    @cached_property
    def _eliminations(self) -> list[Elimination]:
        """The variables that hypotheses define, if the search has put their values in."""
        kept = self._left.free.union(*(fact.formula.free for fact in self._facts))
        return [x for x in eliminate([*map(assumed, self._given)])[1] if x.variable not in kept]

    def _eliminated(self, t: Term) -> Term:
        return reduce(lambda t, elimination: elimination.of(t), self._eliminations, t)

    @cached_property
    def _goal(self) -> Term:
        """With the variables as the claim has them."""
        for part in _parts(self._formula.holds) if self._eliminations else ():
            bound = part.free - self._formula.holds.free
            if (values := matched(self._eliminated(part), self._left, bound)) is not None:
                return substitute(part, values)
        return self._left

    @cached_property
    def _open(self) -> Goal:
        context = Context().extend(self._facts)
        context.fixed = self._fixed_there
        return Goal(self._goal, context)

    @cached_property
    def _narrowed(self) -> list[tuple[Goal, str]]:
        with suppress(InputError, KernelError):
            return narrowed(self._open, self._prober, self._is_legible)
        return []

    @cached_property
    def goal(self) -> str:
        if not is_proving_a_claim() and self._narrowed:
            return self._beside(*self._narrowed[-1][0])
        goal, supposed = self._goal, self._supposed(self._facts)
        if goal is FALSE and supposed:  # a proof by contradiction
            goal, supposed = negation(supposed[-1]), supposed[:-1]
        if self._closed(goal, supposed) is self._formula.plain:
            return self._formula.text
        text = self._text(goal, supposed)
        return self._as_typed(text) or self._piece() or self._formula.text

    @property
    def way(self) -> str:
        """How the goal was reached, if it is more than a part of the formula."""
        return "; ".join(dict.fromkeys(way for _, way in self._narrowed if way))

    def wider(self) -> Leftovers | None:
        """The same without the last narrowing, if there is one."""
        if not self._narrowed:
            return None
        wider = copy(self)
        wider._narrowed = self._narrowed[:-1]
        vars(wider).pop("goal", None)
        return wider

    def neighbours(self) -> Iterator[Nearest]:
        """The nearest first."""
        with suppress(KernelError):
            goals = [self._open, *(goal for goal, _ in self._narrowed[-1:] if INDUCTION not in self.way)]
            around = [Neighbours(self._statement, goal, self._prober) for goal in goals]
            for each, goal in zip(around, goals, strict=True):
                found = each.applied(partial(self._beside, context=goal.context))
                yield from (x for x in found if len(x.lacks) <= self._longest + 100)
            yield from filter(None, [around[0].akin()])

    def _is_legible(self, goal: Goal) -> bool:
        """Whether it is defined, and not much longer than the formula."""
        if not 0 < len(text := self._beside(*goal)) <= self._longest:
            return False
        return self._prober.seems(Goal(self._writer.holds(text), Context())) is not False

    def _supposed(self, facts: Iterable[Fact]) -> list[Term]:
        supposed = (part for fact in facts if fact.is_assumed for part in conjuncts_of(fact.formula))
        given = {*self._given, *map(self._eliminated, self._given)}
        return list(dict.fromkeys(part for part in supposed if part not in given))

    def _as_typed(self, text: str) -> str:
        """The part of the formula that says the same, if there is one."""
        with suppress(InputError, KernelError):
            said = normal(self._writer.holds(text))
            return next(
                (x for x in pieces(self._formula.text) if normal(self._writer.holds(x)) is said), text
            )
        return text

    def _piece(self) -> str:
        """The shortest part of the formula as it was typed that has the goal in it, or as a condition."""
        wanted, texts = self._shape(self._goal), pieces(self._formula.text, with_values=True)
        for text in sorted(texts, key=lambda text: len(text.replace("is_finite", ""))):
            with suppress(InputError, KernelError):
                parts = (t for t in subterms(self._writer.holds(text)) if t.sort == self._goal.sort)
                if any(self._shape(t) == wanted for t in parts):
                    return text
        return ""

    def _shape(self, t: Term) -> Hashable:
        """The same for a term under a quantifier as for its instance at a new variable."""
        if isinstance(t, App | Lam):
            return (isinstance(t, App) and self._shape(t.head), *map(self._shape, inside(t)))
        return t.sort if isinstance(t, Bound) or self._is_local(t) else t

    def _is_local(self, t: Term) -> bool:
        return isinstance(t, Var) and t not in self._fixed and not is_symbol(t)

    def _beside(self, t: Term, context: Context) -> str:
        """A formula at some place, without what is supposed there of variables that have no bearing on it."""
        supposed, bearing = self._supposed(context.stated), set(t.free)
        local = [set(filter(self._is_local, part.free)) for part in supposed]
        for own in reversed(local):
            bearing |= own if own & bearing else set()
        return self._text(t, [part for part, own in zip(supposed, local, strict=True) if own <= bearing])

    def _text(self, t: Term, supposed: Sequence[Term]) -> str:
        with suppress(InputError, KernelError, RecursionError):
            whole = _plainer(self._closed(t, supposed), self._given)
            if self._writer.denotes(text := self._writer.text(whole), whole):
                return text
        return ""

    def _closed(self, t: Term, supposed: Sequence[Term]) -> Term:
        """For all values of the variables that the proof has fixed, under what it has supposed."""
        met = (x for part in (*supposed, t) for x in sorted(part.free, key=lambda x: x.name))
        local = dict.fromkeys(filter(self._is_local, met))
        for x in sorted(local, key=lambda x: x.sort != OUTCOME.sort)[::-1]:
            t = _for_all(x, [part for part in supposed if x in part.free], t)
            supposed = [part for part in supposed if x not in part.free]
        return conjunction(supposed) >> t if supposed else t


def _parts(t: Term) -> Iterator[Term]:
    """The formulas that it asserts, at new variables."""
    yield t
    match t:
        case App(Primitive("and"), (p, q)):
            yield from (*_parts(p), *_parts(q))
        case App(Primitive("implies"), (_, q)):
            yield from _parts(q)
        case App(Primitive("forall") | Defined("always" | "all_below"), (*_, p)):
            yield from _parts(p(temporary(p.sort.parts[0])))


def _for_all(x: Var, tests: list[Term], t: Term) -> Term:
    is_natural = x.sort == NAT.sort.axes[0] and NAT(x) in tests
    ends = (test for test in tests if isinstance(test, App) and test.head is LT and test.args[0] is x)
    end = next((test for test in ends if is_natural and x not in arguments(test)[1].free), None)
    if others := [test for test in tests if test is not end and not (is_natural and test is NAT(x))]:
        t = conjunction(others) >> t
    if end is not None:
        return defs.all_below(arguments(end)[1], abstract([x], t))
    if x not in t.free:
        return t
    return defs.always(abstract([x], t)) if is_natural else bind("forall", [x], t)


def _plainer(t: Term, known: Sequence[Term]) -> Term:
    """Without the conditions, such as that an index is in range, that follow from what stands around them."""
    match t:
        case App(Primitive("and"), _):
            kept: list[Term] = []
            for part in (parts := conjuncts_of(t)):
                plain = tuple(x for x in (*known, *kept) if not is_quantified(x))
                is_needed = is_quantified(part) or (part is parts[-1] and not kept)
                if is_needed or find(part, plain, False, ARITHMETIC) is None:
                    kept.append(_plainer(part, [*known, *kept]))
            return conjunction(kept)
        case App(Primitive("implies"), (p, q)):
            return _plainer(p, known) >> _plainer(q, [*known, *conjuncts_of(p)])
        case App(Primitive("forall") | Defined("always" | "all_below"), (*first, p)):
            x = temporary(p.sort.parts[0])
            guards = conjuncts_of(arguments(arguments(opened(t))[0](x))[0]) if opened(t) is not t else []
            return head_of(t)(*first, abstract([x], _plainer(p(x), [*known, *guards])))
    return t
