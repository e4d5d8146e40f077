"""Equations (6) and (7): how the error of an iterate is made of those before it."""

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.setting import ADMISSIBLE, NU, Vmax, gamma, k
from fqi_verify.lecture.shape import LITERAL, Line, Result, forms, formula

x = sp.Function("x")
without_errors = sp.Eq(x(k + 1), gamma * x(k))
start = sp.rsolve(without_errors, x(k), {x(0): Vmax})

GIVEN = {"Rmax": "Real", "mu": "PairDist", "C": "Real", **ADMISSIBLE}
AT_LEAST_ONE = "actions_le_concentrability(mu, C)"

EQUATION_6 = Claim(
    "error_recursion_6",
    given={**GIVEN, "f": "QFunction", "g": "QFunction", "pi": "Policy"},
    let={"nu": NU, "onward": "pairs(step(nu), pi)"},
    assume=["concentrability(mu) <= C", "is_greedy(pi, max(g, Q_star))"],
    steps=[
        "C >= 1",
        "norm(f - Q_star, nu) <= norm(f - T(g), nu) + norm(T(g) - T(Q_star), nu)",
        "norm(f - T(g), nu) <= sqrt(C) * norm(f - T(g), mu)",
        "norm(T(g) - T(Q_star), nu) <= gamma * norm(max_a(g) - V_star, step(nu))",
        "norm(max_a(g) - V_star, step(nu)) <= norm(g - Q_star, onward)",
    ],
    using=[
        AT_LEAST_ONE,
        "error_triangle(f, g, nu)",
        "change_of_measure(f - T(g), mu, C, pis, h, pis[h])",
        "backup_norm_contracts(g, Q_star, nu)",
        "value_gap_norm_le(g, Q_star, pi, step(nu))",
    ],
    show="norm(f - Q_star, nu) <= sqrt(C) * norm(f - T(g), mu) + gamma * norm(g - Q_star, onward)",
)

STAYS_ADMISSIBLE = Claim(
    "error_recursion_admissible",
    given={"Rmax": "Real", **ADMISSIBLE, "pi": "Policy", "longer": "Seq[Policy]"},
    let={"nu": NU},
    assume=["all(longer[j] == pis[j] for j in range(h + 1))", "longer[h + 1] == pi"],
    steps=["d(longer, h + 1) == step(nu)"],
    using=[
        "states_at_step(pis, h)",
        "states_at_congruence(longer, pis, h + 1)",
        "propagated_is_admissible(pis, h, pi, longer)",
    ],
    show="pairs(step(nu), pi) == pairs(d(longer, h + 1), longer[h + 1])",
)

PRINTED = Claim(
    "error_recursion",
    given={**GIVEN, "f": "Seq[QFunction]", "k": "Nat"},
    let={"nu": NU, "errors": "sum(gamma ** j * norm(f[k - j] - T(f[k - j - 1]), mu) for j in range(k))"},
    assume=["concentrability(mu) <= C", "f[0] == 0"],
    steps=["C >= 1", "sup_norm(f[0] - Q_star) <= Vmax"],
    using=[AT_LEAST_ONE, "optimal_value_bounded", "error_propagation(f, k, mu, C, pis, h)"],
    show=f"norm(f[k] - Q_star, nu) <= sqrt(C) * errors + {formula(start)}",
)

RESULT = Result(
    "error_recursion",
    label="(6), (7)",
    title="Errors propagate through admissible distributions",
    place=140,
    location=section("3.5", 6, 7),
    theory=("error_step", "error_propagation"),
    forms=(
        *forms("printed", EQUATION_6),
        *forms("printed", STAYS_ADMISSIBLE, readings=[LITERAL]),
        *forms("printed", PRINTED),
    ),
    derivation=(
        Line("The share of the first error, at most Vmax, obeys", without_errors),
        Line("After k iterations it is", start),
    ),
)
