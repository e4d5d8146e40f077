"""Hypotheses that a whole matrix or vector is built to meet: symmetric, definite, or within a norm."""

from collections.abc import Iterator
from dataclasses import replace

from fqi_verify.inspection import arguments, head_of, opened
from fqi_verify.kernel import REAL, Num, Term, Var, substitute
from fqi_verify.language.meanings.matrices import eye, side
from fqi_verify.search.conditions import head
from fqi_verify.search.plan.parts import Part
from fqi_verify.search.plan.requirements import Requirement, Rule, at_points, solved

# The relations of these rules. A matrix is at its edge plus a multiple of one of the first three kinds. For a
# ball, the coefficient is the norm and the edge is the radius.
SYMMETRIC, SEMIDEFINITE, DEFINITE, BALL = "symmetric", "semidefinite", "definite", "ball"

_NORMS = ("euclidean_norm", "weighted_norm", "op_norm", "l1")


def shaping_rules(need: Requirement, parts: list[Part]) -> Iterator[Rule]:
    for part in parts:
        if part.role == "real" and not part.is_number and part.depth < 2 and part.var in need.free:
            rule = _cone(need, part) or _ball(need, part)
            if rule is not None and not rule.extra:
                yield rule


def urgency(rule: Rule) -> int:
    """A matrix gets one cone. That above another matrix says most, and that below one least."""
    if rule.relation in (SYMMETRIC, BALL):
        return 3 + (rule.relation == BALL)
    point = [Var(f"#at{n}", X) for n, X in enumerate(rule.target.sort.axes)]
    coefficient = rule.coefficient(*point)
    return 2 if isinstance(coefficient, Num) and coefficient.value > 0 else int(not rule.edge.free)


def _cone(need: Requirement, part: Part) -> Rule | None:
    if len(part.axes) < 2 or part.axes[-1] != part.axes[-2] or part.axes[-1] == REAL:
        return None
    if need.relation == "==" and len(need.binders) > 1:
        (i, _), (j, _) = need.binders[-2:]
        if i.sort != j.sort or substitute(need.left, {i: j, j: i}) is not need.right:
            return None
        rule = solved(replace(need, relation="<=", left=Num(0)), part)
        return rule and replace(rule, relation=SYMMETRIC)
    low, least = need.left, need.right
    if head(low) == "max_eig":
        low, least = -least, arguments(opened(low))[1]
    if need.relation not in ("<=", "<") or head(least) != "min_eig":
        return None
    [M] = arguments(least)
    i, j = (Var(f"#entry{n}", side(M)) for n in range(2))
    floor = low if low is Num(0) else low * eye(side(M))(i, j)
    rule = solved(Requirement((*need.binders, (i, None), (j, None)), need.guards, "<=", floor, M(i, j)), part)
    return rule and replace(rule, relation=DEFINITE if need.relation == "<" else SEMIDEFINITE)


def _ball(need: Requirement, part: Part) -> Rule | None:
    if need.relation not in ("<=", "<") or head(need.left) not in _NORMS or part.var in need.right.free:
        return None
    x, *others = arguments(need.left)
    if head_of(x) is not part.var or any(part.var in t.free for t in others):
        return None
    point = [Var(f"#entry{n}", X) for n, X in enumerate(x.sort.axes)]
    radius: Term = need.right if need.relation == "<=" else need.right * 9 / 10
    whole = replace(need, binders=(*need.binders, *((y, None) for y in point)), relation=BALL)
    return at_points(whole, part, x(*point), need.left, radius)
