"""From a claim to its statement."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fqi_verify.errors import InputError
from fqi_verify.kernel import NAT, REAL, TRUE, Num, Term, Var, bind
from fqi_verify.language import sorts
from fqi_verify.language.claim import Claim, model_of
from fqi_verify.language.declaring import draws
from fqi_verify.language.declaring.names import check_meaning, check_spelling, names
from fqi_verify.language.declaring.outlines import Outliner
from fqi_verify.language.denoting.abbreviations import Abbreviation, heading
from fqi_verify.language.denoting.chance import Chances
from fqi_verify.language.denoting.experiment import MASS, OUTCOME, Experiment
from fqi_verify.language.denoting.values import Domain, Item, Value, both, describe, everywhere, item_of
from fqi_verify.language.denoting.words import Call
from fqi_verify.language.editions import FIRST, LATEST, WITH_INERT_HINTS, Edition
from fqi_verify.language.kinds import Number, Variable, indices_and_end
from fqi_verify.language.meanings.symbols import is_ordered, position
from fqi_verify.language.prelude import BOUND, LIBRARY, entries, message
from fqi_verify.language.reader import Reader
from fqi_verify.language.shapes import ALL_SETS, SETS
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.statement import Formula, Hint, Outline, Statement


def translate(claim: Claim, edition: int = LATEST, *, is_total: bool = False) -> Statement:
    """Understand a claim, or raise an InputError that points at what is wrong.

    With `is_total`, the steps and the conclusion do not say that their terms are defined.
    """
    return _understood(claim, edition, is_total)[0]


def without_hints(statement: Statement) -> Statement:
    """The claim as it reads with no `steps` and no `using`."""
    if statement.steps or statement.hints:
        with suppress(InputError):
            return translate(replace(statement.claim, steps=(), using=()))
    return statement


def marked(claim: Claim, edition: int) -> tuple[Statement, dict[Var, Variable]]:
    """The statement with a mark round each quantifier over a sort, and the variable that each one binds.

    A mark is a variable that stands for the identity on truth values. It keeps the name that a term drops.
    """
    marks: dict[Var, Variable] = {}
    return _read(claim, Edition(edition), _Bound(names_of(claim, edition).bound), marks)[0], marks


def expression(claim: Claim, text: str) -> Term:
    """A number or a function, written with the claim's names, without its condition of definedness."""
    reader = replace(names_of(claim), source=_source(claim, "expression", text))
    value = reader.value(reader.source.tree)
    if reader.chances.of(value):
        raise reader.source.error(reader.source.tree, "this is random.")
    return value.term


@dataclass(frozen=True)
class _Bound:
    """Where the bound is a variable that is not free to be any number, `condition` says so."""

    term: Term = Num(1)  # noqa: RUF009 (terms are immutable)
    condition: Callable[[Reader], Formula] | None = None


def _understood(claim: Claim, edition: int, is_total: bool = False) -> tuple[Statement, Reader]:
    """The statement, and a reader that knows every name of the claim."""
    check_spelling(claim)
    plain = _plain_bound(claim)
    statement, reader = _read(claim, Edition(edition), plain or _Bound(), is_total=is_total)
    bound = _own_bound(claim, reader) if not plain and statement.uses_model else None
    if bound and (bound.condition is None or _has_own_model(claim, edition, is_total)):
        statement, reader = _read(claim, Edition(edition), bound, is_total=is_total)
    check_meaning(statement, reader)
    return replace(
        statement, notes=tuple(reader.edition.notes), is_quantified="quantifier" in reader.uses
    ), reader


def _has_own_model(claim: Claim, edition: int, is_total: bool) -> bool:
    """Whether more than its hints use the model. Those must add no hypothesis on the claim's own numbers."""
    if edition >= WITH_INERT_HINTS and (claim.steps or claim.using):
        with suppress(InputError):
            bare = replace(claim, steps=(), using=())
            return _read(bare, Edition(edition), _Bound(), is_total=is_total)[0].uses_model
    return True


def names_of(claim: Claim, edition: int = LATEST) -> Reader:
    """A reader that knows every name of the claim. Its formulas are read only if they decide the bound."""
    if (plain := _plain_bound(claim)) is None:
        return _understood(claim, edition)[1]
    check_spelling(claim)
    return _declarations(claim, Edition(edition), plain.term, None)[1]


def _named_bound(claim: Claim) -> tuple[str, str]:
    """The key that declares the bound and its spelling there, or two empty strings."""
    return next(((key, name) for key, name in names(claim) if canonical(name) == BOUND), ("", ""))


