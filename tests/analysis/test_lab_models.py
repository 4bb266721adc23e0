import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import neig
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from neig_common.errors import NeigError
from tests.support.cohorts import EXAMPLES, REFERENCE, candidate, cohort_of, succeed

ADAPTIVE = str(EXAMPLES / "adaptive_neig.py")
DELTA = """import numpy as np
import neig

def start(p, task):
    return np.zeros(task.n_options)

def values(q, p, task, out):
    out[:] = q / task.span

def learn(q, p, task, choice, reward):
    q[choice] += p.learning_rate * (reward - q[choice])

MODEL = neig.Model("delta", [neig.Parameter("learning_rate", 0, 1)], start, values, learn, jumps=False)
"""


def test_the_tutorials_model_nests_neig():
    shared = {
        "beta": 9,
        "lapse": 0.1,
        "repetition": 0.3,
        "volatility": 0.2,
        "observation_noise": 12,
        "adaptation": 0,
    }
    trials = cohort_of("neig", 1, 300)["p01"]
    plain, adaptive = (candidate(model).learner for model in ("neig", ADAPTIVE))
    found = [Likelihood(learner, trials)(learner.space.vector(shared)) for learner in (plain, adaptive)]
    assert found[0] == pytest.approx(found[1], abs=1e-9)


def test_the_tutorials_model_is_simulated_fitted_and_reported(tmp_path):
    succeed(
        "simulate",
        "--model",
        ADAPTIVE,
        "--participants",
        2,
        "--set",
        "adaptation=0.4",
        "--out",
        tmp_path / "logs",
    )
    fitted = succeed("fit", tmp_path / "logs", "--models", f"neig,{ADAPTIVE}", "--jobs", 2, "--out", tmp_path)
    assert fitted.out.startswith("adaptive_neig ")
    assert "NEIG with a volatility that adapts" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "trialwise.csv")["current_volatility"].between(0, 0.5).all()
    scored = succeed("score", tmp_path / "logs", "--params", tmp_path / "fits.csv", "--models", ADAPTIVE)
    assert scored.out.count("adaptive_neig") == 2


def test_a_model_may_use_array_arithmetic_and_an_edit_is_never_stale(tmp_path):
    data, path, fitter = (
        cohort_of("rl", 1, 200),
        tmp_path / "delta.py",
        Fitter(workers=Workers(1), folder=tmp_path),
    )
    path.write_text(DELTA)
    fits = fitter.fit(data, [candidate(str(path)), candidate("rl")]).table
    assert np.ptp(fits["log_likelihood"]) < 0.01
    path.write_text(DELTA.replace("+=", "-=").replace("(reward - q[choice])", "reward"))
    edited = fitter.fit(data, [candidate(str(path))])
    assert edited.n_reused == 0
    assert edited.table["log_likelihood"][0] < fits["log_likelihood"][0] - 1


def test_an_index_that_overruns_only_in_a_long_session_stops_the_fit(tmp_path):
    remembers = DELTA.replace("zeros(task.n_options)", "zeros(200)").replace("= q / ", "= q[:2] / ")
    counting = "    q[2] += 1\n    q[2 + int(q[2])] = reward\n    q[choice] +="
    (path := tmp_path / "delta.py").write_text(remembers.replace("    q[choice] +=", counting))
    model = candidate(str(path))
    with pytest.raises(NeigError, match="'delta' used an index past the end"):
        Fitter(workers=Workers(1)).fit(cohort_of("rl", 1, 200), [model])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def values(q, p, task, out):", "def values(q, p, task, out)", "line 7: expected ':'"),
        ("p.learning_rate *", "p.rate *", "line 11: AttributeError.*rate"),
        ("q[choice] +=", "q[choice + 1] +=", "line 11: IndexError"),
        ("out[:] = q / task.span", "out[0] = q[0]", "not all finite"),
        ("out[:] = q / task.span", "out = q / task.span", "not all finite"),
        (
            "def learn(q, p, task, choice, reward)",
            "def learn(q, p, choice, reward)",
            "takes 4 positional arguments",
        ),
        ("q / task.span", "np.percentile(q, [1, 2], method='lower')", "line 8: numba cannot compile"),
        ("jumps=False", "outputs=('error',)", "`learn` must return a tuple"),
        ("    q[choice] +=", "    return q +", "names no outputs"),
        ('"delta"', '"rl"', "another model is called 'rl'"),
        ('"learning_rate", 0, 1', '"learning_rate", 1, 0', "line 13: .*low < high"),
        ('[neig.Parameter("', '[neig.Parameter("beta", 0, 1), neig.Parameter("', "share a name"),
        ("zeros(task.n_options)", "full(task.n_options, 0)", "array of integers"),
        ("q[choice] +=", "q = q +", "`q = …` on line 11 leaves the state as it was"),
        ("jumps=False", "outputs=('reward',)", "'reward' is a column of trialwise.csv"),
        ("MODEL = ", "", "defines no model"),
    ],
)
def test_a_mistake_gets_a_readable_error(tmp_path, old, new, message):
    (path := tmp_path / "delta.py").write_text(DELTA.replace(old, new))
    with pytest.raises(NeigError, match=message) as error:
        candidate(str(path))
    assert "delta.py" in str(error.value)
    assert len(str(error.value).splitlines()) <= 2


