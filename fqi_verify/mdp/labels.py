"""The states or the actions of a model, by number and by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.numbers import Array, Place, describe, is_list, read_indices

_SUGGESTED_NAMES = 2000


@dataclass(frozen=True)
class Labels:
    """`count` things of the kind `what`, numbered from 0. Text that is a name means that, not a number."""

    what: str
    count: int
    names: tuple[str, ...] = ()

    @staticmethod
    def read(what: str, count: int, names: Any) -> "Labels":
        key = f"{what}_names"
        if names is None:
            return Labels(what, count)
        names = list(names) if hasattr(names, "tolist") and np.ndim(names) else names
        if not is_list(names) or len(names) != count:
            found = f"has length {len(names)}" if is_list(names) else f"is {describe(names)}"
            raise InputError(f"{key} {found}, but needs a name for each of the {count} {what}s.")
        for index, name in enumerate(names):
            if not isinstance(name, str | int | np.integer) or not str(name).strip():
                raise InputError(f"{key}[{index}] is {describe(name)}, but needs to be a name.")
        labels = Labels(what, count, tuple(str(name).strip() for name in names))
        if len(labels._places) < count:
            raise InputError(f"{key} has {excerpt(Counter(labels.names).most_common(1)[0][0])} twice.")
        return labels

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def find(self, name: str) -> int | None:
        return self._places.get(name.strip())

    def unknown(self, name: str) -> str:
        """Return the cause of a refusal, for text that is neither a name nor a number."""
        hint = suggestion(name[:100], self.names[:_SUGGESTED_NAMES])
        return f"the {self.what} {excerpt(name)} is not among the model's {self.what}_names.{hint}"

    def indices(self, entries: Sequence[Any] | Array, place: Place, what: str | None = None) -> Array:
        """Return the number of each entry, which is a name or a number."""
        if self.names and not (isinstance(entries, np.ndarray) and entries.dtype.kind in "iuf"):
            entries = [self._places.get(x.strip(), x) if isinstance(x, str) else x for x in entries]
            for position, entry in enumerate(entries):
                if isinstance(entry, str) and not entry.strip().replace(".", "").isdigit():
                    raise InputError(f"{place(position)}: {self.unknown(entry)}")
        return read_indices(entries, self.count, what or self.what, place)

    def word(self, index: int) -> str:
        """Return the name, or else the number."""
        return printable(self.names[index]) if self.names else str(index)

    def phrase(self, index: int) -> str:
        """Return "state 3" or "state mild"."""
        return f"{self.what} {self.word(index)}"

    def brief(self, index: int) -> str:
        """Return "s3" or "mild"."""
        return self.word(index) if self.names else f"{self.what[0]}{index}"