def _plain_bound(claim: Claim) -> _Bound | None:
    """The bound, unless the claim has a number of its name, which is one only if the model is used."""
    key, name = _named_bound(claim)
    if not (name and model_of(claim).is_bounded):
        return _Bound()
    return _Bound(Var(name)) if key == "given" and sorts.is_real(claim.given[name]) else None


def _own_bound(claim: Claim, reader: Reader) -> _Bound | None:
    """The bound that a claim gives by a number of that name, other than an arbitrary real one."""
    key, name = _named_bound(claim)
    own = reader.named(name)
    if not (isinstance(own, Value) and own.term.sort == REAL):
        return None
    if reader.edition.guesses(message("bound_guessed", name=name)):
        return None
    if key == "given":
        whole = Formula(f"{name} in Nat", NAT(own.term), TRUE, NAT(own.term))
        return _Bound(own.term, lambda _: whole)
    if not isinstance(own.term, Num):
        text = f"{name} == ({getattr(claim, key)[name]})"
        return _Bound(Var(name), lambda base: _formula(claim, base, f"{key} {name}", text))
    if own.term.value <= 0 or own.defined is not TRUE:
        raise claim.error(f"{key} {name}", message("bound_not_positive"))
    return _Bound(own.term)


def _read(
    claim: Claim,
    edition: Edition,
    bound: _Bound,
    marks: dict[Var, Variable] | None = None,
    is_total: bool = False,
) -> tuple[Statement, Reader]:
    declared, base, experiment = _declarations(claim, edition, bound.term, marks)
    assumptions = [_formula(claim, base, f"assume {i}", text) for i, text in enumerate(claim.assume, 1)]
    assumptions += [bound.condition(base)] if bound.condition else []
    bounds = (-bound.term if claim.is_signed else Num(0), bound.term)
    steps, show, hints = _proof(Outliner(claim, bounds, is_total), base)
    if experiment and not is_total:
        *others, show = (_needing(experiment.definedness, formula) for formula in (*steps, show))
        steps = tuple(others)

    if base.model.assume and "model" in base.uses:
        assumptions.append(_formula(claim, replace(base, scope={}), "model", base.model.assume))
    first = isinstance(bound.term, Var)
    variables = (*declared[:first], *_ambient(base), *declared[first:])
    facts = [
        _extra_fact(base, v.name, bounds)
        if v in base.model.extras.values()
        else sorts.standing_fact(v, bounds)
        for v in variables
    ]
    terms = [t for f in (*assumptions, *steps, show) for t in (f.holds, f.plain)]
    terms += experiment.facts if experiment else ()
    used = {x.sort.axes[0] for t in terms for x in t.free if x.sort.axes and x is position(x.sort.axes[0])}
    facts += map(is_ordered, sorted(used) if edition.number > FIRST else [])
    standing = tuple(fact for fact in facts if fact is not TRUE)
    statement = Statement(claim, variables, standing, bounds, tuple(assumptions), steps, show, hints)
    return replace(statement, experiment=experiment, edition=edition.number), base


def _needing(conditions: tuple[Term, ...], formula: Formula) -> Formula:
    return replace(
        formula, holds=both(*conditions, formula.holds), defined=both(*conditions, formula.defined)
    )


def _proof(outliner: Outliner, base: Reader) -> tuple[tuple[Formula, ...], Formula, tuple[Hint, ...]]:
    """The steps, the conclusion and the hints."""
    claim = outliner.claim
    if not outliner.is_total and all(isinstance(step, str) for step in claim.steps):
        steps = tuple(_formula(claim, base, f"steps {i}", text) for i, text in enumerate(claim.lines, 1))
        return steps, _formula(claim, base, "show", claim.show), outliner.hints(base, "using", claim.using)
    outlines, last = outliner.steps(base, "steps", claim.steps)
    steps = tuple(
        Formula(text, outline.term, TRUE, outline.term, outline=outline)
        if outliner.is_total
        else replace(_formula(claim, base, f"steps {i}", text), outline=outline)
        for i, (text, outline) in enumerate(zip(claim.lines, outlines, strict=True), 1)
    )
    show = _formula(claim, base, "show", claim.show)
    show = Formula(show.text, show.plain, TRUE, show.plain) if outliner.is_total else show
    outline = Outline(claim.origin.place(claim.name, "show"), show.holds)
    return steps, replace(show, outline=outline), outliner.hints(last, "using", claim.using)


def _formula(claim: Claim, base: Reader, key: str, text: str) -> Formula:
    reader = replace(base, source=_source(claim, key, text))
    truth = reader.truth(reader.source.tree)
    if any(OUTCOME in t.free for t in truth.terms):  # it is claimed of every outcome
        holds, defined = (everywhere([OUTCOME], p) for p in (truth.holds, truth.defined))
        return Formula(reader.source.text, holds, defined, bind("forall", [OUTCOME], truth.plain))
    return Formula(reader.source.text, truth.holds, truth.defined, truth.plain)


