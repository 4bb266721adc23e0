"""The definition of a model's parameter, and the parameters that several models share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from analysis.data.design import Design
from neig_common.errors import NeigError

Params = Any  # what a step receives: a record with a field per parameter, as in p.volatility
Interval = tuple[float, float]


@dataclass(frozen=True)
class Parameter:
    """A parameter of a model or a response: a number that is searched from `low` to `high`, unless it is `fixed`.

    Parameters
    ----------
    name : str
        A lower-case Python name. Steps read the value as `p.<name>`.
    low : float
        The lower end of the range that is searched. It must be finite, and above 0 on a log scale.
    high : float
        The upper end of that range. It must be finite, and above `low`.
    log : bool
        Whether to search, and to draw simulated players, on a log scale.
    fixed : float, optional
        The value that it keeps unless a run frees it or sets another. By default it is free.
    typical : (float, float), optional
        The range from which simulated players are drawn; by default the range that is searched.
    limits : (float, float), optional
        The range in which a given value is accepted; by default the range that is searched.
    count : int, optional
        Makes it that many numbers, name_1, name_2 and so on, which steps see as an array.
    absent : bool
        Whether it does not exist on this design: steps may mention it, but no table shows it. See `only_if`.
    labels : tuple of str
        With `count`, a suffix for each number's name in place of 1, 2 and so on.
    """

    name: str
    low: float
    high: float
    log: bool = False
    fixed: float | None = None
    typical: Interval | None = None
    limits: Interval | None = None
    count: int | None = None
    absent: bool = False
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        base = self.name.partition("[")[0]  # without a level, as in learning_rate[stable]
        if not base.isidentifier() or base.lower() != base:
            raise NeigError(f"The parameter name '{self.name}' must be a lower-case Python name.")
        is_finite_range = math.isfinite(self.low) and self.low < self.high < math.inf
        if not is_finite_range or (self.log and self.low <= 0):
            raise NeigError(
                f"The parameter '{self.name}' needs finite low < high, and low > 0 on a log scale."
            )

    def fixed_at(self, value: float | None) -> Self:
        """Return a copy of the parameter that is fixed at a value, or free.

        Parameters
        ----------
        value : float or None
            The value to fix it at. None frees it.
        """
        return replace(self, fixed=value)

    def only_if(self, exists: bool) -> Self:
        """Return the parameter if it exists on a design, or else an `absent` copy that is fixed at `low`.

        Parameters
        ----------
        exists : bool
            Whether the design gives it any meaning.
        """
        return self if exists else replace(self, fixed=self.low, absent=True)

    def scalars(self) -> list[Self]:
        """Return a parameter for each number that this one holds: itself alone, unless it has a `count`."""
        if self.count is None:
            return [self]
        labels = self.labels or range(1, self.count + 1)
        return [replace(self, name=f"{self.name}_{label}", count=None, labels=()) for label in labels]

    def checked(self, value: float) -> float:
        """Return `value`, or raise a `NeigError` if the parameter cannot take it.

        Parameters
        ----------
        value : float
            It must be finite, and within `limits` or, without those, from `low` to `high`.
        """
        low, high = self.limits or (self.low, self.high)
        if not (low <= value <= high and math.isfinite(value)):
            raise NeigError(f"{self.name} = {value:g} is impossible: it must lie from {low:g} to {high:g}.")
        return value


def all_scalars(parameters: Iterable[Parameter]) -> list[Parameter]:
    """Return the parameters in order, with each that has a `count` replaced by its single numbers."""
    return [scalar for parameter in parameters for scalar in parameter.scalars()]


def volatility(design: Design) -> Parameter:
    """Return the parameter `volatility`, the share of its belief that a hidden state loses on each trial.

    Parameters
    ----------
    design : Design
        Gives K, the number of options.

    Returns
    -------
    Parameter
        It is searched from 0 to (K − 1)/K, at which `volatility_step` makes beliefs over K states uniform.
    """
    return Parameter("volatility", 0, 1 - 1 / design.n_options, typical=(0.1, 0.35), limits=(0, 1))


def observation_noise(design: Design) -> Parameter:
    """Return the parameter `observation_noise`, the standard deviation of the kernel around a reward.

    Parameters
    ----------
    design : Design
        Gives the scale of the rewards.

    Returns
    -------
    Parameter
        In units of reward. It is searched on a log scale, from a quarter of the scale's step to its whole span.
    """
    step = design.rewards.step
    span = design.rewards.span
    # On a coarse scale, such as 0 or 1, the step sets the typical range in place of the span.
    typical = (max(span / 10, step / 4), max(span / 3.5, step / 2))
    return Parameter("observation_noise", step / 4, span, log=True, typical=typical, limits=(step / 50, 1e9))
