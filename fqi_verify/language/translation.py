"""From a claim to its statement."""

import ast
import keyword
from contextlib import suppress
from dataclasses import replace

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.kernel import REAL, TRUE, Num, Term, Var, abstract
from fqi_verify.language import definitions as defs
from fqi_verify.language.claim import Claim
from fqi_verify.language.kinds import KINDS, Variable, declare, standing_fact
from fqi_verify.language.reader import Abbreviation, Reader
from fqi_verify.language.source import Source, canonical
from fqi_verify.language.statement import Formula, Hint, Statement
from fqi_verify.language.symbols import CHANCES, REWARDS, Mdp
from fqi_verify.language.values import Bundle, Item, Truth, Value, describe

_RESERVED = {"mdp": ("gamma", "P", "r", "d0"), "noise": ("noise",)}


def translate(claim: Claim) -> Statement:
    """Understand a claim, or raise an InputError that points at what is wrong."""
    declared, base = _declarations(claim)

    def formula(key: str, text: str) -> Formula:
        reader = replace(base, source=_source(claim, key, text))
        truth = reader.truth(reader.source.tree)
        return Formula(reader.source.text, truth.holds, truth.defined, truth.plain)

    assumptions = tuple(formula(f"assume {i}", text) for i, text in enumerate(claim.assume, 1))
    steps = tuple(formula(f"steps {i}", text) for i, text in enumerate(claim.steps, 1))
    show = formula("show", claim.show)
    hints = tuple(_hint(claim, base, f"using {i}", text) for i, text in enumerate(claim.using, 1))

    for key, name in _names(claim):
        if any(canonical(name) in _RESERVED[use] for use in base.uses):
            cause = f"this claim uses the MDP, so {name!r} is already the MDP's. Remove it or rename it."
            raise claim.error(f"{key} {name}", cause)
    bounds = (-base.reward_bound if claim.rewards == "signed" else Num(0), base.reward_bound)
    facts = [(v, base.reward_bound > 0) for v in declared if v.kind == "RewardBound"]
    facts += _ambient(base.uses, bounds)
    facts += [(v, standing_fact(v, bounds)) for v in declared if v.kind != "RewardBound"]
    variables, standing = tuple(v for v, _ in facts), tuple(fact for _, fact in facts if fact is not TRUE)
    return Statement(claim, variables, standing, bounds, assumptions, steps, show, hints)


def expression(claim: Claim, text: str) -> Term:
    """A number or a function, written with the claim's names, without its condition of definedness."""
    reader = replace(_declarations(claim)[1], source=_source(claim, "expression", text))
    value = reader.value(reader.source.tree)
    if reader.chances.of(value):
        raise reader.source.error(reader.source.tree, "this is random.")
    return value.term


def _source(claim: Claim, key: str, text: str) -> Source:
    return Source(text, claim.origin.place(claim.name, key))


def _names(claim: Claim) -> list[tuple[str, str]]:
    return [(key, name) for key in ("given", "constants", "let") for name in getattr(claim, key)]


def _check_names(claim: Claim) -> None:
    seen: dict[str, str] = {}
    for key, name in _names(claim):
        if not name.isidentifier() or keyword.iskeyword(canonical(name)) or name.startswith("__"):
            why = (
                "is a reserved word"
                if keyword.iskeyword(name)
                else "is not a letter and then letters, digits or _"
            )
            raise claim.error(f"{key} {name}", f"the name {name!r} {why}. Choose another.")
        if canonical(name) in seen:
            raise claim.error(
                f"{key} {name}", f"duplicate name {name!r}: `{seen[canonical(name)]}` has it too."
            )
        seen[canonical(name)] = key


