"""Logs in each form: their weights, their moves, and the models estimated from them."""

import io
import tracemalloc
from collections import Counter
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fqi_verify.coverage import concentrability
from fqi_verify.errors import InputError
from fqi_verify.mdp import Model, load_model, tables

MODEL = {"P": [[[0.1, 0.9], [1, 0]], [[0, 1], [0.7, 0.3]]], "d0": [1, 0], "layout": "sat"}
SHARES = [[0.125, 0.25], [0.5, 0.125]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "log.csv").write_text(text)
        return tmp_path / "log.csv"

    return save


def summary(heading, cells, delimiter=","):
    rows = [
        ["state", "action", heading],
        *([str(k // 2), str(k % 2), cell] for k, cell in enumerate(cells.split())),
    ]
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        *(
            summary(heading, "2 4 8 2")
            for heading in ("n", "N", "size", "Visit count", "n_samples", "weight")
        ),
        *(summary(heading, "0.125 1/4 5e-1 .125") for heading in ("probability", "mu", "p", "freq", "share")),
        "s,a,n,share\n0,0,1,0.13\n0,1,2,0.25\n1,0,4,0.5\n1,1,1,0.12\n",
        summary("%", "12.5 25 50 12.5"),
        summary("share", "12,5% 25% 50% 12,5%", ";"),
        summary("count", "1,250 2,500 5'000 1,250", "\t"),
        summary("weight", "1.125 2.250 4.500 1.125"),
        "state,action,next_state,n\n0,0,0,1\n0,0,1,1\n0,1,0,4\n0,1,1,0\n1,0,1,8\n1,1,,2\n",
    ],
)
def test_a_weight_is_used(text, saved):
    assert load_model(MODEL, mu=saved(text)).mu.exact.tolist() == SHARES


@pytest.mark.parametrize(
    "text",
    [
        summary("reward", "2 4 8 2"),
        summary("t", "2 4 8 2"),
        summary("time (s)", "0.5 1.7 2 9"),
        summary("run", "7 7 7 7"),
        summary("row", "5 1 2 9"),
        summary("i", "0 1 2 3"),
        summary("who", "a b c d"),
        "n,state,action\n" + "".join(f"{k},{k // 2 % 2},{k % 2}\n" for k in range(8)),
    ],
)
def test_what_is_no_weight_is_left_out(text, saved):
    assert load_model(MODEL, mu=saved(text)).mu.exact.tolist() == [[0.25] * 2] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (summary("hits", "2 4 8 2"), "the column 'hits' may be its weight"),
        (summary("times_seen", "2 4 8 2"), "the column 'times_seen' may be its weight"),
        (summary("times", "2 4 8 2"), "the column 'times' may be its weight"),
        *(
            (summary(name, "2 4 8 2"), "may be its weight")
            for name in ("rows", "steps", "episodes", "number", "time_visited")
        ),
        (
            "s,a,count,weight\n0,0,1,5\n0,1,1,2\n",
            "'count' and the column 'weight' weight the rows differently",
        ),
        ("episode,t,s,a\n0,0,0,1\n1,0,1,0\n1,2,0,1\n1,3,1,0\n", "line 4: .* probability 0"),
        ("s,a,terminals,timeouts\n0,1,0,1\n1,0,1,0\n0,1,0,0\n1,0,0,0\n", "line 4: .* probability 0"),
        (summary("0", "2 4 8 2"), "the column '0' may be its weight"),
        ("s,a,s',hits\n0,0,0,5\n0,0,1,3\n", "the column 'hits' may be its weight"),
        (summary("n", "1 2 3 4"), "a count or a row index"),
        (summary("prob", "0.5 0.5 0.9 0.1"), "the column 'prob' sums to 2,"),
        (summary("weight", "1 -2 1 1"), "line 3: the weight '-2' is negative"),
        (summary("weight", "1 1,250 1 1", ";"), "line 3: .* could be 1.25 or 1250"),
        (summary("count", "0 0 0 0"), "no transitions"),
        (
            "s,a,next_obs\n0,0,1\n\n0,1,1\n",
            "line 4: .* probability 0 .* state 0, action 1 to the next state 1",
        ),
        ('s,a,note\n0,0,"two\nlines"\n0,7,\n', "line 4: the action '7' is out of range"),
        ("s,a\n0,0\n1\x002,0\n", "line 3: the state"),
    ],
)
def test_what_could_be_misread_is_refused(text, message, saved):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        load_model(MODEL, mu=saved(text))


