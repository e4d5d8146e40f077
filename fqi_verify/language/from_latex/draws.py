"""An entry of `draw` in LaTeX: choices such as x_i ~ p, and then maybe the range of the loop."""

from collections.abc import Callable
from dataclasses import replace

from fqi_verify.language.from_latex import binders, lines, names, ranges, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, inside, positions, split
from fqi_verify.language.from_latex.faults import Misfit
from fqi_verify.language.from_latex.grammar import Parser
from fqi_verify.language.from_latex.phrases import Phrase
from fqi_verify.language.from_latex.statements import trimmed

_SIM = (r"\sim",)
_PAUSES = (",", ";", symbols.GAP, r"\forall")

Choice = tuple[list[Atom], Row]


def choices(row: Row) -> tuple[list[Choice], Row]:
    """What is drawn from what, and the heading of the loop."""
    row = tuple(replace(x, shape=Shape.SIGN, text=",") if x.text in ("for", "and") else x for x in row)
    row = lines.whole(tuple(replace(x, text=",") if x.sign in _PAUSES else x for x in row))
    last = max(positions(row, _SIM), default=len(row))
    end = next((i for i in positions(row, _PAUSES) if i > last), len(row))
    found, waiting = [], list[Atom]()
    for part in filter(None, split(row[:end], _PAUSES)):
        drawn, *law = split(part, _SIM)
        targets = split(inside(drawn), ",")
        if (
            law[1:]
            or not all(law)
            or not all(len(x) == 1 and x[0].is_symbol and not x[0].sup for x in targets)
        ):
            raise Misfit(r"expected a name and its distribution, as in x_i \sim p.", *part)
        waiting += [x[0] for x in targets]
        if law:
            found.append((waiting, law[0]))
            waiting = []
    if not found:
        raise Misfit(r"expected a name and its distribution, as in x_i \sim p.", *row)
    return found, inside(trimmed(row[end:]))


def name_of(target: Atom) -> str:
    return names.name_of(replace(target, sub=()))


def entry(row: Row, parser_after: Callable[[str], Parser]) -> str:
    """The plain entry. `parser_after` knows what some part of it draws too."""
    listed, heading = choices(row)
    items: list[str] = []
    loops = ""
    for targets, law in listed:
        p = parser_after("; ".join(items) + loops)
        if heading:
            p, loops = _within(p, heading)
        items.append(f"{', '.join(_target(p, x) for x in targets)} ~ {_law(p, targets, law)}")
    return "; ".join(items) + loops


def _within(p: Parser, heading: Row) -> tuple[Parser, str]:
    found: list[ranges.Loops] = []

    def kept(loops: ranges.Loops) -> Phrase:
        found.append(loops)
        return p.plain("True", heading)

    ranges.looped(p, *ranges.heading(p, heading), "sum", kept)
    return found[0].inner, found[0].text


def _target(p: Parser, atom: Atom) -> str:
    indices = [p.formula(each, atom).text for each in split(atom.sub, ",")] if atom.sub else []
    return name_of(atom) + f"[{', '.join(indices)}]" * bool(indices)


def _law(p: Parser, targets: list[Atom], row: Row) -> str:
    word = row[0].text if row[0].shape is Shape.WORD and len(row) == 2 and row[0].is_bare else ""
    content = inside(row[1:])
    if word in ("Ber", "Bern", "Bernoulli") and row[1].is_bare:
        return f"bernoulli({p.number(content, *row).text})"
    if word in ("Unif", "Uniform") and (counted := ranges.whole_numbers(p, content)) and counted[1]:
        return f"uniform({ranges.between(p, counted[0], counted[1], row)})"
    if len(row) == 1 and len(targets) == 1 and (found := p.formula(row)).is_number and p.is_random(found):
        return found.text
    return binders.law_of(p, targets, row, is_in_full=True).text
