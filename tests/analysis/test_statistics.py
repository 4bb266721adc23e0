import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import special, stats

from analysis.comparison.random_effects import estimate_frequencies
from analysis.comparison.statistics import holm, mean_test, repeated_anova
from analysis.comparison.verdict import judge


def test_the_anova_is_the_two_way_designs_interaction():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(12, 2, 5)).cumsum(axis=2) + np.array([[0], [0.4]]) * np.arange(5)
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=["who", "source", "level"])
    long = pd.Series(scores.ravel(), index, name="y").reset_index()
    expected = pingouin.rm_anova(long, "y", ["source", "level"], "who", effsize="np2").set_index("Source")
    expected.columns = expected.columns.str.replace("-", "_")
    differences = scores[:, 1] - scores[:, 0]
    found = repeated_anova(differences)
    np.testing.assert_allclose(
        [found.f, found.epsilon, found.p, found.eta_squared],
        expected.iloc[2][["F", "eps", "p_GG_corr", "np2"]].astype(float),
    )
    assert found.eta_low < found.eta_squared < found.eta_high
    assert mean_test(differences.mean(axis=1)).t ** 2 == pytest.approx(expected["F"]["source"])


def test_the_interval_of_an_effect_size_covers_at_its_rate():
    tests = [mean_test(sample) for sample in np.random.default_rng(0).normal(0.8, 1, (600, 10))]
    assert np.mean([test.d_low < 0.8 < test.d_high for test in tests]) == pytest.approx(0.95, abs=0.025)
    huge = mean_test(np.random.default_rng(0).normal(50, 1, 150))
    assert 40 < huge.d_low < huge.d < huge.d_high < 65


def test_holm():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


@pytest.mark.parametrize("labels", ["abcd", "aabc", "abbb"])
def test_model_selection_agrees_with_weighted_draws_from_the_prior(labels):
    rng, names = np.random.default_rng(1), sorted(set(labels))
    evidence, membership = (
        rng.normal([0, 1, 2, 0], 2, (12, 4)),
        np.array([[a == b for b in names] for a in labels]),
    )
    shares = rng.dirichlet([1 / labels.count(label) for label in labels], 400_000)
    families = shares @ membership
    level = (
        shares / np.maximum(families @ membership.T, 1e-300) / len(names)
    )  # equal families, with free shares within
    weights, under_the_null = ((own @ np.exp(evidence).T).prod(axis=1) for own in (shares, level))
    found = estimate_frequencies(evidence, list(labels))
    np.testing.assert_allclose(found.expected, np.average(families, axis=0, weights=weights), atol=0.01)
    np.testing.assert_allclose(
        found.exceedance, np.bincount(families.argmax(axis=1), weights) / weights.sum(), atol=0.015
    )
    risk = under_the_null.mean() / (under_the_null.mean() + weights.mean())
    assert found.omnibus_risk == pytest.approx(risk, abs=0.015)
    np.testing.assert_allclose(found.protected, (1 - risk) * found.exceedance + risk / len(names), atol=0.015)


@pytest.mark.parametrize("n", [25, 1_000])
def test_identical_evidence_favours_no_family(n):
    found = estimate_frequencies(np.zeros((n, 5)), list("abbbb"))
    np.testing.assert_allclose([*found.expected, *found.exceedance, *found.protected], 0.5, atol=0.04)


def test_a_losing_model_in_each_family_changes_nothing():
    evidence = 30.0 * np.eye(2)[[0] * 16 + [1] * 9]
    plain, padded = (
        estimate_frequencies(evidence, list("ab")),
        estimate_frequencies(np.hstack([evidence, evidence - 100]), list("abab")),
    )
    risk = 1 / (1 + 2**25 * special.beta(17, 10))
    expected = (1 - risk) * stats.beta(17, 10).sf(0.5) + risk / 2
    assert [plain.protected[0], padded.protected[0]] == pytest.approx([expected] * 2, abs=0.005)


def test_the_omnibus_risk_agrees_with_monte_carlo_where_evidence_is_clear():
    evidence = 40.0 * np.eye(3)[[0] * 7 + [1] * 3 + [2] * 2]
    frequencies = stats.dirichlet([1, 1, 1]).rvs(400_000, random_state=0)
    likelihood = special.softmax(evidence, axis=1)
    differing, equal = (frequencies @ likelihood.T).prod(axis=1).mean(), likelihood.mean(axis=1).prod()
    assert estimate_frequencies(evidence, list("abc")).omnibus_risk == pytest.approx(
        equal / (equal + differing), abs=0.005
    )


def test_equal_models_are_seldom_separated():
    studies = np.random.default_rng(0).normal(100, 5, (2_000, 20, 2))
    assert np.mean([bool(judge(-bic / 2).beaten) for bic in studies]) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("n_people", "n_worse"), [(6, 0), (20, 0), (20, 8)])
def test_among_ten_equally_good_models_one_is_beaten_in_at_most_5_percent(n_people, n_worse):
    studies = np.random.default_rng(0).normal(0, 5, (2_000, n_people, 10 + n_worse))
    studies[..., 10:] -= 4
    assert 0.01 < np.mean([min(judge(study).beaten, default=10) < 10 for study in studies]) < 0.055


def test_one_participant_needs_strong_evidence_and_twins_are_never_separated():
    assert judge(-np.array([[100, 105.9, 106.1]]) / 2).not_separated == [1]
    assert judge(np.tile(np.arange(8.0)[:, None], 2)).not_separated == [1]
