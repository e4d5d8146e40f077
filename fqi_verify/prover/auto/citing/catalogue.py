"""The library as rules: which results to try in a scene, and at which sorts."""

from collections.abc import Container, Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import product
from typing import NamedTuple

from fqi_verify.inspection import name_of
from fqi_verify.kernel import BOOL, REAL, App, Defined, KernelError, Lam, Primitive, Sort, Term, Var
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.prover.auto.citing.rules import Rule, Scene
from fqi_verify.prover.auto.knowledge.facts import Fact, negation
from fqi_verify.prover.auto.terms import guidance
from fqi_verify.prover.auto.terms.words import is_arithmetic
from fqi_verify.prover.forms import PRODUCTS
from fqi_verify.prover.library import Result, Topic, comes_later, is_proving_a_claim, topics
from fqi_verify.prover.tactics import use

Sorts = tuple[Sort | tuple[Sort, ...], ...]

MAX_AXES = 4  # the library stores its statements for products of so many sets

_LOGIC = ("true", "false", "not", "and", "or", "implies", "forall", "le", "lt", "eq", "nat")


def takes_axes(parameter: str) -> bool:
    """Whether a sort parameter stands for a tuple of sorts."""
    return parameter in PRODUCTS


@cache
def heads(t: Term) -> frozenset[Term]:
    """The operations in `t`, other than those of logic and of rings."""
    if isinstance(t, Lam):
        return heads(t.body)
    head, arguments = (t.head, t.args) if isinstance(t, App) else (t, ())
    is_word = isinstance(head, Defined) or (isinstance(head, Var) and is_symbol(head))
    if isinstance(head, Primitive):
        is_word = head.name not in _LOGIC and not is_arithmetic(t)
    return frozenset([head] if is_word else []).union(*map(heads, arguments))


def conclusion_of(statement: Term) -> Term:
    while isinstance(statement, App) and statement.head is Primitive("implies"):
        statement = statement.args[1]
    return statement


@cache
def declared(result: Result, sorts: Sorts) -> tuple[list[Var], Term] | None:
    try:
        return result.statement(*sorts)
    except KernelError:
        return None


def example_sorts(result: Result) -> Sorts:
    """Some sorts at which a result can be stated."""
    usual: list[Sort | tuple[Sort, ...]] = [*guidance.USUAL_SETS, ()]
    options = product(*(usual if takes_axes(p) else [Sort(p)] for p in result.sort_parameters))
    return next(sorts for sorts in options if declared(result, sorts) is not None)


class Entry(NamedTuple):
    """A result, with the names of the words in its conclusion, and of the predicates that it concludes."""

    result: Result
    names: frozenset[str]
    predicates: frozenset[str]
    is_standing: bool  # it gives the range or the mass of a symbol, and asks for little
    is_deep: bool  # it speaks of all functions or of any event, and so is dear to try
    is_existence: bool  # it says that there is a function of some kind, and serves as a witness only


def _concluded(formula: Term) -> Iterator[str]:
    if isinstance(formula, Lam):
        yield from _concluded(formula.body)
    elif isinstance(formula, App) and formula.sort == BOOL:
        if isinstance(formula.head, Defined):
            yield formula.head.name
        elif name_of(formula.head) in ("and", "forall", "implies"):
            for part in formula.args[name_of(formula.head) == "implies" :]:
                yield from _concluded(part)


def _has_function_quantifier(t: Term) -> bool:
    if isinstance(t, App) and name_of(t.head) == "implies":
        return any(map(_has_function_quantifier, t.args))
    return isinstance(t, App) and isinstance(t.head, Primitive) and bool(t.head.over.parts)


def _entry(result: Result) -> Entry:
    statement = result.statement(*example_sorts(result))[1]
    conclusion = conclusion_of(statement)
    names = frozenset(map(name_of, heads(conclusion)))
    if names & guidance.LIFTING:
        first, second, *_ = guidance.USUAL_SETS
        elsewhere = tuple(second if sorts == first else sorts for sorts in example_sorts(result))
        if (other := declared(result, elsewhere)) is not None:
            names &= frozenset(map(name_of, heads(conclusion_of(other[1]))))
    is_plain = all(name_of(head).startswith("is_") for head in heads(statement) - heads(conclusion))
    is_plain &= names <= guidance.STANDING.words
    if names <= {"sum"}:  # it draws a conclusion about numbers from its premises
        names, is_plain = frozenset(map(name_of, heads(statement))) - {"sum"}, True
    is_deep = _has_function_quantifier(statement) or any(x.sort.result == BOOL for x in statement.free)
    is_existence = negation(conclusion).height < conclusion.height and _has_function_quantifier(
        negation(conclusion)
    )
    return Entry(
        result, names, frozenset(_concluded(conclusion)), is_plain, is_deep or is_existence, is_existence
    )


@cache
def _entries(topic: Topic) -> list[Entry]:
    return [_entry(result) for result in topic.results.values() if not result.is_helper]


