"""From a file or an environment to a `Model`."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from fqi_verify.errors import InputError, suggestion
from fqi_verify.files import FilePath, excerpt, parse_json, printable, read_bytes, read_text
from fqi_verify.mdp.environments import PREFIX, TERMINAL_RULES, environment_parts
from fqi_verify.mdp.logs import frequencies
from fqi_verify.mdp.model import Model
from fqi_verify.mdp.numbers import (
    describe,
    flatten,
    is_list,
    namer,
    read_distribution,
    read_entries,
    read_indices,
)
from fqi_verify.mdp.rows import Rows, make_rows, read_dense_rows

KEYS = ("P", "transitions", "states", "actions", "d0", "mu", "gamma", "r", "F", "features")
REMARKS = ("name", "title", "description", "comment", "schema")
MAX_NESTING = 16
MAX_UNPACKED_BYTES = 2**30
MAX_ENTRIES = 2**25


def load_model(source: Any, *, mu: Any = None, gamma: Any = None, terminal: str = "absorb") -> Model:
    """Return the model in a `.json` or `.npz` file, or that of a tabular Gymnasium environment.

    `source` is a path, `"gymnasium:ID"` or an environment. `mu` replaces the model's data distribution with
    `"uniform"`, a table, a file that holds one, or a CSV file of logged transitions. `gamma` replaces its
    discount factor. `terminal` says what follows the end of an environment's episode: "absorb" or "reset".
    """
    if terminal not in TERMINAL_RULES:
        raise InputError(f"terminal is {excerpt(terminal)}, but needs to be absorb or reset.")
    if not isinstance(source, str | os.PathLike) or str(source).startswith(PREFIX):
        parts = environment_parts(source, terminal)
        if mu is None:
            parts |= {"mu": "uniform", "notes": (*parts["notes"], "No mu was given, so it is uniform.")}
    elif terminal != "absorb":
        raise InputError(f"{printable(source)}: only a Gymnasium environment has episodes that can be reset.")
    else:
        parts = model_parts(_read_document(source), printable(source))
    if gamma is not None:
        parts["gamma"] = gamma
    if isinstance(mu, os.PathLike) or (isinstance(mu, str) and mu.strip().lower() != "uniform"):
        parts["mu"] = None
        return _with_data(Model(**parts), mu)
    return Model(**parts if mu is None else parts | {"mu": mu})


def model_parts(document: Any, name: str) -> dict[str, Any]:
    """Return the arguments of `Model` for the contents of a model file."""
    if not isinstance(document, dict):
        raise InputError(
            f"{name}: a model is an object with keys such as P and d0, not {describe(document)}."
        )
    unknown = [key for key in document if key not in KEYS + REMARKS]
    for key in unknown:
        # Passing over a misspelt key would change the answer.
        if hint := suggestion(key.strip()[:100], set(KEYS) - set(document)):
            raise InputError(f"{name}: unknown key {excerpt(key)}.{hint}")
    notes = (f"Keys that a model does not have were ignored: {', '.join(map(excerpt, unknown[:10]))}.",)
    return {key: document.get(key) for key in KEYS} | {"name": name, "notes": notes if unknown else ()}


def _with_data(model: Model, path: FilePath) -> Model:
    name = printable(path)
    if Path(path).suffix.lower() in (".json", ".npz"):
        table = _read_table(path, "mu")
        try:
            if isinstance(table, str):
                return model.with_mu(table)
            mu = read_distribution(table, "mu", {"state": model.states, "action": model.actions})
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return model.with_mu(mu)
    mu, total = frequencies(read_text(path), name, model.states, model.actions)
    return model.with_mu(mu, f"mu is the frequency of each pair among the {total:,} transitions in {name}.")


def read_policy(policy: Any, model: Model) -> Rows:
    """Return a stationary policy from `policy[s]` or `policy[s][a]`, or from a file that holds either."""
    if isinstance(policy, Rows):
        return policy
    name = model.name
    if isinstance(policy, str | os.PathLike):
        name, policy = printable(policy), _read_table(policy, "policy")
    try:
        if not is_list(policy) or not len(policy) or is_list(policy[0]):
            return read_dense_rows(policy, "policy", {"state": model.states, "action": model.actions})[0]
        entries, shape = flatten(policy, "policy", {"state": model.states})
        place = namer("policy", ["state"], shape)
        actions = read_indices(entries, model.actions, "action", place)
        return make_rows(
            np.arange(model.states),
            actions,
            read_entries([1] * len(actions), place),
            len(actions),
            place,
            place,
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _read_table(path: FilePath, key: str) -> Any:
    """Return the table that a file holds, alone or under `key`."""
    document = _read_document(path)
    if isinstance(document, dict):
        if key not in document:
            raise InputError(
                f"{printable(path)}: the file needs to hold a table, alone or under the key {key}."
            )
        return document[key]
    return document


def _read_document(path: FilePath) -> Any:
    if Path(path).suffix.lower() == ".npz":
        return _read_arrays(path)
    return parse_json(read_text(path), printable(path), MAX_NESTING, spellings=True)


def _read_arrays(path: FilePath) -> dict[str, Any]:
    """Return the arrays of an `.npz` file. Sizes are checked first, and nothing is unpickled."""
    name, data, arrays = printable(path), read_bytes(path, MAX_UNPACKED_BYTES), {}
    place = name
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name}: the arrays unpack to more than the limit of {MAX_UNPACKED_BYTES:,} bytes."
                )
            for member in archive.infolist():
                key = member.filename.removesuffix(".npy")
                place = f"{name}, array {excerpt(key)}"
                if key in arrays:
                    raise InputError(f"{place}: the array appears twice.")
                arrays[key] = _read_array(archive, member, place) if key in (*KEYS, "policy") else None
    except InputError:
        raise
    except (
        Exception
    ) as error:  # zipfile, its decompressors and numpy's header parser each have their own errors.
        raise InputError(f"{place}: not a readable .npz file ({excerpt(str(error), 100)}).") from None
    return arrays


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, place: str) -> Any:
    npy = np.lib.format
    with archive.open(member) as stream:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(
                f"{place}: it holds Python objects, which are never unpickled. Save numbers, or text such "
                "as '1/3'; save a sparse P as transitions."
            )
        if dtype.kind not in "biufUS":
            raise InputError(f"{place}: its type is {excerpt(dtype)}, but needs to be real numbers or text.")
        if np.prod(shape, dtype=object) * max(dtype.itemsize, 1) > member.file_size:
            raise InputError(f"{place}: it holds fewer numbers than its shape {excerpt(shape)} says.")
        stream.seek(0)
        array = npy.read_array(stream, allow_pickle=False)
    if (np.count_nonzero(array) if member.filename == "P.npy" else array.size) > MAX_ENTRIES:
        raise InputError(f"{place}: it holds more numbers than the limit of {MAX_ENTRIES:,}.")
    return (array.astype(str) if dtype.kind == "S" else array)[()]
