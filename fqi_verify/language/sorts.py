"""Sorts as they are typed: their grammar, their abbreviations, and what each says of its variable."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

from fqi_verify.errors import InputError, suggestion
from fqi_verify.kernel import NAT, REAL, TRUE, Sort, Term, conjunction, finite, forall, lam
from fqi_verify.language.kinds import (
    Bool,
    Dist,
    Element,
    Function,
    Kind,
    Number,
    Record,
    Scalar,
    Set,
    Subset,
    Variable,
    adapted,
    function_of,
    indices_and_end,
    is_private,
    private_set,
)
from fqi_verify.language.meanings import definitions as defs
from fqi_verify.language.prelude import entries
from fqi_verify.language.shapes import ALL_SETS, SETS
from fqi_verify.language.source import canonical

MAX_SEQUENCE_DEPTH = 2
MAX_INDICES = 8
MAX_LENGTH = 300

Bounds = tuple[Term, Term]  # the least and the greatest value of a bounded number


def random_variable(outcomes: Sort) -> Record:
    return Record((("values", Function(outcomes, Number.REAL)), ("probs", Dist((outcomes,), True))))


def is_random_variable(kind: Kind) -> bool:
    outcomes = kind.fields[-1][1] if isinstance(kind, Record) else None
    return isinstance(outcomes, Dist) and kind == random_variable(outcomes.over[0])


@dataclass(frozen=True)
class Name:
    """A sort with a name. `kind` is given a set that is private to the variable."""

    meaning: str
    kind: Callable[[Sort], Kind]


def _fixed(meaning: str, kind: Kind) -> Name:
    return Name(meaning, lambda _: kind)


@cache
def _of_entry(name: str, private: Sort) -> Kind:
    entry = entries("sort")[name]
    return record(entry["fields"]) if "fields" in entry else of_prelude(entry["is"], private)


@cache
def of_prelude(text: str, private: Sort = private_set(""), is_bounded: bool = True) -> Kind:  # noqa: B008
    """The prelude also knows `Fraction`, `Bounded`, and `Own`: a set that is private to the variable."""
    numbers = {"Fraction": Number.FRACTION, "Bounded": Number.BOUNDED if is_bounded else Number.REAL}
    return _Parser(text, {**ALL_SETS, "Own": private}, private, numbers).whole()


def record(fields: Mapping[str, str]) -> Record:
    return Record(tuple((name, of_prelude(text)) for name, text in fields.items()))


def about(kind: Kind) -> Mapping[str, Any]:
    """The prelude's entry for a sort, if it has one."""
    return _entries().get(kind, {})


@cache
def _entries() -> Mapping[Kind, Mapping[str, Any]]:
    return {of_prelude(text): {**entry, "name": text} for text, entry in entries("sort").items()}


def _marked(key: str) -> str:
    return next(name for name, entry in entries("sort").items() if key in entry)


MODEL, CLASS = (
    _marked("is_model"),
    _marked("member"),
)  # the names of a second model, and of a list of functions
MODEL_PARTS = tuple(entries("sort")[MODEL]["fields"])


def is_model(kind: Kind) -> bool:
    """Whether it is the sort of a second model, of any kind."""
    return isinstance(kind, Record) and tuple(dict(kind.fields)) == MODEL_PARTS


NAMES: Mapping[str, Name] = {
    "Real": _fixed("a real number", Number.REAL),
    "Nat": _fixed("0, 1, 2, ...", Number.NATURAL),
    "Int": _fixed("..., -1, 0, 1, ...", Number.INTEGER),
    "Bool": _fixed("true or false", Bool()),
    "RandomVariable": Name("a real random variable that takes finitely many values", random_variable),
    **{
        name: Name(entry["meaning"], partial(_of_entry, name))
        for name, entry in entries("sort").items()
        if "meaning" in entry
    },
}
FORMS: Mapping[str, str] = {
    "Set": "a finite non-empty set of any size. Later entries use its name `X` as the sort of its elements",
    "X -> Y`, `X, Y -> Z": "a function from finite sets to any sort; `f[x, y]` is `f[x][y]`",
    "Dist[X]`, `Dist[X, Y]": "a distribution, which is also a real function",
    "Subset[X]": "a subset, maybe empty: `x in U`, `len(U)`, `for x in U`",
    "Vec[D]`, `Mat[D, E]": "`D -> Real` and `D, E -> Real`",
    "Seq[Y]": "a sequence `y[0]`, `y[1]`, ... of any sort",
    "Adapted[Y]": "a sequence whose element t is any function of what `draw` has drawn before round t",
}

