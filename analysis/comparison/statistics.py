"""Classical tests for reports and studies: t-tests, a repeated-measures ANOVA, and corrections for several tests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from neig_common.arrays import Floats, Ints

ALPHA = 0.05  # the level of every test; intervals cover 1 − ALPHA
MIN_SPREAD = 1e-9  # numbers that lie closer together than this differ only by rounding, and are not tested
_MIN_ANOVA_PARTICIPANTS = 3  # with two, the residuals say nothing of sphericity
_MIN_SUM_OF_SQUARES = 1e-18  # the square of MIN_SPREAD


class TTest(NamedTuple):
    """Student's t-test of a mean difference against 0; or several such tests, with an array for each field.

    It is not SciPy's, since power studies run it by the thousand, and that costs ten times as much.

    Attributes
    ----------
    mean
        The mean difference.
    standard_error
        The standard error of that mean.
    degrees
        The degrees of freedom.
    """

    mean: Floats
    standard_error: Floats
    degrees: Ints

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
    """A two-sided t-test of a mean against 0, with its effect size. What could not be computed is NaN.

    Attributes
    ----------
    n
        The number of differences tested.
    mean, low, high
        Their mean, and the ends of its 95% interval.
    t, p
        The statistic, which has n − 1 degrees of freedom, and its p-value.
    d, d_low, d_high
        Cohen's d_z, which is the mean over the SD of the differences, and the ends of its 95% interval.
    """

    n: int
    mean: float
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    p: float = np.nan
    d: float = np.nan
    d_low: float = np.nan
    d_high: float = np.nan


class Anova(NamedTuple):
    """A repeated-measures ANOVA of one factor. Every field is NaN if the test could not be made.

    Attributes
    ----------
    f
        The F statistic.
    df1, df2
        The degrees of freedom of the effect and of the error, each multiplied by `epsilon`.
    epsilon
        The Greenhouse-Geisser correction for a lack of sphericity.
    p
        The p-value, at the corrected degrees of freedom.
    eta_squared, eta_low, eta_high
        Partial η², and the ends of its 95% interval.
    """

    f: float = np.nan
    df1: float = np.nan
    df2: float = np.nan
    epsilon: float = np.nan
    p: float = np.nan
    eta_squared: float = np.nan
    eta_low: float = np.nan
    eta_high: float = np.nan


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
    """Return a paired t-test with its effect size, from one difference a participant.

    A difference that is not finite is left out. With fewer than two differences, or none that differ, only `n` and
    `mean` are given, and the rest is NaN.
    """
    known = np.asarray(differences, dtype=float)
    known = known[np.isfinite(known)]
    n = len(known)
    test = paired_t_test(known)
    mean = float(test.mean)
    if n < 2 or np.ptp(known) < MIN_SPREAD:
        return MeanTest(n, mean)
    t = float(test.t)
    low, high = map(float, test.interval)
    # t has a noncentral t distribution, whose noncentrality is d·√n.
    d = t / np.sqrt(n)
    d_low = _t_noncentrality(t, n - 1, 1 - ALPHA / 2) / np.sqrt(n)
    d_high = _t_noncentrality(t, n - 1, ALPHA / 2) / np.sqrt(n)
    return MeanTest(n, mean, low, high, t, float(test.p), d, d_low, d_high)


def repeated_anova(scores: Floats) -> Anova:
    """Test whether the levels of one within-participant factor differ. `scores` has shape (participant, level).

    On differences between two sources, this is the level × source interaction of the two-way design.
    """
    n_participants, n_levels = scores.shape
    if n_participants < _MIN_ANOVA_PARTICIPANTS or n_levels < 2:
        return Anova()
    centred = scores - scores.mean(axis=1, keepdims=True)
    level_means = centred.mean(axis=0)
    residuals = centred - level_means
    ss_effect = n_participants * (level_means**2).sum()
    ss_error = (residuals**2).sum()
    if ss_error < _MIN_SUM_OF_SQUARES:
        return Anova()

    cross_products = residuals.T @ residuals
    epsilon = ss_error**2 / ((n_levels - 1) * (cross_products**2).sum())
    f = ss_effect / ss_error * (n_participants - 1)
    df1 = (n_levels - 1) * epsilon
    df2 = df1 * (n_participants - 1)
    return Anova(
        f=f,
        df1=df1,
        df2=df2,
        epsilon=epsilon,
        p=stats.f.sf(f, df1, df2),
        eta_squared=ss_effect / (ss_effect + ss_error),
        eta_low=_eta_squared_limit(f, df1, df2, 1 - ALPHA / 2),
        eta_high=_eta_squared_limit(f, df1, df2, ALPHA / 2),
    )


def holm(p_values: ArrayLike) -> Floats:
    """Return p-values corrected for the number of tests, by the method of Holm (1979).

    NaN stands for a test that could not be made. It is not counted, and stays NaN.
    """
    return _step_down(p_values, lambda n_left: n_left)


def holm_over_pairs(p_values: ArrayLike) -> Floats:
    """Return the p-values of the leading model against each rival, with Holm's correction for all pairs of models.

    The data picked the leader, so any pair of the models still in the running might have been the one tested. NaN
    is not counted, and stays NaN.
    """
    return _step_down(p_values, lambda n_left: n_left * (n_left + 1) // 2)


def _step_down(p_values: ArrayLike, n_tests: Callable[[Ints], Ints]) -> Floats:
    """Return p-values corrected step by step, from the smallest up.

    Each is multiplied by `n_tests(n_left)`, where `n_left` counts it and the larger ones. None may then fall below
    the one before it, or exceed 1.
    """
    p = np.array(p_values, dtype=float)
    n_known = np.isfinite(p).sum()
    order = np.argsort(p)[:n_known]  # NaN sorts last
    n_left = np.arange(n_known, 0, -1)
    corrected = np.maximum.accumulate(p[order] * n_tests(n_left))
    p[order] = np.minimum(corrected, 1)
    return p


def wilson_interval(successes: float, n: int) -> tuple[float, float]:
    """Return the ends of Wilson's 95% interval for a proportion, from `successes`, which is rounded, out of `n`."""
    low, high = stats.binomtest(round(successes), n).proportion_ci(method="wilson")
    return float(low), float(high)


def _t_noncentrality(t: float, df: int, level: float) -> float:
    """Return the noncentrality under which `t` is the `level` quantile of the noncentral t distribution."""

    def excess(noncentrality: float) -> Floats:
        # SciPy gives NaN far out in a tail, where the probability is as good as 0 or 1.
        in_the_tail = 1.0 if noncentrality < t else 0.0
        probability: Floats = np.nan_to_num(special.nctdtr(df, noncentrality, t), nan=in_the_tail)
        return probability - level

    # The distribution widens with |t|, and so must the bracket around the root.
    reach = 8 + abs(t)
    lowest = t - reach - 2 * abs(t)
    highest = t + reach + 2 * abs(t)
    return float(optimize.brentq(excess, lowest, highest, xtol=1e-6))


def _eta_squared_limit(f: float, df1: float, df2: float, level: float) -> float:
    """Return the partial η² under which `f` is the `level` quantile, or 0 if `f` is too small for any."""
    has_solution = stats.f.cdf(f, df1, df2) > level
    noncentrality = float(special.ncfdtrinc(df1, df2, level, f)) if has_solution else 0.0
    return noncentrality / (noncentrality + df1 + df2 + 1)
