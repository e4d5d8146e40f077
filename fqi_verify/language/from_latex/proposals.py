"""A formula of a text, read before anyone has declared its names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from fqi_verify.errors import InputError
from fqi_verify.language.claim import Claim
from fqi_verify.language.from_latex.atoms import Row
from fqi_verify.language.from_latex.claims import parser_for
from fqi_verify.language.from_latex.faults import Misfit, Unknown, most_telling
from fqi_verify.language.from_latex.formulas import atoms_of, blaming, macros_of, read
from fqi_verify.language.from_latex.notation import field_notation
from fqi_verify.language.from_latex.scope import Work
from fqi_verify.language.from_latex.tokens import expand, joined, tokenised
from fqi_verify.language.models import DEFAULT
from fqi_verify.language.translation import translate

MAX_ATTEMPTS = 60

_NEVER = ("O", "o", "Theta", "Omega", "O_tilde", "E", "Pr")  # notation, and no variable


@dataclass(frozen=True)
class Proposal:
    """`plain` has a formula for each line of a chain. `given` has the sorts under which it was read."""

    plain: tuple[str, ...]
    given: Mapping[str, str]
    is_statement: bool


def propose(
    latex: str, macros: Sequence[str] = (), given: Mapping[str, str] | None = None, mdp: str = DEFAULT
) -> Proposal:
    """Read a formula, with the first of the usual sorts that fit for each name that `given` lacks."""
    rules, work, attempts = field_notation(mdp), Work(), count()
    failures: list[Misfit] = []

    def attempt(row: Row, declared: Mapping[str, str]) -> Proposal | None:
        if next(attempts) >= MAX_ATTEMPTS:
            return None
        try:
            claim = Claim(show="True", given=declared, mdp=mdp)
            work.symbols.clear()
            found = read(replace(parser_for(claim, rules), work=work), row, as_steps=True)
            is_statement = all(phrase.is_statement for phrase in found)
            plain = tuple(phrase.text for phrase in found)
            translate(replace(claim, assume=plain) if is_statement else replace(claim, let={"_": plain[0]}))
            return Proposal(plain, declared, is_statement)
        except InputError as error:
            failures.append(Misfit(str(error).rpartition("\n")[2], *row))
        except Unknown as unknown:
            for name, sort in _declarations(unknown, rules.usual, declared):
                if proposal := attempt(row, {**declared, name: sort}):
                    return proposal
            failures.append(unknown)
        except Misfit as failure:
            failures.append(failure)
        return None

    with blaming(latex, "formula"):
        if proposal := attempt(atoms_of(latex, macros_of(tuple(macros))), dict(given or {})):
            return proposal
        raise most_telling(failures)


def _declarations(
    unknown: Unknown, usual: Mapping[str, Sequence[str]], declared: Mapping[str, str]
) -> list[tuple[str, str]]:
    """A letter with a subscript is a member of a Seq if that is one letter or a sum, and else a name."""
    base, whole = unknown.names[0], unknown.names[-1]
    stem = base.partition("_")[0]
    if base in _NEVER or not base.isidentifier() or " " in whole:
        return []
    plain = usual.get(stem, ["Real"])
    listed = [(whole, sort) for sort in plain]
    members = [(base, f"Seq[{sort}]") for sort in plain if not sort.startswith("Seq")]
    suffix = whole.removeprefix(base + "_")
    is_index = whole != base and (
        (len(suffix) == 1 and not suffix.isdigit()) or "plus" in suffix or "minus" in suffix
    )
    ordered = members + [(base, sort) for sort in plain] + listed if is_index else listed + members
    return [(name, sort) for name, sort in dict.fromkeys(ordered) if name not in declared]


def expanded(latex: str, macros: Sequence[str]) -> str:
    """The formula with these macros written out."""
    with blaming(latex, "formula"):
        return joined(expand(tokenised(latex), macros_of(tuple(macros))))
