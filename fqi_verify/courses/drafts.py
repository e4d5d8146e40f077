"""A first claim for a statement, from its formulas.

Its words are not understood. So unless they only join the formulas, the claim has a `todo`, and is refused.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from textwrap import wrap

from fqi_verify.errors import InputError
from fqi_verify.files import printable
from fqi_verify.language import Claim, translate
from fqi_verify.language.from_latex import Proposal, expanded, propose
from fqi_verify.texts.book import Book
from fqi_verify.texts.formulas import MAX_QUOTE, Formula, split
from fqi_verify.texts.pages import Passage

# The nouns that give the sort of the names after them.
_NOUNS = {
    r"(?:action-value|Q-)\s*functions?": "QFunction",
    r"value functions?": "VFunction",
    r"polic(?:y|ies)": "Policy",
    r"states?": "S",
    r"actions?": "A",
    r"(?:real numbers?|reals?|numbers?)": "Real",
}
_SPACES = {
    "S": "S",
    "A": "A",
    "R": "Real",
    "N": "Nat",
    "R^S": "VFunction",
    r"R^S\timesA": "QFunction",
    r"S\toR": "VFunction",
    r"S\timesA\toR": "QFunction",
    r"S\toA": "S -> A",
    r"S\to\Delta(A)": "Policy",
    r"\Delta(S)": "StateDist",
    r"\Delta(S\timesA)": "PairDist",
}
_SEQUENCE = re.compile(r"(?:\\\{|\()\s*(.+?)_\{?([a-z])\}?\s*(?:\\\}|\))_\{?\2\b[^,]*")
_NOUN = re.compile(rf"\b(?:{'|'.join(f'({noun})' for noun in _NOUNS)})\s*$", re.IGNORECASE)
_NOUN_AFTER = re.compile(
    rf"\s*(?:be|are|is) (?:an? |any |two )?(?:memoryless |stationary )?"
    rf"(?:{'|'.join(f'({x})' for x in _NOUNS)})\b"
)
_GREEDY = re.compile(r"\s*(?:is|be) greedy (?:for|with respect to|w\.r\.t\.)\s*")
_SUPPOSING = re.compile(r"\b(?:if|suppose|assume|let|for|given|whenever|where|with|provided|that)\b", re.I)
_CUES = re.compile(
    rf"\b(?:then|thus|hence)\b|\bwe have(?: that)?|\bit holds that|[.,:;](?=\s|$)|{_SUPPOSING.pattern}", re.I
)
_FOR_EVERY = re.compile(r"\s*,?\s*(?:holds )?for (?:all|every|each|any)(?: state| action)?\s*")
_JOINING = re.compile(
    r"for|all|any|every|each|two|both|and|if|suppose|assume|that|such|let|be|then|we|have|it|holds", re.I
)
_QUANTIFIED = re.compile(
    r"(?is)\b(?:if|suppose|assume|such|satisf\w+)\b(?:(?!\bthen\b).)*\b(?:all|any|every|each)\b"
)
_WIDTH = 108


def drafts(book: Book, passages: Iterable[Passage], taken: Collection[str]) -> Iterator[str]:
    """The TOML of a claim for each passage, under a name that is not `taken`."""
    names = set(taken)
    for passage in passages:
        stem = "_".join(re.findall(r"[a-z0-9]+", passage.label.lower()))[:60]
        stem = stem if stem[:1].isalpha() and stem not in ("setting", "import") else f"{passage.kind}_{stem}"
        name, copies = stem, 1
        while name in names:
            name, copies = f"{stem}_{copies + 1}", copies + 1
        names.add(name)
        yield _Draft(book, passage).written(name)


@dataclass
class _Draft:
    book: Book
    passage: Passage
    given: dict[str, str] = field(default_factory=dict)
    assume: list[str] = field(default_factory=list)
    show: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    guesses: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._body = re.sub(r"\\label\{[^{}]*\}|\{#eq-[^{}]*\}", "", self.passage.body[:MAX_QUOTE])
        pieces = list(split(self._body, is_tex=self.passage.is_tex))
        self._words = [piece for piece in pieces if isinstance(piece, str)]  # one more than the formulas
        self._formulas = [piece.latex for piece in pieces if isinstance(piece, Formula)]
        latex = " ".join(self._formulas)
        has_steps = re.search(r"(?<![\\a-zA-Z])H(?![a-zA-Z])|_\{?h\b", latex)
        self.mdp = "episodic" if has_steps and not re.search(r"\\gamma|γ", latex) else "discounted"
        self._declare()
        self._declared = set(self.given)
        self._done: list[tuple[str, tuple[str, ...]]] = []  # each formula, and what it was read as
        self._read()

    def _declare(self) -> None:
        """Give a sort to each name that follows a noun, as in "for policies $p$ and $q$"."""
        sort = ""
        for i, latex in enumerate(self._formulas):
            if noun := _NOUN.search(self._words[i]):
                sort = self._sort(noun)
            elif self._words[i].strip() not in (",", "and", ", and"):
                sort = ""
            names = [self._name(each) for each in latex.split(",")]
            if all(names) and not sort and (later := _NOUN_AFTER.match(self._words[i + 1])):
                self.given.update(dict.fromkeys(names, self._sort(later)))
                self._words[i + 1] = self._words[i + 1][later.end() :]
            elif sort and all(names):
                self.given.update(dict.fromkeys(names, sort))
                self._words[i] = self._words[i][: noun.start()] if noun else self._words[i]

    def _sort(self, noun: re.Match[str]) -> str:
        sort = list(_NOUNS.values())[(noun.lastindex or 1) - 1]
        return f"Seq[{sort}]" if sort == "Policy" and self.mdp == "episodic" else sort

    def _name(self, latex: str) -> str:
        """The name of a variable that stands alone, or nothing."""
        with suppress(InputError, ValueError):
            found = propose(latex, self._macros(latex), {}, self.mdp)
            if not found.is_statement and list(found.plain) == list(found.given):
                return found.plain[0]
        return ""

    def _macros(self, latex: str) -> list[str]:
        return self.book.macros([latex], self.passage.file, self.passage.end)

    def _read(self) -> None:
        is_supposed = False
        names = [[self._name(each) for each in latex.split(",")] for latex in self._formulas]
        is_used = False
        for i, latex in enumerate(self._formulas):
            if i and is_supposed and self._is_greedy(names[i - 1], i):
                self._words[i], is_used = "", True
            for cue in _CUES.findall(self._words[i]):
                is_supposed = bool(_SUPPOSING.fullmatch(cue)) or (
                    is_supposed and cue == "," and self._then(i)
                )
            if is_used or all(names[i]):
                is_used = False
            elif _SEQUENCE.fullmatch(latex):  # It names a sequence, and the words say the rest.
                self.words.append(latex)
            elif not (is_used := is_supposed and self._is_for_every(i)):
                self._add(latex, self.assume if is_supposed else self.show)
            is_supposed &= not latex.endswith((".", r".\end{equation}"))
        self.words += [x for x in re.findall(r"[^\W_]+", " ".join(self._words)) if not _JOINING.fullmatch(x)]

    def _is_greedy(self, before: list[str], i: int) -> bool:
        """Assume that a policy is greedy for the formula at i, if the words between them say so."""
        if not (_GREEDY.fullmatch(self._words[i]) and len(before) == 1 and before[0]):
            return False
        with suppress(InputError, ValueError):
            given = {before[0]: "Policy"} | self.given
            found = self._proposed(self._formulas[i], given)
            for q in (found.plain[0], f"r + gamma * (P @ {found.plain[0]})"):
                with suppress(InputError):
                    translate(Claim(given=found.given, show=f"is_greedy({before[0]}, {q})", mdp=self.mdp))
                    self._keep(self._formulas[i], found)
                    self.assume.append(f"is_greedy({before[0]}, {q})")
                    return True
        return False

    def _is_for_every(self, i: int) -> bool:
        """Assume the formula at i together with the words "for every" and the next one, if those follow."""
        if not (self._formulas[i + 1 :] and _FOR_EVERY.fullmatch(self._words[i + 1])):
            return False
        with suppress(InputError, ValueError):
            latex = rf"{self._formulas[i]} \quad \forall {self._formulas[i + 1]}"
            self._keep(latex, found := self._proposed(latex, self.given))
            self.assume += found.plain
            self._words[i + 1] = ""
            return True
        return False

    def _then(self, i: int) -> bool:
        """Whether the conclusion is still to be announced."""
        return bool(re.search(r"\bthen\b", " ".join(self._words[i:]), re.IGNORECASE))

    def _proposed(self, latex: str, given: Mapping[str, str]) -> Proposal:
        return propose(latex, self._macros(latex), given, self.mdp)

    def _fitted(self, latex: str) -> Proposal:
        """A sort that was guessed gives way, if the earlier formulas read the same without it."""
        try:
            return self._proposed(latex, self.given)
        except InputError:
            guessed = [x for x in self.given if x not in self._declared and x.partition("_")[0] in latex]
            for freed in [*([x] for x in guessed), *[guessed] * bool(guessed[1:])]:
                with suppress(InputError):
                    found = self._proposed(latex, {x: y for x, y in self.given.items() if x not in freed})
                    given = {**found.given, **self.given, **found.given}
                    if all(self._proposed(x, given).plain == plain for x, plain in self._done):
                        return replace(found, given=given)
            raise

    def _keep(self, latex: str, found: Proposal) -> None:
        self.given = dict(found.given)
        self.guesses |= dict.fromkeys(found.guesses)
        self._done.append((latex, found.plain))

    def _add(self, latex: str, formulas: list[str]) -> None:
        if formulas is self.assume and self._is_declaration(latex):
            return
        try:
            found = self._fitted(latex)
        except (InputError, ValueError) as error:
            self.unread += [f"not read: ${latex}$", str(error).strip().rpartition("\n")[2]]
            return
        if found.is_statement:
            self._keep(latex, found)
            formulas += found.plain
        else:  # Only the words round it say something of it.
            self.words.append(latex)

    def _is_declaration(self, latex: str) -> bool:
        """Give its sort to each new name of a hypothesis such as `s \\in \\mathcal{S}`, or `f: S \\to R`."""
        with suppress(InputError, ValueError):
            listed, space = re.split(r"\\in(?![a-z])|\\colon|:", expanded(latex, self._macros(latex)))
            names = [self._name(each) for each in listed.split(",")]
            sort = _SPACES.get(re.sub(r"\\math[a-z]+|[{}\s.,]", "", space).replace(r"\rightarrow", r"\to"))
            if sort and all(name and self.given.get(name, sort) == sort for name in names):
                self.given.update(dict.fromkeys(names, sort))
                self._declared.update(names)
                return True
        return False

    def _holes(self) -> Iterator[str]:
        if count := len(self.unread) // 2:
            yield f"state the formula{'s' * (count > 1)} that could not be read"
        yield from (f"confirm that {guess}" for guess in self.guesses)
        if _QUANTIFIED.search(" ".join(self._words)):
            yield "put all(... for ...) round each hypothesis that holds for every value of a name"
        if self.words or self.passage.body[MAX_QUOTE:]:
            yield "add what the statement says in words"
        if not self.show:
            yield "write its conclusion in `show`"
            return
        try:
            translate(Claim(given=self.given, assume=self.assume, show=self._conclusion, mdp=self.mdp))
        except InputError as error:
            yield "mend this: " + str(error).rpartition("\n")[2].rstrip(".")

    @property
    def _conclusion(self) -> str:
        return " and ".join(f"({x})" if self.show[1:] and " or " in x else x for x in self.show)

    def written(self, name: str) -> str:
        passage = self.passage
        heading = f"{passage.kind.title()}{f' ({passage.title})' * bool(passage.title)}, {passage.place}"
        lines = [*_comment(heading), *_comment(self._body, "#   "), f"[{name}]"]
        lines.append(f"states = {_quoted(self.book.references[passage])}")
        lines += [f"mdp = {_quoted(self.mdp)}"] * (self.mdp != "discounted")
        given = ", ".join(f"{x if x.isascii() else _quoted(x)} = {_quoted(y)}" for x, y in self.given.items())
        guessed = ", ".join(name for name in self.given if name not in self._declared)
        lines += [f"given = {{ {given} }}" + f"  # guessed: {guessed}" * bool(guessed)] * bool(given)
        lines += [f"assume = [{', '.join(map(_quoted, self.assume))}]"] * bool(self.assume)
        lines.append(f"show = {_quoted(self._conclusion)}")
        lines += (f"# {printable(' '.join(line.split()))}" for line in self.unread)
        if holes := "; ".join(self._holes()):
            lines.append(f"todo = {_quoted(holes)}")
        return "\n".join(lines)


def _comment(text: str, margin: str = "# ") -> list[str]:
    return [margin + printable(line) for line in wrap(" ".join(text.split()), _WIDTH, break_long_words=False)]


def _quoted(text: str) -> str:
    """JSON's strings are TOML's."""
    return json.dumps(printable(text), ensure_ascii=False)
