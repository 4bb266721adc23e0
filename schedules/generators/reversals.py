"""Symbols that pay from fixed distributions, and trade them between episodes.

A stationary phase is the case with no trade: one episode, which keeps the ranks that it finds.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from neig_common.arrays import Ints
from schedules.generators.common import Check, Payoffs
from schedules.generators.episodes import draw_lengths, draw_ranks, reversal_type
from schedules.generators.rewards import check_rewards, draw_rewards
from schedules.spec.phases import Phase
from schedules.spec.task import Task


def draw(
    task: Task, phases: list[Phase], first_best: int | None, before: Payoffs | None, rng: np.random.Generator
) -> Payoffs:
    """Draw the episodes, ranks and rewards of consecutive phases of one set.

    The symbols start from the last ranks of `before`, if the game has earlier phases. Otherwise the symbol at position
    `first_best` starts as the best, or a random one if that is None.
    """
    lengths_by_phase = [draw_lengths(phase, rng) for phase in phases]
    reversals = np.repeat(_reversals_before(phases), np.concatenate(lengths_by_phase))
    is_training = phases[0].name == "training"
    episode_ranks = draw_ranks(len(phases[0].symbols), reversals[-1] + 1, is_training, rng)
    ranks: Ints = episode_ranks[reversals]
    sizes = [phase.n_trials for phase in phases]
    if before:
        column_of_rank = ranks[0].argsort()
        ranks = ranks[:, column_of_rank[before.ranks[-1]]]
    elif first_best is not None:
        first_trial_with_best = np.repeat([phase.has_best for phase in phases], sizes).argmax()
        ranks = np.roll(ranks, first_best - ranks[first_trial_with_best].argmin(), axis=1)

    rewards_by_rank = np.vstack(
        [
            draw_rewards(task, phase, lengths, rng)
            for phase, lengths in zip(phases, lengths_by_phase, strict=True)
        ]
    )
    means_by_rank = np.repeat([phase.means for phase in phases], sizes, axis=0)
    rewards = np.take_along_axis(rewards_by_rank, ranks, axis=1)
    means = np.take_along_axis(means_by_rank, ranks, axis=1)
    return Payoffs(phases, ranks, rewards, means, reversals)


def check(task: Task, payoffs: Payoffs) -> Iterator[Check]:
    """Check the lengths of the episodes, the reversals between them, and the rewards of each rank."""
    lengths_by_limits: dict[tuple[int, int], list[int]] = {}
    for phase, trials in payoffs.by_phase():
        if phase.generator == "reversals":
            lengths_by_limits.setdefault(phase.limits, []).extend(payoffs.episode_lengths(trials))
    for (shortest, longest), lengths in lengths_by_limits.items():
        yield Check(
            f"Episodes last {shortest} to {longest} trials",
            bool(shortest <= min(lengths) and max(lengths) <= longest),
            f"{min(lengths)} to {max(lengths)}, mean {np.mean(lengths):.1f}",
        )
    yield from _check_ranks(payoffs)
    by_rank = np.take_along_axis(payoffs.rewards, payoffs.ranks.argsort(axis=1), axis=1)
    for phase, trials in payoffs.by_phase():
        yield from check_rewards(task, phase, by_rank[trials], payoffs.episode_lengths(trials))


def _reversals_before(phases: list[Phase]) -> Ints:
    """How many reversals come before each episode. A phase with reversals opens with one, unless it is the first."""
    opens_with_reversal = []
    for phase in phases:
        opens_with_reversal += [phase.generator == "reversals"] * phase.n_episodes
    opens_with_reversal[0] = False
    return np.cumsum(opens_with_reversal)


def _check_ranks(payoffs: Payoffs) -> Iterator[Check]:
    """Check that ranks change at each reversal and nowhere else, and in the ways that so many symbols should."""
    ranks = payoffs.ranks
    n_planned = _reversals_before(payoffs.phases)[-1]
    ranks_change = (ranks[1:] != ranks[:-1]).any(axis=1)
    is_border = np.diff(payoffs.reversals) != 0
    n_between = int((ranks_change & is_border).sum())
    n_within = int((ranks_change & ~is_border).sum())
    yield Check(
        "Ranks change between episodes, and only there" if n_planned else "Ranks never change",
        bool(n_between == is_border.sum() == n_planned) and not n_within,
        f"{n_between} reversals, {n_within} inside an episode",
    )
    episode_starts = np.flatnonzero([True, *is_border])
    transitions = list(pairwise(ranks[episode_starts]))
    n_symbols = ranks.shape[1]
    if n_planned and n_symbols == 3:
        types = [reversal_type(before, after) for before, after in transitions]
        allowed_types = (1, 2) if payoffs.phases[0].name == "training" else (1, 2, 3)
        counts = [types.count(kind) for kind in allowed_types]
        balanced = max(counts) - min(counts) <= 1 and sum(counts) == len(types)
        yield Check(f"Reversal types {allowed_types} are balanced", balanced, f"counts {counts}")
    elif n_planned and n_symbols > 3:
        n_kept = sum(before.argmin() == after.argmin() for before, after in transitions)
        yield Check("Each reversal brings a new best symbol", not n_kept, f"{n_kept} keep it")
