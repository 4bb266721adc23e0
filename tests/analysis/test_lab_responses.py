import math
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import neig
from analysis.models.built_in import BUILT_IN
from neig_common.errors import NeigError
from tests.support.cohorts import EXAMPLES, REFERENCE, succeed
from tests.support.cohorts import neig as run

RESPONSES = REFERENCE / "responses"
HESITATION = runpy.run_path(str(EXAMPLES / "hesitation.py"))["RESPONSE"]


def softmax(state, p, task, values, offer, out):
    total = 0.0
    for k in range(task.n_options):
        if offer.offered[k]:
            out[k] = math.exp(p.beta * values[k] + p.repetition * (k == offer.last_choice))
            total += out[k]
    for k in range(task.n_options):
        if offer.offered[k]:
            out[k] = p.lapse / offer.offered.sum() + (1 - p.lapse) * out[k] / total


SOFTMAX = neig.Response("mine", neig.steps.choice_rule((4, 12)), softmax)


def reference(name):
    trials = neig.load(RESPONSES / f"{name}.csv", rewards=(0, 100))
    return trials, pd.read_csv(RESPONSES / f"{name}_likelihoods.csv")[:1]


def test_a_notebooks_softmax_is_ours_with_sets_offers_and_transfer():
    trials, given = reference("transfer")
    found = neig.score(trials, given, response=SOFTMAX)["log_likelihood"][0]
    assert found == pytest.approx(given["log_likelihood"][0], abs=1e-9)
    ours, theirs = (neig.simulate(trials, "rl_mid", response=response)[0] for response in (None, SOFTMAX))
    pd.testing.assert_series_equal(ours["choice"], theirs["choice"])


def test_the_manuals_probit_reads_the_state_and_is_fitted_on_two_processes(tmp_path):
    shared = ["--set", "bonus=0", "--response", EXAMPLES / "probit.py"]
    succeed("simulate", "--model", "kalman", "--participants", 2, *shared, "--out", tmp_path / "logs")
    fit = succeed("fit", tmp_path / "logs", "--models", "kalman", *shared, "--jobs", 2, "--out", tmp_path)
    assert "It does fit better than a player who ignores the rewards" in fit.out
    trials, fits = neig.load(tmp_path / "logs"), pd.read_csv(tmp_path / "fits.csv")
    truth = pd.read_csv(tmp_path / "logs" / "true_parameters.csv")
    gains = (
        fits["log_likelihood"] - neig.score(trials, truth, response=EXAMPLES / "probit.py")["log_likelihood"]
    )
    assert gains.between(0, 12).all()
    with pytest.raises(NeigError, match="response 'probit' is not the one in use"):
        neig.score(trials, fits)


def test_the_manuals_stakes_multiply_the_values():
    trials, given = reference("biases")
    given = given[["participant", "model", "beta", "learning_rate", "unchosen_rate"]]
    found = neig.trialwise(trials, given, response=EXAMPLES / "stakes.py").query("offered == 'a|b'")
    lead = (found["value_a"] * found["stake_A"] - found["value_b"] * found["stake_B"]) / 100
    np.testing.assert_allclose(found["probability_a"], expit(given["beta"][0] * lead))
    score = neig.score(trials, given, response=EXAMPLES / "stakes.py")["log_likelihood"][0]
    assert score == pytest.approx(np.log(found["probability_chosen"]).sum())


def test_a_response_with_times_scores_answers_and_misses():
    trials, truth = neig.simulate("continuous", "rl_mid", 1, response=HESITATION)
    p = truth.iloc[0]
    found = neig.trialwise(trials, truth, response=HESITATION)
    lead = found["value_circle"] - found["value_square"]
    np.testing.assert_allclose(found["probability_circle"], expit(p["beta"] * lead), atol=1e-9)
    times = stats.lognorm(p["time_sd"], scale=p["tied_time"] * np.exp(-p["speeding"] * lead.abs()))
    missed = found["rt"].isna()
    assert missed.mean() == pytest.approx(times.sf(1.2).mean(), abs=0.03)
    assert missed.sum() > 10
    expected = np.where(
        missed, times.logsf(1.2), times.logpdf(found["rt"]) + np.log(found["probability_chosen"])
    )
    assert neig.score(trials, truth, response=HESITATION)["log_likelihood"][0] == pytest.approx(
        expected.sum(), abs=1e-5
    )