def test_a_step_may_be_compiled_already_and_a_parameter_named_like_an_arrays_attribute(tmp_path):
    source = DELTA.replace("learning_rate", "size").replace("def learn", "@numba.njit\ndef learn")
    (path := tmp_path / "delta.py").write_text(f"import numba\n{source}")
    trials, vector = cohort_of("rl", 1, 200)["p01"], np.array([5, 0.1, 0.2, 0.3])
    assert Likelihood(candidate(str(path)).learner, trials)(vector) == pytest.approx(
        Likelihood(candidate("rl").learner, trials)(np.append(vector, [0, 0]))
    )


def score_of(model, trials, vector=(5, 0.1, 0.2, 0.3)):
    return Likelihood(candidate(model).learner, trials)(np.array(vector, float))


@pytest.mark.parametrize(
    ("helper", "imported", "used"),
    [
        ("def gain(x): return {} * x", "import lab_helpers", "lab_helpers.gain"),
        (
            "import numba\n@numba.vectorize\ndef gain(x): return {} * x",
            "from lab_helpers import gain",
            "gain",
        ),
        (
            "import numpy\nGAIN = numpy.array([{}])\ndef gain(x): return GAIN[0] * x",
            "from lab_helpers import gain",
            "gain",
        ),
    ],
    ids=["module", "vectorised", "array"],
)
def test_an_edit_to_a_helper_is_never_stale(tmp_path, monkeypatch, helper, imported, used):
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "delta.py").write_text(
        imported
        + "\n"
        + DELTA.replace("out[:] = q / task.span", f"for k in range(2): out[k] = {used}(q[k] / task.span)")
    )
    data, fitter = cohort_of("rl", 2, 100), Fitter(workers=Workers(2), folder=tmp_path)
    for gain in (1.0, 0.25):
        (tmp_path / "lab_helpers.py").write_text(helper.format(gain))
        monkeypatch.delitem(sys.modules, "lab_helpers", raising=False)
        fitted = fitter.fit(
            data, [candidate(str(path), beta=5, lapse=0.1, repetition=0.2, learning_rate=0.3)]
        )
        assert fitted.n_reused == 0
        assert fitted.table["log_likelihood"][0] == pytest.approx(
            score_of("rl", data["p01"], (5 * gain, 0.1, 0.2, 0.3, 0, 0))
        )


@pytest.mark.parametrize(
    "call",
    ["normalise(q, 3 if q[0] > 99 else 0)", "add_bell(q[: 2 if q[0] > 99 else 99], bell, task, reward, 0.0)"],
)
def test_the_ready_made_steps_check_their_indices(call):
    def start(p, task):
        return np.zeros(89), neig.steps.make_bell(task, 5.0)

    def values(state, p, task, out):
        out[0], out[1] = neig.steps.sigmoid(state[0][0]), 0.0

    scope = {"neig": neig, "__name__": "notebook"}
    body = f"q, bell = state\n    q[0] += 1\n    neig.steps.{call.replace('(q, ', '(q[:2], ')}"
    exec(f"def learn(state, p, task, choice, reward):\n    {body}", scope)
    likelihood = Likelihood(
        candidate(neig.Model("late", [], start, values, scope["learn"])).learner,
        cohort_of("rl", 1, 200)["p01"],
    )
    with pytest.raises(NeigError, match="index past the end"):
        likelihood(np.array([1, 0.1, 0]))


def notebook_model(**more):
    scope = {"__name__": "__main__"}
    exec(
        DELTA.replace("out[:] = q / task.span", "for k in range(task.n_options): out[k] = q[k] / task.span"),
        scope,
    )
    return replace(scope["MODEL"], **more)


