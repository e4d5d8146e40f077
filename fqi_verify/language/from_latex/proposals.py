"""A formula of a text, read before anyone has declared its names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from fqi_verify.errors import InputError
from fqi_verify.kernel import REAL
from fqi_verify.language import sorts
from fqi_verify.language.claim import Claim
from fqi_verify.language.from_latex.atoms import Row
from fqi_verify.language.from_latex.claims import parser_for
from fqi_verify.language.from_latex.faults import Ambiguous, Fault, Misfit, Unknown
from fqi_verify.language.from_latex.formulas import atoms_of, blaming, macros_of, read
from fqi_verify.language.from_latex.notation import guessing
from fqi_verify.language.from_latex.scope import Work
from fqi_verify.language.from_latex.tokens import expand, joined, tokenised
from fqi_verify.language.kinds import Variable
from fqi_verify.language.models import DEFAULT
from fqi_verify.language.shapes import SETS
from fqi_verify.language.translation import translate
from fqi_verify.language.vocabulary import vocabulary

MAX_ATTEMPTS = 60

_NEVER = ("O", "o", "Theta", "Omega", "O_tilde", "E", "Pr")  # notation, and no variable


@dataclass(frozen=True)
class Proposal:
    """`plain` has a formula for each line of a chain. `given` has the sorts under which it was read.

    `guesses` say what else was taken for granted.
    """

    plain: tuple[str, ...]
    given: Mapping[str, str]
    is_statement: bool
    guesses: tuple[str, ...] = ()


def propose(
    latex: str, macros: Sequence[str] = (), given: Mapping[str, str] | None = None, model: str = DEFAULT
) -> Proposal:
    """Read a formula, with the first of the usual sorts that fit for each name that `given` lacks."""
    (rules, implied), work, attempts = guessing(model), Work(), count()
    failures: list[Fault] = []

    def attempt(row: Row, declared: Mapping[str, str]) -> Proposal | None:
        if next(attempts) >= MAX_ATTEMPTS:
            return None
        try:
            claim = Claim(show="True", given={**implied, **declared}, mdp=model)
            work.symbols.clear()
            work.guesses.clear()
            found = read(replace(parser_for(claim, rules), work=work), row, as_steps=True)
            is_statement = all(phrase.is_statement for phrase in found)
            plain = tuple(phrase.text for phrase in found)
            translate(replace(claim, assume=plain) if is_statement else replace(claim, let={"_": plain[0]}))
            named = {name for phrase in found for name in phrase.names}
            named |= {word for sort in declared.values() for word in re.findall(r"\w+", sort)}
            needed = {name: sort for name, sort in implied.items() if name in named}
            return Proposal(plain, {**needed, **declared}, is_statement, (*work.guesses,))
        except InputError as error:
            failures.append(Misfit(str(error).rpartition("\n")[2], *row))
        except Unknown as unknown:
            # Such a name is the model's own, so to declare it would be to say something else.
            is_word = "_" in unknown.names[0] and unknown.names[0] in vocabulary(model)
            options = [] if is_word else _declarations(unknown, rules.usual, declared)
            for name, sort in options:
                if proposal := attempt(row, {**declared, name: sort}):
                    return proposal
            failures.extend([] if options else [unknown])
        except (Misfit, Ambiguous) as failure:
            failures.append(failure)
        return None

    with blaming(latex, "formula"):
        if proposal := attempt(atoms_of(latex, macros_of(tuple(macros))), dict(given or {})):
            return proposal
        # The first failure is under the likeliest sorts.
        raise next(iter(failures), Fault("the formula has too many names to find sorts for."))


def _declarations(
    unknown: Unknown, usual: Mapping[str, Sequence[str]], declared: Mapping[str, str]
) -> list[tuple[str, str]]:
    """A letter with a subscript is first taken for a member of a Seq, if that is a letter or a sum."""
    base, whole = unknown.names[0], unknown.names[-1]
    if base in _NEVER or not whole.isidentifier():
        return []
    arity, suffix = len(unknown.arguments), whole.removeprefix(base)
    listed = list(usual.get(base.partition("_")[0], ["Real"] * (not arity)))
    if arity:
        shown = usual.get(f"({','.join(name.partition('_')[0] for name in unknown.arguments)})", ())
        fitting = [sort for sort in listed if _arity(sort) == arity]
        numbers = [sort for sort in listed if sort in ("Real", "Nat")]
        listed = [*shown, *fitting, *usual.get(f"({arity})", ()), *numbers]
    members = [sort if sort.startswith("Seq") else f"Seq[{sort}]" for sort in listed]
    named, indexed = [(whole, sort) for sort in listed], [(base, sort) for sort in members]
    ordered = named + indexed
    if re.fullmatch("_([a-zA-Z]|.*(plus|minus).*)", suffix):
        tables = [(base, sort) for sort in (*listed, *usual.get("(1)", ()))]
        ordered = [(base, sort) for sort in usual.get(f"({suffix[1:]})", ())] + indexed + tables + named
    return [(name, sort) for name, sort in dict.fromkeys(ordered) if name not in declared]


def _arity(sort: str) -> int:
    if sort.startswith(("Vec", "Mat")):
        return sort.count(",") + 1
    return sum(axis != REAL for axis in Variable("%", sorts.parse(sort, SETS, "%")).parts[0].sort.axes)


def expanded(latex: str, macros: Sequence[str]) -> str:
    """The formula with these macros written out."""
    with blaming(latex, "formula"):
        return joined(expand(tokenised(latex), macros_of(tuple(macros))))
