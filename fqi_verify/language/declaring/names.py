"""The names that a claim declares: which are allowed, and which would mislead beside the model's own."""

import keyword
from collections.abc import Iterator

from fqi_verify.kernel import Num, Var
from fqi_verify.language.claim import KEYS, Claim
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.denoting.values import Item, Truth, Value
from fqi_verify.language.kinds import Number
from fqi_verify.language.prelude import BOUND, message
from fqi_verify.language.reader import Reader
from fqi_verify.language.shapes import SETS
from fqi_verify.language.sorts import MODEL
from fqi_verify.language.source import canonical
from fqi_verify.language.statement import Statement


def names(claim: Claim) -> list[tuple[str, str]]:
    """Each name, with any parameters, after the key that declares it."""
    return [(key, name) for key in ("given", "constants", "let") for name in getattr(claim, key)]


def check_spelling(claim: Claim) -> None:
    seen: dict[str, str] = {}
    for key, declaration in names(claim):
        name, parameters = heading(declaration) if key == "let" else (declaration, ())
        for each in (name, *parameters):
            if not each.isidentifier() or keyword.iskeyword(canonical(each)) or each.startswith("__"):
                is_reserved = keyword.iskeyword(each)
                why = "is a reserved word" if is_reserved else "is not a letter and then letters, digits or _"
                raise claim.error(f"{key} {declaration}", f"the name {each!r} {why}. Choose another.")
        if len(set(map(canonical, parameters))) < len(parameters):
            raise claim.error(f"{key} {declaration}", "two parameters have one name.")
        if canonical(name) in seen:
            cause = f"duplicate name {name!r}: `{seen[canonical(name)]}` has it too."
            raise claim.error(f"{key} {declaration}", cause)
        seen[canonical(name)] = key


def check_meaning(statement: Statement, reader: Reader) -> None:
    claim = statement.claim
    reserved = {v.name for v in statement.variables if v.is_ambient and v.sort != Number.BOUND}
    for key, declaration in names(claim):
        name, parameters = heading(declaration)
        if canonical(name) in reserved:
            cause = (
                f"this claim uses the {MODEL}, so {name!r} is already the {MODEL}'s. Remove it or rename it."
            )
            raise claim.error(f"{key} {declaration}", cause)
        for cause in () if parameters else _doubts(statement, reader, canonical(name), reader.named(name)):
            if not reader.edition.guesses(f"{name} is the claim's own, and says nothing of the {MODEL}"):
                raise claim.error(f"{key} {name}", cause)


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def _doubts(statement: Statement, reader: Reader, name: str, item: Item) -> Iterator[str]:
    """How a name could be taken for something that it is not."""
    if isinstance(item, Truth) and name in KEYS:
        yield f"this is inside `let`. Move `{name}` above that table's header, or choose another name."
    if not isinstance(item, Value):
        return
    is_free = isinstance(item.term, Var) and canonical(item.term.name) == name
    is_bare = is_free or isinstance(item.term, Num)
    if name in SETS and is_bare and item.natural and statement.involves(SETS[name]):
        yield f"this number is not the size of the set {name}. Write len({name}), or choose another name."
    if not statement.uses_model:
        return
    determined = (w for w in reader.vocabulary.values() if w.is_determined)
    meant = next((w for w in determined if _letters(w.name) == _letters(name)), None)
    is_loose = is_free and not any(item.term in formula.plain.free for formula in statement.assumptions)
    if (
        meant
        and is_loose
        and meant.name[0] == name[0]
        and (reader.model.is_bounded or BOUND not in meant.meaning)
    ):
        yield f"this makes {name} arbitrary. Remove it and write {meant.name}, or choose another name."
    if not reader.model.is_bounded:
        return
    if name == BOUND and item.axes:
        yield message("bound_not_a_number")
    if _letters(name) == _letters(BOUND) and is_bare and not item.axes and BOUND not in reader.scope:
        yield message("bound_misspelt")
