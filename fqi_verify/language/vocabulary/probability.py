"""Distributions and random variables"""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.kernel import EXP, LOG, TRUE, Num, Term, abstract, lam, total
from fqi_verify.language.denoting import generators
from fqi_verify.language.denoting.chance import Chance
from fqi_verify.language.denoting.conditioning import chance_of
from fqi_verify.language.denoting.operators import decided
from fqi_verify.language.denoting.values import (
    Axes,
    Refusal,
    Value,
    both,
    common_axes,
    describe,
    provided,
    spread,
)
from fqi_verify.language.denoting.words import Argument, Call, word
from fqi_verify.language.kinds import is_private
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.shapes import USUAL, about, element, shape
from fqi_verify.language.vocabulary import linear

_IN_AN_EVENT = ("Pr", "mean")


def _held_fixed(c: Call, x: Argument, inside: str) -> Argument:
    """The argument of E, Var, Pr or mean, read for one outcome."""
    if inside == "E" and c.reader.inside in _IN_AN_EVENT:
        inside = "Pr"
    inner = Argument(Call(replace(c.reader, inside=inside)), x.node)
    c.reader.chances.note_averaged(inner.item())
    return inner


def _number(x: Argument) -> Value:
    if x.numeric().axes:
        with x.blamed():
            raise Refusal(
                f"this is {describe(x.value())}, not a random variable. Name its distribution first."
            )
    return x.value()


def _moment(
    c: Call, of: Callable[..., Term], constant: Term | None, given: Argument | None, *arguments: Argument
) -> Term | Value:
    """A moment of random numbers, or point by point of functions of the draws.

    If nothing is random it is `constant`, or for None the number itself.
    """
    held = [_held_fixed(c, x, "E") for x in arguments]
    chance = chance_of(c, [x.numeric() for x in held], given)
    values = [x.value() if chance and chance.is_drawn else _number(x) for x in held]
    axes = common_axes(*values)
    values = [value.extended(axes) for value in values]
    if not chance:
        c.conditions += [value.usable() for value in values]
        return values[0].term if constant is None else constant

    def at(*point: Term) -> Value:
        here = [value.at(*point) for value in values]
        return Value(of(chance, *(x.term for x in here)), chance.surely(both(*(x.usable() for x in here))))

    if axes:
        return spread(axes, at)
    c.conditions.append(at().defined)
    return at().term


def _without(given: Argument | None) -> None:
    if given:
        with given.blamed():
            raise Refusal("after a distribution nothing is drawn, so there is no `given`.")


def _axes(*functions: Argument) -> Axes | None:
    """The sets that some functions live on. A lambda adapts to the others, so it is asked last."""
    return next(filter(None, (f.numeric().axes for f in sorted(functions, key=lambda f: f.is_lambda))), None)


def _under(moment: Callable[[Term, Term], Term], nu: Argument, g: Argument) -> Term:
    law = nu.distribution(_axes(nu) or _axes(g))
    return moment(law, g.integrand(law))


def _mean(c: Call, nu: Argument, g: Argument) -> Value:
    """Where the values of g are functions, so is their mean."""
    law = nu.distribution(_axes(nu) or _axes(g))
    axes = law.sort.axes
    family = g.family(axes)
    if advice := about(family.axes).get("no_mean_over", {}).get(", ".join(map(str, axes))):
        with g.blamed():
            raise Refusal(f"this is {shape(family.axes)}, but {shape(axes)} is needed. {advice}")

    def at(*rest: Term) -> Value:
        each = spread(axes, lambda *x: family.at(*x, *rest))
        return Value(defs.expect(law, each.term), c.reader.needed(Value(law), each))

    return spread(family.axes[len(axes) :], at)


@word(
    "E(nu, g), E(X), E(X, given=...)",
    "the mean under the distribution nu of g, which need be defined only where nu is positive; "
    "the mean of a random variable, or over the [draws](draws.md)",
    r"\mathbb{E}\left[#1\right]",
    r"\mathbb{E}_{#1}\left[#2\right]",
)
def _expectation(
    c: Call, first: Argument, g: Argument | None = None, /, *, given: Argument | None = None
) -> Term | Value:
    if g:
        _without(given)
        return _mean(c, first, g)
    return _moment(c, Chance.mean, None, given, first)


