import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import neig
from analysis.comparison.precision import too_coarse
from analysis.comparison.verdict import judge
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import Fitter
from analysis.fitting.fit import FitSettings
from analysis.fitting.population.evidence import cross_validation as evidence
from analysis.fitting.population.evidence.levels import estimate_evidence
from analysis.fitting.population.evidence.summary import summarise_run
from analysis.fitting.population.model import LOG_SD_SPREAD, OUTLIER_PROBABILITY, TYPICAL_SD
from analysis.fitting.posterior import _arviz
from analysis.fitting.workers import Workers
from tests.support.cohorts import REFERENCE, candidate, cohort_of, succeed

GRID = np.linspace(-4, 4, 1601)


def held_out_by_quadrature(log_likelihoods):
    """Each person's log evidence and posterior, under the population that the others alone make most probable."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))

    def joint(x):
        density = (1 - OUTLIER_PROBABILITY) * stats.norm.pdf(
            GRID, x[0], np.exp(x[1])
        ) + OUTLIER_PROBABILITY * stats.norm.pdf(GRID)
        return likelihoods * density * (GRID[1] - GRID[0])

    def cost(x, left_out):
        prior = stats.norm.logpdf(x, [0, np.log(TYPICAL_SD)], [1, LOG_SD_SPREAD]).sum()
        return -np.delete(np.log(joint(x).sum(axis=1)), left_out).sum() - prior

    def mode(left_out):
        """In short stages from a wide start, since there may be another that counts the odd person out."""
        x = np.array([np.median(GRID[likelihoods.argmax(axis=1)]), np.log(0.5)])
        for _ in range(12):
            x = optimize.minimize(cost, x, (left_out,), bounds=np.column_stack([x - 0.25, x + 0.25])).x
        return x

    held_out = np.array([joint(mode(i))[i] for i in range(len(likelihoods))])
    return np.log(held_out.sum(axis=1)) + log_likelihoods.max(axis=1), held_out / held_out.sum(axis=1)[
        :, None
    ]


@pytest.mark.parametrize("odd_rate", [0.35, 0.55, 0.97])
def test_the_evidence_and_the_posteriors_agree_with_quadrature_that_holds_each_person_out(odd_rate):
    """The last person is ordinary, marginal or far off. With a say in their own population they would gain."""
    fixed = {"beta": 8, "lapse": 0.02, "repetition": 0.3}
    model = candidate("nrl", **fixed)
    space = model.learner.space
    cohort = list(cohort_of("nrl", 7, 936, learning_rate=0.3, **fixed).values())
    cohort[-1] = cohort_of("nrl", 7, 936, learning_rate=odd_rate, **fixed)["p07"]
    curves = np.array(
        [Likelihood(model.learner, trials).many(space.from_probit(GRID[:, None])) for trials in cohort]
    )
    estimates = space.from_probit(GRID[curves.argmax(axis=1), None])
    found = summarise_run(evidence.cohort_evidence(model, cohort, estimates, evidence.FINE, (0,)))
    expected, posteriors = held_out_by_quadrature(curves)
    assert (found["error"] < 0.2).all()
    assert (np.abs(found["log_evidence"] - expected) < 3.5 * found["error"]).all()
    quantiles = np.array([np.interp([0.5, 0.025, 0.975], np.cumsum(own), GRID) for own in posteriors])
    widths = quantiles[:, 2:] - quantiles[:, 1:2]
    assert (np.abs(found["quantiles"][..., 0] - quantiles) < 0.15 * widths).all()
    if odd_rate != 0.55:
        assert (found["unlike"] > 0.5).tolist() == [False] * 6 + [odd_rate > 0.9]


@pytest.mark.parametrize("name", ["nrl", "neig", "kalman", "fitted_gaussian"])
def test_in_four_to_eight_dimensions_the_evidence_agrees_with_brute_force(name):
    model, cohort = candidate(name), cohort_of("neig", 8, 50)
    space = model.learner.space
    fits = Fitter(FitSettings(thorough=False), Workers(1)).fit(cohort, [model]).table
    estimates = np.array([space.vector(row) for row in fits.to_dict("records")])
    found = evidence.cohort_evidence(model, list(cohort.values()), estimates, evidence.FINE, (0,))
    normals = stats.norm.ppf(stats.qmc.Sobol(len(space.free), rng=0).random(2**16))
    for trials, population, value, error in zip(
        cohort.values(), found.populations, found.log_evidence, found.error, strict=True
    ):
        like, unlike = (
            np.exp(Likelihood(model.learner, trials).many(space.from_probit(points))).mean()
            for points in (population.means + population.sds * normals, normals)
        )
        assert value == pytest.approx(
            np.log((1 - OUTLIER_PROBABILITY) * like + OUTLIER_PROBABILITY * unlike),
            abs=min(3.5 * error, 0.25),
        )


@pytest.mark.parametrize(("name", "level"), [("nrl", 0), ("nrl", 1), ("kalman", 1)])
def test_the_stated_error_of_the_sum_covers_its_spread_over_seeds(name, level):
    model, cohort = candidate(name), cohort_of("neig", 8, 160)
    fits = Fitter(workers=Workers(1)).fit(cohort, [model]).table
    runs = [
        estimate_evidence({model: level}, cohort, fits, Fitter(FitSettings(seed=s), Workers(1)))[name]
        for s in range(10)
    ]
    stated = np.mean([np.linalg.norm(run.error) for run in runs])
    assert stated / 5 < np.std([run.log_evidence.sum() for run in runs], ddof=1) < 1.5 * stated


def test_a_population_is_found_where_the_separate_estimates_mislead():
    """From estimates that all lie in another regime, the evidence is still that of the best one."""
    model, cohort = (
        candidate("neig_forget"),
        list(cohort_of("neig_forget", 12, 160, forgetting=0.97).values()),
    )
    space = model.learner.space
    typical = {"beta": 12, "lapse": 0.05, "repetition": 0.5, "volatility": 0.2, "observation_noise": 20}
    right, wrong = (
        evidence.cohort_evidence(
            model,
            cohort,
            np.tile(space.vector(typical | {"forgetting": value}), (12, 1)),
            evidence.FINE,
            (0,),
        )
        for value in (0.97, 0.001)
    )
    assert evidence.merge_populations(wrong.populations).means[-1] > 1
    assert wrong.log_evidence.sum() == pytest.approx(right.log_evidence.sum(), abs=4)


def test_precision_goes_where_it_could_change_the_verdict():
    noise = stats.zscore(np.arange(20.0), ddof=1)
    # The winner; far behind; far behind but containing the winner; level with it; just on the edge of being beaten.
    scores = np.column_stack([np.zeros(20), noise - 50, noise - 50, noise - 0.01, noise - 0.55])
    contains = np.zeros((5, 5), bool)
    contains[2, 0] = True
    coarse = [
        too_coarse(scores, np.full((20, 5), 0.15), np.full(5, level), contains).tolist() for level in range(3)
    ]
    assert coarse == [[True, False, True, True, True], [True, False, False, False, True], [False] * 5]


def test_a_model_far_behind_needs_no_precision_though_people_differ_too_much_to_call_it_beaten():
    scores = np.column_stack([np.zeros(6), -np.array([1.0, 2, 5, 10, 30, 250])])
    errors = np.full(scores.shape, 0.15)
    assert judge(scores, errors).not_separated == [1]
    assert not too_coarse(scores, errors, np.array([1, 0]), np.zeros((2, 2), bool)).any()


def test_a_subset_whose_evidence_is_too_rough_is_warned_of():
    trials, _ = neig.simulate("continuous", "nrl", 8)
    fits = neig.fit(trials, ["nrl", "random", "wsls"], jobs=1)
    assert fits.groupby("model")["evidence_level"].first().to_dict() == {"nrl": 1, "random": 0, "wsls": 0}
    assert neig.compare(fits).too_coarse == []
    with pytest.warns(UserWarning, match="wsls is too rough"):
        neig.compare(fits[fits["model"] != "nrl"])


def test_with_bic_as_the_criterion_no_evidence_is_computed(monkeypatch):
    monkeypatch.setattr("analysis.fitting.population.evidence.levels._run", None)
    trials, _ = neig.simulate("continuous", "nrl", 5)
    assert "log_evidence" not in neig.fit(trials, ["nrl", "wsls"], criterion="bic", jobs=1)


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
        "In nrl, learning_rate is higher with condition = volatile than with condition = stable"
        in succeed(*fit, "--out", tmp_path).out
    )
    effects = pd.read_csv(tmp_path / "effects.csv").set_index("effect")
    assert 0.2 < effects["low"]["volatile − stable"] < 0.35 < effects["high"]["volatile − stable"]
    assert "correlation of stable and volatile" in effects.index
    assert (tmp_path / "figures" / "within_nrl.pdf").exists()
    draws = (
        _arviz()
        .from_netcdf(tmp_path / "population" / "nrl.nc")
        .posterior["level learning_rate volatile − stable"]
    )
    assert draws.median() == pytest.approx(effects["median"]["volatile − stable"])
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
