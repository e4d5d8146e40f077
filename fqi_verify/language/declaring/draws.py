"""Reading a claim's `draw` list, and what the drawn and the `Adapted` names then stand for."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations, count

from fqi_verify.errors import InputError
from fqi_verify.kernel import FALSE, REAL, TRUE, Num, Sort, Term, Var, function, lam, normal
from fqi_verify.language import sorts
from fqi_verify.language.claim import Claim
from fqi_verify.language.declaring.laws import law_of
from fqi_verify.language.declaring.names import names
from fqi_verify.language.denoting import generators
from fqi_verify.language.denoting.abbreviations import heading
from fqi_verify.language.denoting.chance import Chances
from fqi_verify.language.denoting.experiment import (
    OUTCOME,
    Experiment,
    Law,
    Moment,
    Repeat,
    Site,
    Target,
    is_drawn,
    plus,
)
from fqi_verify.language.denoting.values import Item, Refusal, Truth, Value, as_value, both, item_of, spread
from fqi_verify.language.draw_lists import Block, Choice, parse
from fqi_verify.language.kinds import OUTCOMES, Variable, as_read, is_adapted, is_private
from fqi_verify.language.reader import Reader
from fqi_verify.language.source import Source, canonical

MAX_SITES, MAX_GUESSES = 40, 200

Scoped = Callable[[Mapping[str, Item]], Reader]  # a reader that knows these names too, and every `let`


class _Unsorted(Exception):
    """A drawn name was read before its sort was known."""


class _Unknown(Value):
    """Stands for a drawn name whose sort is not known yet."""

    @property
    def terms(self) -> tuple[Term, ...]:
        raise _Unsorted(getattr(self.term, "name", ""))


@dataclass(frozen=True)
class _Written:
    """A site, its text, and what the names that its loops bind stand for."""

    site: Site
    choice: Choice
    bound: tuple[tuple[str, Value], ...]


def blocks(claim: Claim) -> list[Block]:
    return [parse(text, claim.origin.place(claim.name, f"draw {i}")) for i, text in enumerate(claim.draw, 1)]


def read(
    claim: Claim, declared: Sequence[Variable], scoped: Scoped
) -> tuple[Experiment | None, dict[str, Item]]:
    """The experiment, and what each random name stands for in the formulas."""
    adapted = [variable for variable in declared if is_adapted(variable.sort)]
    if not claim.draw:
        for variable in adapted:
            raise claim.error(
                f"given {variable.name}", "it depends on earlier draws, but there is no `draw`."
            )
        return None, {}
    draws = _Draws(claim, adapted, scoped)
    experiment = draws.experiment({})
    return experiment, draws.items({x.name: x.sort.result for x in experiment.drawn.values()}, None)


def _name_and_index(source: Source, node: ast.expr) -> tuple[ast.Name, list[ast.expr]]:
    index: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        index[:0] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    if not isinstance(node, ast.Name) or node.id.startswith("__"):
        raise source.error(node, "what is drawn is a name, or a name with indices such as s[h + 1].")
    return node, index


class _Draws:
    def __init__(self, claim: Claim, adapted: Sequence[Variable], scoped: Scoped) -> None:
        self.adapted, self.scoped, self.guesses, self.serial = adapted, scoped, count(), count()
        entries = blocks(claim)
        choices = [choice for entry in entries for choice in entry.choices]
        if len(choices) > MAX_SITES:
            raise claim.error("draw", f"more than the limit of {MAX_SITES} draws, not counting repeats.")
        taken = {canonical(heading(name)[0]): key for key, name in names(claim)}
        random = [canonical(variable.name) for variable in adapted]
        for source, node in ((choice.names, node) for choice in choices for node in choice.targets):
            name = _name_and_index(source, node)[0]
            if key := taken.get(canonical(name.id)):
                raise source.error(name, f"duplicate name {name.id!r}: `{key}` has it too.")
            random.append(canonical(name.id))
        self.reader = scoped({name: _Unknown(Var(name)) for name in random})
        self.written = list(self._sites(entries, (), (), ()))
        self.sites = tuple(each.site for each in self.written)
        self._check_targets()
        last = self.sites[-1]
        if adapted and not (last.loops and last.loops[0].high is not None):
            cause = "its rounds are those of the last entry of `draw`, so that must be a loop over a range."
            raise claim.error(f"given {adapted[0].name}", cause)

    def _sites(
        self,
        items: Sequence[Block | Choice],
        path: tuple[int, ...],
        loops: tuple[Repeat, ...],
        bound: tuple[tuple[str, Value], ...],
    ) -> Iterator[_Written]:
        for i, item in enumerate(_unbracketed(items)):
            if isinstance(item, Choice):
                reader = _within(self.reader, item.names, bound)
                targets = tuple(_target(reader, node, loops) for node in item.targets)
                yield _Written(Site((*path, i), loops, targets), item, bound)
                continue
            assert item.loops is not None
            inner, names = loops, bound
            for clause in item.clauses:
                name, loop = _loop(
                    _within(self.reader, item.loops, names), clause, f"%loop{next(self.serial)}"
                )
                inner, names = (*inner, loop), (*names, (name, _bound(loop.x)))
            yield from self._sites(item.items, (*path, i, *[0] * (len(item.clauses) - 1)), inner, names)

    def _check_targets(self) -> None:
        everywhere = [
            (each.site, target, partial(each.choice.names.error, node))
            for each in self.written
            for target, node in zip(each.site.targets, each.choice.targets, strict=True)
        ]
        for (site, first, _), (other, second, error) in combinations(everywhere, 2):
            if first.name == second.name and first.axes != second.axes:
                raise error(f"{first.name} is drawn earlier with other kinds of index.")
            if first.name == second.name and not _are_apart(_spans(site, first), _spans(other, second)):
                raise error(f"this may draw an entry of {first.name} again. Each is drawn once.")

    def items(self, known: Mapping[str, Sort], before: Moment | None) -> dict[str, Item]:
        """Each random name, defined where it has been drawn `before` a moment, or at all."""

        def entry(target: Target, *index: Term) -> Value:
            x = Var(target.name, function(*target.axes, OUTCOMES, known[target.name]))
            return Value(x(*index, OUTCOME), is_drawn(self.sites, target.name, index, before))

        def is_ready(t: Term) -> Term:
            is_late = before and before.path[0] >= self._last_entry
            return TRUE if before is None else t <= before.rounds[0] if is_late else FALSE

        found: dict[str, Item] = {canonical(v.name): _adapted(v, is_ready) for v in self.adapted}
        for target in (target for site in self.sites for target in site.targets):
            is_known = target.name in known
            found[target.name] = (
                spread(target.axes, partial(entry, target)) if is_known else _Unknown(Var(target.name))
            )
        return found

    @property
    def _last_entry(self) -> int:
        return self.sites[-1].path[0]

    def experiment(self, guessed: Mapping[str, Sort]) -> Experiment:
        """A name has the sort of what its law gives. Where the law reads that name itself, each is tried."""
        known, laws = dict(guessed), []
        for each in self.written:
            reader = replace(self.scoped(self.items(known, each.site.moment)), chances=Chances())
            try:
                laws.append(_law(_within(reader, each.choice.law, each.bound), each, known))
            except _Unsorted as unsorted:
                return self._guessing(str(unsorted), guessed)
        return Experiment(self.sites, tuple(laws), tuple(x for v in self.adapted for x in v.leaves))

    def _guessing(self, name: str, guessed: Mapping[str, Sort]) -> Experiment:
        faults: list[InputError] = []
        for sort in (REAL, *reversed(self.reader.sets().values())):
            try:
                if next(self.guesses) < MAX_GUESSES or not faults:
                    return self.experiment({**guessed, name: sort})
            except InputError as fault:
                faults.append(fault)
        # A wrong guess fails at a sort. A slip of another kind is the user's own.
        raise min(faults, key=lambda fault: " is needed" in str(fault) or "is not a number" in str(fault))


def _unbracketed(items: Sequence[Block | Choice]) -> Iterator[Block | Choice]:
    for item in items:
        yield from _unbracketed(item.items) if isinstance(item, Block) and not item.loops else [item]


def _law(reader: Reader, written: _Written, known: dict[str, Sort]) -> Law:
    """It adds the sorts of its targets to `known`."""
    law, choice = law_of(reader), written.choice
    if len(law.sorts) != len(choice.targets):
        wanted = f"{len(law.sorts)} names, as in x, y ~ joint" if law.sorts[1:] else "one name"
        raise choice.names.error(choice.names.tree, f"this distribution draws {wanted}.")
    for target, node, sort in zip(written.site.targets, choice.targets, law.sorts, strict=True):
        if known.setdefault(target.name, sort) != sort:
            here, there = (
                "a number" if X == REAL else f"an element of {X}" for X in (sort, known[target.name])
            )
            raise choice.names.error(node, f"this draws {here}, but elsewhere {there} is needed.")
    return law


def _bound(x: Var) -> Value:
    return Value(x, natural=x.sort == REAL, integer=x.sort == REAL)


def _within(reader: Reader, source: Source, bound: Sequence[tuple[str, Value]]) -> Reader:
    reader = replace(reader, source=source)
    with reader.blaming(source.tree):
        return reduce(lambda outer, pair: outer.binding(*pair), bound, reader)


def _loop(reader: Reader, clause: ast.comprehension, label: str) -> tuple[str, Repeat]:
    if not isinstance(clause.target, ast.Name) or clause.is_async:
        raise reader.source.error(clause.target, "bind one name at a time: `for s in S for a in A`.")
    with reader.blaming(clause.iter):
        try:
            over = generators.domain(reader, clause.iter)
            x = Var(label, over.sort)
            inner = reader.binding(clause.target.id, _bound(x))
            test = reduce(Truth.and_then, map(inner.test, clause.ifs), Truth.of(over.visits(x)))
        except _Unsorted as unsorted:
            raise Refusal(
                f"how often a draw is repeated cannot depend on {unsorted}, which is random. Draw the most "
                "that can be needed, and use only some."
            ) from None
        if not over.is_finite or is_private(over.sort):
            raise Refusal("draws are repeated over a set, a Subset or a range.")
        if reader.chances.of_all([over, test]):
            raise Refusal("how often a draw is repeated cannot depend on a RandomVariable.")
        loop = Repeat(x)
        if over.length is not None:
            first, low = over.element(x), normal(as_value(over.element(Num(0))).term)
            counts_up = normal(as_value(first).term - low) is x and over.visits(x) is TRUE
            if not (counts_up and as_value(first).natural):
                raise Refusal("this range must count up in steps of 1, from a natural number.")
            loop = Repeat(x, low, plus(over.length, low))
    return clause.target.id, replace(
        loop, test=test.plain, defined=both(over.defined, loop.each(test.defined))
    )


def _target(reader: Reader, node: ast.expr, loops: Sequence[Repeat]) -> Target:
    name, index = _name_and_index(reader.source, node)
    if len(index) > sorts.MAX_INDICES:
        raise reader.source.error(node, f"a variable has at most {sorts.MAX_INDICES} indices.")
    slots = tuple(_slot(reader, each, loops) for each in index)
    used = [x for x, _ in slots if x is not None]
    if len(used) != len(loops) or set(used) != {loop.x for loop in loops}:
        cause = "each repeat draws an entry of its own, so the variable of each loop is an index here, once."
        raise reader.source.error(node, cause)
    return Target(canonical(name.id), slots)


def _slot(reader: Reader, node: ast.expr, loops: Sequence[Repeat]) -> tuple[Var | None, Term]:
    try:
        at = reader.value(node)
    except _Unsorted:
        at = None
    if at is None or reader.chances.of(at):
        raise reader.source.error(node, "which entry is drawn cannot be random.")
    own = [loop for loop in loops if loop.x in at.term.free]
    if len(own) == 1 and at.term is own[0].x:
        return own[0].x, Num(0)
    if at.term.sort == REAL and len(own) < 2 and at.defined is TRUE and at.integer:
        x, low = (own[0].x, own[0].low) if own else (None, Num(0))
        shift = normal(at.term if x is None else at.term - x)
        if x not in shift.free and (at.natural or _is_at_most(Num(0), low + shift)):
            return x, shift
    raise reader.source.error(
        node, "an index here is the variable of a loop, a natural number, or their sum, such as h + 1."
    )


def _is_at_most(x: Term, y: Term) -> bool:
    return normal(x <= y) is TRUE


def _spans(site: Site, target: Target) -> list[tuple[Term, Term] | None]:
    """For each index that is a number, its least value and one past its greatest, if no loop moves them."""
    loops = {loop.x: loop for loop in site.loops}

    def span(x: Var | None, by: Term) -> tuple[Term, Term] | None:
        low, high = (Num(0), Num(1)) if x is None else (loops[x].low, loops[x].high)
        return None if high is None or (low + high).free & loops.keys() else (low + by, high + by)

    return [span(*slot) for slot in target.slots]


def _are_apart(ours: Sequence[tuple[Term, Term] | None], theirs: Sequence[tuple[Term, Term] | None]) -> bool:
    pairs = ((a, b) for a, b in zip(ours, theirs, strict=True) if a and b)
    return any(_is_at_most(a[1], b[0]) or _is_at_most(b[1], a[0]) for a, b in pairs)


def _adapted(variable: Variable, is_ready: Callable[[Term], Term]) -> Value:
    [part] = sorts.as_typed(variable)
    value = as_value(item_of(as_read(variable.sort), [lam([REAL], lambda t: part(t, OUTCOME))]))
    ready = spread(value.axes, lambda t, *x: value.at(t, *x).given(is_ready(t)))
    return replace(ready, mass_axes=value.mass_axes)
