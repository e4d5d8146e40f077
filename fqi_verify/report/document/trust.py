"""What a reader must trust to believe a report, and what it was made with."""

import inspect
from collections.abc import Callable, Mapping
from importlib.metadata import version
from platform import python_version
from typing import Any

from fqi_verify.kernel.axioms import AXIOMS
from fqi_verify.language.meanings.symbols import FACTS
from fqi_verify.report.document import blocks as b
from fqi_verify.settings import Settings

_PACKAGES = ("fqi-verify", "z3-solver", "sympy", "python-flint", "numpy")
_MEANINGS = {
    "proved": "The kernel holds a theorem that is exactly this statement, for all sizes. This trusts the "
    "kernel with its axioms, the translation of formulas into its terms, and sympy's polynomial rings.",
    "proved-if": "The kernel holds that theorem with claims as hypotheses that the text cites without proof.",
    "refuted": "An instance meets the hypotheses and breaks the conclusion, in exact or interval arithmetic. "
    "This trusts the same translation, the exact evaluator, and FLINT.",
    "not-refuted": "Neither was found. That is no evidence of a proof.",
    "vacuous": "The hypotheses are proved to contradict each other.",
    "ill-defined": "An instance meets the hypotheses and leaves the conclusion without a value.",
}


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": python_version()}


def axioms() -> dict[str, str]:
    return _in_words(AXIOMS)


def facts() -> dict[str, str]:
    """What is assumed of the names that are characterised instead of defined."""
    return {name.removeprefix("@"): words for name, words in _in_words(FACTS).items()}


def made_with(settings: Settings) -> str:
    options = f"seed {settings.seed} and effort\xa0{settings.effort:g}"
    return f"Checked by fqi-verify {version('fqi-verify')}, with {options}."


def trust(settings: Settings) -> b.Section:
    def listed(title: str, entries: Mapping[str, str]) -> b.Details:
        rows: list[list[b.Text]] = [[b.Code(name), words] for name, words in entries.items()]
        return b.Details(title.format(len(rows)), [b.Table(["Name", ""], rows, prose=(1,))])

    made = ", ".join(f"{name} {number}" for name, number in versions().items())
    blocks: list[b.Block] = [
        b.Paragraph(
            "States and actions are finite in number, and the discount is below 1. The search, the automatic "
            "prover and all floating-point arithmetic only propose, so none of them is trusted."
        ),
        b.Table(
            ["Verdict", "Meaning"], [[b.Badge(verdict), words] for verdict, words in _MEANINGS.items()], (1,)
        ),
        listed("The {} axioms of the kernel", axioms()),
        listed("The {} facts that characterise names of the vocabulary", facts()),
        b.Paragraph(f"Versions: {made}. Seed {settings.seed}, effort {settings.effort:g}.", "note"),
    ]
    return b.Section("trust", "What is trusted", blocks)


def _in_words(statements: Mapping[str, Callable[..., Any]]) -> dict[str, str]:
    docstrings = {name: inspect.getdoc(statement) or "" for name, statement in statements.items()}
    return {name: " ".join(text.partition("\n\n")[0].split()) for name, text in docstrings.items()}
