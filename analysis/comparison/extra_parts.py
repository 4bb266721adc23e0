"""Measure what a model gains over a smaller one that is nested in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import pandas as pd

from analysis.comparison.ranking import Comparison, Criterion, judge_fits
from analysis.comparison.statistics import mean_test
from analysis.models.candidate import Candidate

INITIAL_VALUE = "initial_value"


class Gain(NamedTuple):
    """How much better one model fits than another.

    Attributes
    ----------
    mean
        The mean difference in log evidence, in nats a participant. Under BIC, the log evidence is −BIC/2.
    low, high
        The ends of its 95% interval; NaN if there is none.
    is_clear
        Whether the larger model beats the smaller, by the rule of `verdict.judge`.
    """

    mean: float
    low: float
    high: float
    is_clear: bool

    @classmethod
    def of(cls, larger: str, smaller: str, fits: pd.DataFrame, criterion: Criterion) -> Self:
        """Return the gain of the model named `larger` over the one named `smaller`, from a table of fits."""
        pair_fits = fits[fits["model"].isin([larger, smaller])]
        scores, verdict = judge_fits(pair_fits, criterion)
        test = mean_test(scores[larger] - scores[smaller])
        beaten = list(scores.columns[verdict.beaten])
        return cls(test.mean, test.low, test.high, is_clear=beaten == [smaller])


class ExtraPart(NamedTuple):
    """What a model adds to a smaller one that it contains, and what that gains.

    Attributes
    ----------
    larger, smaller
        The two models' names.
    parameters
        The parameters that are free in the larger model only.
    gain
        The larger model's gain, as both were fitted.
    with_free_start
        Its gain with `initial_value` free in both. None unless `gain` is clear and both models fix that parameter.
    """

    larger: str
    smaller: str
    parameters: list[str]
    gain: Gain
    with_free_start: Gain | None


def assess_extra_part(
    larger: Candidate,
    smaller: Candidate,
    fits: pd.DataFrame,
    comparison: Comparison,
    refit: Callable[[Sequence[Candidate]], pd.DataFrame],
) -> ExtraPart:
    """Return what `larger` gains over `smaller`, and whether that survives freeing both models' starting values.

    A second learning rate, or any part that skews the values, can win merely by making up for a wrong start.

    Parameters
    ----------
    larger, smaller
        Two candidates, of which the first contains the second.
    fits
        A table of fits that includes both.
    comparison
        The comparison of all the models in `fits`.
    refit
        Fits other candidates to the same participants, and returns their table of fits.
    """
    criterion = comparison.criterion
    gain = Gain.of(larger.name, smaller.name, fits, criterion)
    if larger.name == comparison.winner:  # the data picked this pair, so the verdict's correction applies
        gain = gain._replace(is_clear=smaller.name in comparison.beaten)

    with_free_start = None
    if gain.is_clear and _has_fixed_start(larger) and _has_fixed_start(smaller):
        freed = [candidate.with_overrides({INITIAL_VALUE: None}) for candidate in (larger, smaller)]
        with_free_start = Gain.of(larger.name, smaller.name, refit(freed), criterion)

    added = [name for name in larger.learner.space.free_names if name not in smaller.learner.space.free_names]
    return ExtraPart(larger.name, smaller.name, added, gain, with_free_start)


def _has_fixed_start(candidate: Candidate) -> bool:
    return INITIAL_VALUE in candidate.learner.space.base_names and candidate.initial_expectation is not None
