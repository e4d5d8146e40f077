"""Which variable each hypothesis constrains, and the order in which the variables are then built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from fqi_verify import discounted
from fqi_verify.discounted import QFUNCTION, TRANSITION, VFUNCTION, A, Mdp, S
from fqi_verify.inspection import head_of, subterms
from fqi_verify.kernel import REAL, TRUE, App, Num, Term, Var
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Statement
from fqi_verify.search.conditions import head
from fqi_verify.search.plan import cones
from fqi_verify.search.plan.parts import Part, ordered_parts
from fqi_verify.search.plan.requirements import (
    Requirement,
    Requirements,
    Rule,
    is_piecewise_linear,
    pointwise,
    solved,
)

MAX_ANCHORS = 4
PREVIOUS = "#previous"  # in an anchor of a Seq, the element before

# The operations whose result is a distribution, with how many of its last axes add up to 1.
_MASSES = {"pairs": 2, "step": 1, "@d": 1, "greedy": 1, "transitions": 4}
_SOLVABLE = ["real", "reward", "mass", "discount"]

# Whether equations go to the variable that can take the most of them, or the fewest, or are left to chance.
Solving = Literal["together", "apart", "never"]


@dataclass
class Recipe:
    """How one part is built: drawn near an anchor, moved inside its rules, then onto its equations."""

    part: Part
    anchors: list[Term] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    shaping: list[Rule] = field(default_factory=list)  # see `cones`
    equations: list[Term] = field(default_factory=list)  # functions that must vanish
    closure: tuple[Term, ...] = ()  # gamma, P and r of the operator that a class is closed under
    deterministic: bool = False
    is_literal: bool = False  # nothing is built: its genes are its entries
    needs: set[Var] = field(default_factory=set)


@dataclass(frozen=True)
class Plan:
    """A stage has several recipes only for sequences that define each other, index by index."""

    stages: tuple[tuple[Recipe, ...], ...]

    @property
    def recipes(self) -> list[Recipe]:
        return [recipe for stage in self.stages for recipe in stage]

    @property
    def constraints(self) -> frozenset[tuple[Var, object]]:
        return frozenset(
            (r.part.var, each) for r in self.recipes for each in (*r.shaping, *r.rules, *r.equations)
        )


def literal_plan(statement: Statement) -> Plan:
    """The plan that constructs nothing, so that each gene is one entry of the instance."""
    return Plan(tuple((Recipe(part, is_literal=True),) for part in ordered_parts(statement)))


def make_plan(
    statement: Statement,
    about: Sequence[Term],
    *,
    aim: Term,
    fixed: Var | None,
    solving: Solving,
    given: frozenset[Var],
) -> Plan:
    """A plan for the hypotheses, and then for whatever in `aim` is an equation or could be one.

    Anchors are taken from the terms `about`. It never moves `fixed`, and builds the rest round `given`.
    """
    planner = _Planner(ordered_parts(statement), fixed, solving, given)
    requirements = Requirements(planner.rank)
    needs = [need for formula in statement.assumptions for need in requirements.of(formula.holds)]
    aims = [need for need in requirements.of(aim) if need.relation in ("==", "<=")]
    planner.take(requirements, [*sorted(needs, key=planner.rank), *sorted(aims, key=planner.rank)])
    plan = Plan(planner.stages())
    known = [t for t in subterms(*about) if not t.loose and t.free and t.sort.parts]
    earlier: list[Part] = []
    for stage in plan.stages:
        for recipe in stage:
            if not recipe.is_literal:
                recipe.anchors = _anchors(recipe.part, earlier, known, statement.uses_model)
        earlier += [recipe.part for recipe in stage]
    return plan


class _Planner:
    def __init__(self, parts: list[Part], fixed: Var | None, solving: Solving, given: frozenset[Var]) -> None:
        self.recipes = {part.var: Recipe(part, is_literal=part.var in given) for part in parts}
        self.solving, self.given = solving, given
        self.residuals: list[Term] = []
        # Later parts are the first to be solved for, and a real number before anything else.
        self.movable = sorted(
            (part for part in reversed(parts) if not part.is_noise and part.var not in {fixed, *given}),
            key=lambda part: not (part.is_number and part.role == "real"),
        )
        for recipe in self.recipes.values():
            part = recipe.part
            if part.role == "reward" or (part.role == "real" and not part.is_number):
                recipe.needs.update(unit.var for unit in parts if unit.role == "bound")
            if part.is_mean_reward:
                recipe.needs.update(noise.var for noise in parts if noise.is_noise)

    def _rules(self, need: Requirement) -> list[Rule]:
        rules = [solved(need, part) for part in self.movable if part.var in need.free]
        return sorted(filter(None, rules), key=lambda rule: rule.target in rule.edge.free)

    def _is_last_resort(self, rule: Rule) -> bool:
        """Much else depends on the discount and the counts, and one entry rarely meets many equations."""
        is_early = self.recipes[rule.target].part.role in ("discount", "integer", "bound")
        return (is_early and bool(rule.edge.free)) or (rule.relation == "==" and rule.extra > 0)

    def rank(self, need: Requirement) -> float:
        """How late a requirement is dealt with: what leaves a variable least freedom comes first."""
        rules = self._rules(need)
        if not rules:
            return min(map(self.rank, pointwise(need)), default=4) + 0.5
        part = self.recipes[rules[0].target].part
        if need.relation == "==":
            return 0 if any("#choice" in x.name for x in need.free) else 1
        return 2 if part.role == "mass" else 3

    def take(self, requirements: Requirements, needs: list[Requirement]) -> None:
        self.residuals = [need.residual for need in needs if need.relation == "=="]
        self.recipes = {part.var: Recipe(part) for part in requirements.hidden} | self.recipes
        for *operator, F in requirements.closures:
            free = frozenset().union(*(t.free for t in operator))
            if isinstance(F, Var) and F not in self.given and self._depend(F, free):
                self.recipes[F].closure = tuple(operator)
        for pi in requirements.deterministic:
            policy = head_of(pi)
            if isinstance(policy, Var) and policy in self.recipes.keys() - self.given:
                self.recipes[policy].deterministic = self.recipes[policy].part.role == "mass"
        for need in self._shape(needs):
            self._place(need)

    def _shape(self, needs: list[Requirement]) -> list[Requirement]:
        """Give each matrix or vector at most one cone and one ball. Return the requirements that are left."""
        options = [(rule, need) for need in needs for rule in cones.shaping_rules(need, self.movable)]
        met: set[Requirement] = set()
        for rule, need in sorted(options, key=lambda option: cones.urgency(option[0])):
            shaping = self.recipes[rule.target].shaping
            is_free = all(
                (rule.relation == cones.BALL) != (other.relation == cones.BALL) for other in shaping
            )
            if need not in met and is_free and self._depend(rule.target, rule.free):
                shaping.append(rule)
                met.add(need)
        # What is symmetric for its cone's sake needs no equations.
        shaped = {
            x for x, recipe in self.recipes.items() if any(r.relation != cones.BALL for r in recipe.shaping)
        }
        targets = {need: {rule.target for rule, other in options if other is need} for _, need in options}
        met |= {need for need, xs in targets.items() if need.relation == "==" and xs <= shaped}
        return [need for need in needs if need not in met]

    def _place(self, need: Requirement) -> bool:
        rules = self._rules(need)
        usual = [rule for rule in rules if not self._is_last_resort(rule)]
        is_equation = need.relation == "=="
        # A distribution that is set to an expression in free functions would not add up to 1.
        if is_equation and usual and all(self.recipes[rule.target].part.role == "mass" for rule in usual):
            free = [part for part in self.movable if part.role == "real" and not part.is_number]
            if not need.guards and self._solve(need, free):
                return True
        if is_equation and need.has_root and self._solve(need, self.movable):  # a root is rarely a fraction
            return True
        return (
            any(map(self._add, usual))
            or (is_equation and self._solve(need, self.movable))
            or sum(map(self._place, pointwise(need))) > 0
            or any(self._add(rule) for rule in rules if rule not in usual)
        )

    def _is_defined(self, x: Var) -> bool:
        """Whether an equation leaves no entry of x to choose."""
        recipe = self.recipes[x]
        return not recipe.part.depth and any(
            rule.relation == "==" and _is_unguarded(rule) and not any("#choice" in y.name for y in rule.free)
            for rule in recipe.rules
        )

    def _add(self, rule: Rule) -> bool:
        """Add a rule. A number between two bounds needs the lower to be below the upper, so ask that too."""
        if self._is_defined(rule.target) or not self._depend(rule.target, rule.free):
            return False
        recipe = self.recipes[rule.target]
        others = list(recipe.rules)
        recipe.rules.append(rule)
        for other in others if rule.target.sort == REAL else []:
            signs = [r.coefficient.value for r in (rule, other) if isinstance(r.coefficient, Num)]
            if len(signs) == 2 and signs[0] * signs[1] < 0 and _is_unguarded(rule) and _is_unguarded(other):
                lower, upper = (rule, other) if signs[0] < 0 else (other, rule)
                relation = "<" if "<" in (rule.relation, other.relation) else "<="
                if rule.target not in lower.edge.free | upper.edge.free:
                    self._place(Requirement((), (), relation, lower.edge, upper.edge))
        return True

    def _solve(self, need: Requirement, among: list[Part]) -> bool:
        """Leave an equation to Newton's method."""

        def fits(part: Part, residual: Term) -> bool:
            return part.var in residual.free and is_piecewise_linear(residual, part.var)

        def preference(part: Part) -> tuple[int, bool, bool]:
            shared = sum(fits(part, other) for other in self.residuals)
            is_dynamics = part.is_ambient and (part.role == "discount" or part.source_axis is not None)
            return (-shared if self.solving == "together" else shared), is_dynamics, part.role != "real"

        parts = [p for p in among if p.role in _SOLVABLE and p.depth < 2 and fits(p, need.residual)]
        for part in sorted(parts, key=preference) if self.solving != "never" else []:
            recipe = self.recipes[part.var]
            if not (self._is_defined(part.var) or recipe.closure) and self._depend(part.var, need.free):
                recipe.equations.append(need.residual)
                return True
        return False

    def _depend(self, x: Var, free: frozenset[Var]) -> bool:
        """Build x after `free`, unless that makes a cycle through something other than sequences."""
        recipe = self.recipes[x]
        before = recipe.needs
        recipe.needs = before | {y for y in free if y in self.recipes and y is not x}
        cycle = self._cycle(x)
        if len(cycle) > 1 and not all(self.recipes[y].part.depth == 1 for y in cycle):
            recipe.needs = before
            return False
        return True

    def _ancestors(self, x: Var) -> set[Var]:
        found, pending = {x}, [x]
        while pending:
            new = self.recipes[pending.pop()].needs - found
            found |= new
            pending += new
        return found

    def _cycle(self, x: Var) -> list[Var]:
        ancestors = self._ancestors(x)
        return [y for y in self.recipes if y in ancestors and x in self._ancestors(y)]

    def stages(self) -> tuple[tuple[Recipe, ...], ...]:
        stages: list[tuple[Recipe, ...]] = []
        built: set[Var] = set()
        while len(built) < len(self.recipes):
            for x in self.recipes:
                if x not in built and self._ancestors(x) - built == set(cycle := self._cycle(x)):
                    stages.append(tuple(self.recipes[y] for y in cycle))
                    built.update(cycle)
                    break
        return tuple(stages)


