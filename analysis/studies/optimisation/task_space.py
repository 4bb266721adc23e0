"""The tasks that a search may try, each a point in a unit cube."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, NoReturn

import numpy as np
from pydantic import ValidationError

from analysis.engine.parameters import Interval
from analysis.studies.optimisation.setting_keys import (
    Settings,
    flatten,
    is_main_setting,
    is_under,
    keys_at_every_level,
    set_by_key,
)
from analysis.studies.optimisation.shapes import mean_of, n_shape_coordinates, reshaped
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError, suggest
from schedules.files.task_file import explain_validation_error
from schedules.spec.distributions import Distribution, RewardScale
from schedules.spec.task import Task

# The episodes' lengths are multiplied by a factor in this range.
_MIN_STRETCH = 1 / 3
_MAX_STRETCH = 2.0
_MIN_EPISODE = 6  # trials, unless the task has shorter episodes already
_MAX_SHARES = {"forced": 0.3, "limited": 0.6}  # of the trials, unless the task has more already
_SHARE_STEP = 0.05
_MAX_MEAN_SHIFT = 0.15  # how far a free mean may move either way, as a share of the range of rewards in use
_UNUSED_TAIL = 1e-3  # the probability at each end of the scale that lies outside the range in use
_MIN_MEAN_GAP = 1e-3  # means that are closer than this share of the scale count as tied
_DECIMALS = 10  # rounding to these removes the floating-point error of adding up steps
_STEP_TOLERANCE = 1e-9  # a bound that misses a step by this little still includes it


class _NumberRange(NamedTuple):
    """The values that a numeric setting may take. With a `step`, they are `low` plus whole steps."""

    low: float
    high: float
    step: float = 0.0
    floor: float = -math.inf  # a value below it is raised to it

    def at(self, share: float) -> float:
        """The value that lies this share of the way from `low` to `high`, rounded to suit a task file."""
        width = self.high - self.low
        if self.step:
            n_steps = round(share * width / self.step)
            value = round(self.low + self.step * n_steps, _DECIMALS)
        else:
            # Three significant digits of the width.
            decimals = 2 - math.floor(math.log10(width)) if width else _DECIMALS
            value = round(self.low + share * width, decimals)
        return min(max(value, self.low, self.floor), self.high)


class TaskSpace:
    """The variants of a task that a search may try, each of which is a point in a unit cube.

    A point's coordinates give the numeric settings, then one factor on the lengths of all episodes, and then the shape
    of each reward distribution. Settings go by their keys in the task file, as `forced` or
    `parts.2.distributions.best`.

    Parameters
    ----------
    task
        The original task.
    pinned
        The keys of settings that stay as they are, with all that lies under them, in the task and in each of its parts
        and sets.
    freed
        The ranges in which to search any further numeric settings, by key.
    means_are_free
        Whether the distributions' means may move, as well as their shapes.

    Attributes
    ----------
    task
        The original task.
    size
        The number of coordinates.
    """

    def __init__(
        self, task: Task, pinned: Collection[str], freed: Mapping[str, Interval], means_are_free: bool
    ) -> None:
        self.task = task
        self._means_are_free = means_are_free
        settings = flatten(_nested_settings(task))
        self._freed = list(freed)
        self._pinned = []
        for key in pinned:
            places = keys_at_every_level(key, settings)
            if not places:
                self._refuse_unknown(key, settings)
            self._pinned += places
        self._check_freed(settings)

        self._numbers = {}
        for key, values in self._default_ranges(settings):
            if self._is_searched(key):
                self._numbers[key] = values
        for key, (low, high) in freed.items():
            self._numbers[key] = self._freed_range(key, settings[key], low, high)

        self._episode_keys = []
        if not task.has_criterion:  # a criterion itself decides how long episodes are
            self._episode_keys = [
                key for key in settings if is_main_setting(key, "episodes") and self._is_searched(key)
            ]
        # The phases whose episodes are stretched along with those of the main trials.
        self._stretched_phases = [
            phase
            for phase in ("training", "prime")
            if f"{phase}.episodes" in settings and self._is_searched(phase)
        ]
        self._distribution_sizes = self._count_distribution_coordinates(settings)

        self.size = len(self._numbers) + sum(self._distribution_sizes.values())
        if self._episode_keys:
            self.size += 1
        if not self.size:
            raise NeigError(
                f"Nothing in '{task.name}' is left to search. Pin less, or name a setting with {argument('free')}."
            )

    @property
    def searched(self) -> list[str]:
        """The keys of the settings that the search changes."""
        return [*self._distribution_sizes, *self._episode_keys, *self._numbers]

    def task_at(self, point: Floats) -> Task:
        """The task at a point of shape (size,). Raises NeigError if its settings are impossible together."""
        settings = _nested_settings(self.task)
        coordinates = iter(point.tolist())
        for key, values in self._numbers.items():
            set_by_key(settings, key, values.at(next(coordinates)))
        if settings["trials"] != self.task.trials and self.task.parts:
            self._resize_parts(settings)
        try:
            if self._episode_keys:
                stretch = _MIN_STRETCH * (_MAX_STRETCH / _MIN_STRETCH) ** next(coordinates)
                self._stretch_episodes(settings, stretch)
            self._reshape_distributions(settings, coordinates)
            return Task.model_validate(settings)
        except ValidationError as error:
            raise NeigError(explain_validation_error(error)) from None
        except ValueError as error:
            raise NeigError(f"{error}.") from None

    # Choosing what to search. These methods take the flattened settings.

    def _refuse_unknown(self, key: str, settings: Settings) -> NoReturn:
        raise NeigError(f"'{self.task.name}' has no setting '{key}'. {suggest(key, settings)}")

    def _check_freed(self, settings: Settings) -> None:
        """Raise NeigError unless each freed key names a number that can change without moving a pinned one."""
        for key in self._freed:
            if key not in settings:
                self._refuse_unknown(key, settings)
        for key in self._freed:
            if isinstance(settings[key], bool) or not isinstance(settings[key], int | float):
                raise NeigError(f"{argument('free')}: '{key}' is not a number.")
            # The parts' lengths follow the task's.
            moved_keys = keys_at_every_level(key, settings) if key == "trials" else [key]
            if any(is_under(moved, self._pinned) for moved in moved_keys):
                raise NeigError(f"'{key}' is both pinned and freed. Keep one.")

    def _is_searched(self, key: str) -> bool:
        """Whether the default search may change a setting. It leaves any that is even partly pinned or freed."""
        if is_under(key, self._pinned):
            return False
        return not any(is_under(chosen, [key]) for chosen in (*self._pinned, *self._freed))

    def _default_ranges(self, settings: Settings) -> Iterator[tuple[str, _NumberRange]]:
        """The numbers that are searched by default: the shares of forced and limited trials, and any drift's SDs."""
        phases = (*self.task.training_phases(), *self.task.phases())
        can_limit = all(len(phase.symbols) > 2 for phase in phases)
        if not self.task.has_criterion:
            share_keys = ("forced", "limited") if can_limit else ("forced",)
            for key in share_keys:
                max_share = max(_MAX_SHARES[key], settings[key])
                # The negative half of the range is raised to 0, so half of the designs have no such trials.
                yield key, _NumberRange(-max_share, max_share, _SHARE_STEP, floor=0.0)
        drift_keys = [key for key in settings if is_main_setting(key, "drift")]
        for drift in drift_keys:
            for key in (f"{drift}.step_sd", f"{drift}.reward_sd"):
                if settings[key]:
                    yield key, _NumberRange(settings[key] / 2, settings[key] * 2)

    def _freed_range(self, key: str, value: float, low: float, high: float) -> _NumberRange:
        """The range from `low` to `high`, narrowed to the steps in which a setting moves from its present `value`."""
        origin = 0.0
        if key in ("rewards.min", "rewards.max"):
            origin = value
            step = self.task.rewards.step
        elif isinstance(value, int):
            step = 2 if key == "trials" else 1
        else:
            return _NumberRange(low, high)
        first_step = math.ceil((low - origin) / step - _STEP_TOLERANCE)
        last_step = math.floor((high - origin) / step + _STEP_TOLERANCE)
        first = round(origin + step * first_step, _DECIMALS)
        last = round(origin + step * last_step, _DECIMALS)
        if first > last:
            raise NeigError(
                f"{argument('free')}: '{key}' moves in steps of {step:g}, and none lies from {low:g} to {high:g}."
            )
        return _NumberRange(first, last, step)

    def _count_distribution_coordinates(self, settings: Settings) -> dict[str, int]:
        """The number of coordinates of each distribution that is searched, by its key."""
        sizes = {}
        for group_key, group in settings.items():
            if not is_main_setting(group_key, "distributions") or not self._means_differ(group):
                continue
            for name in group:
                key = f"{group_key}.{name}"
                if not self._is_searched(key) or "gain" in settings[key]:
                    continue
                size = n_shape_coordinates(Distribution.model_validate(settings[key]))
                if self._means_are_free:
                    size += 1
                if size:
                    sizes[key] = size
        return sizes

    def _means_differ(self, group: Settings) -> bool:
        """Whether each of a group's distributions has a clearly lower mean than the one before.

        Tied ones are not reshaped, since rounding would break the tie, and so make one option the best.
        """
        scale = self.task.rewards
        means = [mean_of(Distribution.model_validate(entry), scale) for entry in group.values()]
        return bool((np.diff(means) < -_MIN_MEAN_GAP * scale.span).all())

    # Making the task at a point. These methods change the nested settings in place.

    def _resize_parts(self, settings: Settings) -> None:
        """Scale each part to the task's new length, in even numbers of trials. The last takes what remains."""
        *earlier_parts, last_part = settings["parts"]
        for part in earlier_parts:
            part["trials"] = 2 * round(part["trials"] * settings["trials"] / self.task.trials / 2)
        last_part["trials"] = settings["trials"] - sum(part["trials"] for part in earlier_parts)

    def _stretch_episodes(self, settings: Settings, stretch: float) -> None:
        """Make all episodes about `stretch` times as long, so that a volatile part stays as much more volatile."""
        flat = flatten(settings)
        length_ratio = settings["trials"] / self.task.trials
        for key in self._episode_keys:
            episodes = flat[key]
            count = max(2, round(episodes["count"] * length_ratio / stretch))
            realised_stretch = episodes["count"] * length_ratio / count
            min_length = min(_MIN_EPISODE, episodes["shortest"])
            episodes["count"] = count
            episodes["shortest"] = max(int(episodes["shortest"] * realised_stretch), min_length)
            episodes["longest"] = int(np.ceil(episodes["longest"] * realised_stretch))
        for phase in self._stretched_phases:
            settings[phase]["episodes"] = max(1, round(settings[phase]["episodes"] / stretch))
        if "training" in self._stretched_phases:
            # Its episodes have the first part's lengths, and must be able to fill it.
            training = settings["training"]
            limits = flat.get("parts.1.episodes") or flat["episodes"]
            min_trials = training["episodes"] * limits["shortest"]
            max_trials = training["episodes"] * limits["longest"]
            training["trials"] = int(np.clip(training["trials"], min_trials, max_trials))

    def _reshape_distributions(self, settings: Settings, coordinates: Iterator[float]) -> None:
        """Give each searched distribution the shape, and if it is free the mean, that its coordinates stand for."""
        scale = RewardScale.model_validate(settings["rewards"])
        original_settings = flatten(_nested_settings(self.task))
        for key, size in self._distribution_sizes.items():
            original = Distribution.model_validate(original_settings[key])
            shape = [next(coordinates) for _ in range(size)]
            group_key, _, _ = key.rpartition(".")
            low, high = self._range_in_use(original_settings[group_key], scale)
            mean = mean_of(original, self.task.rewards)
            if self._means_are_free:
                shift = 2 * shape.pop() - 1  # from −1 to 1
                mean += shift * _MAX_MEAN_SHIFT * (high - low)
            distribution = reshaped(original, np.array(shape), mean, (low, high), scale)
            set_by_key(settings, key, distribution.model_dump(mode="json", exclude_defaults=True))

    def _range_in_use(self, group: Settings, scale: RewardScale) -> Interval:
        """The range of rewards that a group of the original distributions uses, carried over to the new `scale`.

        A group that keeps to a corner of the scale stays there. One that reaches an end of the scale moves with it.
        """
        old_scale = self.task.rewards
        probabilities = [
            Distribution.model_validate(entry).probabilities(old_scale) for entry in group.values()
        ]
        cumulative = np.cumsum(np.mean(probabilities, axis=0))
        ends = np.searchsorted(cumulative, [_UNUSED_TAIL, 1 - _UNUSED_TAIL])
        low, high = old_scale.grid[ends].tolist()
        return (
            scale.min if low == old_scale.min else max(low, scale.min),
            scale.max if high == old_scale.max else min(high, scale.max),
        )


def _nested_settings(task: Task) -> Settings:
    """A fresh copy of a task's settings, in which the shares of forced and limited trials are always floats."""
    shares = {name: float(getattr(task, name)) for name in _MAX_SHARES}
    return task.model_dump(mode="json") | shares