def _declarations(claim: Claim) -> tuple[list[Variable], Reader]:
    """The declared variables, and a reader that knows every name of the claim."""
    _check_names(claim)
    declared = []
    for name, sort in claim.given.items():
        try:
            variable = declare(name, sort)
        except InputError as error:
            raise claim.error(f"given {name}", str(error)) from None
        is_bound = (canonical(name), variable.kind, variable.depth) == ("Rmax", "Real", 0)
        declared.append(replace(variable, kind="RewardBound") if is_bound else variable)
    bound = next((v.parts[0] for v in declared if v.kind == "RewardBound"), Num(1))
    reader = Reader(Source("True"), {canonical(v.name): _item(v) for v in declared}, bound)
    reader.uses.update("mdp" for v in declared if v.kind == "MDP")
    reader.uses.update(use for v in declared if v.kind == "Dataset" for use in ("mdp", "noise"))
    for key, name in _names(claim)[len(declared) :]:
        abbreviation = Abbreviation(_source(claim, f"{key} {name}", getattr(claim, key)[name]), reader.scope)
        item = _checked(reader, abbreviation)
        if key == "constants" and not (isinstance(item, Value) and item.term.sort == REAL):
            cause = f"this is {describe(item)}, but a constant is a number. Move it to `let`."
            raise abbreviation.source.error(abbreviation.source.tree, cause)
        reader = replace(reader, scope={**reader.scope, canonical(name): abbreviation})
    return declared, reader


def _checked(reader: Reader, abbreviation: Abbreviation) -> Item:
    """Read a `let` once, so that a slip in it is found even if it is never used."""
    reader = replace(reader, source=abbreviation.source)
    with suppress(InputError):  # it may make sense inside Pr or mean only
        return abbreviation.read.setdefault("", reader.read(reader.source.tree))
    return abbreviation.read.setdefault("mean", replace(reader, inside="mean").read(reader.source.tree))


def _item(variable: Variable) -> Item:
    if len(variable.parts) > 1:
        return Bundle(variable.kind, variable.parts, variable.depth)
    whole, kind = variable.kind == "Nat", KINDS.get(variable.kind, KINDS["Real"])
    return Value(variable.parts[0], mass_axes=kind.mass_axes, natural=whole, integer=whole)


def _ambient(uses: set[str], bounds: tuple[Term, Term]) -> list[tuple[Variable, Term]]:
    def variable(part: Term, kind: str) -> Variable:
        assert isinstance(part, Var)
        return Variable(part.name, kind, (part,))

    mdp, (low, high) = Mdp(), bounds
    parts = [
        (variable(mdp.gamma, "Discount"), defs.is_discount(mdp.gamma)),
        (variable(mdp.P, "Kernel"), defs.is_kernel(mdp.P)),
        (variable(mdp.r, "Reward"), defs.is_within(low, mdp.r, high)),
        (variable(mdp.d0, "StateDist"), defs.is_distribution(mdp.d0)),
    ]
    noise = defs.is_noise(CHANCES, REWARDS, mdp.r) & defs.is_within(low, REWARDS, high)
    return parts * ("mdp" in uses) + [(Variable("noise", "Noise", (REWARDS, CHANCES)), noise)] * (
        "noise" in uses
    )


def _hint(claim: Claim, base: Reader, key: str, text: str) -> Hint:
    if "(" not in text:  # the name of a claim need not be a Python name
        name = printable(text.strip())
        shown = f"{claim.origin.place(claim.name, key)}:\n    {name[:100]}\n    {'^' * len(name[:100])}\n"
        return Hint(name, name, (), (), shown)
    reader = replace(base, source=_source(claim, key, text), inside="")
    match reader.source.tree:
        case ast.Call(ast.Name(name) as head, arguments, keywords) if all(k.arg for k in keywords):
            listed = tuple(t for node in arguments for t in _hint_terms(reader, node).values())
            named = tuple(
                (f"{k.arg}{end}", t) for k in keywords for end, t in _hint_terms(reader, k.value).items()
            )
            return Hint(reader.source.text, name, listed, named, reader.source.shown(head))
    raise reader.source.error(reader.source.tree, "a hint is a name, or a name with arguments.")


def _hint_terms(reader: Reader, node: ast.expr) -> dict[str, Term]:
    """The terms that an argument of a hint stands for, by the suffix of the variable that each fills."""
    item = reader.read(node)
    if isinstance(item, Truth):
        return {"": item.plain}
    if isinstance(item, Bundle):
        return dict(zip(KINDS[item.kind].parts(defs.S), item.parts, strict=True))
    if not isinstance(item, Value):
        raise reader.source.error(node, f"this is {describe(item)}, but a value is needed.")
    if chance := reader.chances.of(item):
        return {".values": abstract([chance.placeholder], item.term), ".probs": chance.law}
    return {"": item.term}
