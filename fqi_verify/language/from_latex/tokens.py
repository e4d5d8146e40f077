"""LaTeX as tokens, with the author's macros expanded. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from fqi_verify.language.from_latex.faults import Fault

MAX_TOKENS = 20_000  # that the macros of one formula may make

_COMMANDS = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_DEFS = (r"\def", r"\gdef")
_OPERATOR, _DELIMITER, _LET = r"\DeclareMathOperator", r"\DeclarePairedDelimiter", r"\let"


@dataclass(frozen=True)
class Token:
    """One that a macro made has the place of the macro's use."""

    text: str
    start: int
    end: int
    is_spaced: bool = False  # from the one before
    is_final: bool = False  # it keeps its built-in meaning


@dataclass(frozen=True)
class Macro:
    body: tuple[Token, ...]
    count: int = 0
    default: tuple[Token, ...] | None = None  # of an optional first argument
    is_sized: bool = False  # it takes a star or a size, which mean nothing


Macros = Mapping[str, Macro]


def tokenised(text: str) -> list[Token]:
    walker = LatexWalker(text, latex_context=LatexContextDb(), tolerant_parsing=False)
    tokens: list[Token] = []
    position = 0
    with suppress(LatexWalkerEndOfStream):
        while True:
            found = walker.get_token(position, environments=False)
            position = found.pos + found.len
            typed = "\\" + found.arg if found.tok == "macro" else found.arg
            if found.tok != "comment" and typed.strip():
                is_spaced = bool(tokens) and tokens[-1].end < found.pos
                tokens.append(Token(typed, found.pos, found.pos + len(typed), is_spaced))
    if re.search(r"(?<!\\)(\\\\)*\\\Z", text[position:]):
        tokens.append(Token("\\", len(text) - 1, len(text)))
    return tokens


