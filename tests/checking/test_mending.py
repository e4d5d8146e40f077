from dataclasses import replace

import pytest

from fqi_verify import Claim, check
from fqi_verify.checking.findings import Change
from fqi_verify.checking.mending import trying
from fqi_verify.report.document import claims_report
from fqi_verify.settings import Settings

XY = {"x": "Real", "y": "Real"}
VECTORS = {"D": "Set", "f": "Vec[D]", "g": "Vec[D]"}
GREEDY = Claim(
    given={"q": "QFunction", "pi": "Policy"},
    assume=["is_greedy(pi, q)"],
    show="sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star)",
)
SLIPS = {
    "sup_norm(V_star - V(pi)) <= 2 * sup_norm(q - Q_star) / (1 - gamma)": GREEDY,
    "(x + y)**2 <= 2 * (x**2 + y**2)": Claim(given=XY, show="(x + y)**2 <= x**2 + y**2"),
    "2 * x * y <= x**2 + y**2": Claim(given=XY, show="2 * x * y < x**2 + y**2"),
    "abs(x + y) <= abs(x) + abs(y)": Claim(given=XY, show="abs(x + y) <= abs(x) + y"),
    "y >= 0": Claim(given=XY, assume=["x >= 1"], show="x * y >= y"),
    "x != 0": Claim(given=XY, show="x * y / x == y"),
    "Q(pi) == r + gamma * (P @ V(pi))": Claim(given={"pi": "Policy"}, show="Q(pi) == r + P @ V(pi)"),
    "sum(u[i + 1] - u[i] for i in range(n)) == u[n] - u[0]": Claim(
        given={"u": "Seq[Real]", "n": "Nat"}, show="sum(u[i + 1] - u[i] for i in range(n)) == u[n + 1] - u[0]"
    ),
    "2": Claim(given=XY, constants={"c": "1.9"}, show="(x + y)**2 <= c * (x**2 + y**2)"),
    "is_greedy(pi, q)": replace(GREEDY, assume=(), show=f"{GREEDY.show} / (1 - gamma)"),
    "u <= v": Claim(given={"u": "VFunction", "v": "VFunction"}, show="T(u) <= T(v)"),
    "h < H": Claim(given={"h": "Nat"}, mdp="episodic", show="V_star[h] == max_a(Q_star[h])"),
    "sup_norm(T(v) - V_star) <= gamma * sup_norm(v - V_star)": Claim(
        given={"v": "VFunction"}, show="sup_norm(T(v) - V_star) <= gamma**2 * sup_norm(v - V_star)"
    ),
    "max(f + g) <= max(f) + max(g)": Claim(given=VECTORS, show="max(f + g) <= max(f) + min(g)"),
    "l1(f) <= sqrt(len(D)) * norm(f)": Claim(given=VECTORS, show="l1(f) <= norm(f)"),
    "(M @ N).T == N.T @ M.T": Claim(
        given={"D": "Set", "M": "Mat[D, D]", "N": "Mat[D, D]"}, show="(M @ N).T == M.T @ N.T"
    ),
    # With 2 for the 1 the event is empty, and the bound says nothing.
    "Pr(any(x[k] == 1 for k in K)) <= len(K) * p": Claim(
        given={"K": "Set", "p": "Real"},
        draw=["x[k] ~ bernoulli(p) for k in K"],
        assume=["0 <= p <= 1"],
        show="Pr(any(x[k] == 1 for k in K)) <= p",
    ),
    # With another sign in the exponent the bound is above 1.
    "0 <= X <= 1": Claim(
        given={"X": "RandomVariable", "n": "Nat", "eps": "Real"},
        assume=["n >= 1", "eps > 0"],
        show="Pr(mean(X, n) - E(X) >= eps) <= exp(-2 * n * eps**2)",
    ),
    "abs(M.r - r) <= eps": Claim(  # With M.r == r, the left side is always 0.
        given={"M": "MDP", "eps": "Real"},
        assume=["M.P == P", "M.r - r <= eps"],
        show="sup_norm(M.Q_star - Q_star) <= eps / (1 - gamma)",
    ),
    "sum(f * g) <= sqrt(sum(f**2) * sum(g**2))": Claim(
        given=VECTORS, show="sum(f * g) <= sum(f**2) * sum(g**2)"
    ),
    "x * y <= (x**2 + y**2) / 2": Claim(given=XY, show="x * y <= (x**2 + y**2) / 4"),
    "J(pi) <= H * Rmax": Claim(given={"pi": "Policy"}, mdp="episodic", show="J(pi) <= Rmax"),
}


@pytest.mark.parametrize("line", SLIPS)
def test_a_slip_gets_a_repair_that_is_proved_as_printed(line):
    [change] = check(SLIPS[line]).mend.changes
    assert change.new == line
    repaired = check(trying.changed(SLIPS[line], change))
    assert (repaired.verdict, repaired.caveat) == ("proved", "")


@pytest.mark.parametrize(
    "claim",
    [
        Claim(show="gamma < 1/2"),
        Claim(given=XY, show="x >= 0"),
        Claim(given=XY, show="x == y"),
        Claim(given=XY, show="x + 1 <= y + 1"),
        Claim(given={"u": "Seq[Real]", "n": "Nat"}, show="u[n + 1] - u[n] == 0"),
        Claim(given=XY, show="abs(x) + abs(y) <= 0"),
        Claim(given={"pi": "Policy", "s": "S"}, show="d(pi)[s] == 0"),
        Claim(given=XY, assume=["x <= 0"], show="x * y**2 == 0"),
    ],
    ids=lambda claim: claim.show,
)
def test_no_trivial_or_degenerate_repair_is_offered(claim):
    finding = check(claim)
    assert (finding.verdict, finding.mend) == ("refuted", None)


def test_a_false_step_goes_with_the_repair():
    claim = Claim(given=XY, steps=["(x - y)**2 >= 0", "x * y <= 0"], show="(x + y)**2 <= x**2 + y**2")
    assert check(claim).mend.changes[1:] == (Change("steps", "x * y <= 0", ""),)


def test_a_claim_that_is_known_to_be_false_is_left_alone(monkeypatch):
    monkeypatch.setattr(trying, "mend", lambda *_: pytest.fail("it looked for a repair"))
    false = Claim("false", given=XY, show="x * y < x**2 + y**2")
    assert check(replace(false, expect="false")).verdict == "refuted"
    assert check([false, Claim("fix", given=XY, show="x * y <= x**2 + y**2", corrects="false")])[0].repairs


def test_a_bug_on_the_way_to_a_repair_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(trying, "edits", lambda *_, **__: {}["bug"])
    finding = check(Claim(given=XY, show="x < y"))
    assert finding.verdict == "refuted"
    assert "internal error" in finding.warnings[0]


def test_the_changed_lines_are_shown_everywhere():
    old, new = "2 * x * y < x**2 + y**2", "2 * x * y <= x**2 + y**2"
    findings = check([Claim(given=XY, show=old)])
    assert f"- show: {old}\n             + show: {new}" in str(findings[0])
    changes = [{"key": "show", "old": old, "new": new}]
    assert findings.json()["claims"][0]["repair"] == {"slip": "a strict inequality", "changes": changes}
    assert findings.exit_status() == 1
    for form in ("html", "markdown", "tex"):
        assert "A proved repair: a strict inequality" in claims_report(findings, Settings(), form)
