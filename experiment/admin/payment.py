"""What a participant has earned: a pure function of the task, the trials played and the seed.

Rewards and scores are in the task's unit, such as points. Bonuses and totals are in its currency.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from experiment.rows import Row, earned_by, main_trials, offered, trials_passed
from neig_common.seeds import generator
from schedules.files.log_format import SessionInfo
from schedules.generators import drift
from schedules.spec.phases import Phase
from schedules.spec.task import Task

_MAX_LEAD = 0.1  # of the "other participant", as a share of the range of earnings
_MIN_INCENTIVE = 0.1  # the share of the final bonus that the best play should earn over random play
_TOLERANCE = 1e-9  # so that a floating-point error does not tip a comparison or a rounding


@dataclass(frozen=True)
class Earnings:
    """What a session has earned so far.

    Attributes
    ----------
    block_means
        The mean score per trial of each finished block, in the task's unit.
    block_bonuses
        The bonus for each finished block.
    drawn_trials
        The numbers of the trials drawn for the final bonus. Empty until the session is over, or if there is
        no such bonus.
    final_bonus
        The bonus for those trials.
    total
        The base pay plus all bonuses, rounded up to a multiple of `payment.round_up_to`.
    """

    block_means: list[float]
    block_bonuses: list[float]
    drawn_trials: list[int]
    final_bonus: float
    total: float


def miss_value(task: Task) -> float:
    """Return the score of a miss: 0, or the worst possible loss, since a miss must never beat an answer."""
    return min(0.0, earnings_range(task)[0])


def earnings_range(task: Task) -> tuple[float, float]:
    """Return the least and the most that one answer can earn, stakes included."""
    stakes = (task.stakes.min, task.stakes.max) if task.stakes else (1,)
    products = np.outer((task.rewards.min, task.rewards.max), stakes)
    return float(products.min()), float(products.max())


def trial_score(task: Task, row: Row) -> float:
    """Return the score of a played trial: its reward, times any stake, or the value of a miss."""
    if not row.get("choice"):
        return miss_value(task)
    return float(row["earned" if task.stakes else "reward"])


def session_earnings(info: SessionInfo, rows: Sequence[Row]) -> Earnings:
    """Return what these rows of a log have earned, by the rules with which their session began."""
    return earnings(info.task, rows, info.seed, info.session, info.may_rescale_bonus)


def earnings(task: Task, rows: Sequence[Row], seed: int, session: int, may_rescale: bool = True) -> Earnings:
    """Work out the bonuses and the total that these trials have earned.

    Parameters
    ----------
    task
        The task, whose `payment` holds the rules.
    rows
        The log so far. Training earns nothing.
    seed, session
        The session's seed and number, which decide the trials that are drawn for the final bonus.
    may_rescale
        If False, the final bonus runs over the whole range of earnings, however little skill changes it.
    """
    rules = task.payment
    played = main_trials(rows)
    n_passed = trials_passed(played)
    n_finished_blocks = np.count_nonzero(np.cumsum(task.block_sizes) <= n_passed)

    block_means = []
    block_bonuses = []
    for number, trials in groupby(played, lambda row: row["block"]):
        if number > n_finished_blocks:
            continue
        block = list(trials)
        mean = _mean_score(task, block)
        bonus = 0.0
        if rules.block_bonus:
            chance, best = _chance_and_best(task, block)
            bonus = _linear_bonus(mean, chance, best, rules.block_bonus)
        block_means.append(mean)
        block_bonuses.append(bonus)

    drawn_trials = []
    final_bonus = 0.0
    if n_passed == task.trials and rules.final_bonus:
        n_draws = min(rules.final_draws, len(played))
        rng = generator(seed, session, "final bonus")
        positions = sorted(rng.choice(len(played), n_draws, replace=False))
        drawn = [played[position] for position in positions]
        drawn_trials = [int(row["trial"]) for row in drawn]
        none_at, all_at = _final_bonus_ends(task, played) if may_rescale else earnings_range(task)
        final_bonus = _linear_bonus(_mean_score(task, drawn), none_at, all_at, rules.final_bonus)

    unrounded = rules.base + sum(block_bonuses) + final_bonus
    n_steps = math.ceil(unrounded / rules.round_up_to - _TOLERANCE)
    total = round(n_steps * rules.round_up_to, 6)
    return Earnings(block_means, block_bonuses, drawn_trials, final_bonus, total)


def other_participant_mean(task: Task, block: Sequence[Row], seed: int) -> float:
    """Return the mean score to show for the fictitious other participant on this block.

    That player chooses as the participant did, but answers the missed trials at random. Choices are then
    switched to the best-paying one, in random order, until the player leads by a margin that is drawn from
    `other_participant.lead`.
    """
    rng = generator(seed, "other participant", block[0]["block"])
    min_lead, max_lead = task.other_participant.lead
    shrink = min(1.0, _MAX_LEAD * float(np.ptp(earnings_range(task))) / max_lead)
    participant_mean = _mean_score(task, block)
    target = participant_mean + shrink * rng.uniform(min_lead, max_lead)
    ceiling = participant_mean + shrink * max_lead

    on_offer = [_earnings_on_offer(task, row) for row in block]
    won = []
    for row, amounts in zip(block, on_offer, strict=True):
        won.append(trial_score(task, row) if row.get("choice") else rng.choice(amounts))
    score = float(np.mean(won))
    for position in rng.permutation(len(block)):
        gain = (max(on_offer[position]) - won[position]) / len(block)
        if score < target and score + gain <= ceiling:
            score += gain
    return score


def _mean_score(task: Task, rows: Sequence[Row]) -> float:
    return float(np.mean([trial_score(task, row) for row in rows]))


def _final_bonus_ends(task: Task, played: Sequence[Row]) -> tuple[float, float]:
    """Return the mean scores that earn none of the final bonus, and all of it.

    They are the ends of the reward range, unless that would pay the best play nearly as random play, as
    it does where a rare large loss stretches the range. They are then the means of random and best play.
    """
    least, most = earnings_range(task)
    chance, best = _chance_and_best(task, played)
    advantage = best - chance if task.generator == "own" else _advantage_by_design(task)
    incentive = round(advantage / (most - least), 6)
    if 0 < incentive < _MIN_INCENTIVE and best > chance:
        return chance, best
    return least, most


def _advantage_by_design(task: Task) -> float:
    """Return the best symbol's mean less the average symbol's, over the main phases.

    It depends on the task alone, so that one rule pays everyone in a study.
    """
    phases = [phase for phase in task.phases() if phase.name == "main"]
    advantages = [_advantage_in(task, phase) for phase in phases]
    return float(np.average(advantages, weights=[phase.n_trials for phase in phases]))


def _advantage_in(task: Task, phase: Phase) -> float:
    """Return the expected earnings of the best symbol less those of the average one, in one phase."""
    means = drift.long_run_means(phase) if phase.drift else phase.means[None]
    if task.stakes:
        rng = np.random.default_rng(0)  # so that every participant's answer is the same
        means = means * rng.choice(task.stakes.grid, (drift.LONG_RUN_SAMPLES, len(phase.symbols)))
    return float(np.mean(means.max(axis=1) - means.mean(axis=1)))


def _chance_and_best(task: Task, block: Sequence[Row]) -> tuple[float, float]:
    """Return the mean scores of choosing at random and of choosing the best.

    They are expected values if the design fixes those, and otherwise what these very trials would have paid.
    """
    is_plain = not task.stakes and not any(row.get("offered") for row in block)
    if is_plain and (distributions := task.known_distributions) is not None:
        means = distributions @ task.rewards.grid  # the best first
        return float(means.mean()), float(means[0])
    at_random = [np.mean(_earnings_on_offer(task, row)) for row in block]
    at_best = [earned_by(row, best_choice(task, row)) for row in block]
    return float(np.mean(at_random)), float(np.mean(at_best))


def best_choice(task: Task, row: Row) -> str:
    """Return the symbol on offer that earns most on average.

    If a lab's own schedule does not say which that is, return the one that earns most on this trial.
    """

    def expected_earnings(symbol: str) -> float:
        mean = row.get(f"mean_{symbol}", row[f"reward_{symbol}"])
        return float(mean * row[f"stake_{symbol}"])

    def best_first(symbol: str) -> tuple[bool, float, float]:
        return symbol != row.get("best"), row.get(f"rank_{symbol}", 0), -earned_by(row, symbol)

    symbols = offered(task, row)
    if task.stakes:
        return max(symbols, key=expected_earnings)
    return min(symbols, key=best_first)


def _earnings_on_offer(task: Task, row: Row) -> list[float]:
    return [earned_by(row, symbol) for symbol in offered(task, row)]


def _linear_bonus(score: float, none_at: float, all_at: float, full_bonus: float) -> float:
    """Return a bonus that rises linearly from 0 at the score `none_at` to `full_bonus` at `all_at`."""
    if all_at <= none_at:  # no choice could have beaten chance
        return full_bonus if score >= none_at - _TOLERANCE else 0.0
    return float(full_bonus * np.clip((score - none_at) / (all_at - none_at), 0, 1))
