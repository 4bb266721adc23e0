"""A session that dies between a choice and its outcome must not claim that the outcome was seen."""

import shutil

import pandas as pd
import pytest

import neig
from tests.support.fakes import Rig, hold, small_task

ROOMY = {"symbols": 0.5, "response": 1.2, "delay": 0.5, "miss": 1.3, "reward": 1, "trial": 4}


def killed_in_trial_5(folder, task, outcome_seen):
    """The folder as a kill would leave it, just before the outcome appears or just before it goes."""
    rig = Rig()
    killed = folder / "killed"

    def is_outcome(scene):
        return bool(getattr(scene, "centre", "") or getattr(scene, "captions", ()))

    def flip():
        if rig.prompts.count("trial") == 5 and not killed.exists():
            scene = rig.shown[-1][1] if outcome_seen else rig.drawn
            if is_outcome(scene):
                shutil.copytree(folder / "live", killed)
        return Rig.flip(rig)

    rig.flip = flip
    hold(folder / "live", rig, task=task, seed=1)
    return killed


@pytest.mark.parametrize("shown", ["chosen", "all"])
@pytest.mark.parametrize("outcome_seen", [False, True])
def test_the_log_says_whether_the_outcome_was_seen(tmp_path, shown, outcome_seen):
    task = small_task(shown=shown, timing=ROOMY)
    folder = killed_in_trial_5(tmp_path, task, outcome_seen)
    rig = Rig()
    resumed = hold(folder, rig, task=task, resume=True)

    log = pd.read_csv(resumed.files.log)
    expected = [shown] * 24
    if not outcome_seen:
        expected[4] = "none"
    assert list(log.get("shown", ["chosen"] * 24)) == expected
    reminder = next(page for page in rig.pages if page.title == "Ready to carry on")
    assert ("it paid" in reminder.body) == outcome_seen
    assert resumed.info.payment == hold(tmp_path / "whole", task=task, seed=1).info.payment
    assert not list(folder.glob("*.edited-*"))


def test_no_model_learns_from_the_unseen_reward(tmp_path):
    task = small_task(timing=ROOMY)
    folder = killed_in_trial_5(tmp_path, task, outcome_seen=False)
    files = hold(folder, task=task, resume=True).files
    files.journal.unlink()  # the log alone must keep it
    hold(folder, task=task, resume=True)
    hold(folder, participant="p02", task=task)

    parameters = pd.DataFrame([{"participant": "p01", "model": "rl", "beta": 5, "learning_rate": 0.5}])
    values = neig.trialwise(neig.load(folder), parameters.assign(lapse=0, repetition=0))
    changes = values[["value_circle", "value_square"]].diff().abs().sum(axis=1)
    assert changes[5] == 0
    assert changes[4] > 0
