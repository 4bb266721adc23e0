import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neig
from analysis.data.readers.frames import from_frame
from analysis.data.readers.people_file import with_people
from analysis.fitting.cohort import Fitter
from analysis.fitting.population import mcmc
from analysis.fitting.population.crank_nicolson import surround
from analysis.fitting.population.hierarchical import fit_hierarchy
from analysis.fitting.population.mcmc import Chain
from analysis.fitting.population.model import LOG_SD_SPREAD, OUTLIER_PROBABILITY, TYPICAL_SD, Structure
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import summarise, to_netcdf
from analysis.fitting.workers import Workers
from analysis.models.selection import select_for
from neig_common.tables import as_table
from tests.support.cohorts import candidate, cohort_of


def assert_moments(draws, grid, density, tolerance):
    centre = np.average(grid, weights=density)
    assert draws.mean() == pytest.approx(centre, abs=tolerance)
    assert draws.std() == pytest.approx(
        np.average((grid - centre) ** 2, weights=density) ** 0.5, abs=tolerance
    )


SD_PRIOR = stats.lognorm(LOG_SD_SPREAD, scale=TYPICAL_SD)


def sampled(structure, observed, likelihood, n_rounds):
    chain = Chain(structure, observed, np.random.default_rng(0))
    chain.run(likelihood, 1_000)  # so that it leaps too
    populations, people = chain.run(likelihood, n_rounds)
    return *structure.split(populations), people


@pytest.mark.parametrize("steps", [(0.4, 0.7, 1.2), (1.2, 0.4, 0.7), (1.2, 1.2, 1.2)])
def test_candidates_follow_the_stated_density_and_none_is_special(steps):
    rng = np.random.default_rng(0)
    known = stats.multivariate_t(np.zeros(2), df=3)

    def distances(order):
        candidates, log_densities = surround(
            known.rvs(20_000, rng), np.tile(np.take(steps, order), (20_000, 1)), rng
        )
        assert np.ptp(log_densities - known.logpdf(candidates)) < 1e-9
        for own in candidates.swapaxes(0, 1):
            assert stats.kstest(own[:, 0], stats.t(3).cdf).pvalue > 0.001
        return np.linalg.norm(candidates[:, 0] - candidates[:, 1], axis=1)

    assert stats.ks_2samp(distances([0, 1, 2]), distances([1, 0, 2])).pvalue > 0.001


def test_the_same_draws_give_the_same_file():
    draws = {"beta": np.random.default_rng(0).normal(size=(4, 50))}
    assert to_netcdf(draws) == to_netcdf(draws)


@pytest.fixture(params=[10**9, 0], ids=["never sliding", "always sliding"])
def sliding(request, monkeypatch):
    monkeypatch.setattr(mcmc, "_ROUNDS_BEFORE_SLIDING", request.param)


@pytest.mark.usefixtures("sliding")
def test_the_chain_finds_a_posterior_known_by_quadrature():
    """The likelihood is a box, so that no guide fits it, and the last person may or may not be unlike the rest."""
    observed = np.array([[0.4], [0.9], [1.1], [0.2], [0.6], [-1.0]])
    mean, sd = np.meshgrid(np.linspace(-3, 4, 300), np.linspace(0.005, 4, 400))

    def inside(*normal):
        return np.diff([stats.norm.cdf(observed[..., None] + edge, *normal) for edge in (-0.4, 0.4)], axis=0)[
            0
        ]

    evidence = 0.001 + 0.999 * ((1 - OUTLIER_PROBABILITY) * inside(mean, sd) + OUTLIER_PROBABILITY * inside())
    density = evidence.prod(axis=0) * stats.norm.pdf(mean) * SD_PRIOR.pdf(sd)

    def likelihood(z):
        return np.log(0.001 + 0.999 * (abs(z[..., 0] - observed) < 0.4))

    means, sds, _, people = sampled(Structure.of(["x"], np.ones((6, 1))), observed, likelihood, 12_000)
    assert_moments(means, mean, density, 0.015)
    assert_moments(sds, sd, density, 0.015)
    outside = np.average(1 - (evidence[-1] - 0.001) / 0.999 / evidence[-1], weights=density)
    assert (abs(people[:, -1] - observed[-1]) > 0.4).mean() == pytest.approx(outside, abs=0.015)


