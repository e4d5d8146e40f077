"""The prelude's discounted MDP under Python names, for code that solves for its values or draws its parts."""

from __future__ import annotations

from dataclasses import dataclass

from fqi_verify.kernel import REAL, Operand, Term, function
from fqi_verify.language import sorts
from fqi_verify.language.meanings.definitions import DEFINITIONS, expect
from fqi_verify.language.meanings.symbols import SPECIFIED
from fqi_verify.language.models import DEFAULT, model
from fqi_verify.language.shapes import axes_of

S, A, U = axes_of("S, A, U")
PAIR = (S, A)
TRANSITION = (S, A, U, S)  # one row of a dataset
VFUNCTION, QFUNCTION, KERNEL = function(S, REAL), function(S, A, REAL), function(S, A, S, REAL)
POLICIES = function(REAL, QFUNCTION)

POLICY, DATASET = map(sorts.of_prelude, ["Policy", "Dataset"])
_MODEL = model(DEFAULT, True)
NOISE = _MODEL.extras["noise"].sort
REWARDS, CHANCES = _MODEL.extras["noise"].parts

_SYMBOLS = {symbol.name: symbol for symbol in SPECIFIED}
Q_STAR, VALUE, VALUE_FROM, OCCUPANCY, PEAK = map(
    _SYMBOLS.__getitem__, ["@Q_star", "@V", "@V_from", "@d", "@peak"]
)

is_policy = DEFINITIONS["is_policy"]
is_policy_sequence = DEFINITIONS["is_policy_sequence"]
is_kernel = DEFINITIONS["is_kernel"]
max_a = DEFINITIONS["max_a"]
pairs = DEFINITIONS["pairs"]
greedy = DEFINITIONS["greedy"]
step = DEFINITIONS["step"]
stationary = DEFINITIONS["stationary"]
states_at = DEFINITIONS["states_at"]
lookahead = DEFINITIONS["lookahead"]
backup = DEFINITIONS["backup"]
policy_backup = DEFINITIONS["policy_backup"]
bounds_admissible = DEFINITIONS["bounds_admissible"]
reaches = DEFINITIONS["reaches"]
transitions = DEFINITIONS["transitions"]
fit = DEFINITIONS["fit"]


def is_discount(gamma: Term) -> Term:
    return (gamma >= 0) & (gamma < 1)


_gamma, _P, _r, _d0 = (variable.parts[0] for variable in _MODEL.variables.values())


@dataclass(frozen=True)
class Mdp:
    """The terms of one MDP, and its values as the language writes them."""

    gamma: Term = _gamma
    P: Term = _P
    r: Term = _r
    d0: Term = _d0

    def lookahead(self, v: Term) -> Term:
        return lookahead(self.gamma, self.P, self.r, v)

    def T(self, x: Term, pi: Term | None = None) -> Term:
        if pi is None:
            return backup(self.gamma, self.P, self.r, x)
        return policy_backup(self.gamma, self.P, self.r, pi, x)

    def V(self, pi: Term, h: Operand = 0) -> Term:
        """The value of a policy, or that of a sequence of policies from step h on."""
        if pi.sort == POLICIES:
            return VALUE_FROM(self.gamma, self.P, self.r, pi, h)
        return VALUE(self.gamma, self.P, self.r, pi)

    def Q(self, pi: Term) -> Term:
        return self.lookahead(self.V(pi, 1))

    def J(self, pi: Term) -> Term:
        return expect(self.d0, self.V(pi))

    def d(self, pi: Term, h: Operand | None = None) -> Term:
        if h is None:
            return OCCUPANCY(self.gamma, self.P, self.d0, pi)
        return states_at(self.P, self.d0, pi if pi.sort == POLICIES else stationary(pi), h)

    @property
    def Q_star(self) -> Term:
        return Q_STAR(self.gamma, self.P, self.r)

    @property
    def V_star(self) -> Term:
        return max_a(self.Q_star)

    @property
    def J_star(self) -> Term:
        return expect(self.d0, self.V_star)
