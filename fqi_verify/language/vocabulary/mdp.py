"""The MDP, its policies and their values"""

from dataclasses import replace

from fqi_verify.kernel import REAL, TRUE, Term, abstract, lam, substitute, temporary
from fqi_verify.language import definitions as defs
from fqi_verify.language import symbols
from fqi_verify.language.definitions import PAIR, A, S
from fqi_verify.language.symbols import POLICIES
from fqi_verify.language.values import Domain, Refusal, Value
from fqi_verify.language.words import Argument, Call, word


@word("S", "the states: a finite non-empty set of any size", r"\mathcal{S}")
def _states(_: Call) -> Domain:
    return Domain(S, Value)


@word("A", "the actions: a finite non-empty set of any size", r"\mathcal{A}")
def _actions(_: Call) -> Domain:
    return Domain(A, Value)


@word("gamma", "the discount, with 0 <= gamma < 1", r"\gamma")
def _gamma(c: Call) -> Term:
    return c.mdp.gamma


@word(
    "Rmax",
    "the bound on rewards: 1, or the positive number that `given`, `constants` or `let` makes it",
    r"R_{\max}",
)
def _reward_bound(c: Call) -> Term:
    return c.reader.reward_bound


@word("Vmax", "Rmax / (1 - gamma)", r"V_{\max}")
def _value_bound(c: Call) -> Term:
    return c.reader.reward_bound / (1 - c.mdp.gamma)


@word("d0", "the distribution of the first state", "d_0")
def _start(c: Call) -> Value:
    return Value(c.mdp.d0, mass_axes=1)


@word("r", "the mean rewards, a QFunction", "r#M", per_mdp=True)
def _rewards(c: Call) -> Term:
    return c.mdp.r


@word("P", "the transitions `P[s, a, t]`; `P @ v` is the mean of v at the next state", "P#M", per_mdp=True)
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


@word(
    "T(x), T(x, pi)",
    "the Bellman optimality operator, or that of pi, on a VFunction or a QFunction",
    r"\mathcal{T}#M #1",
    r"\mathcal{T}#M^{#2} #1",
    per_mdp=True,
)
def _backup(c: Call, x: Argument, pi: Argument | None = None) -> Term:
    return c.mdp.T(_either_function(x), pi.policy() if pi else None)


@word(
    "iterate(T, x, k)",
    "T applied k times to x; for T write `T`, `M.T`, `lambda v: ...` or a `let` of one parameter",
    r"{#1}^{#3}\left(#2\right)",
)
def _iterate(c: Call, operator: Argument, x: Argument, k: Argument) -> Term:
    reader, node = c.reader.written(operator.node)
    if rule := reader.operator(node):
        first = x.function(x.value().axes)
        y = temporary(first.sort)
        body = Argument(Call(rule[0].binding(rule[1], Value(y))), rule[2])
        following = body.function(first.sort.axes)
        defined = body.value().usable()
        reader.chances.check_unbound(body.value(), y)
    elif (found := reader.word(node)) and found[0].name == "T":
        first = _either_function(x)
        y = temporary(first.sort)
        following, defined = found[1].mdp.T(y), TRUE
        c.conditions.append(found[2])
    else:
        raise reader.source.error(node, "what is iterated is `T`, `M.T`, or a lambda or `let` of one name.")
    orbit, count = symbols.recurse(first, lambda _, z: abstract([y], following)(z)), k.natural()
    if y in reader.chances.averaged and reader.chances.sources(Value(orbit)):
        raise reader.source.error(
            node, "a random iterate cannot be averaged inside the lambda that makes it."
        )
    if defined is not TRUE:
        c.conditions.append(defs.all_below(count, lam([REAL], lambda i: substitute(defined, {y: orbit(i)}))))
    return orbit(count)


def _rewarded(c: Call, reward: Argument | None) -> symbols.Mdp:
    return replace(c.mdp, r=reward.function(PAIR)) if reward else c.mdp


@word(
    "V(pi), V(pi, h), V(pi, reward=x)",
    "the discounted value, not normalised; for a Seq[Policy], that from step h on",
    r"V#M^{#1}",
    r"V^{#1}_{#2}#M",
    per_mdp=True,
)
def _value(c: Call, pi: Argument, h: Argument | None = None, *, reward: Argument | None = None) -> Term:
    policies = pi.policies()
    if h and policies.sort != POLICIES:
        with h.blamed():
            raise Refusal(
                "only a Seq[Policy] has a value from a step on. For another reward, write reward=..."
            )
    return _rewarded(c, reward).V(policies, h.natural() if h else 0)


@word(
    "Q(pi), Q(pi, reward=x)",
    "the discounted action value, for the MDP's rewards or for the QFunction x",
    r"Q#M^{#1}",
    r"Q#M^{#1}\left[\mathrm{reward} = #2\right]",
    per_mdp=True,
)
def _action_value(c: Call, pi: Argument, reward: Argument | None = None) -> Term:
    if reward and not (reward.is_named or reward.value().axes):
        reward.doubt(
            "this could be a step or a reward. Write r + gamma * (P @ V(pi, h + 1)), or Q(pi, reward=x).",
            "is the reward",
        )
    return _rewarded(c, reward).Q(pi.policy())


@word("J(pi)", "E(d0, V(pi)), for a Policy or a Seq[Policy]", r"J#M\left(#1\right)", per_mdp=True)
def _return(c: Call, pi: Argument, *, reward: Argument | None = None) -> Term:
    return _rewarded(c, reward).J(pi.policies())


@word("V_star", "the optimal value", r"V#M^\ast", per_mdp=True)
def _optimal_value(c: Call) -> Term:
    return c.mdp.V_star


@word("Q_star", "the optimal action value", r"Q#M^\ast", per_mdp=True)
def _optimal_action_value(c: Call) -> Term:
    return c.mdp.Q_star


@word("J_star", "E(d0, V_star)", r"J#M^\ast", per_mdp=True)
def _optimal_return(c: Call) -> Term:
    return c.mdp.J_star


@word("advantage(pi)", "Q(pi) - V(pi)", r"A#M^{#1}", per_mdp=True)
def _advantage(c: Call, pi: Argument) -> Term:
    policy = pi.policy()
    return lam(PAIR, lambda s, a: c.mdp.Q(policy)(s, a) - c.mdp.V(policy)(s))


@word(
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


@word("step(nu)", "the StateDist one step after the PairDist nu", r"P#M\left(#1\right)", per_mdp=True)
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
)
def _greedy_policy(_: Call, q: Argument, ties: Argument | None = None) -> Value:
    return Value(_greedy(_action_values(q), ties.function(PAIR) if ties else None), mass_axes=1)


@word(
    "nonstationary(f, k, rest), nonstationary(f, k, rest, ties)",
    "the Seq[Policy] that is greedy for f[k], then f[k - 1], down to f[0], and then plays `rest`",
    r"\pi_{{#1}_{#2:0};\,#3}",
    r"\pi_{{#1}_{#2:0};\,#3;\,#4}",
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
)
def _is_greedy(_: Call, pi: Argument, q: Argument) -> Term:
    return defs.is_greedy(pi.policy(), _action_values(q))


@word("is_optimal(pi)", "is_greedy(pi, Q_star)", r"#1 \text{ is optimal}#M", per_mdp=True)
def _is_optimal(c: Call, pi: Argument) -> Term:
    return defs.is_greedy(pi.policy(), c.mdp.Q_star)


@word("is_deterministic(pi)", "that pi plays one action in each state", r"#1 \text{ is deterministic}")
def _is_deterministic(_: Call, pi: Argument) -> Term:
    return defs.is_deterministic(pi.policy())
