"""The diffusion and the race: their densities, their draws, and what may go wrong with a table of times."""

from dataclasses import replace
from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import erfcx, logsumexp

import neig
from analysis.behaviour.points import time_quantiles
from analysis.data.design import Bias, Design
from analysis.data.readers.frames import from_frame
from analysis.data.trials import LATE, MISSED
from analysis.engine.likelihood import Likelihood
from analysis.engine.numerics import mills_ratio, normal_cdf
from analysis.models.responding import Responding
from analysis.models.selection import select_for, select_models
from neig_common.errors import NeigError
from schedules.spec.distributions import RewardScale
from tests.support.cohorts import REFERENCE, plain_trials, succeed
from tests.support.cohorts import neig as run
from tests.support.fakes import hold

RESPONSES = REFERENCE / "responses"
DEADLINE = 1.2
PULLS = [1.0, 0.0, 0.4]  # each option's x, so that a bias sets the utilities
KINDS = [("diffusion", 2), ("race", 2), ("race", 3)]
FLAGS = {
    "diffusion": ["--response", "diffusion"],
    "diffusion_deadline": ["--response", "diffusion", "--deadline", 1.5],
    "race_deadline": ["--response", "race", "--deadline", 1.5],
    "biases": ["--bias", "stake", "--bias", "side"],
    "transfer": [],
}


def guesser(response, n_options):
    """A player whose utilities are `bias_pull` times PULLS."""
    design = Design(
        tuple("abc"[:n_options]), RewardScale(min=0, max=1), biases=(Bias("pull"),), stated_deadline=DEADLINE
    )
    return select_models(design, ["random"], response=response).only().learner


def timed_trials(choices, times, n_options):
    trials = plain_trials(choices, 1.0, n_options, payoffs=np.ones((len(choices), n_options)))
    pulls = np.tile(PULLS[:n_options], (len(choices), 1))
    return replace(trials, times=np.array(times, float), by_option={"bias_pull": pulls})


def scorer(learner, answers):
    """From a vector to the log-likelihood of each answer on its own."""
    n_options = learner.design.n_options
    likelihood = Likelihood(learner, [timed_trials([choice], [time], n_options) for choice, time in answers])
    return lambda vector: likelihood.many(np.tile(vector, (len(answers), 1)), np.arange(len(answers)))


def nodes(edges, per_panel=12):
    """Gauss and Legendre's points and weights over these panels."""
    x, w = np.polynomial.legendre.leggauss(per_panel)
    half = np.diff(edges)[:, None] / 2
    return (np.array(edges[:-1])[:, None] + half * (1 + x)).ravel(), (half * w).ravel()


def vector_of(learner, **values):
    return learner.space.vector({"repetition": 0, "lapse": 0, "nondecision": 0.3, "urgency": 2} | values)


@pytest.mark.parametrize("name", FLAGS)
def test_reference_likelihoods(name):
    expected = RESPONSES / f"{name}_likelihoods.csv"
    printed = succeed(
        "score", RESPONSES / f"{name}.csv", "--rewards", "0:100", "--params", expected, *FLAGS[name]
    )
    found = pd.read_csv(StringIO(printed.out))["log_likelihood"]
    np.testing.assert_allclose(found, pd.read_csv(expected)["log_likelihood"], rtol=0, atol=1e-9)


def test_the_normal_tail_is_right_to_thirteen_digits():
    x = np.concatenate([np.linspace(0, 40, 401), np.geomspace(40, 1e12, 50)])
    np.testing.assert_allclose(
        list(map(mills_ratio, x)), np.sqrt(np.pi / 2) * erfcx(x / np.sqrt(2)), rtol=1e-13
    )
    x = np.linspace(-30, 8, 200)
    np.testing.assert_allclose(list(map(normal_cdf, x)), stats.norm.cdf(x), rtol=1e-12)


@pytest.mark.parametrize(("response", "n_options"), KINDS)
def test_the_densities_and_the_chance_of_a_miss_sum_to_one(response, n_options):
    learner = guesser(response, n_options)
    times, weights = nodes([0, 0.15, 0.3, *(0.3 + np.geomspace(1e-5, DEADLINE - 0.3, 50))])
    score = scorer(learner, [*product(range(n_options), times), (MISSED, LATE)])
    for pull, threshold, lapse, urgency in product([0, 0.7, -6, 20], [0.2, 1.3, 2.6, 6], [0, 0.2], [0, 3]):
        *answers, miss = np.exp(
            score(vector_of(learner, bias_pull=pull, threshold=threshold, lapse=lapse, urgency=urgency))
        )
        assert np.tile(weights, n_options) @ answers + miss == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(("response", "n_options"), KINDS)
