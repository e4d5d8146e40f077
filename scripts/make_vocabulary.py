"""Write docs/vocabulary.md from the vocabulary itself: python scripts/make_vocabulary.py"""

from pathlib import Path

from fqi_verify.language.sorts import FORMS, NAMES
from fqi_verify.language.vocabulary import WORDS

PAGE = Path(__file__).parents[1] / "docs" / "vocabulary.md"

OPENING = """\
<!-- Made by scripts/make_vocabulary.py. Edit the vocabulary, not this page. -->
# Vocabulary

The sorts and names that a [claim](claims.md) can use. A name marked * also works on a second MDP, as in
`M.P` or `M.V(pi)`. A distribution of pairs is *admissible* if some sequence of policies has it at some step,
starting from `d0`.
"""


def table(title: str, heading: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"| {name} | {meaning} |" for name, meaning in rows]
    return "\n".join([f"## {title}", "", f"| {heading} | Meaning |", "|---|---|", *lines, ""])


def as_code(text: str) -> str:
    """Mark the signs that Markdown would take for emphasis or a column."""
    parts = text.split("`")
    parts[::2] = [part.replace("*", r"\*").replace("|", r"\|") for part in parts[::2]]
    return "`".join(parts)


def page() -> str:
    sorts = [(f"`{name}`", kind.meaning) for name, kind in NAMES.items()]
    tables = [table("Sorts", "Sort", [*sorts, *((f"`{form}`", meaning) for form, meaning in FORMS.items())])]
    for section in dict.fromkeys(word.section for word in WORDS if word.meaning):
        words = [word for word in WORDS if word.section == section and word.meaning]
        rows = [
            (
                "`" + word.signature.replace("), ", ")`, `") + "`" + r"\*" * word.per_model,
                as_code(word.meaning),
            )
            for word in words
        ]
        tables.append(table(section, "Name", rows))
    return "\n".join([OPENING, *tables])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
