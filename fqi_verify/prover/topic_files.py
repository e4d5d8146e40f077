"""The file of a topic. Its names, its tags and its digests are read off the text, with no parsing."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from fqi_verify.language import Claim, load_claims
from fqi_verify.prover import stored


@dataclass(frozen=True)
class TopicFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def is_claim_file(self) -> bool:
        return self.path.suffix == ".toml"

    @cached_property
    def _text(self) -> str:
        return self.path.read_text("utf-8")

    @property
    def title(self) -> str:
        return self._text.partition("\n")[0].strip('#" ').split(". ")[0].rstrip(".")

    @cached_property
    def tags(self) -> frozenset[str]:
        """From the line "# Tried with: ...": the words of a claim for which its results are tried unasked."""
        line = re.search(r"^# Tried with: (.*)", self._text, re.MULTILINE)
        return frozenset(line[1].replace(",", " ").split() if line else ())

    @cached_property
    def factors(self) -> tuple[int, ...]:
        """From the line "# Products of: 1, 2, 4": the numbers of factors for which proofs are stored."""
        line = re.search(r"^# Products of: (.*)", self._text, re.MULTILINE)
        return tuple(map(int, re.findall(r"\d+", line[1]))) if line else (1, 2)

    @property
    def proofs(self) -> Path:
        return self.path.parent / "proofs" / f"{self.name}.proofs"

    @cached_property
    def records(self) -> dict[str, list[stored.Record]]:
        return stored.read(self.proofs)

    @cached_property
    def claims(self) -> dict[str, Claim]:
        return {claim.name: claim for claim in load_claims(self.path)}

    @cached_property
    def _tables(self) -> dict[str, str]:
        """The lines under each top-level name, without comments."""
        preamble, *rest = re.split(
            r"^\[\[?(\w+)", re.sub(r"(?m)^(#.*)?\n", "", self._text), flags=re.MULTILINE
        )
        found = {"import": preamble, "setting": ""}
        for name, lines in zip(rest[::2], rest[1::2], strict=True):
            found[name] = found.get(name, "") + lines
        return found

    @cached_property
    def _settings(self) -> str:
        imported = sorted(self.below.values(), key=lambda file: file.name)
        return "".join(file._tables["setting"] for file in (self, *imported))

    @cached_property
    def below(self) -> dict[Path, TopicFile]:
        """The files that it imports, directly or not."""
        imported = (_at(self.path.parent / name) for name in re.findall(r'"(.*?)"', self._tables["import"]))
        return {each.path: each for file in imported for each in (file, *file.below.values())}

    def summary(self, name: str) -> str:
        """The title of a claim. Only its line is parsed."""
        line = re.search(r'^title = ".+"$', self._tables[name], re.MULTILINE)
        return str(tomllib.loads(line[0])["title"]) if line else self.claims[name].title

    def digest(self, name: str) -> str:
        """Of all the text that decides what a claim says."""
        return stored.digest(self._settings + self._tables[name])

    @cached_property
    def names(self) -> list[str]:
        header = r"^\[(\w+)\]" if self.is_claim_file else r"^@Result\ndef (\w+)"
        return re.findall(header, self._text, re.MULTILINE)


_at = cache(TopicFile)
