"""Higher-order matching of terms as they were written, up to definitions and the ring laws.

The unknowns of a pattern have names that start with "!". Matching only guesses at useful instances, and
every instance of a theorem is true, so it may be generous.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import islice, permutations

from fqi_verify.inspection import arguments, head_of, name_of, replaced
from fqi_verify.kernel import (
    ADD,
    BOOL,
    INVERSE,
    LE,
    LT,
    MUL,
    NOT,
    REAL,
    App,
    Defined,
    Lam,
    Monomial,
    Num,
    Polynomial,
    Primitive,
    Term,
    Var,
    abstract,
    from_polynomial,
    joined,
    substitute,
    unused,
)
from fqi_verify.language.meanings.definitions import pointwise
from fqi_verify.prover.auto.terms.likeness import is_same, surface
from fqi_verify.prover.auto.terms.products import Values, digest
from fqi_verify.prover.auto.terms.words import is_arithmetic, opened, subterms

MAX_MATCHES = 4
MAX_MONOMIALS = 12

_EVEN = {"abs": 0, "sup_norm": 0, "l1": 0, "norm": 0, "span": 0, "variance": 1}  # in which argument


@cache
def unknowns(t: Term) -> frozenset[Var]:
    return frozenset(x for x in t.free if x.name[0] == "!")


def _is_local(t: Term) -> bool:
    return isinstance(t, Var) and t.name[0] == "^"


@cache
def _is_flexible(t: Term) -> bool:
    return head_of(t) in unknowns(t)


@cache
def essence(t: Term) -> frozenset[Term]:
    """The variables and operations that every way to write `t` must have."""
    if isinstance(t, Defined | Lam):
        return essence(t.body)
    if isinstance(t, App):
        return essence(t.head).union(*map(essence, t.args if not _is_flexible(t) else ()))
    if isinstance(t, Primitive):
        return frozenset([t] if t.name in ("max", "abs", "sqrt", "exp", "log", "range_sum", "sum") else [])
    return frozenset([t] if isinstance(t, Var) and t.name[0] != "!" else [])


@cache
def match(pattern: Term, target: Term) -> tuple[Values, ...]:
    """Some values of the unknowns at which the pattern equals the target."""
    if pattern.sort != target.sort:
        return ()
    if not unknowns(pattern):
        return ({},) if is_same(pattern, target) else ()
    if not essence(pattern) <= essence(target):
        return ()
    found: list[Values] = []
    for values in islice(_match(pattern, target), 4 * MAX_MATCHES):
        if values not in found and not any(_is_local(x) for value in values.values() for x in value.free):
            found.append(values)
    return tuple(found[:MAX_MATCHES])


def _match(pattern: Term, target: Term) -> Iterator[Values]:
    if isinstance(pattern, Var):
        yield {pattern: target}
        return
    if _is_flexible(pattern):
        yield from _flexible(pattern, target)
        return
    found = list(islice(_alike(pattern, target), MAX_MATCHES))
    if (
        isinstance(pattern, App)
        and pattern.head is head_of(target)
        and (twin := _mirrored(target)) is not None
    ):
        others = list(islice(match_all(list(zip(pattern.args, twin, strict=False))), MAX_MATCHES))
        if not found or (others and _size(others[0]) < _size(found[0])):
            found = others
    yield from found or _unlike(pattern, target)


@cache
def _gap(comparison: App) -> Term:
    return comparison.args[1] - comparison.args[0]


def _size(values: Values) -> int:
    return sum(value.height for value in values.values())


def _alike(pattern: Term, target: Term) -> Iterator[Values]:
    if not (isinstance(pattern, App) and isinstance(target, App) and len(pattern.args) == len(target.args)):
        return
    if pattern.head is target.head or {pattern.head, target.head} == {LE, LT}:
        yield from match_all(list(zip(pattern.args, target.args, strict=True)))
        if len(target.args) == 2 and (pattern.head in (ADD, MUL) or _is_equation(pattern)):
            yield from match_all(list(zip(pattern.args, target.args[::-1], strict=True)))


def _is_equation(t: App) -> bool:
    return isinstance(t.head, Primitive) and t.head.name == "eq"


def _unlike(pattern: Term, target: Term) -> Iterator[Values]:
    mine, theirs = head_of(pattern), head_of(target)
    if pattern.sort.parts:
        x = unused(pattern.sort.parts[0], pattern.free | target.free, "^")
        yield from match(pattern(x), target(x))
    elif mine is INVERSE and isinstance(target, Var) and arguments(pattern)[0] in unknowns(pattern):
        yield from match(arguments(pattern)[0], INVERSE(target))  # a rate is the inverse of a temperature
    elif is_arithmetic(pattern) and (found := list(islice(_polynomials(pattern, target), MAX_MATCHES))):
        yield from found
    elif mine is not theirs and (isinstance(mine, Defined) or isinstance(theirs, Defined)):
        if _depth(theirs) >= _depth(mine) and (body := opened(target)) is not None:
            yield from match(pattern, body)
        elif (body := opened(pattern)) is not None and (is_arithmetic(body) or not is_arithmetic(target)):
            yield from match(body, target)
    elif theirs is NOT and isinstance(target, App) and head_of(denied := target.args[0]) in (LE, LT):
        assert isinstance(denied, App)
        yield from match(pattern, (LT if denied.head is LE else LE)(*denied.args[::-1]))
    elif pattern.sort == BOOL:
        if isinstance(pattern, App) and isinstance(target, App) and {mine, theirs} <= {LE, LT}:
            yield from match(_gap(pattern), _gap(target))
    elif is_arithmetic(target) and _tidy(target) is not target:
        yield from match(pattern, _tidy(target))


@cache
def _mirrored(t: Term) -> list[Term] | None:
    """Other arguments at which a word has the same value: sup_norm(f - g) is sup_norm(g - f)."""
    if not isinstance(t, App) or isinstance(t.head, Var):
        return None
    arguments, name = list(t.args), name_of(t.head)
    if name in _EVEN:
        arguments[_EVEN[name]] = pointwise(_negated, arguments[_EVEN[name]])
        return arguments
    return arguments[::-1] if name in ("tv", "larger", "smaller") else None


def _negated(t: Term) -> Term:
    match t:
        case App(Primitive("add"), (a, App(Primitive("mul"), (Num(c), b)))) if c == -1:
            return b - a
    return _tidy(-t)


@cache
def _tidy(t: Term) -> Term:
    return from_polynomial(surface(t))


@cache
def _depth(t: Term) -> int:
    """How deeply definitions nest in `t`."""
    if isinstance(t, Defined | Lam):
        return _depth(t.body) + isinstance(t, Defined)
    return max(map(_depth, (t.head, *t.args))) if isinstance(t, App) else 0


def _flexible(pattern: Term, target: Term) -> Iterator[Values]:
    """Match f(x, y) for an unknown f: as a prefix of an application, or by abstracting variables."""
    assert isinstance(pattern, App) and isinstance(pattern.head, Var)
    f, arguments = pattern.head, pattern.args
    if (
        isinstance(target, App)
        and len(target.args) >= len(arguments)
        and not isinstance(target.head, Primitive)
    ):
        cut = len(target.args) - len(arguments)
        prefix = target.head(*target.args[:cut])
        if found := [
            values
            for values in match_all([(f, prefix), *zip(arguments, target.args[cut:], strict=True)])
            if not any(x in prefix.free for x in target.args[cut:])
        ]:
            yield from found
            return
    if arguments[0].sort == REAL and not isinstance(arguments[0], Var):
        yield from _at_index(f, arguments, target)
    open_ones = [x for x in arguments if x in unknowns(pattern)]
    candidates = sorted((x for x in target.free if x.sort.is_finite or x.name[0] in "?~"), key=digest)
    for chosen in permutations(candidates, len(open_ones)):
        if all(x.sort == y.sort for x, y in zip(open_ones, chosen, strict=True)):
            guess = {x: y for x, y in zip(open_ones, chosen, strict=True) if isinstance(x, Var)}
            bound = [substitute(x, guess) for x in arguments]
            if all(isinstance(x, Var) and not unknowns(x) for x in bound) and len(set(bound)) == len(bound):
                yield {**guess, f: abstract([x for x in bound if isinstance(x, Var)], target)}


def _at_index(f: Var, arguments: Sequence[Term], target: Term) -> Iterator[Values]:
    """Match f(n - i, x) with a term that reads a sequence at such an index, as -g(n - i, x) does."""
    index, *rest = arguments
    bound = [x for x in rest if isinstance(x, Var) and not unknowns(x)]
    if len(set(bound)) == len(rest):
        read = (t.args[0] for t, depth in subterms(target).items() if not depth and isinstance(t.head, Var))
        x = unused(REAL, target.free, "^")
        for t in dict.fromkeys(t for t in read if t.sort == REAL):
            for values in match(index, t):
                yield {**values, f: abstract([x, *bound], replaced(target, t, x))}


@cache
def _difficulty(pattern: Term) -> int:
    while isinstance(pattern, Lam):
        pattern = pattern.body
    if not unknowns(pattern) or isinstance(pattern, Var):
        return int(isinstance(pattern, Var))
    return 4 if is_arithmetic(pattern) else 3 if _is_flexible(pattern) else 2


def match_all(pairs: Sequence[tuple[Term, Term]]) -> Iterator[Values]:
    """Match several patterns at once, the least ambiguous first."""
    if not pairs:
        yield {}
        return
    first, *rest = sorted(pairs, key=lambda pair: _difficulty(pair[0]))
    for values in match(*first):
        for more in match_all([(substitute(pattern, values), target) for pattern, target in rest]):
            yield {**values, **more}


@cache
def _divided(pattern: Term) -> tuple[Term, Polynomial, list[Term]]:
    """The part of a polynomial that has no unknown, the rest, and the atoms of that which have one."""
    mine = surface(pattern)
    open_part = {m: c for m, c in mine.items() if any(map(unknowns, m))}
    known = from_polynomial({m: c for m, c in mine.items() if m not in open_part})
    return known, open_part, sorted({atom for m in open_part for atom in m if unknowns(atom)}, key=digest)


def _polynomials(pattern: Term, target: Term) -> Iterator[Values]:
    known, open_part, open_atoms = _divided(pattern)
    if not open_part or len(open_part) > MAX_MONOMIALS:
        return
    rest = target if known is Num(0) else _tidy(target - known)
    theirs = surface(rest)
    if len(open_atoms) == 1 and all(m.count(open_atoms[0]) == 1 for m in open_part):
        slope = {tuple(a for a in m if a is not open_atoms[0]): c for m, c in open_part.items()}
        value = _quotient(rest, slope)
        if value is not None and (_is_flexible(open_atoms[0]) or len(surface(value)) == 1):
            yield from match(open_atoms[0], value)
        return
    is_difference = sorted(open_part.values()) == [-1, 1] and len(open_atoms) == 2
    if is_difference and all(len(m) == 1 and _is_flexible(m[0]) for m in open_part):
        halves = [{m: c * k for m, c in theirs.items() if c * k > 0} for k in open_part.values()]
        yield from match_all([(m[0], from_polynomial(h)) for m, h in zip(open_part, halves, strict=True)])
        return
    if len(theirs) > MAX_MONOMIALS or (
        len(theirs) > len(open_part) and not any(map(_is_flexible, open_atoms))
    ):
        return
    m = min(open_part, key=lambda m: (-sum(not _is_flexible(atom) for atom in m), hash(m)))
    for n in sorted(theirs, key=hash):
        for values in _monomials(m, n, theirs[n] / open_part[m]):
            if values:
                for more in match(substitute(pattern, values), target):
                    yield {**values, **more}


def _quotient(t: Term, divisor: Polynomial) -> Term | None:
    if list(divisor) == [()]:
        return t if divisor[()] == 1 else _tidy(t * (1 / divisor[()]))
    remainder, quotient = dict(surface(t)), Num(0) + 0
    lead = max(divisor, key=lambda m: (len(m), hash(m)))
    for _ in range(2 * MAX_MONOMIALS):
        if not remainder:
            return _tidy(quotient)
        top = max(remainder, key=lambda m: (_without(m, lead) is not None, len(m), hash(m)))
        if (left := _without(top, lead)) is None:
            break
        quotient += from_polynomial({left: remainder[top] / divisor[lead]})
        remainder = dict(surface(t - quotient * from_polynomial(divisor)))
    return None


def _without(m: Monomial, part: Monomial) -> Monomial | None:
    rest = list(m)
    for atom in part:
        if (twin := next((other for other in rest if is_same(atom, other)), None)) is None:
            return None
        rest.remove(twin)
    return tuple(rest)


def _monomials(mine: Monomial, theirs: Monomial, scale: Fraction) -> Iterator[Mapping[Var, Term]]:
    """Values for some unknowns of `mine`, which is to equal `scale` times `theirs`."""
    rest = _without(theirs, tuple(atom for atom in mine if not unknowns(atom)))
    if rest is None:
        return
    open_atoms = sorted((atom for atom in mine if unknowns(atom)), key=_is_flexible)
    if len(open_atoms) == 1 and _is_flexible(open_atoms[0]):
        yield from match(open_atoms[0], joined(MUL, [Num(scale)] * (scale != 1) + list(rest), Num(1)))
        return
    for atom in dict.fromkeys(rest):
        if _is_flexible(open_atoms[0]) or head_of(atom) is head_of(open_atoms[0]):
            yield from match(open_atoms[0], atom)