# What each bracketed form makes of the sets in its brackets, and how many it takes.
_OVER_SETS: Mapping[str, tuple[Callable[..., Kind], int | None]] = {
    "Dist": (lambda *over: Dist(over), None),
    "Subset": (Subset, 1),
    "Vec": (lambda *over: function_of(*over, to=Number.REAL), 1),
    "Mat": (lambda *over: function_of(*over, to=Number.REAL), 2),
}
WORDS = (*NAMES, *_OVER_SETS, "Seq", "Set", "Adapted")
_ADAPTED = re.compile(r"\s*Adapted\s*\[(.*)\]\s*", re.DOTALL)
_TOKEN = re.compile(r"->|[^\W\d]\w*|\S")


def declare(
    given: Mapping[str, str],
    blame: Callable[[str, str], InputError],
    model: Record | None = None,
    sets: Mapping[str, Sort] = SETS,
) -> list[Variable]:
    """The variables of a `given`. `blame` makes the error, from a name and a cause."""
    sets = dict(sets)
    declared = []
    for name, text in given.items():
        try:
            if text.strip() == "Set":
                kind: Kind = Set(sets.setdefault(canonical(name), _new_set(canonical(name))))
            else:
                inner = _ADAPTED.fullmatch(text)
                text = inner[1] if inner else text
                kind = parse(text, sets, name, {MODEL: model} if model else {})
                kind = _adapted(kind) if inner else kind
                sets.pop(canonical(name), None)
        except InputError as error:
            raise blame(name, str(error)) from None
        declared.append(Variable(name, kind))
    return declared


def parse(text: str, sets: Mapping[str, Sort], owner: str, others: Mapping[str, Kind] | None = None) -> Kind:
    """`others` are further names of sorts, which hide those of NAMES."""
    return _Parser(text, sets, private_set(owner), others or {}).whole()


def _adapted(kind: Kind) -> Kind:
    leaf, *others = Variable("", kind).leaves
    if others or any(map(is_private, leaf.indices)) or "uses" in about(indices_and_end(kind)[1]):
        raise InputError("Adapted holds numbers, elements, distributions, subsets and functions of those.")
    if leaf.depth >= MAX_SEQUENCE_DEPTH:
        raise InputError(f"Adapted counts as a Seq, and Seq nests at most {MAX_SEQUENCE_DEPTH} deep.")
    return adapted(kind)


def is_real(text: str) -> bool:
    with suppress(InputError):
        return parse(text, SETS, "") == Number.REAL
    return False


def _new_set(name: str) -> Sort:
    if name in WORDS:
        raise InputError(f"{name} is a sort already. Choose another name for this set.")
    return finite(name + "'" * (name in ALL_SETS and name not in SETS))


