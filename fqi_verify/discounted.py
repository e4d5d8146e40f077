"""The prelude's discounted MDP under Python names, for code that solves for its values or draws its parts."""

from __future__ import annotations

from dataclasses import dataclass

from fqi_verify.kernel import REAL, Operand, Sort, Term, function
from fqi_verify.language import sorts
from fqi_verify.language.definitions import DEFINITIONS, expect
from fqi_verify.language.models import DEFAULT, model
from fqi_verify.language.shapes import axes_of
from fqi_verify.language.symbols import SPECIFIED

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
is_deterministic = DEFINITIONS["is_deterministic"]
is_greedy = DEFINITIONS["is_greedy"]
max_a = DEFINITIONS["max_a"]
avg = DEFINITIONS["avg"]
pairs = DEFINITIONS["pairs"]
greedy = DEFINITIONS["greedy"]
preferred = DEFINITIONS["preferred"]
countdown = DEFINITIONS["countdown"]
next_value = DEFINITIONS["next_value"]
step = DEFINITIONS["step"]
advance = DEFINITIONS["advance"]
stationary = DEFINITIONS["stationary"]
states_at = DEFINITIONS["states_at"]
lookahead = DEFINITIONS["lookahead"]
backup = DEFINITIONS["backup"]
policy_backup = DEFINITIONS["policy_backup"]
bounds_admissible = DEFINITIONS["bounds_admissible"]
reaches = DEFINITIONS["reaches"]
reach = DEFINITIONS["reach"]
covers = DEFINITIONS["covers"]
is_attained = DEFINITIONS["is_attained"]
is_member = DEFINITIONS["is_member"]
is_complete = DEFINITIONS["is_complete"]
is_noise = DEFINITIONS["is_noise"]
transitions = DEFINITIONS["transitions"]
target = DEFINITIONS["target"]
squared_error = DEFINITIONS["squared_error"]
loss = DEFINITIONS["loss"]
excess = DEFINITIONS["excess"]
is_fit = DEFINITIONS["is_fit"]
fit = DEFINITIONS["fit"]
fqi = DEFINITIONS["fqi"]


def is_discount(gamma: Term) -> Term:
    return (gamma >= 0) & (gamma < 1)


def members(F: Term) -> Sort:
    return F.sort.axes[0]


def residual_means(gamma: Term, P: Term, r: Term, start: Term, mu: Term, F: Term) -> tuple[Term, Term]:
    """For each f and f' in F, the mean of (f - T f')^2: its supremum if admissible, and under mu."""
    return DEFINITIONS["peak_residuals"](gamma, P, r, start, F), DEFINITIONS["mean_residuals"](
        gamma, P, r, mu, F
    )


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