@word(
    "Var(nu, g), Var(X), Var(X, given=...)",
    "the variance, in the same ways",
    r"\operatorname{Var}\left[#1\right]",
    r"\operatorname{Var}_{#1}\left[#2\right]",
)
def _variance(
    c: Call, first: Argument, g: Argument | None = None, /, *, given: Argument | None = None
) -> Term | Value:
    if g:
        _without(given)
        return _under(defs.variance, first, g)
    return _moment(c, Chance.variance, Num(0), given, first)


@word(
    "Cov(X, Y), Cov(X, Y, given=...)",
    "the covariance of two functions of the draws, or of one random variable",
    r"\operatorname{Cov}\left[#1, #2\right]",
)
def _covariance(c: Call, x: Argument, y: Argument, /, *, given: Argument | None = None) -> Term | Value:
    return _moment(c, Chance.covariance, Num(0), given, x, y)


@word(
    "uniform(X)",
    "the uniform distribution on a set or a Subset; in `draw`, on a range too",
    r"\operatorname{Unif}\left(#1\right)",
)
def _uniform(c: Call, over: Argument) -> Value:
    domain = generators.domain(c.reader, over.node)
    if not domain.sort.is_finite or is_private(domain.sort):
        raise Refusal("this needs a set or a Subset. On a range, it stands directly after `~` in `draw`.")
    inside = lam(
        [domain.sort], lambda x: Num(1) if domain.visits(x) is TRUE else defs.indicator(domain.visits(x))
    )
    size = total([domain.sort], inside)
    c.conditions += [domain.defined, TRUE if size is defs.size(domain.sort) else size > 0]
    return Value(lam([domain.sort], lambda x: inside(x) / size), mass_axes=1)


@word(
    "bernoulli(p)",
    "in `draw`: the law of a number that is 1 with probability p, and else 0",
    r"\operatorname{Bernoulli}\left(#1\right)",
)
def _bernoulli(_: Call, _p: Argument) -> Term:
    raise Refusal("this stands directly after `~` in `draw`. Put a choice inside, as in p if c else q.")


@word(
    "norm(u), norm(u, M), norm(g, nu)",
    "sqrt(sum(u ** 2)); sqrt(u @ M @ u), for a square matrix that is no Dist; sqrt(E(nu, g ** 2))",
    r"\left\|#1\right\|_2",
    r"\left\|#1\right\|_{#2}",
)
def _norm(c: Call, g: Argument, nu: Argument | None = None) -> Term:
    if nu is None:
        return linear.euclidean_norm(g)
    if (weighted := linear.weighted_norm(c, g, nu)) is not None:
        return weighted
    if not nu.numeric().axes and (nu.value().term.free or isinstance(nu.value().term, Num)):
        nu.doubt(
            "this is the weight of each point, not the order of the norm. Write norm(g), l1(g) or "
            "sup_norm(g), or else name a distribution.",
            "is the weight of each point",
        )
    return _under(lambda law, function: defs.norm(function, law), nu, g)


def _two_distributions(p: Argument, q: Argument) -> tuple[Term, Term]:
    axes = _axes(p, q)
    return p.distribution(axes), q.distribution(axes)


@word("tv(p, q)", "l1(p - q) / 2, for two distributions", r"\operatorname{TV}\left(#1, #2\right)")
def _total_variation(_: Call, p: Argument, q: Argument) -> Term:
    return defs.tv(*_two_distributions(p, q))


@word(
    "kl(p, q)", "the divergence in nats, which may be infinite", r"\operatorname{KL}\left(#1 \,\|\, #2\right)"
)
def _divergence(_: Call, p: Argument, q: Argument) -> Value:
    laws = _two_distributions(p, q)
    return Value(defs.kl(*laws), finite=defs.is_dominated(*laws))


@word("point(x), point(x, y)", "the distribution with all its mass there", r"\delta_{#1}", r"\delta_{#1, #2}")
def _point(_: Call, first: Argument, second: Argument | None = None, /) -> Value:
    at = [x.element() for x in (first, second) if x]
    if second and tuple(t.sort for t in at) == USUAL[::-1]:
        raise Refusal(f"a pair is {' and then '.join(map(element, USUAL))}.")
    return Value(defs.point(*at), mass_axes=len(at))


