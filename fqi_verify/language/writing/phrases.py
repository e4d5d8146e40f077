"""The ways in which a claim can say things: each piece of its own text, and each word of the prelude.

A phrase is found by reading its text, so no word needs a second description of how it is written.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from fqi_verify.errors import InputError
from fqi_verify.inspection import head_of, matched
from fqi_verify.kernel import TRUE, Num, Term, Var, temporary
from fqi_verify.language import sorts
from fqi_verify.language.denoting.experiment import OUTCOME
from fqi_verify.language.denoting.values import Bundle, Item, Truth, Value, item_of
from fqi_verify.language.kinds import Variable
from fqi_verify.language.reader import Reader
from fqi_verify.language.source import Source, free_names
from fqi_verify.language.writing.syntax import call

_WHOLE = (ast.Name, ast.Attribute, ast.Call, ast.DictComp, ast.SetComp)  # an index reads well after these


def _unknown(t: Term) -> frozenset[Var]:
    """Its variables that are bound somewhere outside it."""
    return frozenset(x for x in t.free if x.name.startswith("%") or x is OUTCOME)


@dataclass(frozen=True)
class Phrase:
    """`node` at `point` denotes `term`. Each name of `holes` stands for a term in the `unknown` variables."""

    source: Source
    node: ast.expr
    holes: Mapping[str, Term]
    point: tuple[Var, ...]
    term: Term
    unknown: frozenset[Var]


class Phrases:
    """By the head of their terms."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._by_head: defaultdict[Term, dict[Term, Phrase]] = defaultdict(dict)

    def fitting(self, t: Term) -> Iterator[tuple[Phrase, dict[Var, Term]]]:
        for phrase in self._by_head[head_of(t)].values():
            if (values := matched(phrase.term, t, phrase.unknown)) is not None:
                yield phrase, values

    def add_texts(self, texts: Iterable[str]) -> None:
        """With all their pieces."""
        pieces: list[tuple[Reader, ast.expr, Item]] = []
        for text in texts:
            with suppress(InputError):  # It has the names of a step, or makes sense inside Pr only.
                source = Source(text)
                replace(self._reader, source=source, pieces=pieces).read(source.tree)
        for piece in pieces:
            self._add(*piece)

    def add_words(self, models: Iterable[str]) -> None:
        for word in self._reader.vocabulary.values():
            for text, given in word.samples():
                scope = dict(self._reader.scope)
                for name, sort in given.items():
                    variable = Variable(f"%{name}", sorts.of_prelude(sort))
                    scope[name] = item_of(variable.sort, sorts.as_typed(variable))
                for owner in ["", *(f"{name}." for name in models if word.per_model)]:
                    with suppress(InputError):  # The claim hides the word, or has no use for it.
                        source = Source(owner + text)
                        reader = replace(self._reader, source=source, scope=scope)
                        self._add(reader, source.tree, reader.read(source.tree))

    def _add(self, reader: Reader, node: ast.expr, item: Item) -> None:
        if not isinstance(item, Truth | Value) or isinstance(node, ast.Subscript):
            return
        if isinstance(item, Value) and item.finite is not TRUE and not item.axes:
            self._add(reader, call("is_finite", node), Truth.of(item.finite))
        whole = item.plain if isinstance(item, Truth) else item.term
        is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult)
        if whole.sort.axes and not (isinstance(node, _WHOLE) or is_product):
            return
        own = {name: reader.scope[name] for name in free_names(node, frozenset()) if name in reader.scope}
        local = {name: entry for name, entry in own.items() if entry is not self._reader.scope.get(name)}
        holes = {name: entry.term for name, entry in local.items() if isinstance(entry, Value)}
        point = tuple(map(temporary, whole.sort.axes))
        term = whole(*point)
        unknown = _unknown(term)
        needed = frozenset(point).union(*map(_unknown, holes.values()))
        is_bare = isinstance(term, Num) or head_of(term) in unknown or whole in holes.values()
        if len(holes) == len(local) and needed <= unknown and not is_bare:
            self._by_head[head_of(term)].setdefault(
                term, Phrase(reader.source, node, holes, point, term, unknown)
            )


_WORDS: dict[Hashable, Phrases] = {}


def words_of(reader: Reader) -> Phrases:
    """The prelude's words, which are the same for all claims that hide the same ones."""
    models = tuple(
        name for name, x in reader.scope.items() if isinstance(x, Bundle) and sorts.is_model(x.kind)
    )
    hidden = frozenset(reader.scope.keys() & reader.vocabulary.keys())
    if (key := (reader.model, reader.minimises, reader.bound, models, hidden)) not in _WORDS:
        _WORDS[key] = Phrases(reader)
        _WORDS[key].add_words(models)
    return _WORDS[key]
