"""Randomness in a formula: an outcome or a sample is a placeholder until it is averaged out."""

from collections.abc import Iterable
from dataclasses import dataclass

from fqi_verify.kernel import AND, TRUE, Term, Var, abstract, eq, operands, temporary
from fqi_verify.language.denoting.experiment import MASS, OUTCOME
from fqi_verify.language.denoting.values import Bundle, Item, Refusal, both, everywhere
from fqi_verify.language.kinds import Record
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols


@defs.Definition
def covariance(nu: Term, f: Term, g: Term) -> Term:
    return defs.expect(
        nu, defs.pointwise(lambda x, y: (x - defs.expect(nu, f)) * (y - defs.expect(nu, g)), f, g)
    )


@dataclass(frozen=True)
class Chance:
    """One outcome of `law`, or if there is a `size`, the empirical distribution of that many draws."""

    law: Term
    size: Term | None
    placeholder: Var

    @property
    def is_drawn(self) -> bool:
        """Whether it is that of the claim's `draw` list."""
        return self.placeholder is OUTCOME

    def mean(self, value: Term) -> Term:
        function = abstract([self.placeholder], value)
        if self.size is None:
            return defs.expect(self.law, function)
        return symbols.over_samples(self.law, self.size, function)

    def variance(self, value: Term) -> Term:
        if self.size is None:
            return defs.variance(self.law, abstract([self.placeholder], value))
        return self.mean((value - self.mean(value)) ** 2)

    def covariance(self, x: Term, y: Term) -> Term:
        if self.size is None:
            return covariance(self.law, abstract([self.placeholder], x), abstract([self.placeholder], y))
        return self.mean((x - self.mean(x)) * (y - self.mean(y)))

    def surely(self, condition: Term) -> Term:
        """That the condition holds for every outcome of positive probability."""
        if self.size is None:
            return everywhere([self.placeholder], condition)
        parts = operands(AND, condition)
        varying = both(*(part for part in parts if self.placeholder in part.free))
        never_fails = TRUE if varying is TRUE else eq(self.mean(defs.indicator(~varying)), 0)
        return both(*(part for part in parts if self.placeholder not in part.free), never_fails)


class Chances:
    """The placeholders of one claim."""

    def __init__(self, *, has_draws: bool = False) -> None:
        self._by_law: dict[tuple[Term, Term | None], Chance] = {}
        self._by_placeholder: dict[Var, Chance] = {OUTCOME: Chance(MASS, None, OUTCOME)} if has_draws else {}
        self.steering: set[Var] = set()  # the variables on which the laws of the draws depend
        self.averaged: set[Var] = set()  # the free variables of all that has been taken over its outcomes

    def placeholder(self, law: Term, size: Term | None = None) -> Var:
        if any(t.free & self._by_placeholder.keys() for t in (law, size) if t is not None):
            raise Refusal("what is drawn, and how often, cannot itself be random.")
        if law is MASS:
            raise Refusal("`mean` samples a RandomVariable. For draws, divide their sum by n.")
        if (law, size) not in self._by_law:
            chance = Chance(law, size, temporary(law.sort.axes[0] if size is None else law.sort))
            self._by_law[law, size] = self._by_placeholder[chance.placeholder] = chance
        return self._by_law[law, size].placeholder

    def sources(self, item: Item) -> set[Chance]:
        """The outcome and the samples that `item` depends on, which are all of one law."""
        if not self._by_placeholder:
            return set()
        found = {self._by_placeholder[x] for t in item.terms for x in t.free & self._by_placeholder.keys()}
        if len({chance.law for chance in found}) > 1:
            if any(chance.is_drawn for chance in found):
                raise Refusal("this mixes draws with a RandomVariable that is not drawn. Draw it too: x ~ X.")
            raise Refusal("two random variables have no joint law, so they cannot be combined.")
        return found

    def of(self, item: Item) -> Chance | None:
        """The one source of randomness in `item`, if it has any."""
        if len(found := self.sources(item)) > 1:
            raise Refusal(
                "an event has one sample: it cannot mix two sample sizes, or a variable with its own `mean`."
            )
        return found.pop() if found else None

    def of_all(self, items: Iterable[Item]) -> Chance | None:
        """The one source of randomness in several items."""
        bound = sorted({x for item in items for t in item.terms for x in t.free}, key=hash)
        return self.of(Bundle(Record(()), tuple(bound), 0))

    def note_averaged(self, item: Item) -> None:
        self.averaged.update(*(t.free for t in item.terms))

    def check_unbound(self, item: Item, x: Var) -> None:
        """Refuse to bind `x` if the randomness in `item` is a different one for each value of it."""
        chance = self.of(item)
        if chance and any(x in t.free for t in (chance.law, chance.size) if t is not None):
            raise Refusal("this combines several random variables or samples, which have no joint law.")
