"""Recheck a certificate. The statement is rebuilt from the claim's text, and nothing is searched for."""

from dataclasses import asdict, dataclass, replace
from os import fspath
from pathlib import Path
from typing import Any

from fqi_verify.checking.certificates import second_solver
from fqi_verify.checking.certificates.claims import SCHEMA, digest
from fqi_verify.checking.certificates.derivation import Refused, decode, position
from fqi_verify.checking.certificates.second_solver import Opinions
from fqi_verify.checking.conditions import conditions
from fqi_verify.checking.description import MARGIN, one_line, read_back, under, wrapped
from fqi_verify.checking.settling import Settled
from fqi_verify.checking.understanding import KEYWORD, understood
from fqi_verify.errors import InputError, suggestion
from fqi_verify.evaluation.meanings.settling import settled_by
from fqi_verify.files import FilePath, excerpt, parse_number, printable, read_json
from fqi_verify.kernel import KernelError, Theorem, assume, detach, discharge
from fqi_verify.language import Claim, Formula, Origin, Statement, translate
from fqi_verify.language.editions import FIRST, LATEST, WITH_INERT_HINTS
from fqi_verify.language.source import on_the_line
from fqi_verify.language.unnamed import unnamed, valued
from fqi_verify.search import TooLarge, replay
from fqi_verify.search.witness.families import breaks

MAX_NESTING = 20
SOLVERS = ("z3", "cvc5")

_EVIDENCE = {
    "proved": "proof",
    "proved-if": "proof",
    "vacuous": "proof",
    "refuted": "witness",
    "ill-defined": "witness",
}
_KEYS = (
    "schema",
    "kind",
    "edition",
    "name",
    "claim",
    "verdict",
    "caveat",
    "rests_on",
    "proof",
    "witness",
    "settled",
    "constants",
    "family",
    "steps",
    "derivation",
    "digest",
)


