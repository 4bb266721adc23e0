"""How well trials were played."""

from collections.abc import Sequence

import numpy as np

from experiment.rows import Row, chose_best, offered
from schedules.spec.task import Task

_CLEARLY_ABOVE_CHANCE = 0.125


def could_choose_best(task: Task, row: Row) -> bool:
    return row.get("best") in offered(task, row) and len(offered(task, row)) > 1


def accuracy(task: Task, rows: Sequence[Row]) -> float:
    correct = [chose_best(row) for row in rows if "choice" in row and could_choose_best(task, row)]
    return float(np.mean(correct)) if correct else np.nan


def training_scores(task: Task, rows: Sequence[Row]) -> list[dict[str, object]]:
    """Choices of the best symbol in the second half of each episode."""
    episodes: dict[tuple[str, int], list[Row]] = {}
    for row in rows:
        episodes.setdefault((row.get("set", ""), row["episode"]), []).append(row)
    scores: list[dict[str, object]] = []
    for (name, number), episode in sorted(episodes.items()):
        if late := [row for row in episode[len(episode) // 2 :] if could_choose_best(task, row)]:
            correct = sum(map(chose_best, late))
            chance = np.mean([1 / len(offered(task, row)) for row in late])
            followed = bool(correct / len(late) > chance + _CLEARLY_ABOVE_CHANCE)
            scores.append(
                {
                    "set": name,
                    "correct": correct,
                    "trials": len(late),
                    "followed": followed,
                    "reversed": number > 1,
                }
            )
    return scores
