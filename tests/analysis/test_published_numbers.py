"""Numbers that go into a paper, against values worked out apart from the code."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import neig
from analysis.behaviour.curves import PEOPLE, Curves, thin_levels
from analysis.behaviour.lags import lag_weights
from analysis.behaviour.quality import quality_table
from analysis.comparison.blind_players import blind_bics
from analysis.comparison.statistics import mean_test, paired_t_test, unpaired_t_test, wilson_interval
from analysis.comparison.verdict import judge
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import dataset_from_frame
from analysis.fitting import fit
from analysis.fitting.cohort import Fitter
from analysis.fitting.prediction import holdout_scores
from analysis.fitting.workers import Workers
from analysis.studies.recovery import rank_correlation_interval
from schedules.spec.distributions import RewardScale
from tests.support.cohorts import candidate, cohort_of, plain_trials

# Forced on the second trial, and without the best option on the fourth.
OFFERS = pd.DataFrame(
    {
        "participant": "x",
        "offered": ["a|b|c", "b", "a|b|c", "b|c", "a|b", "a|b|c"],
        "choice": list("abbcaa"),
        "best": "a",
    }
    | {"reward": [1, 0, 1, 0, 1, 1], "rank_a": 1, "rank_b": 2, "rank_c": 3}
)


def test_aic_and_bic():
    assert fit.information_criteria(-100.0, 4, 150) == pytest.approx({"aic": 208, "bic": 220.0425})


def test_selection_takes_half_of_bic():
    """One person with a Bayes factor of 3: the density of the frequency f is (1 + 2f)/2, whose mean is 7/12."""
    fits = pd.DataFrame(
        {"participant": 1, "model": ["a", "b"], "n_params": 1, "log_likelihood": 0.0, "aic": 0.0}
    )
    ranking = neig.compare(fits.assign(bic=[10, 10 + 2 * math.log(3)]), criterion="bic").ranking
    assert ranking.loc[0, ["frequency", "exceedance"]].tolist() == pytest.approx([7 / 12, 5 / 8], abs=0.007)


def test_the_verdict_corrects_for_its_rivals():
    noise = stats.zscore(np.arange(10.0), ddof=1)
    gaps = 5 * (noise + stats.t.isf(0.015, 9) / math.sqrt(10))  # p = .03
    alone, of_two = (judge(np.column_stack([np.zeros(10), *[-gaps] * n])) for n in (1, 2))
    assert (alone.beaten, of_two.beaten) == ([1], [])
    assert of_two.p_values[1:] == pytest.approx([0.09, 0.09])


def test_intervals_are_95_percent():
    test = mean_test([1, 2, 3, 4, 5])
    assert (test.low, test.high, test.p, test.d) == pytest.approx((1.0368, 4.9632, 0.01324, 1.8974), abs=1e-4)
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert rank_correlation_interval(0.8, 20) == pytest.approx((0.502, 0.928), abs=1e-3)


def test_the_paired_table_is_in_points_of_bic():
    gaps = np.array([2.0, 4, 6, 8, 10])
    fits = pd.DataFrame(
        {"participant": [*range(5)] * 2, "model": ["a"] * 5 + ["b"] * 5, "n_params": 1, "aic": 0.0}
    )
    fits = fits.assign(bic=[*[0] * 5, *gaps], log_likelihood=[*[0] * 5, *-gaps / 2])
    (row,) = neig.compare(fits, criterion="bic").paired.to_dict("records")
    expected = {"delta_bic": 6, "low": 2.0735, "high": 9.9265, "delta_llh": 3, "p_wilcoxon": 0.0625}
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_fit_is_not_reused_after_the_code_changes(monkeypatch):
    arguments = (candidate("rl"), cohort_of("rl", 1, 20)["p01"], fit.FitSettings())
    before = fit.fit_key(*arguments)
    monkeypatch.setattr(fit, "code_fingerprint", lambda: "edited")
    assert fit.fit_key(*arguments) != before


def test_accuracy_chance_and_switches_follow_the_offer():
    dataset = dataset_from_frame(OFFERS, Hints(rewards="0:1"))
    (row,) = quality_table(dataset).to_dict("records")
    assert (row["accuracy"], row["p_chance"]) == pytest.approx(
        (3 / 5, stats.poisson_binom([1 / 3] * 3 + [0.5] * 2).sf(2))
    )
    maker = Curves(dataset)
    switches = maker.of_people().query("curve == 'switch'")
    assert switches[["x", "y", "n_trials"]].to_numpy().tolist() == [[0, 0, 1], [1, 0.5, 2]]
    assert (maker.chance, thin_levels(switches, PEOPLE, "switch")) == (pytest.approx(0.4), [0, 1])
    assert blind_bics(dataset.trials["x"])[0] == pytest.approx(2 * math.log(3**3 * 2**2))


def test_blind_players_have_their_closed_forms():
    bics = blind_bics(plain_trials([0, 0, 0, 1, 1, 0, 0, 0], 1.0))
    liking, repeating = (
        6 * math.log(6 / 8) + 2 * math.log(2 / 8),
        5 * math.log(5 / 7) + 2 * math.log(2 / 7) - math.log(2),
    )
    assert bics[1:3] == pytest.approx([-2 * liking + math.log(8), -2 * repeating + math.log(8)], abs=1e-6)


def test_the_held_out_gain_is_over_chance_among_the_offers():
    dataset = dataset_from_frame(pd.concat([OFFERS] * 4), Hints(rewards="0:1"))
    guessing = candidate("random", "three-option", repetition=0)
    guessing = type(guessing)("random", dataset.design, "random", guessing.overrides)
    (row,) = holdout_scores(dataset.trials, [guessing], Fitter(workers=Workers(1)), 0.25).to_dict("records")
    assert (row["n_held_out"], row["gain_per_trial"]) == (5, pytest.approx(0))


def test_the_lags_are_a_logistic_regression():
    trials = cohort_of("rl", 1, 400)["p01"]
    sign, paid = 2.0 * trials.choices - 1, (trials.rewards - 55) / 44
    past = np.column_stack(
        [np.append(np.zeros(lag), own[:-lag]) for own in (sign * paid, sign) for lag in range(1, 6)]
    )
    expected = optimize.minimize(
        lambda w: w @ w / 12.5 - special.log_expit(sign * (past @ w)).sum(), np.zeros(10)
    ).x
    found = lag_weights(trials, trials.choices[None], RewardScale(min=11, max=99))
    np.testing.assert_allclose(found.ravel(), expected, atol=2e-3)


def test_neigs_predicted_and_fictive_rewards():
    learner = candidate("neig").learner
    vector = learner.space.vector(
        {"beta": 1, "lapse": 0, "repetition": 0, "volatility": 0, "observation_noise": 0.25}
    )
    outputs = learner.trace(vector, plain_trials([0, 1], [21.0, 41.0])).outputs
    # The first reward goes to `low`, and spreads 1/79 over 21 to 99 in `high`. Both began flat, with a mean of 55.
    high, low = 1 / 89 + 1 / 79, 1 / 89 + 1 / (1 + 2 * math.exp(-8))
    belief = low / (high + low)
    np.testing.assert_allclose(outputs[:, 3:], [[55, 60], [belief * 57.5 + (1 - belief) * 38, 26]], atol=1e-6)


def test_the_quick_unpaired_test_is_students():
    one, other = np.array([1.0, 2, 4]), np.array([3.0, 5, 6, 9])
    assert unpaired_t_test(one, other).p == pytest.approx(stats.ttest_ind(one, other).pvalue)


def test_the_quick_paired_test_is_students_and_leaves_gaps_out():
    differences = np.random.default_rng(0).normal(0.4, 1, (12, 3))
    differences[:4, 1] = np.nan
    ours = paired_t_test(differences)
    theirs = stats.ttest_1samp(differences, 0, nan_policy="omit")
    assert ours.p == pytest.approx(theirs.pvalue)
    assert np.array(ours.interval) == pytest.approx(np.array(theirs.confidence_interval()))
