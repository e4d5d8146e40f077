"""Value iteration inside a finite complete class ends, and so few MDPs have such a class that holds 0.

Each backup is strictly nearer to Q_star until it arrives. So the number of members that are nearer still
falls at every step, from at most len(F) - 1.
"""

from fqi_verify.discounted import PAIR, is_complete, is_member, members
from fqi_verify.kernel import NAT, REAL, Sort, Term, Theorem, assume, axiom, eq, lam, total, variables
from fqi_verify.language.definitions import (
    below,
    constant,
    difference,
    indicator,
    point,
    pointwise,
    size,
    sup_norm,
)
from fqi_verify.language.symbols import recurse
from fqi_verify.prover.library import Declaration, Result
from fqi_verify.prover.tactics import every, obtain, suppose, transport, use
from fqi_verify.prover.theory.classes import backup_is_member, function_class, of_members
from fqi_verify.prover.theory.convergence import backup_approaches_optimal
from fqi_verify.prover.theory.maxima import abs_le_sup_norm
from fqi_verify.prover.theory.operators import backup_dominated
from fqi_verify.prover.theory.ranges import induct, power_positive, power_successor
from fqi_verify.prover.theory.reals import mul_positive, times
from fqi_verify.prover.theory.recursions import recursion_start, recursion_step
from fqi_verify.prover.theory.setting import DISCOUNTED, MODEL, M, a, c, f, gamma, k, s
from fqi_verify.prover.theory.sums import expect_point, summed
from fqi_verify.prover.theory.values import optimality_equation
from fqi_verify.prover.theory.writing import cite, declare, hence, inside, prove

[t] = variables("t")
ZERO = constant(PAIR, 0)
_RULE = lam([REAL, f.sort], lambda _, x: M.T(x))


def _orbit(x: Term) -> Term:
    return recurse(x, lambda _, y: M.T(y))


def _distance(x: Term) -> Term:
    return sup_norm(difference(x, M.Q_star))


def _nearer(F: Term, than: Term) -> Term:
    """How many members are nearer to Q_star."""
    return total([members(F)], lambda i: indicator(_distance(F(i)) < than))


@Result
def _member_is_counted(K: Sort) -> Declaration:
    """a member f that is nearer than t adds 1 to the count of those that are nearer than f"""
    F = function_class(K)

    def counted(x: Term) -> Term:
        return (_distance(x) < t) >> (_nearer(F, _distance(x)) + 1 <= _nearer(F, t))

    def listed(i: Term) -> Theorem:
        def at(j: Term, near: Theorem) -> Theorem:
            same = suppose(eq(j, i), lambda equal: inside(lambda x: _distance(F(x)), equal))
            before, after = (indicator(_distance(F(j)) < x) for x in (_distance(F(i)), t))
            return hence(before + point(i)(j) <= after, same, near)

        each = suppose(_distance(F(i)) < t, lambda near: summed((K,), lambda j: at(j, near)))
        return hence(counted(F(i)), each, cite(expect_point, constant((K,), 1), i))

    return declare(
        [F, f, t, *MODEL],
        [is_member(F, f), _distance(f) < t],
        _nearer(F, _distance(f)) + 1 <= _nearer(F, t),
        lambda: of_members(counted, F, [f], every([K], listed)),
    )


