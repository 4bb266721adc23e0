from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.behaviour.curves import PEOPLE, Curves, by_level
from analysis.behaviour.episodes import layouts_of
from analysis.behaviour.quality import find_exclusions, quality_table
from analysis.data.imputation import with_every_reward
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import dataset_from_frame
from neig_common.errors import NeigError
from schedules.files.task_file import load_task
from tests.support.cohorts import candidate, simulated

BY_HAND = pd.DataFrame(
    {
        "participant": "x",
        "session": [1] * 8 + [2] * 2,
        "best": list("aabbbaaa" + "bb"),
        "choice": [*"aaab", None, *"baa", *"bb"],
        "reward": [1, 1, 0, 1, None, 0, 1, 0, 1, 1],
    }
)
DATASET = dataset_from_frame(BY_HAND, Hints(rewards="0:1"))


def test_curves_counted_by_hand():
    curves = Curves(DATASET).of_people()
    assert by_level(curves, PEOPLE, "adaptation").loc["x"].to_dict() == {1: 0, 2: 1, 3: 1}
    # No switch is counted across a miss, or across sessions.
    assert by_level(curves, PEOPLE, "switch").loc["x"].to_dict() == {0: 1, 1: 0}


def test_with_neither_unchosen_rewards_nor_the_best_a_model_predicts_one_step_ahead():
    maker = Curves(dataset_from_frame(BY_HAND.drop(columns="best"), Hints(rewards="0:1")))
    model = candidate("random")
    curves = maker.of_model(
        model, {"x": model.learner.space.vector({"repetition": np.log(3)})}, replays=1, seed=0
    )
    assert not maker.can_replay
    assert by_level(curves, "random", "switch").loc["x"].tolist() == pytest.approx([0.25, 0.25])


def test_unknown_rewards_are_drawn_from_those_of_the_same_set_and_standing():
    table = pd.DataFrame(
        {
            "set": ["x", "x", "x", "y", "y", "y"],
            "best": list("aabbbb"),
            "offered": ["a|b"] * 5 + ["a"],
            "shown": ["chosen"] * 5 + ["all"],
            "choice": list("abbbaa"),
            "reward": [9, 1, 9, 7, 3, 3],
            "reward_a": [None] * 5 + [3],
        }
    ).assign(participant="x")
    filled = with_every_reward(dataset_from_frame(table, Hints(rewards="0:10")), seed=0).trials["x"]
    # The option that was not on offer gets none, or it would count as seen.
    np.testing.assert_array_equal(filled.payoffs, [[9, 1], [9, 1], [1, 9], [3, 7], [3, 7], [3, np.nan]])


def test_curves_are_given_for_each_condition():
    table = BY_HAND.assign(condition=["calm"] * 3 + ["wild"] * 7)
    curves = Curves(dataset_from_frame(table, Hints(rewards="0:1"))).of_people()
    calm, wild = (
        curves[curves["curve"] == f"switch, where condition is {level}"] for level in ("calm", "wild")
    )
    assert calm[["x", "y", "n_trials"]].to_numpy().tolist() == [[0, 1, 1], [1, 0, 2]]
    assert wild[["x", "y", "n_trials"]].to_numpy().tolist() == [[0, 1, 1], [1, 0, 2]]
    assert by_level(curves, PEOPLE, "adaptation, where condition is calm").loc["x"].to_dict() == {1: 0}


def test_three_options_have_their_reversals_typed():
    dataset = simulated("random", 1, "three-option")
    layout = layouts_of(dataset)["p01"]
    starts = np.flatnonzero(layout.since_change == 0)
    assert np.bincount(layout.reversal_type[starts]).tolist() == [0, 13, 13, 13]
    former_best_now = dataset.games.by_option("rank")[starts, layout.best[starts - 1]]
    np.testing.assert_array_equal(former_best_now, 4 - layout.reversal_type[starts])
    np.testing.assert_array_equal(layout.since_reversal[starts] == 0, layout.reversal_type[starts] != 3)


def test_a_prime_is_left_out_of_the_accuracy_curves():
    task = load_task("discrete")
    trials = simulated("random", 1, "discrete").table
    is_prime = trials["phase"] == "prime"
    whole, main = (
        Curves(dataset_from_frame(t, Hints(task))).of_people() for t in (trials, trials[~is_prime])
    )
    for curve in ("episode", "adaptation", "adaptation, first half"):
        pd.testing.assert_frame_equal(by_level(whole, PEOPLE, curve), by_level(main, PEOPLE, curve))
    assert by_level(whole, PEOPLE, "episode").shape == (1, 36)


def test_quality_flags_and_exclusions():
    good = pd.DataFrame(
        {
            "participant": "good",
            "best": ["a", "b"] * 10,
            "choice": ["a", "b"] * 10,
            "reward": 1,
            "side": ["left", "right"] * 10,
        }
    )
    poor = good.assign(
        participant="poor", choice=["a"] * 16 + [None] * 4, reward=[1] * 16 + [None] * 4, side="left"
    )
    quality = quality_table(dataset_from_frame(pd.concat([good, poor]), Hints(rewards="0:1:1")))
    assert quality["flags"].tolist() == ["", "many misses, not above chance, side bias, one option only"]
    assert find_exclusions(quality, [], []) == {}
    assert find_exclusions(quality, ["GOOD"], []) == {"good": "by name"}
    assert list(find_exclusions(quality, [], ["miss_rate >= .2"])) == ["poor"]
    for names, rules, message in [
        (["nobody"], [], "no participant"),
        ([], ["acuracy<1"], "Did you mean"),
        ([], ["accuracy<55"], "every"),
    ]:
        with pytest.raises(NeigError, match=message):
            find_exclusions(quality, names, rules)


@pytest.mark.parametrize(("task", "is_sound"), [("continuous", True), ("restless", False), ("scales", False)])
def test_models_are_tested_on_imputed_rewards_only_where_those_stay_alike(task, is_sound):
    dataset = simulated("nrl", 4, task)
    chosen_only = replace(
        dataset, roles=frozenset(name for name in dataset.roles if not name.startswith("reward_"))
    )
    maker = Curves(chosen_only)
    assert (maker.is_imputed, maker.can_replay) == (True, is_sound)
