"""Signs that act on what follows them: sums, extremes, means, logarithms, limits and gradients."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from fqi_verify.language.from_latex import names, operands, products, ranges, symbols
from fqi_verify.language.from_latex.atoms import Atom, Row, Shape, is_term_boundary, positions, split
from fqi_verify.language.from_latex.faults import Ambiguous, Fault, Misfit, either
from fqi_verify.language.from_latex.operands import GROUPING
from fqi_verify.language.from_latex.phrases import Phrase, filled, holes
from fqi_verify.language.from_latex.ranges import Bound, Loops
from fqi_verify.language.from_latex.scripts import Step, scripted

if TYPE_CHECKING:
    from fqi_verify.language.from_latex.grammar import Parser

_FOLDS = ("sum", "prod", "max", "min", "sup", "inf", "argmax", "argmin", "lim")
_LOGARITHMS = ("log", "ln")
_LINEAR = ("sum", "E")
_MOMENTS = {"Var": "Var", "var": "Var", "Cov": "Cov", "cov": "Cov", "Pr": "Pr", "Prob": "Pr"}
_LETTERS = {"E": "E", "P": "Pr", "V": "Var"}


def word_of(p: Parser, atom: Atom) -> str:
    """The plain word for a sign that acts on what follows it, or nothing."""
    if atom.marks:
        return ""
    if atom.shape is Shape.LETTER:
        is_plain = atom.font in ("", r"\mathbf") and atom.text in "EP" and not p.has(atom.text)
        return _LETTERS.get(atom.text, "") * (atom.font == r"\mathbb" or is_plain)
    text = atom.text.lstrip("\\") if atom.sign in (r"\sum", r"\prod", r"\nabla") else atom.text
    is_known = text in (*_FOLDS, "log", "ln", "exp", "nabla", "det") and (
        atom.sign or atom.shape is Shape.WORD
    )
    return text if is_known else _MOMENTS.get(text, "") * (atom.shape is Shape.WORD)


def acting(p: Parser, word: str, row: Row, i: int) -> Step:
    atom = row[i]
    if i + 1 == len(row):
        raise Misfit("an operand is missing after this.", atom)
    if word in _MOMENTS.values() or word == "E":
        return _moment(p, word, row, i)
    if word == "nabla":
        return _gradient(p, row, i)
    if word not in _FOLDS:
        return _function(p, word, row, i)
    if not atom.sub:
        return _of_list(p, word, row, i)
    if word == "lim":
        variable, *ends = split(atom.sub, (r"\to",))
        if not (
            ranges.is_variable(variable)
            and [[x.sign for x in end] for end in ends] in ([[r"\infty"]], [["+", r"\infty"]])
        ):
            raise Misfit(r"a limit is read along whole numbers only, as in n \to \infty.", atom)
        bound = Bound(
            variable[0], low=(replace(atom.unscripted, shape=Shape.NUMBER, text="0"),), is_counted=True
        )
        if p.given.get(bound.name, p.notation.usual.get(bound.name, ["Nat"])[0]).strip() != "Nat":
            raise Misfit(f"a limit is read along whole numbers only, and {bound.name} may be real.", atom)
        bounds, conditions = [bound], list[Row]()
    else:
        bounds, conditions = ranges.heading(p, atom.sub, atom.sup)
    p.check_words((atom,), word)
    end = len(row)

    def folded(loops: Loops) -> Phrase:
        nonlocal end
        body, after = scope(loops.inner, word, [bound.name for bound in bounds], row, i)
        for bound in bounds:
            if not (bound.within or bound.low or bound.name in body.names | loops.tested):
                raise Misfit(f"nothing shows what {bound.name} runs over. Say so, with \\in.", bound.atom)
        if body.role:
            raise Misfit(f"{body.role.value}.", *row[i:after])
        _check_applied(loops.inner, body, [bound.name for bound in bounds], row[i:after])
        try:
            found, end = p.plain(f"{word}({body.text}{loops.text})", row[i:after]), after
        except Misfit as failure:  # The body fits this range, so no other range may be taken instead.
            raise Fault(failure.cause, failure) from None
        return replace(found, tail=body.tail)

    return ranges.looped(p, bounds, conditions, word, folded), end


def _check_applied(p: Parser, body: Phrase, bound: Sequence[str], at: Row) -> None:
    """Under a sum over x, a function that lacks its x is not meant as a constant."""
    for name in bound:
        if name not in body.names and name in (x for axis in body.axes for x in p.elements(axis)):
            raise Misfit(f"`{body.text[:60]}` is a function. Give it its argument {name}.", *at)


def scope(p: Parser, word: str, bound: Sequence[str], row: Row, i: int) -> Step:
    """What the sign at i acts on: the product that follows, or more where the variable shows that."""
    first = row[i + 1]
    if word == "E" and first.bracket in ("[", r"\{"):
        stop = next((k for k in range(i + 2, len(row)) if is_term_boundary(row, k)), len(row))
        if both := _mentions(p, row[i + 2 : stop], bound) & p.hidden:
            raise _rebound(min(both), row[i:stop])
        if not _mentions(p, row[i + 2 :], bound) - p.hidden:
            return operands.bracketed(p, first), i + 2
    found, end = products.factors(p, row, i + 1)
    is_enclosed = len(found) == 1 and len(found[0].at) == 1 and first.bracket in GROUPING
    later = _mentions(p, row[end:], bound)
    if later & p.hidden and not (is_enclosed and later <= p.hidden):
        raise _rebound(min(later & p.hidden), row[i:])
    if later - p.hidden:
        return _widened(p, word, bound, row, i)
    last = max((k for k, factor in enumerate(found) if factor.phrase.names & {*bound}), default=0)
    tail = found[-1].phrase.names if found[last + 1 :] else found[-1].phrase.tail
    tail = None if tail is None or tail & {*bound} else tail
    if word not in _LINEAR and tail is not None:
        raise either(f"inside the {word}", "outside it", found[-1].at[-1])
    if found[last + 1 :] and word_of(p, found[last + 1].at[0]):  # as in a product of two sums
        body = products.multiplied(p, found[: last + 1])
        if not body.role:
            return body, end - sum(len(factor.at) + bool(factor.sign) for factor in found[last + 1 :])
    return replace(products.multiplied(p, found), tail=tail), end


def _rebound(name: str, at: Row) -> Ambiguous:
    return Ambiguous(f"the later {name} could be the one bound here or the one outside. Add brackets.", *at)


def _widened(p: Parser, word: str, bound: Sequence[str], row: Row, i: int) -> Step:
    """A later term names the variable, which nothing else binds. So the scope must reach that far."""
    rest = row[i + 1 :]
    body = p.sum(rest)
    last = body.tree.right if isinstance(body.tree, ast.BinOp) else body.tree
    is_last_free = replace(body, tree=last).names & {*bound}
    is_bound_again = any({*_binds(p, atom)} & {*bound} for atom in rest)
    if not is_last_free or is_bound_again:
        raise Ambiguous("it is not clear where the scope of this ends. Add brackets.", *row[i:])
    if isinstance(body.tree, ast.BinOp) and ast.dump(body.tree.left) == ast.dump(last):
        cause = f"the same term twice is not meant inside this. Declare the later {min(is_last_free)}."
        raise Ambiguous(cause, *row[i:])
    p.work.guesses[f"the terms after the first are all under the {word} over {min(is_last_free)}"] = None
    return body, len(row)


def _binds(p: Parser, atom: Atom) -> list[str]:
    if not (atom.sub and (word_of(p, atom) in _FOLDS or positions(atom.sub, (r"\sim",)))):
        return []
    found = []
    for part in split(split(atom.sub, (":", r"\mid"))[0], ","):
        sides = split(part, {*symbols.COMPARISONS, r"\sim", r"\to"})
        found += ranges.variables(sides[len(sides) == 3])
    return list(map(names.name_of, found))


def _mentions(p: Parser, row: Row, wanted: Sequence[str]) -> set[str]:
    """Those of some variables that stand in a row, where no sign of the same term binds them again."""
    found: set[str] = set()
    free = set(wanted)
    for i, atom in enumerate(row):
        if is_term_boundary(row, i) or atom.sign in symbols.COMPARISONS:
            free = set(wanted)
        free -= {*_binds(p, atom)}
        if atom.is_symbol:
            found |= free & {names.name_of(atom), names.name_of(replace(atom, sub=()))}
        for part in (*atom.parts, atom.sub, atom.sup):
            is_word = part is atom.sub and len(part) > 2 and names.spelt(part).isalpha()
            found |= _mentions(p, part, list(free)) if part and free and not is_word else set()
    return found


def _check_power(bracket: Atom, at: Row) -> None:
    """E[x]^2 is a square of a mean. E(x - m)^2 is often the mean of a square."""
    content = bracket.parts[0]
    is_sum = any(is_term_boundary(content, i) for i in range(len(content)))
    if bracket.sup and bracket.sup[0].sign != r"\top" and (bracket.bracket != "[" or is_sum or at[0].sub):
        raise either("a power of the mean", "the mean of a power", *at)


def _of_list(p: Parser, word: str, row: Row, i: int) -> Step:
    bracket = row[i + 1]
    listed = split(bracket.parts[0], ",") if bracket.bracket in GROUPING else []
    parts = [p.formula(each, bracket) for each in listed] if word in ("max", "min") else []
    if not (parts[1:] or (parts and p.fits(parts[0], "Vector"))) or row[i].sup:
        raise Misfit("say what this runs over, in a subscript.", row[i])
    made = p.make(f"{word}({holes(len(parts))})", row[i : i + 2], *parts)
    return operands.applied(p, scripted(p, made, bracket), i + 2, row)


def _argument(p: Parser, row: Row, i: int) -> Step:
    """The operand of a function such as log, which may lack its brackets."""
    first = row[i + 1]
    if first.bracket in GROUPING and not (
        row[i + 2 :] and row[i + 2].bracket == "(" and p.formula(first.parts[0], first).axes
    ):
        if not first.is_bare:
            raise either("a power of the result", "one of the operand", *row[i : i + 2])
        return operands.bracketed(p, first), i + 2
    inner, end = p.factor(row, i + 1)
    following = row[end + (row[end].sign in (r"\cdot", r"\times")) :][:1] if row[end:] else ()
    if inner.tail is not None:
        raise either("inside the function", "outside it", row[end - 1])
    own, other = word_of(p, row[i]), word_of(p, following[0]) if following else ""
    is_apart = own in _LOGARITHMS and other in (*_LOGARITHMS, "nabla")
    is_apart |= own == other and own in ("nabla", "det")
    if p.goes_on(row, end) and not (is_apart or (own == "E" and _is_sure(p, row, end))):
        raise either("inside the function", "outside it", *row[end : end + 2])
    return inner, end


def _is_sure(p: Parser, row: Row, i: int) -> bool:
    """Whether the factors from i on are not random, so that a mean is the same with them or without."""
    found = products.factors(p, row, i + (row[i].sign in symbols.PRODUCTS))[0]
    return not any(p.is_random(factor.phrase) for factor in found)


def _is_exponent(p: Parser, row: Row) -> bool:
    with suppress(Misfit):
        return p.formula(row).is_number
    return False


def _function(p: Parser, word: str, row: Row, i: int) -> Step:
    atom, first = row[i], row[i + 1]
    if word == "det" and atom.is_bare and first.bracket == "(" and _is_exponent(p, first.sup):
        # The determinant of a power is the power of the determinant.
        return scripted(p, _function(p, word, (atom, first.unscripted), 0)[0], first), i + 2
    inner, end = _argument(p, row, i)
    if word != "det" and p.is_matrix(inner):
        raise either("a function of each entry", "one of the matrix", *row[i:end])
    base = None if not atom.sub or names.spelt(atom.sub) == "e" else p.number(atom.sub)
    if base and word != "log":
        raise Misfit("only a logarithm has a base.", atom)
    template = (
        f"{word.replace('ln', 'log')}(#1)"
        if not base
        else "log2(#1)"
        if base.text == "2"
        else "log(#1) / log(#2)"
    )
    made = p.make(template, row[i:end], p.counted(inner), *[base] if base else [])
    if atom.sup and not (len(atom.sup) == 1 and atom.sup[0].shape is Shape.NUMBER):
        raise either("a power", "an inverse or an iterate", atom)
    return scripted(p, made, replace(atom, sub=())), end


def _gradient(p: Parser, row: Row, i: int) -> Step:
    atom = row[i]
    if atom.sup:
        raise Misfit("only a first derivative is read.", atom)
    inner, end = _argument(p, row, i)
    if atom.sub:
        return derivative(p, inner, p.formula(atom.sub), row[i:end]), end
    match inner.tree:
        case ast.Call(ast.Name(function), [ast.Name(name)]) if p.parameters(function) and name in p.given:
            return derivative(p, inner, p.plain(name, (atom,)), row[i:end]), end
    raise Misfit(r"name the variable of this gradient, as in \nabla_\theta.", atom)


def derivative(p: Parser, y: Phrase, x: Phrase, at: Row) -> Phrase:
    name, bracket, rest = x.text.partition("[")
    made = p.make("grad(#1, #2)", at, y, p.plain(name, at))
    return p.plain(made.text + bracket + rest, at)


def _moment(p: Parser, word: str, row: Row, i: int) -> Step:
    atom, first = row[i], row[i + 1]
    if atom.sup:
        raise Misfit("a superscript does not say what is random. Use `draw`, and leave it out.", atom)
    if positions(atom.sub, (r"\sim",)):
        return _drawn(p, word, row, i)
    if first.bracket in GROUPING:
        if word == "E":
            _check_power(first, row[i : i + 2])
        content, *conditions = split(first.parts[0], (r"\mid",))
        rows = split(content, ",") if word == "Cov" else [content]
        parts, end = [p.formula(each, first) for each in rows], i + 2
        if first.bracket == "(" and word == "E" and p.goes_on(row, end) and not _is_sure(p, row, end):
            raise either("inside the mean", "outside it", *row[end : end + 2])
    elif word == "E":
        (inner, end), conditions = _argument(p, row, i), []
        parts = [inner]
    else:
        raise Misfit("this needs brackets round its operand.", atom)
    if atom.sub:
        law = _widest(p, atom.sub, len(parts[0].axes))
        if word not in ("E", "Var") or conditions or not p.fits(law, "Dist") or parts[0].axes != law.axes:
            cause = r"say what is drawn, as in _{s \sim \mu}. For a trajectory, use `draw` and no subscript."
            raise Misfit(cause, *row[i:end])
        parts.insert(0, law)
    elif word != "Pr" and parts[0].is_statement:
        raise Misfit("this is a statement, but a number is needed.", first)
    template = f"{word}({holes(len(parts))}"
    if len(conditions) == 1 and positions(conditions[0], (r"\dots",)):
        template += f", given={_history(p, conditions[0])}"
    elif conditions:
        listed = [p.formula(each, first) for part in conditions for each in split(part, ",")]
        if len({each.is_statement for each in listed}) > 1 or conditions[1:]:
            raise Misfit("condition on events or on values, but not on both.", first)
        places = holes(len(listed), len(parts) + 1, " and " if listed[0].is_statement else ", ")
        template += f", given={places}" if listed[0].is_statement else f", given=[{places}]"
        parts += listed
    p.check_words((atom,), word)
    for role in filter(None, (part.role for part in parts)):
        raise Misfit(f"{role.value}.", *row[i:end])
    made = p.plain(filled(template + ")", parts), row[i:end])
    if not atom.sub and not any(map(p.is_random, parts)):
        raise Misfit(r"nothing here is random. Say what is drawn, as in _{s \sim \mu}.", *row[i:end])
    return (scripted(p, made, first) if first.bracket in GROUPING else made), end


def _history(p: Parser, row: Row) -> str:
    """x_1, ..., x_n as a list."""
    listed = split(row, ",")
    ends = [part[0] for part in listed[::2] if len(part) == 1 and part[0].sub]
    if len(listed) != 3 or len(ends) != 2 or replace(ends[0], sub=()) != replace(ends[1], sub=()):
        raise Misfit(r"dots are read between two members of one sequence, as in x_1, \dots, x_n.", *row)
    sequence = p.formula((replace(ends[0], sub=()),))
    over = ranges.between(p, p.number(ends[0].sub), p.number(ends[1].sub), row)
    i = p.fresh("i", [sequence])
    return f"[{filled(f'#1[{i}]', [sequence])} for {i} in {over}]"


def _drawn(p: Parser, word: str, row: Row, i: int) -> Step:
    """A mean over variables, each of which is drawn from a distribution that the subscript names."""
    draws, waiting = [], list[Atom]()
    for part in split(row[i].sub, (",", ";")):
        drawn, *law = split(part, (r"\sim",))
        if not (own := ranges.variables(drawn)) or law[1:] or not all(law):
            raise Misfit(
                r"expected a variable and its distribution, as in s \sim \mu.", *(part or row[i : i + 1])
            )
        waiting += own
        if law:
            draws.append((waiting, law[0]))
            waiting = []
    if waiting or word == "Cov" or (word == "Var" and draws[1:]):
        raise Misfit("each variable needs a distribution, and a variance takes one only.", row[i])
    bound = [names.name_of(x) for drawn, _ in draws for x in drawn]
    p.check_words(row[i : i + 1], outer := "Var" if word == "Var" else "E")

    def body(inner: Parser) -> Step:
        if word == "E":
            return scope(inner, word, bound, row, i)
        if row[i + 1].bracket not in GROUPING:
            raise Misfit("this needs brackets round its operand.", row[i])
        found = operands.bracketed(inner, row[i + 1])
        return inner.make("indicator(#1)", row[i : i + 2], found) if word == "Pr" else found, i + 2

    first = row[i + 1]
    if word == "E" and first.bracket in GROUPING:
        _check_power(first, row[i : i + 2])
    made, end = _nested(p, outer, draws, body, row[i:])
    is_closed = end == i + 2 and first.bracket in GROUPING and (word != "E" or first.bracket != "(")
    return (scripted(p, made, first) if is_closed else made), end


def _nested(
    p: Parser,
    word: str,
    draws: Sequence[tuple[list[Atom], Row]],
    body: Callable[[Parser], Step],
    at: Row,
    earlier: Sequence[str] = (),
) -> Step:
    if not draws:
        return body(p)
    drawn, row = draws[0]
    law = law_of(p, drawn, row, earlier)
    inner, own = p, [names.name_of(x) for x in drawn]
    sets = [p.set_name(axis, row) for axis in law.axes]
    for name, domain in zip(own, sets, strict=True):
        inner = inner.over(name, domain, row)
    found, end = _nested(inner, word, draws[1:], body, at, (*earlier, *own))
    if found.role:
        raise Misfit(f"{found.role.value}.", *at[:2])
    if found.axes == law.axes and not found.names & {*own, *earlier}:
        return p.plain(f"{word}({law.text}, {found.text})", at[:2]), end
    _check_applied(inner, found, own, at[:2])
    key = ", ".join(own)
    clauses = " ".join(f"for {name} in {domain}" for name, domain in zip(own, sets, strict=True))
    function = f"{{{f'({key})' if own[1:] else key}: {found.text} {clauses}}}"
    if (whole := _without_indices(inner, found, own)) and whole.axes == law.axes:
        function = whole.text
    return replace(p.plain(f"{word}({law.text}, {function})", at[:2]), tail=found.tail), end


def _without_indices(p: Parser, found: Phrase, own: list[str]) -> Phrase | None:
    """f, for f[x, y]."""
    if not isinstance(found.tree, ast.Subscript):
        return None
    key = ", ".join(own)
    for ending, closer in ((f"[{key}]", ""), (f", {key}]", "]")):
        if found.text.endswith(ending):
            whole = p.plain(found.text.removesuffix(ending) + closer, ())
            return None if whole.names & {*own} else whole
    return None


def _dots(count: int, at: Atom) -> Row:
    dot = Atom(Shape.SIGN, r"\cdot", at.start, at.end)
    return dot, *(replace(dot, text=","), dot) * (count - 1)


def _widest(p: Parser, row: Row, count: int) -> Phrase:
    """A distribution. Where it is needed on more sets than it has, the notation may say what it is there."""
    law = p.formula(row)
    if law.is_element:
        return p.make("point(#1)", row, law)
    if len(law.axes) < count:
        bracket = Atom(Shape.BRACKET, "(", row[-1].start, row[-1].end, (_dots(count, row[-1]),))
        with suppress(Misfit):
            return p.formula((*row, bracket))
    return law


def law_of(
    p: Parser, drawn: list[Atom], row: Row, earlier: Sequence[str] = (), *, is_in_full: bool = False
) -> Phrase:
    """The distribution of some variables. `earlier` are those that the same subscript has drawn."""
    own, last = [names.name_of(x) for x in drawn], row[-1]
    outcome = split(last.parts[0], (r"\mid",))[0] if last.bracket == "(" and row[1:] else ()
    if [names.name_of(x) for x in ranges.variables(outcome)] == own:  # as in x ~ p(x | y)
        conditions = last.parts[0][len(outcome) :]
        shorter = (
            (*row[:-1], replace(last, parts=(_dots(len(own), last) + conditions,)))
            if conditions
            else row[:-1]
        )
        row = shorter if conditions or len(p.formula(shorter).axes) <= len(own) else row
    law = _widest(p, row, len(own))
    if len(law.axes) > len(own) == p.mass(law) and not is_in_full:
        # What it depends on goes without saying if just one variable could be meant.
        options = [p.elements(axis) for axis in law.axes[: -len(own)]]
        options = [[x for x in listed if x in earlier] or listed for listed in options]
        meant = [listed[0] for listed in options if len(listed) == 1 and listed[0] not in own]
        if len({*meant}) == len(options) and not p.unsorted:
            law = p.indexed(law, [p.plain(name, row) for name in meant], row)
    if len(law.axes) != len(own) or not law.is_numeric:
        advice = r" Give what it depends on, as in P(\cdot \mid x)." * (len(law.axes) > len(own))
        raise Misfit(f"`{law.text[:60]}` is not a distribution of {', '.join(own)}.{advice}", *row)
    return law
