import numpy as np
import pandas as pd
import pingouin
import pytest
from groupBMC.groupBMC import GroupBMC
from scipy import special, stats

from analysis.comparison.random_effects import exceedance, select
from analysis.comparison.verdict import judge
from analysis.statistics import holm, mean_test, repeated_anova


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


@pytest.mark.parametrize("families", [None, [[1, 2], [3], [4]]])
@pytest.mark.parametrize("seed", range(3))
def test_model_selection_agrees_with_an_independent_implementation(seed, families):
    evidence = np.random.default_rng(seed).normal([0, 1, 2, 0], 3, (15, 4))
    labels = list("aabc" if families else "abcd")
    # groupBMC's default, the only prior that it gets right.
    found = select(evidence, labels, prior=1 / len(set(labels)))
    expected = GroupBMC(evidence.T, partitions=families, max_iter=5_000, tolerance=1e-12).get_result()
    np.testing.assert_allclose(found.expected, expected.frequency_mean, atol=1e-4)
    np.testing.assert_allclose(found.exceedance, expected.exceedance_probability, atol=1e-3)
    if not families:  # between families its null model is not normalised as ours is
        np.testing.assert_allclose(found.protected, expected.protected_exceedance_probability, atol=1e-3)


@pytest.mark.parametrize("alpha", [[1, 1, 1], [0.3, 2, 9, 8], [201, 190, 12], [3000, 2950]])
def test_exceedance_agrees_with_monte_carlo(alpha):
    winners = np.random.default_rng(0).dirichlet(alpha, 400_000).argmax(axis=1)
    np.testing.assert_allclose(
        exceedance(np.array(alpha, float)), np.bincount(winners, minlength=len(alpha)) / 4e5, atol=0.003
    )


def test_the_omnibus_risk_agrees_with_monte_carlo_where_evidence_is_clear():
    evidence = 40.0 * np.eye(3)[[0] * 7 + [1] * 3 + [2] * 2]
    frequencies = stats.dirichlet([1, 1, 1]).rvs(400_000, random_state=0)
    likelihood = special.softmax(evidence, axis=1)
    differing, equal = (frequencies @ likelihood.T).prod(axis=1).mean(), likelihood.mean(axis=1).prod()
    assert select(evidence, list("abc")).omnibus_risk == pytest.approx(equal / (equal + differing), abs=0.005)


def test_equal_models_are_seldom_separated():
    studies = np.random.default_rng(0).normal(100, 5, (2_000, 20, 2))
    assert np.mean([bool(judge(bic).beaten) for bic in studies]) == pytest.approx(0.05, abs=0.015)


def test_one_participant_needs_strong_evidence_and_twins_are_never_separated():
    assert judge(np.array([[100, 104, 107.0]])).not_separated == [1]
    assert judge(np.tile(np.arange(8.0)[:, None], 2)).not_separated == [1]
