"""From a file, a log or an environment to a `Model`."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import excerpt, printable
from fqi_verify.mdp.documents import opened, table_under
from fqi_verify.mdp.environments import PREFIX, environment_task
from fqi_verify.mdp.episodes import check_rule, under_rule
from fqi_verify.mdp.estimates import estimate
from fqi_verify.mdp.logs import logged_mu
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import Array, describe
from fqi_verify.mdp.tables import Table, is_log, memory_table

_TABLES = ("P", "transitions", "states", "actions", "d0", "mu", "gamma", "r", "F", "features")
_STRUCTURE = ("terminal", "allowed", "layout", "state_names", "action_names")
KEYS = (*_TABLES, *_STRUCTURE, "R", "reward_range", "estimated")
REMARKS = ("name", "title", "description", "comment", "schema")


def load_model(
    source: Any,
    *,
    mu: Any = None,
    d0: Any = None,
    gamma: Any = None,
    terminal: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Return the model of a file or of a tabular Gymnasium environment, or the one estimated from a log.

    `source` is a path, `"gymnasium:ID"`, an environment, a mapping with the keys of a model file, or a log: a
    DataFrame, a mapping of arrays, or a list of episodes. `mu` replaces the data distribution with
    `"uniform"`, a table, a log, or a file that holds either; `d0` and `gamma` replace those parts likewise.
    `terminal` says what follows the end of an episode: "stop", or "absorb" (the default for an environment),
    or "reset". `options` are passed to `gymnasium.make`.
    """
    check_rule(terminal)
    named = isinstance(source, str) and source.startswith(PREFIX)
    if options and not named:
        raise InputError("options are for an environment that is named as gymnasium:ID.")
    moves: Callable[[Model], Array] = Model.possible_moves
    if named or hasattr(source, "unwrapped"):
        task, moves = environment_task(source, options or {})
        terminal, own_mu = terminal or "absorb", None
    else:
        task, own_mu = _task(source, d0, gamma)
    if gamma is not None:
        task = task.with_parts(gamma=gamma)
    if d0 is not None:
        with _given(d0, "d0", task) as start:
            task = task.with_d0(start)
    if terminal == "reset" and task.rule is None:
        raise InputError(f"{task.name}: no state is terminal, so there are no episodes to reset.")
    model = under_rule(task, terminal) if terminal and task.rule else task
    if mu is None and own_mu is None:
        uniform = named or hasattr(source, "unwrapped")
        return model.with_mu("uniform", "No mu was given, so it is uniform.") if uniform else model
    with _given(own_mu if mu is None else mu, "mu", model, in_file=mu is not None) as data:
        if not isinstance(data, Table):
            return model.with_mu(data)
        shares, note = logged_mu(data, model.space, lambda: moves(model), task.space)
    return model.with_mu(shares, note)


def _task(source: Any, d0: Any, gamma: Any) -> tuple[Model, Any]:
    """Return the episodic task, and the mu that its file gives: that is read once the chain is known."""

    def of(document: Any, name: str) -> tuple[Model, Any]:
        if isinstance(document, Table):
            return estimate(document, with_start=d0 is None), None
        parts = model_parts(document, name)
        replaced: dict[str, Any] = (
            {"mu": None}
            | ({} if d0 is None else {"d0": "uniform"})
            | ({} if gamma is None else {"gamma": None})
        )
        return Model(**parts | replaced), parts["mu"]

    if isinstance(source, str | os.PathLike):
        with opened(source, KEYS) as document:
            return of(document, printable(source))
    if is_log(source):
        return of(memory_table(source), "")
    if isinstance(source, Mapping):
        return of(dict(source), "model")
    raise InputError(
        f"a model comes from a path, 'gymnasium:ID', an environment or a log, not {excerpt(source)}."
    )


@contextmanager
def _given(value: Any, key: str, model: Model, in_file: bool = True) -> Iterator[Any]:
    """Yield a table or a log, which `value` is or names. A fault in a table is put down to its source."""

    @contextmanager
    def blaming(name: str, table: Any) -> Iterator[Any]:
        try:
            yield table
        except InputError as error:
            raise (error if isinstance(table, Table) else InputError(f"{name}: {error}")) from None

    is_path = isinstance(value, os.PathLike) or (
        isinstance(value, str) and value.strip().lower() != "uniform"
    )
    if in_file and is_path:
        name = printable(value)
        with opened(value, (key,)) as document:
            if isinstance(document, Table) and key != "mu":
                raise InputError(f"{name}: {key} needs a list in a .json or .npz file, not a log.")
            with blaming(name, table_under(document, key, name)) as table:
                yield table
    else:
        with blaming(model.name, memory_table(value) if key == "mu" and is_log(value) else value) as table:
            yield table


def model_parts(document: Any, name: str) -> dict[str, Any]:
    """Return the arguments of `Model` for the contents of a model file."""
    if not isinstance(document, dict):
        raise InputError(
            f"{name}: a model is an object with keys such as P and d0, not {describe(document)}."
        )
    unknown = [str(key) for key in document if key not in KEYS + REMARKS]
    for key in unknown:
        # Passing over a misspelt key would change the answer.
        if hint := _meant(key.strip()[:100], set(KEYS) - set(document)):
            raise InputError(f"{name}: unknown key {excerpt(key)}.{hint}")
    notes = (f"Keys that a model does not have were ignored: {', '.join(map(excerpt, unknown[:10]))}.",)
    return {key: document.get(key) for key in KEYS} | {"name": name, "notes": notes if unknown else ()}


def _meant(key: str, absent: set[str]) -> str:
    structure = [known for known in _STRUCTURE if known in absent]
    # These keys are long enough to resemble foreign words, as layout does "about", so they must be nearer.
    near = [known for known in structure if key.lower().startswith(known)]
    near += get_close_matches(key.lower(), structure, n=1, cutoff=0.8)
    return f" Did you mean {near[0]!r}?" if near else suggestion(key, absent.intersection(_TABLES))
