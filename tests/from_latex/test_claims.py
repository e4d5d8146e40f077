"""LaTeX in claims and claim files: settings, steps, findings, certificates, limits and errors."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fqi_verify import Claim, InputError, check, load_claims
from fqi_verify.checking.certificates.replaying import replay_certificate
from fqi_verify.language.from_latex import expanded, propose

NUMBERS = {"x": "Real", "y": "Real"}


def loaded(tmp_path, text):
    (tmp_path / "notes.claims.toml").write_text(text, "utf-8")
    return load_claims(tmp_path / "notes.claims.toml")


def refusal(**entries):
    with pytest.raises(InputError) as error:
        Claim(**{"given": NUMBERS, "show": "$x = x$", **entries})
    return str(error.value)


@pytest.mark.parametrize(
    "claim", load_claims(Path(__file__).parent / "typeset.toml"), ids=lambda claim: claim.name
)
def test_a_typeset_formula_is_proved_equal_to_its_plain_form(claim):
    assert check(claim, effort=0.01).verdict == "proved"


def test_a_claim_in_latex_is_the_claim_in_plain_text():
    typeset = Claim(
        given=NUMBERS,
        macros=r"\newcommand{\sq}[1]{#1^2}",
        notation={r"\kappa": "2"},
        constants={"c": r"$\frac12$"},
        let={"g(z)": r"$\kappa z$"},
        assume=[r"\(x \ge 0\)"],
        using=[r"some_result(u=$\sq{x}$)"],
        show=r"$$g(x) \le c \sq{y}$$",
    )
    plain = Claim(
        given=NUMBERS,
        constants={"c": "1 / 2"},
        let={"g(z)": "2 * z"},
        assume=["x >= 0"],
        using=["some_result(u=x ** 2)"],
        show="g(x) <= c * y ** 2",
    )
    assert typeset == plain


def test_a_finding_and_its_certificate_hold_the_plain_form(tmp_path):
    finding = check(
        Claim(given=NUMBERS, macros=r"\def\two{2}", show=r"$\two xy \le x^2 + y^2$"), certify=True
    )
    assert "2 * x * y <= x ** 2 + y ** 2" in str(finding)
    assert json.loads(finding.certificate)["claim"] == {"given": NUMBERS, "show": finding.claim.show}
    (tmp_path / "proof.json").write_text(finding.certificate)
    assert replay_certificate(tmp_path / "proof.json").ok


def test_a_chain_is_a_step_for_each_line_and_the_false_one_is_found():
    chain = r"""\begin{align}
        (x + y)^2 &= x^2 + 2xy \\ &\quad + y^2 \label{eq:square} \\[2pt]
        &\overset{(a)}{\le} x^2 + y^2 && \text{(by a slip)} \\
        &\le 2x^2 + 2y^2.
    \end{align}"""
    finding = check(Claim(given=NUMBERS, steps=[chain], show=r"$(x + y)^2 \le 2x^2 + 2y^2$"), effort=0.05)
    assert [step.text for step in finding.steps] == [
        "(x + y) ** 2 == x ** 2 + 2 * x * y + y ** 2",
        "x ** 2 + 2 * x * y + y ** 2 <= x ** 2 + y ** 2",
        "x ** 2 + y ** 2 <= 2 * x ** 2 + 2 * y ** 2",
    ]
    assert finding.first_false_step == 1


def test_a_constant_may_be_unnamed():
    claim = Claim(given=NUMBERS, constants={"c": "?"}, show=r"$x \le c (1 + x^2)$")
    assert (claim.constants, claim.show) == ({"c": "?"}, "x <= c * (1 + x ** 2)")


def test_a_trajectory_is_drawn_in_latex():
    draw = [
        r"$s_0 \sim d_0$",
        r"$a_h \sim \pi_h(\cdot|s_h),\ s_{h+1} \sim P_h(\cdot|s_h,a_h), \quad 0 \le h < H$",
    ]
    claim = Claim(
        mdp="episodic",
        given={"pi": "Seq[Policy]"},
        draw=draw,
        let={"G": r"$\sum_{h=0}^{H-1} r_h(s_h, a_h)$"},
        show=r"$\mathbb{E}[G] = J(\pi)$",
    )
    assert claim.draw == ("s[0] ~ d0", "a[h] ~ pi[h][s[h]]; s[h + 1] ~ P[h][s[h], a[h]] for h in range(H)")
    assert (claim.let, claim.show) == ({"G": "sum(r[h][s[h], a[h]] for h in range(H))"}, "E(G) == J(pi)")


def test_draws_and_lets_may_need_each_other():
    claim = Claim(
        given={"n": "Nat", "Z": "Set", "law": "Adapted[Dist[Z]]", "gain": "Adapted[Z -> Real]"},
        let={
            "p": r"$\frac{1}{n}$",
            "late": "y + k",
            "q": "$p x$",
            "M": r"$\sum_{t=0}^{n-1} \mathrm{gain}_t(z_t)$",
        },
        draw=[
            r"$x \sim \mathrm{Ber}(p)$",
            "y ~ bernoulli(q)",
            r"$k \sim \mathrm{Unif}([n])$",
            r"$z_t \sim \mathrm{law}_t$ for $t = 0, \dots, n - 1$",
        ],
        show=r"$\Pr(M \ge y) \le 1$",
    )
    assert claim.draw == (
        "x ~ bernoulli(p)",
        "y ~ bernoulli(q)",
        "k ~ uniform(range(1, n + 1))",
        "z[t] ~ law[t] for t in range(n)",
    )
    assert claim.let == {
        "p": "1 / n",
        "late": "y + k",
        "q": "p * x",
        "M": "sum(gain[t][z[t]] for t in range(n))",
    }


def test_a_step_that_is_a_table_knows_its_own_variables():
    step = {"given": {"n": "Nat"}, "assume": [r"$n \ge 1$"], "show": r"$x_n \le x_0$"}
    claim = Claim(given={"x": "Seq[Real]"}, steps=[step], show="True")
    assert (claim.steps[0].assume, claim.steps[0].show) == (("n >= 1",), "x[n] <= x[0]")


def test_a_claims_own_macros_and_notation_win_over_its_settings(tmp_path):
    first, second = loaded(
        tmp_path,
        r"""
        [setting.notes]
        macros = '\newcommand{\k}{2}'
        notation = { '\kappa' = "3" }
        assume = ['$x \le \k + \kappa$']
        [first]
        within = "notes"
        given = { x = "Real" }
        show = "True"
        [second]
        within = "notes"
        given = { x = "Real" }
        macros = '\renewcommand{\k}{4}'
        notation = { '\kappa' = "5" }
        show = "True"
        """,
    )
    assert (first.assume, second.assume) == (("x <= 2 + 3",), ("x <= 4 + 5",))


def test_the_sorts_that_fit_a_parameter_must_give_one_reading():
    claim = Claim(let={"backup(v)": r"$r + \gamma P v$"}, show="True")
    assert claim.let == {"backup(v)": "r + gamma * (P @ v)"}
    message = refusal(given={"D": "Set", "G": "Mat[D, D]"}, show="True", let={"square(z)": "$z^2$"})
    assert "`z ** 2` (z: Real)" in message
    assert "`matrix_power(z, 2)` (z: Mat[D, D])" in message


def test_an_error_points_into_the_latex(tmp_path):
    with pytest.raises(InputError) as error:
        loaded(tmp_path, "[a]\ngiven = { x = 'Real' }\nshow = '$1 \\le \\frac{1}{x/2x}$'\n")
    place, line, carets, cause = str(error.value).splitlines()
    assert place.endswith("claim a, show (line 3):")
    assert (line[carets.index("^") :], carets.count("^")) == ("x}$", 1)
    assert "in the denominator or a factor" in cause


@pytest.mark.parametrize("command", ["frac", "beta", "theta", "times", "nu", "ne", "rho", "right"])
def test_a_backslash_that_double_quotes_ate_is_named(tmp_path, command):
    with pytest.raises(InputError, match=rf"backslash of \\{command}\. Put LaTeX in 'single quotes'"):
        loaded(tmp_path, f'[a]\ngiven = {{ u = "Real", e = "Real" }}\nshow = "$1 = 2 \\{command}$"\n')


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"macros": r"\def\a{\a}", "show": r"$\a$"}, r"the macro \a expands past the limit"),
        ({"macros": r"\def\a#1{\a{#1#1}}", "show": r"$\a x$"}, r"the macro \a expands past the limit"),
        ({"macros": r"\input{other}"}, r"expected \newcommand"),
        ({"macros": r"\def\a#1.{#1}"}, "nothing between them"),
        ({"macros": r"\newcommand{\a}{#2}", "show": r"$\a$"}, "not one of its arguments"),
        ({"macros": "\newcommand{\\a}{1}"}, r"backslash of \newcommand"),
        ({"notation": {"#1": "x"}}, "a symbol of its own"),
        ({"notation": {"B #2": "#2"}}, "each once"),
        ({"notation": {"B #1": "#1 + #2"}}, "a hole that the pattern lacks"),
        ({"notation": {"B #1": "#1 +"}}, "notation B #1"),
        ({"notation": {"B #1": "#1; Rael"}}, "unknown sort"),
        ({"show": "$" + "(" * 4000 + "x" + ")" * 4000 + "$"}, "nests deeper than the limit"),
        ({"show": "$" + "{" * 4000 + "x" + "}" * 4000 + "$"}, "nests deeper than the limit"),
        ({"show": "$" + r"\log " * 1500 + "x$"}, "nests deeper than the limit"),
        ({"show": "$" + "x + " * 2000 + "x$"}, "nests deeper than the limit"),
        ({"show": "$" + "x" * 10_000 + "$"}, "longer than the limit"),
        ({"show": "$" + "".join(rf"\sum_{x} " for x in "abcdefghijklmn") + "1$"}, "too many readings"),
        ({"draw": ["$x + 1$"]}, "a name and its distribution"),
        ({"draw": [r"$z \sim \mathrm{Ber}(w)$", r"$w \sim \mathrm{Ber}(x)$"]}, "w is not known yet"),
        ({"show": "$ $"}, "empty"),
        ({"show": "$x = y"}, "not closed"),
    ],
)
def test_bad_input_is_refused_by_name(entries, cause):
    assert cause in refusal(**entries)


def test_a_claim_without_latex_loads_no_reader():
    code = "import sys, fqi_verify; fqi_verify.Claim(show='1 < 2', macros='x'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "fqi_verify.language.claim" in modules
    assert "pylatexenc" not in modules
    assert "from_latex" not in modules


@pytest.mark.parametrize(
    ("latex", "plain", "given"),
    [
        (r"\|v_k - v^*\|_\infty \le \epsilon", "sup_norm(v[k] - V_star) <= epsilon", {"v": "Seq[VFunction]"}),
        (r"\hat\mu(a) \le \mu(a)", "mu_hat[a] <= mu[a]", {"mu": "A -> Real", "a": "Action"}),
        (r"$n(n+1) \ge \sum_{i=1}^n x_i$", "n * (n + 1) >= sum(x[i] for i in range(1, n + 1))", {"n": "Nat"}),
    ],
)
def test_sorts_are_proposed_for_names_that_nobody_declared(latex, plain, given):
    proposal = propose(latex)
    assert (proposal.plain, proposal.is_statement) == ((plain,), True)
    assert given.items() <= proposal.given.items()


@pytest.mark.parametrize("latex", [r"f(x + y) \le 1", r"x \le O(n)", r"V_h^*(s) \ge 0", r"a/bc \le 1"])
def test_a_proposal_guesses_no_meaning(latex):
    with pytest.raises(InputError):
        propose(latex)


def test_macros_are_written_out_for_a_quotation():
    macros = [r"\newcommand{\norm}[1]{\lVert #1\rVert}", r"\def\broken#1;{}"]
    assert expanded(r"\norm x y \text{ if so}", macros) == r"\lVert x\rVert y \text{ if so}"
