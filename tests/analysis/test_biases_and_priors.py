import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import log_expit

import neig
from analysis.data.readers.frames import from_frame
from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from analysis.models.responding import Responding
from analysis.models.selection import select_for
from analysis.pipeline import Results
from neig_common.errors import NeigError
from tests.support.cohorts import REFERENCE, succeed

TABLE = pd.read_csv(REFERENCE / "responses" / "biases.csv")
GIVEN = pd.read_csv(REFERENCE / "responses" / "biases_likelihoods.csv")[:1]
BIASES = ["stake", "side"]


def loaded(table=TABLE, **hints):
    return neig.load(table, rewards=(0, 100), **hints)


def scored(trials, parameters=GIVEN, **settings):
    return neig.score(trials, parameters, **settings)["log_likelihood"][0]


def test_a_fit_keeps_its_divisor_for_other_trials(tmp_path):
    fits = neig.fit(loaded(), "rl_mid", biases=BIASES, jobs=1, out=tmp_path)
    largest = TABLE[["stake_A", "stake_B"]].max(axis=None)
    assert fits.loc[0, ["biases", "bias_stake_divisor"]].tolist() == ["stake, side", largest]
    halved = TABLE.assign(stake_A=TABLE["stake_A"] / 2, stake_B=TABLE["stake_B"] / 2)
    stored = pd.read_csv(tmp_path / "fits.csv")
    doubled = stored.assign(bias_stake=2 * stored["bias_stake"])
    assert scored(loaded(halved), doubled) == pytest.approx(fits["log_likelihood"][0])
    # The same shares of another divisor are another fit.
    assert (
        neig.fit(loaded(halved), "rl_mid", biases=BIASES, jobs=1, out=tmp_path)["bias_stake_divisor"][0]
        == largest / 2
    )


def test_offers_by_position_give_the_side_even_through_bids(tmp_path):
    a_is_left = TABLE["place_A"] == "left"
    left, right = np.where(a_is_left, "A", "B"), np.where(a_is_left, "B", "A")
    by_position = TABLE.drop(columns=["offered", "place_A", "place_B"]).assign(
        option_left=left, option_right=right, forced=TABLE["offered"] != "A|B"
    )
    by_position.to_csv(tmp_path / "t.csv", index=False)
    succeed(
        "export-bids", tmp_path / "t.csv", "--rewards", "0:100", "--bias", "stake", "--out", tmp_path / "bids"
    )
    for trials in (loaded(by_position), neig.load(tmp_path / "bids")):
        assert scored(trials, biases=BIASES) == pytest.approx(GIVEN["log_likelihood"][0], abs=1e-9)


def test_a_bias_for_an_option_is_its_log_odds():
    table = pd.DataFrame({"participant": "x", "choice": ["Go"] * 30 + ["wait"] * 10, "reward": [0, 100] * 20})
    fits = neig.fit(loaded(table), "random", parameters={"repetition": 0}, biases="option:GO", jobs=1)
    assert fits["bias_option_go"][0] == pytest.approx(np.log(3), abs=0.01)


def test_a_simulated_side_bias_comes_back():
    trials, truth = neig.simulate("continuous", "rl_mid", 6, biases="side")
    fits = neig.fit(trials, "rl_mid", biases="side", criterion="bic", jobs=1)
    assert (fits["bias_side"] - truth["bias_side"]).abs().mean() < 0.25
    assert np.corrcoef(fits["bias_side"], truth["bias_side"])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("table", "biases", "message"),
    [
        (TABLE, "steak", "no columns steak_a, steak_b"),
        (TABLE.drop(columns="stake_B"), "stake", "'stake' is empty on trial 1"),
        (TABLE.assign(stake_B=TABLE["stake_A"]), "stake", "never differs between the options"),
        (TABLE.assign(stake_B="lots"), "stake", "stake_b 'lots' is not a number"),
        (TABLE.drop(columns=["place_A", "place_B"]), "side", "do not say where the options stood"),
        (
            TABLE.drop(columns=["place_A", "place_B"]).assign(leftmost="A.png"),
            "side",
            "is none of the options",
        ),
        (
            TABLE.drop(columns=["place_A", "place_B"]).assign(leftmost=[None, "A"] * (len(TABLE) // 2)),
            "side",
            "is empty",
        ),
        (TABLE, "option:C", "no option 'c'"),
    ],
)
def test_a_bias_that_cannot_be_found_is_refused(table, biases, message):
    with pytest.raises(NeigError, match=message):
        neig.fit(loaded(table), "rl_mid", biases=biases)


def test_a_forgotten_bias_is_not_dropped_in_silence():
    with pytest.raises(NeigError, match=r"bias_side '0\.5081' is no parameter of rl_mid"):
        scored(loaded(), biases="stake")
    shared = TABLE.drop(columns="stake_B").rename(columns={"stake_A": "stake"})
    with pytest.raises(NeigError, match="never differs"):
        scored(loaded(shared), GIVEN.assign(bias_stake_divisor=90), biases=BIASES)


def test_players_whom_a_column_guides_are_not_taken_for_learners():
    """The column tells which option is the best, so a learner without the bias would seem to explain them."""
    trials, _ = neig.simulate("continuous", "random", 8)
    trials = trials[trials["trial"] <= 200]
    for option in ("circle", "square"):
        trials[f"hint_{option}"] = (trials["best"] == option).astype(float)
    guided, _ = neig.simulate(trials, "random", biases="hint", ranges={"bias_hint": (2, 3)})
    from_choices_alone, with_the_bias = (first_finding(guided, biases) for biases in ([], ["hint"]))
    assert from_choices_alone.startswith("Only nrl was fitted")
    assert with_the_bias == "No model of learning is supported."


def first_finding(trials, biases):
    chosen = select_for(from_frame(trials), ["nrl"], responding=Responding(biases=biases))
    return Results(*chosen, Fitter(workers=Workers(1))).finding[0]


REPEATS = pd.DataFrame(
    {"participant": "x", "choice": ["a"] * 17 + ["b", "a"] * 2, "reward": [0, 100, 50] * 7}
)


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ("normal(-1, 0.5)", stats.norm(-1, 0.5)),
        ("Lognormal(0.7, 0.2)", stats.lognorm(0.2, scale=np.exp(0.7))),
        ("gamma(3, 0.1)", stats.gamma(3, scale=0.1)),
        ("beta(2, 5)", stats.beta(2, 5)),
        ("exponential(0.4)", stats.expon(scale=0.4)),
        (stats.uniform(3, 0.01), stats.uniform(3, 0.01)),
        (stats.Normal(mu=2, sigma=0.3), stats.norm(2, 0.3)),
    ],
)
def test_the_search_finds_the_posteriors_mode(prior, density):
    def log_likelihood(repetition):
        return np.log(0.5) + 16 * log_expit(repetition) + 4 * log_expit(-repetition)

    mode = optimize.minimize_scalar(
        lambda x: -log_likelihood(x) - density.logpdf(x),
        bounds=np.clip(density.support(), -5, 5),
        options={"xatol": 1e-9},
    )
    (fit,) = neig.fit(loaded(REPEATS), "random", priors={"random.repetition": prior}, jobs=1).to_dict(
        "records"
    )
    assert fit["log_posterior"] == pytest.approx(-mode.fun, abs=0.005)
    assert fit["log_likelihood"] == pytest.approx(log_likelihood(fit["repetition"]))


