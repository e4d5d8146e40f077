"""The MDP, its policies and their values"""

from dataclasses import replace
from functools import partial

from fqi_verify.kernel import REAL, Term, lam
from fqi_verify.language import definitions as defs
from fqi_verify.language import symbols
from fqi_verify.language.definitions import PAIR, A, S
from fqi_verify.language.symbols import POLICIES
from fqi_verify.language.values import Bundle, Domain, Refusal, Value, as_value, both
from fqi_verify.language.words import Argument, Call, word

discounted = partial(word, model="discounted")


@word("S", "the states: a finite non-empty set of any size", r"\mathcal{S}")
def _states(_: Call) -> Domain:
    return Domain(S, Value)


@word("A", "the actions: a finite non-empty set of any size", r"\mathcal{A}")
def _actions(_: Call) -> Domain:
    return Domain(A, Value)


@discounted("gamma", "the discount, with 0 <= gamma < 1", r"\gamma")
def _gamma(c: Call) -> Term:
    return c.mdp.gamma


@word(
    "Rmax",
    "the bound on rewards: 1, or the positive number that `given`, `constants` or `let` makes it",
    r"R_{\max}",
)
def _reward_bound(c: Call) -> Term:
    if not c.reader.model.is_bounded:
        raise Refusal('with rewards = "any" there is no bound on rewards, and so no Rmax or Vmax.')
    return c.reader.reward_bound


@word("d0", "the distribution of the first state", "d_0")
def _start(c: Call) -> Value:
    return Value(c.part("d0"), mass_axes=1)


@discounted("r", "the mean rewards, a QFunction", "r#M", per_mdp=True)
def _rewards(c: Call) -> Term:
    return c.mdp.r


@discounted(
    "P", "the transitions `P[s, a, t]`; `P @ v` is the mean of v at the next state", "P#M", per_mdp=True
)
def _transitions(c: Call) -> Value:
    return Value(c.mdp.P, mass_axes=1)


@word("max_a(q)", "the VFunction that takes the largest q in each state", r"V_{#1}")
def _max_a(_: Call, q: Argument) -> Term:
    return defs.max_a(q.function(PAIR))


@word("avg(pi, q)", "the VFunction that averages q over the actions of pi", r"\mathbb{E}_{#1}\left[#2\right]")
def _avg(_: Call, pi: Argument, q: Argument) -> Term:
    policy = pi.policy()
    return defs.avg(policy, q.integrand(policy))


def _either_function(x: Argument) -> Term:
    return x.function(PAIR if x.value().axes not in ((), (S,)) else None)


@discounted(
    "T(x), T(x, pi)",
    "the Bellman optimality operator, or that of pi, on a VFunction or a QFunction",
    r"\mathcal{T}#M #1",
    r"\mathcal{T}#M^{#2} #1",
    per_mdp=True,
    negated_for_costs=("x", "T"),
)
def _backup(c: Call, x: Argument, pi: Argument | None = None) -> Term:
    return c.mdp.T(_either_function(x), pi.policy() if pi else None)


def _rewarded(c: Call, reward: Argument | None) -> symbols.Mdp:
    return replace(c.mdp, r=reward.function(PAIR)) if reward else c.mdp


@discounted(
    "V(pi), V(pi, h), V(pi, reward=x)",
    "the discounted value, not normalised; for a Seq[Policy], that from step h on",
    r"V#M^{#1}",
    r"V^{#1}_{#2}#M",
    per_mdp=True,
    negated_for_costs=("reward", "V"),
)
def _value(c: Call, pi: Argument, h: Argument | None = None, *, reward: Argument | None = None) -> Term:
    policies = pi.policies()
    if h and policies.sort != POLICIES:
        with h.blamed():
            raise Refusal(
                "only a Seq[Policy] has a value from a step on. For another reward, write reward=..."
            )
    return _rewarded(c, reward).V(policies, h.natural() if h else 0)


@discounted(
    "Q(pi), Q(pi, reward=x)",
    "the discounted action value, for the MDP's rewards or for the QFunction x",
    r"Q#M^{#1}",
    r"Q#M^{#1}\left[\mathrm{reward} = #2\right]",
    per_mdp=True,
    negated_for_costs=("reward", "Q"),
)
def _action_value(c: Call, pi: Argument, reward: Argument | None = None) -> Term:
    if reward and not (reward.is_named or reward.value().axes):
        reward.doubt(
            "this could be a step or a reward. Write r + gamma * (P @ V(pi, h + 1)), or Q(pi, reward=x).",
            "is the reward",
        )
    return _rewarded(c, reward).Q(pi.policy())


