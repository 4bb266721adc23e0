"""Measure how far simulated players' choices on a task favour the truth over a rival.

A player's *separation* is their maximum log-likelihood under their own model, less that under the rival, in nats.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, groupby, permutations
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import rel_entr

from analysis.behaviour.episodes import accuracy, best_on_offer
from analysis.comparison.finding import join_names
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import MIN_SCORED
from analysis.fitting.search.restarts import Maximum, search
from analysis.models.candidate import Candidate, refuse_unused, settings_for
from analysis.models.selection import prepare_dataset
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player, blank_cohort
from neig_common.arguments import argument
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator
from schedules.spec.task import Task

_QUICK_SEARCH_LENGTH = (
    0.25  # the share of a round for which a rival is fitted, while designs are only compared
)
# Without a floor, a rival with no lapses would pay without limit for a choice that was never made.
_MIN_PROBABILITY = 1e-4
# Accuracy is measured on this many times as many players as are fitted. It is cheap, and a design near its limit
# needs it exactly.
_PLAYED_PER_FITTED = 6
_N_RANGE_DRAWS = 200  # players from whom the range of a parameter is found


class Assessment(NamedTuple):
    """How simulated players do on one task.

    Attributes
    ----------
    separations
        The lead of the true model over its rival in nats, with shape (pair, player). The pairs are `Aim.pairs`.
    accuracies
        The percentage of best choices, with shape (true model, player). It covers more players than `separations`.
    """

    separations: Floats
    accuracies: Floats

    @property
    def weakest(self) -> Floats:
        """The separations of the pair that is worst separated on average, with shape (player,)."""
        weakest_pair = self.separations.mean(axis=1).argmin()
        separations: Floats = self.separations[weakest_pair]
        return separations


@dataclass(frozen=True)
class Aim:
    """What a task should do well: tell models apart, or tell a parameter's true value from a wrong one.

    Make one with `Aim.of`, which checks that the aim can be pursued.

    Attributes
    ----------
    candidates
        The models to tell apart, or the one model whose parameter is to be measured.
    source
        Where the simulated players' parameters come from.
    parameter
        The name of the parameter to measure, or None to tell the models apart.
    """

    candidates: Sequence[Candidate]
    source: PlayerSource
    parameter: str | None = None

    @classmethod
    def of(cls, candidates: Sequence[Candidate], source: PlayerSource, key: str | None) -> "Aim":
        """The aim of measuring the parameter `key`, such as "neig.volatility", or without one of telling models apart.

        Raises NeigError if the models score reaction times, if no pair of them can be told apart, or if `key` does not
        name a free parameter of exactly one.
        """
        if candidates[0].learner.response.is_timed:
            raise NeigError(
                "optimise weighs choices alone, and these models' response scores their times too."
            )
        if key is None:
            aim = cls(candidates, source)
            if not aim.pairs:
                raise NeigError(
                    f"Give at least two {argument('models')} to tell apart, or a {argument('parameter')} to measure."
                )
        else:
            candidate, name = _find_parameter(candidates, key)
            aim = cls([candidate], source, name)
        source.check([candidate for candidate in aim.candidates if not candidate.stands_in_for])
        return aim

    def __str__(self) -> str:
        names = [candidate.name for candidate in self.candidates]
        if self.parameter:
            return f"to measure {names[0]}'s {self.parameter}"
        return f"to tell {join_names(names)} apart"

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each true model and rival that are to be separated, as positions in `candidates`.

        A rival that contains the true model is left out, since no design makes it fit worse. To measure a parameter,
        the one model is its own rival.
        """
        if self.parameter:
            return [(0, 0)]
        return [
            (i, j)
            for (i, truth), (j, rival) in permutations(enumerate(self.candidates), 2)
            if not truth.stands_in_for and rival.is_rival_of(truth) and not rival.contains(truth)
        ]

    @property
    def nested(self) -> list[tuple[str, str]]:
        """The names of each two models of which the first contains the second."""
        return [
            (outer.name, inner.name)
            for outer, inner in permutations(self.candidates, 2)
            if outer.contains(inner)
        ]

    def set_up(self, task: Task, count: int, seed: int) -> tuple[Dataset, list[Candidate]]:
        """Draw `count` schedules of a task, and return them as a blank data set, with the models set on its design."""
        without_training = task.model_copy(update={"training": None})  # no player is trained
        blank = prepare_dataset(blank_cohort(without_training, count, seed), self.candidates)
        return blank, [replace(candidate, design=blank.design) for candidate in self.candidates]

    def assess(self, task: Task, count: int, seed: int, thorough: bool) -> Assessment:
        """Measure a task's separations on `count` players of each true model, and its accuracy on several times more.

        A seed gives the same players on every task. Unless `thorough`, the players share one schedule, and their
        separations are only estimated, from quick fits.
        """
        n_schedules = count if thorough else 1
        blank, candidates = self.set_up(task, n_schedules, seed)
        cohorts = self._simulate_cohorts(candidates, blank, count, seed)
        if min(player.trials.n_scored for player in cohorts[0]) < MIN_SCORED:
            raise NeigError(f"fewer than {MIN_SCORED} trials offer a choice.")

        measure = _separations if thorough else _expected_separations
        separations = []
        for true_model, pairs in groupby(self.pairs, key=lambda pair: pair[0]):
            rival_models = [candidates[rival] for _, rival in pairs]
            by_player = []
            for player in cohorts[true_model][:count]:
                rivals = [self._rival_for(model, player) for model in rival_models]
                by_player.append(measure(player, rivals, seed))
            separations += list(np.transpose(by_player))
        return Assessment(np.array(separations), _accuracies(cohorts, blank))

    def accuracies(self, task: Task, count: int, seed: int) -> Floats:
        """The accuracies that `assess` gives when it is not thorough, without the cost of its fits."""
        blank, candidates = self.set_up(task, 1, seed)
        return _accuracies(self._simulate_cohorts(candidates, blank, count, seed), blank)

    def merit(self, assessment: Assessment) -> float:
        """What the search maximises, in nats: the mean separation of the weakest pair.

        For a parameter it is a harmonic mean. An estimate's variance goes as one over the separation, so a few players
        who are measured very well do not make up for others who are measured badly.
        """
        if self.parameter:
            # The added nat keeps one player with no separation from making the mean 0.
            return float(stats.hmean(1 + assessment.weakest.clip(min=0)) - 1)
        return float(assessment.weakest.mean())

    @cached_property
    def parameter_range(self) -> tuple[float, float]:
        """The lowest and highest value of the parameter in a large sample of players. Raises NeigError if they tie."""
        (candidate,) = self.candidates
        name = str(self.parameter)
        draws = self.source.vectors(candidate, _N_RANGE_DRAWS, seed=0)
        values = [candidate.learner.space.named(vector)[name] for vector, _ in draws]
        if min(values) == max(values):
            raise NeigError(f"Every player has the same {name}. Give it a range with {argument('ranges')}.")
        return min(values), max(values)

    def _simulate_cohorts(
        self, candidates: Sequence[Candidate], blank: Dataset, count: int, seed: int
    ) -> list[list[Player]]:
        """The players of each model that may be the true one. The first `count` of each are the ones to fit."""
        return [
            self.source.players(candidate, blank, seed, _PLAYED_PER_FITTED * count)
            for candidate in candidates
            if not candidate.stands_in_for
        ]

    def _rival_for(self, candidate: Candidate, player: Player) -> Candidate:
        """The rival to fit to this player: `candidate`, with any parameter to be measured fixed at a wrong value.

        That value lies half of the players' range from the true one, toward the middle of the range.
        """
        if self.parameter is None:
            return candidate
        low, high = self.parameter_range
        true_value = player.parameters[self.parameter]
        wrong_value = true_value + np.copysign((high - low) / 2, (low + high) / 2 - true_value)
        return candidate.with_overrides({self.parameter: float(wrong_value)})


