"""What a model may know of the experiment."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from neig_common.arrays import Floats
from schedules.spec.distributions import RewardScale
from schedules.spec.task import Task

MAX_OPTIONS = 10  # in a game
Grouped = tuple[tuple[str, tuple[str, ...]], ...]  # a hashable mapping from a name to names


class Bias(NamedTuple):
    """Something about each option, besides its value, that may draw a choice.

    Attributes
    ----------
    name
        Such as "stake", "side" or "option:a".
    divisor
        The number by which its columns are divided, to bring them within ±1.
    """

    name: str
    divisor: float = 1.0

    @property
    def label(self) -> str:
        """The name as it follows bias_ in its parameter's, with an underscore for all but a to z and digits."""
        return re.sub(r"[^a-z0-9]", "_", self.name)

    @property
    def parameter(self) -> str:
        """The name of the parameter that weighs this bias, such as bias_stake."""
        return f"bias_{self.label}"


@dataclass(frozen=True)
class Design:
    """The options, the possible rewards, and the kinds of trial that occur.

    Attributes
    ----------
    options
        Every option's name, over all sets.
    rewards
        The possible rewards.
    task
        The task that was played, if it is known.
    sets
        The options of each set; empty if there is one set.
    sizes
        The numbers of options that learners' games have, rising; by default, all the options.
    limits_offers, hides_rewards, shows_unchosen
        Whether on any trial an option is not on offer, no reward is seen, or an unchosen one is.
    levels
        The levels of each column that a parameter follows.
    pays_extremes_only
        Whether every known reward is the lowest or the highest of the scale, as with outcomes of ±1.
    transfer_sizes
        The numbers of options on transfer trials, rising; empty if there are none.
    largest_offer
        The most options on offer at once; None stands for the size of the largest game.
    biases
        The biases that the built-in responses add to each option's utility.
    stated_deadline
        A deadline in seconds, which takes the place of the task's.
    deadlines_differ
        Whether the sessions' tasks had different deadlines.
    """

    options: tuple[str, ...]
    rewards: RewardScale
    task: Task | None = None
    sets: Grouped = ()
    sizes: tuple[int, ...] = ()
    limits_offers: bool = False
    hides_rewards: bool = False
    shows_unchosen: bool = False
    levels: Grouped = ()
    pays_extremes_only: bool = False
    transfer_sizes: tuple[int, ...] = ()
    largest_offer: int | None = None
    biases: tuple[Bias, ...] = ()
    stated_deadline: float | None = None
    deadlines_differ: bool = False

    @property
    def deadline(self) -> float | None:
        """The seconds within which an answer had to come, if known."""
        return self.stated_deadline or (self.task.timing.response if self.task else None)

    @property
    def is_binary(self) -> bool:
        """Whether there are just two rewards: by the scale, or by all that the trials pay."""
        return self.pays_extremes_only or len(self.rewards.grid) == 2

    @property
    def n_options(self) -> int:
        """The number of options in the smallest game, transfer trials aside."""
        return min(self.sizes, default=len(self.options))

    @property
    def max_options(self) -> int:
        """The number of options in the largest game, transfer trials aside."""
        return max(self.sizes, default=len(self.options))

    @property
    def width(self) -> int:
        """The length of the option axis of arrays: the most options in any game or transfer trial."""
        return max([self.max_options, *self.transfer_sizes])

    @property
    def most_offered(self) -> int:
        """The most options that are on offer on any one trial."""
        return self.largest_offer or self.width

    @property
    def by_size(self) -> list[Self]:
        """A copy of the design for each size of game, with that size alone in `sizes`."""
        return [replace(self, sizes=(size,)) for size in self.sizes] or [self]

    @property
    def distributions(self) -> Floats:
        """The probability of each reward under the task's main distributions, with shape (rank, grid point).

        The best comes first. There are no rows unless the task is known, and the same ones hold on every main trial.
        """
        probabilities = self.task.known_distributions if self.task else None
        return np.empty((0, len(self.rewards.grid))) if probabilities is None else probabilities

    def __hash__(self) -> int:
        return hash((self.options, self.rewards, self.sizes, self.levels))  # a task holds dicts


class StoredDesign(BaseModel):
    """The part of a design that is saved with trials that leave neig, so that they can be read back with no hints.

    Its fields are those of `Design`. The others are worked out again when the trials are read.
    """

    options: tuple[str, ...]
    rewards: RewardScale
    task: Task | None
    sets: Grouped = ()
    stated_deadline: float | None = None
    deadlines_differ: bool = False

    @classmethod
    def of(cls, design: Design) -> Self:
        """Take from a design the fields that are stored."""
        return cls(**{name: getattr(design, name) for name in cls.model_fields})

    def design(self) -> Design:
        """A `Design` with these fields, and with defaults for the rest."""
        return Design(**dict(self))
