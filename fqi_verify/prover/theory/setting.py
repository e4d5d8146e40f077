"""The variables that the results about an MDP share, and the premises that go with them."""

from fqi_verify.discounted import KERNEL, POLICIES, QFUNCTION, VFUNCTION, A, Mdp, S, is_discount, is_kernel
from fqi_verify.kernel import Term, Var, variables
from fqi_verify.language.definitions import is_distribution, is_within

gamma, low, high, c, h, k = variables("gamma low high c h k")
s, a = Var("s", S), Var("a", A)
P = Var("P", KERNEL)
d0, rho, v = variables("d0 rho v", VFUNCTION)
r, f, g, pi, other, mu, nu = variables("r f g pi other mu nu", QFUNCTION)
pis, others, q = variables("pis others q", POLICIES)  # q is a sequence of QFunctions

M = Mdp(gamma, P, r, d0)
MODEL = [gamma, P, r]
DISCOUNTED = [is_discount(gamma), is_kernel(P)]
STARTED = [*DISCOUNTED, is_distribution(d0)]
REWARDS_BOUNDED = is_within(low, r, high)


def horizon(x: Term) -> Term:
    """x / (1 - gamma): the worth of x at every step."""
    return x / (1 - gamma)