@dataclass(frozen=True, repr=False)
class Replay:
    """Whether a certificate holds. `message` says what it shows, or why it fails."""

    file: str
    kind: str
    ok: bool
    message: str
    name: str | None = None
    verdict: str | None = None
    understood: tuple[str, ...] = ()
    cvc5: Opinions | None = None

    def json(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        lines = [*wrapped(self.message), *read_back(self.understood)]
        if self.cvc5 and self.cvc5 != Opinions():
            lines.append(f"cvc5: {self.cvc5}")
        return under(f"{'valid' if self.ok else 'invalid':{MARGIN}}{self.file}", lines)


def certificate_files(path: FilePath) -> list[Path]:
    """The path itself, or the JSON files in it if it is a directory."""
    if not Path(path).is_dir():
        return [Path(path)]
    if files := sorted(file for file in Path(path).glob("*.json") if not file.name.startswith(".")):
        return files
    raise InputError(f"{printable(fspath(path))}: there is no certificate (*.json) in this directory.")


def checked_solver(solver: str) -> str:
    if solver not in SOLVERS:
        raise InputError(f"--solver: expected z3 or cvc5, not {excerpt(solver)}.")
    if solver == "cvc5":
        second_solver.require_cvc5()
    return solver


def replay_certificate(path: FilePath, *, solver: str = "z3") -> Replay:
    """Recheck one file. With "cvc5", that solver also answers every arithmetic query of the proofs.

    Raises `InputError` if the file is not a certificate.
    """
    checked_solver(solver)
    file, document = printable(fspath(path)), read_json(path, nesting=MAX_NESTING)
    kind = document.get("kind") if isinstance(document, dict) else None
    if kind == "coverage":
        return _coverage(document, file)
    if kind != "claim":
        raise InputError(
            f'{file}: this is not a certificate, as its "kind" is neither "claim" nor "coverage". '
            "The option --certificates DIR writes certificates."
        )
    return _claim(document, file, solver)


def _coverage(document: dict[str, Any], file: str) -> Replay:
    from fqi_verify import coverage

    outcome = coverage.replay(document, file)
    return Replay(file, "coverage", outcome.ok, outcome.message)


def _claim(document: dict[str, Any], file: str, solver: str) -> Replay:
    _check_shape(document, file)
    name, verdict, steps = document["name"], document["verdict"], document["steps"]
    claim, edition = Claim.from_table(name, document["claim"], Origin(file)), document.get("edition", FIRST)
    typed, claim = claim, _at_its_values(claim, document.get("constants", {}), file)
    statement = translate(_in_plain_symbols(claim) if edition == FIRST else claim, edition)
    tables = document.get("rests_on", {}).items()
    cited = [translate(Claim.from_table(key, table, Origin(file)), edition) for key, table in tables]
    opinions = None
    try:
        if len(steps) != len(statement.steps):
            raise Refused(
                f"the claim has {len(statement.steps)} steps and there is evidence for {len(steps)}"
            )
        theorems = decode(document["derivation"], f"{file}, derivation") if "derivation" in document else []
        for i, (formula, evidence) in enumerate(zip(statement.steps, steps, strict=True), 1):
            _confirm(statement, formula, evidence, theorems, cited, f"step {i}", file)
        _confirm(statement, statement.show, document, theorems, cited, "the claim", file)
        if unnamed(typed) and _EVIDENCE.get(verdict) == "witness":
            if "family" not in document:
                raise Refused(
                    "the witness breaks one value of a constant, and there is no family for the others"
                )
            if breaks(typed, document["witness"], document["family"], f"{file}, family") != verdict:
                raise Refused("the family does not break the claim at every value of its constants")
        if solver == "cvc5":
            opinions = second_solver.opinions(second_solver.queries(theorems))
            if opinions.contradicted:
                raise Refused("cvc5 contradicts z3 on the arithmetic of this proof")
        if document["digest"] != digest(document):
            raise Refused("the file was changed after it was written, though what it now says does hold")
    except Refused as refusal:
        return Replay(file, "claim", False, f"{one_line(name)}: {refusal}", name, None, (), opinions)
    shown = [f"{one_line(name)} is {verdict}" if verdict in _EVIDENCE else f"no verdict on {one_line(name)}"]
    if names := unnamed(typed):
        named = ", ".join(f"{name} = {claim.constants[name]}" for name in names)
        shown.append(f"with {named}" + ", and no value works" * (_EVIDENCE.get(verdict) == "witness"))
    shown += [one_line(str(document["caveat"]))[:200]] if "caveat" in document else []
    shown += [f"step {i} is {step['verdict']}" for i, step in enumerate(steps, 1) if "witness" in step]
    if proved := sum(step["verdict"] == "proved" for step in steps):
        shown.append(f"{proved} of {len(steps)} steps proved")
    lines = list(understood(statement))
    for each in cited:
        shown.append(f"it takes {one_line(each.claim.name)} on trust")
        lines += [f"{'trust':{KEYWORD}}{one_line(each.claim.name)}, which is this:", *understood(each)]
    return Replay(file, "claim", True, "; ".join(shown), name, verdict, tuple(lines), opinions)


def _at_its_values(claim: Claim, constants: object, file: str) -> Claim:
    if not isinstance(constants, dict) or sorted(constants) != sorted(unnamed(claim)):
        raise InputError(
            f'{file}: expected a value under "constants" for each "?" of the claim, and no other.'
        )
    try:
        values = {name: parse_number(str(text)) for name, text in constants.items()}
    except ValueError as error:
        raise InputError(f"{file}, constants: {error}.") from None
    if any(value <= 0 for value in values.values()):
        raise InputError(f"{file}, constants: expected positive numbers.")
    return valued(claim, values)


def _in_plain_symbols(claim: Claim) -> Claim:
    """The first edition put raised and lowered characters on the line, in the order in which they came."""
    tables = {
        key: {k: on_the_line(v) for k, v in getattr(claim, key).items()} for key in ("let", "constants")
    }
    lists = {key: list(map(on_the_line, getattr(claim, key))) for key in ("assume", "steps")}
    changes: dict[str, Any] = {**tables, **lists}
    changes["using"] = [on_the_line(hint) if "(" in hint else hint for hint in claim.using]
    return replace(claim, show=on_the_line(claim.show), **changes)


def _check_shape(document: dict[str, Any], file: str) -> None:
    if type(document.get("schema")) is not int or document["schema"] != SCHEMA:
        raise InputError(f'{file}: expected exactly "schema": {SCHEMA}, the format that this version reads.')
    if type(edition := document.get("edition", FIRST)) is not int or not FIRST <= edition <= LATEST:
        raise InputError(f'{file}: this version reads an "edition" from {FIRST} to {LATEST} only.')
    for key in document:
        if key not in _KEYS:
            raise InputError(f"{file}: unknown key {excerpt(key)}.{suggestion(key, _KEYS)}")
    for key, kind, word in [
        ("name", str, "text"),
        ("claim", dict, "an object"),
        ("steps", list, "a list"),
        ("digest", str, "text"),
    ]:
        if not isinstance(document.get(key), kind):
            raise InputError(f'{file}: expected {word} under the key "{key}".')
    if not isinstance(document.get("rests_on", {}), dict):
        raise InputError(f'{file}: expected an object under the key "rests_on".')
    entries = {file: document} | {f"{file}, step {i}": step for i, step in enumerate(document["steps"], 1)}
    for place, entry in entries.items():
        if not isinstance(entry, dict) or entry.get("verdict") not in [*_EVIDENCE, "not-refuted"]:
            raise InputError(f'{place}: expected one of the six verdicts under the key "verdict".')
    if all(entry["verdict"] == "not-refuted" for entry in entries.values()):
        raise InputError(f"{file}: every verdict is not-refuted, so there is nothing to recheck.")


def _confirm(
    statement: Statement,
    formula: Formula,
    entry: dict[str, Any],
    theorems: list[Theorem],
    cited: list[Statement],
    what: str,
    file: str,
) -> None:
    """Raise `Refused` unless the evidence of an entry gives its verdict on `formula`."""
    verdict = entry["verdict"]
    if verdict not in _EVIDENCE:
        return
    if _EVIDENCE[verdict] not in entry:
        raise Refused(f"there is no {_EVIDENCE[verdict]} that {what} is {verdict}")
    if _EVIDENCE[verdict] == "proof":
        try:
            theorem = theorems[position(entry["proof"], len(theorems), "rules")]
        except ValueError as error:
            raise InputError(f"{file}, the proof of {what}: {error}.") from None
        try:
            if statement.experiment and statement.edition < WITH_INERT_HINTS:  # The kernel reorders its sums.
                goal = statement.goal(None if verdict == "vacuous" else formula)
                theorem = detach(discharge(assume(goal), goal), theorem)
            if verdict == "proved-if":
                holds = bool(conditions(theorem, statement, formula, cited))
            else:
                holds = statement.is_proved_by(theorem, None if verdict == "vacuous" else formula)
        except (KernelError, IndexError):  # A hypothesis has a symbol at a sort where it has no fact.
            holds = False
        if not holds:
            raise Refused(
                f"the proof does not show that {what} is {'true' if verdict == 'proved' else verdict}"
            )
        return
    place = f"{file}, the witness of {what}"
    try:
        with settled_by(Settled.read(entry["settled"], theorems, place) if "settled" in entry else None):
            witness = replay(statement, formula, entry["witness"], place=place)
    except TooLarge as error:
        raise Refused(f"the witness of {what} cannot be evaluated: {error}") from None
    if witness is None or witness.verdict != verdict:
        raise Refused(f"the witness does not show that {what} is {verdict}")