def _source(claim: Claim, key: str, text: str) -> Source:
    return Source(text, claim.origin.place(claim.name, key))


def _declarations(
    claim: Claim, edition: Edition, bound: Term, marks: dict[Var, Variable] | None
) -> tuple[list[Variable], Reader, Experiment | None]:
    """The declared variables, and a reader that knows every name of the claim."""
    model = model_of(claim)
    in_library = Path(claim.origin.file).resolve().parent == LIBRARY
    sets = ALL_SETS if in_library else SETS
    declared = sorts.declare(
        claim.given, lambda name, cause: claim.error(f"given {name}", cause), model.other, sets
    )
    scope: dict[str, Item | Abbreviation] = {
        name: Domain(X, Value) for name, X in sets.items() if name not in SETS
    }
    scope |= {canonical(v.name): item_of(v.sort, sorts.as_typed(v)) for v in declared}
    if isinstance(bound, Var):
        declared = [
            Variable(bound.name, Number.BOUND, bound.name not in claim.given),
            *(v for v in declared if v.parts != (bound,)),
        ]
        scope.setdefault(BOUND, Value(bound))
    reader = Reader(
        Source("True"),
        scope,
        bound,
        model,
        claim.objective == "cost",
        in_library=in_library,
        edition=edition,
        marks=marks,
        chances=Chances(has_draws=bool(claim.draw)),
        declared=frozenset(canonical(heading(name)[0]) for _, name in names(claim)),
    )
    ends = {indices_and_end(variable.sort)[1] for variable in declared}
    reader.uses.update(["model"] * (model.other in ends))
    for entry in filter(lambda entry: "uses" in entry, map(sorts.about, ends)):
        if entry["uses"] not in model.extras or reader.minimises or not model.is_bounded:
            raise claim.error("given", entry["elsewhere"])
        reader.uses.update(["model", entry["uses"]])
    experiment, random = draws.read(claim, declared, lambda some: _with_lets(claim, reader, some, False))
    reader.chances.steering.update(*(t.free for t in (experiment.terms if experiment else ())))
    return declared, _with_lets(claim, reader, random, True), experiment


def _with_lets(claim: Claim, reader: Reader, random: Mapping[str, Item], is_checked: bool) -> Reader:
    """A reader that also knows the random names, and then each constant and each `let`."""
    reader = replace(reader, scope={**reader.scope, **random}, declared=reader.declared.union(random))
    for key, declaration in names(claim):
        name, parameters = heading(declaration)
        if canonical(name) in reader.scope:
            continue
        source = _source(claim, f"{key} {declaration}", getattr(claim, key)[declaration])
        abbreviation = Abbreviation(source, source.tree, reader.scope, tuple(map(canonical, parameters)))
        if parameters:
            abbreviation.check_names(reader.vocabulary)
        elif is_checked:
            item = _checked(reader, abbreviation)
            if key == "constants" and any(x in t.free for x in (MASS, OUTCOME) for t in item.terms):
                raise source.error(source.tree, "a constant cannot depend on the draws. Move it to `let`.")
            if key == "constants" and not (isinstance(item, Value) and item.term.sort == REAL):
                cause = f"this is {describe(item)}, but a constant is a number. Move it to `let`."
                raise source.error(source.tree, cause)
        reader = replace(reader, scope={**reader.scope, canonical(name): abbreviation})
    return reader


def _checked(reader: Reader, abbreviation: Abbreviation) -> Item:
    """Read a `let` once, so that a slip in it is found even if it is never used."""
    reader = replace(reader, source=abbreviation.source)
    with suppress(InputError):  # it may make sense inside Pr or mean only
        return abbreviation.read.setdefault("", reader.read(reader.source.tree))
    return abbreviation.read.setdefault("mean", replace(reader, inside="mean").read(reader.source.tree))


def _ambient(reader: Reader) -> list[Variable]:
    extras = (variable for name, variable in reader.model.extras.items() if name in reader.uses)
    return [*reader.model.variables.values(), *extras] if "model" in reader.uses else []


def _extra_fact(base: Reader, name: str, bounds: sorts.Bounds) -> Term:
    source = Source(entries("extra")[name]["assume"])
    scope = Call(base).model_scope(name) | {"low": Value(bounds[0]), "high": Value(bounds[1])}
    return replace(base, source=source, scope=scope, in_prelude=True).truth(source.tree).plain
