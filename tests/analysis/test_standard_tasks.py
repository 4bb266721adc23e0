"""Models read the standard tasks' logs with no options, and play by those tasks' rules."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import neig
from analysis.behaviour.curves import Curves
from analysis.data.playable import as_played
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.data.trials import SKIPPED
from analysis.models.responding import Responding
from analysis.models.selection import select_for
from neig_common.errors import NeigError
from schedules.files.cohort import draw_cohort
from schedules.files.task_file import load_task
from tests.support.cohorts import blank, candidate, simulated, succeed
from tests.support.fakes import STANDARD, Rig, best_on_offer, hold

PARAMETERS = {"beta": 4.0, "lapse": 0.0, "repetition": 0.0, "learning_rate": 0.3}


def wavering(row):
    return best_on_offer(row) if row["trial"] % 3 else [("left", 0.4), ("right", 0.5)]


def log_likelihood_by_hand(log, task, bias_stake):
    """Of rl_mid: a value for each symbol of each set, which a new game forgets and a transfer only reads."""
    values = {}
    latest = {}
    total = 0.0
    for row in log.query("phase == 'main'").to_dict("records"):
        offer = row["offered"].split("|") if "offered" in row else task.symbols
        if row.get("set") != "":
            latest |= {symbol: (row.get("set"), row.get("game"), symbol) for symbol in offer}
        utilities = [
            4.0 * values.get(latest[symbol], 0.5) + bias_stake * row.get(f"stake_{symbol}", 0) / 99
            for symbol in offer
        ]
        total += np.log(softmax(utilities)[offer.index(row["choice"])])
        seen = {"chosen": [row["choice"]], "all": offer, "none": []}[row.get("shown", "chosen")]
        for symbol in seen:
            reward = (float(row[f"reward_{symbol}"]) - task.rewards.min) / task.rewards.span
            value = values.get(latest[symbol], 0.5)
            values[latest[symbol]] = value + 0.3 * (reward - value)
    return total


@pytest.mark.parametrize("name", STANDARD)
def test_a_log_is_read_rightly_with_no_options_and_so_is_its_export(tmp_path, name):
    task = load_task(name)
    stored = hold(tmp_path / "data", Rig(wavering), task=task, seed=2)
    log = pd.read_csv(stored.files.log, keep_default_na=False)
    extra = {"bias_stake": 2.0} if task.stakes else {}
    if name == "contexts":
        extra["unchosen_rate"] = 0.3
    parameters = pd.DataFrame([{"participant": "p01", "model": "rl_mid"} | PARAMETERS | extra])
    expected = log_likelihood_by_hand(log, task, extra.get("bias_stake", 0))

    succeed("export-bids", tmp_path / "data", "--out", tmp_path / "bids")
    for folder in ("data", "bids"):
        trials = neig.load(tmp_path / folder)
        assert trials.attrs["notes"] == ()
        assert neig.score(trials, parameters)["log_likelihood"].item() == pytest.approx(expected, abs=1e-9)


def test_the_stakes_divisor_is_the_tasks_and_a_labs_own_stakes_stay_its_own():
    dataset = simulated("rl_mid", 1, "stakes")
    small = dataset.table.assign(stake_circle=1.0, stake_square=2.0)
    (bias,) = Responding().applied_to(type(dataset)(dataset.design, small, dataset.roles)).design.biases
    assert (bias.name, bias.divisor) == ("stake", 99)
    plain = pd.DataFrame(
        {"participant": "a", "choice": ["A", "B"], "reward": [0, 1], "stake_A": [1, 2], "game": [1, 2]}
    )
    loaded = neig.load(plain, rewards=(0, 1))
    assert {"stake_A", "game"} <= set(loaded.columns) - set(loaded.attrs["roles"])


@pytest.mark.parametrize("name", ["criterion", "selection"])
def test_a_simulated_player_meets_the_criterion_just_as_in_the_booth(tmp_path, name):
    task = load_task(name)
    (assignment,) = draw_cohort(task, 1, seed=0)
    table = simulated("rl_mid", 1, name, beta=2.5).table
    choices = dict(zip(table["trial"], table["choice"], strict=True))

    def as_the_player(row):
        return (
            best_on_offer(row)
            if row["phase"] == "training"
            else [(row[f"place_{choices[row['trial']]}"], 0.4)]
        )

    stored = hold(tmp_path, Rig(as_the_player), task=task, seed=assignment.seed)
    booth = load_dataset([stored.files.log], Hints()).table
    assert len(table) < task.trials
    columns = ["trial", "choice", "reward", "met", "skipped"]
    pd.testing.assert_frame_equal(table[columns], booth[columns], check_dtype=False)


@pytest.mark.parametrize(
    ("name", "model"), [("criterion", "rl_forget"), ("selection", "rl_forget"), ("criterion", "neig")]
)
def test_a_play_learns_nothing_from_the_trials_that_it_skips(name, model):
    """Played again with the same luck, but on only the trials that it met, the model makes the same choices."""

    class Luck:
        def __init__(self, uniforms):
            self.random = lambda shape: uniforms

    whole = blank(name, 1).trials["p01"]
    learner = candidate(model, name).learner
    rng = np.random.default_rng(0)
    vector = learner.space.draw_typical(rng, {})
    uniforms = rng.random((8, len(whole)))
    plays = learner.replay(vector, whole, Luck(uniforms), 8)
    assert (plays.choices == SKIPPED).any()
    for choices, luck in zip(plays.choices, uniforms, strict=True):
        met = whole.with_choices(choices)
        assert (
            learner.play(vector, met, Luck(luck[None, met.played])).choices.tolist() == met.choices.tolist()
        )


def test_plays_with_times_follow_the_rule_too():
    dataset, selection = select_for(
        blank("criterion", 1), ["rl_mid"], responding=Responding("diffusion", to_play=True)
    )
    learner = selection.only().learner
    rng = np.random.default_rng(1)
    play = learner.play(learner.space.draw_typical(rng, {}), dataset.trials["p01"], rng)
    table = as_played(dataset, [("p01", play)]).table
    episodes = table.assign(is_best=table["choice"] == table["best"]).groupby("episode")
    was_met = episodes["met"].last() == "count"
    assert was_met.any()
    assert (episodes["is_best"].sum() == episodes["criterion"].first())[was_met].all()
    assert table["rt"].notna().tolist() == (table["choice"] != "").tolist()


def test_replays_follow_the_rule_and_not_the_persons_reversals():
    """A guesser needs some 25 trials an episode, however quickly the person got through them."""
    dataset = simulated("rl_mid", 3, "criterion", beta=20.0, learning_rate=0.5, lapse=0.0)
    guesser = candidate("random", "criterion")
    vectors = dict.fromkeys(
        dataset.participants, guesser.learner.space.draw_typical(np.random.default_rng(0), {})
    )
    maker = Curves(dataset)
    people, model = (
        curves.query("curve == 'episode'")["n_trials"].mean()
        for curves in (maker.of_people(), maker.of_model(guesser, vectors, 20, seed=0))
    )
    assert people < 20
    assert model == pytest.approx(25, abs=1.5)


def test_with_part_of_a_criterion_task_models_only_predict():
    dataset = simulated("rl_mid", 2, "selection")
    learning = type(dataset)(dataset.design, dataset.table.query("condition == 'learning'"), dataset.roles)
    assert (Curves(dataset).can_replay, Curves(learning).can_replay) == (True, False)


def test_a_trial_that_is_lost_is_not_taken_for_a_skipped_one(tmp_path):
    log = hold(tmp_path, Rig(best_on_offer), task=load_task("criterion"), seed=2).files.log
    table = pd.read_csv(log, dtype=str, keep_default_na=False)
    table.drop(index=table.index[table["met"] == "count"][3]).to_csv(log, index=False)
    with pytest.raises(NeigError, match="follows a gap"):
        neig.load(tmp_path)


def test_both_good_decks_count_as_the_best():
    dataset = simulated("rl_mid", 2, "iowa")
    maker = Curves(dataset)
    curve = maker.of_people().query("curve == 'learning'")
    is_good = [row[f"gain_{row['choice']}"] == 50 for row in dataset.table.to_dict("records")]
    assert (maker.chance, curve["y"].mean()) == pytest.approx((0.5, np.mean(is_good)))


def test_a_study_under_a_criterion_can_be_simulated_anew():
    trials, _ = neig.simulate("criterion", "rl_mid", participants=2)
    with pytest.warns(UserWarning, match="followed a criterion"):
        again, _ = neig.simulate(trials, "random")
    assert len(again) > 1.15 * len(trials)
    assert (again["met"] != "").sum() == 20