@word(
    "Pr(event), Pr(event, given=...)",
    "the probability of an event about the draws, one random variable or one sample",
    r"\Pr\left(#1\right)",
)
def _probability(c: Call, event: Argument, *, given: Argument | None = None) -> Term:
    truth = _held_fixed(c, event, "Pr").truth()
    chance = chance_of(c, [truth], given)
    if truth.compared and not chance:
        event.doubt(
            "nothing here is random. Write E(nu, where(c, 1, 0)) for the mass of the points at which c "
            "holds, or all(c) for all of them.",
            "has probability 1 if it holds at every point, and else 0",
        )
    c.conditions.append(chance.surely(truth.defined) if chance else truth.defined)
    return chance.mean(defs.indicator(truth.plain)) if chance else defs.indicator(truth.plain)


def sample_size(n: Argument) -> Term:
    size = n.natural()
    n.call.conditions.append(decided(size >= 1, size))
    return size


@word(
    "mean(X, n)",
    "the average of n >= 1 independent draws of X, inside `Pr` only; one event has one sample",
    r"\overline{#1}_{#2}",
)
def _sample_mean(c: Call, x: Argument, n: Argument) -> Term:
    if c.reader.inside not in _IN_AN_EVENT:
        raise Refusal("mean(X, n) is random, so it belongs inside Pr(...).")
    value, chances = _number(_held_fixed(c, x, "mean")), c.reader.chances
    sources, defined = chances.sources(value), value.usable()
    draw = next((chance for chance in sources if chance.size is None), None)
    if sources and not draw:
        raise Refusal("the mean of a sample cannot be sampled again.")
    size, result = sample_size(n), value.term
    if draw:
        sample = chances.placeholder(draw.law, size)
        # A condition on the sample need hold only at the outcomes that were drawn in it.
        drawn = sample(draw.placeholder) > 0 if sample in defined.free else TRUE
        defined = draw.surely(provided(drawn, defined))
        result = defs.expect(sample, abstract([draw.placeholder], result))
        chances.of(Value(result, defined))
    c.conditions.insert(0, defined)
    return result


def _by_rows(g: Argument, of_row: Callable[[Value], Value]) -> Value:
    """Reduce the last index of a function. A row counts only if all of it is defined."""
    value = g.numeric()
    if not value.axes:
        with g.blamed():
            raise Refusal("this is a number, but a function is needed.")

    def at(*x: Term) -> Value:
        row = spread(value.axes[-1:], lambda y: value.at(*x, y))
        return of_row(row).given(row.usable())

    return spread(value.axes[:-1], at)


@word("softmax(g)", "exp(g), scaled to a distribution over the last index, so that each row has mass 1")
def _softmax(_: Call, g: Argument) -> Value:
    value, totals = g.numeric(), _by_rows(g, lambda row: Value(defs.partition(row.term)))

    def at(*x: Term) -> Value:
        return Value(EXP(value.term(*x)) / totals.term(*x[:-1]), totals.at(*x[:-1]).defined)

    return replace(spread(value.axes, at), mass_axes=1)


@word("logsumexp(g)", "the logarithm of the sum of exp(g) over the last index")
def _logsumexp(_: Call, g: Argument) -> Value:
    return _by_rows(g, lambda row: Value(LOG(defs.partition(row.term))))


@word(
    "entropy(p)",
    "the entropy in nats of a distribution over the last index, with 0 log 0 = 0",
    r"\mathcal{H}\left(#1\right)",
)
def _entropy(_: Call, p: Argument) -> Value:
    if p.numeric().mass_axes > 1:
        with p.blamed():
            raise Refusal(
                "this is a distribution over several indices. For its entropy, write -E(p, log(p))."
            )

    def of(row: Value) -> Value:
        defined = TRUE if p.value().mass_axes else defs.is_distribution(row.term)
        return Value(-defs.expect(row.term, defs.pointwise(LOG, row.term)), defined)

    return _by_rows(p, of)
