"""Limits and derivatives through each interface."""

import pytest

from fqi_verify import Claim, InputError, check, tighten
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.language import translate
from fqi_verify.language.latex import Notation
from fqi_verify.strategies import Counterexample, holds_on_examples

GIVEN = {"x": "Real", "pi": "Policy", "theta": "QFunction", "k": "Nat"}


def claim(show, **keys):
    return Claim(given={name: sort for name, sort in GIVEN.items() if name in show}, show=show, **keys)


@pytest.mark.parametrize(
    ("show", "verdict"),
    [
        ("grad(exp(x) * x, x) == (1 + x) * exp(x)", "proved"),
        ("sum(gamma ** n for n in Nat) == 1 / (1 - gamma)", "proved"),
        ("lim(x + 1 / n for n in Nat) > x", "refuted"),
        ("grad(J(softmax(theta)), theta) >= 0", "refuted"),
        ("sum(x ** n for n in Nat) == 1 / (1 - x)", "ill-defined"),
        ("sum(lim(d(pi, n) for n in Nat)) == 1", "ill-defined"),
        ("abs(grad(abs(x), x)) == 1", "ill-defined"),
    ],
)
def test_a_verdict_has_a_certificate_that_replays(show, verdict, tmp_path):
    finding = check(claim(show), certify=True, effort=0.2)
    assert finding.verdict == verdict
    (tmp_path / "c.json").write_text(finding.certificate)
    assert replay_certificate(tmp_path / "c.json").ok


def test_a_constant_is_tightened():
    found = tighten(claim("lim(3 * n / (2 * n + 1) for n in Nat) <= c", constants={"c": "2"}), effort=0.1)[
        "c"
    ]
    assert (found.status, found.proved_at) == ("sharp", "3/2")


def test_hypothesis_draws_instances():
    assert holds_on_examples(claim("lim(x + 1 / n for n in Nat) == x"), 5).decided
    with pytest.raises(Counterexample):
        holds_on_examples(claim("grad(x ** 3, x) == 2 * x ** 2"), 20)


@pytest.mark.parametrize(
    ("show", "part"),
    [
        ("lim(x / n for n in Nat) == 0", r"\lim_{n \to \infty}"),
        ("sum(x ** n for n in Nat) == 0", r"\sum_{n = 0}^{\infty}"),
        ("grad(x ** 2, x) == 0", r"\nabla_{x}"),
        ("eventually(x < n for n in Nat)", r"\text{ eventually as } n \to \infty"),
    ],
)
def test_it_is_typeset(show, part):
    assert part in Notation(claim(show)).latex(show)


@pytest.mark.parametrize(
    ("show", "cause"),
    [
        ("lim(x for n in range(3)) == 0", "a limit runs over all of Nat"),
        ("lim(x for n in Nat if n > 2) == 0", "with no `if`"),
        ("lim(x for n in Nat for m in Nat) == 0", "Nest two limits"),
        ("lim(x) == 0", "a generator is needed"),
        ("grad(J(pi), pi) == 0", "cannot move freely"),
        ("grad(k, k) == 0", "cannot move freely"),
        ("grad(J(pi), gamma) == 0", "a real variable or a real function of `given`"),
        ("grad(x, 2 * x) == 0", "a real variable or a real function of `given`"),
        ("grad(V(softmax(theta)), theta) == 0", "Take one entry"),
        ("tends_to(x, 0)", "a Seq of numbers or of functions is needed"),
    ],
)
def test_a_slip_is_named(show, cause):
    with pytest.raises(InputError, match=cause):
        translate(claim(show))
