import numpy as np
import pytest

from experiment.payment import earnings, other_participant_mean, paid
from schedules.generate import generate_schedule
from schedules.task_file import load_task

TASK = load_task("continuous")


def played(reward, task=TASK):
    rows = generate_schedule(task, 0).to_dict("records")
    return [row | ({"choice": "circle", "reward": reward} if reward else {}) for row in rows]


@pytest.mark.parametrize(
    ("task", "reward", "total"),
    [
        ("continuous", None, 10),
        ("continuous", 55, 13),  # chance: no block bonus, half of the final one
        ("continuous", 60, 26.2),  # 10 + 6 × 4 × 5/9.4 + 6 × 49/88 = 26.104, rounded up
        ("continuous", 99, 40),
        ("discrete", 5, 25),
    ],
)
def test_amounts(task, reward, total):
    assert earnings(load_task(task), played(reward, load_task(task)), seed=1, session=1).total == total


def test_stopping_early_pays_the_finished_blocks_only():
    earned = earnings(TASK, played(99)[: 156 + 2 * 156 + 155], seed=1, session=1)
    assert (earned.total, earned.drawn_trials) == (18, [])


@pytest.mark.parametrize("seed", range(10))
def test_the_other_participant_leads_by_one_to_three_points(seed):
    block = [row | {"reward": row["reward_circle"]} for row in played(1)[156:312]]
    assert 1 <= other_participant_mean(TASK, block, seed) - np.mean([paid(row) for row in block]) <= 3


def test_no_one_beats_a_perfect_score():
    block = [row | {"reward": max(row["reward_circle"], row["reward_square"])} for row in played(1)[156:312]]
    assert other_participant_mean(TASK, block, 0) == np.mean([paid(row) for row in block])
