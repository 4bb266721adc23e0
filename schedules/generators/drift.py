"""Symbols whose means drift on decaying Gaussian random walks.

The walk is that of Daw, O'Doherty, Dayan, Seymour and Dolan (2006), "Cortical substrates for exploratory decisions in
humans", Nature 441, with reflecting bounds.
"""

from collections.abc import Iterator

import numpy as np

from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from schedules.generators.common import Z_LIMIT, Check, Payoffs, phase_title
from schedules.spec.phases import Phase
from schedules.spec.task import Task

LONG_RUN_SAMPLES = 1_000
_MAX_ATTEMPTS = 200  # at a walk that meets the controls
_DECIMALS = 6  # of the means, as a schedule stores them
_MAX_SHORTENING = 0.15  # the share by which reflection at the bounds may lower the steps' SD


class _Walk:
    """The random walk of the symbols' means in one phase."""

    def __init__(self, phase: Phase) -> None:
        assert phase.drift
        assert phase.drift.bounds
        self.phase = phase
        self.drift = phase.drift
        self.low, self.high = phase.drift.bounds

    def expected(self, means: Floats) -> Floats:
        """The means after one trial's decay towards the centre, before the random step."""
        return self.drift.decay * means + (1 - self.drift.decay) * (self.drift.centre or 0.0)

    def reflected(self, means: Floats) -> Floats:
        """The means folded back into the bounds, and rounded."""
        width = self.high - self.low
        return np.asarray(self.high - np.abs((means - self.low) % (2 * width) - width)).round(_DECIMALS)

    def draw_start(self, rng: np.random.Generator) -> Floats:
        """Draw a mean for each symbol from where the walk spends its time in the long run."""
        n_symbols = len(self.phase.symbols)
        drift = self.drift
        if drift.decay == 1:
            return self.reflected(rng.uniform(self.low, self.high, n_symbols))
        stationary_sd = drift.step_sd / np.sqrt(1 - drift.decay**2)
        return self.reflected(rng.normal(drift.centre or 0.0, stationary_sd, n_symbols))

    def draw_means(self, start: Floats, rng: np.random.Generator) -> Floats:
        """Draw the phase's means, with shape (trial, symbol). Those of its first trial are `start`."""
        means = [self.reflected(start)]
        for step in rng.normal(0, self.drift.step_sd, (self.phase.n_trials - 1, len(start))):
            means.append(self.reflected(self.expected(means[-1]) + step))
        return np.array(means)


def draw(
    task: Task, phases: list[Phase], first_best: int | None, before: Payoffs | None, rng: np.random.Generator
) -> Payoffs:
    """Draw the means and rewards of consecutive drifting phases of one set.

    The walk goes on from the last means of `before`, if the game has earlier phases. Otherwise it starts at random,
    with the highest mean on the symbol at position `first_best`, if that is given.
    """
    start = before.means[-1] if before else _Walk(phases[0]).draw_start(rng)
    if not before and first_best is not None:
        start = np.roll(start, first_best - start.argmax())
    means_by_phase = []
    rewards_by_phase = []
    for phase in phases:
        phase_means, phase_rewards = _draw_phase(task, _Walk(phase), start, rng)
        means_by_phase.append(phase_means)
        rewards_by_phase.append(phase_rewards)
        start = phase_means[-1]
    means = np.vstack(means_by_phase)
    rewards = np.vstack(rewards_by_phase)
    return Payoffs(phases, _ranks(means), rewards, means, reversals=np.zeros(len(means), np.int64))


def check(task: Task, payoffs: Payoffs) -> Iterator[Check]:
    """Check that the ranks follow the means, and that the means and rewards keep to each phase's walk."""
    n_wrong = int((payoffs.ranks != _ranks(payoffs.means)).any(axis=1).sum())
    n_changes = np.count_nonzero(np.diff(payoffs.ranks.argmin(axis=1)))
    yield Check(
        "Ranks follow the means", not n_wrong, f"{n_wrong} differ; the best changes {n_changes} times"
    )
    for phase, trials in payoffs.by_phase():
        yield from _check_phase(task, _Walk(phase), payoffs.means[trials], payoffs.rewards[trials])


def long_run_means(phase: Phase) -> Floats:
    """Samples of the symbols' means in the long run of the walk: shape (sample, symbol)."""
    walk = _Walk(phase)
    rng = np.random.default_rng(0)  # so that every participant's answer is the same
    return np.array([walk.draw_start(rng) for _ in range(LONG_RUN_SAMPLES)])


def _draw_phase(task: Task, walk: _Walk, start: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draw a phase's means and rewards, each with shape (trial, symbol), again until they meet the controls."""
    scale = task.rewards
    for _ in range(_MAX_ATTEMPTS):
        means = walk.draw_means(start, rng)
        # Rounding at random keeps the mean, so on a scale of 0 and 1 it is the probability of a 1.
        dither = rng.uniform(-0.5, 0.5, means.shape) * scale.step
        index = scale.index(rng.normal(means, walk.drift.reward_sd) + dither)
        rewards = scale.grid[index.clip(0, len(scale.grid) - 1)]
        failed = [result for result in _check_phase(task, walk, means, rewards) if not result.passed]
        if not failed:
            return means, rewards
    raise NeigError(
        f"drift: no walk meets the control '{failed[0].control}'. Take smaller SDs, or wider bounds."
    )


def _check_phase(task: Task, walk: _Walk, means: Floats, rewards: Floats) -> Iterator[Check]:
    """Check a walk's bounds, the SD of its steps, and the scatter of the rewards round the means."""
    title = phase_title(walk.phase)
    drift = walk.drift
    margin = 10.0**-_DECIMALS
    yield Check(
        f"The {title} means stay within {walk.low:g} to {walk.high:g}",
        bool(walk.low - margin <= means.min() and means.max() <= walk.high + margin),
        f"{means.min():.3g} to {means.max():.3g}",
    )
    steps = means[1:] - walk.expected(means[:-1])
    if steps.size:
        sd = _root_mean_square(steps)
        tolerance = Z_LIMIT / np.sqrt(2 * steps.size)  # an SD's relative standard error is 1 / √(2n)
        passed = 1 - _MAX_SHORTENING - tolerance <= sd / drift.step_sd <= 1 + tolerance
        yield Check(f"Their steps have an SD near {drift.step_sd:g}", bool(passed), f"{sd:.3g}")

    # The most that noise and rounding can add; the ends of the scale only take away.
    limit = np.hypot(drift.reward_sd, task.rewards.step / 2)
    scatter = _root_mean_square(rewards - means)
    yield Check(
        f"Rewards scatter round their means by no more than about {limit:.3g}",
        bool(scatter <= limit * (1 + Z_LIMIT / np.sqrt(2 * means.size))),
        f"{scatter:.3g}",
    )


def _ranks(means: Floats) -> Ints:
    """Each symbol's rank on each trial, with 0 for the highest mean. Both shapes are (trial, symbol)."""
    return (-means).argsort(axis=1, kind="stable").argsort(axis=1)


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