@Result
def value_iteration_ends(K: Sort) -> Declaration:
    """is_complete(F), f in F and k >= len(F) - 1 give iterate(T, f, k) == Q_star"""
    F, orbit = function_class(K), _orbit(f)

    def progress(x: Term, steps: Term | int) -> Term:
        return is_member(F, x) & ((_distance(x) <= 0) | (_nearer(F, _distance(x)) + steps + 1 <= size(K)))

    def backed_up(x: Term, known: Theorem) -> list[Theorem]:
        """Facts that give progress(T(x), i + 1), from progress(x, i)."""
        member, closer = cite(backup_is_member, F, x, known), cite(backup_approaches_optimal, x)

        def away(far: Theorem) -> Theorem:
            strictly = cite(mul_positive, 1 - gamma, _distance(x), far)
            return cite(_member_is_counted, F, M.T(x), _distance(x), member, closer, strictly)

        arrived = suppose(_distance(x) <= 0, lambda there: times(there, gamma))
        return [known, member, closer, suppose(_distance(x) > 0, away), arrived]

    def base() -> Theorem:
        beyond = _distance(f) + 1
        every_one = summed((K,), lambda i: hence(indicator(_distance(F(i)) < beyond) <= 1))
        first = hence(progress(f, 0), cite(_member_is_counted, F, f, beyond), every_one)
        return transport(lambda x: progress(x, 0), f, orbit(0), cite(recursion_start, f, _RULE), first)

    def step(i: Term, nat: Theorem, known: Theorem) -> Theorem:
        same = cite(recursion_step, f, _RULE, i, nat)
        further = hence(progress(M.T(orbit(i)), i + 1), *backed_up(orbit(i), known))
        return transport(lambda x: progress(x, i + 1), M.T(orbit(i)), orbit(i + 1), same, further)

    def proof(state: Term, action: Term) -> list[Theorem]:
        last = orbit(k)
        reached = induct(lambda i: progress(orbit(i), i), k, base, step)
        counts = summed((K,), lambda i: hence(indicator(_distance(F(i)) < _distance(M.T(last))) >= 0))
        here = cite(abs_le_sup_norm, difference(last, M.Q_star), state, action)
        return [*backed_up(last, reached), counts, here]

    premises = [*DISCOUNTED, is_complete(*MODEL, F), is_member(F, f), NAT(k), k >= size(K) - 1]
    return declare([F, f, k, *MODEL], premises, eq(orbit(k), M.Q_star), proof)


def _short_by(x: Term, gap: Term) -> Term:
    return below(x, pointwise(lambda value: value - gap, M.Q_star))


@Result
def value_iteration_falls_short() -> Declaration:
    """f <= Q_star - c gives iterate(T, f, k) <= Q_star - gamma**k * c"""
    orbit = _orbit(f)

    def base(*pair: Term) -> list[Theorem]:
        return [use(cite(recursion_start, f, _RULE), *pair), use(assume(_short_by(f, c)), *pair)]

    def step(i: Term, nat: Theorem, known: Theorem) -> list[Theorem]:
        facts = [
            cite(backup_dominated, orbit(i), M.Q_star, -(gamma**i) * c, known),
            cite(recursion_step, f, _RULE, i, nat),
            cite(optimality_equation, over=PAIR),
        ]
        power = times(cite(power_successor, gamma, i, nat), c)
        goal = _short_by(orbit(i + 1), gamma ** (i + 1) * c)
        return [prove(goal, lambda *pair: [power, *(use(fact, *pair) for fact in facts)])]

    return declare(
        [f, c, k, *MODEL],
        [*DISCOUNTED, NAT(k), _short_by(f, c)],
        _short_by(orbit(k), gamma**k * c),
        lambda: induct(lambda i: _short_by(orbit(i), gamma**i * c), k, base, step),
    )


@Result
def complete_class_shortfall(K: Sort) -> Declaration:
    """is_complete(F), f in F, gamma > 0 and f <= Q_star - c give c <= 0"""
    F = function_class(K)

    def ends(i: Term, large: Theorem) -> Theorem:
        facts = [
            cite(value_iteration_ends, F, f, i, large),
            cite(value_iteration_falls_short, f, c, i, large),
        ]
        power = cite(power_positive, gamma, i, large)
        positive = suppose(c > 0, lambda sign: cite(mul_positive, gamma**i, c, power, sign))
        return hence(c <= 0, positive, *(use(fact, s, a) for fact in facts))

    premises = [*DISCOUNTED, is_complete(*MODEL, F), is_member(F, f), gamma > 0, _short_by(f, c)]
    return declare(
        [F, f, c, *MODEL], premises, c <= 0, lambda: obtain(use(axiom("archimedes"), size(K)), c <= 0, ends)
    )