@pytest.mark.usefixtures("sliding")
def test_slopes_and_a_correlation_agree_with_weighted_draws_from_the_prior():
    rng, noise, n = np.random.default_rng(0), 0.8, 600_000
    predictors = np.column_stack([np.ones(5), np.linspace(-1, 1, 5)])
    observed = np.array([[-1.7, -1.4], [1.3, 1.4], [-1.2, -1.1], [1.9, 2.4], [-0.3, -0.4]])
    coefficients, sds, rho = rng.normal(size=(n, 2, 2)), SD_PRIOR.rvs((n, 2), rng), rng.uniform(-1, 1, n)
    (a, b), c, gaps = (sds**2 + noise**2).T, rho * sds.prod(axis=1), observed - predictors @ coefficients
    squares = b * gaps[..., 0].T ** 2 - 2 * c * gaps.prod(axis=2).T + a * gaps[..., 1].T ** 2
    like = np.exp(-0.5 * squares / (a * b - c**2)) / (2 * np.pi * np.sqrt(a * b - c**2))
    unlike = stats.norm.pdf(observed, scale=np.hypot(1, noise)).prod(axis=1, keepdims=True)
    density = ((1 - OUTLIER_PROBABILITY) * like + OUTLIER_PROBABILITY * unlike).prod(axis=0)

    def likelihood(z):
        return -0.5 * (((z - observed[:, None]) / noise) ** 2).sum(axis=2)

    found = sampled(Structure.of(["x[a]", "x[b]"], predictors), observed, likelihood, 12_000)
    assert_moments(found[0][:, 1, 1], coefficients[:, 1, 1], density, 0.03)
    assert_moments(found[1][:, 0], sds[:, 0], density, 0.03)
    assert_moments(found[2], rho, density, 0.04)


def test_a_summary_is_the_central_95_percent():
    summary = summarise({"x": np.random.default_rng(0).normal(3, 2, (4, 50_000))})["x"]
    assert [summary[end] for end in ("low", "median", "high")] == pytest.approx([-0.92, 3, 6.92], abs=0.04)


def short(trials, length=160):
    return trials[trials["trial"] <= length]


@pytest.fixture(scope="module")
def groups_and_age():
    effects = {"learning_rate:group": 0.8, "repetition:age": 0.15}
    trials, truth = neig.simulate(
        "continuous", "nrl", 24, effects=effects, ranges={"learning_rate": (0.2, 0.3)}
    )
    people = trials.drop_duplicates("participant")[["participant", "group", "age"]]
    return short(trials).drop(columns=["group", "age"]), truth, people


@pytest.mark.xdist_group("groups_and_age")
def test_pooling_beats_separate_fits_and_finds_a_group_difference_and_a_covariate(groups_and_age):
    trials, truth, people = groups_and_age
    pooled = neig.population(trials, "nrl", people=people, covariates="age", jobs=1)
    separate = neig.fit(trials, "nrl", jobs=1)
    for name in ("learning_rate", "lapse", "beta"):
        assert (pooled.people[name] - truth[name]).abs().mean() < (separate[name] - truth[name]).abs().mean()
    covered = truth["learning_rate"].between(
        pooled.people["learning_rate_low"], pooled.people["learning_rate_high"]
    )
    assert covered.mean() > 0.8
    difference = pooled.differences.set_index("parameter").loc["learning_rate"]
    assert difference["contrast"] == "b − a"
    assert (
        0.1
        < difference["low"]
        < stats.norm.cdf(stats.norm.ppf(0.25) + np.array([0.4, -0.4])) @ [1, -1]
        < difference["high"]
    )
    slope = pooled.effects.set_index("parameter").loc["repetition"]
    assert 0 < slope["low"] < 0.15 < slope["high"]
    assert (pooled.population["r_hat"] < 1.01).all()
    assert (pooled.effects["ess"] > 400).all()


