"""What is stored, and under which key."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from hashlib import sha256
from time import monotonic
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from fqi_verify.checking.cache import program
from fqi_verify.checking.cache.encoding import decoded, encoded
from fqi_verify.checking.cache.store import Store
from fqi_verify.checking.citing import cited, cited_first
from fqi_verify.checking.findings import Finding
from fqi_verify.checking.tasks import Task
from fqi_verify.language import Origin
from fqi_verify.language.unnamed import valued
from fqi_verify.settings import Settings

Value = TypeVar("Value")

# A value that is not plain data, an entry that is not ours, or a package that cannot be read as files.
_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError, OSError, ImportError)
_BATCH = 0.5  # seconds
_DIGESTS: WeakKeyDictionary[Task, str] = WeakKeyDictionary()


class Cache:
    """The user's cache, for one run with `settings`. If it is turned off, it holds and keeps nothing.

    `recent` gets each finding of the run too, for a later run of the same process with the same settings.
    """

    def __init__(self, settings: Settings, recent: dict[str, Finding] | None = None) -> None:
        self._settings, self._recent = settings, recent
        self._store = Store.of_user() if settings.cache else None
        self._unwritten: dict[str, object] = {}
        self._wait, self._written_at = 0.0, monotonic()

    @property
    def is_on(self) -> bool:
        return self._store is not None

    @contextmanager
    def in_batches(self) -> Iterator[None]:
        """What comes in quick succession is written together, as each write looks over the package."""
        self._wait = _BATCH
        try:
            yield
        finally:
            self._wait = 0.0
            self._flush()

    def finding(self, task: Task) -> Finding | None:
        """It gets the task's own claim, which may have moved since."""
        found = (self._recent and self._recent.get(self._digest(task))) or self._read(task, self._settings)
        return (
            replace(found, claim=valued(task.claim, found.constants)) if isinstance(found, Finding) else None
        )

    def keep(self, task: Task, finding: Finding) -> None:
        if self._recent is not None:
            self._recent[self._digest(task)] = finding
        if finding.is_repeatable:
            placeless = replace(finding, claim=None)  # type: ignore[arg-type]
            self._write(task, self._settings, placeless)
            if self._settings.certify:
                self._write(
                    task, replace(self._settings, certify=False), replace(placeless, certificate=None)
                )

    def proof(self, task: Task) -> str | None:
        """The text that `keep_proof` was given."""
        text = self._store and self._read(("proof", self._digest(task)), self._settings)
        return text if isinstance(text, str) else None

    def keep_proof(self, task: Task, text: str) -> None:
        self._write(("proof", self._digest(task)), self._settings, text)

    def value(self, subject: object, compute: Callable[[], Value], keep_if: Callable[[Value], bool]) -> Value:
        """What `compute` returns. Only the program, the settings and `subject` may decide that."""
        if (known := self._read(subject, self._settings)) is not None:
            return cast(Value, known)
        if keep_if(value := compute()):
            self._write(subject, self._settings, value)
        return value

    def _read(self, subject: object, settings: Settings) -> Any:
        with suppress(*_FAULTS):
            return self._store and decoded(self._store.read(self._key(subject, settings)))
        return None

    def _write(self, subject: object, settings: Settings, value: object) -> None:
        with suppress(*_FAULTS):
            if self._store:
                self._unwritten[self._key(subject, settings)] = encoded(value)
        if monotonic() >= self._written_at + self._wait:
            self._flush()

    def _flush(self) -> None:
        entries, self._unwritten, self._written_at = self._unwritten, {}, monotonic()
        if self._store and entries and program.is_as_loaded():
            for key, value in entries.items():
                with suppress(*_FAULTS):
                    self._store.write(key, value)

    def _key(self, subject: object, settings: Settings) -> str:
        about = ("task", self._digest(subject)) if isinstance(subject, Task) else ("value", subject)
        return _hashed([program.fingerprint(), settings, about])

    def _digest(self, task: Task) -> str:
        """Of every field, so that a new one counts too. Of the lemmas, only those that are cited matter."""
        for each in cited_first(task, _DIGESTS):
            lemmas = {
                name: _DIGESTS[lemma] if isinstance(lemma, Task) else None
                for name, lemma in cited(each).items()
            }
            own = {field.name: getattr(each, field.name) for field in fields(each)}
            _DIGESTS[each] = _hashed(own | {"lemmas": lemmas, "repairs": bool(each.repairs)})
        return _DIGESTS[task]


def _hashed(value: object) -> str:
    return sha256(json.dumps(encoded(value, without=Origin)).encode()).hexdigest()
