"""How often the best symbol was chosen, in a session and in each episode of its training."""

from collections.abc import Sequence

import numpy as np

from experiment.rows import Row, chose_best, offered
from schedules.spec.task import Task

_CLEARLY_ABOVE_CHANCE = 0.125  # the margin over chance accuracy at which an episode counts as followed


def could_choose_best(task: Task, row: Row) -> bool:
    """Return whether the best symbol was on offer on this trial, together with at least one other."""
    return row.get("best") in offered(task, row) and len(offered(task, row)) > 1


def accuracy(task: Task, rows: Sequence[Row]) -> float:
    """Return the share of answered trials with a choice of the best symbol, among those that allowed one.

    Forced trials are left out. It is NaN if no trial counts.
    """
    correct = [chose_best(row) for row in rows if "choice" in row and could_choose_best(task, row)]
    return float(np.mean(correct)) if correct else np.nan


def training_scores(task: Task, rows: Sequence[Row]) -> list[dict[str, object]]:
    """Score the second half of each episode, in order of set and episode.

    Each score gives the episode's `set`, the number of `trials` on which the best symbol could be chosen, how
    many of them were `correct`, whether that is clearly above chance (`followed`), and whether the episode
    came after a reversal (`reversed`). An episode without such trials is left out.
    """
    episodes: dict[tuple[str, int], list[Row]] = {}
    for row in rows:
        episodes.setdefault((row.get("set", ""), row["episode"]), []).append(row)
    scores: list[dict[str, object]] = []
    for (set_name, number), episode in sorted(episodes.items()):
        second_half = episode[len(episode) // 2 :]
        scored = [row for row in second_half if could_choose_best(task, row)]
        if not scored:
            continue
        n_correct = sum(map(chose_best, scored))
        chance = np.mean([1 / len(offered(task, row)) for row in scored])
        scores.append(
            {
                "set": set_name,
                "correct": n_correct,
                "trials": len(scored),
                "followed": bool(n_correct / len(scored) > chance + _CLEARLY_ABOVE_CHANCE),
                "reversed": number > 1,
            }
        )
    return scores
