"""Coverage, function classes and data"""

from fqi_verify.kernel import Term
from fqi_verify.language import definitions as defs
from fqi_verify.language import symbols
from fqi_verify.language.definitions import PAIR, TRANSITION
from fqi_verify.language.symbols import CHANCES, REWARDS
from fqi_verify.language.values import Refusal, Value
from fqi_verify.language.vocabulary.mdp import discounted
from fqi_verify.language.vocabulary.probability import sample_size
from fqi_verify.language.words import Argument, Call


def _ratio(top: Term, bottom: Term) -> Value:
    return Value(defs.worst_ratio(top, bottom), finite=defs.is_dominated(top, bottom))


@discounted(
    "concentrability(mu)",
    "C: the supremum of nu / mu over pairs and admissible nu, with 0/0 = 0; it may be infinite",
    r"C#M\left(#1\right)",
    per_mdp=True,
)
def _concentrability(c: Call, mu: Argument) -> Value:
    return _ratio(symbols.reach(c.mdp.P, c.mdp.d0), mu.distribution(PAIR))


@discounted(
    "relaxed_concentrability(mu, F)",
    "C_F: the supremum of E(nu, g) / E(mu, g), for admissible nu and g = (f - T(f')) ** 2 with f, f' in F",
    r"C_{#2}#M\left(#1\right)",
    per_mdp=True,
    needs_rewards=True,
)
def _relaxed_concentrability(c: Call, mu: Argument, F: Argument) -> Value:
    m = c.mdp
    return _ratio(*symbols.residual_means(m.gamma, m.P, m.r, m.d0, mu.distribution(PAIR), F.function_class()))


@discounted(
    "covers(mu, c)",
    "that nu <= c * mu for every admissible nu",
    r"\forall \nu \text{ admissible}#M: \nu \le #2 \cdot #1",
    per_mdp=True,
)
def _covers(c: Call, mu: Argument, factor: Argument) -> Term:
    return symbols.covers(c.mdp.P, c.mdp.d0, mu.distribution(PAIR), factor.number())


@discounted(
    "is_attained(mu)",
    "that some admissible nu has the ratio concentrability(mu) to mu at some pair",
    r"C#M\left(#1\right) \text{ is attained}",
    per_mdp=True,
)
def _is_attained(c: Call, mu: Argument) -> Term:
    return symbols.is_attained(c.mdp.P, c.mdp.d0, mu.distribution(PAIR))


@discounted(
    "is_complete(F)",
    "that T(f) is in F for every f in F",
    r"\mathcal{T}#M #1 \subseteq #1",
    per_mdp=True,
    needs_rewards=True,
)
def _is_complete(c: Call, F: Argument) -> Term:
    return defs.is_complete(c.mdp.gamma, c.mdp.P, c.mdp.r, F.function_class())


@discounted(
    "transitions(mu)",
    "the law of one row of data: a pair from mu, a reward with mean r within the reward bounds, a next state",
    r"\mathbb{P}_{#1}",
)
def _transitions(c: Call, mu: Argument) -> Value:
    return Value(defs.transitions(c.noisy_mdp.P, CHANCES, mu.distribution(PAIR)), mass_axes=len(TRANSITION))


@discounted(
    "sample(mu, n)",
    "the Dataset of n >= 1 independent rows from transitions(mu), inside `Pr` or `E` only",
    r"D_{#2}\left(#1\right)",
)
def _sample(c: Call, mu: Argument, n: Argument) -> Value:
    if not c.reader.inside:
        raise Refusal("sample(mu, n) is random, so it belongs inside Pr(...) or E(...).")
    rows = _transitions(c, mu)
    return Value(c.reader.chances.placeholder(rows.term, sample_size(n)), mass_axes=rows.mass_axes)


@discounted(
    "target(g)",
    "for each row, its reward plus gamma times max_a(g) at its next state",
    r"y_{#1}",
    needs_rewards=True,
)
def _target(c: Call, g: Argument) -> Term:
    return defs.target(c.noisy_mdp.gamma, REWARDS, g.function(PAIR))


@discounted(
    "loss(D, f, g)", "E(D, (f - target(g)) ** 2)", r"\mathcal{L}_{#1}\left(#2; #3\right)", needs_rewards=True
)
def _loss(c: Call, D: Argument, f: Argument, g: Argument) -> Term:
    return defs.loss(
        c.noisy_mdp.gamma, REWARDS, D.distribution(TRANSITION), f.function(PAIR), g.function(PAIR)
    )


@discounted(
    "excess(f, g)",
    "(f - target(g)) ** 2 - (T(g) - target(g)) ** 2, for each row",
    r"Y\left(#1; #2\right)",
    needs_rewards=True,
)
def _excess(c: Call, f: Argument, g: Argument) -> Term:
    m = c.noisy_mdp
    return defs.excess(m.gamma, m.P, m.r, REWARDS, f.function(PAIR), g.function(PAIR))


@discounted(
    "is_fit(f, F, D, g)",
    "that f is a member of F with the least loss(D, f, g)",
    r"#1 \in \operatorname{argmin}_{#2} \mathcal{L}_{#3}\left(\cdot\,; #4\right)",
    needs_rewards=True,
)
def _is_fit(c: Call, f: Argument, F: Argument, D: Argument, g: Argument) -> Term:
    data = F.function_class(), D.distribution(TRANSITION)
    return defs.is_fit(c.noisy_mdp.gamma, REWARDS, *data, f.function(PAIR), g.function(PAIR))


@discounted(
    "fit(F, D, g)",
    "such a member: any one in a proof, the first one in a witness",
    r"\widehat{\mathcal{T}}_{#1, #2}\left(#3\right)",
    needs_rewards=True,
)
def _fit(c: Call, F: Argument, D: Argument, g: Argument) -> Term:
    return defs.fit(
        c.noisy_mdp.gamma, REWARDS, F.function_class(), D.distribution(TRANSITION), g.function(PAIR)
    )


@discounted(
    "fqi(F, D)",
    "the Seq of the iterates of Fitted Q-Iteration: 0, fit(F, D, 0), and so on",
    r"\operatorname{FQI}\left(#1, #2\right)",
    needs_rewards=True,
)
def _fqi(c: Call, F: Argument, D: Argument) -> Term:
    return symbols.fqi(c.noisy_mdp.gamma, REWARDS, F.function_class(), D.distribution(TRANSITION))
