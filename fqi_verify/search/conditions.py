"""The Boolean structure of a formula, with negations pushed down to the comparisons."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from fqi_verify.inspection import arguments, head_of, opened
from fqi_verify.kernel import REAL, App, Defined, Primitive, Term, Var
from fqi_verify.language.kinds import Bool, Subset
from fqi_verify.language.meanings.analysis import SEALED
from fqi_verify.language.meanings.symbols import is_symbol
from fqi_verify.language.statement import Statement

# Predicates that are no use in pieces: they quantify over every natural number, or say what a sort is.
_WHOLE = {
    *SEALED,
    *["at_every_term", "always", "bounds_admissible", "reaches"],
    *["is_distribution", "is_policy", "is_policy_sequence", "is_kernel", "is_noise", "is_boolean"],
}


@dataclass(frozen=True)
class Opaque:
    term: Term


@dataclass(frozen=True)
class Comparison:
    term: Term
    relation: str  # "<=", "<", "==" or "!="
    left: Term
    right: Term

    def reads(self, truths: frozenset[Var]) -> bool:
        """Whether it only reads an entry of one of these variables, so that it has no sides to show."""
        return any(head_of(x) in truths for x in (self.left, self.right))

    def negated(self) -> Comparison:
        if self.relation in ("==", "!="):
            return Comparison(~self.term, "!=" if self.relation == "==" else "==", self.left, self.right)
        return Comparison(~self.term, "<" if self.relation == "<=" else "<=", self.right, self.left)


@dataclass(frozen=True)
class Junction:
    term: Term
    every: bool
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Quantifier:
    """`x` ranges over its finite sort, or over the natural numbers below `limit`."""

    term: Term
    every: bool
    x: Var
    limit: Term | None
    body: Condition


Condition: TypeAlias = Opaque | Comparison | Junction | Quantifier


def truths(statement: Statement) -> frozenset[Var]:
    """The kernel variables whose entries stand for true and false."""
    leaves = (leaf for variable in statement.variables for leaf in variable.leaves)
    return frozenset(leaf.var for leaf in leaves if isinstance(leaf.end, Bool | Subset))


def head(t: Term) -> str:
    """The name of the operation, definition or symbol that `t` applies, or "" if it applies none."""
    applied = t.head if isinstance(t, App) else None
    if isinstance(applied, Primitive | Defined) or (isinstance(applied, Var) and is_symbol(applied)):
        return applied.name
    return ""


@cache
def condition(t: Term, wanted: bool = True, depth: int = 0, keep: frozenset[str] = frozenset()) -> Condition:
    """The condition that `t` has the truth value `wanted`. The predicates named in `keep` stay opaque."""
    name, args, whole = head(t), arguments(t), t if wanted else ~t
    if name == "not":
        return condition(args[0], not wanted, depth, keep)
    if name in ("and", "or", "implies"):
        every = (name == "and") == wanted
        first = condition(args[0], wanted != (name == "implies"), depth, keep)
        parts: list[Condition] = []
        for part in (first, condition(args[1], wanted, depth, keep)):
            parts += part.parts if isinstance(part, Junction) and part.every == every else [part]
        return Junction(whole, every, tuple(parts))
    if name in ("le", "lt", "eq") and args[0].sort == REAL:
        comparison = Comparison(t, {"le": "<=", "lt": "<", "eq": "=="}[name], *args)
        return comparison if wanted else comparison.negated()
    if name == "all_below" or (name == "forall" and args[0].sort.axes[0].is_finite):
        x = Var(f"#{depth}", args[-1].sort.axes[0])
        body = condition(args[-1](x), wanted, depth + 1, keep)
        return Quantifier(whole, wanted, x, args[0] if name == "all_below" else None, body)
    if opened(t) is not t and name not in _WHOLE | keep:
        return condition(opened(t), wanted, depth, keep)
    return Opaque(whole)