@cache
def _tagged() -> dict[str, list[int]]:
    """The places of the topics, by each word for which they are tried."""
    return _index(topic.tags for topic in topics())


@cache
def _by_word(topic: Topic) -> dict[str, list[int]]:
    """The places of its entries, by each word of their conclusions."""
    return _index(entry.names for entry in _entries(topic))


def _index(keys: Iterable[Set[str]]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for place, words in enumerate(keys):
        for word in words:
            found.setdefault(word, []).append(place)
    return found


def _places(index: Mapping[str, list[int]], words: Iterable[str]) -> list[int]:
    return sorted({place for word in words for place in index.get(word, ())})


def _about(topic: Topic, words: Set[str] | None) -> list[Entry]:
    own = _entries(topic)
    return own if words is None else [own[place] for place in _places(_by_word(topic), words)]


def entries(
    present: Set[str], only: Container[str] | None = None, about: Set[str] | None = None
) -> Iterator[Entry]:
    """The results of the topics that are tagged with a word at hand. The others are not even loaded.

    With `about`, they are only those that conclude something of one of those words.

    A claim of the library gets no more than the ranges and masses of its symbols, and cites all else. So its
    proof is quick, does not go round in a circle, and does not change when the library grows.
    """
    if only is None and is_proving_a_claim():
        return
    words = {"anything", *(name.removeprefix("@") for name in present)}
    for topic in (topics()[place] for place in _places(_tagged(), words)):
        if only is None or topic.name in only:
            yield from (entry for entry in _about(topic, about) if not comes_later(entry.result))


def worth_trying(present: Set[str], stage: int) -> Iterator[Entry]:
    """At stage 0 the results that bound each symbol. Each later stage lets a result bring one more word."""
    for entry in entries(present, None if stage else guidance.STANDING.topics, present):
        absent, words = entry.names - present, entry.names - entry.predicates
        is_near = (
            words - absent and absent <= guidance.AUXILIARY and len(absent & words - {"inverse"}) <= stage
        )
        if (
            is_near
            and not entry.is_existence
            and (entry.is_standing or stage)
            and (stage > 1 or not entry.is_deep)
        ):
            yield entry


def bounding(name: str, inside: Set[str], present: Set[str]) -> Iterator[Entry]:
    """The results that conclude something of a word which has these inside it, and bring few new ones."""
    chained = (topic for topic in topics() if not inside.isdisjoint(guidance.CHAINED.get(topic.name, ())))
    plain = [entry for topic in chained for entry in _about(topic, {name}) if not is_proving_a_claim()]
    for entry in dict.fromkeys([*entries(inside, about={name}), *plain]):
        if not entry.is_deep and entry.names - present <= guidance.AUXILIARY:
            yield entry


def axes_in(scene: Scene) -> list[tuple[Sort, ...]]:
    """The products of finite sorts on which the functions of a scene live."""
    sorts = [t.sort for alike in scene.words.values() for w in alike for t in (*w.args, w)]
    # A word deep within a product of matrices has an axis for each index around it.
    sorts = [*(sort for sort in sorts if len(sort.axes) <= MAX_AXES), *(x.sort for x in scene.variables)]
    found = {sort.axes for sort in sorts if sort.result == REAL and all(x.is_finite for x in sort.axes)}
    return sorted(found, key=repr)


def sort_choices(result: Result, axes: list[tuple[Sort, ...]]) -> Iterator[Sorts]:
    singles = list(dict.fromkeys(sort for X in axes for sort in X))
    choices = [axes if takes_axes(parameter) else singles for parameter in result.sort_parameters]
    for sorts in product(*choices):
        if _is_stated(result, sorts):
            yield sorts


@cache
def _is_stated(result: Result, sorts: Sorts) -> bool:
    try:
        return declared(result, sorts) is not None
    except (IndexError, ValueError):  # a result about functions, at the empty product
        return False


@cache
def as_fact(result: Result, sorts: Sorts) -> Fact:
    variables, statement = result.statement(*sorts)
    return Fact(statement, lambda: use(result(*sorts), *variables), tuple(variables), role="cited")


def ambient_values(fact: Fact) -> dict[Var, Term]:
    """The parts of the claim's own model, for the variables that are named after them."""
    own = guidance.AMBIENT
    return {x: own[x.name] for x in fact.variables if x.name in own and own[x.name].sort == x.sort}


@cache
def as_rule(result: Result, sorts: Sorts) -> Rule:
    fact = as_fact(result, sorts)
    return Rule.of(result.name, fact, ambient_values(fact), {})


def fitting(result: Result, scene: Scene, axes: list[tuple[Sort, ...]]) -> Iterator[Sorts]:
    """The sorts at which a result has the most operations in common with a scene."""
    overlap = {
        sorts: len(heads(result.statement(*sorts)[1]) & scene.words.keys())
        for sorts in sort_choices(result, axes)
    }
    most = max(overlap.values(), default=0)
    return (sorts for sorts, shared in overlap.items() if shared >= most - (most > 1))
