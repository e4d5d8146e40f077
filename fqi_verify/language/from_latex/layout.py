"""From tokens to the row of atoms that they print."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from fqi_verify.language.from_latex import remarks, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, is_term_boundary, positions
from fqi_verify.language.from_latex.faults import Ambiguous, Fault
from fqi_verify.language.from_latex.symbols import BARS, BRACKETS, BREAK, GAP
from fqi_verify.language.from_latex.tokens import Stream, Token, joined
from fqi_verify.language.latex.names import GREEK

MAX_DEPTH = 30

_LETTERS = {*GREEK.values(), r"\vartheta", r"\varrho", r"\varsigma", r"\varpi", r"\Upsilon", r"\ell"}
_SIZE = re.compile(r"\\(?:m?(left|right)|middle|[bB]igg?([lrm]?))")
_DOLLARS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_PAIRS = {("<", "="): r"\le", (">", "="): r"\ge", (":", "="): "=", ("=", ":"): "="}
_PAIRS |= {(r"\not", "="): r"\ne", (r"\not", r"\in"): r"\notin", ("=", "="): "="}
_FIXED = {left: bar for bar, left in BARS.items()}


def laid_out(tokens: Sequence[Token]) -> Row:
    return _Layout(_without_dollars(tokens), 0).row()


def _without_dollars(tokens: Sequence[Token]) -> list[Token]:
    """Words between two formulas become text."""
    if not tokens or tokens[0].text not in _DOLLARS:
        return list(tokens)
    kept: list[Token] = []
    opener, depth = None, 0
    for token in tokens:
        if opener and not depth and token.text == _DOLLARS[opener.text]:
            kept += [replace(token, text=text) for text in (r"\text", "{")]
            opener = None
        elif not opener and token.text in _DOLLARS:
            kept += [replace(token, text=text) for text in ("}", GAP)] * bool(kept)
            opener = token
        else:
            depth += (token.text == "{") - (token.text == "}")
            kept.append(token)
    if opener:
        raise Fault("a brace is not matched." if depth else f"this {opener.text} is not closed.", opener)
    return [*kept, replace(tokens[-1], text="}")]


def _atom(shape: Shape, text: str, token: Token, *parts: Row) -> Atom:
    end = max([token.end, *(atom.end for part in parts for atom in part[-1:])])
    return Atom(shape, text, token.start, end, parts, is_spaced=token.is_spaced)


class _Layout:
    """Scripts are first hung on single signs, and a closing bracket then hands its own to the pair."""

    def __init__(self, tokens: Sequence[Token], depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _too_deep(*tokens[:1])
        self.stream, self.depth = Stream(tokens), depth
        self.atoms: list[Atom] = []
        self.owned: Atom | None = None  # the latest argument of a command that is not known

    def row(self) -> Row:
        return _finished(self.loose(), self.depth)

    def loose(self) -> Row:
        while self.stream:
            self._add(self.stream.take())
        return tuple(self.atoms)

    def _inner(self, tokens: Sequence[Token]) -> "_Layout":
        return _Layout(tokens, self.depth + 1)

    def _argument(self, owner: Token) -> Row:
        tokens = self.stream.argument(owner)
        # In x_\mathrm{a} and \hat\mathcal{T}, the argument takes one of its own.
        name = tokens[0].text if len(tokens) == 1 else ""
        if name in (*symbols.FONTS, *symbols.UPRIGHT, *symbols.TEXT, *symbols.ACCENTS):
            tokens += self._braced(tokens[0])
        elif symbols.SAME.get(name, name) == r"\frac":
            tokens += [*self._braced(tokens[0]), *self._braced(tokens[0])]
        row = self._inner(tokens).row()
        is_cut = name.isdigit() and self.stream.next.isdigit() and owner.text in "^_"
        if is_cut and not (digit := self.stream.take()).is_spaced:
            raise Ambiguous("only the first digit is in the script. Put all of it in braces.", owner, digit)
        self.stream.put([digit] if is_cut else [])
        return row

    def _braced(self, owner: Token) -> list[Token]:
        return [replace(owner, text="{"), *self.stream.argument(owner), replace(owner, text="}")]

    def _add(self, token: Token) -> None:
        text = symbols.SAME.get(token.text, token.text)
        if text in symbols.SILENT:
            self.stream.put([replace(self.stream.take(), is_spaced=True)] if self.stream else [])
        elif text in symbols.SILENT_WITH_ARGUMENT:
            self.stream.takes("*")
            if remarks.is_conditional_tag(joined(self.stream.argument(token))) and text == r"\tag":
                raise Fault("this tag is a condition. Put it in `assume`.", token)
        elif text in ("^", "_"):
            self._script(token, self._argument(token))
        elif text == "'" and self.atoms and self.atoms[-1].sign not in ("'", "*"):
            self._script(replace(token, text="^"), (_atom(Shape.SIGN, text, token),))
        elif text == "{":
            self.stream.put([token])
            tokens = self.stream.argument(token)
            if tokens and self._wants_argument():
                self.atoms.append(_atom(Shape.BRACKET, "(", token, self._inner(tokens).row()))
                self.owned = self.atoms[-1]
            else:
                self._group(token, tokens)
        elif size := _SIZE.fullmatch(text):
            self._sized(token, (size[1] or size[2] or "m" * (text == r"\middle"))[:1])
        elif text.startswith("\\"):
            self._command(replace(token, text=text))
        else:
            self._character(replace(token, text=text))

    def _wants_argument(self) -> bool:
        """After a command that only `notation` can explain, braces hold an argument."""
        last = self.atoms[-1] if self.atoms else None
        is_command = last and re.fullmatch(r"\\[A-Za-z]+", last.sign) and not last.is_operator
        return bool(last and (last is self.owned or (is_command and last.sign not in symbols.KNOWN)))

    def _character(self, token: Token) -> None:
        text = token.text
        if text == "}":
            raise Fault("this } closes nothing.", token)
        if text == symbols.HOLE and self.stream.next.isdigit():
            self.atoms.append(_atom(Shape.HOLE, self.stream.take().text, token))
        elif re.fullmatch("[0-9]", text) or (text == "." and re.fullmatch("[0-9]", self.stream.next)):
            self._number(token)
        elif text.isascii():
            self._push(_atom(Shape.LETTER if text.isalpha() else Shape.SIGN, text, token))
        elif (kind := unicodedata.decomposition(text).split(" ")[0]) in ("<super>", "<sub>"):
            raise Fault(f"write a script with {'^' if kind == '<super>' else '_'} in LaTeX.", token)
        else:
            self._push(_atom(Shape.SIGN, text, token))

    def _number(self, token: Token) -> None:
        digits = [token]
        while re.fullmatch("[0-9.]", self.stream.next):
            digits.append(self.stream.take())
            is_stop = digits[-1].text == "." and not self.stream.next.isdigit()
            if digits[-1].is_spaced or is_stop:
                self.stream.put([digits.pop()])
                break
        self.atoms.append(replace(_atom(Shape.NUMBER, joined(digits), token), end=digits[-1].end))

    def _push(self, atom: Atom) -> None:
        last = self.atoms[-1] if self.atoms and self.atoms[-1].is_bare else atom
        if last is not atom and (both := _PAIRS.get((last.sign, atom.sign))):
            self.atoms[-1] = replace(last, text=both, end=atom.end)
        elif last is not atom and last.sign == atom.sign == "|" and last.end == atom.start:
            self.atoms[-1] = replace(last, text="||", end=atom.end)
        elif last is not atom and (last.sign, atom.sign) == ("!", "=") and last.end == atom.start:
            raise Ambiguous(r"this could be a factorial, or \ne. Write \ne, or a space before =.", last, atom)
        elif last.text == "arg" and atom.text in ("max", "min"):
            self.atoms[-1] = replace(atom, text="arg" + atom.text, start=last.start)
        else:
            self.atoms.append(atom)

    def _sized(self, token: Token, side: str) -> None:
        if not self.stream:
            raise Fault(f"{token.text} lacks a bracket.", token)
        bracket = self.stream.take()
        text = symbols.SAME.get(bracket.text, bracket.text)
        text = {"<": r"\langle", ">": r"\rangle"}.get(text, text)
        if text in BARS and side:
            text = {"l": BARS[text], "r": BRACKETS[BARS[text]], "m": r"\mid" if text == "|" else text}[side]
        if text != ".":
            self._add(Token(text, token.start, bracket.end, True))

    def _command(self, token: Token) -> None:
        text = token.text
        if text in _LETTERS:
            self._push(_atom(Shape.LETTER, text, token))
        elif text in symbols.FUNCTIONS:
            self._push(_atom(Shape.WORD, text[1:], token))
        elif text in (r"\frac", r"\binom"):
            self._push(_atom(Shape.STACK, text, token, self._argument(token), self._argument(token)))
        elif text == r"\sqrt":
            degree = [self._inner(option).row()] if (option := self.stream.option()) else []
            self._push(_atom(Shape.STACK, text, token, self._argument(token), *degree))
        elif text in symbols.ACCENTS:
            self._accent(token, self._argument(token))
        elif text in symbols.TEXT or text in symbols.UPRIGHT or text in symbols.FONTS:
            self.stream.takes("*")
            rest = self.stream.rest() if text in symbols.SWITCHES else self.stream.argument(token)
            (self._text if text in symbols.TEXT else self._lettered)(token, rest)
        elif text in symbols.REMARKED:
            self._remarked(token, self.stream.argument(token), self.stream.argument(token))
        elif text in symbols.TRANSPARENT or text == r"\substack":
            tokens = self.stream.argument(token)
            self._group(token, [replace(t, text=",") if t.text == BREAK else t for t in tokens])
        elif text in symbols.BRACED:
            self._group(token, self.stream.argument(token))
            if self.stream.takes("^" if text == r"\overbrace" else "_"):
                self._skip_remark(token)
        elif text in (r"\begin", r"\end"):
            self._environment(token, joined(self.stream.argument(token)).rstrip("*"))
        else:
            if text == BREAK and (option := self.stream.option()) is not None:
                is_length = re.fullmatch(r"-?[\d.]+ ?(pt|mm|cm|em|ex|in)", joined(option))
                self.stream.put([] if is_length else [replace(token, text="["), *option, Token("]", 0, 0)])
            self._push(_atom(Shape.SIGN, text, token))

    def _skip_remark(self, owner: Token) -> None:
        remark = self.stream.argument(owner)
        if len(remark) == 1 and remark[0].text in (*symbols.TEXT, *symbols.UPRIGHT):
            self.stream.argument(owner)

    def _remarked(self, token: Token, remark: list[Token], body: list[Token]) -> None:
        atoms = self._inner(body).loose()
        if "color" in token.text:
            self._group(token, body)
        elif (
            token.text == r"\underset" and len(atoms) == 1 and (atoms[0].is_operator or atoms[0].text == "E")
        ):
            self.atoms += atoms
            self._script(replace(token, text="_"), self._inner(remark).row())
        elif len(atoms) == 1 and atoms[0].sign in (*symbols.COMPARISONS, r"\implies", r"\iff"):
            if remarks.changes_relation(joined(remark)):
                raise Fault("this remark changes what the relation means.", token, *atoms)
            self.atoms += atoms
        else:
            raise Fault(f"{token.text} is read round a relation only, or under an operator.", token)

    def _group(self, token: Token, tokens: Sequence[Token]) -> None:
        atoms = self._inner(tokens).loose()
        if len(atoms) == 1 and atoms[0].is_bare:
            self._push(replace(atoms[0], is_spaced=True))
        elif atoms and atoms[0].sign in symbols.INFIX and len(atoms) == 1:
            self.atoms += atoms
        elif atoms or self.stream.next in ("^", "_"):
            self.atoms.append(_atom(Shape.BRACES, "{", token, atoms))

    def _accent(self, token: Token, row: Row) -> None:
        if len(row) != 1 or not (row[0].is_symbol or row[0].shape is Shape.HOLE):
            raise Fault("an accent is read on one symbol only.", token, *row)
        marks = (symbols.ACCENTS[token.text], *row[0].marks)
        self.atoms.append(replace(row[0], marks=marks, start=token.start, is_spaced=True))

    def _lettered(self, token: Token, tokens: list[Token]) -> None:
        """Several letters in one font are a word."""
        font = symbols.FONTS.get(token.text, "").replace(r"\mathrm", "")
        kept = [t for t in tokens if t.text not in symbols.SILENT]
        word = "".join(t.text for t in kept).replace(r"\_", "_")
        is_word = re.fullmatch(r"[A-Za-z](\w|-(?=[a-z]{2}))+", word, re.ASCII)
        if is_word and not any(t.text == "_" for t in kept):
            return self._text(token, [replace(t, is_spaced=False) for t in kept])
        atoms = self._inner(tokens).loose()
        for atom in atoms:
            is_set = atom.shape in (Shape.LETTER, Shape.HOLE) or atom.text == "1"
            self._push(replace(atom, font=font or atom.font, start=token.start) if is_set else atom)
        return None

    def _text(self, token: Token, tokens: list[Token]) -> None:
        end = max(t.end for t in (token, *tokens))
        is_remark = re.match(r"\(|(by|since|because|from|using)\b", joined(tokens))
        if any(t.text == "$" for t in tokens) and not is_remark:
            return self._mixed(token, tokens)
        kept = [replace(t, text=" ") if t.text in symbols.SILENT else t for t in tokens]
        words = " ".join(joined(kept).replace(r"\_", "_").split())
        before, words, after = re.fullmatch(r"([,;]?) ?(.*?) ?([,:.]?)", words, re.DOTALL).groups()  # type: ignore[union-attr]
        words, after = ("s.t.", "") if words == "s.t" else (words, after)
        words = "arg" + words[-3:] if re.fullmatch("arg m(ax|in)", words) else words
        for text in filter(None, (before, words, after)):
            plain = symbols.PROSE.get(text.lower(), text)
            is_letter = len(plain) == 1 and plain.isalpha() and plain.isascii()
            is_word = text is words and plain == text and text not in ",:."
            shape = Shape.LETTER if is_letter else Shape.WORD if is_word else Shape.SIGN
            font = r"\mathbf" * (is_letter and token.text == r"\textbf")
            self._push(Atom(shape, plain, token.start, end, font=font, is_spaced=True))
        return None

    def _mixed(self, token: Token, tokens: list[Token]) -> None:
        """Text with formulas inside it."""
        runs: list[list[Token]] = [[]]
        for each in tokens:
            runs.append([]) if each.text == "$" else runs[-1].append(each)
        for i, run in enumerate(runs):
            if i % 2:
                self.atoms += self._inner(run).loose()
            else:
                self._text(token, run)

    def _environment(self, token: Token, name: str) -> None:
        if name in symbols.LINED:
            if name.endswith("at") and token.text == r"\begin":
                self.stream.argument(token)
        elif name in ("cases", "dcases"):
            self._push(_atom(Shape.SIGN, token.text, token))
        else:
            raise Fault(f"the environment {name[:40]} is not read.", token)

    def _script(self, token: Token, script: Row) -> None:
        if not (self.atoms and script):
            raise Fault("this script is empty." if self.atoms else "this script is on nothing.", token)
        base = self.atoms.pop()
        if base.shape is Shape.BRACES:
            base = self._unbraced(base, token)
        marks = [{"'": "prime", "*": "star"}.get(atom.sign, "") * atom.is_bare for atom in script]
        end = max(base.end, script[-1].end)
        place = "sup" if token.text == "^" else "sub"
        if all(marks) and (place == "sup" or marks == ["star"]):
            base = replace(base, marks=(*base.marks, *marks), end=end)
        elif place == "sup" and marks[0] and [atom.sign for atom in script[1:]] in ([r"\top"], [""]):
            base = replace(base, marks=(*base.marks, marks[0]), end=end, sup=base.sup + script[1:])
        elif getattr(base, place):
            raise Fault("this is a second script in one place. Add brackets.", token, *script)
        else:
            base = replace(base, end=end, **{place: script})  # type: ignore[arg-type]
        self.atoms.append(base)

    def _unbraced(self, braces: Atom, script: Token) -> Atom:
        """What takes a script that follows braces."""
        atoms = braces.parts[0]
        if not atoms and self.atoms:
            atoms = (self.atoms.pop(),)
        row = _finished(atoms, self.depth + 1)
        is_call = len(row) > 1 and all(atom.bracket == "(" for atom in row[1:]) and row[0].is_symbol
        if len(row) != 1 and not is_call:
            raise Ambiguous("the script could be on the last symbol or on all. Add brackets.", braces, script)
        if row[-1].sup if script.text == "^" else row[-1].sub:
            return replace(braces, shape=Shape.BRACKET, text="(", parts=(row,))
        self.atoms += row[:-1]
        return row[-1]


def _too_deep(*at: Token | Atom) -> Fault:
    return Fault(f"the formula nests deeper than the limit of {MAX_DEPTH}.", *at)


def _finished(atoms: Row, depth: int) -> Row:
    """The row with each pair of brackets as one atom."""
    rows: list[list[Atom]] = [[]]
    closers = {**BRACKETS, r"\begin": r"\end"}
    for atom in _opened(atoms, depth):
        if atom.sign in closers:
            if not atom.is_bare:
                raise Fault("an opening bracket takes no script.", atom)
            if depth + len(rows) > MAX_DEPTH:
                raise _too_deep(atom)
            rows.append([atom])
        elif atom.sign in closers.values():
            if len(rows) == 1:
                raise Fault("this bracket closes nothing.", atom)
            first, *content = rows.pop()
            is_half_open = first.text + atom.text in ("(]", "[)")
            if closers[first.text] != atom.text and not is_half_open:
                raise Fault(f"{first.text} is closed by {atom.text}.", first, atom)
            text = first.text + atom.text if is_half_open else _FIXED.get(first.text, first.text)
            shape = Shape.STACK if text == r"\begin" else Shape.BRACKET
            parts = (_with_bars(content, depth + len(rows)),)
            rows[-1].append(replace(atom, shape=shape, text=text, start=first.start, parts=parts))
        else:
            rows[-1].append(atom)
    if len(rows) > 1:
        raise Fault("this bracket is not closed.", rows[-1][0])
    return _with_bars(rows[0], depth)


def _opened(atoms: Row, depth: int) -> Row:
    """Braces print nothing. So they are dropped, unless what they hold looks as if it were in brackets."""
    for over in positions(atoms, (r"\over", r"\choose")):
        parts = tuple(_finished(part, depth + 1) for part in (atoms[:over], atoms[over + 1 :]))
        text = r"\frac" if atoms[over].text == r"\over" else r"\binom"
        return (Atom(Shape.STACK, text, atoms[0].start, atoms[-1].end, parts),)
    row: list[Atom] = []
    for i, atom in enumerate(atoms):
        if atom.shape is not Shape.BRACES:
            row.append(atom)
            continue
        content = _opened(atom.parts[0], depth + 1)
        before, after = row[-1].sign if row else "+", atoms[i + 1].sign if atoms[i + 1 :] else "+"
        loose = {*symbols.INFIX, ".", *BRACKETS, *BRACKETS.values()} - {*symbols.PRODUCTS}
        is_apart = before in loose - {"-", *BRACKETS.values()} and after in loose - {*BRACKETS}
        if not (is_apart or (before == after and before in (*BARS, "||"))) and _is_sum(content):
            raise Ambiguous("braces print nothing, so this sum has no brackets. Add some.", atom)
        row += content
    return tuple(row)


def _is_sum(atoms: Row) -> bool:
    try:
        row = _finished(atoms, 0)
    except Fault:  # Its brackets close elsewhere.
        return False
    return any(is_term_boundary(row, i) for i in range(len(row)))


def _with_bars(atoms: Sequence[Atom], depth: int) -> Row:
    """A bar after an operand closes the one that is open. One that nothing closes is a condition's."""
    rows: list[list[Atom]] = [[]]
    pending = list(reversed(atoms))
    doubles, singles = (positions(tuple(atoms), (sign,)) for sign in ("||", "|"))
    # Two bars with nothing between them are one sign, unless single bars are there to pair with.
    is_double = not singles or (len(doubles) % 2 == 0 and any(atoms[i].sub for i in doubles))
    while pending:
        atom, row = pending.pop(), rows[-1]
        if atom.sign == "||":
            first = replace(atom.unscripted, text="|", marks=())
            pending += [replace(atom, text=r"\|")] if is_double else [replace(atom, text="|"), first]
        elif atom.sign not in BARS:
            row.append(atom)
        elif len(rows) > 1 and row[0].text == atom.text and len(row) > 1 and _may_close(row):
            first, *content = rows.pop()
            pair = replace(atom, shape=Shape.BRACKET, start=first.start, parts=(tuple(content),))
            _check_side_by_side(rows[-1], pair, atoms)
            rows[-1].append(pair)
        elif not atom.is_bare:
            raise Fault("this bar closes nothing.", atom)
        elif depth + len(rows) > MAX_DEPTH:
            raise _too_deep(atom)
        else:
            rows.append([atom])
    flat = [atom for row in rows for atom in row]
    return tuple(replace(atom, text=r"\mid") if atom.sign == "|" else atom for atom in flat)


def _may_close(row: list[Atom]) -> bool:
    return row[-1].ends_operand or row[-1].sign == r"\cdot"


def _check_side_by_side(row: list[Atom], pair: Atom, typed: Sequence[Atom]) -> None:
    """|a| b |c| could be |a |b| c|, and |a| - b |c| is not. A size such as |S| holds no more."""
    plain = {atom.end for atom in typed if atom.sign in (*BARS, "||")}
    earlier = [i for i, atom in enumerate(row) if atom.bracket == pair.text and atom.end in plain]
    if not earlier or not (between := row[earlier[-1] + 1 :]) or not (first := row[earlier[-1]]).is_bare:
        return
    is_size = first.parts[0][0].font == r"\mathcal" or re.fullmatch("[A-Z]", first.parts[0][-1].text)
    is_formula = not positions(tuple(between), {*symbols.COMPARISONS, ",", GAP, BREAK})
    starts = between[0].sign not in symbols.INFIX and between[-1].ends_operand
    if starts and is_formula and not (is_size and len(first.parts[0]) == 1):
        raise Ambiguous(r"these bars could be side by side or nested. Write \left and \right.", first, pair)
