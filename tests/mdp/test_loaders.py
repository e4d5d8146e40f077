import io
import json
import random
import zipfile
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from fqi_verify.errors import InputError
from fqi_verify.mdp import archives, load_model

MODEL = {"P": [[[0.1, 0.9], [1, 0]], [[0, 1], [0.7, 0.3]]], "d0": [1, 0], "mu": "uniform", "gamma": 0.9}
LOG = "state,action,reward\n0,0,1.5\n0,1,0\n1,1,0\n1,1,2\n"
SHARES = [[0.25, 0.25], [0, 0.5]]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def test_json_and_npz_give_the_same_model(saved):
    files = (
        saved("m.json", "\ufeff" + json.dumps(MODEL, indent=1).replace("\n", "\r\n")),
        saved("m.NPZ", npz(**MODEL)),
    )
    for model in map(load_model, files):
        assert model.dense(exact=True)[0, 0].tolist() == [Fraction(1, 10), Fraction(9, 10)]
        assert (model.gamma, model.mu.at(1, 1)) == (Fraction(9, 10), Fraction(1, 4))


def test_a_misspelt_key_is_refused_and_a_foreign_one_is_noted(saved):
    with pytest.raises(InputError, match=r"unknown key 'f'\. Did you mean 'F'"):
        load_model(saved("m.json", json.dumps(MODEL | {"f": []})))
    assert "'author'" in load_model(saved("m.json", json.dumps(MODEL | {"author": "x"}))).notes[0]


def test_nan_in_json_is_refused_by_its_place(saved):
    with pytest.raises(InputError, match=r"m.json: d0\[1\] \(state 1\): NaN"):
        load_model(saved("m.json", json.dumps(MODEL | {"d0": [1, float("nan")]})))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("an array was unpickled",)


def test_npz_is_never_unpickled(saved):
    with pytest.raises(InputError, match="array 'd0': it holds Python objects"):
        load_model(saved("m.npz", npz(**MODEL | {"d0": np.array([Trap()])})))


def test_npz_sizes_are_checked_before_memory_is_taken(saved, monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, archive.open("P.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 3}
        )
    with pytest.raises(InputError, match="fewer numbers than its shape"):
        load_model(saved("m.npz", buffer.getvalue()))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpack to more than the limit"):
        load_model(saved("m.npz", npz(P=np.zeros(10_000))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mu.json", json.dumps(SHARES)),
        ("mu.json", json.dumps({"mu": [["1/4", "1/4"], [0, "1/2"]]})),
        ("mu.npz", npz(mu=SHARES)),
        ("log.csv", LOG),
        (
            "log.csv",
            "\ufeffLogged run 3\r\n\r\nReward;Action;State\r\n1,5;0;0\r\n;;\r\n0;1;0\r\n0;1,0;1\r\n2;1;1\r\n",
        ),
        ("log.tsv", LOG.replace(",", "\t")),
        ("log.txt", "# state action\n0.000000e+00 0.000000e+00\n0 1\n1 1\n1   1\n"),
        ("log.csv", ',"s\'", "s", "a"\n0,1,0,0\n1,0,0,1\n2,0,1,1\n3,0,1,1\n'),
        ("log.csv", "next_state,State,Action,Count\n1,0,0,3\n0,0,1,3\n0,1,1,6\n"),
        ("log.csv", LOG + LOG),
    ],
    ids=range(10),
)
def test_mu_as_people_save_it(name, content, saved):
    assert load_model(saved("m.json", json.dumps(MODEL)), mu=saved(name, content)).mu.exact.tolist() == SHARES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LOG + "2,0,0\n", "line 6: the state '2' is out of range"),
        (LOG + "1,left,0\n", "line 6: the action 'left' is not a whole number"),
        (LOG + "1,,0\n", "line 6: the action is missing"),
        (LOG + "1,0,2,5\n", "line 6: there are 4 cells"),
        (LOG + '1,0,"open\n1,0,0\n', "not valid CSV"),
        ("0,1\n1,0\n", "no header line"),
        ("state,action\n", "no transitions"),
        ("state,action,State\n0,0,1\n", "two state columns"),
        ("state;action;count\n0;0;1.000\n", "could be 1 or 1000"),
    ],
    ids=range(9),
)
def test_a_bad_log_is_refused_by_its_line(content, message, saved):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        load_model(saved("m.json", json.dumps(MODEL)), mu=saved("log.csv", content))