def test_even_a_minute_chance_of_a_miss_is_the_densitys_tail(response, n_options):
    learner = guesser(response, n_options)
    times, weights = nodes(DEADLINE + np.array([0, *np.geomspace(1e-7, 3e3, 70)]))
    score = scorer(learner, [*product(range(n_options), times), (MISSED, LATE)])
    # With the threshold at 6, the mean path passes each of the bounds that the early series has.
    for pull, threshold in product([0, 3, 19, 21, 50, 70, 110, 900], [0.2, 1.3, 2.3, 2.45, 6]):
        *answers, miss = score(vector_of(learner, bias_pull=pull, threshold=threshold))
        if miss > -2e5:  # beyond which the tail is too steep for these panels
            assert miss == pytest.approx(
                logsumexp(answers, b=np.tile(weights, n_options)), rel=1e-9, abs=1e-8
            )


@pytest.mark.parametrize("response", ["diffusion", "race"])
def test_no_end_of_any_range_gives_nan_and_only_a_lapse_of_0_gives_minus_infinity(response):
    table = pd.read_csv(RESPONSES / "diffusion_deadline.csv")
    is_timed = table["rt"].notna()
    table.loc[is_timed, "rt"] = np.resize([0, 1e-9, 0.003, 0.4, 1.4999, 1.5], is_timed.sum())
    trials = neig.load(table, rewards=(0, 100))
    ends = {
        "beta": (0.01, 1000),
        "lapse": (0, 1e-300, 1e-14, 1),
        "repetition": (-5, 5),
        "learning_rate": (0, 1),
    }
    ends |= {"threshold": (0.2, 6), "nondecision": (0, 0.4, 1.5), "urgency": (0, 10)}
    corners = pd.DataFrame(product(*ends.values()), columns=ends).assign(
        participant=table["participant"][0], model="rl"
    )
    for deadline in (1.5, None):
        scores = neig.score(trials, corners, response=response, deadline=deadline)["log_likelihood"]
        assert not scores.isna().any()
        assert np.isfinite(scores[corners["lapse"] > 0]).all()
        assert (scores < np.inf).all()


@pytest.mark.parametrize(("response", "n_options"), KINDS)
@pytest.mark.parametrize(("pull", "threshold", "urgency"), [(0, 1.6, 0), (-2.5, 1.2, 2), (9, 3, 0.5)])
def test_drawn_answers_follow_the_density(response, n_options, pull, threshold, urgency):
    learner = guesser(response, n_options)
    vector = vector_of(learner, bias_pull=pull, threshold=threshold, urgency=urgency, lapse=0.1)
    edges = np.linspace(0, DEADLINE, 25)
    times, weights = nodes(edges)
    *answers, miss = np.exp(scorer(learner, [*product(range(n_options), times), (MISSED, LATE)])(vector))
    expected = [*(np.tile(weights, n_options) * answers).reshape(-1, 12).sum(axis=1), miss]

    blank = timed_trials([0] * 1000, [0.5] * 1000, n_options)
    choices, drawn = learner.replay(vector, blank, np.random.default_rng(0), 200)
    counts = [count for k in range(n_options) for count in np.histogram(drawn[choices == k], edges)[0]]
    counts.append(np.count_nonzero(choices == MISSED))
    np.testing.assert_array_equal(choices == MISSED, drawn == LATE)
    assert stats.chisquare(counts, np.array(expected) / sum(expected) * choices.size).pvalue > 1e-3


@pytest.mark.parametrize(("response", "n_options"), KINDS)
def test_trialwise_probabilities_are_the_densitys_integrals(response, n_options):
    learner = guesser(response, n_options)
    vector = vector_of(learner, bias_pull=1.7, threshold=1.1, lapse=0.1, nondecision=0)
    times, weights = nodes([0, *np.geomspace(1e-4, 1e9, 80)])
    densities = np.exp(scorer(learner, list(product(range(n_options), times)))(vector))
    found = learner.trace(vector, timed_trials([0], [0.5], n_options)).probabilities[0]
    np.testing.assert_allclose(found, densities.reshape(n_options, -1) @ weights, atol=1e-7)


