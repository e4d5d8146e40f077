"""Everything that the kernel is told, and everything proved from it, holds on exact instances."""

import random

import pytest

from fqi_verify import discounted
from fqi_verify.discounted import Mdp
from fqi_verify.kernel import NAT, REAL, SQRT, Var, bind, eq, function, lam, variables
from fqi_verify.language.meanings import definitions as defs
from tests.soundness import laws
from tests.soundness.instances import Unsound, examined

TRUSTED = laws.axioms() | laws.facts()


@pytest.mark.parametrize("name", TRUSTED)
def test_what_is_trusted_holds(name):
    _, met = laws.check({name: TRUSTED[name]}, random.Random(0), tries=3, instances=8)
    assert met == {name}


def test_the_theory_holds():
    """On a sample of its results. The long run takes them all."""
    rng = random.Random(0)
    theory = dict(rng.sample(list(laws.theory(rng).items()), 200))
    counts, met = laws.check(theory, rng, generations=5, instances=1)
    assert len(met) > 0.8 * len(theory)
    assert counts["of them decided"] > 0.9 * counts["instances that met the premises"]


x, n = variables("x n")
u, pi, mdp = Var("u", function(REAL, REAL)), Var("pi", discounted.QFUNCTION), Mdp()
standing = discounted.is_discount(mdp.gamma) & discounted.is_kernel(mdp.P) & discounted.is_policy(pi)


@pytest.mark.parametrize(
    "false",
    [
        bind("forall", [x], eq(x / x, 1)),
        bind("forall", [x], eq(SQRT(x) ** 2, x)),
        bind("forall", [x, n], NAT(n) >> eq(x**-n * x**n, 1)),
        (u(0) <= 0) >> defs.always(lam([REAL], lambda i: u(i) <= i)),
        standing >> defs.below(mdp.V_star, mdp.V(pi)),
        standing >> (defs.sup_norm(mdp.V(pi)) <= defs.sup_norm(mdp.r)),
    ],
    ids=range(6),
)
def test_a_false_law_is_caught(false):
    rng = random.Random(0)
    with pytest.raises(Unsound):
        for _ in range(3):
            examined(false, rng)
