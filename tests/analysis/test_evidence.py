import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import neig
from analysis.comparison.verdict import judge
from analysis.engine.likelihood import Likelihood
from analysis.fitting.population.evidence.cohort import cohort_evidence
from analysis.fitting.population.evidence.draws import Draws, Normal
from analysis.fitting.population.evidence.folds import Cohort
from tests.support.cohorts import REFERENCE, candidate, cohort_of, succeed


def held_out_by_quadrature(log_likelihoods, grid):
    """Each person under the population that the others alone make most probable."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))

    def evidence(x):
        return np.log(likelihoods @ stats.norm.pdf(grid, x[0], np.exp(x[1])) * (grid[1] - grid[0]) + 1e-300)

    def cost(x, left_out):
        prior = -0.5 * x[0] ** 2 - 0.5 * np.exp(2 * x[1]) + x[1] - (0.07 / np.exp(x[1])) ** 2
        return -np.delete(evidence(x), left_out).sum() - prior

    found = [
        evidence(optimize.minimize(cost, [0, -1], (i,), "Nelder-Mead").x)[i] for i in range(len(likelihoods))
    ]
    return found + log_likelihoods.max(axis=1)


def test_the_evidence_agrees_with_quadrature_within_its_stated_error():
    model, grid = candidate("nrl", beta=8, lapse=0.05, repetition=0.3), np.linspace(-4, 4, 1601)
    cohort, space = (
        list(cohort_of("nrl", 7, 300, beta=8, lapse=0.05, repetition=0.3).values()),
        model.learner.space,
    )
    curves = np.array(
        [Likelihood(model.learner, trials).many(space.from_probit(grid[:, None])) for trials in cohort]
    )
    found = cohort_evidence(model, cohort, space.from_probit(grid[curves.argmax(axis=1), None]), seed=0)
    assert (found.error < 0.1).all()
    assert (np.abs(found.log_evidence - held_out_by_quadrature(curves, grid)) < 3.5 * found.error).all()


def test_an_outlier_has_no_say_in_their_own_population(monkeypatch):
    grid, centres = np.linspace(-4, 4, 1601), np.array([-0.2, 0, 0.1, 0.3, -0.1, 0.2, 1.2])
    curves = stats.norm.logpdf(grid, centres[:, None], 0.1)
    cohort = Cohort([Draws(grid[:, None], curve + np.log(8)) for curve in curves])
    everyone = cohort.population(Normal(np.zeros(1), np.full(1, 0.4)))[0]
    expected, damped = (
        held_out_by_quadrature(curves, grid),
        cohort.held_out(everyone, np.arange(7)).log_evidence,
    )
    monkeypatch.setattr("analysis.fitting.population.evidence.folds._INERTIA", 1e-6)
    monkeypatch.setattr("analysis.fitting.population.evidence.folds._CONVERGED", 1e-7)
    np.testing.assert_allclose(cohort.held_out(everyone, np.arange(7)).log_evidence, expected, atol=0.02)
    np.testing.assert_allclose(damped, expected, rtol=0.1)  # the inertia leaves them a little


def test_monte_carlo_error_is_never_taken_for_a_difference():
    gaps = np.column_stack([np.linspace(0.3, 0.5, 10), np.zeros(10)])
    assert judge(gaps, np.full((10, 2), 0.05)).beaten == [1]
    assert judge(gaps, np.full((10, 2), 0.2)).beaten == []


@pytest.fixture(scope="module")
def two_rates():
    trials, _ = neig.simulate(
        "continuous", "rl_dual", 40, ranges={"rate_up": (0.5, 0.6), "rate_down": (0.3, 0.4)}
    )
    trials = trials[trials["trial"] <= 160]
    return trials, neig.fit(trials, ["rl", "rl_dual"], parameters={"initial_value": 55}, jobs=1)


@pytest.mark.xdist_group("two_rates")
def test_the_evidence_finds_a_second_rate_that_bic_misses(two_rates):
    _, fits = two_rates
    by_evidence, by_bic = neig.compare(fits), neig.compare(fits, criterion="bic")
    assert (by_evidence.winner, by_evidence.beaten, by_bic.winner) == ("rl_dual", ["rl"], "rl")
    assert by_evidence.ranking.set_index("model")["delta_bic"]["rl"] == 0


@pytest.mark.xdist_group("two_rates")
def test_bic_stands_in_where_the_evidence_cannot_be_compared(two_rates):
    _, fits = two_rates
    other_cohort = fits.assign(cohort=fits["cohort"].where(fits["model"] == "rl", "another"))
    for table, why in (
        (fits.drop(columns="log_evidence"), "no evidence"),
        (other_cohort, "different cohorts"),
    ):
        with pytest.warns(UserWarning, match=why):
            assert neig.compare(table).criterion == "bic"


def test_a_model_that_contains_the_winner_adds_nothing():
    fits = pd.DataFrame(
        {"participant": np.arange(6).repeat(2), "model": ["nrl", "nrl_free"] * 6, "contains": ["", "nrl"] * 6}
    )
    fits = fits.assign(n_params=4, log_likelihood=-50.0, aic=108.0, bic=120 + np.arange(12) % 2 * 0.1)
    found = neig.compare(fits, criterion="bic")
    assert (found.adds_nothing, found.not_separated) == (["nrl_free"], [])
    nested = [("rl_forget", "nrl"), ("neig_forget", "neig"), ("nrl", "rl_forget"), ("rl_dual", "rl")]
    assert [candidate(a).contains(candidate(b)) for a, b in nested] == [True, True, False, False]
    assert not candidate("rl_forget", "three-option").contains(candidate("nrl", "three-option"))
    assert not candidate("rl_forget", forgetting=0.2).contains(candidate("nrl"))


def test_a_condition_is_simulated_fitted_scored_and_put_in_words(tmp_path):
    vary = ["--vary", "learning_rate=condition"]
    ranges = ["--range", "learning_rate[stable]=0.15:0.25", "--range", "learning_rate[volatile]=0.5:0.6"]
    succeed(
        "simulate",
        "--task",
        "volatility",
        "--model",
        "nrl",
        "--participants",
        6,
        *vary,
        *ranges,
        "--out",
        tmp_path / "s",
    )
    fit = [
        "fit",
        tmp_path / "s",
        "--models",
        "nrl",
        "--set",
        "lapse=0.05",
        *vary,
        "--replays",
        2,
        "--jobs",
        1,
    ]
    assert (
        "In nrl, learning_rate is higher in volatile than in stable" in succeed(*fit, "--out", tmp_path).out
    )
    effects = pd.read_csv(tmp_path / "effects.csv").set_index("effect")
    assert 0.2 < effects["low"]["volatile − stable"] < 0.35 < effects["high"]["volatile − stable"]
    assert "correlation of stable and volatile" in effects.index
    assert (tmp_path / "figures" / "effects.pdf").exists()
    assert succeed("score", tmp_path / "s", "--params", tmp_path / "fits.csv", *vary).out.count("nrl") == 6


def test_whoever_lacks_a_level_has_no_estimate_and_a_smaller_k():
    whole = pd.read_csv(REFERENCE / "games" / "conditions.csv")
    trials = neig.load(
        pd.concat([whole, whole.assign(participant="one", condition="stable")]), rewards=(0, 100)
    )
    vary = {"beta": "condition", "repetition": "condition"}
    with pytest.warns(UserWarning, match="condition = volatile, these get no estimate of that level: one"):
        varied, plain = (neig.fit(trials, "nrl", vary=own, jobs=1) for own in (vary, None))
    assert varied["n_params"].tolist() == [6, 4]
    assert varied["beta[volatile]"].isna().tolist() == [False, True]
    assert varied["log_likelihood"][1] == pytest.approx(plain["log_likelihood"][1], abs=0.01)
    np.testing.assert_allclose(
        neig.score(trials, varied, vary=vary)["log_likelihood"], varied["log_likelihood"]
    )