@discounted(
    "J(pi)",
    "E(d0, V(pi)), for a Policy or a Seq[Policy]",
    r"J#M\left(#1\right)",
    per_mdp=True,
    negated_for_costs=("reward", "J"),
)
def _return(c: Call, pi: Argument, *, reward: Argument | None = None) -> Term:
    return _rewarded(c, reward).J(pi.policies())


@discounted("Q_star", "the optimal action value", r"Q#M^\ast", per_mdp=True, negated_for_costs=("Q_star",))
def _optimal_action_value(c: Call) -> Term:
    return c.mdp.Q_star


@discounted(
    "d(pi), d(pi, h), d(pi, h, start=rho)",
    "the discounted state occupancy, of mass 1; the state distribution at step h, also for a Seq[Policy]",
    r"d#M^{#1}",
    r"d^{#1}_{#2}#M",
    per_mdp=True,
)
def _occupancy(c: Call, pi: Argument, h: Argument | None = None, *, start: Argument | None = None) -> Value:
    mdp = replace(c.mdp, d0=start.distribution((S,))) if start else c.mdp
    return Value(mdp.d(pi.policies(), h.natural()) if h else mdp.d(pi.policy()), mass_axes=1)


@word("pairs(rho, pi)", "the PairDist of a state from rho and an action from pi", r"#1 \times #2")
def _pairs(_: Call, rho: Argument, pi: Argument) -> Value:
    return Value(defs.pairs(rho.distribution((S,)), pi.policy()), mass_axes=2)


@discounted("step(nu)", "the StateDist one step after the PairDist nu", r"P#M\left(#1\right)", per_mdp=True)
def _step(c: Call, nu: Argument) -> Value:
    return Value(defs.step(c.mdp.P, nu.distribution(PAIR)), mass_axes=1)


def _action_values(q: Argument) -> Term:
    if q.value().axes == (S,):
        q.doubt(
            "this is a VFunction, for which all actions tie. For one step of lookahead, write "
            "r + gamma * (P @ v); for the tie, `lambda s, a: v[s]`.",
            "is the same for every action, so that all actions tie",
        )
    return q.function(PAIR)


def _greedy(q: Term, ties: Term | None) -> Term:
    return defs.greedy(q if ties is None else defs.preferred(q, ties))


@word(
    "greedy(q), greedy(q, ties)",
    "the policy that is uniform on the maximisers of q, or on those of them where `ties` is largest",
    r"\pi_{#1}",
    r"\pi_{#1;\,#2}",
    negated_for_costs=("q",),
)
def _greedy_policy(_: Call, q: Argument, ties: Argument | None = None) -> Value:
    return Value(_greedy(_action_values(q), ties.function(PAIR) if ties else None), mass_axes=1)


@discounted(
    "nonstationary(f, k, rest), nonstationary(f, k, rest, ties)",
    "the Seq[Policy] that is greedy for f[k], then f[k - 1], down to f[0], and then plays `rest`",
    r"\pi_{{#1}_{#2:0};\,#3}",
    r"\pi_{{#1}_{#2:0};\,#3;\,#4}",
    negated_for_costs=("f",),
)
def _nonstationary(_: Call, f: Argument, k: Argument, rest: Argument, ties: Argument | None = None) -> Value:
    functions, order, after = f.sequence(), ties.function(PAIR) if ties else None, rest.policies()
    policies = lam([REAL], lambda i: _greedy(functions(i), order))
    after = after if after.sort == POLICIES else symbols.stationary(after)
    return Value(defs.countdown(policies, k.natural(), after), mass_axes=1)


@word(
    "is_greedy(pi, q)",
    "that pi plays maximisers of q only, with any tie-breaking",
    r"#1 \text{ is greedy for } #2",
    negated_for_costs=("q",),
)
def _is_greedy(_: Call, pi: Argument, q: Argument) -> Term:
    return defs.is_greedy(pi.policy(), _action_values(q))


@word(
    "mdp(P, r)",
    "the MDP with these transitions and these rewards, which need not be bounded",
    r"\operatorname{MDP}\left(#1, #2\right)",
)
def _model(c: Call, transitions: Argument, rewards: Argument, /) -> Bundle:
    c.reader.uses.add("mdp")
    kind = c.reader.model.other
    parts = [
        as_value(x.of_kind(sort)).term
        for x, (_, sort) in zip((transitions, rewards), kind.fields, strict=True)
    ]
    return Bundle(kind, tuple(parts), 0, both(*c.conditions))


@word("is_deterministic(pi)", "that pi plays one action in each state", r"#1 \text{ is deterministic}")
def _is_deterministic(_: Call, pi: Argument) -> Term:
    return defs.is_deterministic(pi.policy())
