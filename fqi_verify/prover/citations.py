"""The entries of `using`, as rules: results of the library, and earlier claims."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product

from fqi_verify.errors import InputError, suggestion
from fqi_verify.kernel import (
    ITE,
    REAL,
    App,
    Defined,
    Lam,
    Num,
    Primitive,
    Sort,
    Term,
    Theorem,
    Var,
    abstract,
    eq,
    instantiate,
    lam,
    unused,
)
from fqi_verify.language.denoting.experiment import MASS, OUTCOME, Experiment
from fqi_verify.language.kinds import OUTCOMES, Number, Set, is_private
from fqi_verify.language.shapes import USUAL
from fqi_verify.language.statement import Hint, Statement
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.citing.instances import Citation
from fqi_verify.prover.auto.citing.rules import Rule, Scene
from fqi_verify.prover.auto.knowledge.facts import Fact
from fqi_verify.prover.library import Result, results
from fqi_verify.prover.tactics import use

STEP = "an earlier step"  # the name of its rule
MAX_CHOICES, MAX_INSTANCES = 1000, 16  # of sets for a lemma: those looked at, and those tried in a proof

Sets = dict[Sort, Sort]


@dataclass(frozen=True)
class Lemma:
    """An earlier claim. Its theorem is None if it is not proved, and may wait behind a function."""

    statement: Statement | None  # None if it could not be understood
    theorem: Theorem | Callable[[], Theorem | None] | None
    spare: tuple[Var, ...] = ()  # only its hints mention these, so a value for one is passed over


def citation(hint: Hint, lemmas: Mapping[str, Lemma], own: Statement) -> Citation:
    """The rules that a hint stands for. An earlier claim hides a result of the same name."""
    rules, experiment = _citation(hint, lemmas, own), own.experiment
    if experiment is None:
        return rules
    adapted = cache(lambda rule: _over_draws(rule, experiment))
    return lambda scene: map(adapted, rules(scene))


def _over_draws(rule: Rule, experiment: Experiment) -> Rule:
    """A random argument is read at any outcome. The space and the past default to those of the claim."""
    own: list[tuple[str, Term]] = [("!p", MASS), *((f"!{x.name}", x) for x in experiment.variables)]
    own += [("!past", experiment.by_rounds)] if experiment.has_rounds else []
    known = {Var(name, value.sort): value for name, value in own}
    fact, at = rule.fact, Var("!outcome", OUTCOMES)
    if any(OUTCOME in t.free for t in (fact.formula, *fact.premises)):
        fact = replace(fact, variables=(*fact.variables, OUTCOME)).instance(
            {OUTCOME: at}, (*fact.variables, at)
        )
    return Rule(rule.name, fact, {x: known[x] for x in fact.variables if x in known} | dict(rule.defaults))


def _citation(hint: Hint, lemmas: Mapping[str, Lemma], own: Statement) -> Citation:
    if hint.name in lemmas:
        return _of_lemma(hint, lemmas[hint.name], own)
    if hint.name not in results():
        advice = suggestion(hint.name, [*lemmas, *results()]) or " `fqi-verify library` lists the results."
        raise hint.error(f"{hint.name[:60]!r} is no result of the library and no earlier claim.{advice}")
    return _of_result(hint, results()[hint.name])


def of_step(hint: Hint, variables: tuple[Var, ...], fact: Fact) -> Citation:
    """The rule of an earlier step that holds for all values of its variables."""
    body = fact.formula
    for x in variables:
        assert isinstance(body, App)
        body = body.args[0](x)
    general = Fact(body, lambda: use(fact.theorem, *variables), variables, role="cited")
    rules = [Rule.of(STEP, general, {}, _arguments(hint, [x for x in variables if x is not OUTCOME]))]
    return lambda _: rules


def _of_lemma(hint: Hint, lemma: Lemma, own: Statement) -> Citation:
    if (statement := lemma.statement) is None:
        return lambda _: []
    declared = sorted(statement.variables, key=lambda v: v.is_ambient or v.name not in statement.claim.given)
    variables = [x for variable in declared for x in variable.parts]
    variables += statement.experiment.variables if statement.experiment else ()

    def at(sets: Sets) -> tuple[Sets, tuple[Var, ...], dict[Var, Term]]:
        renamed = tuple(Var(x.name, x.sort.at(sets)) for x in variables)
        given = _arguments(hint, (*renamed, *lemma.spare))
        return sets, renamed, {x: value for x, value in given.items() if x in renamed}

    instances = []
    for sets in _choices_of_sets(hint, statement, own):
        with suppress(InputError):
            instances.append(at(sets))
    instances = instances or [at({})]
    theorem = lemma.theorem() if callable(lemma.theorem) else lemma.theorem
    if theorem is None:
        return lambda _: []
    mine = {x for variable in own.variables for x in variable.parts}
    bounds = [x for variable in declared if variable.sort == Number.BOUND for x in variable.parts]

    def rule(general: Theorem, sets: Sets, renamed: tuple[Var, ...], given: dict[Var, Term]) -> Rule:
        instance = instantiate(general, sets) if sets else general
        fact = Fact(instance.conclusion, lambda: instance, renamed, role="cited")
        defaults: dict[Var, Term] = {x: x for x in renamed if x in mine}
        return Rule.of(hint.name, fact, defaults | dict.fromkeys(bounds, own.bounds[1]), given)

    rules = [rule(theorem, *instance) for instance in instances[:MAX_INSTANCES]]
    return lambda _: rules


def _choices_of_sets(hint: Hint, lemma: Statement, own: Statement) -> Iterator[Sets]:
    """Each way to put sets of the citing claim for those that the lemma declares, its own names first."""
    sorts = [value.sort for value in (*hint.arguments, *(value for _, value in hint.keywords))]
    at_hand = _sets_in([*sorts, *(x.sort for variable in own.variables for x in variable.parts)])
    at_hand += [v.sort.sort for v in own.variables if isinstance(v.sort, Set) and v.sort.sort not in at_hand]
    declared = [variable.sort.sort for variable in lemma.variables if isinstance(variable.sort, Set)]
    declared += filter(is_private, _sets_in(x.sort for variable in lemma.variables for x in variable.parts))
    options = [
        sorted((Y for Y in at_hand if is_private(Y) or not is_private(X)), key=X.__ne__) or [X]
        for X in declared
    ]
    for chosen in islice(product(*options), MAX_CHOICES):
        yield {X: Y for X, Y in zip(declared, chosen, strict=True) if X != Y}


def _sets_in(sorts: Iterable[Sort]) -> list[Sort]:
    return list(dict.fromkeys(X for sort in sorts for X in (*sort.axes, sort.result) if X.is_finite))


def _of_result(hint: Hint, result: Result) -> Citation:
    values = [*hint.arguments, *(value for _, value in hint.keywords)]
    suggested = [X for value in values for X in _axes_of(value.sort)]
    suggested += [(OUTCOMES,)] * any(OUTCOME in value.free for value in values)

    @cache
    def rule(sorts: catalogue.Sorts) -> Rule | None:
        fact = catalogue.as_fact(result, sorts)
        try:
            given = _arguments(hint, fact.variables)
        except InputError:
            return None
        return Rule.of(result.name, fact, catalogue.ambient_values(fact), given)

    def rules(scene: Scene) -> Iterator[Rule]:
        axes = list(dict.fromkeys([*suggested, *catalogue.axes_in(scene)]))
        choices = catalogue.sort_choices(result, axes) if values else catalogue.fitting(result, scene, axes)
        return filter(None, map(rule, choices))

    usual = list(dict.fromkeys([*suggested, USUAL[:1], USUAL, USUAL[1:], ()]))
    if not any(map(rule, catalogue.sort_choices(result, usual))):
        _arguments(hint, catalogue.as_fact(result, catalogue.example_sorts(result)).variables)
    return rules


def _axes_of(sort: Sort) -> list[tuple[Sort, ...]]:
    finite = tuple(axis for axis in sort.axes if axis.is_finite)
    return (
        [(sort,)]
        if sort.is_finite
        else [finite[n:] for n in range(len(finite))] + [finite[:n] for n in range(1, len(finite))]
    )


def _arguments(hint: Hint, variables: Sequence[Var]) -> dict[Var, Term]:
    by_name = {x.name: x for x in variables}
    names = ", ".join(by_name)
    if len(hint.arguments) > len(variables):
        raise hint.error(f"{hint.name} has only {len(variables)} variables{names and ': '}{names}.")
    values = dict(zip(variables, hint.arguments, strict=False))
    for name, value in hint.keywords:
        if name not in by_name:
            raise hint.error(
                f"{hint.name} has no variable {name!r}.{suggestion(name, by_name)} It has {names}."
            )
        if by_name[name] in values:
            raise hint.error(f"the variable {name} of {hint.name} is given twice.")
        values[by_name[name]] = value
    return {x: _fitted(hint, x, value, names) for x, value in values.items()}


def _event(value: Term) -> Term | None:
    """The event of Pr(event), as a property of the sample. A family of chances gives a family."""
    match value:
        case Lam(domain, _) if (each := _event(value(x := unused(domain, value.free)))) is not None:
            return abstract([x], each)
        case App(Defined("over_samples"), (_, law, _, statistic)):
            match statistic(sample := unused(law.sort, value.free)):
                case App(Primitive("ite"), (event, _, _)):
                    return abstract([sample], event)
    return None


def _fitted(hint: Hint, x: Var, value: Term, names: str) -> Term:
    """A value at the sort of a variable. A number or a function extends over further indices."""
    if value.sort == x.sort:
        return value
    if (
        OUTCOMES in x.sort.axes and OUTCOMES not in value.sort.axes
    ):  # a random value is a function of the outcome
        before = [Var(f"%index{i}", X) for i, X in enumerate(x.sort.axes[: x.sort.axes.index(OUTCOMES)])]
        fits = value.sort.axes[: len(before)] == tuple(i.sort for i in before)
        if (random := abstract([*before, OUTCOME], value(*before) if fits else value)).sort == x.sort:
            return random
    if value.sort == REAL and x.sort.result == REAL:
        return lam(x.sort.axes, lambda *_: value)
    end = (*value.sort.axes, value.sort.result)
    if end[-1].is_finite and x.sort.result == REAL and x.sort.axes in (end, (REAL, *end)):  # a point mass
        return lam(x.sort.axes, lambda *at: ITE(eq(at[-1], value(*at[-len(end) : -1])), Num(1), Num(0)))
    if (value.sort.axes, x.sort.axes, value.sort.result) == (USUAL[:1], USUAL, x.sort.result):
        return lam(USUAL, lambda s, _: value(s))
    if (event := _event(value)) is not None and event.sort == x.sort:
        return event
    if x.sort.parts == (REAL, value.sort):
        return lam([REAL], lambda _: value)
    raise hint.error(
        f"the value for {x.name} is of the wrong sort. The variables of {hint.name} are {names}."
    )
