"""That something satisfies the fact of each symbol, from the axioms alone.

A theorem that assumes the fact of a symbol is about whatever satisfies it. These proofs show that it is not
about nothing. No claim needs them, so the tests run them and a check does not.

Values and occupancies are fixed points of monotone maps, found as in Tarski's theorem: the supremum of the
functions that the map does not lower is a fixed point. So no limit is taken.
"""

from collections.abc import Callable, Sequence

from fqi_verify import discounted
from fqi_verify.discounted import KERNEL, PAIR, POLICIES, QFUNCTION, VFUNCTION, A, Mdp, S
from fqi_verify.kernel import (
    ITE,
    NAT,
    REAL,
    TRUE,
    App,
    Primitive,
    Term,
    Theorem,
    Var,
    abstract,
    assume,
    axiom,
    bind,
    choose,
    discharge,
    eq,
    exists,
    forall,
    function,
    lam,
    substitute,
    term,
    total,
    variables,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.definitions import below, constant, is_within
from fqi_verify.prover.library import Declaration, Helper, results
from fqi_verify.prover.tactics import arith, every, exhibit, for_all, fresh, obtain, split, suppose, use
from fqi_verify.prover.theory.reals import cancelled, divided, mul_cancel, times
from fqi_verify.prover.theory.sums import nonnegative, summed, term_le_sum
from fqi_verify.prover.theory.writing import Axes, Facts, cite, declare, hence, prove, routine

Property = Callable[[Term], Term]

gamma, P, d0, pis = Var("gamma"), Var("P", KERNEL), Var("d0", VFUNCTION), Var("pis", POLICIES)
r, g, pi = variables("r g pi", QFUNCTION)
M, MODEL = Mdp(gamma, P, r, d0), [gamma, P, r]
DISCOUNTED = [discounted.is_discount(gamma), discounted.is_kernel(P)]
MOVING = [discounted.is_kernel(P), defs.is_distribution(d0)]
_LIMIT = defs.sup_norm(r) / (1 - gamma)  # no value is larger

for _name in (
    "kernel_row_is_distribution",
    "policy_row_is_distribution",
    "sequence_element_is_policy",
    "pairs_is_distribution",
    "greedy_is_policy",
    "states_at_is_distribution",
):
    routine(results()[_name])


def admissible(policies: Term, when: Term) -> Term:
    return discounted.pairs(M.d(policies, when), policies(when))


def satisfiable(symbol: Var) -> Theorem:
    """|- exists symbol. fact(symbol). At most it assumes the fact of @recurse, which `@peak` speaks of."""
    if symbol.name == "@recurse":
        first, following = Var("first", symbol.sort.axes[0]), Var("following", symbol.sort.axes[1])
        return _specified(symbol, [first, following], use(axiom("recursion", first.sort), first, following))
    solution = _SOLUTIONS[symbol]
    arguments, _ = solution.statement()
    return _specified(symbol, arguments, use(solution(), *arguments))


def _specified(symbol: Var, arguments: Sequence[Var], solvable: Theorem) -> Theorem:
    """From |- guards => exists y. p(y), where the fact says that the guards give p(symbol(arguments))."""
    guard, claim = _solves(symbol, arguments)
    goal = exists([symbol.sort], lambda x: substitute(symbols.fact(symbol), {symbol: x}))

    def solved(guarded: Theorem) -> Theorem:
        theorem = solvable
        while isinstance(theorem.conclusion, App) and theorem.conclusion.head is Primitive("implies"):
            theorem = use(theorem, guarded)
        return theorem

    return arith(goal, _choose(arguments, guard, claim, solved))


def _solves(symbol: Var, arguments: Sequence[Var]) -> tuple[Term, Term]:
    """The guard of a fact at some arguments, and the property that it gives the value of the symbol there."""
    said = use(assume(symbols.fact(symbol)), *arguments).conclusion
    guard, said = said.args if isinstance(said, App) and said.head is Primitive("implies") else (TRUE, said)
    axes = [x.sort for x in arguments]
    return guard, lam(
        [symbol(*arguments).sort], lambda y: substitute(said, {symbol: lam(axes, lambda *_: y)})
    )


def _choose(xs: Sequence[Var], guard: Term, claim: Term, proof: Callable[[Theorem], Theorem]) -> Theorem:
    """|- exists f. forall xs. guard => claim(f(xs)), from a proof of exists y. claim(y) given the guard."""
    Y = claim.sort.axes[0]

    def serves(f: Term) -> Term:
        return bind("forall", xs, claim(f(*xs)) if guard is TRUE else guard >> claim(f(*xs)))

    chosen, solvable = choose(Y, claim), proof(arith(TRUE) if guard is TRUE else assume(guard))
    there = obtain(solvable, claim(chosen), lambda y, has: use(axiom("choice", Y), claim, y, has))
    everywhere = for_all(xs, there if guard is TRUE else discharge(there, guard))
    return exhibit(serves, abstract(xs, chosen), everywhere)


def _is_supremum(axes: Axes, member: Callable[..., Term], value: Callable[..., Term]) -> Term:
    """The property of being the least upper bound of value(i), over the i that are members."""

    def bounds(b: Term) -> Term:
        return forall(axes, lambda *i: member(*i) >> (value(*i) <= b))

    return lam([REAL], lambda s: bounds(s) & forall([REAL], lambda b: bounds(b) >> (s <= b)))


def _supremum(
    axes: Axes,
    member: Callable[..., Term],
    value: Callable[..., Term],
    example: tuple[Sequence[Term], Theorem],
    bound: tuple[Term, Theorem],
) -> Theorem:
    """|- the supremum exists, from a member and an upper bound, each with the proof that it is one."""

    def never(z: Term) -> Term:
        return forall(axes, lambda *i: ~(member(*i) & eq(z, value(*i))))

    def taken(at: Sequence[Term], is_member: Theorem) -> Theorem:
        z = value(*at)
        return arith(~never(z), suppose(never(z), lambda h: use(h, *at)), is_member)

    def bounds_values(b: Term, bounds_members: Theorem) -> Theorem:
        def at(z: Var) -> Theorem:
            def none(above: Theorem) -> Theorem:
                return prove(never(z), lambda *i: [use(bounds_members, *i), above])

            return arith(~never(z) >> (z <= b), suppose(z > b, none))

        return every([REAL], at)

    is_supremum = _is_supremum(axes, member, value)

    def found(s: Var, is_least: Theorem) -> Theorem:
        upper, least = split(is_least)
        bounds = every(axes, lambda *i: suppose(member(*i), lambda h: use(upper, value(*i), taken(i, h))))

        def below_bound(b: Var) -> Theorem:
            other = forall(axes, lambda *i: member(*i) >> (value(*i) <= b))
            return suppose(other, lambda h: use(least, b, bounds_values(b, h)))

        return exhibit(is_supremum, s, bounds, every([REAL], below_bound))

    complete = use(axiom("completeness"), lambda z: ~never(z), value(*example[0]), bound[0])
    return obtain(use(complete, taken(*example), bounds_values(*bound)), exists([REAL], is_supremum), found)


def _is_fixed(T: Property, low: Term, high: Term) -> Property:
    return lambda x: eq(x, T(x)) & below(low, x) & below(x, high)


def _tarski(X: Axes) -> Declaration:
    """A monotone T has a fixed point between low and high, if it raises low and nothing past high."""
    F = function(*X, REAL)
    T, low, high = Var("T", function(F, F)), Var("low", F), Var("high", F)

    def raised(v: Term) -> Term:
        return below(low, v) & below(v, high) & below(v, T(v))

    monotone = forall([F, F], lambda v, w: below(v, w) >> below(T(v), T(w)))
    closed = forall([F], lambda v: raised(v) >> below(T(v), high))
    goal = exists([F], _is_fixed(T, low, high))

    def chain(first: Term, last: Term, *links: Theorem) -> Theorem:
        return every(X, lambda *at: arith(first(*at) <= last(*at), *(use(link, *at) for link in links)))

    def under_high(*at: Term) -> Theorem:
        return every([F], lambda v: suppose(raised(v), lambda h: use(split(h)[1], *at)))

    def fixed(x: Var, suprema: Theorem) -> Theorem:
        def above(v: Term, is_raised: Theorem) -> Theorem:
            return every(X, lambda *at: use(split(use(suprema, *at))[0], v, is_raised))

        def under(u: Term, bounds: Callable[..., Theorem]) -> Theorem:
            return every(X, lambda *at: use(split(use(suprema, *at))[1], u(*at), bounds(*at)))

        def under_image(v: Term, is_raised: Theorem) -> Theorem:
            return chain(v, T(x), split(is_raised)[2], use(assume(monotone), v, x, above(v, is_raised)))

        rises = under(
            T(x), lambda *at: every([F], lambda v: suppose(raised(v), lambda h: use(under_image(v, h), *at)))
        )
        between = [above(low, is_start), under(high, under_high)]
        stays = use(assume(closed), x, [*between, rises])
        again = use(assume(monotone), x, T(x), rises)
        falls = above(T(x), arith(raised(T(x)), chain(low, T(x), between[0], rises), stays, again))
        same = prove(eq(x, T(x)), lambda *at: [use(rises, *at), use(falls, *at)])
        return exhibit(_is_fixed(T, low, high), x, same, *between)

    is_start = arith(raised(low), chain(low, low), assume(below(low, high)), assume(below(low, T(low))))

    def proof() -> Theorem:
        with fresh(*X) as at:

            def there(_: Theorem) -> Theorem:
                return _supremum(
                    (F,), raised, lambda v: v(*at), ([low], is_start), (high(*at), under_high(*at))
                )

            suprema = _choose(at, TRUE, _is_supremum((F,), raised, lambda v: v(*at)), there)
        return obtain(suprema, goal, fixed)

    return declare([T, low, high], [monotone, closed, below(low, high), below(low, T(low))], goal, proof)


_TARSKI = Helper(_tarski)


def _fixed_point(
    T: Property,
    low: Term,
    high: Term,
    monotone: Callable[..., Facts],
    closed: Callable[..., Facts],
    *facts: Theorem,
) -> Theorem:
    """Tarski's theorem. Each proof is handed the functions, what is known of them, and a point."""
    F, X = low.sort, low.sort.axes

    def compared(v: Var, w: Var) -> Theorem:
        return suppose(below(v, w), lambda h: prove(below(T(v), T(w)), lambda *at: monotone(v, w, h, *at)))

    def kept(v: Var) -> Theorem:
        raised = below(low, v) & below(v, high) & below(v, T(v))
        return suppose(raised, lambda h: prove(below(T(v), high), lambda *at: closed(v, split(h), *at)))

    laws = [every([F, F], compared), every([F], kept)]
    return cite(_TARSKI, lam([F], T), low, high, *laws, *facts, over=X)


def _value_like(X: Axes, T: Property, monotone: Callable[..., Facts], keeps: Callable[..., Facts]) -> Theorem:
    """A fixed point of a monotone T that `keeps` functions within the limit of all values."""
    low, high = constant(X, -_LIMIT), constant(X, _LIMIT)
    sign = divided(cite(results()["sup_norm_nonnegative"], r), 1 - gamma)

    def closed(v: Term, known: list[Theorem], *at: Term) -> Facts:
        return keeps(v, prove(is_within(-_LIMIT, v, _LIMIT), lambda *x: [use(h, *x) for h in known]), *at)

    inside_limit = prove(is_within(-_LIMIT, low, _LIMIT), lambda *_: sign)
    start = prove(below(low, T(low)), lambda *at: keeps(low, inside_limit, *at))
    return _fixed_point(T, low, high, monotone, closed, prove(below(low, high), lambda *_: sign), start)


def _lookahead_within(v: Term, within: Theorem, s: Term, a: Term) -> Theorem:
    mean = cite(results()["expect_within"], P(s, a), v, -_LIMIT, _LIMIT, within)
    facts = [cite(results()["abs_le_sup_norm"], r, s, a), cancelled(1 - gamma, defs.sup_norm(r))]
    ahead = M.lookahead(v)(s, a)
    return hence((ahead >= -_LIMIT) & (ahead <= _LIMIT), *facts, *(times(h, gamma) for h in split(mean)))


def _policy_backup_within(policy: Term, v: Term, within: Theorem, s: Term, *facts: Theorem) -> Theorem:
    ahead = every([A], lambda a: _lookahead_within(v, within, s, a))
    row = use(hence(discounted.is_policy(policy), *facts), s)
    return cite(results()["expect_within"], policy(s), M.lookahead(v)(s), -_LIMIT, _LIMIT, ahead, row)


def _solution(
    symbol: Var, arguments: list[Var], guards: list[Term], proof: Callable[[Term], Theorem]
) -> Declaration:
    """That the guards give the property of the symbol a solution. `proof` is handed the property."""
    claim = _solves(symbol, arguments)[1]
    return declare(arguments, guards, exists([claim.sort.axes[0]], claim), lambda: proof(claim))


def _weakened(claim: Term, existence: Theorem, facts: Callable[[Var, Theorem], Sequence[Theorem]]) -> Theorem:
    goal = exists([claim.sort.axes[0]], claim)
    return obtain(existence, goal, lambda x, known: exhibit(claim, x, *facts(x, known)))


@Helper
def _optimal_value() -> Declaration:
    def monotone(v: Term, w: Term, known: Theorem, *at: Term) -> Theorem:
        return use(cite(results()["backup_monotone"], v, w, known), *at)

    def keeps(q: Term, within: Theorem, s: Term, a: Term) -> Theorem:
        return _lookahead_within(
            discounted.max_a(q), cite(results()["max_a_within"], q, -_LIMIT, _LIMIT, within), s, a
        )

    def proof(claim: Term) -> Theorem:
        return _weakened(claim, _value_like(PAIR, M.T, monotone, keeps), lambda _, known: [known])

    return _solution(discounted.Q_STAR, MODEL, DISCOUNTED, proof)


@Helper
def _value() -> Declaration:
    def monotone(v: Term, w: Term, known: Theorem, s: Term) -> Theorem:
        return use(cite(results()["policy_backup_monotone"], pi, v, w, known, over=(S,)), s)

    def proof(claim: Term) -> Theorem:
        fixed = _value_like((S,), lambda v: M.T(v, pi), monotone, lambda *at: _policy_backup_within(pi, *at))
        return _weakened(claim, fixed, lambda _, known: [known])

    return _solution(discounted.VALUE, [*MODEL, pi], [*DISCOUNTED, discounted.is_policy(pi)], proof)


@Helper
def _value_from() -> Declaration:
    """The values of all steps at once are one fixed point, of a map on functions of a step and a state."""
    played = discounted.is_policy_sequence(pis)

    def T(v: Term) -> Term:
        return lam([REAL, S], lambda h, s: ITE(NAT(h), M.T(v(h + 1), pis(h))(s), 0))

    def at_a_step(h: Term, proof: Callable[[Theorem], Theorem]) -> Theorem:
        return suppose(NAT(h), lambda is_step: proof(use(assume(played), h, is_step)))

    def monotone(v: Term, w: Term, known: Theorem, h: Term, s: Term) -> Theorem:
        later = (pis(h), v(h + 1), w(h + 1), use(known, h + 1))
        return at_a_step(
            h, lambda policy: use(cite(results()["policy_backup_monotone"], *later, policy, over=(S,)), s)
        )

    def keeps(v: Term, within: Theorem, h: Term, s: Term) -> list[Theorem]:
        kept = at_a_step(
            h, lambda policy: _policy_backup_within(pis(h), v(h + 1), use(within, h + 1), s, policy)
        )
        return [kept, divided(cite(results()["sup_norm_nonnegative"], r), 1 - gamma)]

    def solved(v: Var, known: Theorem) -> list[Theorem]:
        same, *between = split(known)

        def at(h: Var, is_step: Theorem) -> Theorem:
            equation = prove(eq(v(h), M.T(v(h + 1), pis(h))), lambda s: [use(same, h, s), is_step])
            each = every([S], lambda s: hence(abs(v(h, s)) <= _LIMIT, *(use(b, h, s) for b in between)))
            scaled = times(cite(results()["sup_norm_le"], v(h), _LIMIT, each), 1 - gamma)
            bounded = (1 - gamma) * defs.sup_norm(v(h)) <= defs.sup_norm(r)
            return hence(
                equation.conclusion & bounded, equation, scaled, cancelled(1 - gamma, defs.sup_norm(r))
            )

        return [every([REAL], lambda h: suppose(NAT(h), lambda is_step: at(h, is_step)))]

    def proof(claim: Term) -> Theorem:
        return _weakened(claim, _value_like((REAL, S), T, monotone, keeps), solved)

    return _solution(discounted.VALUE_FROM, [*MODEL, pis], [*DISCOUNTED, played], proof)


def _flow(start: Term, d: Term) -> Term:
    return defs.pointwise(
        lambda x, y: (1 - gamma) * x + gamma * y, start, discounted.step(P, discounted.pairs(d, pi))
    )


def _flow_from(start: Term, is_nonnegative: Theorem) -> Theorem:
    """For a non-negative start. Mass is kept, so what the flow does not lower has no more than the start."""
    zero, mass = constant((S,), 0), total([S], start)

    def monotone(v: Term, w: Term, known: Theorem, t: Term) -> Theorem:
        def through(s: Term, a: Term) -> Theorem:
            weight = times(
                cite(results()["mass_nonnegative"], pi(s), a), cite(results()["mass_nonnegative"], P(s, a), t)
            )
            return times(use(known, s), weight)

        return times(summed(PAIR, through), gamma)

    def closed(v: Term, known: list[Theorem], t: Term) -> list[Theorem]:
        w, (positive, _, raised) = _flow(start, v), known
        rows = summed(
            PAIR, lambda s, a: times(cite(results()["mass_total"], P(s, a)), gamma * v(s) * pi(s, a))
        )
        choices = summed((S,), lambda s: times(cite(results()["mass_total"], pi(s)), gamma * v(s)))
        grows = times(summed((S,), lambda s: use(raised, s)), gamma)
        signs = prove(nonnegative(w), lambda s: [use(positive, s), use(raised, s)])
        light = cite(mul_cancel, total([S], w), mass, 1 - gamma, rows, choices, grows)
        return [cite(term_le_sum, w, t, signs), light]

    room = prove(below(zero, constant((S,), mass)), lambda _: summed((S,), lambda s: use(is_nonnegative, s)))
    starts = prove(below(zero, _flow(start, zero)), lambda s: times(use(is_nonnegative, s), 1 - gamma))
    return _fixed_point(lambda v: _flow(start, v), zero, constant((S,), mass), monotone, closed, room, starts)


@Helper
def _occupancy() -> Declaration:
    """The flow is linear in its start, which is the difference of two non-negative ones."""

    def flow_from(start: Term) -> Theorem:
        return _flow_from(start, prove(nonnegative(start), lambda _: []))

    def proof(claim: Term) -> Theorem:
        goal = exists([d0.sort], claim)

        def both(u: Var, first: Theorem, v: Var, second: Theorem) -> Theorem:
            d = defs.difference(u, v)
            same = prove(claim(d), lambda s: [use(split(known)[0], s) for known in (first, second)])
            return exhibit(claim, d, same)

        more, less = flow_from(defs.pointwise(abs, d0)), flow_from(defs.pointwise(lambda x: abs(x) - x, d0))
        return obtain(more, goal, lambda *first: obtain(less, goal, lambda *second: both(*first, *second)))

    return _solution(discounted.OCCUPANCY, [gamma, P, d0, pi], [*DISCOUNTED, discounted.is_policy(pi)], proof)


@Helper
def _peak() -> Declaration:
    axes, policy = (pis.sort, REAL), discounted.greedy(g)

    def member(policies: Term, h: Term) -> Term:
        return discounted.is_policy_sequence(policies) & NAT(h)

    def mean(policies: Term, h: Term) -> Term:
        return defs.expect(admissible(policies, h), g)

    def at_most_largest(*i: Term) -> Theorem:
        return suppose(
            member(*i), lambda h: cite(results()["expect_le_largest"], admissible(*i), g, *split(h))
        )

    def proof(_: Term) -> Theorem:
        first = [discounted.stationary(policy), term(0)]
        is_member = hence(member(*first), cite(results()["stationary_is_policy_sequence"], policy))
        return _supremum(
            axes, member, mean, (first, is_member), (defs.largest(g), every(axes, at_most_largest))
        )

    return _solution(discounted.PEAK, [P, d0, g], MOVING, proof)


_SOLUTIONS = {
    discounted.Q_STAR: _optimal_value,
    discounted.VALUE: _value,
    discounted.VALUE_FROM: _value_from,
    discounted.OCCUPANCY: _occupancy,
    discounted.PEAK: _peak,
}
