"""The remark after Lemma 7: T f = f just when f is the value of its greedy policy, which is then optimal."""

from dataclasses import replace

import sympy as sp

from fqi_verify.language import Claim
from fqi_verify.lecture.outline import section
from fqi_verify.lecture.results import lemma_7
from fqi_verify.lecture.shape import Line, Result, forms, formula

# Lemma 7's bound, where each backup has the mean of f.
consistent = sp.simplify(
    lemma_7.bound.subs({lemma_7.backup: lemma_7.own, lemma_7.backup_out: lemma_7.own_out})
)

IS_VALUE = Claim(
    "self_consistency_value",
    given={"Rmax": "Real", "f": "QFunction", "out": "Policy"},
    assume=["is_greedy(out, f)", "T(f) == f"],
    steps=["T(f, out) == T(f)"],
    using=["greedy_backup(out, f)", "value_unique(out, f)"],
    show="f == Q(out)",
)

CONVERSE = replace(
    IS_VALUE,
    name="self_consistency_converse",
    assume=["is_greedy(out, f)", "f == Q(out)"],
    steps=["T(f, out) == T(f)", "T(f, out) == T(Q(out), out)"],
    using=["greedy_backup(out, f)", "bellman_equation(out)"],
    show="T(f) == f",
)

PRINTED = replace(
    IS_VALUE,
    name="self_consistency",
    given={**IS_VALUE.given, "pi": "Policy"},
    steps=["f == Q_star", f"J(pi) - J(out) <= {formula(consistent)}"],
    using=["optimal_value_unique(f)", "greedy_loss_by_bellman_error(out, f, pi)"],
    show=f"is_optimal(out) and J(pi) - J(out) <= {formula(consistent)}",
)

RESULT = Result(
    "self_consistency",
    label="After Lemma 7",
    title="A self-consistent f is optimal",
    place=293,
    location=section("6.1"),
    forms=(*forms("printed", IS_VALUE), *forms("printed", CONVERSE), *forms("printed", PRINTED)),
    derivation=(Line("Where T f = f, the bound of Lemma 7 is", consistent),),
    note="Any policy that is greedy for f will do, whatever its tie-breaking.",
)
