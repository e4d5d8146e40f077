"""Suprema, maxima and sums over a sort, and the integer part. None has a closed form, so each is chosen.

`member` says which values of the sort count, and `f` gives a number for each.
"""

from fqi_verify.kernel import NAT, REAL, Term, choose, eq, exists, forall, function, lam
from fqi_verify.language.meanings.definitions import Definition, all_below


@Definition
def is_upper_bound(member: Term, f: Term, c: Term) -> Term:
    return forall(f.sort.axes, lambda x: member(x) >> (f(x) <= c))


def is_supremum(member: Term, f: Term, s: Term) -> Term:
    return is_upper_bound(member, f, s) & forall([REAL], lambda c: is_upper_bound(member, f, c) >> (s <= c))


def is_best(member: Term, f: Term, x: Term) -> Term:
    return member(x) & is_upper_bound(member, f, f(x))


@Definition
def has_supremum(member: Term, f: Term) -> Term:
    return exists(f.sort.axes, member) & exists([REAL], lambda c: is_upper_bound(member, f, c))


@Definition
def has_maximum(member: Term, f: Term) -> Term:
    return exists(f.sort.axes, lambda x: is_best(member, f, x))


@Definition
def supremum(member: Term, f: Term) -> Term:
    return choose(REAL, lambda s: is_supremum(member, f, s))


@Definition
def maximiser(member: Term, f: Term) -> Term:
    return choose(f.sort.axes[0], lambda x: is_best(member, f, x))


def _lists(member: Term, n: Term, listed: Term) -> Term:
    """listed(0), ..., listed(n - 1) are the members, each once."""
    is_new = lam([REAL], lambda i: member(listed(i)) & _is_absent(listed(i), i, listed))
    is_complete = forall(member.sort.axes, lambda x: _is_absent(x, n, listed) >> ~member(x))
    return NAT(n) & all_below(n, is_new) & is_complete


def _is_absent(x: Term, n: Term, listed: Term) -> Term:
    return all_below(n, lam([REAL], lambda i: ~eq(listed(i), x)))


@Definition
def member_count(member: Term) -> Term:
    """How many members there are, if that is finite."""
    return choose(REAL, lambda n: exists([function(REAL, *member.sort.axes)], lambda x: _lists(member, n, x)))


@Definition
def listing(member: Term) -> Term:
    """The members in some order, as a sequence."""
    return choose(function(REAL, *member.sort.axes), lambda x: _lists(member, member_count(member), x))


def is_whole(n: Term) -> Term:
    return NAT(n) | NAT(-n)


def is_floor(x: Term, n: Term) -> Term:
    return (n <= x) & ((x < n + 1) & is_whole(n))


@Definition
def floor(x: Term) -> Term:
    return choose(REAL, lambda n: is_floor(x, n))
