"""The names that a formula may use. The reader of plain formulas says what sort each phrase has."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, Self

from fqi_verify.errors import InputError
from fqi_verify.kernel import REAL, Sort, temporary
from fqi_verify.language import sorts
from fqi_verify.language.denoting import generators
from fqi_verify.language.denoting.abbreviations import Abbreviation
from fqi_verify.language.denoting.values import Bundle, Domain, Item, Refusal, Value, item_of
from fqi_verify.language.from_latex.atoms import Atom, Row
from fqi_verify.language.from_latex.faults import Ambiguous, Fault, Misfit
from fqi_verify.language.from_latex.phrases import Phrase, filled, outline
from fqi_verify.language.kinds import Variable, indices_and_end
from fqi_verify.language.prelude import BOUND
from fqi_verify.language.reader import Reader
from fqi_verify.language.shapes import SETS
from fqi_verify.language.source import Source

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.notation import Notation

MAX_WORK = 300_000  # about the characters of plain text, over all the readings of one formula that are tried


class Unsorted(Exception):
    """The formula names a parameter or a draw whose sort is not known yet."""


@dataclass
class Work:
    """What all the readings of one formula share."""

    done: int = 0
    symbols: dict[str, Atom] = field(default_factory=dict)  # the one that each name was typed as
    guesses: dict[str, None] = field(default_factory=dict)  # what a draft should have confirmed

    def add(self, amount: int, at: Row) -> None:
        self.done += amount
        if self.done > MAX_WORK:
            cause = "the formula is too long, or has too many readings to try. Name the set of each variable."
            raise Fault(cause, *at)


@dataclass(frozen=True, eq=False)
class Scope:
    """`given` is the claim's. `bound` are the variables that the formula itself binds here."""

    reader: Reader
    notation: Notation
    given: Mapping[str, str]
    work: Work
    bound: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()  # those of `bound` that mean something outside their scope too
    unsorted: frozenset[str] = frozenset()
    readings: dict[object, Phrase | Misfit] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        return name in self.reader.scope or name in self.unsorted

    def parameters(self, name: str) -> tuple[str, ...]:
        entry = self.reader.scope.get(name)
        return entry.parameters if isinstance(entry, Abbreviation) else ()

    def fresh(self, stem: str, parts: Iterable[Phrase] = ()) -> str:
        """A name to bind, which hides nothing."""
        taken = {name for part in parts for name in part.names} | {*self.reader.vocabulary}
        names = (stem + str(i or "") for i in count())
        return next(name for name in names if not (self.has(name) or name in taken))

    def plain(self, text: str, at: Row) -> Phrase:
        self.work.add(len(text) + 60, at)
        try:
            source = Source(text)
            self._check_sorted(source.tree)
            return Phrase(text, source.tree, self._item(source))
        except InputError as error:
            cause = str(error).rpartition("\n")[2].removeprefix("formula: ")
            if "limit" in cause:
                raise Fault(cause, *at) from None
            shown = text if len(text) < 80 else text[:77] + "..."
            raise Misfit(f"read as `{shown}`: {cause}", *at) from None

    def _check_sorted(self, tree: ast.expr) -> None:
        for node in ast.walk(tree) if self.unsorted else ():
            if isinstance(node, ast.Name) and node.id in self.unsorted:
                raise Unsorted(node.id)

    def _item(self, source: Source) -> Item:
        """A part of a formula may make sense inside an event only."""
        reader = replace(self.reader, source=source, calls=count())
        try:
            return reader.read(source.tree)
        except InputError as error:
            try:
                return replace(reader, inside="mean").read(source.tree)
            except InputError:
                raise error from None

    def make(self, template: str, at: Row, *parts: Phrase, is_own: bool = False) -> Phrase:
        """Fill a template. Its names are built-in ones, unless it `is_own`, when they are the claim's."""
        _, used, binds = outline(template)
        for part in parts:
            if part.role:
                raise Misfit(f"{part.role.value}.", *at)
        for name in sorted(used):
            if is_own and name in self.bound and not self.reader.sets().get(name):
                raise Ambiguous(
                    f"this notation mentions {name}, which is bound here. Bind another name.", *at
                )
            if self.has(name) and not (is_own or self._is_built_in(name)):
                template = self._unhidden(template, name, at)
        for name in sorted(binds):
            if self.has(name) or any(name in part.names for part in parts):
                template = re.sub(rf"(?<![\w.]){name}\b", self.fresh(name + "_", parts), template)
        return self.plain(filled(template, parts), at)

    def _unhidden(self, template: str, name: str, at: Row) -> str:
        """A word of the model that the claim's own name hides is reached through the model."""
        word, model = self.reader.vocabulary.get(name), self.notation.model
        if not (word and word.per_model and word.takes_arguments and model):
            self.check_words(at, name)
        self.check_words(at, *sorted(outline(model)[1]))
        return re.sub(rf"(?<![\w.]){name}\b", f"{model}.{name}", template)

    def _is_built_in(self, name: str) -> bool:
        """A claim may declare these and keep their meaning."""
        return name == BOUND or (name in SETS and self.reader.sets().get(name) == SETS[name])

    def check_words(self, at: Row, *names: str) -> None:
        for name in filter(self.has, names):
            raise Misfit(f"this needs the built-in {name}, which your {name} hides. Rename yours.", *at)

    def over(self, name: str, domain: str, at: Row) -> Self:
        """The scope under `for name in domain`."""
        self.work.add(len(domain) + 60, at)
        try:
            reader = replace(self.reader, source=Source(domain))
            found = generators.domain(reader, reader.source.tree)
            return self._with(name, found.element(temporary(found.sort)))
        except (InputError, Refusal) as error:
            raise Misfit(str(error).rpartition("\n")[2], *at) from None

    def of_sort(self, name: str, sort: str) -> Self:
        """The scope in which a parameter has this sort."""
        variable = Variable(
            name, sorts.parse(sort, self.reader.sets(), name, {sorts.MODEL: self.reader.model.other})
        )
        scope = {**self.reader.scope, name: item_of(variable.sort, sorts.as_typed(variable))}
        return replace(
            self, reader=replace(self.reader, scope=scope), unsorted=self.unsorted - {name}, readings={}
        )

    def _with(self, name: str, item: Item) -> Self:
        reader = self.reader.binding(name, item)
        is_known = self.has(name) or name in self.reader.vocabulary
        bound, hidden = self.bound | {name}, self.hidden | {name} if is_known else self.hidden
        return replace(
            self, reader=reader, bound=bound, hidden=hidden, unsorted=self.unsorted - {name}, readings={}
        )

    def set_name(self, sort: Sort, at: Row) -> str:
        for name, found in self.reader.sets().items():
            if found == sort:
                return name
        raise Misfit(f"the set {sort} has no name here.", *at)

    def mass(self, phrase: Phrase) -> int:
        """Over how many last axes it is a distribution, or a mixture or difference of them."""
        reader = replace(self.reader, source=Source(phrase.text))
        return _mass(reader, reader.source.tree, phrase.axes) if phrase.axes else 0

    def counted(self, phrase: Phrase) -> Phrase:
        """Where only a number can stand, a set stands for its size."""
        is_set = isinstance(phrase.item, Domain) and phrase.text in self.reader.sets()
        return self.make("len(#1)", (), phrase) if is_set and not self.has("len") else phrase

    def elements(self, of: Sort) -> list[str]:
        """The variables that are elements of a set."""
        return [
            x for x, item in self.reader.scope.items() if isinstance(item, Value) and item.term.sort == of
        ]

    def is_random(self, phrase: Phrase) -> bool:
        reader = replace(self.reader, source=Source(phrase.text), inside="mean", calls=count())
        return bool(reader.chances.sources(reader.read(reader.source.tree)))

    def is_euclidean(self, sort: Sort) -> bool:
        declared = re.findall(r"(?:Vec|Mat)\s*\[([^\]]*)", " ".join(self.given.values()))
        sets = self.reader.sets()
        named = {sets.get(name.strip()) for each in declared for name in each.split(",")}
        return sort in named and sort not in SETS.values()

    def is_matrix(self, phrase: Phrase) -> bool:
        axes = phrase.axes
        is_table = phrase.is_numeric and len(axes) == 2
        return is_table and (axes[0] == axes[1] or any(map(self.is_euclidean, axes)))

    def fits(self, phrase: Phrase, guard: str) -> bool:
        """Whether a phrase is of a sort, or of one of the classes of sorts that docs/latex.md lists."""
        item, axes = phrase.item, phrase.axes
        is_function = phrase.is_numeric and bool(axes)
        if "&" in guard:
            return all(self.fits(phrase, each.strip()) for each in guard.split("&"))
        if guard.startswith("not "):
            return not self.fits(phrase, guard.removeprefix("not "))
        match guard:
            case "Any":
                return True
            case "Real":
                return phrase.is_number
            case "Nat" | "Int":
                return phrase.is_whole and (guard == "Int" or not phrase.text.startswith("-"))
            case "Bool":
                return phrase.is_statement
            case "Set":
                return isinstance(item, Domain) or (
                    isinstance(item, Value) and (item.is_subset or item.is_class)
                )
            case "Function":
                return is_function
            case "Matrix":
                return self.is_matrix(phrase)
            case "Vector":
                return is_function and len(axes) == 1
            case "Euclidean":
                return self.fits(phrase, "Vector") and self.is_euclidean(axes[0]) and not self.mass(phrase)
            case "Dist":
                return is_function and self.mass(phrase) == len(axes)
            case "Table":
                return is_function and not self.is_matrix(phrase) and self.mass(phrase) in (0, len(axes))
            case "Law":
                return is_function and isinstance(item, Value) and item.mass_axes == len(axes)
            case sorts.MODEL:
                return isinstance(item, Bundle) and not item.depth
        indices, _ = indices_and_end(kind := sorts.parse(guard, {**SETS, **self.reader.sets()}, "%"))
        variable = Variable("%", kind)
        wanted = item_of(kind, sorts.as_typed(variable))
        if not (isinstance(item, Value) and isinstance(wanted, Value)):
            return False
        if wanted.mass_axes and indices and item.as_distributions() is not item:
            return item.as_distributions().term.sort == wanted.term.sort
        return item.term.sort == wanted.term.sort and self.mass(phrase) == wanted.mass_axes

    def indexed(self, base: Phrase, indices: Sequence[Phrase | None], at: Row) -> Phrase:
        """An index that is None stays free."""
        while indices and indices[-1] is None:
            indices = indices[:-1]
        parts, entries, loops = [base], [], {}
        for i, index in enumerate(indices):
            if index is not None:
                if index.is_number and isinstance(index.tree, ast.Name) and not index.is_whole:
                    raise Misfit(f"{index.text} is a real number, but an index is a whole one.", *at)
                parts.append(index)
                entries.append(f"#{len(parts)}")
            elif i >= len(base.axes) or base.axes[i] == REAL:
                raise Misfit("a dot stands for an element of a set.", *at)
            else:
                entries.append(name := self.fresh("xyzuvw"[i % 6], parts))
                loops[name] = self.set_name(base.axes[i], at)
        template = f"#1[{', '.join(entries)}]" if entries else "#1"
        if loops:
            key = ", ".join(loops) if len(loops) == 1 else f"({', '.join(loops)})"
            template = f"{{{key}: {template} {' '.join(f'for {x} in {X}' for x, X in loops.items())}}}"
        return self.make(template, at, *parts, is_own=True)


def _mass(reader: Reader, node: ast.expr, axes: Sequence[Sort]) -> int:
    reader, node = reader.written(node)
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult):
        return max(_mass(reader, side, axes) for side in (node.left, node.right))
    if isinstance(node, ast.BinOp) and len(axes) == 1:  # A distribution, moved on by a matrix.
        row = replace(reader, inside="mean", calls=count()).read(node.left)
        if isinstance(row, Value) and len(row.axes) == 1:
            return _mass(reader, node.left, row.axes)
    if isinstance(node, ast.UnaryOp):
        return _mass(reader, node.operand, axes)
    try:
        item = replace(reader, inside="mean", calls=count()).read(node)
    except InputError:
        return 0
    if (
        isinstance(node, ast.Subscript)
        and isinstance(item, Value)
        and item.axes == axes
        and not item.mass_axes
    ):
        whole = replace(reader, inside="mean").read(node.value)
        found = _mass(reader, node.value, whole.axes) if isinstance(whole, Value) else 0
        return found * (found <= len(axes))
    return item.mass_axes if isinstance(item, Value) and item.axes == axes else 0