def environment(table, start):
    return SimpleNamespace(spec=None, unwrapped=SimpleNamespace(P=table, initial_state_distrib=start))


def test_what_follows_the_end_of_an_episode():
    table = {0: {0: [((1 - 1 / 3) / 2, 1, 3, True), (2 / 3, 0, 0, False)]}, 1: {0: [(1.0, 0, 5, False)]}}
    absorbing, resetting = (
        load_model(environment(table, [1, 0]), terminal=rule) for rule in ("absorb", "reset")
    )
    assert absorbing.dense(exact=True)[:, 0].tolist() == [[Fraction(2, 3), Fraction(1, 3)], [0, 1]]
    assert absorbing.r.exact.tolist() == [[1], [0]]
    assert resetting.dense(exact=True)[0, 0].tolist() == [1, 0]
    assert "reset" in resetting.notes[0]


def test_a_state_that_ends_only_some_episodes_keeps_its_transitions():
    model = load_model(environment({0: {0: [(0.5, 0, 0, True), (0.5, 0, 0, False)]}}, [1]))
    assert model.dense()[:, 0].tolist() == [[0.5, 0.5], [0, 1]]


@pytest.mark.parametrize(
    ("name", "message"), [("CartPole-v1", "no transition table"), ("Taxxi-v4", "Did you mean")]
)
def test_an_unusable_environment_is_refused(name, message):
    pytest.importorskip("gymnasium")
    with pytest.raises(InputError, match=message):
        load_model(f"gymnasium:{name}")


@pytest.mark.parametrize("change", ["sticky", "reward", "odds", "start"])
def test_an_environment_that_does_not_follow_its_table_is_refused(change):
    gymnasium = pytest.importorskip("gymnasium")

    class Changed(gymnasium.Wrapper):
        def reset(self, **options):
            observation, info = self.env.reset(**options)
            self.unwrapped.s = observation + (change == "start")
            return self.unwrapped.s, info

        def step(self, action):
            if change in ("sticky", "odds") and self.np_random.random() < 0.7:
                action = 0
            observation, reward, *rest = self.env.step(action)
            return observation, reward - (change == "reward"), *rest

    lake = gymnasium.make("FrozenLake-v1", is_slippery=change == "odds")
    assert load_model(lake).states == 16
    with pytest.raises(InputError, match="the table is not the environment's dynamics"):
        load_model(Changed(lake))


def test_the_rewards_that_can_be_observed_are_kept_beside_their_means(saved):
    by_move = MODEL | {"r": [[[9, -1], [2, 50]], [[-70, 0], [0, 0]]], "terminal": [1]}
    table = {0: {0: [(0.5, 1, 3, True), (0.5, 0, 1, False)]}, 1: {0: [(1.0, 1, 99, True)]}}
    log = saved("log.csv", "episode,s,a,r,count\n0,0,0,100,1\n0,0,0,-98,2\n0,0,0,500,0\n")
    for source, truth in ((by_move, (-1, 9)), (environment(table, [1, 0]), (1, 3)), (log, (-98, 100))):
        model = load_model(source, terminal="stop", gamma=0.5, mu="uniform")
        assert model.reward_range == load_model(model.to_json()).reward_range == truth
    assert load_model(by_move, terminal="reset").reward_range == (-1, 9)
    assert load_model(MODEL | {"r": [[0, 1], [1, 0]]}).reward_range is None