def _find_parameter(candidates: Sequence[Candidate], key: str) -> tuple[Candidate, str]:
    """The one model that has the free parameter `key`, and the parameter's name without that of the model."""
    refuse_unused(candidates, [key])
    matches = [candidate for candidate in candidates if settings_for(candidate, [key])]
    candidate = matches[0]
    (name,) = settings_for(candidate, [key])
    if len(matches) > 1:
        raise NeigError(f"Several models have '{key}'. Say whose, as in {candidate.name}.{name}.")
    if name not in candidate.learner.space.free_names:
        raise NeigError(
            f"'{key}' is fixed, so there is nothing to measure. Add {argument(parameters={key: 'free'})}."
        )
    return candidate, name


def _separations(player: Player, rivals: Sequence[Candidate], seed: int) -> list[float]:
    """The player's maximum log-likelihood under their own model, less that under each rival."""
    true_fit = _fit(player.candidate, player, seed)
    return [true_fit.log_likelihood - _fit(rival, player, seed).log_likelihood for rival in rivals]


def _expected_separations(player: Player, rivals: Sequence[Candidate], seed: int) -> list[float]:
    """Quick estimates of `_separations`, without the luck of each choice, which is most of their noise.

    The Kullback–Leibler divergence of a fitted rival's choice probabilities from the true ones is summed over trials,
    and corrected for the number of parameters. On average, fitting a parameter raises a maximum by half a nat, and a
    fit's divergence by as much. So the true model gains half a nat for each of its own, and the rival a whole one.
    """
    trials = player.trials
    learner = player.candidate.learner
    true_probabilities = learner.trace(player.vector, trials).probabilities[trials.scored]
    separations = []
    for rival in rivals:
        vector = _fit(rival, player, seed, is_quick=True).vector
        rival_probabilities = rival.learner.trace(vector, trials).probabilities[trials.scored]
        divergence = np.nansum(
            rel_entr(true_probabilities, np.maximum(rival_probabilities, _MIN_PROBABILITY))
        )
        separations.append(float(divergence + learner.n_params / 2 - rival.learner.n_params))
    return separations


def _fit(model: Candidate, player: Player, seed: int, is_quick: bool = False) -> Maximum:
    likelihood = Likelihood(model.learner, player.trials)
    rng = generator(seed, player.name)
    if is_quick:
        return search(likelihood, rng, thorough=False, length=_QUICK_SEARCH_LENGTH)
    return search(likelihood, rng)


def _accuracies(cohorts: Sequence[Sequence[Player]], blank: Dataset) -> Floats:
    """The percentage of best choices, with shape (cohort, player). The players took `blank`'s schedules in turn."""
    best_by_schedule = list(best_on_offer(blank).values())
    accuracies = []
    for cohort in cohorts:
        plays = zip(cohort, cycle(best_by_schedule))
        accuracies.append([_percent_best(player.trials, best) for player, best in plays])
    return np.array(accuracies)


def _percent_best(trials: Trials, best: Ints) -> float:
    """A player's accuracy in percent, or 0 if no trial has a best option. `best` is that of the whole schedule."""
    reached = best if trials.played is None else best[trials.played]
    return 100 * float(np.nan_to_num(accuracy(trials, reached)))
