"""Simulated screens, of the kinds that a steady pace of flips would not tell apart."""

import math

import numpy as np
import pytest

from experiment.admin.status import summarise
from experiment.computer_check import grade_screen
from experiment.devices.refresh import measure_refresh
from tests.support.fakes import Rig, hold, small_task


class SimulatedScreen:
    """`returns(screen)` is when a flip that starts now would return. Sleeps end on a `tick`, if there is one."""

    def __init__(self, returns, seed, tick=None):
        self.returns, self.tick, self.rng = returns, tick, np.random.default_rng(seed)
        self.time = self.flipped = self.rng.random()

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds + self.rng.uniform(0, 0.001)
        if self.tick:
            self.time = math.ceil(self.time / self.tick) * self.tick

    def draw(self):
        self.time += self.rng.uniform(0.001, 0.006)

    def flip(self):
        self.time = self.flipped = self.returns(self) + self.rng.uniform(0, 0.0004)
        return self.time

    def measure(self):
        return measure_refresh(self.draw, self.flip, self)


@pytest.mark.parametrize("rate", [30, 59.94, 60, 75, 120, 144, 165, 240])
@pytest.mark.parametrize("notice", [0, 0.002, 0.004])
def test_a_healthy_screen_is_read_right_and_flips_land_on_the_nearest_refresh(rate, notice):
    for seed in range(10):
        screen = SimulatedScreen(lambda s: math.ceil((s.time + notice) * rate) / rate, seed)
        refresh = screen.measure()
        assert refresh.synchronised
        assert 1 / refresh.frame == pytest.approx(rate, rel=0.002)
        assert refresh.lead == pytest.approx(notice + 0.5 / rate, abs=0.15 / rate + 0.0004)


@pytest.mark.parametrize(
    ("returns", "tick"),
    [
        (lambda s: s.time + 0.0005, None),
        (lambda s: s.time + 1 / 81, None),
        (lambda s: s.time + s.rng.exponential(0.012), None),
        (lambda s: max(s.time, s.flipped + 1 / 60), None),
        (lambda s: s.time + 0.0005, 1 / 64),
    ],
    ids=["instant", "slow and steady", "under load", "blocks only back to back", "coarse timer"],
)
def test_flips_that_do_not_wait_for_a_refresh_are_found_out(returns, tick):
    assert not any(SimulatedScreen(returns, seed, tick).measure().synchronised for seed in range(30))


@pytest.mark.parametrize(("rate", "stall", "grade"), [(60, 0, "pass"), (144, 0, "pass"), (60, 0.02, "fail")])
def test_a_session_on_a_screen_that_needs_notice_is_graded_by_its_onsets(tmp_path, rate, stall, grade):
    rig = Rig()

    def flip():
        is_sixth_onset = rig.prompts.count("trial") == 5 and rig.drawn.patch
        rig.time = math.ceil((rig.time + 0.002 + stall * is_sixth_onset) * rate) / rate
        return Rig.flip(rig)

    rig.flip, rig.sleep = flip, lambda seconds: setattr(rig, "time", rig.time + max(seconds, 0.0002))
    _, rig.frame, rig.lead = measure_refresh(lambda: None, flip, rig)
    # Trials of this length begin at every phase of the refresh.
    timing = {"symbols": 0.5, "response": 0.5, "delay": 0.1, "miss": 0.5, "reward": 0.2, "trial": 0.9017}
    stored = hold(tmp_path, rig, task=small_task(timing=timing))
    screen = {"size": [800, 600], "synchronised": True, "refresh_hz": 1 / rig.frame}
    refresh, onsets = grade_screen(screen, summarise(stored.info, stored.journal.rows))
    assert (refresh.grade, refresh.details) == ("pass", f"800 × 600, {rate}.0 Hz")
    assert onsets.grade == grade
    assert ("Close other programs" in onsets.details) == (grade == "fail")
