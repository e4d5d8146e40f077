"""The proofs of cited claims, kept in the user's cache so that an edit need not search for them again.

The kernel runs a kept proof again. One that it refuses, or that ends in another formula, is searched for.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from fqi_verify import derivation
from fqi_verify.checking.cache import Cache
from fqi_verify.checking.tasks import Task
from fqi_verify.errors import InputError
from fqi_verify.kernel import Theorem
from fqi_verify.language import Statement
from fqi_verify.settings import Settings

QUICK = 0.05  # CPU seconds, in which a proof is as soon found as kept and read. It changes no finding.
_CLAIM = "claim "  # before the name of a cited claim, as no result of the library has a space in its own

_IS_ON: ContextVar[bool] = ContextVar("remembering", default=False)

Search = Callable[[], tuple[Theorem | None, bool]]  # what is found, and whether it is worth keeping


@contextmanager
def remembering(settings: Settings) -> Iterator[None]:
    """A certificate is to be the same with and without the cache, down to the order of its rows."""
    token = _IS_ON.set(settings.cache and not settings.certify)
    try:
        yield
    finally:
        _IS_ON.reset(token)


def remembered(
    task: Task, effort: float, statement: Statement, lemmas: Mapping[str, Theorem], search: Search
) -> Theorem | None:
    """What `search` finds. `lemmas` are the theorems of the claims that the task cites."""
    from fqi_verify.prover import library, stored

    cache = Cache(Settings(effort=effort, cache=_IS_ON.get()))
    named = {_CLAIM + name: theorem for name, theorem in lemmas.items()}

    def cite(name: str, sorts: derivation.Sorts) -> Theorem:
        return named.get(name) or library.referred_to(name, sorts)

    if (text := cache.proof(task)) == "":
        return None
    with suppress(ValueError, LookupError, InputError, derivation.Refused):
        kept = text and derivation.decode(stored.unpacked(text), task.name, cite)[-1]
        if kept and statement.is_proved_by(kept, statement.show):
            return kept
    theorem, is_worth = search()
    if is_worth and cache.is_on:
        known = library.REFERENCES | {x: (name, ()) for name, x in named.items()}
        tables = theorem and derivation.encode([theorem], known, merging=False)[0]
        cache.keep_proof(task, stored.packed(tables, level=1) if tables else "")
    return theorem
