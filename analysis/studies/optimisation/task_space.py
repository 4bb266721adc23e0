"""The tasks that a search may try, each a point in a unit cube."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from analysis.engine.parameters import Interval
from analysis.studies.optimisation.shapes import mean_of, n_shape_numbers, reshaped
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError, suggest
from schedules.files.task_file import explain
from schedules.spec.distributions import Distribution, RewardScale
from schedules.spec.task import Task

Settings = dict[str, Any]

_STRETCH = (1 / 3, 2.0)  # of the episodes' lengths
_MIN_EPISODE = 6  # trials, unless the task has shorter ones already
_MAX_SHARES = {"forced": 0.3, "limited": 0.6}
_SHARE_STEP = 0.05
_MEAN_SHIFT = 0.15  # of the range in use, either way
_UNUSED_TAIL = 1e-3


class _Number(NamedTuple):
    """A setting that is searched. With a `step`, it takes only `low` plus whole steps."""

    low: float
    high: float
    step: float = 0.0
    floor: float = -math.inf  # a value below it is raised to it

    def at(self, share: float) -> float:
        """The value that lies this share of the way from `low` to `high`."""
        width = self.high - self.low
        if self.step:
            value = round(self.low + self.step * round(share * width / self.step), 10)
        else:
            decimals = 2 - math.floor(math.log10(width)) if width else 10
            value = round(self.low + share * width, decimals)
        return min(max(value, self.low, self.floor), self.high)


class TaskSpace:
    """Settings go by their keys in the task file, as `forced` or `parts.2.distributions.best`.

    A key that is `pinned` stays as it is, with all that lies under it, in the task and in each of its parts
    and sets. `freed` gives a range to any number.
    """

    def __init__(
        self, task: Task, pinned: Collection[str], freed: Mapping[str, Interval], means_are_free: bool
    ) -> None:
        self.task = task
        self._means_are_free = means_are_free
        settings = _by_key(_all_settings(task))
        unknown = [key for key in pinned if not _wherever_set(key, settings)]
        for key in (*unknown, *freed):
            if key not in settings:
                raise NeigError(f"'{task.name}' has no setting '{key}'. {suggest(key, settings)}")
        pinned = [place for key in pinned for place in _wherever_set(key, settings)]
        for key in freed:
            if isinstance(settings[key], bool) or not isinstance(settings[key], int | float):
                raise NeigError(f"{argument('free')}: '{key}' is not a number.")
            if any(_is_under(place, pinned) for place in _moved_by(key, settings)):
                raise NeigError(f"'{key}' is both pinned and freed. Keep one.")

        def is_searched(key: str) -> bool:
            """A setting that the lab has taken in hand, wholly or in part, is left to it."""
            return not _is_under(key, pinned) and not any(_is_under(own, [key]) for own in (*pinned, *freed))

        self._followers = [
            name for name in ("training", "prime") if f"{name}.episodes" in settings and is_searched(name)
        ]
        self._numbers = {key: number for key, number in self._usual_numbers(settings) if is_searched(key)}
        self._numbers |= {key: self._freed_number(key, settings[key], *ends) for key, ends in freed.items()}
        self._episodes = [key for key in settings if _is_rule(key, "episodes") and is_searched(key)]
        if task.has_criterion:  # which decides how long episodes are
            self._episodes = []
        self._distributions = {
            key: n_shape_numbers(Distribution.model_validate(settings[key])) + means_are_free
            for group in settings
            if _is_rule(group, "distributions") and self._means_differ(settings[group])
            for name in settings[group]
            if is_searched(key := f"{group}.{name}") and "gain" not in settings[key]
        }
        self.size = len(self._numbers) + bool(self._episodes) + sum(self._distributions.values())
        if not self.size:
            raise NeigError(
                f"Nothing in '{task.name}' is left to search. Pin less, or name a setting with {argument('free')}."
            )

    @property
    def searched(self) -> list[str]:
        return [*(key for key, size in self._distributions.items() if size), *self._episodes, *self._numbers]

    def task_at(self, point: Floats) -> Task:
        """Raises NeigError where the settings are impossible together."""
        settings = _all_settings(self.task)
        numbers = iter(point.tolist())
        for key, number in self._numbers.items():
            _put(settings, key, number.at(next(numbers)))
        if settings["trials"] != self.task.trials and self.task.parts:
            *earlier, last = settings["parts"]
            for part in earlier:
                part["trials"] = 2 * round(part["trials"] * settings["trials"] / self.task.trials / 2)
            last["trials"] = settings["trials"] - sum(part["trials"] for part in earlier)
        try:
            if self._episodes:
                self._stretch_episodes(settings, _STRETCH[0] * (_STRETCH[1] / _STRETCH[0]) ** next(numbers))
            self._reshape(settings, numbers)
            return Task.model_validate(settings)
        except ValidationError as error:
            raise NeigError(explain(error)) from None
        except ValueError as error:
            raise NeigError(f"{error}.") from None

    def _freed_number(self, key: str, value: float, low: float, high: float) -> _Number:
        """The range, narrowed to the values that the setting can take."""
        origin = 0.0
        if key in ("rewards.min", "rewards.max"):
            origin = value
            step = self.task.rewards.step
        elif isinstance(value, int):
            step = 2 if key == "trials" else 1
        else:
            return _Number(low, high)
        first = round(origin + step * math.ceil((low - origin) / step - 1e-9), 10)
        last = round(origin + step * math.floor((high - origin) / step + 1e-9), 10)
        if first > last:
            raise NeigError(
                f"{argument('free')}: '{key}' moves in steps of {step:g}, and none lies from {low:g} to {high:g}."
            )
        return _Number(first, last, step)

    def _usual_numbers(self, settings: Settings) -> Iterator[tuple[str, _Number]]:
        can_limit = all(
            len(phase.symbols) > 2 for phase in (*self.task.training_phases(), *self.task.phases())
        )
        shares = ("forced", "limited") if can_limit else ("forced",)
        for key in () if self.task.has_criterion else shares:
            most = max(_MAX_SHARES[key], settings[key])
            yield key, _Number(-most, most, _SHARE_STEP, floor=0.0)  # half of the designs have none
        for drift in (key for key in settings if _is_rule(key, "drift")):
            for key in (f"{drift}.step_sd", f"{drift}.reward_sd"):
                if settings[key]:
                    yield key, _Number(settings[key] / 2, settings[key] * 2)

    def _stretch_episodes(self, settings: Settings, stretch: float) -> None:
        """All by one factor, so that a volatile part stays as much more volatile than a stable one."""
        by_key = _by_key(settings)
        longer = settings["trials"] / self.task.trials
        for episodes in (by_key[key] for key in self._episodes):
            count = max(2, round(episodes["count"] * longer / stretch))
            factor = episodes["count"] * longer / count
            shortest = max(int(episodes["shortest"] * factor), min(_MIN_EPISODE, episodes["shortest"]))
            episodes.update(
                count=count, shortest=shortest, longest=int(np.ceil(episodes["longest"] * factor))
            )
        for name in self._followers:
            settings[name]["episodes"] = max(1, round(settings[name]["episodes"] / stretch))
        if "training" in self._followers:  # its episodes have the first part's lengths
            own = settings["training"]
            limits = by_key.get("parts.1.episodes") or by_key["episodes"]
            fewest = own["episodes"] * limits["shortest"]
            most = own["episodes"] * limits["longest"]
            own["trials"] = int(np.clip(own["trials"], fewest, most))

    def _reshape(self, settings: Settings, numbers: Iterator[float]) -> None:
        scale = RewardScale.model_validate(settings["rewards"])
        old = _by_key(_all_settings(self.task))
        for key, size in self._distributions.items():
            if not size:
                continue
            original = Distribution.model_validate(old[key])
            own = [next(numbers) for _ in range(size)]
            low, high = used = self._range_in_use(old[key.rpartition(".")[0]], scale)
            mean = mean_of(original, self.task.rewards)
            if self._means_are_free:
                mean += (2 * own.pop() - 1) * _MEAN_SHIFT * (high - low)
            found = reshaped(original, np.array(own), mean, used, scale)
            _put(settings, key, found.model_dump(mode="json", exclude_defaults=True))

    def _range_in_use(self, group: Settings, scale: RewardScale) -> Interval:
        """A part that keeps to a corner of the scale stays there. An end of the scale moves with it."""
        old = self.task.rewards
        masses = np.mean([Distribution.model_validate(own).probabilities(old) for own in group.values()], 0)
        low, high = old.grid[np.searchsorted(np.cumsum(masses), [_UNUSED_TAIL, 1 - _UNUSED_TAIL])].tolist()
        return (
            scale.min if low == old.min else max(low, scale.min),
            scale.max if high == old.max else min(high, scale.max),
        )

    def _means_differ(self, group: Settings) -> bool:
        """Rounding would break a tie, and so make one option the best."""
        means = [mean_of(Distribution.model_validate(own), self.task.rewards) for own in group.values()]
        return bool((np.diff(means) < -1e-3 * self.task.rewards.span).all())


def _all_settings(task: Task) -> Settings:
    return task.model_dump(mode="json") | {name: float(getattr(task, name)) for name in _MAX_SHARES}


def _by_key(settings: Any, prefix: str = "") -> Settings:
    """Every setting that has a value, at every depth."""
    items = (
        settings.items()
        if isinstance(settings, dict)
        else enumerate(settings, 1)
        if isinstance(settings, list)
        else ()
    )
    found: Settings = {}
    for name, value in items:
        if value is not None:
            found |= {f"{prefix}{name}": value} | _by_key(value, f"{prefix}{name}.")
    return found


def _put(settings: Settings, key: str, value: object) -> None:
    """A reward's own name, in `weights.0.5`, may hold a point."""
    by_key = _by_key(settings)
    path = max((other for other in by_key if key.startswith(f"{other}.")), key=len, default="")
    parent = by_key.get(path, settings)
    name = key.removeprefix(f"{path}.")
    parent[int(name) - 1 if isinstance(parent, list) else name] = value


def _wherever_set(key: str, settings: Settings) -> list[str]:
    """The task's own key, and the same in each part and set that has it."""
    return [place for place in settings if re.fullmatch(rf"((parts|sets)\.[^.]+\.)?{re.escape(key)}", place)]


def _moved_by(key: str, settings: Settings) -> list[str]:
    """The settings that change with this one: the parts' lengths follow the task's."""
    return _wherever_set(key, settings) if key == "trials" else [key]


def _is_under(key: str, others: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{other}.") for other in others)


def _is_rule(key: str, name: str) -> bool:
    """Whether it is this setting of the main trials: the task's, a set's or a part's."""
    *path, last = key.split(".")
    return last == name and (not path or (len(path) == 2 and path[0] in ("sets", "parts")))