def test_parameters_come_back_under_the_thesiss_deadline(tmp_path):
    players = [
        "--model",
        "rl_mid",
        "--participants",
        12,
        "--range",
        "threshold=1.2:2.2",
        "--response",
        "diffusion",
    ]
    succeed("simulate", *players, "--out", tmp_path)
    trials = neig.load(tmp_path)
    assert 0.1 < trials["rt"].isna().mean() < 0.25
    fits = neig.fit(trials, "rl_mid", response="diffusion", criterion="bic", jobs=1)
    truth = pd.read_csv(tmp_path / "true_parameters.csv")
    assert (fits["n_trials"] == 936).all()
    assert (fits["log_likelihood"] >= neig.score(trials, truth)["log_likelihood"]).all()
    for name, tolerance in {"threshold": 0.04, "nondecision": 0.01, "learning_rate": 0.05}.items():
        assert (fits[name] - truth[name]).abs().median() < tolerance, name
    # The table states its response and its deadline, and a BIDS export keeps all that they need.
    succeed("export-bids", tmp_path, "--out", tmp_path / "bids")
    np.testing.assert_allclose(
        neig.score(neig.load(tmp_path / "bids"), fits)["log_likelihood"], fits["log_likelihood"]
    )


def test_simulated_logs_know_another_deadline(tmp_path):
    succeed(
        "simulate",
        "--model",
        "rl",
        "--participants",
        1,
        "--response",
        "race",
        "--deadline",
        2,
        "--out",
        tmp_path,
    )
    trials = neig.load(tmp_path)
    assert 1.2 < trials["rt"].max() <= 2
    truth = pd.read_csv(tmp_path / "true_parameters.csv").drop(columns="deadline")
    assert np.isfinite(neig.score(trials, truth)["log_likelihood"]).all()
    with pytest.raises(NeigError, match="These logs know their deadline, 2 s"):
        neig.score(trials, truth, deadline=3)


@pytest.fixture
def table():
    """One of each kind of trial that is not scored, among 20 that are."""
    free = pd.DataFrame({"choice": ["a", "b"] * 10, "reward": [1, 0, 0, 1] * 5, "rt": 0.6, "forced": 0})
    odd = pd.DataFrame(
        {
            "choice": ["a", "a", None, None],
            "reward": [1, 1, None, None],
            "rt": [None, 9, None, 7],
            "forced": [0, 1, 1, 0],
        }
    )
    return pd.concat([free, odd], ignore_index=True).assign(participant="x")


@pytest.mark.parametrize(("deadline", "n_trials"), [(None, 20), (1.5, 21)])
def test_only_free_trials_with_a_time_or_a_known_deadline_are_scored(table, tmp_path, deadline, n_trials):
    table.to_csv(tmp_path / "t.csv", index=False)
    succeed("export-bids", tmp_path / "t.csv", "--rewards", "0:1", "--out", tmp_path / "bids")
    for trials in (neig.load(table, rewards=(0, 1)), neig.load(tmp_path / "bids")):
        fits = neig.fit(trials, ["random", "wsls"], response="diffusion", deadline=deadline, jobs=1)
        assert fits["n_trials"].tolist() == [n_trials] * 2
        assert fits["n_params"].tolist() == [4, 5]  # each has a free lapse


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"rt": None}, [], "these trials have none"),
        ({"rt": 640}, [], "look like milliseconds.*--column rt=rt/1000"),
        ({"rt": -1}, [], "trial 1: the reaction time -1 is negative"),
        ({}, ["--deadline", 0.5], "the reaction time 0.6 is past the deadline of 0.5 s"),
        ({}, ["--deadline", 1200], "--deadline is in seconds"),
        ({}, ["--options", "a,b,c"], "some trials offer 3. Use --response race"),
        ({}, ["--response", "difusion"], "Did you mean 'diffusion'"),
        ({}, ["--response", "softmax", "--deadline", 2], "only where reaction times are modelled"),
    ],
)
def test_bad_times_are_refused(table, tmp_path, change, flags, message):
    table.assign(**change).to_csv(tmp_path / "t.csv", index=False)
    fit = ["fit", tmp_path / "t.csv", "--rewards", "0:1", "--models", "rl", "--out", tmp_path / "out"]
    outcome = run(*fit, "--response", "diffusion", *flags)
    assert outcome.status == 1
    assert pd.Series([outcome.err]).str.contains(message)[0], outcome.err


def test_a_miss_within_the_deadline_was_not_late(table):
    def times_of_the_miss(rt):
        table.loc[23, "rt"] = rt
        dataset, _ = select_for(
            from_frame(neig.load(table, rewards=(0, 1))), ["rl"], None, None, Responding("race", 1.5)
        )
        return dataset.trials["x"].times[23]

    assert [times_of_the_miss(rt) for rt in (None, -1, 0, 1.49, 1.52)] == [LATE] * 5
    assert np.isnan(times_of_the_miss(0.7))