def test_either_order_of_axes_gives_one_model():
    rng = np.random.default_rng(0)
    for states, layout in ((3, None), (2, "ast")):
        P, r = rng.dirichlet(np.ones(states), (states, 2)), rng.integers(5, size=(states, 2, states))
        plain = load_model({"P": P, "r": r, "d0": "uniform"})
        assert plain.r.floats == pytest.approx((P * r).sum(axis=2))
        for table in (P.swapaxes(0, 1), P.swapaxes(0, 1).tolist()):
            swapped = load_model({"P": table, "R": r.swapaxes(0, 1), "d0": "uniform", "layout": layout})
            assert swapped.to_json() == plain.to_json()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"terminals": [1]}, "Did you mean 'terminal'"),
        ({"terminal": [2]}, r"terminal\[0\]: the state 2 is out of range"),
        ({"terminal": [0, 1]}, "every state is terminal"),
        ({"allowed": [[1, 1], [0]]}, "lists action 1 twice"),
        ({"allowed": [[], [0]]}, r"allowed\[0\] is empty"),
        ({"state_names": ["a", "a"]}, "has 'a' twice"),
        ({"states": ["a", "b"]}, "Names go under state_names"),
        ({"layout": "tas"}, "layout is 'tas'"),
        ({"R": [[0, 1], [1, 0]]}, "Add the key layout"),
    ],
)
def test_a_bad_structure_is_refused(parts, message):
    with pytest.raises(InputError, match=message):
        load_model(MODEL | parts)


def damaged(data, rng):
    pieces = [
        b"",
        b"-",
        b"[",
        b"]",
        b",",
        b'"',
        b"1e999",
        b"NaN",
        b"null",
        b"{}",
        b"[]",
        b"\x00",
        b"\xff",
        b"9" * 30,
        b"\n",
        b"0",
        b"/",
    ]
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 3])] = rng.choice([*pieces, bytes([rng.randrange(256)])])
    return bytes(data)


def replaced(value, rng):
    junk = [
        None,
        True,
        -1,
        0,
        2,
        0.5,
        10**30,
        "x",
        "",
        "1/0",
        "inf",
        "uniform",
        [],
        [[]],
        [0],
        {},
        {"a": 1},
        float("inf"),
    ]
    if isinstance(value, dict | list) and rng.random() < 0.8:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = replaced(value[key], rng)
        return value
    return rng.choice(junk)


def test_any_damaged_file_gives_a_model_or_an_input_error(saved):
    rng, clean, outcomes = random.Random(0), saved("clean.json", json.dumps(MODEL)), []
    full = MODEL | {"r": [[0, 1], [1, 0]], "F": [[[0, 0], [0, 1]]], "mu": SHARES}
    rich = full | {"terminal": [1], "allowed": [[0], [1]], "layout": "ast", "state_names": ["x", "y"]}
    rich |= {"r": MODEL["P"], "estimated": True}
    listed = load_model(saved("full.json", json.dumps(full))).to_json()
    for _ in range(200):
        document = rng.choice([full, listed, rich])
        cases = [
            (saved("a.json", damaged(json.dumps(document).encode(), rng)), None),
            (saved("b.json", json.dumps(replaced(document, rng))), None),
            (saved("c.npz", damaged(npz(**full), rng)), None),
            (
                saved(
                    "d.npz",
                    npz(
                        **full
                        | {
                            rng.choice(list(full)): rng.choice(
                                [1, "x", [], [1j], [b"\xff"], np.eye(2), np.ones((2, 2, 2))]
                            )
                        }
                    ),
                ),
                None,
            ),
            (clean, saved("e.csv", damaged(LOG.encode(), rng))),
            (clean, saved("f.json", json.dumps(replaced(SHARES, rng)))),
        ]
        for path, mu in cases:
            try:
                outcomes.append(load_model(path, mu=mu).states == 2)
            except InputError:
                outcomes.append(None)
    assert set(outcomes) == {True, None}