class _Parser:
    """sort := atom | atom {"," atom} "->" sort;  atom := name | name "[" ... "]" | "(" sort ")" """

    def __init__(
        self, text: str, sets: Mapping[str, Sort], private: Sort, others: Mapping[str, Kind]
    ) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"a sort has at most {MAX_LENGTH} characters.")
        plain = re.sub("[×∗*]", ",", re.sub("[→⟶↦]|[−–]>", "->", text))
        self.tokens = [*map(canonical, _TOKEN.findall(plain)), ""]
        self.sets, self.private, self.others = sets, private, others

    def whole(self) -> Kind:
        kind = self._sort()
        self._expect("")
        for leaf in Variable("", kind).leaves:
            if leaf.depth > MAX_SEQUENCE_DEPTH:
                raise InputError(f"Seq nests at most {MAX_SEQUENCE_DEPTH} deep.")
            if len(leaf.var.sort.axes) > MAX_INDICES:
                raise InputError(f"a variable has at most {MAX_INDICES} indices.")
        indices, end = indices_and_end(kind)
        if any(map(is_private, indices[1:])) and not isinstance(end, Record):
            raise InputError("a Seq or a function cannot hold function classes, as each has its own size.")
        return kind

    def _takes(self, token: str) -> bool:
        found = self.tokens[0] == token
        del self.tokens[: found and bool(token)]
        return found

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            found, wanted = (repr(x) if x else "the end" for x in (self.tokens[0], token))
            raise InputError(f"expected {wanted} in this sort, but found {found}.")

    def _atoms(self) -> list[Kind]:
        atoms = [self._atom()]
        while self._takes(","):
            atoms.append(self._atom())
        return atoms

    def _sort(self) -> Kind:
        atoms = self._atoms()
        if len(atoms) == 1 and self.tokens[0] != "->":
            return atoms[0]
        self._expect("->")
        return function_of(*map(self._set, atoms), to=self._sort())

    def _set(self, kind: Kind) -> Sort:
        if not isinstance(kind, Element):
            advice = " For a function of a natural number, write Seq[...]." * (kind == Number.NATURAL)
            raise InputError(f"a finite set is needed here: {', '.join(self.sets)}, or a `Set`.{advice}")
        return kind.of

    def _atom(self) -> Kind:
        word = self.tokens.pop(0) if self.tokens[0] else ""
        if word in self.sets:
            return Element(self.sets[word])
        if word in self.others:
            return self.others[word]
        if word in NAMES:
            return NAMES[word].kind(self.private)
        if word in ("(", "Seq"):
            if word == "Seq":
                self._expect("[")
            inner = self._sort()
            self._expect(")" if word == "(" else "]")
            return inner if word == "(" else Function(REAL, inner)
        if word in _OVER_SETS:
            self._expect("[")
            (make, count), over = _OVER_SETS[word], list(map(self._set, self._atoms()))
            self._expect("]")
            if count not in (None, len(over)):
                raise InputError(f"{word} takes {'one set' if count == 1 else 'two sets'}.")
            return make(*over)
        if word == "Adapted":
            raise InputError("Adapted[...] goes round the whole sort of a variable of `given`.")
        if word == "Set":
            raise InputError('`Set` stands alone, as in X = "Set". For a part of a set, write Subset[X].')
        advice = suggestion(word, [*WORDS, *self.sets]) if len(word) > 1 else ""
        usual = f" The sorts are {', '.join(WORDS)}, functions such as S -> Real, and each earlier `Set`."
        raise InputError(f"unknown sort {word[:60]!r}.{advice or usual}")


@lru_cache(maxsize=1024)
def standing_fact(variable: Variable, bounds: Bounds) -> Term:
    """What holds of a variable because of its sort."""

    def of(kind: Kind, parts: Sequence[Term]) -> Term:
        if "holds" in about(kind):
            return defs.DEFINITIONS[about(kind)["holds"]](parts[0])
        match kind:
            case Function(index, to):
                each = lam([index], lambda i: of(to, [part(i) for part in parts]))
                if lam([index], lambda _: TRUE) is each:
                    return TRUE
                return defs.always(each) if index == REAL else forall([index], each)
            case Record(fields):
                facts = [of(inner, [part]) for (_, inner), part in zip(fields, parts, strict=True)]
                return facts[1] if facts[0] is TRUE else facts[0] & facts[1]
            case Set():
                return TRUE
        return _constraint(kind, parts[0], bounds)

    return of(variable.sort, as_typed(variable))


def _constraint(end: Scalar, x: Term, bounds: Bounds) -> Term:
    match end:
        case Dist(over, is_positive):
            return conjunction([defs.is_distribution(x), *[forall(over, lambda *i: x(*i) > 0)] * is_positive])
        case Number.NATURAL:
            return NAT(x)
        case Number.INTEGER:
            return NAT(x) | NAT(-x)
        case Number.BOUND:
            return x > 0
        case Number.BOUNDED:
            return defs.is_within(bounds[0], x, bounds[1])
        case Number.FRACTION:
            return (x >= 0) & (x < 1)
    return TRUE


@lru_cache(maxsize=1024)
def as_typed(variable: Variable) -> tuple[Term, ...]:
    """Each kernel variable as a function of its indices in the order in which the user writes them."""
    return tuple(
        lam([*leaf.indices, *leaf.own_axes], lambda *x, leaf=leaf: leaf.var(*(x[i] for i in leaf.order)))
        for leaf in variable.leaves
    )
