"""Proving a comparison by linear algebra."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

from fqi_verify.inspection import arguments, name_of, word_of
from fqi_verify.kernel import (
    SQRT,
    TRUE,
    App,
    Defined,
    KernelError,
    Monomial,
    Num,
    Primitive,
    Term,
    Var,
    abstract,
    eq,
    from_polynomial,
    polynomial,
    unused,
)
from fqi_verify.language.meanings.matrices import det, min_eig, side
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import (
    Fact,
    Kind,
    Plan,
    Relation,
    compare,
    law,
    relation,
    together,
    transported,
)
from fqi_verify.prover.auto.reductions.strategies import Reducer, by_rule
from fqi_verify.prover.auto.reductions.unrolling import range_sums
from fqi_verify.prover.auto.terms.likeness import surface
from fqi_verify.prover.auto.terms.words import bulky
from fqi_verify.prover.library import is_proving_a_claim, results
from fqi_verify.prover.matrices.algebra import Algebra, Positivity, atoms_in, by, inverted, lone_eigenvalue
from fqi_verify.prover.matrices.definite import at_least, definite
from fqi_verify.prover.matrices.equations import from_steps
from fqi_verify.prover.matrices.forms import Forms
from fqi_verify.prover.matrices.gram import by_gram_matrices
from fqi_verify.prover.matrices.lengths import by_lengths
from fqi_verify.prover.matrices.letters import argument_of
from fqi_verify.prover.matrices.networks import DELTAS, networks_of, points, term_of
from fqi_verify.prover.matrices.notation import dimensions
from fqi_verify.prover.matrices.openings import by_opening, by_summands
from fqi_verify.prover.matrices.pieces import cited
from fqi_verify.prover.matrices.rewriting import places
from fqi_verify.prover.matrices.schwarz import form_facts
from fqi_verify.prover.matrices.sequences import by_invariant, by_potential
from fqi_verify.prover.matrices.widths import by_widths
from fqi_verify.prover.tactics import arith, for_all, use
from fqi_verify.prover.theory import automation

_MARK = Fact(TRUE, lambda: arith(TRUE), role="law")  # of a context that has the facts about forms already


@cache
def _has_indices(t: Term) -> bool:
    """Whether a number has in it, however deep, a sum of products, an entry of a matrix, or a word of one."""
    is_plain = all(len(p.nodes) < 2 or not p.ranges for p, _ in networks_of(t))
    if not is_plain or any(len(slots) > 1 for p, _ in networks_of(t) for _, slots in p.nodes):
        return True
    insides = (x(*points(x)) for atom in atoms_in(t) if isinstance(atom, App) for _, x in places(atom))
    return any(map(_has_indices, insides))


def _algebra(goal: Term, context: Context, host: Host, level: int) -> Algebra | None:
    if "dimensions" not in context.memo:
        context.memo["dimensions"] = frozenset().union(*map(dimensions, context.hypotheses))
    is_near = any(not context.memo["dimensions"].isdisjoint(x.sort.axes) for x in goal.free)
    if level < 0 or not (is_near or dimensions(goal)) or bulky(goal):
        return None
    said = relation(goal)
    if said is None or not _has_indices(said.gap):
        return None
    return _algebra_of(context, host, level)


def _algebra_of(context: Context, host: Host, level: int) -> Algebra:
    key = ("algebra", min(level, 1))
    if key not in context.memo:
        context.memo[key] = Algebra(context, host, min(level, 1), Positivity(at_least, definite))
    algebra: Algebra = context.memo[key]
    if level > 1:
        algebra.forget_failures()
    return algebra


def by_algebra(goal: Term, context: Context, host: Host, level: int) -> Plan | None:
    """An identity, a determinant that is not 0, a bound on an eigenvalue, or a sum of squares."""
    if (algebra := _algebra(goal, context, host, level)) is None:
        return None
    with suppress(KernelError):  # a product is too large to expand, or a range has no natural length
        plan = _at_one_element(goal, algebra) or _by_algebra(goal, algebra)
        plan = plan or (_by_entries(goal, algebra) if level > 1 else None)
        return plan and (lambda: arith(goal, plan()))
    return None


def _by_entries(goal: Term, algebra: Algebra) -> Plan | None:
    """Bound a largest entry that has an identity matrix in it: on the diagonal, and off it."""
    match goal:
        case App(Primitive("le"), (App(Defined("sup_norm"), (f,)), bound)):
            at = [
                unused(X, goal.free | algebra.context.mentioned, f"~at{n}") for n, X in enumerate(f.sort.axes)
            ]
            deltas = (
                node for p, _ in networks_of(f(*at)) for node in p.nodes if node[0] in DELTAS and not p.ranges
            )
            if (node := next(deltas, None)) is None:
                return None
            same, entry = eq(*node[1]), abs(f(*at)) <= bound
            plans = [algebra.host.establish(case >> entry, algebra.context, 2) for case in (same, ~same)]
            if plans[0] and plans[1]:
                each = from_steps(entry, filter(None, plans))
                return lambda: use(results()["sup_norm_le"](f.sort.axes), f, bound, for_all(at, each()))
    return None


def _at_one_element(goal: Term, algebra: Algebra) -> Plan | None:
    """Where two elements are assumed equal, put one for the other under the sums."""
    for fact in algebra.context.known.values():
        match fact.formula:
            case App(Primitive("eq"), (Var() as x, Var() as y)) if x.sort.is_finite and {x, y} <= goal.free:
                at = abstract([x], goal)
                if x is not y and (plan := algebra.establish(at(y), 1)):
                    return partial(transported, at, y, x, partial(together, fact.formula, fact.derive), plan)
    return None


def _by_algebra(goal: Term, algebra: Algebra) -> Plan | None:
    said = relation(goal)
    assert said is not None
    kind, gap = said
    if (M := argument_of(det, gap)) is not None and kind != "==":
        if kind == "!=":
            return algebra.regular(M)
        if pd := algebra.is_pd(M):
            return by("det_positive", side(M), M, pd)
    if kind == "==":
        plan = algebra.vanishing(gap)
        more = algebra.inverses_within(gap) if not plan and algebra.level and inverted(gap) else []
        return algebra.vanishing(gap, more=more) if inverted(*more).keys() - inverted(gap) else plan
    if _is_plain_product(gap):
        return None
    if kind == ">=" and (plan := _by_squares(gap, algebra, lambda x: Forms(algebra, x).settled(">="))):
        return plan
    written = _as_written(goal, gap)
    if kind == "!=":
        return Forms(algebra, written).settled(">") or Forms(algebra, -written).settled(">")
    if found := lone_eigenvalue(gap):
        M, low = found
        if kind == ">=" and (plan := at_least(algebra, M, low)):
            return plan
        if kind == ">" and low is Num(0) and (plan := definite(algebra, M)):
            return plan
    return Forms(algebra, written).settled(kind)


def _is_plain_product(gap: Term) -> bool:
    """Whether it is one product with no sum, eigenvalue, determinant or entry of a diagonal."""
    (first, _), *others = networks_of(gap)
    if others or first.ranges or any(len(set(slots)) < len(slots) for _, slots in first.nodes):
        return False
    return all(argument_of(word, x) is None for x in first.atoms([]) for word in (det, min_eig))


def _root_sides(gap: Term) -> tuple[Term, Term] | None:
    """The low and the high side, if each is a multiple of one product of roots."""
    terms = polynomial(gap)
    roots = [[x for x in m if isinstance(x, App) and x.head is SQRT and m.count(x) % 2] for m in terms]
    groups: dict[tuple[Term, ...], dict[Monomial, Fraction]] = {}
    for own, (m, c) in zip(roots, terms.items(), strict=True):
        groups.setdefault(tuple(own), {})[m] = c
    if not any(roots) or len(groups) != 2:
        return None
    low, high = sorted(groups.values(), key=lambda part: (max(part.values()) > 0, len(part)))
    return None if max(low.values()) > 0 else (-from_polynomial(low), from_polynomial(high))


def _by_squares(gap: Term, algebra: Algebra, nonnegative: Callable[[Term], Plan | None]) -> Plan | None:
    """Compare two multiples of roots by their squares."""
    if (sides := _root_sides(gap)) is None:
        return None
    low, high = sides
    squares = nonnegative(high**2 - low**2)
    sign = squares and algebra.establish(high >= 0, 1)
    return squares and sign and (lambda: use(automation.le_by_squares(), low, high, [sign()], [squares()]))


def _as_written(goal: Term, gap: Term) -> Term:
    """The gap, with the brackets that it was written with if they are at hand."""
    if isinstance(goal, App) and name_of(goal.head) in ("le", "lt"):
        return goal.args[1] - goal.args[0]
    return gap


def by_structure(goal: Term, context: Context, host: Host, prove: Reducer) -> Plan | None:
    """What the form of a goal suggests: an invariant, a chain of norms, a potential, or a product."""
    if is_proving_a_claim():
        return None
    algebra = _algebra(goal, context, host, 1)
    with suppress(KernelError):  # a product is too large to expand
        if algebra is None:  # a sum of mere numbers may still be one of widths
            is_apt = context.memo["dimensions"] and word_of(goal) == "le" and range_sums(goal)
            return (
                by_widths(goal, _as_written(goal, goal), _algebra_of(context, host, 1), prove)
                if is_apt
                else None
            )
        return _by_structure(goal, algebra, prove) or by_invariant(goal, context, host, prove)
    return None


def _by_structure(goal: Term, algebra: Algebra, prove: Reducer) -> Plan | None:
    if word_of(goal) not in ("le", "eq"):
        return None
    low, high = arguments(goal)
    if word_of(goal) == "le" and word_of(low) == "sup_norm" and _has_design(low):
        [f] = arguments(low)
        return by_rule(law("sup_norm_le", f, high, sorts=(f.sort.axes,)), algebra.context, prove)
    kind: Kind = ">=" if word_of(goal) == "le" else "=="
    plan = by_lengths(goal, high - low, algebra, prove) if kind == ">=" else _by_products(high - low, algebra)
    plan = plan or (by_widths(goal, high - low, algebra, prove) if kind == ">=" else None)
    plan = plan or by_potential(kind, high - low, algebra.context, prove)
    return plan and from_steps(goal, [plan])


def _has_design(t: Term) -> bool:
    """Whether it inverts a sum of outer products, as a fit by least squares does."""
    return any(all(p.ranges for p, _ in networks_of(M(*points(M)))) for M in inverted(t))


def _by_products(gap: Term, algebra: Algebra) -> Plan | None:
    """|- gap == 0, where it adds and subtracts the logarithms of up to two numbers each."""
    terms = surface(gap).items()
    if not terms or any(abs(c) != 1 or list(map(word_of, m)) != ["log"] for m, c in terms):
        return None
    sides = [[arguments(m[0])[0] for m, c in terms if c == sign] for sign in (1, -1)]
    if max(map(len, sides)) > 2:
        return None
    a, b, c, d = numbers = [x for own in sides for x in [*own, Num(1), Num(1)][:2]]
    same = algebra.vanishing(a * b - c * d)
    signs = list(filter(None, (algebra.establish(x > 0, 1) for x in numbers))) if same else []
    if not same or len(signs) < len(numbers):
        return None
    plan = cited("_logarithms_of_equal_products", (), *numbers, *signs, same)
    return from_steps(eq(gap, 0), [plan, cited("log_one", ())])


def by_vectors(goal: Term, context: Context, host: Host, prove: Reducer) -> Plan | None:
    """The dearer ways: a goal about a matrix becomes one about its form, and that a sum of any squares."""
    if (algebra := _algebra(goal, context, host, 1)) is None or (said := relation(goal)) is None:
        return None

    def compared(kind: Kind, gap: Term) -> Plan | None:
        if plan := by_opening(Relation(kind, gap), algebra, prove):
            return plan
        if kind not in (">=", ">") or lone_eigenvalue(gap) or _is_plain_product(gap):
            return None
        plan = by_gram_matrices(Forms(algebra, gap), kind)
        return plan or (by_summands(gap, algebra, prove) if kind == ">=" else None)

    def reduced(gap: Term) -> Plan | None:
        simple, steps = algebra.rewriter([gap]).simplified(gap)
        plan = compared(">=", simple if lone_eigenvalue(simple) else gap)
        return plan and from_steps(gap >= 0, [plan, *steps])

    if said.kind == ">=" and _root_sides(said.gap):
        plan = _by_squares(said.gap, algebra, reduced)
    else:
        plan = compared(said.kind, _as_written(goal, said.gap))
    return plan and from_steps(goal, [plan])


def by_forms(
    goal: Term, context: Context, host: Host, prove: Callable[[Term, Context], Plan | None]
) -> Plan | None:
    """Hand on the goal as it reduces, with what is known of the forms in it."""
    if (algebra := _algebra(goal, context, host, 1)) is None or (said := relation(goal)) is None:
        return None
    if _MARK in context.stated:
        return None

    def handed_on(kind: Kind, gap: Term) -> Plan | None:
        if (key := ("forms", kind, gap)) not in context.memo:
            forms, known = Forms(algebra, gap), {fact.formula for fact in context.stated}
            facts = {fact.formula: fact for fact in form_facts(forms) if fact.formula not in known}
            reduced = compare(kind, term_of(forms.reduced))
            is_new = bool(facts) or forms.reduced != forms.rewriter.oriented(networks_of(gap), {})
            context.memo[key] = is_new and (
                reduced,
                context.extend([*facts.values(), _MARK]).about(reduced),
                forms.steps,
            )
        if not context.memo[key]:
            return None
        reduced, richer, steps = context.memo[key]
        plan = prove(reduced, richer)
        return plan and from_steps(compare(kind, gap), [plan, *steps])

    plan = _by_squares(said.gap, algebra, partial(handed_on, ">=")) if said.kind == ">=" else None
    plan = plan or handed_on(said.kind, _as_written(goal, said.gap))
    return plan and from_steps(goal, [plan])