class Stream:
    """Tokens that are taken from the front, and to whose front more can be put."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._stack = list(reversed(tokens))

    def __bool__(self) -> bool:
        return bool(self._stack)

    @property
    def next(self) -> str:
        return self._stack[-1].text if self._stack else ""

    def take(self) -> Token:
        return self._stack.pop()

    def takes(self, text: str) -> bool:
        return self.next == text and bool(self.take())

    def put(self, tokens: Sequence[Token]) -> None:
        self._stack += reversed(tokens)

    def rest(self) -> list[Token]:
        return [self.take() for _ in range(len(self._stack))]

    def argument(self, owner: Token) -> list[Token]:
        """One token, or what a pair of braces holds."""
        if self.next in ("", "}", "$", "$$"):
            raise Fault(f"{owner.text} lacks an argument.", owner)
        first = self.take()
        return self._until("}", first) if first.text == "{" else [first]

    def option(self) -> list[Token] | None:
        return self._until("]", self.take()) if self.next == "[" else None

    def _until(self, closer: str, opener: Token) -> list[Token]:
        inside, depth = list[Token](), 0
        while self:
            token = self.take()
            if token.text == closer and not depth:
                return inside
            depth += (token.text == "{") - (token.text == "}")
            inside.append(token)
        raise Fault(f"this {opener.text} is not closed.", opener)


def joined(tokens: Sequence[Token]) -> str:
    """LaTeX that has these tokens."""
    parts: list[str] = []
    for token in tokens:
        runs_on = bool(parts) and parts[-1][1:].isalpha() and token.text.isalpha()
        parts += [" "] * (runs_on or (token.is_spaced and bool(parts))) + [token.text]
    return "".join(parts)


def define(macros: dict[str, Macro], text: str, *, is_strict: bool) -> None:
    """Add the definitions of a text. Unless it `is_strict`, one that cannot be read is passed over."""
    stream = Stream(_tokens_of(text))
    while stream:
        command = stream.take()
        try:
            if command.text in (*_COMMANDS, *_DEFS, _OPERATOR, _DELIMITER, _LET):
                _define(macros, command, stream)
            elif command.text in (r"\usepackage", r"\require"):
                stream.option()
                stream.argument(command)
            elif command.text not in ("$", "$$", r"\(", r"\)", r"\[", r"\]", r"\global"):
                raise Fault(r"expected \newcommand, \def or \DeclareMathOperator.", command)
        except Fault:
            if is_strict:
                raise


_tokens_of = lru_cache(maxsize=4096)(tokenised)


def _define(macros: dict[str, Macro], command: Token, stream: Stream) -> None:
    stream.takes("*")
    named = stream.argument(command)
    if len(named) != 1 or not named[0].text.startswith("\\"):
        raise Fault(f"{command.text} needs the name of one macro.", command, *named)
    name, former = named[0].text, macros.get(named[0].text)
    # If the definition cannot be read, the name must not keep an earlier meaning.
    macros[name] = Macro((Token(f"{name}, as it is defined,", 0, 0),))
    if command.text == _LET:
        stream.takes("=")
        other = stream.argument(command)[:1]
        known = {**macros, name: former}.get(other[0].text) if other else None
        macro = known or Macro(tuple(replace(token, is_final=True) for token in other))
    elif command.text == _OPERATOR:
        macro = Macro((*_tokens_of(r"\operatorname{"), *stream.argument(command), *_tokens_of("}")))
    elif command.text == _DELIMITER:
        left, right = (joined(stream.argument(command)) for _ in "lr")
        macro = Macro(tuple(_tokens_of(rf"\left{left} #1 \right{right}")), 1, is_sized=True)
    elif command.text in _DEFS:
        count = 0
        while stream.takes("#") and stream.takes(str(count + 1)):
            count += 1
        if stream.next != "{":
            raise Fault(f"the parameters of {name} must be #1#2..., with nothing between them.", *named)
        macro = Macro(tuple(stream.argument(command)), count)
    else:
        digit, default = joined(stream.option() or []) or "0", stream.option()
        if not re.fullmatch("[0-9]", digit):
            raise Fault(f"{name} must take from 0 to 9 arguments.", *named)
        macro = Macro(tuple(stream.argument(command)), int(digit), None if default is None else (*default,))
    macros[name] = former if former and command.text == r"\providecommand" else macro


def expand(tokens: Sequence[Token], macros: Macros) -> list[Token]:
    stream, done, made = Stream(tokens), [], 0
    while stream:
        token = stream.take()
        if token.is_final or token.text not in macros:
            done.append(token)
            continue
        macro = macros[token.text]
        if macro.is_sized and not stream.takes("*"):
            stream.option()
        arguments = []
        if macro.default is not None:
            option = stream.option()
            arguments.append([*_moved(macro.default, token)] if option is None else option)
        arguments += [stream.argument(token) for _ in range(macro.count - len(arguments))]
        made += 1
        body = []
        for part in _substituted(macro, token, arguments):
            body.append(part)
            if made + len(body) > MAX_TOKENS:
                break
        if (made := made + len(body)) > MAX_TOKENS:
            raise Fault(f"the macro {token.text} expands past the limit of {MAX_TOKENS:,} tokens.", token)
        stream.put([replace(first, is_spaced=token.is_spaced) for first in body[:1]] + body[1:])
    return done


def _moved(tokens: Sequence[Token], to: Token) -> Iterator[Token]:
    return (Token(token.text, to.start, to.end, token.is_spaced, token.is_final) for token in tokens)


def _substituted(macro: Macro, use: Token, arguments: Sequence[Sequence[Token]]) -> Iterator[Token]:
    body = _moved(macro.body, use)
    for token in body:
        if token.text != "#":
            yield token
            continue
        digit = next(body, token).text
        if digit not in map(str, range(1, len(arguments) + 1)):
            raise Fault(f"the macro {use.text} uses #{digit}, which is not one of its arguments.", use)
        yield from arguments[int(digit) - 1]