def test_a_model_object_and_two_variants_enter_one_comparison():
    trials, _ = neig.simulate("continuous", "rl", 2, parameters={"repetition": 1.5})
    models = {"mine": notebook_model(), "rl": "rl", "plain": "rl"}
    fits = neig.fit(trials, models, parameters={"plain.repetition": 0}, jobs=2)
    found = fits.groupby("model")["log_likelihood"].sum()
    assert found["mine"] == pytest.approx(found["rl"], abs=0.01)
    assert found["plain"] < found["rl"] - 20
    assert fits.query("model == 'rl'")["contains"].tolist() == ["plain"] * 2
    variants = fits.query("model != 'mine'")
    np.testing.assert_allclose(neig.score(trials, variants)["log_likelihood"], variants["log_likelihood"])


def test_a_labs_model_sees_unchosen_rewards_and_its_own_columns():
    def observe(q, p, task, choice, seen):
        for i in range(1, seen.n):
            q[seen.options[i]] += task.columns[0] * (seen.rewards[i] - q[seen.options[i]])

    trials = neig.load(pd.read_csv(REFERENCE / "games" / "sets.csv").assign(Rate=0.4), rewards=(0, 100))
    row = {"participant": "sets", "beta": 5, "lapse": 0.1, "repetition": 0.2, "learning_rate": 0.3}
    rows = pd.DataFrame(
        [row | {"model": "delta"}, *(row | {"model": "rl", "unchosen_rate": rate} for rate in (0.4, 0))]
    )
    seeing, ignoring = (
        neig.score(trials, rows, m)["log_likelihood"]
        for m in (notebook_model(observe=observe, columns=("rate",)), notebook_model())
    )
    assert (seeing[0], ignoring[0]) == pytest.approx((seeing[1], seeing[2]))


def test_a_parameter_that_only_start_reads_cannot_change_within_a_game():
    trials = neig.load(REFERENCE / "games" / "conditions.csv", rewards=(0, 100))
    with pytest.raises(NeigError, match="reads observation_noise only in `start`"):
        neig.fit(trials, ADAPTIVE, vary={"observation_noise": "condition"})


TWO_RATES = DELTA.replace("out[:] = q / task.span", "for k in range(2): out[k] = q[k] / task.span").replace(
    "p.learning_rate * (reward", "RATE * (reward"
)


@pytest.mark.parametrize(
    ("rate", "width"),
    [
        ("neig.steps.where(reward > q[choice], p.learning_rate, 0.1)", 16),
        ("(p.learning_rate if reward > q[choice] else 0.1)", 1),
        ("np.array([0.1, p.learning_rate])[int(reward > q[choice])]", 1),
    ],
    ids=["where", "if", "allocating"],
)
def test_a_labs_model_runs_in_lanes_unless_it_branches(tmp_path, rate, width):
    (path := tmp_path / "delta.py").write_text(TWO_RATES.replace("RATE", rate))
    own, built_in = candidate(str(path)).learner, candidate("rl_dual", rate_down=0.1, initial_value=0).learner
    trials, unit = cohort_of("rl", 1, 200)["p01"], np.random.default_rng(0).random((20, 4))
    found, expected = (Likelihood(own, trials).many(own.space.from_unit(unit)) for own in (own, built_in))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    assert own.width == width


def test_the_tutorials_model_runs_in_lanes():
    assert candidate(ADAPTIVE).learner.width == 16


def test_a_step_that_reads_beta_is_fitted_rightly(tmp_path):
    """Its values are divided by beta, so it is rl at a beta of 1 whatever its own."""
    source = TWO_RATES.replace("RATE", "p.learning_rate").replace("/ task.span", "/ task.span / p.beta")
    (path := tmp_path / "delta.py").write_text(source)
    fits = Fitter(workers=Workers(1)).fit(
        cohort_of("rl", 1, 200), [candidate(str(path)), candidate("rl", beta=1)]
    )
    assert np.ptp(fits.table["log_likelihood"]) < 0.01


def test_with_no_choice_rule_the_values_are_the_log_odds():
    trials = cohort_of("rl", 1, 200)["p01"]
    bare = candidate(notebook_model(choice_rule=())).learner
    assert bare.space.names == ["learning_rate"]
    found = Likelihood(bare, trials)(bare.space.vector({"learning_rate": 0.3}))
    assert found == pytest.approx(score_of("rl", trials, (1, 0, 0, 0.3, 0, 0)), abs=1e-9)
    assert found > trials.n_scored * np.log(0.5) + 5
