"""The reward scale, and distributions over it."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from neig_common.arrays import Floats, Ints
from schedules.spec.section import Section, optional

MAX_GRID = 1001  # values on a reward scale
MEAN_TIE = 1e-6  # in reward units; two means that are closer than this count as equal


class RewardScale(Section):
    """The values that a reward or a stake can take: a grid from `min` to `max`, in steps of `step`."""

    min: float
    max: float
    step: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        if self.max <= self.min:
            raise ValueError(f"max ({self.max:g}) must exceed min ({self.min:g})")
        steps = self.span / self.step
        if steps > MAX_GRID - 0.5:
            raise ValueError(f"the limit is {MAX_GRID} values from min to max; take a larger step")
        if abs(steps - round(steps)) > 1e-6 or steps < 0.5:
            raise ValueError(f"step ({self.step:g}) must divide max − min ({self.span:g})")
        return self

    @property
    def span(self) -> float:
        """The highest value less the lowest."""
        return self.max - self.min

    @property
    def mid(self) -> float:
        """The point midway between the lowest value and the highest."""
        return (self.min + self.max) / 2

    @property
    def grid(self) -> Floats:
        """Every value of the scale, from the lowest to the highest."""
        return np.linspace(self.min, self.max, round(self.span / self.step) + 1).round(10)

    def index(self, rewards: ArrayLike) -> Ints:
        """The position in `grid` of the value nearest to each reward. Halves round up.

        A reward beyond the ends of the scale can give a position beyond the ends of the grid.
        """
        steps = (np.asarray(rewards) - self.min) / self.step
        return np.array(np.floor(steps + 0.5 + 1e-9), dtype=np.int64)


class Mode(Section):
    """One normal component of a distribution, with its mean and SD in reward units and its relative weight."""

    mean: float
    sd: PositiveFloat
    weight: PositiveFloat = 1.0


class Distribution(Section):
    """What a symbol pays: either a mixture of normal modes and a flat component, or a weight for each reward.

    Weights are relative, and need not add up to 1.

    Attributes
    ----------
    modes
        The normal components. Their tails are cut off at the ends of the scale.
    flat
        The weight of a component that is uniform over the scale.
    weights
        The weight of each reward that can be paid.
    gain
        If given, each reward is shown as this gain, and the loss that brings it down to the reward.
    """

    modes: Annotated[tuple[Mode, ...], Field(max_length=100)] = ()
    flat: Annotated[float, Field(ge=0, le=1)] = 0.0
    weights: dict[float, NonNegativeFloat] = Field(default={})
    gain: NonNegativeFloat | None = optional(None)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.weights) == bool(self.modes or self.flat):
            raise ValueError("give either 'modes' (with 'flat' if you like) or 'weights'")
        return self

    def probabilities(self, scale: RewardScale) -> Floats:
        """The probability of each value in the scale's grid. Raises a ValueError if the two do not go together."""
        grid = scale.grid
        mass = np.full(grid.size, self.flat / grid.size)
        for mode in self.modes:
            if not scale.min <= mode.mean <= scale.max:
                raise ValueError(f"the mean {mode.mean:g} is outside {scale.min:g} to {scale.max:g}")
            density = np.exp(-0.5 * ((grid - mode.mean) / mode.sd) ** 2) / (mode.sd * np.sqrt(2 * np.pi))
            mass += mode.weight * density * scale.step
        for reward, weight in self.weights.items():
            at_reward = np.abs(grid - reward) < 1e-9
            if not at_reward.any():
                raise ValueError(f"{reward:g} is not one of the rewards from min to max by step")
            mass[at_reward] += weight
        if mass.sum() == 0:
            raise ValueError("no reward has any probability")
        if self.gain is not None and (highest := grid[mass > 0].max()) > self.gain:
            raise ValueError(f"no loss can bring the gain of {self.gain:g} to the reward {highest:g}")
        probabilities: Floats = mass / mass.sum()
        return probabilities
