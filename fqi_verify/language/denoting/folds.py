"""Sums, extremes and quantifiers over one variable of a generator expression."""

from dataclasses import dataclass, replace

from fqi_verify.kernel import (
    ITE,
    RANGE_SUM,
    TRUE,
    Term,
    Var,
    abstract,
    argmax,
    bind,
    eq,
    substitute,
    temporary,
)
from fqi_verify.language.denoting.values import (
    Domain,
    Refusal,
    Truth,
    Value,
    both,
    everywhere,
    negated,
    provided,
    spread,
)
from fqi_verify.language.kinds import is_private
from fqi_verify.language.meanings import analysis, symbols
from fqi_verify.language.meanings import definitions as defs


@dataclass(frozen=True)
class Loop:
    """`for ... in domain if test`, with `x` running over the domain's sort or below its length."""

    domain: Domain
    x: Var
    test: Truth
    mark: Var | None = None  # see `translation.marked`

    def each(self, p: Term) -> Term:
        if self.mark is not None:
            return self.mark(replace(self, mark=None).each(p))
        if self.domain.is_naturals:
            return defs.always(abstract([self.x], p))
        if self.domain.length is None:
            return bind("forall", [self.x], p)
        return defs.all_below(self.domain.length, abstract([self.x], p))

    def some(self, p: Term) -> Term:
        if p is TRUE:
            return TRUE if self.domain.length is None else self.domain.length >= 1
        return ~self.each(negated(p))

    def always(self, condition: Term) -> Term:
        """Like `each`, but short for a condition that does not vary."""
        if self.domain.sort.is_finite:
            return everywhere([self.x], condition)
        return TRUE if condition is TRUE else self.each(condition)

    def defined(self, element: Term) -> Term:
        inside = both(self.test.defined, provided(self.test.plain, element))
        return both(self.domain.defined, self.always(inside))

    def until(self, goes_on: Term, defined: Term) -> Term:
        """That each element is defined, as far as the first at which `goes_on` is false."""
        if defined is TRUE or (self.domain.length is None and self.x not in defined.free):
            return both(self.domain.defined, defined)
        if not (self.domain.is_finite or self.domain.is_naturals):  # There is no first, so any one decides.
            return both(self.domain.defined, self.each(defined) | self.some(both(defined, negated(goes_on))))
        y = temporary(self.x.sort)
        earlier = substitute(goes_on, {self.x: y})
        if self.domain.sort.is_finite:
            place = symbols.position(y.sort)
            reached = bind("forall", [y], (place(y) < place(self.x)) >> earlier)
        else:
            reached = defs.all_below(self.x, abstract([y], earlier))
        return both(self.domain.defined, self.each(reached >> defined))

    def top(self, value: Term, largest: bool) -> Term:
        if self.domain.length is None:
            return (defs.largest if largest else defs.smallest)(abstract([self.x], value))
        if largest:
            return symbols.largest_below(self.domain.length, abstract([self.x], value))
        return -self.top(-value, True)


def for_all(loop: Loop, element: Truth) -> Truth:
    if loop.test.holds is not TRUE:
        element = loop.test.implies(element)
    holds = both(loop.domain.defined, loop.each(element.holds))
    return Truth(loop.each(element.plain), loop.until(element.plain, element.defined), holds)


def for_some(loop: Loop, element: Truth) -> Truth:
    element = loop.test.and_then(element)
    return Truth.of(loop.some(element.plain), loop.until(negated(element.plain), element.defined))


def _check_finite(loop: Loop) -> None:
    if not loop.domain.is_finite:
        raise Refusal("only `all` and `any` can run over this sort. A sum or an extreme needs a set.")


def _series(loop: Loop, terms: Term, defined: Term) -> Value:
    inside = both(loop.test.defined, provided(loop.test.plain, defined))
    each = analysis.at_every_term(abstract([loop.x], inside)) if loop.x in inside.free else inside
    sums = analysis.partial_sums(terms)
    return Value(analysis.limit(sums), both(each, analysis.converges(sums)))


def total(loop: Loop, element: Value) -> Value:
    if not loop.domain.is_naturals:
        _check_finite(loop)

    def at(*point: Term) -> Value:
        here = element.at(*point)
        value = here.term if loop.test.plain is TRUE else ITE(loop.test.plain, here.term, 0)
        if loop.domain.is_naturals:
            return _series(loop, abstract([loop.x], value), here.usable())
        length = loop.domain.length
        result = (
            bind("sum", [loop.x], value) if length is None else RANGE_SUM(length, abstract([loop.x], value))
        )
        return replace(here, term=result, defined=loop.defined(both(here.defined, here.finite)), finite=TRUE)

    return spread(element.axes, at)


def extreme(largest: bool, loop: Loop, element: Value, present: Term) -> tuple[Value, Term]:
    """The extreme of the elements that are `present` and pass the test, and whether there are any."""
    _check_finite(loop)
    present = both(loop.test.plain, present)

    def at(*point: Term) -> Value:
        here = element.at(*point)
        counts = present if largest else both(present, here.finite)
        value = here.term if counts is TRUE else ITE(counts, here.term, loop.top(here.term, not largest))
        finite = loop.always(provided(present, here.finite)) if largest else loop.some(counts)
        return replace(
            here,
            term=loop.top(value, largest),
            defined=loop.defined(here.defined),
            finite=TRUE if here.finite is TRUE else finite,
        )

    return spread(element.axes, at), loop.some(present)


def product(loop: Loop, element: Value) -> Value:
    """By recursion over the range, or over the ranks of the elements of a set."""
    _check_finite(loop)

    def at(*point: Term) -> Value:
        here = element.at(*point)
        factor = abstract(
            [loop.x], here.term if loop.test.plain is TRUE else ITE(loop.test.plain, here.term, 1)
        )
        count = defs.size(loop.x.sort) if loop.domain.length is None else loop.domain.length

        def times(i: Term, so_far: Term) -> Term:
            if loop.domain.length is not None:
                return so_far * factor(i)
            return so_far * bind("sum", [loop.x], ITE(eq(symbols.rank(loop.x), i), factor(loop.x), 0))

        result = symbols.recurse(1, times)(ITE(count >= 0, count, 0))
        return replace(here, term=result, defined=loop.defined(both(here.defined, here.finite)), finite=TRUE)

    return spread(element.axes, at)


def best(sign: int, loop: Loop, element: Value) -> Value:
    """An element of a set that passes the test, and at which sign * element is largest."""
    if element.axes or not loop.x.sort.is_finite or is_private(loop.x.sort):
        raise Refusal("this needs a number for each element of a set.")
    score = element.term if sign > 0 else -element.term
    if loop.test.plain is not TRUE:
        score = ITE(loop.test.plain, score, loop.top(score, False) - 1)
    defined = both(loop.defined(both(element.defined, element.finite)), loop.some(loop.test.plain))
    return Value(argmax(abstract([loop.x], score)), defined)
