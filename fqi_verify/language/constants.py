"""The prelude's definitions and symbols, as kernel terms. Each is read when it is first used.

A formula here means its plain term. The words that use it say where it is defined.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

from fqi_verify.errors import InputError
from fqi_verify.kernel import Defined, KernelError, Num, Sort, Term, Var, abstract, bind, function
from fqi_verify.kernel.terms import at_sets
from fqi_verify.language import sorts
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.denoting.values import Domain, Item, Truth, Value, as_value
from fqi_verify.language.kinds import Variable
from fqi_verify.language.meanings import symbols
from fqi_verify.language.meanings.definitions import DEFINITIONS, Definition
from fqi_verify.language.models import DEFAULT, model
from fqi_verify.language.prelude import prelude
from fqi_verify.language.reader import Reader
from fqi_verify.language.shapes import ALL_SETS
from fqi_verify.language.source import Source


@cache
def _declared(stem: str) -> Mapping[str, Variable]:
    """The table `parameters` of a file. A `Set` of it stands for any set."""
    found = sorts.declare(prelude()[stem]["parameters"], lambda _, cause: InputError(cause), sets=ALL_SETS)
    return {variable.name: variable for variable in found}


@dataclass(frozen=True)
class _Heading:
    stem: str
    text: str

    @property
    def name(self) -> str:
        return heading(self.text)[0]

    @cached_property
    def parameters(self) -> list[Var]:
        return [_declared(self.stem)[name].parts[0] for name in heading(self.text)[1]]

    def read(self, formula: str, **others: Item) -> Term:
        sets = (*ALL_SETS, *(name for name, v in _declared(self.stem).items() if not v.parts))
        scope: dict[str, Item] = {name: Domain(Sort(name), Value) for name in sets}
        scope |= {x.name: Value(x) for x in self.parameters} | others
        source = Source(formula, f"the prelude's {self.text}")
        item = Reader(source, scope, Num(1), model(DEFAULT, True), in_prelude=True).read(source.tree)
        return item.plain if isinstance(item, Truth) else as_value(item).term


def _correspondence(own: Sort, other: Sort) -> Iterator[tuple[Sort, Sort]]:
    if own.is_finite and other.is_finite and own.name not in ALL_SETS:
        yield own, other
    for pair in zip(own.parts, other.parts, strict=False):
        yield from _correspondence(*pair)


class _Stated(Definition):
    """One name, with a formula for each list of sorts. A shorthand is written out, and has no constant."""

    def __init__(self, name: str, arity: int, is_shorthand: bool) -> None:
        self.forms: dict[_Heading, str] = {}
        self._register(name, arity, partial(self._at, is_shorthand))

    def _at(self, is_shorthand: bool, given: tuple[Sort, ...]) -> Term:
        for head, formula in self.forms.items():
            own = [x.sort for x in head.parameters[: len(given)]]
            sets = dict(pair for both in zip(own, given, strict=True) for pair in _correspondence(*both))
            if tuple(sort.at(sets) for sort in own) == given:
                term = _closed(head, formula, is_shorthand)
                return at_sets(term, sets) if sets else term
        raise KernelError(f"{self.name} does not apply to {', '.join(map(str, given))}")


@cache
def _closed(head: _Heading, formula: str, is_shorthand: bool) -> Term:
    body = abstract(head.parameters, head.read(formula))
    if is_shorthand:
        return body
    # A definition must be closed, so it takes the symbols that it mentions as its first arguments.
    mentioned = sorted(body.free, key=lambda symbol: symbol.name)
    return Defined(head.name, abstract(mentioned, body))(*mentioned)


def _fact(head: _Heading, entry: Mapping[str, str], symbol: Var) -> Term:
    said = head.read(entry["fact"], it=Value(symbol(*head.parameters)))
    return bind("forall", head.parameters, head.read(entry["guard"]) >> said)


def _register_all() -> None:
    for stem, file in prelude().items():
        for table in ("definition", "shorthand"):
            for text, formula in file.get(table, {}).items():
                name, parameters = heading(text)
                stated = DEFINITIONS.get(name) or _Stated(name, len(parameters), table == "shorthand")
                assert isinstance(stated, _Stated), f"{name} is defined in Python too"
                stated.forms[_Heading(stem, text)] = formula
        for text, entry in file.get("symbol", {}).items():
            head, result = _Heading(stem, text), Variable("", sorts.of_prelude(entry["sort"])).parts[0]
            symbol = Var(f"@{head.name}", function(*(x.sort for x in (*head.parameters, result))))
            symbols.specify(symbol, partial(_fact, head, entry), entry["meaning"])


_register_all()
