"""Which results of the library are like a goal: by the rare words, phrases and terms that they share."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import log, log1p, sqrt
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from fqi_verify.inspection import arguments, head_of, inside, name_of, word_of
from fqi_verify.kernel import App, Lam, Num, Term
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.terms.guidance import AMBIENT
from fqi_verify.prover.library import results

LIGHT = 500  # added to the weight of each side, so that one common word is no likeness
INDEX = Path(__file__).parents[1] / "library" / "proofs" / "traits.json"

Features = frozenset[int]


class _Traits(NamedTuple):
    terms: Features  # of the premises and the conclusion, without the names of variables
    supposed: Features  # the same of the premises alone
    phrases: Features
    words: Features  # of the conclusion
    prose: Features
    model: Features  # the tables of the model, whose sorts tell its kind
    form: Features


def related(goal: Term, hypotheses: Sequence[Term], prose: str) -> list[tuple[float, str]]:
    """The names of the results, the most alike first. `prose` is the name and the title of the claim.

    The weights were fitted to the tuning half of `benchmarks/nearest.py`. One more unit of kinship makes it
    about e times as likely that a proof cites the result.
    """
    (library, scales), own = _library(), _traits(goal, hypotheses, prose)
    terms, supposed, phrases, words, stems = scales
    size = terms.of(own.terms)

    def kinship(its: _Traits) -> float:
        return (
            4.8 * terms.of(its.terms & own.terms) / sqrt((terms.of(its.terms) + LIGHT) * (size + LIGHT))
            + 3.3 * supposed.share(its.supposed, own.supposed)
            + 4.7 * phrases.share(its.phrases, own.phrases)
            - 1.7 * log1p(words.of(its.words - own.words) / LIGHT)
            + 3.7 * stems.share(its.prose, own.prose)
            + 0.7 * (its.form == own.form)
            - 2.0 * (not its.model <= own.model)
        )

    return sorted(((kinship(its), name) for name, its in library.items()), key=lambda pair: -pair[0])


class _Scale:
    """A feature weighs the more the fewer results have it. Weights are whole, so their sums are exact."""

    def __init__(self, documents: Sequence[Features]) -> None:
        self._most = round(100 * log(len(documents) + 1))
        counts = Counter(feature for document in documents for feature in document)
        self._less = {feature: round(100 * log(n + 1)) for feature, n in counts.items()}

    def of(self, features: Features) -> int:
        return self._most * len(features) - sum(filter(None, map(self._less.get, features)))

    def share(self, some: Features, others: Features) -> float:
        """How much of the first the second has."""
        return self.of(both) / (self.of(some) + LIGHT) if (both := some & others) else 0


@cache
def _library() -> tuple[dict[str, _Traits], list[_Scale]]:
    """Stating every result takes a second, so only those that the index lacks are stated."""
    kept = json.loads(INDEX.read_text("utf-8"))
    library = {name: _Traits(*map(frozenset, kept.get(name) or _entry(name))) for name in _listed()}
    return library, [_Scale(column) for column in list(zip(*library.values(), strict=True))[:5]]


def index() -> str:
    """What INDEX should hold."""
    return json.dumps({name: _entry(name) for name in _listed()}, separators=(",", ":")) + "\n"


def _listed() -> list[str]:
    return [name for name in results() if not name.startswith("_")]


def _entry(name: str) -> list[list[int]]:
    result = results()[name]
    t, premises = result.statement(*catalogue.example_sorts(result))[1], []
    while word_of(t) == "implies":
        premise, t = arguments(t)
        premises.append(premise)
    return [sorted(features) for features in _traits(t, premises, f"{name} {result.summary}")]


def _traits(goal: Term, premises: Sequence[Term], prose: str) -> _Traits:
    supposed, everything = _union(map(_terms, premises)), [*premises, goal]
    tables = (x for t in everything for x in t.free if x.sort.parts and x.name in AMBIENT)
    return _Traits(
        terms=supposed | _terms(goal),
        supposed=supposed,
        phrases=_union(map(_phrases, everything)),
        words=frozenset(_code(name_of(word)) for word in catalogue.heads(goal)),
        prose=frozenset(_code(word[:6]) for word in re.findall(r"[a-z]{4,}", prose.lower())),
        model=frozenset(_code(x.name, str(x.sort)) for x in tables),
        form=frozenset([_code(_form(goal))]),
    )


def _code(*parts: str | int) -> int:
    """The same in every process."""
    return crc32(repr(parts).encode()) >> 8


def _union(parts: Iterable[Features]) -> Features:
    return frozenset[int]().union(*parts)


@cache
def _terms(t: Term) -> Features:
    found = _union(map(_terms, inside(t)))
    return found | {_outline(t)} if isinstance(t, App) else found


@cache
def _outline(t: Term) -> int:
    """The same for terms that differ only in variables, sets, or the order of a sum or product."""
    if isinstance(t, Lam) or word_of(t) == "forall":
        return _outline(inside(t)[0])
    name = name_of(head_of(t))
    if isinstance(t, App) and (word_of(t) or _is_word(t)):
        parts = map(_outline, t.args)
        return _code(name, *(sorted(parts) if name in ("add", "mul", "and", "eq") else parts))
    return _code(str(t.value) if isinstance(t, Num) else name * (name in AMBIENT))


@cache
def _phrases(t: Term) -> Features:
    """Its words, and each with those that stand directly inside it."""
    found = _union(map(_phrases, inside(t)))
    if not _is_word(t):
        return found
    word = name_of(head_of(t))
    return found | {_code(word), *(_code(word, inner) for part in inside(t) for inner in _outermost(part))}


def _is_word(t: Term) -> bool:
    return head_of(t) in catalogue.heads(t)


def _outermost(t: Term) -> Iterator[str]:
    if _is_word(t):
        yield name_of(head_of(t))
    else:
        yield from (word for part in inside(t) for word in _outermost(part))


def _form(t: Term) -> str:
    """Whether it concludes an equation, a bound, a mere sign or a property."""
    while word_of(t) in ("forall", "always", "all_below", "implies"):
        t = last.body if isinstance(last := arguments(t)[-1], Lam) else last
    if word_of(t) == "and":
        return _form(arguments(t)[-1])
    if word_of(t) in ("le", "lt"):
        return "sign" if Num(0) in arguments(t) else "bound"
    return word_of(t)
