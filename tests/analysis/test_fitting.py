from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import neig
from analysis.data.trials import MISSED
from analysis.engine.compile import compile_kernel
from analysis.engine.likelihood import Likelihood
from analysis.fitting import cohort
from analysis.fitting.cohort import Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.fit import FitSettings, fit_one
from analysis.fitting.posterior import _arviz
from analysis.fitting.prediction import holdout_scores
from analysis.fitting.search.restarts import search
from analysis.fitting.slice_sampler import sample_chains
from analysis.fitting.workers import Workers
from tests.support.cohorts import candidate, cohort_of, plain_trials, players, reference

ALONE = Fitter(workers=Workers(1))


def beta_and_step(point):
    """Beta(2, 5) in the first coordinate; in the second, a density that jumps to four times its height."""
    return np.log(point[0]) + 4 * np.log(1 - point[0]) + np.log(4.0) * (point[1] > 0.8)


def two_modes(point):
    near, far = (-0.5 * ((point[0] - 0.1) / 0.01) ** 2), (-0.5 * ((point[0] - 0.9) / 0.01) ** 2)
    return np.logaddexp(near, np.log(3.0) + far) - 0.5 * ((point[1] - point[0]) / 0.5) ** 2


def draw(log_density):
    def log_densities(points, context, out):
        for row in range(len(points)):
            out[row] = log_density(points[row])

    samples = np.empty((3, 15_000, 2))
    chains = compile_kernel(sample_chains, {"log_densities": log_densities})
    chains(np.full((3, 2), 0.5), 5, 0, np.random.default_rng(0), samples, np.empty(samples.shape[:2]))
    return samples.reshape(-1, 2)


def test_the_slice_sampler_draws_known_distributions():
    samples = draw(beta_and_step)
    assert stats.kstest(samples[:, 0], stats.beta(2, 5).cdf).statistic < 0.01
    assert (samples[:, 1] > 0.8).mean() == pytest.approx(0.5, abs=0.015)
    assert (draw(two_modes)[:, 0] > 0.5).mean() == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    ("model", "task"), [("rl_forget", "continuous"), ("nrl", "three-option"), ("hgf", "continuous")]
)
def test_search_reaches_what_many_gradient_starts_do(model, task):
    chosen, trials = candidate(model, task), reference(task).trials[f"{task}-long"]
    likelihood, space = Likelihood(chosen.learner, trials), chosen.learner.space
    starts = np.random.default_rng(0).random((12, len(space.free)))
    bounds = [(0, 1)] * len(space.free)
    climbed = [
        -optimize.minimize(lambda u: -likelihood(space.from_unit(u)), x, bounds=bounds).fun for x in starts
    ]
    fit, _ = fit_one(chosen, trials, FitSettings())
    assert fit.log_likelihood >= max(climbed) - 0.01
    assert fit.log_likelihood == likelihood(space.vector(fit.parameters))


@pytest.mark.parametrize(("model", "task"), [("neig", "continuous"), ("fitted_gaussian_ev", "three-option")])
def test_search_does_at_least_as_well_as_the_truth(model, task):
    (player,) = players(model, 1, task)
    trials = player.trials.first(300)
    truth = Likelihood(player.candidate.learner, trials)(player.vector)
    assert truth < fit_one(player.candidate, trials, FitSettings())[0].log_likelihood < truth + 15


def test_slice_agrees_with_search_and_keeps_its_samples(tmp_path):
    data, models = cohort_of("neig", 1, 200), [candidate("neig")]
    sliced = Fitter(FitSettings("slice", samples=2_000), Workers(1), tmp_path).fit(data, models)
    searched = ALONE.fit(data, models)
    assert -0.1 < searched.table["log_likelihood"][0] - sliced.table["log_likelihood"][0] < 1
    summary = sliced.posteriors.set_index("parameter").loc["repetition"]
    assert summary["low"] < sliced.table["repetition"][0] < summary["high"]
    assert summary["r_hat"] < 1.05 < 100 < summary["ess"]
    kept = _arviz().from_netcdf(tmp_path / summary["file"]).posterior["repetition"]
    assert kept.shape == (3, 1_800)
    assert float(kept.median()) == summary["median"]


