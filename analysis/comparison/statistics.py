"""The classical tests that the report uses, each on differences within participants."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from neig_common.arrays import Floats, Ints

ALPHA = 0.05


class TTest(NamedTuple):
    """Student's t-test of a mean difference against 0; or several such tests, with an array for each field.

    It is not SciPy's, since power studies run it by the thousand, and that costs ten times as much.
    """

    mean: Floats
    standard_error: Floats
    degrees: Ints  # of freedom

    @property
    def t(self) -> Floats:
        """The statistic. It is NaN where every difference is 0, and infinite where all are some other number."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.mean / self.standard_error

    @property
    def p(self) -> Floats:
        """The two-sided p-value."""
        p_values: Floats = 2 * special.stdtr(self.degrees, -np.abs(self.t))
        return p_values

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The lower and the upper end of the mean's 95% interval."""
        margin = special.stdtrit(self.degrees, 1 - ALPHA / 2) * self.standard_error
        return self.mean - margin, self.mean + margin

    @property
    def direction(self) -> Floats:
        """1 where the mean is significantly above 0, −1 where it is significantly below, and else 0."""
        return np.where(self.p < ALPHA, np.sign(self.mean), 0)


class MeanTest(NamedTuple):
    """A two-sided t-test against 0. Intervals are 95%; d is Cohen's d_z."""

    n: int
    mean: float
    low: float
    high: float
    t: float
    p: float
    d: float
    d_low: float
    d_high: float


class Anova(NamedTuple):
    """Degrees of freedom and p carry the Greenhouse-Geisser correction, epsilon."""

    f: float
    df1: float
    df2: float
    epsilon: float
    p: float
    eta_squared: float  # partial
    eta_low: float
    eta_high: float


def paired_t_test(differences: Floats) -> TTest:
    """Test whether the mean of each column is 0. `differences` has a row per participant, and NaN is left out."""
    is_known = ~np.isnan(differences)
    n = is_known.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(is_known, differences, 0).sum(axis=0) / n
        variance = (np.where(is_known, differences - mean, 0) ** 2).sum(axis=0) / (n - 1)
        return TTest(mean, np.sqrt(variance / n), n - 1)


def unpaired_t_test(first: Floats, second: Floats) -> TTest:
    """Test whether the second group's mean differs from the first's, with their variances pooled."""
    degrees = len(first) + len(second) - 2
    variance = (len(first) * first.var() + len(second) * second.var()) / degrees
    standard_error = np.sqrt(variance * (1 / len(first) + 1 / len(second)))
    return TTest(second.mean() - first.mean(), standard_error, np.asarray(degrees))


def mean_test(differences: ArrayLike) -> MeanTest:
    """A paired t-test with its effect size, from one difference a participant. Any that is not finite is left out.

    With fewer than two differences, or none that differ, only `n` and `mean` are given, and the rest is NaN.
    """
    known = np.asarray(differences, dtype=float)
    known = known[np.isfinite(known)]
    n = len(known)
    test = paired_t_test(known)
    mean = float(test.mean)
    if n < 2 or np.ptp(known) < 1e-9:
        return MeanTest(n, mean, *[np.nan] * 7)
    t = float(test.t)
    low, high = map(float, test.interval)
    d_low, d_high = (_t_noncentrality(t, n - 1, level) / np.sqrt(n) for level in (1 - ALPHA / 2, ALPHA / 2))
    return MeanTest(n, mean, low, high, t, float(test.p), t / np.sqrt(n), d_low, d_high)


def repeated_anova(scores: Floats) -> Anova:
    """One within-participant factor; `scores` has shape (participant, level).

    On differences between two sources, this is the level × source interaction of the two-way design.
    """
    n, levels = scores.shape
    if n < 3 or levels < 2:
        return Anova(*[np.nan] * 8)
    centred = scores - scores.mean(axis=1, keepdims=True)
    residuals = centred - centred.mean(axis=0)
    effect = n * (centred.mean(axis=0) ** 2).sum()
    error = (residuals**2).sum()
    if error < 1e-18:
        return Anova(*[np.nan] * 8)
    epsilon = error**2 / ((levels - 1) * ((residuals.T @ residuals) ** 2).sum())
    f = effect / error * (n - 1)
    df1 = (levels - 1) * epsilon
    df2 = df1 * (n - 1)
    low, high = (_f_noncentrality(f, df1, df2, level) for level in (1 - ALPHA / 2, ALPHA / 2))
    bounds = [shift / (shift + df1 + df2 + 1) for shift in (low, high)]
    return Anova(f, df1, df2, epsilon, stats.f.sf(f, df1, df2), effect / (effect + error), *bounds)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction for the number of tests. NaN, a test that could not be made, stays NaN."""
    return _step_down(p_values, lambda n_left: n_left)


def holm_over_pairs(p_values: ArrayLike) -> Floats:
    """The same for tests of the leader against each rival.

    The data picked the leader, so any pair of the models still in the running might have been the one tested.
    """
    return _step_down(p_values, lambda n_left: n_left * (n_left + 1) // 2)


def _step_down(p_values: ArrayLike, n_tests: Callable[[Ints], Ints]) -> Floats:
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * n_tests(np.arange(len(order), 0, -1))), 1)
    return p


def wilson_interval(successes: float, n: int) -> tuple[float, float]:
    low, high = stats.binomtest(round(successes), n).proportion_ci(method="wilson")
    return float(low), float(high)


def _t_noncentrality(t: float, df: int, level: float) -> float:
    """The noncentrality under which `t` is the `level` quantile."""
    reach = 8 + abs(t)
    return float(
        optimize.brentq(
            lambda shift: np.nan_to_num(special.nctdtr(df, shift, t), nan=float(shift < t)) - level,
            t - reach - 2 * abs(t), t + reach + 2 * abs(t), xtol=1e-6,
        )
    )  # fmt: skip


def _f_noncentrality(f: float, df1: float, df2: float, level: float) -> float:
    return float(special.ncfdtrinc(df1, df2, level, f)) if stats.f.cdf(f, df1, df2) > level else 0.0
