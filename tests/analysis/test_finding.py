"""What the first page says, where it should be true and where it should be false."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import neig
from analysis.comparison import habits
from analysis.comparison.identifiability import assess_identifiability
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.engine.likelihood import Likelihood
from analysis.models.selection import select_for
from tests.support.cohorts import INPUTS, plain_trials, succeed
from tests.support.habits import habit_players

CONCLUSIONS = INPUTS / "conclusions"


def finding(tmp_path, table, *options):
    if isinstance(table, pd.DataFrame):
        table.to_csv(tmp_path / "trials.csv", index=False)
        table = tmp_path / "trials.csv"
    return succeed("fit", table, *options, "--no-report", "--jobs", 1, "--out", tmp_path / "out").out


@pytest.mark.parametrize("name", ["25_plus_stuck", "five_plus_stuck"])
def test_someone_who_always_picks_one_arm_is_named_and_reverses_nothing(tmp_path, name):
    said = finding(tmp_path, CONCLUSIONS / f"{name}.csv", "--rewards", "1:99", "--models", "rl,nrl")
    assert said.startswith("nrl ")
    assert "participant stuck is probably unlike the rest" in said
    fits = pd.read_csv(tmp_path / "out" / "fits.csv").set_index(["participant", "model"])
    dataset, selection = select_for(
        load_dataset([CONCLUSIONS / f"{name}.csv"], Hints(rewards="1:99")), ["nrl"]
    )
    learner = selection.only().learner
    everywhere = learner.space.from_unit(stats.qmc.Sobol(4, rng=0).random(2**16))
    flat = np.log(0.05 * np.exp(Likelihood(learner, dataset.trials["stuck"]).many(everywhere)).mean())
    assert fits["log_evidence"]["stuck", "nrl"] == pytest.approx(flat, abs=0.5)


def test_a_rate_that_no_trial_informs_is_flagged(tmp_path):
    said = finding(tmp_path, CONCLUSIONS / "never_worse.csv", "--rewards", "0:10", "--models", "rl_dual")
    assert "no trial informs rate_down" in said
    assert pd.read_csv(tmp_path / "out" / "fits.csv")["uninformed"].tolist() == ["rate_down"]


@pytest.mark.parametrize("criterion", ["evidence", "bic"])
def test_ordinary_learners_on_stationary_pairs_are_found_to_learn(tmp_path, criterion):
    table = habit_players("learners", 20, seed=0)
    said = finding(tmp_path, table, "--rewards", "0:1", "--models", "rl_mid,wsls", "--criterion", criterion)
    assert said.startswith("rl_mid ")


@pytest.mark.parametrize("habit", ["liking", "shared liking", "repeating", "alternating", "mixed"])
def test_players_who_ignore_the_rewards_are_not(tmp_path, habit):
    said = finding(tmp_path, habit_players(habit, 20, seed=0), "--rewards", "0:1", "--models", "rl,rl_dual")
    assert said.startswith("No model of learning is supported")


def test_the_baselines_likings_are_integrated_out_as_quadrature_would():
    choices = (np.random.default_rng(0).random(40) < 0.75).astype(int)
    (seen,) = habits.situations(plain_trials(choices, 1.0)).values()
    sides = 2 * choices - 1
    repeats = np.concatenate([[0], sides[1:] * sides[:-1]])
    standard = np.linspace(-6, 6, 2001)  # the difference between the two likings
    log_odds = (np.sqrt(2) * habits._LIKING_SDS[:, None] * standard)[..., None] * sides
    for j in (20, 40, 48):
        likelihoods = special.expit(log_odds + habits._REPETITIONS[j] * repeats).prod(axis=2)
        expected = np.log(np.average(likelihoods, axis=1, weights=stats.norm.pdf(standard)))
        np.testing.assert_allclose(habits._log_likelihoods(seen, np.zeros(2))[:, j], expected, atol=0.05)


def short(model, count, **options):
    trials, _ = neig.simulate("continuous", model, count, **options)
    return trials[trials["trial"] <= 160]


def pairs(rates, start):
    return habit_players("learners", 30, seed=1, rates=rates, start=start)


@pytest.mark.parametrize("start", [0.25, 0.75])
def test_a_wrong_start_does_not_pass_for_a_second_rate(tmp_path, start):
    said = finding(tmp_path, pairs((0.3, 0.3), start), "--rewards", "0:1", "--models", "rl_mid,rl_dual")
    assert "a wrong start does not explain it" not in said
    assert any(words in said for words in ("do not claim it", "brings no clear gain", "adds nothing"))


def test_a_second_rate_survives_a_free_start(tmp_path):
    options = ("--task", "continuous", "--models", "rl_mid,rl_dual")
    said = finding(
        tmp_path, short("rl_dual", 20, ranges={"rate_up": (0.6, 0.7), "rate_down": (0.15, 0.25)}), *options
    )
    assert "What rl_dual adds to rl_mid (rate_up and rate_down) gains" in said
    assert "a wrong start does not explain it" in said


def test_an_idle_superset_takes_no_votes():
    found = neig.compare(neig.fit(short("nrl", 10), ["nrl", "nrl_free", "wsls"], jobs=1))
    ranking = found.ranking.set_index("model")
    assert found.not_counted == ["nrl_free"]
    assert ranking["best_for"]["nrl"] >= 9
    assert ranking["frequency"].isna().to_dict() == {"nrl": False, "nrl_free": True, "wsls": False}


def test_posterior_estimates_beat_the_maxima_cover_the_truth_and_can_be_scored(tmp_path):
    trials, truth = neig.simulate("continuous", "nrl", 30)
    trials = trials[trials["trial"] <= 100]
    maxima = neig.fit(trials, "nrl", jobs=1, out=tmp_path)
    posterior = pd.read_csv(tmp_path / "posterior_fits.csv")
    names = ["beta", "lapse", "repetition", "learning_rate"]
    assert (
        (posterior[names] - truth[names]).abs().mean() < (maxima[names] - truth[names]).abs().mean()
    ).all()
    assert np.mean([truth[n].between(posterior[f"{n}_low"], posterior[f"{n}_high"]) for n in names]) > 0.85
    assert (neig.score(trials, posterior)["log_likelihood"] < maxima["log_likelihood"]).all()


def test_pinning_names_the_parameter_left_open_and_the_pair_that_trades_off():
    information = np.diag([100.0, 0.5, 100, 100])
    information[2, 3] = information[3, 2] = 90
    assert assess_identifiability(list("abcd"), information) == (["b"], [("c", "d")])


def test_a_winner_with_nothing_free_has_a_finding(tmp_path):
    fixed = [
        text for s in ("learning_rate=0.3", "beta=6", "lapse=0", "repetition=0") for text in ("--set", s)
    ]
    said = finding(
        tmp_path, habit_players("learners", 8, seed=0), "--rewards", "0:1", "--models", "rl_mid", *fixed
    )
    assert "It does fit better" in said


def test_a_condition_with_too_few_usable_people_is_still_fitted(tmp_path):
    table = habit_players("learners", 5, seed=0)[:-92]
    table["dose"] = np.where(table.index % 2, "high dose", "low dose")
    finding(tmp_path, table, "--rewards", "0:1", "--models", "rl_mid", "--vary", "learning_rate=dose")
    assert len(pd.read_csv(tmp_path / "out" / "fits.csv")) == 4