def test_estimates_on_a_bound_are_flagged_and_fixed_ones_kept():
    stubborn = plain_trials([0] * 50, 60.0)
    (row,) = ALONE.fit({"a": stubborn}, [candidate("random")]).table.to_dict("records")
    assert (row["repetition"], row["on_bound"]) == (5, "repetition")
    assert row["bic"] == pytest.approx(-2 * row["log_likelihood"] + np.log(50))
    fixed = ALONE.fit(
        cohort_of("rl", 1, 100), [candidate("rl", lapse=0.2, beta=3), candidate("random", repetition=0)]
    ).table
    assert fixed.loc[0, ["lapse", "beta", "n_params"]].tolist() == [0.2, 3, 2]
    assert fixed["log_likelihood"][1] == pytest.approx(100 * np.log(0.5))


def test_the_result_depends_neither_on_the_jobs_nor_on_the_company():
    data, models = cohort_of("nrl", 3, 100), [candidate("rl"), candidate("neig")]
    together = ALONE.fit(data, models).table
    pd.testing.assert_frame_equal(
        Fitter(workers=Workers(2)).fit(data, models).table, together, check_exact=True
    )
    alone = ALONE.fit({"p03": data["p03"]}, models).table
    pd.testing.assert_frame_equal(alone, together[4:].reset_index(drop=True), check_exact=True)


def test_only_missing_fits_run_and_none_is_stale(tmp_path, monkeypatch):
    data, rl, keeper = cohort_of("rl", 4, 60), [candidate("rl")], replace(ALONE, folder=tmp_path)

    def interrupted(chosen, trials, settings):
        if trials is data["p02"]:  # the jobs run from the last
            raise KeyboardInterrupt
        return fit_one(chosen, trials, settings)

    with monkeypatch.context() as patch:
        patch.setattr(cohort, "fit_one", interrupted)
        with pytest.raises(KeyboardInterrupt):
            keeper.fit(data, rl)
    resumed = keeper.fit(data, rl)
    assert resumed.n_reused == 2
    pd.testing.assert_frame_equal(resumed.table, ALONE.fit(data, rl).table, check_exact=True)

    edited = replace(data["p01"], rewards=np.append(data["p01"].rewards[:-1], 50.5))
    assert keeper.fit(data | {"p01": edited}, rl).n_reused == 3
    assert keeper.fit(data, [candidate("rl", lapse=0)]).n_reused == 0
    assert replace(keeper, settings=FitSettings(seed=1)).fit(data, rl).n_reused == 0


def test_an_unusable_participant_does_not_stop_the_rest():
    absent = plain_trials([MISSED] * 30, np.nan)
    found = ALONE.fit({"absent": absent} | cohort_of("rl", 1, 60), [candidate("rl")])
    assert found.table["participant"].tolist() == ["p01"]
    assert "0 answered trials" in found.unusable["absent"]


def test_held_out_trials_are_scored_but_never_fitted():
    data, rl = cohort_of("rl", 1, 200), candidate("rl")
    (score,) = holdout_scores(data, [rl], ALONE, share=0.25).to_dict("records")
    vector = vectors_by_participant(ALONE.fit(cohort_of("rl", 1, 150), [rl]).table, rl)["p01"]
    chosen = rl.learner.trace(vector, data["p01"]).probabilities[np.arange(200), data["p01"].choices]
    assert (score["n_fitted"], score["n_held_out"]) == (150, 50)
    assert score["log_likelihood"] == pytest.approx(np.log(chosen[150:]).sum())


@pytest.mark.parametrize("jumps", [False, True])
def test_search_finds_a_narrow_maximum_beside_a_broad_one(jumps):
    """Only in a fiftieth of the plane does this player's value point to the choice at its fullest."""

    def values(state, p, task, out):
        broad = 0.8 - 0.3 * ((p.x - 0.3) ** 2 + (p.y - 0.3) ** 2)
        narrow = 1 - 30 * ((p.x - 0.85) ** 2 + (p.y - 0.8) ** 2)
        out[0] = max(broad, narrow)
        out[1] = 0.0

    parameters = [neig.Parameter("x", 0, 1), neig.Parameter("y", 0, 1)]
    model = neig.Model("hills", parameters, lambda p, task: np.zeros(1), values, choice_rule=(), jumps=jumps)
    likelihood = Likelihood(candidate(model).learner, plain_trials([0] * 20, 50.0))
    for seed in range(3):
        found = search(likelihood, np.random.default_rng(seed))
        assert found.log_likelihood == pytest.approx(-20 * np.log1p(np.exp(-1)), abs=0.03)
