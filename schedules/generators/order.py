"""The order of a session's parts: as listed, in turn across participants, or shuffled. A transfer stays last."""

import numpy as np
import pandas as pd

from schedules.spec.phases import Segment
from schedules.spec.task import Task


def draw_order(task: Task, first_part: str, rng: np.random.Generator) -> list[str]:
    """Draw the order of a session's segments, as their labels. It is empty if the parts are played as listed.

    A counterbalanced order is the listed one, rotated to begin with the label `first_part`.
    """
    if task.order == "listed":
        return []
    segments = task.segments()
    labels = [segment.label for segment in segments if not segment.pairs]
    if task.order == "shuffled":
        labels = rng.permutation(labels).tolist()
    else:
        start = labels.index(first_part) if first_part else 0
        labels = labels[start:] + labels[:start]
    return labels + [segment.label for segment in segments if segment.pairs]


def segments_of(task: Task, schedule: pd.DataFrame) -> list[Segment]:
    """The segments of a session, in the order that its schedule has them.

    If the task allows no such order, they come as listed, and the schedule then fails its controls.
    """
    played = schedule[schedule["phase"] != "training"]
    listed = task.segments(played["prime"].iloc[0] if task.prime else "")
    if task.order == "listed":
        return listed
    sizes = {segment.label: segment.n_trials for segment in listed}
    conditions = played["condition"].tolist()
    order = []
    row = 0
    while row < len(conditions) and conditions[row] in sizes:
        order.append(conditions[row])
        row += sizes[conditions[row]]
    return task.segments(order=order) if _is_allowed(task, listed, order) else listed


def _is_allowed(task: Task, listed: list[Segment], order: list[str]) -> bool:
    """Whether `draw_order` could have given this order of the `listed` segments."""
    labels = [segment.label for segment in listed]
    n_moving = sum(not segment.pairs for segment in listed)
    if sorted(order) != sorted(labels) or order[n_moving:] != labels[n_moving:]:
        return False
    if task.order == "shuffled":
        return True
    return order == draw_order(task, order[0], np.random.default_rng(0))  # a rotation draws nothing
