"""Words for the prelude and the library"""

from collections.abc import Callable, Iterator
from functools import partial

from fqi_verify.kernel import INVERSE, NAT, Term, maximum
from fqi_verify.language.denoting.values import Refusal, Truth, Value
from fqi_verify.language.denoting.words import Argument, Call, Word, word
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from fqi_verify.language.vocabulary.probability import sample_size


def _raw(constant: Callable[..., Term], _: Call, /, *arguments: Argument) -> Term:
    return constant(*(x.truth().plain if isinstance(x.item(), Truth) else x.value().term for x in arguments))


def raw_words() -> Iterator[Word]:
    """Each definition and symbol as `_name`. It takes terms of exactly its sorts, and is always defined."""
    constants: dict[str, Callable[..., Term]] = {
        "nat": NAT,
        "inverse": INVERSE,
        "plain": lambda p: p,  # a formula without its conditions of definedness
        "max": lambda g: maximum(g.sort.axes, g),
        "is_within": defs.is_within,
        **defs.DEFINITIONS,
        **{symbol.name.removeprefix("@"): symbol for symbol in symbols.SPECIFIED},
    }
    for name, constant in constants.items():
        yield Word(f"_{name}", f"_{name}(...)", "", (), partial(_raw, constant), "", ())


@word("_bound", "")
def _bound(c: Call) -> Term:
    return c.reader.bound


@word("_ratio(top, bottom)", "")
def _ratio(_: Call, top: Argument, bottom: Argument) -> Value:
    """The largest ratio, with 0/0 = 0, which is infinite where only the bottom is 0."""
    both = top.value().term, bottom.value().term
    return Value(defs.worst_ratio(*both), finite=defs.is_dominated(*both))


@word("_sample(law, n)", "")
def _sample(c: Call, law: Argument, n: Argument) -> Value:
    """The empirical distribution of n independent draws."""
    if not c.reader.inside:
        raise Refusal("a sample is random, so it belongs inside Pr(...) or E(...).")
    rows = law.value()
    return Value(c.reader.chances.placeholder(rows.term, sample_size(n)), mass_axes=rows.mass_axes)
