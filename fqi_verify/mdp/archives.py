"""The arrays of an `.npz` file. Sizes are checked first, and nothing is unpickled."""

import io
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from fqi_verify.errors import InputError
from fqi_verify.files import FilePath, excerpt, printable, read_bytes
from fqi_verify.mdp.numbers import Array

MAX_UNPACKED_BYTES = 2**30
MAX_ENTRIES = 2**25


class Archive:
    def __init__(self, path: FilePath) -> None:
        self.name = printable(os.fspath(path))
        source = path if os.path.isfile(path) else io.BytesIO(read_bytes(path, MAX_UNPACKED_BYTES))
        with self._reading(None):
            self._zip = zipfile.ZipFile(source)
        self.members: dict[str, zipfile.ZipInfo] = {}
        for member in self._zip.infolist():
            key = member.filename.removesuffix(".npy")
            if self.members.setdefault(key, member) is not member:
                raise InputError(f"{self._place(key)}: the array appears twice.")

    def close(self) -> None:
        self._zip.close()

    def _place(self, key: str | None) -> str:
        return self.name if key is None else f"{self.name}, array {excerpt(key)}"

    @contextmanager
    def _reading(self, key: str | None) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        # zipfile, its decompressors and numpy's header parser each have their own errors.
        except Exception as error:
            cause = excerpt(str(error), 100)
            raise InputError(f"{self._place(key)}: not a readable .npz file ({cause}).") from None

    def _opened(self, key: str) -> tuple[IO[bytes], tuple[int, ...], Any]:
        """Return a stream at the first entry of an array, with its shape and type."""
        npy, stream = np.lib.format, self._zip.open(self.members[key])
        header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(stream)
        return stream, shape, dtype

    def shape(self, key: str) -> tuple[int, ...]:
        with self._reading(key):
            return self._opened(key)[1]

    def _checked(self, key: str) -> tuple[IO[bytes], tuple[int, ...], Any]:
        place, (stream, shape, dtype) = self._place(key), self._opened(key)
        if dtype.hasobject:
            raise InputError(
                f"{place}: it holds Python objects, which are never unpickled. Save numbers, or text such "
                "as '1/3'; save a sparse P as transitions."
            )
        if dtype.kind not in "biufUS":
            raise InputError(f"{place}: its type is {excerpt(dtype)}, but needs to be real numbers or text.")
        if math.prod(shape) * max(dtype.itemsize, 1) > self.members[key].file_size:
            raise InputError(f"{place}: it holds fewer numbers than its shape {excerpt(shape)} says.")
        return stream, shape, dtype

    def document(self, keys: tuple[str, ...]) -> dict[str, Any]:
        """Return the arrays that are among `keys`, and None for each of the others."""
        if sum(member.file_size for member in self.members.values()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name}: the arrays unpack to more than the limit of {MAX_UNPACKED_BYTES:,} bytes."
            )
        return {key: self._whole(key) if key in keys else None for key in self.members}

    def _whole(self, key: str) -> Any:
        with self._reading(key):
            stream, _, dtype = self._checked(key)
            stream.seek(0)
            array = np.lib.format.read_array(stream, allow_pickle=False)
            by_move = key in ("P", "r", "R") and dtype.kind not in "US"
            if (np.count_nonzero(array) if by_move else array.size) > MAX_ENTRIES:
                raise InputError(
                    f"{self._place(key)}: it holds more numbers than the limit of {MAX_ENTRIES:,}."
                )
            return (array.astype(str) if dtype.kind == "S" else array)[()]

    def pieces(self, key: str) -> "Pieces":
        with self._reading(key):
            stream, _, dtype = self._checked(key)
        return Pieces(self, key, stream, dtype)


class Pieces:
    """One array of an archive, read from its start a piece at a time."""

    def __init__(self, archive: Archive, key: str, stream: IO[bytes], dtype: Any) -> None:
        self._archive, self._key, self._stream, self._dtype = archive, key, stream, dtype

    def __call__(self, count: int) -> Array:
        with self._archive._reading(self._key):
            if count * self._dtype.itemsize > MAX_UNPACKED_BYTES:
                raise ValueError("its entries are too long")
            return np.frombuffer(self._stream.read(count * self._dtype.itemsize), self._dtype)
