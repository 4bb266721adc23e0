"""The baseline: players who ignore the rewards, but like some options and repeat or alternate their choices.

Among the options on offer, P(a) ∝ exp(liking[a] + repetition·[a was the last choice]). An option is the same in two
games if they have the same options.

In the population, `repetition` is normal. A person's likings are normal about some share of the others', with an SD
that is log-normal between people. A few people are unlike the rest, as in every model's population. The likings are
integrated out by Laplace's method, and all else on a grid, so this evidence has no Monte Carlo error.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from analysis.conditional_logit import fit_conditional_logit
from analysis.data.trials import Trials
from analysis.fitting.population.model import UNLIKE
from neig_common.arrays import Bools, Floats

# A person's grid:
_REPETITIONS = np.linspace(-5, 5, 81)
_LIKING_SDS = np.geomspace(0.03, 4, 8)
# The populations', all equally likely beforehand. Their means are the person's grid.
_REPETITION_SPREADS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_LOG_SD_SPREADS = (0.3, 1.0)
_SHARES_OF_OTHERS_LIKINGS = (0.0, 0.5, 1.0)
_TOLERANCE = 5e-4  # nats

Options = tuple[str, ...]


class Situations(NamedTuple):
    """The distinct situations in which one person chose among one kind of game's options: (situation, option)."""

    offered: Bools
    is_last: Bools
    counts: Floats  # of the choices made

    @property
    def tally(self) -> Floats:
        """How often each option was chosen, and how often chance would choose it. Shape (2, option)."""
        by_chance = self.counts.sum(axis=1) / self.offered.sum(axis=1) @ self.offered
        return np.array([self.counts.sum(axis=0), by_chance])


def situations(trials: Trials) -> dict[Options, Situations]:
    found = {}
    kinds = np.array([trials.options.index(options) for options in trials.options])[trials.games]
    for kind in np.unique(kinds[trials.scored]):
        rows = trials.scored & (kinds == kind)
        options = np.arange(len(trials.options[kind]))
        both = np.hstack([trials.offered[rows][:, options], trials.last_choices[rows, None] == options])
        distinct, which = np.unique(both, axis=0, return_inverse=True)
        counts = np.zeros((len(distinct), len(options)))
        np.add.at(counts, (which, trials.choices[rows]), 1)
        found[trials.options[kind]] = Situations(
            distinct[:, : len(options)], distinct[:, len(options) :], counts
        )
    return found


def habit_evidence(cohort: Iterable[Trials]) -> Floats:
    """Each person's log evidence, given the populations that the other people make likely."""
    people = [situations(trials) for trials in cohort]
    tallies: dict[Options, Floats] = defaultdict(lambda: np.ones(1))  # from 1, so that every ratio is finite
    for person in people:
        for options, seen in person.items():
            tallies[options] = tallies[options] + seen.tally
    by_person = np.zeros((len(people), len(_SHARES_OF_OTHERS_LIKINGS), len(_LIKING_SDS), len(_REPETITIONS)))
    for i, person in enumerate(people):
        for options, seen in person.items():
            chosen, by_chance = tallies[options] - seen.tally
            others_likings = np.log(chosen / by_chance)
            by_person[i] += [
                _log_likelihoods(seen, share * others_likings) for share in _SHARES_OF_OTHERS_LIKINGS
            ]
    tops = by_person.max(axis=(1, 2, 3))
    likelihoods = np.exp(by_person - tops[:, None, None, None])
    by_sd = _normal_shares(np.log(_LIKING_SDS), _LOG_SD_SPREADS)
    by_repetition = _normal_shares(_REPETITIONS, _REPETITION_SPREADS)
    like = (by_sd @ likelihoods @ by_repetition.T).reshape(len(tops), -1)
    by_population = np.log((1 - UNLIKE) * like + UNLIKE * likelihoods.mean(axis=(1, 2, 3))[:, None])
    everyone = by_population.sum(axis=0)
    held_out: Floats = tops + logsumexp(everyone) - logsumexp(everyone - by_population, axis=1)
    return held_out


def _normal_shares(grid: Floats, spreads: tuple[float, ...]) -> Floats:
    """A row for a normal about each point of the grid, with each spread."""
    return np.vstack([softmax(-0.5 * ((grid - grid[:, None]) / spread) ** 2, axis=1) for spread in spreads])


def _log_likelihoods(seen: Situations, mean_likings: Floats) -> Floats:
    """With the person's own part of the likings integrated out. Shape (liking SD, repetition)."""
    n_situations, n_options = seen.counts.shape
    precisions = _LIKING_SDS[:, None] ** -2
    # Each option's liking is the weight of a predictor that marks that option.
    marks = np.broadcast_to(np.eye(n_options)[..., None], (n_options, n_options, n_situations))
    offsets = _REPETITIONS[:, None, None] * seen.is_last.T + mean_likings[:, None]
    peak = fit_conditional_logit(marks, seen.offered.T, seen.counts.T, precisions, _TOLERANCE, offsets)
    log_narrowing = np.linalg.slogdet(peak.curvature / precisions[..., None, None]).logabsdet
    log_likelihoods: Floats = peak.log_posterior - log_narrowing / 2
    return log_likelihoods
