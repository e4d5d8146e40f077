"""From a row of atoms to the one plain formula that its sorts allow."""

from contextlib import suppress
from dataclasses import dataclass, replace

from fqi_verify.language.denoting.values import describe
from fqi_verify.language.from_latex import binders, dots, operands, products, ranges, statements, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, positions, split
from fqi_verify.language.from_latex.faults import Misfit, either, most_telling
from fqi_verify.language.from_latex.phrases import Level, Phrase, holes, level
from fqi_verify.language.from_latex.scope import Scope
from fqi_verify.language.from_latex.scripts import Step

_LATTICE = {r"\wedge": "min", r"\vee": "max"}
_OF_SETS = {r"\cup": "{0} in #1 or {0} in #2", r"\cap": "{0} in #1 and {0} in #2"}
_OF_SETS[r"\setminus"] = "{0} in #1 and {0} not in #2"


@dataclass(frozen=True, eq=False)
class Parser(Scope):
    """The modules of the grammar call each other through this. `near` is blamed for a row that is empty."""

    def formula(self, row: Row, *near: Atom) -> Phrase:
        if not row:
            raise Misfit("something is missing here.", *near)
        key = (row, row[0].start)
        if key not in self.readings:
            self.work.add(len(row), row)
            try:
                self.readings[key] = statements.formula(self, row)
            except Misfit as failure:
                self.readings[key] = failure
        if isinstance(found := self.readings[key], Misfit):
            raise found
        return found

    def statement(self, row: Row, *near: Atom) -> Phrase:
        found = self.formula(row, *near)
        if not found.is_statement:
            raise Misfit(f"this is {describe(found.item)}, but a statement is needed.", *row)
        return found

    def number(self, row: Row, *near: Atom) -> Phrase:
        found = self.formula(row, *near)
        if not found.is_number or found.role:
            raise Misfit(f"this is {describe(found.item)}, but a number is needed.", *row)
        return found

    def sum(self, row: Row) -> Phrase:
        if found := statements.infix(self, row, is_statement=False):
            return found
        if positions(row, (*_LATTICE, *_OF_SETS)):
            return self._lattice(row)
        row = dots.with_sum_sign(row, self.has) or row
        signs, terms, i = list[str](), list[Phrase](), 0
        while i < len(row):
            signs.append(row[i].sign * (row[i].sign in symbols.SIGNS and row[i].is_bare))
            if terms and not signs[-1]:
                raise Misfit("this sign takes no script.", row[i])
            listed, i = products.factors(self, row, i + bool(signs[-1]))
            terms.append(products.multiplied(self, listed))
        if signs[0] == "-":
            terms[0] = self._negated(terms[0], row)
        if len(terms) == 1:
            return replace(terms[0], tail=None)
        terms, role = products.agreed(self, terms, row)
        template = "#1" + "".join(f" {sign} #{k}" for k, sign in enumerate(signs[1:], 2))
        return replace(self.make(template, row, *terms), role=role)

    def _negated(self, x: Phrase, at: Row) -> Phrase:
        text = f"-{x.text}" if level(x.tree) >= Level.PRODUCT else f"-({x.text})"
        return replace(self.plain(text, at), role=x.role, tail=x.tail)

    def _lattice(self, row: Row) -> Phrase:
        cuts = positions(row, (*_LATTICE, *_OF_SETS))
        sign = row[cuts[0]].sign
        parts = split(row, (sign,))
        if len(parts) <= len(cuts) or not all(map(self.is_operand, parts)):
            raise either("between its neighbours", "between all that stands on each side", row[cuts[0]])
        found = [self.formula(part, row[cuts[0]]) for part in parts]
        if sign in _LATTICE:
            return self.make(f"{_LATTICE[sign]}({holes(len(found))})", row, *found)
        whole = found[0]
        for other in found[1:]:
            if not other.axes:
                raise Misfit("this needs two subsets.", *row)
            x, among = self.fresh("x", [whole, other]), self.set_name(other.axes[0], row)
            test = _OF_SETS[sign].format(x).replace(f"{x} in #1", f"{x} in #1" if whole.axes else "True")
            whole = self.make(f"{{{x} for {x} in {among} if {test}}}", row, whole, other, is_own=True)
        return whole

    def factor(self, row: Row, i: int) -> Step:
        self.work.add(1, row[i : i + 1])
        if (
            row[i].sign in symbols.SIGNS
            and row[i].is_bare
            and row[i + 1 :]
            and row[i + 1].sign not in symbols.SIGNS
        ):
            found, end = self.factor(row, i + 1)
            return self._negated(found, row[i:end]) if row[i].sign == "-" else found, end
        if not (word := binders.word_of(self, row[i])):
            return operands.operand(self, row, i)
        if own := operands.own_notation(self, row, i):
            return operands.applied(self, *own, row)
        with suppress(Misfit):
            if row[i].sign and (usual := operands.noted(self.notation.field, self, row, i)):
                return usual
        try:
            return binders.acting(self, word, row, i)
        except Misfit as failure:
            try:
                noted = operands.noted(self.notation.field, self, row, i)
            except Misfit as other:
                raise most_telling([other, failure]) from None
            if not noted:
                raise
            return operands.applied(self, *noted, row)

    def is_operand(self, row: Row) -> bool:
        """Whether a row is one operand, so that no sign beside it could take just a part."""
        return bool(row) and not (row[0].sign or row[0].is_operator) and self.factor(row, 0)[1] == len(row)

    def goes_on(self, row: Row, i: int) -> bool:
        """Whether another factor stands at i."""
        return i < len(row) and row[i].sign not in symbols.SIGNS

    def stack(self, atom: Atom) -> Phrase:
        """A fraction, a root or cases."""
        at = (atom,)
        if atom.text == r"\begin":
            return self._cases(atom)
        if atom.text == r"\frac" and atom.parts[0] and atom.parts[1][1:]:
            (top, *y), (bottom, *x) = atom.parts
            if top.sign == bottom.sign == r"\partial" and top.is_bare and y:
                return binders.derivative(self, self.formula(tuple(y)), self.formula(tuple(x)), at)
            if top.text == bottom.text == "d" and top.is_bare and bottom.is_bare and x[0].is_symbol:
                raise either("a derivative, for which write \\partial,", "a quotient", atom)
        parts = [self.formula(part, atom) for part in atom.parts]
        if atom.text == r"\frac":
            return products.quotient(self, parts[0], parts[1], at)
        if atom.text == r"\binom":
            return self.make("binomial(#1, #2)", at, *parts)
        if self.is_matrix(parts[0]):
            raise either("a root of each entry", "one of the matrix", atom)
        return self.make("#1 ** (1 / #2)" if parts[1:] else "sqrt(#1)", at, *map(self.counted, parts))

    def _cases(self, atom: Atom) -> Phrase:
        *lines, last = [
            split(line, (symbols.GAP,)) for line in split(atom.parts[0], (symbols.BREAK,)) if line
        ] or [[]]
        words = [x.text for part in last[1:] for x in statements.trimmed(part)]
        if words not in (["otherwise"], ["else"]) or any(len(line) != 2 for line in lines):
            raise Misfit("each case needs a value and a condition, and the last one `otherwise`.", atom)
        found = self.formula(statements.trimmed(last[0]), atom)
        for value, test in reversed(lines):
            test = statements.trimmed(test[bool(test) and test[0].text in ("if", "for", "when") :])
            parts = self.statement(test, atom), self.formula(statements.trimmed(value), atom), found
            found = self.make("where(#1, #2, #3)", (atom,), *parts)
        return found

    def subset(self, atom: Atom) -> Phrase:
        bounds, conditions = ranges.heading(self, atom.parts[0])
        if len(bounds) != 1:
            raise Misfit("a subset has one variable.", atom)

        def read(loops: ranges.Loops) -> Phrase:
            return self.plain(f"{{{bounds[0].name}{loops.text}}}", (atom,))

        return ranges.looped(self, bounds, conditions, "sum", read)
