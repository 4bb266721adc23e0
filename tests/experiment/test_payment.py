import shutil

import numpy as np
import pytest

from experiment.admin.payment import best_choice, earnings, other_participant_mean, trial_score
from experiment.admin.status import folder_status
from experiment.preview.players import simulate_players
from experiment.rows import offered, rows_of
from schedules.files.task_file import BUILT_IN, load_task
from schedules.generate import generate_schedule
from tests.support.cohorts import INPUTS, STORED
from tests.support.fakes import Rig, hold, shortened, small_task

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
    assert (
        1
        <= other_participant_mean(TASK, block, seed) - np.mean([trial_score(TASK, row) for row in block])
        <= 3
    )


def test_no_one_beats_a_perfect_score():
    block = [row | {"reward": max(row["reward_circle"], row["reward_square"])} for row in played(1)[156:312]]
    assert other_participant_mean(TASK, block, 0) == np.mean([trial_score(TASK, row) for row in block])


def two_rewards(low, high, **changes):
    weights = {"best": {"weights": {high: 0.8, low: 0.2}}, "worst": {"weights": {high: 0.2, low: 0.8}}}
    return small_task(rewards={"min": low, "max": high}, distributions=weights, **changes)


@pytest.mark.parametrize(("low", "high"), [(-1, 0), (-5, -1), (-1, 1), (0, 1)])
def test_a_miss_never_beats_an_answer(low, high):
    task = two_rewards(low, high)
    rows = generate_schedule(task, 0).to_dict("records")
    worst = [row | {"choice": "circle", "reward": low} for row in rows]
    assert earnings(task, rows, 1, 1).total == earnings(task, worst, 1, 1).total == 10


def test_the_other_participant_misses_no_trial():
    assert 50 < other_participant_mean(TASK, played(None)[156:312], 0) < 60


@pytest.mark.parametrize("seed", range(5))
def test_the_other_participants_lead_suits_a_binary_task(seed):
    task = two_rewards(0, 1, trials=200, episodes={"count": 10, "shortest": 20, "longest": 20})
    rows = generate_schedule(task, seed).to_dict("records")
    block = [row | {"choice": "circle", "reward": row["reward_circle"]} for row in rows]
    assert (
        0.03 <= other_participant_mean(task, block, seed) - np.mean([row["reward"] for row in block]) <= 0.1
    )


@pytest.mark.parametrize("name", ["limited", "scales", "restless"])
def test_choosing_the_best_on_offer_earns_the_whole_block_bonus_in_any_design(name):
    task = load_task(name).model_copy(update={"payment": TASK.payment})
    rows = generate_schedule(task, 0).to_dict("records")
    for bonus, pick in ((4, min), (0, max)):
        for row in rows:
            on_offer = row["offered"].split("|") if "offered" in row else task.symbols
            row["choice"] = pick(on_offer, key=lambda symbol, row=row: row[f"rank_{symbol}"])
            row["reward"] = row[f"reward_{row['choice']}"]
        assert earnings(task, rows, 1, 1).block_bonuses == pytest.approx([bonus] * task.blocks)


def test_a_study_that_pays_nothing_never_speaks_of_pay(tmp_path):
    settings = shortened("binary").model_dump(exclude={"payment"})
    hold(tmp_path, rig := Rig(), task=type(TASK).model_validate(settings))
    assert not {"bonuses", "payment"} & set(rig.prompts)
    assert not any("€" in page.body for page in rig.pages)


def choosing_rank(task, rank):
    """Every main trial, answered with the symbol of that rank among those on offer."""
    rows = generate_schedule(task, 0).query("phase != 'training'").to_dict("records")
    for row in rows:
        on_offer = row["offered"].split("|") if "offered" in row else task.symbols
        row["choice"] = sorted(on_offer, key=lambda symbol, row=row: row[f"rank_{symbol}"])[rank]
        row["reward"] = row[f"reward_{row['choice']}"]
    return rows


def test_with_skewed_rewards_the_bonus_runs_from_random_play_to_the_best():
    task = load_task(INPUTS / "booth" / "iowa_pay.yaml")
    assert [earnings(task, choosing_rank(task, rank), 1, 1).total for rank in range(4)] == [15, 15, 5, 5]
    for mean, total in ((0, 5), (12.5, 10)):  # random play has a mean of 0, and the best of 25
        rows = [row | {"reward": mean} for row in played(1, task)]
        assert earnings(task, rows, 1, 1).total == total


@pytest.mark.parametrize(
    "name",
    [*(name for name in BUILT_IN if name not in ("iowa", "stakes")), INPUTS / "booth" / "pess.yaml"],
    ids=lambda name: str(name)[-12:],
)
def test_other_tasks_pay_over_their_reward_range(name):
    task = load_task(name)
    rows = choosing_rank(task, 0)
    earned = earnings(task, rows, 1, 1)
    mean = np.mean([rows[trial - 1]["reward"] for trial in earned.drawn_trials])
    share = (mean - task.rewards.min) / task.rewards.span
    assert earned.final_bonus == pytest.approx(share * task.payment.final_bonus)


@pytest.mark.parametrize("name", BUILT_IN)
def test_payment_rises_with_good_play(name, monkeypatch):
    """From choosing at random, through choosing the best half of the time, to always choosing it."""
    monkeypatch.setattr("experiment.preview.players.N_PLAYERS", 4)
    task = load_task(name)
    payment = task.payment.model_copy(update={"final_draws": task.trials})  # which takes the luck out of it
    task = task.model_copy(update={"payment": payment})

    def half_right(schedule, seed):
        rng = np.random.default_rng(seed)
        return [
            best_choice(task, r) if rng.random() < 0.5 else rng.choice(offered(task, r))
            for r in rows_of(schedule)
        ]

    random, middling, perfect = (
        np.mean(kind.pay) for kind in simulate_players(task, half_right, seed=0).values()
    )
    assert task.payment.base <= random < middling < perfect


def test_with_stakes_what_was_earned_is_paid_and_a_miss_never_beats_an_answer():
    task = load_task("stakes")
    rows = [row | {"choice": "circle", "reward": 1, "earned": 33} for row in played(None, task)]
    assert earnings(task, rows, 1, 1).final_bonus == pytest.approx(10 * 33 / 99)
    losing = task.model_copy(update={"rewards": task.rewards.model_copy(update={"min": -1})})
    assert trial_score(losing, {}) == -99


def test_a_session_that_began_under_the_old_bonus_keeps_it(tmp_path):
    stored = STORED.with_name("format-2-faulty-designs")
    data = shutil.copytree(stored / "data", tmp_path / "data")
    task = str(stored / "iowa.yaml")

    def worst(row):
        return [(row[f"place_{max(load_task(task).symbols, key=lambda s: row[f'rank_{s}'])}"], 0.4)]

    hold(data, Rig(worst), "p01", task, resume=True)
    hold(data, Rig(worst), "p02", task)
    assert [summary.amount_due for summary in folder_status(data)[0] if summary.task == "iowa"] == [14, 5]