def test_a_weight_past_machine_integers_stays_exact(saved):
    model = load_model(MODEL, mu=saved(summary("weight", f"1 0 0 {10**19 + 1}")))
    assert model.mu.at(0, 0) == Fraction(1, 10**19 + 2)


def test_a_name_wins_over_a_number(saved):
    model = load_model(
        MODEL | {"state_names": ["1", "0"], "action_names": ["go", "stay"]}, mu=saved("s,a\n1,stay\n1.0,1\n")
    )
    assert model.mu.exact.tolist() == [[0, 1], [0, 0]]
    with pytest.raises(InputError, match=r"line 2: the action 'stai' is not among .* Did you mean 'stay'\?$"):
        load_model(model.to_json(), mu=saved("s,a\n1,stai\n"))


def test_the_last_move_is_compared_before_any_reset(saved):
    task = MODEL | {"terminal": [1], "allowed": [[0], []]}
    assert load_model(task, mu=saved("s,a,s'\n0,0,1\n"), terminal="reset").dense()[0, 0].tolist() == [1, 0]
    with pytest.raises(InputError, match="line 3: the model does not allow state 0, action 1"):
        load_model(task, mu=saved("s,a\n0,0\n0,1\n"), terminal="reset")


def episodes(seed):
    """Episodes in Minari's form, with one more observation than actions."""
    rng, found = np.random.default_rng(seed), []
    for length in rng.integers(1, 6, 12):
        last, cut = np.arange(length) == length - 1, rng.random() < 0.4
        observations, actions, rewards = (
            rng.integers(3, size=length + 1),
            rng.integers(2, size=length),
            rng.integers(3, size=length) / 10,
        )
        found.append(
            {
                "observations": observations,
                "actions": actions,
                "rewards": rewards,
                "terminations": last & (not cut),
                "truncations": last & cut,
            }
        )
    return found


