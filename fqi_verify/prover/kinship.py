"""Which results of the library are like a claim: by the rare words that they share, in terms and in text."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from functools import cache
from math import log, sqrt

from fqi_verify.inspection import arguments, head_of, inside, name_of, word_of
from fqi_verify.kernel import Lam, Num, Term
from fqi_verify.language import VOCABULARY
from fqi_verify.language.models import DEFAULT
from fqi_verify.language.statement import Statement
from fqi_verify.prover.auto.citing import catalogue
from fqi_verify.prover.auto.terms.guidance import AMBIENT
from fqi_verify.prover.library import Result, results

BY_TEXT = 30  # the results that are looked at for their text alone
LIGHT = 1500  # added to the weight of each side, so that one common word is no likeness

# Another model, a transpose, a recursion, a product of tables, a power.
_MARKS = (r"\w\.(?!T\b(?!\())[^\W\d]", r"\.T\b(?!\()", r"\+ 1\]", "@", r"\*\* ?[a-z(]")

Features = Set[Hashable]


def related(statement: Statement, goal: Term, text: str, present: Set[str]) -> list[tuple[float, Result]]:
    """The most alike first, each with a number that is about 1 at most. `present` are the words at hand."""
    claim, (texts, by_text) = statement.claim, _library()
    prose = f"{claim.name} {claim.title} {claim.mdp * (claim.mdp != DEFAULT)}"
    own = _tokens(" ".join([text, *claim.assume, *claim.let.values()]), prose)
    worded = {name: by_text(tokens, own) for name, tokens in texts.items()}
    pool = [results()[name] for name in sorted(worded, key=lambda name: -worded[name])[:BY_TEXT]]
    pool += (entry.result for entry in catalogue.entries(present))
    said = {result: result.statement(*catalogue.example_sorts(result))[1] for result in pool}
    by_term = _likeness(map(_features, said.values()))
    everything = _features(goal).union(*(_features(formula.plain) for formula in statement.assumptions))
    model = {
        x.name: x.sort for variable in statement.variables if variable.is_ambient for x in variable.parts
    }
    found = []
    for result, t in said.items():
        if shown := by_term(_features(catalogue.conclusion_of(t)), _features(goal)):
            kinship = 0.4 * shown + 0.2 * by_term(_features(t), everything) + 0.8 * worded[result.name]
            tables = (x for x in t.free if x.sort.parts and x.name in AMBIENT)
            kinship -= any(model.get(x.name) != x.sort for x in tables) / 5  # It is of another kind of model.
            found.append((kinship - (_form(t) != _form(goal)) / 7, result))
    return sorted(found, key=lambda pair: -pair[0])


def _likeness(documents: Iterable[Features]) -> Callable[[Features, Features], float]:
    """The cosine, in which a feature weighs the more the fewer documents have it."""
    counts = Counter(feature for document in documents for feature in (None, *document))
    weights = {feature: round(100 * log((counts[None] + 2) / (n + 1)) ** 2) for feature, n in counts.items()}

    def likeness(some: Features, others: Features) -> float:
        both, own, other = (sum(weights.get(x, 0) for x in each) for each in (some & others, some, others))
        return both and both / sqrt((own + LIGHT) * (other + LIGHT))

    return likeness


@cache
def _library() -> tuple[dict[str, Features], Callable[[Features, Features], float]]:
    """No topic is loaded for it."""
    homes = results().homes.items()
    texts = {name: _tokens(topic.wording(name), name) for name, topic in homes if name[0] != "_"}
    return texts, _likeness(texts.values())


def _tokens(formulas: str, prose: str) -> Features:
    """The words of the language, some marks of the subject, and the stems of the words of a name."""
    words = set(re.findall(r"\w+", formulas)) & VOCABULARY.keys()
    words |= {mark for mark in _MARKS if re.search(mark, formulas)}
    return words | {(word[:6],) for word in re.findall(r"[a-z]{4,}", prose.lower())}


@cache
def _features(t: Term) -> frozenset[Hashable]:
    """Its words, and each with those that stand directly inside it."""
    found = frozenset[Hashable]().union(*map(_features, inside(t)))
    if head_of(t) not in catalogue.heads(t):
        return found
    word = name_of(head_of(t))
    return found | {word, *((word, inner) for part in inside(t) for inner in _outermost(part))}


def _outermost(t: Term) -> Iterator[str]:
    if head_of(t) in catalogue.heads(t):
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
