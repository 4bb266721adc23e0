"""What a model adds to a smaller one that it contains."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import pandas as pd

from analysis.comparison.ranking import Comparison, Criterion, judge_fits
from analysis.comparison.statistics import mean_test
from analysis.models.candidate import Candidate

START = "initial_value"


class Gain(NamedTuple):
    """Of the larger model, in log evidence a person, with a 95% interval."""

    mean: float
    low: float
    high: float
    is_clear: bool  # whether it beats the smaller one

    @classmethod
    def of(cls, larger: str, smaller: str, fits: pd.DataFrame, criterion: Criterion) -> Self:
        scores, verdict = judge_fits(fits[fits["model"].isin([larger, smaller])], criterion)
        test = mean_test(scores[larger] - scores[smaller])
        return cls(test.mean, test.low, test.high, list(scores.columns[verdict.beaten]) == [smaller])


class ExtraPart(NamedTuple):
    larger: str
    smaller: str
    parameters: list[str]  # that only the larger one has free
    gain: Gain
    with_free_start: Gain | None  # tried where the gain is clear, and both models fix their start


def assess_extra_part(
    larger: Candidate,
    smaller: Candidate,
    fits: pd.DataFrame,
    comparison: Comparison,
    refit: Callable[[Sequence[Candidate]], pd.DataFrame],
) -> ExtraPart:
    """A second learning rate, or any part that skews the values, can win merely by making up for a wrong start."""
    criterion = comparison.criterion
    gain = Gain.of(larger.name, smaller.name, fits, criterion)
    if larger.name == comparison.winner:  # the data picked this pair, so the verdict's correction applies
        gain = gain._replace(is_clear=smaller.name in comparison.beaten)
    with_free_start = None
    if gain.is_clear and all(
        START in c.learner.space.base_names and c.start is not None for c in (larger, smaller)
    ):
        freed = refit([c.with_overrides({START: None}) for c in (larger, smaller)])
        with_free_start = Gain.of(larger.name, smaller.name, freed, criterion)
    added = [name for name in larger.learner.space.free_names if name not in smaller.learner.space.free_names]
    return ExtraPart(larger.name, smaller.name, added, gain, with_free_start)
