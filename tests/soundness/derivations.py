"""Random uses of the kernel. Whatever it accepts must be true."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction

from fqi_verify import kernel
from fqi_verify.discounted import VFUNCTION, A, S
from fqi_verify.evaluation import Exact, Interval
from fqi_verify.kernel import (
    BOOL,
    FALSE,
    NAT,
    REAL,
    TRUE,
    App,
    Case,
    KernelError,
    Num,
    Primitive,
    Sum,
    conjunction,
    eq,
)
from fqi_verify.kernel.calculus import derivative
from fqi_verify.prover.arithmetic.cases import find
from tests.soundness.instances import Unsound, examined, random_instance
from tests.soundness.laws import TESTABLE
from tests.soundness.terms import Terms, subterms

_WORK = 50_000  # of a search for evidence


def normal_forms(rng, count):
    """A term equals its normal form."""
    counts = Counter()
    for _ in range(count):
        t = Terms(rng, rational=rng.random() < 0.7).of(
            rng.choice([REAL, REAL, BOOL, VFUNCTION]), rng.randint(2, 4)
        )
        with suppress(KernelError):  # too large to expand
            same = eq(t, kernel.normal(t))
            for _ in range(3):
                instance = random_instance(same, rng)
                truth = Exact(*instance).truth(same)
                if truth is False:
                    raise Unsound(f"{same} is false on {instance}")
                counts["normal forms compared"] += truth is True
    return counts


def consistent_set(rng):
    """Formulas that are all true on one instance."""
    terms = Terms(rng, rational=rng.random() < 0.7)
    seed = terms.formula(3)
    whole = seed & terms.varied(seed) & (terms.real(2) <= terms.real(2))
    exact, literals = Exact(*random_instance(whole, rng)), []
    parts = [t for t in subterms(whole) if t.sort in (REAL, BOOL) and not isinstance(t, Num)]
    for t in rng.sample(parts, min(len(parts), 14)):
        if t.sort == REAL:
            value = exact.value(t)
            literals += [eq(t, value)] if isinstance(value, Fraction) else []
            t = NAT(t) if rng.random() < 0.3 else t <= rng.randint(-1, 1)
        if (truth := exact.truth(t)) is not None:
            literals.append(t if truth else ~t)
    return literals or [TRUE]


def true_literals(rng, count):
    """No evidence refutes what is consistent, not even that which refutes it with one formula denied."""
    counts = Counter()
    for _ in range(count):
        literals = consistent_set(rng)
        counts["consistent sets"] += 1
        for n in [-1, *rng.sample(range(len(literals)), min(3, len(literals)))]:
            near = tuple(~t if i == n else t for i, t in enumerate(literals))
            with suppress(KernelError):  # too large to expand
                if evidence := find(FALSE, near, rng.random() < 0.3, _WORK):
                    for steps in [evidence.steps, *(_forged(evidence.steps, rng) for _ in range(6))]:
                        counts["forgeries refused"] += 1
                        with suppress(KernelError):
                            kernel.deduce(
                                FALSE, *map(kernel.assume, literals), *evidence.laws, evidence=steps
                            )
                            raise Unsound(
                                f"{steps} gave a falsehood from {literals}, which are true together"
                            )
    return counts


def _forged(steps, rng):
    """The steps, with some of their terms denied, negated, weakened or left out."""

    def changed(t):
        match t:
            case _ if rng.random() < 0.7:
                return t
            case App(Primitive("not"), (App(Primitive("le"), (_, p)),)):
                return rng.choice([p >= 0, -p >= 0, ~(-p >= 0), eq(0, p)])
            case App(Primitive("le" | "eq"), (Num(0), p)):
                return rng.choice([~t, -p >= 0, p >= 0, ~(-p >= 0), eq(0, p), p])
        return rng.choice([-t, Num(0)]) if t.sort == REAL else ~t

    def step(old):
        if isinstance(old, Sum):
            return Sum(tuple(tuple(map(changed, summand)) for summand in old.summands if rng.random() < 0.9))
        return Case(tuple(changed(t) for t in old.formulas if rng.random() < 0.9))

    return tuple(map(step, steps))


def derivatives(rng, count):
    """Where its condition holds, a derivative is the limit of difference quotients."""
    counts, step = Counter(), Fraction(1, 10**40)
    for _ in range(count):
        x = kernel.Var("x")
        t = _smooth(Terms(rng), x, 3)
        with suppress(KernelError):
            slope, condition = derivative(t, x)
            error = abs((kernel.substitute(t, {x: x + step}) - t) / step - slope) / (1 + abs(slope))
            instance = random_instance(condition & (error <= x), rng)
            exact = Exact(*instance)
            if exact.truth(condition) and isinstance(exact.value(error), Fraction | Interval):
                counts["derivatives"] += 1
                if exact.truth(error <= Fraction(1, 10**10)) is False:
                    raise Unsound(f"{slope} is not the derivative of {t} on {instance}")
    return counts


def _smooth(terms, x, depth):
    def part():
        return _smooth(terms, x, depth - 1)

    if not depth:
        return terms.rng.choice([x, x, terms.real(0), terms.real(1)])
    choices = [
        *[lambda: part() + part(), lambda: part() * part(), lambda: 1 / part(), lambda: kernel.LOG(part())],
        lambda: part() ** terms.rng.choice([1, 2, 3, 0, -1, Fraction(3, 2)]),
        lambda: kernel.EXP(_smooth(terms, x, 0)) * part(),
        lambda: kernel.bind("sum", [terms.variable(S)], part()),
    ]
    return terms.rng.choice(choices)()


def rules(rng, count):
    """Apply rules at random, to earlier theorems and to near misses of what each rule needs."""
    terms, counts = Terms(rng, rational=True), Counter()
    pool = [kernel.assume(terms.formula(2)) for _ in range(3)]
    for _ in range(count):
        try:
            theorem = _step(terms, rng.choice(pool[-6:]), rng.choice(pool))
        except KernelError:
            counts["rule applications refused"] += 1
            continue
        counts["theorems"] += 1
        hypotheses = sorted(theorem.hypotheses, key=hash)
        examined(conjunction(hypotheses) >> theorem.conclusion, rng, generations=2, instances=2)
        if theorem.conclusion.height < 14 and len(hypotheses) < 4:
            pool.append(theorem)
    return counts


def _step(terms, theorem, other):
    rng, conclusion = terms.rng, kernel.unfold(theorem.conclusion)
    hypotheses = sorted(theorem.hypotheses, key=hash)

    def near(t):
        return t if rng.random() < 0.5 else terms.varied(t)

    def arith(goal, *facts):
        known = tuple(fact.conclusion for fact in facts)
        laws, steps, *_ = find(goal, known, rng.random() < 0.3, _WORK) or ((), ())
        return kernel.deduce(goal, *facts, *laws, evidence=steps)

    def equation():
        t = terms.real(3)
        return arith(eq(t, terms.varied(t)))

    free = sorted(conjunction([conclusion, *hypotheses]).free, key=hash) or [terms.variable(REAL)]
    choices = [
        lambda: kernel.assume(terms.formula(3)),
        lambda: kernel.axiom(rng.choice(TESTABLE), rng.choice([REAL, S, S, BOOL, VFUNCTION])),
        lambda: kernel.discharge(theorem, near(rng.choice([*hypotheses, conclusion]))),
        lambda: kernel.generalise(theorem, rng.choice(free)),
        lambda: kernel.generalise(theorem, rng.choice(free)),
        lambda: kernel.detach(theorem, other),
        lambda: kernel.instantiate(theorem, rng.choice([{S: A}, {A: S}, {S: A, A: S}, {S: REAL}])),
        lambda: arith(terms.varied(conclusion), theorem),
        lambda: arith(near(conclusion) & near(other.conclusion), theorem, other),
        equation,
    ]
    match conclusion:
        case App(Primitive("forall", X), _):
            choices += [lambda: kernel.specialise(theorem, terms.of(X, rng.randint(0, 2)))] * 8
        case App(Primitive("implies"), (p, _)):
            choices += [lambda: kernel.detach(theorem, kernel.assume(near(p)))] * 4
    return rng.choice(choices)()