def test_a_player_who_is_in_time_sees_what_the_person_missed():
    table = pd.read_csv(RESPONSES / "diffusion_deadline.csv").assign(best="A")
    missed = table["choice"].isna()
    table.loc[missed, ["shown", "reward_A", "reward_B"]] = ["none", None, None]
    with pytest.warns(UserWarning, match="unchosen rewards are unknown"):
        played, _ = neig.simulate(
            neig.load(table, rewards=(0, 100)), "rl", response="diffusion", deadline=1.5
        )
    in_time = played[missed & (played["choice"] != "")]
    assert not in_time.empty
    assert in_time["reward"].notna().all()
    assert (in_time["shown"] == "chosen").all()


def test_players_from_fits_respond_as_those_did(tmp_path):
    _, truth = neig.simulate("continuous", "rl", 2, response="race", biases="side")
    truth.to_csv(tmp_path / "fits.csv", index=False)
    simulate = ["simulate", "--model", "rl", "--participants", 2, "--from-fits", tmp_path / "fits.csv"]
    succeed(*simulate, "--out", tmp_path / "logs")
    again = pd.read_csv(tmp_path / "logs" / "true_parameters.csv")
    for name in ("urgency", "bias_side"):
        np.testing.assert_allclose(sorted(again[name]), sorted(truth[name]))
    assert (
        "'race' is not the one in use"
        in run(*simulate, "--response", "softmax", "--out", tmp_path / "other").err
    )


def test_the_peoples_own_times_need_no_fit(table):
    curves = neig.curves(neig.load(table, rewards=(0, 1)), response="diffusion", deadline=1.5)
    np.testing.assert_allclose(curves.query("curve == 'times, median'")["y"], 0.6)
    assert curves.query("curve == 'misses'").eval("y * n_trials").sum() == 1


def test_milliseconds_can_be_divided_as_advised(table):
    seconds = neig.load(table, rewards=(0, 1))["rt"]
    for name in ("rt", "Latency"):
        in_milliseconds = table.assign(rt=1000 * table["rt"]).rename(columns={"rt": name})
        divided = neig.load(in_milliseconds, rewards=(0, 1), columns={"rt": f"{name}/1000"})
        pd.testing.assert_series_equal(divided["rt"], seconds)


def test_scores_with_and_without_times_are_never_mixed(table):
    trials = neig.load(table[:20], rewards=(0, 1))
    timed = neig.fit(trials, "wsls", response="diffusion", jobs=1)
    with pytest.raises(NeigError, match="cannot be ranked together"):
        neig.compare(pd.concat([timed, neig.fit(trials, "random", jobs=1)]))
    with pytest.raises(NeigError, match="belongs to a response with times"):
        neig.score(trials, timed.drop(columns="response"))


def test_sessions_with_different_deadlines_are_refused(tmp_path):
    for seconds in (1, 2):
        player = ["--model", "rl", "--participants", seconds, "--response", "race", "--deadline", seconds]
        succeed("simulate", *player, "--out", tmp_path / str(seconds))
    logs = [*tmp_path.glob("1/p01*.csv"), *tmp_path.glob("2/p02*.csv")]
    with pytest.raises(NeigError, match="different deadlines"):
        neig.fit(neig.load(logs), "rl", response="race")


def test_a_real_sessions_times_and_misses_are_scored(tmp_path):
    hold(tmp_path)
    fits = neig.fit(neig.load(tmp_path), "random", response="diffusion", jobs=1)
    assert fits.loc[0, ["n_trials", "deadline"]].tolist() == [24, 1.2]


def test_each_play_has_its_own_quantiles():
    times = np.array([[1, 4, 16, LATE], [np.nan, 2, 8, np.nan], [LATE] * 4])
    quantiles, count = time_quantiles(times, np.array([0, 0.5, 1]))
    np.testing.assert_allclose(quantiles, np.sqrt([1 * 2, 4 * 4, 16 * 8]))
    assert count == pytest.approx(5 / 3)


@pytest.mark.parametrize(("name", "rewards"), [("lee2023", (1, 99)), ("hertz2018", (0, 100))])
def test_real_people_are_fitted_with_no_trial_cut(public_data, name, rewards):
    trials = neig.load(public_data / f"{name}.csv", rewards=rewards)
    extremes = trials["participant"][[trials["rt"].idxmin(), trials["rt"].idxmax()]]
    trials = trials[trials["participant"].isin(extremes)]
    fits = neig.fit(trials, "rl", response="diffusion", jobs=1).set_index("participant")
    pd.testing.assert_series_equal(
        fits["n_trials"], trials.groupby("participant", sort=False)["rt"].count(), check_names=False
    )
    assert np.isfinite(fits["log_likelihood"]).all()
