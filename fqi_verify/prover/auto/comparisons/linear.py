"""Linear arithmetic on facts as they were written, with each word as one unknown. It joins written steps."""

from collections.abc import Sequence

from fqi_verify.kernel import App, KernelError, Primitive, Term
from fqi_verify.prover.arithmetic.cases import find
from fqi_verify.prover.auto.comparisons.rows import surviving
from fqi_verify.prover.auto.comparisons.signs import Host
from fqi_verify.prover.auto.comparisons.solver import Atom, Connective, Tree, signs
from fqi_verify.prover.auto.knowledge.context import Context
from fqi_verify.prover.auto.knowledge.facts import Fact, Plan, by_premises, is_comparison, is_quantified
from fqi_verify.prover.auto.terms.likeness import fingerprint, surface
from fqi_verify.prover.auto.terms.products import Combination, add, make
from fqi_verify.prover.tactics import arith

LIMIT = 200_000
MAX_RETRIES = 4

_OPERATORS = {"le": ">=", "lt": ">", "eq": "="}


def _tree(formula: Term, representatives: dict[int, Term]) -> Tree:
    match formula:
        case App(Primitive("not" | "and" | "or" | "implies" as name), parts):
            return Connective(name.replace("implies", "=>"), tuple(_tree(p, representatives) for p in parts))
        case App(Primitive(name), (low, high)) if is_comparison(formula):
            total: Combination = {}
            for m, c in surface(high - low).items():
                add(total, make((), [representatives.setdefault(fingerprint(atom), atom) for atom in m]), c)
            return Atom(_OPERATORS[name], total)
    return formula


def by_addition(
    goal: Term, context: Context, level: int, host: Host, more: Sequence[Fact] = ()
) -> Plan | None:
    """Add up facts that have no variables. Their premises are proved at `level`."""
    facts = [
        fact for fact in (*context.clauses, *more) if not fact.variables and not is_quantified(fact.formula)
    ]
    facts = [fact for fact in facts if getattr(fact.formula, "head", None) is not Primitive("and")]
    representatives: dict[int, Term] = {}
    trees = [_tree(formula, representatives) for formula in (~goal, *(fact.formula for fact in facts))]
    usable = list(range(len(trees)))
    for _ in range(MAX_RETRIES):
        entries = [(not n or isinstance(trees[n], Atom), list(signs(trees[n]))) for n in usable]
        entries[0] = (is_comparison(goal), entries[0][1])
        alive = [usable[n] for n in surviving(entries)]
        host.spend(1)
        if len(alive) < 2 or alive[0]:
            return None
        host.spend(3)
        if (core := host.solver.linear_core([trees[n] for n in alive], LIMIT)) is None:
            return None
        used = {alive[n]: facts[alive[n] - 1] for n in core if alive[n]}
        plans = {
            n: by_premises(fact, lambda t: host.establish(t, context, level)) for n, fact in used.items()
        }
        if all(plans.values()):
            return _checked(goal, list(used.values()), [plan for plan in plans.values() if plan])
        usable = [n for n in usable if plans.get(n, True)]
    return None


def _checked(goal: Term, facts: Sequence[Fact], plans: Sequence[Plan]) -> Plan | None:
    """Fingerprints also take x / x for 1, so the evidence is sought now. It is remembered."""
    try:
        if find(goal, tuple(fact.formula for fact in facts), False) is None:
            return None
    except KernelError:  # a product is too large to expand
        return None
    return lambda: arith(goal, *(plan() for plan in plans))