def test_a_saved_fit_is_not_reused_under_another_prior(tmp_path):
    estimates = [
        neig.fit(loaded(REPEATS), "random", priors=priors, jobs=1, out=tmp_path)["repetition"][0]
        for priors in ({}, {"repetition": "normal(0, 0.3)"}, {"repetition": "normal(0, 0.1)"})
    ]
    assert estimates[0] > estimates[1] + 0.5 > estimates[2] + 0.7


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"learning_rate": "normal(50, 1)"}, "excludes the whole range of learning_rate, 0 to 1"),
        ({"learning_rate": "beta(0.5, 2)"}, "infinite at learning_rate = 0"),
        ({"beta": "gamma(1,2, 5)"}, r"must be gamma\(shape, scale\), with decimal points"),
        ({"beta": "cauchy(0, 1)"}, r"none of normal\(mean, sd\)"),
        ({"beta": "normal(3, -1)"}, "is no distribution"),
        ({"beta": stats.gamma}, "with its arguments"),
        ({"beta": stats.poisson(3)}, "continuous"),
        ({"initial_value": "normal(0, 1)"}, "is fixed, so it can have no prior"),
        ({"bta": "normal(0, 1)"}, "Did you mean 'beta'"),
    ],
)
def test_a_prior_that_cannot_serve_is_refused(priors, message):
    with pytest.raises(NeigError, match=message):
        neig.fit(loaded(REPEATS), "rl", priors=priors)


@pytest.mark.parametrize("name", ["bavard2023_forced", "bavard2023_limited"])
def test_bavards_published_estimates_come_back_under_their_priors(public_data, tmp_path, name):
    fixed = ["--set", "initial_value=50", "--set", "lapse=0", "--set", "repetition=0"]
    priors = ["--prior", "beta=gamma(1.2, 500)"]
    for rate in ("learning_rate", "unchosen_rate"):
        priors += ["--prior", f"{rate}=beta(1.1, 1.1)"]
    quick = ["--criterion", "bic", "--no-report", "--jobs", 1, "--out", tmp_path]
    succeed(
        "fit", public_data / f"{name}.csv", "--rewards", "0:100", "--models", "rl", *fixed, *priors, *quick
    )
    ours = pd.read_csv(tmp_path / "fits.csv").set_index("participant")
    theirs = (
        pd.read_csv(public_data / f"{name}_published_fits.csv")
        .query("model == 'rl'")
        .set_index("participant")
    )
    rates = ["learning_rate", "unchosen_rate"]
    their_posterior = theirs["log_likelihood"] + stats.gamma(1.2, scale=500).logpdf(theirs["beta"])
    their_posterior += stats.beta(1.1, 1.1).logpdf(theirs[rates]).sum(axis=1)
    gains = ours["log_posterior"] - their_posterior
    # A few of theirs are a lower mode than ours.
    assert gains.min() > -0.01
    is_same_mode = gains < 0.01
    assert is_same_mode.mean() > 0.9
    np.testing.assert_allclose(ours[rates][is_same_mode], theirs[rates][is_same_mode], atol=1e-3)
    np.testing.assert_allclose(ours["beta"][is_same_mode], theirs["beta"][is_same_mode], rtol=0.01)
