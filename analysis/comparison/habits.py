"""The evidence for the baseline: players who ignore the rewards, but like some options and repeat or alternate.

Among the options on offer,

    P(a) ∝ exp(liking[a] + repetition·[a was the last choice])

An option is the same in two games if they have the same options.

In the population, `repetition` is normal. A person's likings are normal about some share of the others', with an SD
that is log-normal between people. A few people are unlike the rest, as in every model's population. The likings are
integrated out by Laplace's method, and all else on a grid, so this evidence has no Monte Carlo error.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from analysis.conditional_logit import fit_conditional_logit
from analysis.data.trials import Trials
from analysis.fitting.population.model import OUTLIER_PROBABILITY
from neig_common.arrays import Bools, Floats, Ints

# The grid of one person's parameters, in log odds.
_REPETITIONS = np.linspace(-5, 5, 81)
_LIKING_SDS = np.geomspace(0.03, 4, 8)
# The grid of populations, which are all equally likely beforehand. Each has a mean from both of the grids above, an
# SD between people for each of those, and a share.
_REPETITION_SPREADS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_LOG_SD_SPREADS = (0.3, 1.0)
_SHARES_OF_OTHERS_LIKINGS = (0.0, 0.5, 1.0)

_TOLERANCE = 5e-4  # nats, in the search for a person's most probable likings

Options = tuple[str, ...]  # the names of a game's options


class Situations(NamedTuple):
    """One person's choices among one list of options, counted by situation: the offer, and the last choice.

    Each array has shape (situation, option).

    Attributes
    ----------
    offered
        Whether the option was on offer.
    is_last
        Whether the option was the last choice.
    counts
        How often the option was chosen.
    """

    offered: Bools
    is_last: Bools
    counts: Floats

    @property
    def tally(self) -> Floats:
        """Two rows with a number per option: how often it was chosen, and how often chance would choose it."""
        n_choices = self.counts.sum(axis=1)
        n_offered = self.offered.sum(axis=1)
        by_chance = (n_choices / n_offered) @ self.offered
        return np.array([self.counts.sum(axis=0), by_chance])


def game_kinds(trials: Trials) -> Ints:
    """Return each trial's kind of game: the number of the first game that has the same options as the trial's."""
    kind_of_game = np.array([trials.options.index(options) for options in trials.options])
    kinds: Ints = kind_of_game[trials.games]
    return kinds


def situations(trials: Trials) -> dict[Options, Situations]:
    """Return one person's scored choices counted by situation, for each list of options that their games have."""
    by_options = {}
    kinds = game_kinds(trials)
    for kind in np.unique(kinds[trials.scored]):
        options = trials.options[kind]
        n_options = len(options)
        rows = trials.scored & (kinds == kind)
        offered = trials.offered[rows][:, :n_options]
        is_last = trials.last_choices[rows, None] == np.arange(n_options)
        distinct, situation_of_trial = np.unique(np.hstack([offered, is_last]), axis=0, return_inverse=True)
        counts = np.zeros((len(distinct), n_options))
        np.add.at(counts, (situation_of_trial, trials.choices[rows]), 1)
        by_options[options] = Situations(distinct[:, :n_options], distinct[:, n_options:], counts)
    return by_options


def habit_evidence(cohort: Iterable[Trials]) -> Floats:
    """Return each person's log evidence under the baseline, in nats, with shape (participant,).

    It is held out: a person's likelihood is averaged over the populations that the other people make likely.
    """
    log_likelihoods = _grid_log_likelihoods([situations(trials) for trials in cohort])
    grid_axes = (1, 2, 3)
    peaks = log_likelihoods.max(axis=grid_axes)  # taken out here and put back at the end, against underflow
    likelihoods = np.exp(log_likelihoods - peaks[:, None, None, None])

    # Each person's likelihood under each population, with shape (participant, population).
    sd_weights = _normal_weights(np.log(_LIKING_SDS), _LOG_SD_SPREADS)
    repetition_weights = _normal_weights(_REPETITIONS, _REPETITION_SPREADS)
    if_like_the_rest = (sd_weights @ likelihoods @ repetition_weights.T).reshape(len(peaks), -1)
    if_unlike_the_rest = likelihoods.mean(axis=grid_axes)[:, None]
    by_population = np.log(
        (1 - OUTLIER_PROBABILITY) * if_like_the_rest + OUTLIER_PROBABILITY * if_unlike_the_rest
    )

    # P(this person | the others) = P(everyone) / P(the others), each summed over the populations.
    everyone = by_population.sum(axis=0)
    held_out: Floats = peaks + logsumexp(everyone) - logsumexp(everyone - by_population, axis=1)
    return held_out


def _grid_log_likelihoods(people: Sequence[dict[Options, Situations]]) -> Floats:
    """Return the log-likelihoods on the grid, with shape (participant, share, liking SD, repetition)."""
    tallies: dict[Options, Floats] = defaultdict(lambda: np.ones(1))  # from 1, so that every ratio is finite
    for person in people:
        for options, choices in person.items():
            tallies[options] = tallies[options] + choices.tally

    grid = np.zeros((len(people), len(_SHARES_OF_OTHERS_LIKINGS), len(_LIKING_SDS), len(_REPETITIONS)))
    for i, person in enumerate(people):
        for options, choices in person.items():
            chosen_by_others, by_chance = tallies[options] - choices.tally
            others_likings = np.log(chosen_by_others / by_chance)
            for j, share in enumerate(_SHARES_OF_OTHERS_LIKINGS):
                grid[i, j] += _log_likelihoods(choices, share * others_likings)
    return grid


def _normal_weights(grid: Floats, sds: tuple[float, ...]) -> Floats:
    """Return normal distributions over the grid: a row that sums to 1 for each SD, and each grid point as the mean."""
    distances = grid - grid[:, None]
    return np.vstack([softmax(-0.5 * (distances / sd) ** 2, axis=1) for sd in sds])


def _log_likelihoods(choices: Situations, mean_likings: Floats) -> Floats:
    """Return the log-likelihood of the choices, with shape (liking SD, repetition).

    The person's likings, which are normal about `mean_likings`, are integrated out by Laplace's method.
    """
    n_situations, n_options = choices.counts.shape
    precisions = _LIKING_SDS[:, None] ** -2
    # Each option's liking is the weight of a predictor that is 1 for that option.
    indicators = np.broadcast_to(np.eye(n_options)[..., None], (n_options, n_options, n_situations))
    offsets = _REPETITIONS[:, None, None] * choices.is_last.T + mean_likings[:, None]
    peak = fit_conditional_logit(
        indicators, choices.offered.T, choices.counts.T, precisions, _TOLERANCE, offsets
    )
    # Laplace's method charges half the log of how much more precise the posterior is than the prior.
    log_precision_ratio = np.linalg.slogdet(peak.curvature / precisions[..., None, None]).logabsdet
    log_likelihoods: Floats = peak.log_posterior - log_precision_ratio / 2
    return log_likelihoods
