"""Short ways to apply the kernel's rules. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from fqi_verify.kernel import (
    AND,
    BOOL,
    NAT,
    REAL,
    TRUE,
    App,
    KernelError,
    Operand,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    assume,
    axiom,
    deduce,
    detach,
    discharge,
    eq,
    exists,
    forall,
    generalise,
    lam,
    normal,
    operands,
    specialise,
    term,
    unfold,
)
from fqi_verify.language.meanings import symbols
from fqi_verify.prover.arithmetic.cases import find

_DEPTH = ContextVar("depth", default=0)
_P, _Q = Var("p", BOOL), Var("q", BOOL)


@contextmanager
def fresh(*sorts: Sort) -> Iterator[list[Var]]:
    """Variables that no enclosing `fresh` has given out. Their names do not depend on what ran before."""
    first = _DEPTH.get()
    token = _DEPTH.set(first + len(sorts))
    try:
        yield [Var(f"${first + i}", sort) for i, sort in enumerate(sorts)]
    finally:
        _DEPTH.reset(token)


@contextmanager
def top_level() -> Iterator[None]:
    """Start a closed proof, which comes out the same wherever it is first needed."""
    token = _DEPTH.set(0)
    try:
        yield
    finally:
        _DEPTH.reset(token)


def arith(goal: Term, *facts: Theorem, nonlinear: bool = False) -> Theorem:
    """|- goal, by quantifier-free arithmetic. Unless `nonlinear`, each product of atoms is one unknown."""
    evidence = find(goal, tuple(fact.conclusion for fact in facts), nonlinear)
    if evidence is None:
        known = "".join(f"\n  {fact.conclusion}" for fact in facts)
        raise KernelError(f"arithmetic does not give {goal} from{known or ' nothing'}")
    return deduce(goal, *facts, *evidence.laws, evidence=evidence.steps)


def nonlinear(goal: Term, *facts: Theorem) -> Theorem:
    """`arith` that knows products. Keep it to a few atoms."""
    return arith(goal, *facts, nonlinear=True)


def use(
    theorem: Theorem, *arguments: Operand | Theorem | Sequence[Theorem] | Callable[..., Operand]
) -> Theorem:
    """Apply a theorem, argument by argument.

    A term, a number or a Python function gives the value of the next variable. A theorem, or a list of them,
    gives the next premise, outright or by linear arithmetic.
    """
    for argument in arguments:
        shape = unfold(theorem.conclusion)
        if isinstance(argument, Theorem | Sequence):
            facts = [argument] if isinstance(argument, Theorem) else list(argument)
            if not (isinstance(shape, App) and shape.head is Primitive("implies")):
                raise KernelError(f"{theorem.conclusion} has no premise")
            exact = len(facts) == 1 and _agree(facts[0].conclusion, shape.args[0])
            theorem = detach(theorem, facts[0] if exact else arith(shape.args[0], *facts))
        elif callable(argument) and not isinstance(argument, Term):
            if not (isinstance(shape, App) and isinstance(shape.head, Primitive)):
                raise KernelError(f"{theorem.conclusion} is not universal")
            theorem = specialise(theorem, lam(shape.head.over.axes, argument))
        else:
            theorem = specialise(theorem, argument)
    return theorem


def _agree(p: Term, q: Term) -> bool:
    return p is q or normal(p) is normal(q)


@cache
def _logic(statement: Term) -> Theorem:
    return for_all([_P, _Q], arith(statement))


def conjuncts(theorem: Theorem) -> dict[Term, Theorem]:
    """The parts of a conjunction as it is written. Unlike `split`, this never needs their normal forms."""
    match theorem.conclusion:
        case App(Primitive("and"), (p, q)):
            left, right = (use(_logic((_P & _Q) >> part), p, q, theorem) for part in (_P, _Q))
            return conjuncts(left) | conjuncts(right)
    return {theorem.conclusion: theorem}


def conjoin(formula: Term, part: Callable[[Term], Theorem]) -> Theorem:
    """|- formula, from a theorem of each of its conjuncts."""
    match formula:
        case App(Primitive("and"), (p, q)):
            return use(_logic(_P >> (_Q >> (_P & _Q))), p, q, conjoin(p, part), conjoin(q, part))
    return arith(TRUE) if formula is TRUE else part(formula)


def split(theorem: Theorem) -> list[Theorem]:
    """The parts of a conjunction, which may hide behind a definition."""
    return [arith(part, theorem) for part in operands(AND, unfold(theorem.conclusion))]


def for_all(variables: Iterable[Var], theorem: Theorem) -> Theorem:
    for x in reversed(list(variables)):
        theorem = generalise(theorem, x)
    return theorem


def every(axes: Sequence[Sort], proof: Callable[..., Theorem]) -> Theorem:
    """|- forall x. p(x), from a proof of p(x) for arbitrary x."""
    with fresh(*axes) as xs:
        return for_all(xs, proof(*xs))


def suppose(p: Term, proof: Callable[[Theorem], Theorem]) -> Theorem:
    """|- p => q, from a proof of q that is handed p."""
    return discharge(proof(assume(p)), p)


def conclude(statement: Term, theorem: Theorem) -> Theorem:
    """Exactly `statement`, from a theorem of its last part that assumes the premises or their conjuncts."""
    if theorem.conclusion is statement:
        return theorem
    match statement:
        case App(Primitive("implies"), (p, q)) if normal(theorem.conclusion) is not normal(statement):
            theorem = conclude(q, theorem)
            for part in operands(AND, p):
                if part is not p and part in theorem.hypotheses:
                    theorem = detach(discharge(theorem, part), arith(part, assume(p)))
            return discharge(theorem, p)
    return arith(statement, theorem)


def obtain(existence: Theorem, goal: Term, proof: Callable[[Var, Theorem], Theorem]) -> Theorem:
    """Prove `goal` from |- not forall x. p(x), by a proof that is handed some x and |- not p(x)."""
    match unfold(existence.conclusion):
        case App(Primitive("not"), (inner,)):
            match unfold(inner):
                case App(Primitive("forall", over), (p,)):
                    denial = assume(~goal)

                    def holds(x: Var) -> Theorem:
                        body = p(x)
                        negated = isinstance(body, App) and body.head is Primitive("not")
                        failure = body.args[0] if isinstance(body, App) and negated else ~body
                        return arith(body, suppose(failure, lambda h: proof(x, h)), denial)

                    return arith(goal, discharge(every([over], holds), ~goal), existence)
    raise KernelError(f"{existence.conclusion} is not existential")


def exhibit(p: Callable[[Term], Term], value: Operand, *facts: Theorem) -> Theorem:
    """|- exists x. p(x), from facts that give p(value)."""
    sort = term(value).sort
    none = suppose(forall([sort], lambda x: ~p(x)), lambda h: specialise(h, value))
    return arith(exists([sort], p), none, *facts)


def congruence(context: Callable[[Term], Operand], a: Term, b: Term, *facts: Theorem) -> Theorem:
    """|- context(a) == context(b), from facts that give eq(a, b). Any of these may be functions."""
    same = lam([a.sort], lambda x: eq(context(a), context(x)))
    reflexive = every(term(context(a)).sort.axes, lambda *x: arith(eq(*[term(context(a))(*x)] * 2)))
    return use(axiom("substitution", a.sort), same, a, b, facts, reflexive)


def transport(p: Callable[[Term], Term], a: Term, b: Term, equal: Theorem, holds: Theorem) -> Theorem:
    """|- p(b), from eq(a, b) and p(a)."""
    return use(axiom("substitution", a.sort), lam([a.sort], p), a, b, equal, holds)


def induction(
    p: Callable[[Term], Term], base: Theorem, step: Callable[[Var, Theorem, Theorem], Theorem]
) -> Theorem:
    """|- forall n. nat(n) => p(n). `step` is handed n, |- nat(n) and |- p(n), and proves p(n + 1)."""
    prop = lam([REAL], p)
    if prop.sort.result != BOOL:
        raise KernelError(f"{prop} is not a property")

    def passes(n: Var) -> Theorem:
        return suppose(NAT(n), lambda nat: suppose(prop(n), lambda h: arith(prop(n + 1), step(n, nat, h))))

    inductive = every([REAL], passes)
    return every([REAL], lambda n: use(axiom("induction"), prop, n, base, inductive))


def characterised(symbol: Var) -> Theorem:
    """The trusted fact about a symbol, which stays among the hypotheses of whatever uses it."""
    return assume(symbols.fact(symbol))
