"""What each kind of trial shows, takes and logs."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from experiment.admin.status import folder_status
from experiment.devices import markers
from experiment.devices.monitor import Monitor
from experiment.flow.look import load_look
from neig_common.errors import NeigError
from schedules.columns import describe_column
from schedules.files.task_file import BUILT_IN
from stimuli.scenes import Label
from tests.support.cohorts import neig
from tests.support.fakes import Rig, any_on_offer, hold, shortened, small_task

ROOMY = {"symbols": 1, "response": 1.2, "delay": 0.5, "miss": 1.3, "reward": 1, "trial": 7}


def play(folder, task, rig=None):
    rig = rig or Rig(any_on_offer)
    return rig, pd.read_csv(
        hold(folder, rig, task=task, seed=1).files.log, na_values=[""], keep_default_na=False
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_log_alone_can_resume_any_design(tmp_path, name):
    def stopping(row):
        return any_on_offer(row) + [("escape", 0.5)] * (row["trial"] == 9)

    files = hold(tmp_path / "parts", Rig(stopping, {"quit": ["y"]}), task=shortened(name), seed=1).files
    files.journal.unlink()
    hold(tmp_path / "parts", Rig(any_on_offer), task=shortened(name), resume=True)
    whole = hold(tmp_path, Rig(any_on_offer), task=shortened(name), seed=1).files
    pd.testing.assert_frame_equal(*(pd.read_csv(each.log).loc[:, :"rt"] for each in (files, whole)))
    assert all(map(describe_column, pd.read_csv(files.log)))
    assert not list(files.folder.glob("*.edited-*"))


@pytest.mark.parametrize("name", ["forced", "limited"])
def test_only_what_is_offered_is_shown_and_can_be_chosen(tmp_path, name):
    task = shortened(name)
    rig, log = play(tmp_path, task, Rig(lambda row: [(key, 0.3 + n / 10) for n, key in enumerate(task.keys)]))
    onsets = [scene for before, scene in pairwise(rig.scenes) if scene.patch > before.patch]
    assert ["|".join(symbol for symbol, _ in scene.symbols) for scene in onsets] == log["offered"].tolist()
    leftmost = [min(position for _, position in scene.symbols) for scene in onsets]
    assert log["side"].tolist() == [task.places[position] for position in leftmost]
    assert max(leftmost) > 0


def test_accuracy_counts_only_trials_on_which_the_best_could_be_chosen(tmp_path):
    def best_if_offered(row):
        return [(row[f"place_{row['best']}"], 0.3), (any_on_offer(row)[0][0], 0.5)]

    for name in ("forced", "limited"):
        play(tmp_path, shortened(name), Rig(best_if_offered))
    assert [summary.accuracy for summary in folder_status(tmp_path)[0]] == [1, 1]


def test_full_feedback_shows_every_reward_in_its_place_but_none_after_a_miss(tmp_path):
    task = shortened("limited", shown="all")
    rig, log = play(tmp_path, task, Rig(lambda row: any_on_offer(row) * (row["trial"] != 3)))
    outcomes = [scene for scene in rig.scenes if scene.captions]
    for scene, row in zip(outcomes, log.drop(index=2).to_dict("records"), strict=True):
        positions = [task.places.index(row[f"place_{symbol}"]) for symbol in task.symbols]
        assert scene.symbols == tuple(zip(task.symbols, positions, strict=True))
        assert scene.captions == tuple(
            zip((Label(str(row[f"reward_{s}"])) for s in task.symbols), positions, strict=True)
        )
        assert scene.marked == task.places.index(row["side"])
        assert row["symbols_off"] == row["reward_off"]


def test_a_hidden_reward_is_logged_but_never_shown(tmp_path):
    rig, log = play(tmp_path, shortened("forced", shown="none", markers=["outcome"]))
    assert log["reward"].notna().all()
    assert set(log["shown"]) == {"none"}
    assert {scene.centre for scene in rig.scenes} == {(), (Label("?"),)}
    assert next(page.body for page in rig.pages if "last choice" in page.body).endswith(
        ("circle.", "square.")
    )
    assert {code for _, code in rig.codes if 20 <= code < 30 or code >= 100} == {markers.HIDDEN_REWARD}


def test_jitter_is_played_as_it_was_drawn(tmp_path):
    _, log = play(tmp_path, small_task(timing=ROOMY | {"delay_jitter": 0.4, "trial_jitter": 3}))
    assert np.ptp(log["planned_delay"]) > 0.7
    assert np.ptp(log["planned_length"]) > 5
    np.testing.assert_allclose(log["reward_on"] - log["press"], log["planned_delay"], atol=0.011)
    np.testing.assert_allclose(log["onset_planned"].diff()[1:12], log["planned_length"][:11], atol=1e-4)


def test_a_rating_comes_between_the_choice_and_its_outcome(tmp_path):
    ratings = {1: [("3", 0.6)], 2: [("3", 2.1)], 3: [(",", 0.2), ("1", 0.7), ("2", 0.8)]}
    task = small_task(
        timing=ROOMY | {"rating": 2}, rating_keys=["Q", "W", "E"], presentation={"mark_choice": True}
    )
    rig = Rig(
        lambda row: [("left", 0.4)] * (row["trial"] != 4), rate=lambda row: ratings.get(row["trial"], [])
    )
    log = play(tmp_path, task, rig)[1].head(4)
    np.testing.assert_allclose(
        log[["confidence", "confidence_rt"]].T, [[3, np.nan, 1, np.nan], [0.6, np.nan, 0.7, np.nan]]
    )
    times = log[["mark_on", "rating_on", "symbols_off", "reward_on"]].sub(log["onset"], axis=0)
    expected = [[0.42, 0.9, 0.9, outcome] for outcome in (2.0, 3.4, 2.1)] + [[np.nan, np.nan, 1, 1.3]]
    np.testing.assert_allclose(times, expected, atol=0.025)
    assert not any(scene.rating and (scene.centre or scene.symbols) for scene in rig.scenes)


def test_a_rating_is_on_disk_before_the_outcome(tmp_path):
    rig = Rig()
    flip = rig.flip

    def failing_flip():
        if getattr(rig.drawn, "centre", ""):
            raise RuntimeError("the graphics driver gave up")
        return flip()

    rig.flip = failing_flip
    with pytest.raises(RuntimeError):
        play(tmp_path, small_task(timing=ROOMY | {"rating": 2}, rating_keys=["Q", "W", "E"]), rig)
    assert pd.read_csv(tmp_path / "p01_small_s1.csv")["confidence"].tolist() == [2]


def test_markers_can_carry_the_option_and_the_outcome(tmp_path):
    rig, log = play(tmp_path, shortened("binary", markers=["option", "outcome"]), Rig())
    codes = [code for _, code in rig.codes if code > markers.STOP]
    assert codes[::2] == log["choice"].map({"circle": 41, "square": 42}).tolist()
    assert codes[1::2] == log["reward"].map({0: 100, 1: 200}).tolist()


def test_the_photodiodes_patch_is_white_from_the_onset_to_the_outcome(tmp_path):
    rig, log = play(tmp_path, small_task())
    shown = [(time, scene.patch) for time, scene in rig.shown if scene in rig.scenes]
    edges = [time for (_, before), (time, after) in pairwise(shown) if before != after]
    np.testing.assert_allclose(
        np.diff(edges), np.diff(log[["onset", "reward_on"]].to_numpy().ravel()), atol=1e-4
    )


@pytest.mark.parametrize("command", [["task"], ["run", "--participant", "p01", "--task"]])
@pytest.mark.parametrize(("file", "message"), [("gone.png", "there is no file"), ("cut.png", "is damaged")])
def test_a_bad_image_is_refused_before_the_window_opens(tmp_path, monkeypatch, command, file, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    Image.effect_noise((64, 64), 50).save("whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:500])
    task = small_task(presentation={"images": {"circle": "whole.png", "square": file}})
    (tmp_path / "task.yaml").write_text(yaml.safe_dump(task.model_dump(mode="json")))
    complaint = neig(*command, "task.yaml").err
    assert "presentation.images.square" in complaint
    assert message in complaint
    assert not list(tmp_path.rglob("p01*.json"))


@pytest.mark.parametrize(
    ("sizes", "message"),
    [({"size_deg": 8, "distance_deg": 5}, "crowded"), ({"distance_deg": 19}, "would not fit")],
)
def test_sizes_that_the_monitor_cannot_show_are_refused(tmp_path, sizes, message):
    task = small_task(presentation={"monitor": "booth"} | sizes)
    with pytest.raises(NeigError, match=message):
        load_look(task, tmp_path, Monitor("booth", 40, 57, (1024, 768), degree=1 / 30))


def test_the_trigger_cannot_be_a_response_key(tmp_path):
    outcome = neig("run", "--participant", "p01", "--task", "binary", "--trigger", "F", "--data", tmp_path)
    assert "--trigger f is one of the task's own keys" in outcome.err