@pytest.mark.xdist_group("groups_and_age")
def test_each_persons_estimates_know_nothing_of_the_groups(groups_and_age):
    """So no test on them can find a difference that the pooling made."""
    trials, _, people = groups_and_age
    dataset, selection = select_for(from_frame(trials), ["nrl"])
    fits, found = Fitter(workers=Workers(1)).fit(dataset.trials, selection.candidates).table, []
    for groups in (people["group"], list("xy" * 6 + "yx" * 6)):
        predictors = Predictors.of(with_people(dataset, as_table(people.assign(group=groups), "people")), [])
        found.append(
            fit_hierarchy(
                dataset.trials, predictors, selection.candidates, fits, Workers(1), 0, max_rounds=100
            )
        )
    pd.testing.assert_frame_equal(found[0].people, found[1].people)
    assert found[0].people["learning_rate"].nunique() == 24


@pytest.mark.xdist_group("groups_and_age")
@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda p: p.assign(group=["", *p["group"][1:]]), {}, "'p01' has no group"),
        (lambda p: p[1:].drop(columns="group"), {"covariates": "age"}, "'age' is missing for p01"),
        (lambda p: p.assign(arm=(p["group"] == "a") * 2), {"covariates": "arm"}, "only repeats the groups"),
        (
            lambda p: p.assign(age=["4O", *p["age"][1:].abs().astype(str)]),
            {"covariates": "age"},
            "'4o' is no number",
        ),
        (lambda p: p, {"covariates": "height"}, "no column 'height'"),
        (lambda p: p, {"covariates": "trial"}, "changes within participant"),
        (lambda p: p, {"contrasts": "beta-gamma"}, "none has both"),
        (lambda p: pd.concat([p, p[:1]]), {}, "listed twice"),
        (lambda p: p, {"vary": {"beta": "trial"}}, "2 to 6 levels"),
        (lambda p: p, {"vary": {"beta": "group"}}, "nobody has more than one level"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(groups_and_age, change, options, message):
    trials, _, people = groups_and_age
    with pytest.raises(neig.NeigError, match=message):
        neig.population(trials, "nrl", people=change(people), **options)


@pytest.mark.xdist_group("groups_and_age")
def test_labels_in_a_people_file_are_read_as_in_the_trials(groups_and_age):
    trials, _, people = groups_and_age
    listed = people.assign(group=["Patient", "patient", "control"] * 8, drug=["none", "SSRI"] * 12)
    found = Predictors.of(with_people(from_frame(trials), as_table(listed, "people")), ["drug"])
    assert (found.groups, found.covariates) == (["control", "patient"], ["drug: ssri − none"])


def test_chains_that_have_not_converged_give_no_interval():
    cohort, nrl = cohort_of("nrl", 6, 60), [candidate("nrl")]
    fits = Fitter(workers=Workers(1)).fit(cohort, nrl).table
    found = fit_hierarchy(cohort, Predictors.none(6), nrl, fits, Workers(1), seed=0, max_rounds=30)
    assert found.unconverged == ["nrl"]
    assert found.population[["low", "high", "sd_low"]].isna().all(axis=None)
    assert found.people["beta_low"].isna().all()


def test_chains_converge_along_the_ridge_of_beta_and_small_learning_rates(public_data):
    trials = neig.load(public_data / "lefebvre2017.csv", rewards=(0, 1))
    found = neig.population(trials, "rl_dual", contrasts="rate_up-rate_down")
    assert found.unconverged == []
    assert found.effects.set_index("kind").loc["contrast", "low"] > 0