def test_a_model_keeps_its_own_response_but_times_never_meet_choices_alone():
    trials, _ = reference("diffusion")
    own = replace(BUILT_IN["rl_mid"], name="own", response=SOFTMAX)
    fits = neig.fit(trials, ["rl_mid", own], jobs=1)
    assert fits["response"].fillna("").tolist() == ["", "mine"]
    assert fits["log_likelihood"][0] == pytest.approx(fits["log_likelihood"][1], abs=0.01)
    with pytest.raises(NeigError, match="rl_mid scores choices with their times, and own choices alone"):
        neig.fit(trials, ["rl_mid", own], response="diffusion")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("stakes", "out[k] /= total", "out[k] /= total + 1", "do not sum to 1"),
        ("stakes", "p.beta *", "p.btea *", "line 18: AttributeError"),
        ("stakes", "out[k] /= total", "out[k] *= math.nan", "not all numbers"),
        ("stakes", '"expected_value"', '"race"', "needs a name of its own"),
        ("stakes", "RESPONSE = ", "", "defines 0 responses"),
        ("hesitation", "log_density=log_density, ", "", "needs either probabilities, or both"),
        ("hesitation", "(rt * p.time_sd", "(2 * rt * p.time_sd", "integrates to 0.5 "),
        ("hesitation", "p.time_sd * rng", "rng", "do not follow its `log_density`"),
    ],
)
def test_a_faulty_response_is_refused(tmp_path, file, old, new, message):
    source = (EXAMPLES / f"{file}.py").read_text(encoding="utf-8")
    assert old in source
    (tmp_path / "mine.py").write_text(source.replace(old, new), encoding="utf-8")
    table = RESPONSES / ("biases.csv" if file == "stakes" else "diffusion.csv")
    outcome = run(
        "fit",
        table,
        "--rewards",
        "0:100",
        "--models",
        "rl_mid",
        "--response",
        tmp_path / "mine.py",
        "--out",
        tmp_path,
    )
    assert outcome.status == 1
    assert message in outcome.err


def test_a_sum_that_fails_only_on_the_real_trials_stops_the_fit():
    def probabilities(state, p, task, values, offer, out):
        out[0] = 0.5
        out[1] = 0.5 if offer.columns[0, 0] < 70 else p.excess

    response = neig.Response("patchy", [neig.Parameter("excess", 0.6, 1)], probabilities, columns=("stake",))
    with pytest.raises(
        NeigError, match="In the model 'rl_mid', the response's probabilities do not sum to 1"
    ):
        neig.fit(reference("biases")[0], "rl_mid", response=response, jobs=1)


def test_a_response_that_reads_the_state_cannot_meet_transfer_or_take_a_bias():
    def probabilities(q, p, task, values, offer, out):
        out[0] = q[0]

    with pytest.raises(NeigError, match="reads the learner's state"):
        neig.fit(reference("transfer")[0], "rl_mid", response=neig.Response("nosy", [], probabilities))
    with pytest.raises(NeigError, match="would have no effect on this response"):
        neig.fit(reference("biases")[0], "rl_mid", response=EXAMPLES / "stakes.py", biases="side")


def greedy(state, p, task, values, offer, out):
    out[0] = neig.steps.where(values[0] > values[1], 1 - p.epsilon / 2, p.epsilon / 2)
    out[1] = 1 - out[0]


def test_a_response_with_a_threshold_is_fitted_at_least_as_well_as_its_truth():
    response = neig.Response("greedy", [neig.Parameter("epsilon", 0.001, 1, typical=(0.1, 0.3))], greedy)
    trials, truth = neig.simulate("continuous", "rl_mid", 8, response=response)
    at_truth = neig.score(trials, truth, response=response)["log_likelihood"]
    fits = neig.fit(trials, "rl_mid", response=response, criterion="bic", jobs=1)
    assert (fits["log_likelihood"] > at_truth - 0.01).all()
