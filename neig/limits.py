"""The range of each number that says how much work to do. The command and the Python functions both keep to them."""

from numbers import Integral, Real
from typing import NamedTuple

from neig_common.arguments import argument
from neig_common.errors import NeigError


class Limits(NamedTuple):
    """The lowest and the highest value allowed, and whether it must be a whole number."""

    low: float
    high: float | None = None
    is_whole: bool = True

    def check(self, keyword: str, value: object) -> None:
        """Refuse a value outside these limits. `keyword` is the argument's name in Python."""
        if isinstance(value, Integral if self.is_whole else Real):
            number = float(value)
            if self.low <= number and (self.high is None or number <= self.high):
                return
        kind = "a whole number" if self.is_whole else "a number"
        span = f"of at least {self.low:,}" if self.high is None else f"from {self.low:,} to {self.high:,}"
        raise NeigError(f"{argument(keyword)} must be {kind} {span}, not {value!r}.")


COUNT = Limits(1)  # of participants, or of trials
SAMPLES = Limits(100, 1_000_000)  # in each chain of the slice method
REPLAYS = Limits(1, 10_000)  # of each participant's schedule
RECOVERY_PLAYERS = Limits(3)  # of each model: a correlation needs three
POOL = Limits(5)  # players from whom a power analysis draws its studies
ACCURACY_SHIFT = Limits(0.5, 100, is_whole=False)  # percentage points
DESIGNS = Limits(24, 100_000)  # the search tries 24 in a generation
