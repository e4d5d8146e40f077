"""pandas objects as the arrays of a model. A label says where its row goes, whatever the order."""

from typing import Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.mdp.headings import normal, roles
from fqi_verify.mdp.labels import Labels
from fqi_verify.mdp.numbers import Array


def is_frame(value: Any) -> bool:
    """Tell whether a value is a DataFrame or a Series, without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "axes")


def plain(value: Any, key: str, *axes: Labels, idle: Any = None) -> Any:
    """Return a DataFrame or Series as an array over `axes`, and anything else as it is.

    The labels may leave out only the entries that `idle` selects, which are then 0.
    """
    if not is_frame(value):
        return value
    levels = [[axis.get_level_values(k) for k in range(axis.nlevels)] for axis in value.axes]
    if sum(map(len, levels)) != len(axes):
        wanted = " and the ".join(labels.what for labels in axes)
        raise InputError(f"{key} needs to be labelled by the {wanted}, as a Series or a DataFrame.")
    remaining, places = iter(axes), []
    for dimension, group in enumerate(levels):
        for level in group:
            place = _places(level.tolist(), key, next(remaining))
            places.append(place if value.ndim == 1 or dimension else place[:, None])
    entries, shape = value.to_numpy(), tuple(labels.count for labels in axes)
    table, given = np.zeros(shape, dtype=entries.dtype), np.zeros(shape, dtype=bool)
    table[tuple(places)], given[tuple(places)] = entries, True
    if np.count_nonzero(given) < entries.size:
        raise InputError(f"{key} has a label twice.")
    if idle is not None:
        given[idle] = True
    if not given.all():
        first = np.unravel_index(given.argmin(), shape)
        where = ", ".join(labels.phrase(int(i)) for labels, i in zip(axes, first, strict=True))
        raise InputError(f"{key} has no entry for {where}.")
    return table


def _places(found: list[Any], key: str, labels: Labels) -> Array:
    if not labels.names and len(found) == labels.count and not any(str(x)[:1].isdigit() for x in found):
        return np.arange(labels.count)  # Labels that the model does not know can only go by their order.
    named = [str(x) if labels.find(str(x)) is not None else x for x in found]
    return labels.indices(named, lambda position: f"a label of {key}")


def listed_transitions(frame: Any) -> Array:
    """Return the rows `[s, a, t, p]` of a DataFrame, by the headings of its columns."""
    headings = [normal(str(column)) for column in frame.columns]
    if headings == ["0", "1", "2", "3"]:
        return np.asarray(frame.to_numpy(dtype=object))
    found = roles(headings)
    if "t" in headings:
        found.setdefault("next state", headings.index("t"))
    wanted = ("state", "action", "next state", "share")
    if any(role not in found for role in wanted):
        raise InputError("transitions needs the columns state, action, next_state and probability.")
    columns = [frame.iloc[:, found[role]].to_numpy() for role in wanted]
    # A narrow float means its own shortest decimal, which widening would lose.
    return np.column_stack([(c.astype(str) if c.dtype.kind == "f" else c).astype(object) for c in columns])
