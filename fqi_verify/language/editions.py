"""The editions of the language. Claims are read in the latest, and a certificate in the one that it names.

The first edition guessed where a formula could mean two things, and later ones refuse to. Before the
third, the M of norm(u, M) was always a distribution. Before the fourth, a hint that used the model could make
a number of the claim its bound, and so positive, and the terms of a sum in a uniform law came in any order.
"""

from dataclasses import dataclass, field

FIRST, WITH_MATRICES, WITH_INERT_HINTS, LATEST = 1, 3, 4, 4


@dataclass
class Edition:
    """`notes` collects what a reader of the claim should be told about how it was read."""

    number: int = LATEST
    notes: dict[str, None] = field(default_factory=dict)

    @property
    def has_matrices(self) -> bool:
        return self.number >= WITH_MATRICES

    def note(self, text: str) -> None:
        self.notes[text] = None

    def guesses(self, meaning: str) -> bool:
        """Whether to read a doubtful formula as the first edition did, which is noted as `meaning`."""
        if self.number == FIRST:
            self.note(meaning)
        return self.number == FIRST