def _is_unguarded(rule: Rule) -> bool:
    return TRUE in subterms(rule.applies)


def _anchors(part: Part, earlier: list[Part], known: list[Term], uses_model: bool) -> list[Term]:
    """Terms that a part is often close to in a counterexample: those of its sort that the claim mentions."""
    if part.is_number or part.is_discrete or part.is_noise or part.lists_outcomes or part.depth > 1:
        return []
    sort, mdp = part.var.sort, Mdp()
    for _ in range(part.lead):
        sort = sort.parts[1]
    previous = Var(PREVIOUS, sort)
    options: list[Term] = [previous] * part.depth
    if part.role == "real":
        if uses_model and sort in (VFUNCTION, QFUNCTION):
            policies = [p.var for p in earlier if p.is_law(A, given=(S,)) and not p.depth][:1]
            options = [mdp.T(previous)] * part.depth
            options += [mdp.V_star if sort == VFUNCTION else mdp.Q_star]
            options += [mdp.V(pi) if sort == VFUNCTION else mdp.Q(pi) for pi in policies]
        options += [p.var for p in earlier if p.role == "real"]
        options += [t for t in known if isinstance(t, App) and head(t) not in _MASSES]
    else:
        options += [p.var for p in earlier if (p.role, p.mass_axes) == (part.role, part.mass_axes)]
        options += [t for t in known if _MASSES.get(head(t)) == part.mass_axes]
        if part.is_law(A, given=(S,)) and any(x.name == "@Q_star" for t in known for x in t.free):
            options.append(discounted.greedy(mdp.Q_star))
        if part.is_law(*TRANSITION):
            laws = [p.var for p in earlier if p.is_law(S, A) and not p.depth]
            chances = [p.var for p in earlier if p.is_noise and p.role == "mass"]
            options += [discounted.transitions(mdp.P, c, mu) for c in chances for mu in laws]
    available = {previous, *(p.var for p in earlier)}
    usable = [t for t in options if t.sort == sort and all(x in available or is_symbol(x) for x in t.free)]
    return list(dict.fromkeys(usable))[:MAX_ANCHORS]
