"""The sorts that `given` can declare, and the kernel variables and standing facts of each."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fqi_verify.errors import InputError, suggestion
from fqi_verify.kernel import NAT, REAL, TRUE, Sort, Term, Var, finite, forall, function, lam
from fqi_verify.language import definitions as defs
from fqi_verify.language.definitions import KERNEL, QFUNCTION, TRANSITION, VFUNCTION, A, S

MAX_SEQUENCE_DEPTH = 2

Bounds = tuple[Term, Term]  # the least and the greatest reward


@dataclass(frozen=True)
class Kind:
    """`parts` maps a suffix of the name to a kernel sort, given a finite sort that is the variable's own."""

    meaning: str
    parts: Callable[[Sort], Mapping[str, Sort]]
    fact: Callable[..., Term] = lambda *_: TRUE  # of the reward bounds and the parts
    mass_axes: int = 0  # it is a distribution over this many of its last axes


def _plain(sort: Sort) -> Callable[[Sort], Mapping[str, Sort]]:
    return lambda _: {"": sort}


def _distribution(meaning: str, *axes: Sort) -> Kind:
    return Kind(meaning, _plain(function(*axes, REAL)), lambda _, p: defs.is_distribution(p), len(axes))


KINDS: Mapping[str, Kind] = {
    "Real": Kind("a real number", _plain(REAL)),
    "Nat": Kind("0, 1, 2, ...", _plain(REAL), lambda _, n: NAT(n)),
    "State": Kind("an element of `S`", _plain(S)),
    "Action": Kind("an element of `A`", _plain(A)),
    "VFunction": Kind("any real function of the state", _plain(VFUNCTION)),
    "QFunction": Kind("any real function of the state and the action", _plain(QFUNCTION)),
    "StateDist": _distribution("a distribution over states", S),
    "PairDist": _distribution("a distribution over pairs of a state and an action", S, A),
    "Policy": Kind(
        "a stationary policy, which may randomise; `pi[s]` is a distribution over actions",
        _plain(QFUNCTION),
        lambda _, pi: defs.is_policy(pi),
        1,
    ),
    "MDP": Kind(
        "a second MDP, with its own `P` and `r` only",
        lambda _: {".P": KERNEL, ".r": QFUNCTION},
        lambda bounds, P, r: defs.is_kernel(P) & defs.is_within(bounds[0], r, bounds[1]),
    ),
    "RandomVariable": Kind(
        "a real random variable that takes finitely many values",
        lambda own: {".values": function(own, REAL), ".probs": function(own, REAL)},
        lambda _, __, p: defs.is_distribution(p) & forall(p.sort.axes, lambda x: p(x) > 0),
    ),
    "FunctionClass": Kind(
        "a finite non-empty list of QFunctions: `f in F`, `len(F)`, `for f in F`",
        lambda own: {"": function(own, QFUNCTION)},
    ),
    "Dataset": _distribution("the frequency of each row (state, action, reward, next state)", *TRANSITION),
}


@dataclass(frozen=True)
class Variable:
    """One key of a witness.

    `kind` is a key of KINDS, or for what is not declared "Discount", "Kernel", "Reward" or "Noise"; a
    declared `Rmax` is a "RewardBound". Each part has `depth` leading axes, one for each `Seq[...]`.
    """

    name: str
    kind: str
    parts: tuple[Var, ...]
    depth: int = 0


def declare(name: str, sort: str) -> Variable:
    kind, depth = "".join(sort.split()), 0
    while depth <= MAX_SEQUENCE_DEPTH and (inner := re.fullmatch(r"Seq\[(.*)\]", kind)):
        kind, depth = inner[1], depth + 1
    if depth > MAX_SEQUENCE_DEPTH:
        raise InputError(f"Seq nests at most {MAX_SEQUENCE_DEPTH} deep.")
    if kind not in KINDS:
        advice = suggestion(kind, KINDS) or f" The sorts are {', '.join(KINDS)} and Seq[...]."
        raise InputError(f"unknown sort {kind[:60]!r}.{advice}")
    if depth and kind == "FunctionClass":
        raise InputError("a Seq cannot hold function classes, as each has its own size.")
    parts = KINDS[kind].parts(finite(f"#{name}")).items()
    return Variable(
        name, kind, tuple(Var(name + end, function(*[REAL] * depth, x)) for end, x in parts), depth
    )


def standing_fact(variable: Variable, bounds: Bounds) -> Term:
    """What holds of a declared variable because of its sort."""

    def of(parts: list[Term], depth: int) -> Term:
        if not depth:
            return KINDS[variable.kind].fact(bounds, *parts)
        if variable.kind == "Policy" and depth == 1:
            return defs.is_policy_sequence(*parts)
        each = lam([REAL], lambda i: of([part(i) for part in parts], depth - 1))
        return TRUE if each(0) is TRUE else defs.always(each)

    return of(list(variable.parts), variable.depth)