def forms(played, tmp_path):
    """Yield each form of a log, and whether it shows where a truncated step led."""
    joined = {key: np.concatenate([episode[key] for episode in played]) for key in played[0]}
    flat = joined | {"observations": np.concatenate([e["observations"][:-1] for e in played])}
    full = flat | {"next_observations": np.concatenate([e["observations"][1:] for e in played])}
    numbers = np.concatenate([[k] * len(e["actions"]) for k, e in enumerate(played)])
    d4rl = {
        {"terminations": "terminals", "truncations": "timeouts"}.get(k, k): x[:, None].astype(np.float32)
        for k, x in flat.items()
    }
    yield from (
        (log, True)
        for log in (played, [SimpleNamespace(**e) for e in played], joined, full, pd.DataFrame(full))
    )
    for name, arrays in {"joined": joined, "d4rl": d4rl}.items():
        np.savez_compressed(tmp_path / name, **arrays)
        yield tmp_path / f"{name}.npz", name == "joined"
    for name, arrays in {"flat": flat, "full": full}.items():
        frame = pd.DataFrame(arrays).drop(columns="truncations").assign(episode=numbers)
        frame.to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",")
        yield tmp_path / f"{name}.csv", name == "full"


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_each_form_gives_the_frequencies(chunk, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK", chunk)
    played = episodes(chunk)
    steps = [
        step
        for e in played
        for step in zip(
            e["observations"],
            e["actions"],
            e["rewards"],
            e["observations"][1:],
            e["terminations"],
            e["truncations"],
            strict=False,
        )
    ]
    visits, starts = Counter(step[:2] for step in steps), Counter(e["observations"][0] for e in played)
    for log, complete in forms(played, tmp_path):
        model = load_model(log)
        assert model.estimated and model.terminal.tolist() == [False] * 3 + [True]
        assert model.d0.exact.tolist() == [Fraction(starts[s], len(played)) for s in range(4)]
        for (s, a), count in visits.items():
            own = [step for step in steps if step[:2] == (s, a)]
            led = [3 if ends else t for *_, t, ends, cut in own if complete or not cut] or [3]
            assert model.dense(True)[s, a].tolist() == [Fraction(led.count(t), len(led)) for t in range(4)]
            assert model.mu.at(s, a) == Fraction(count, len(steps))
            assert model.r.at(s, a) == sum(Fraction(str(step[2])) for step in own) / count
        assert Model(**model.to_json()).to_json() == model.to_json()
        known = load_model({"P": np.full((3, 2, 3), 1 / 3), "d0": "uniform"}, mu=log)
        assert (known.mu.exact == model.mu.exact[:3]).all()


def test_a_log_with_names_and_a_pair_never_seen(saved):
    log = saved(
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        ""
        "t,state,action,next_state,done\n0,ill,wait,ill,0\n1,ill,treat,well,1\n0,ill,wait,weak,0\n1,weak,wait,dead,1\n"
    )
    model = load_model(log, gamma=0.5)
    assert model.space.states.names == ("dead", "ill", "weak", "well", "end")
    assert model.terminal.tolist() == [True, False, False, True, True]
    found = concentrability(model)
    assert (found.uncovered.pairs, found.uncovered.upper) == (1, Fraction(1, 2))
    assert model.with_parts(features=np.ones((4, 2, 1))).features.floats.sum() == 4
    assert concentrability(model, policy=[None, "treat", "wait", None]).upper == 4
    assert load_model(log, terminal="reset").states == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("episode,s,a\n0,0,0\n1,0,0\n0,1,0\n", "line 4: .* Sort the log"),
        ("episode,t,s,a\n0,1,0,0\n0,0,1,0\n", "line 3: .* Sort the log"),
        ("s,a\n0,0\nabout 1,0\n", "line 3: the states mix numbers and words"),
        ("s,a\nill,0\nIll,0\n", "line 3: the state 'Ill' is also spelt 'ill'"),
        ("episode,s,a\nn/a,0,0\n", "line 2: the episode is missing"),
        ("s,a\n0.25,0\n", "line 2: .* not tabular"),
        ("s,a,done\n0,0,maybe\n", "line 2: done is 'maybe'"),
        ("s,a,reward\n0,0,1\n0,0,nan\n", "line 3: the reward 'nan'"),
        ("s,a,s',n\n0,0,1,5\n1,0,0,3\n", "start distribution"),
    ],
)
def test_a_log_that_shows_no_model_is_refused(text, message, saved):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        load_model(saved(text))


def test_a_start_can_be_given_for_a_tally(saved):
    model = load_model(saved("s,a,s',n\n0,0,1,6\n0,0,0,2\n1,0,0,2\n"), d0=[0, 1])
    assert (model.dense()[:, 0].tolist(), model.d0.floats.tolist()) == ([[0.25, 0.75], [1, 0]], [0, 1])


def test_frames_go_by_their_labels():
    log = pd.read_csv(io.StringIO(summary("n", "2 4 8 2")))
    steps = log.loc[log.index.repeat(log.n), ["state", "action"]]
    for mu in (
        log,
        steps,
        steps.value_counts(),
        pd.crosstab(steps.state, steps.action, normalize=True).iloc[::-1, ::-1],
    ):
        assert Model(**MODEL, mu=mu).mu.exact.tolist() == SHARES
    moves = pd.DataFrame(
        {"probability": [1, 0.1, 0.9], "next_state": ["y", "x", "y"], "state": ["x", "y", "y"], "action": 0}
    )
    model = Model(transitions=moves, state_names=["x", "y"], actions=1, d0=pd.Series({"y": 1}))
    assert (model.dense()[:, 0].tolist(), model.d0.floats.tolist()) == ([[0, 1], [0.1, 0.9]], [0, 1])


def test_memory_does_not_grow_with_the_rows(saved, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK", 2000)
    peaks = []
    for rows in (2, 100_000, 300_000):
        log = saved("state,action,done\n" + "0,0,0\n1,1,1\n" * (rows // 2))
        tracemalloc.start()
        load_model(log)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
