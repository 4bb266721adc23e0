"""How far simulated players' choices on a task favour the truth over a rival, in nats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, groupby, permutations
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import rel_entr

from analysis.behaviour.episodes import accuracy, best_on_offer
from analysis.comparison.finding import join
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import MIN_SCORED
from analysis.fitting.search.restarts import Maximum, search
from analysis.models.candidate import Candidate, addressed_to, refuse_unused
from analysis.models.selection import ready_for
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player, blank_cohort
from neig_common.arguments import argument
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator
from schedules.spec.task import Task

_HASTY = 0.25  # the length of the rival's search, while designs are only compared
# Without a floor, a rival with no lapses would pay without limit for a choice that was never made.
_LEAST_PROBABILITY = 1e-4
_PLAYED_PER_FITTED = 6  # accuracy needs no fit, and a design near its limit needs it exactly


class Assessment(NamedTuple):
    separations: Floats  # (pair, player)
    accuracies: Floats  # (true model, player), in percent; of more players

    @property
    def weakest(self) -> Floats:
        """Each player's separation, in the worst-separated pair."""
        found: Floats = self.separations[self.separations.mean(axis=1).argmin()]
        return found


@dataclass(frozen=True)
class Aim:
    """To tell models apart or, with a `parameter` of the only model, its true value from a wrong one."""

    candidates: Sequence[Candidate]
    source: PlayerSource
    parameter: str | None = None

    @classmethod
    def of(cls, candidates: Sequence[Candidate], source: PlayerSource, key: str | None) -> "Aim":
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
            refuse_unused(candidates, [key])
            candidate, *others = [own for own in candidates if addressed_to(own, [key])]
            (name,) = addressed_to(candidate, [key])
            if others:
                raise NeigError(f"Several models have '{key}'. Say whose, as in {candidate.name}.{name}.")
            if name not in candidate.learner.space.free_names:
                raise NeigError(
                    f"'{key}' is fixed, so there is nothing to measure. Add {argument(parameters={key: 'free'})}."
                )
            aim = cls([candidate], source, name)
        source.check([c for c in aim.candidates if not c.stands_in_for])
        return aim

    def __str__(self) -> str:
        names = [candidate.name for candidate in self.candidates]
        if self.parameter:
            return f"to measure {names[0]}'s {self.parameter}"
        return f"to tell {join(names)} apart"

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The true model and its rival. No design makes a model beat one that contains it."""
        if self.parameter:
            return [(0, 0)]
        return [
            (i, j)
            for (i, truth), (j, rival) in permutations(enumerate(self.candidates), 2)
            if not truth.stands_in_for and rival.is_rival_of(truth) and not rival.contains(truth)
        ]

    @property
    def nested(self) -> list[tuple[str, str]]:
        """Each model that contains another, and that other."""
        return [(a.name, b.name) for a, b in permutations(self.candidates, 2) if a.contains(b)]

    def on(self, task: Task, count: int, seed: int) -> tuple[Dataset, list[Candidate]]:
        """Schedules for `count` players, and the models set on their design."""
        blank = blank_cohort(task.model_copy(update={"training": None}), count, seed)  # no player is trained
        blank = ready_for(blank, self.candidates)
        return blank, [replace(own, design=blank.design) for own in self.candidates]

    def assess(self, task: Task, count: int, seed: int, thorough: bool) -> Assessment:
        """A seed gives the same players on every task.

        Unless `thorough`, the players share a schedule, and their separations are only estimated.
        """
        blank, candidates = self.on(task, count if thorough else 1, seed)
        cohorts = self._cohorts(candidates, blank, count, seed)
        if min(player.trials.n_scored for player in cohorts[0]) < MIN_SCORED:
            raise NeigError(f"fewer than {MIN_SCORED} trials offer a choice.")

        separations = []
        for true, rivals in groupby(self.pairs, key=lambda pair: pair[0]):
            models = [candidates[rival] for _, rival in rivals]
            measure = _separations if thorough else _expected_separations
            by_player = [
                measure(player, [self._rival(model, player) for model in models], seed)
                for player in cohorts[true][:count]
            ]
            separations += list(np.transpose(by_player))
        return Assessment(np.array(separations), _accuracies(cohorts, blank))

    def accuracies(self, task: Task, count: int, seed: int) -> Floats:
        """Those of an assessment that is not thorough, without its fits."""
        blank, candidates = self.on(task, 1, seed)
        return _accuracies(self._cohorts(candidates, blank, count, seed), blank)

    def merit(self, assessment: Assessment) -> float:
        """What the search maximises, in nats: the mean separation of the weakest pair.

        For a parameter it is a harmonic mean. An estimate's variance goes as one over the separation, so a few players
        who are measured very well do not make up for others who are measured badly.
        """
        if self.parameter:
            return float(stats.hmean(1 + assessment.weakest.clip(min=0)) - 1)
        return float(assessment.weakest.mean())

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The range that the players' values of the parameter come from."""
        (candidate,) = self.candidates
        name = str(self.parameter)
        players = self.source.vectors(candidate, 200, seed=0)
        values = [candidate.learner.space.named(vector)[name] for vector, _ in players]
        if min(values) == max(values):
            raise NeigError(f"Every player has the same {name}. Give it a range with {argument('ranges')}.")
        return min(values), max(values)

    def _cohorts(
        self, candidates: Sequence[Candidate], blank: Dataset, count: int, seed: int
    ) -> list[list[Player]]:
        """The players of each model that may be the true one. The first `count` are the ones to fit."""
        return [
            self.source.players(candidate, blank, seed, _PLAYED_PER_FITTED * count)
            for candidate in candidates
            if not candidate.stands_in_for
        ]

    def _rival(self, candidate: Candidate, player: Player) -> Candidate:
        """The wrong value lies half of the players' range from the true one, toward its middle."""
        if self.parameter is None:
            return candidate
        low, high = self.spread
        true = player.parameters[self.parameter]
        wrong = true + np.copysign((high - low) / 2, (low + high) / 2 - true)
        return candidate.with_overrides({self.parameter: float(wrong)})


def _separations(player: Player, rivals: Sequence[Candidate], seed: int) -> list[float]:
    """The player's maximum log-likelihood under their own model, less that under each rival."""
    own, *others = (_fit(model, player, seed).log_likelihood for model in (player.candidate, *rivals))
    return [own - other for other in others]


def _expected_separations(player: Player, rivals: Sequence[Candidate], seed: int) -> list[float]:
    """Quick estimates of `_separations`, without the luck of each choice, which is most of their noise.

    The divergence of a fitted rival's probabilities from the true ones is summed over trials. A maximum lies on average
    half a nat a parameter above the likelihood at the best values, and a fit's divergence as much above theirs.
    """
    trials = player.trials
    learner = player.candidate.learner
    truth = learner.trace(player.vector, trials).probabilities[trials.scored]
    separations = []
    for rival in rivals:
        vector = _fit(rival, player, seed, is_hasty=True).vector
        fitted = rival.learner.trace(vector, trials).probabilities[trials.scored]
        divergence = np.nansum(rel_entr(truth, np.maximum(fitted, _LEAST_PROBABILITY)))
        separations.append(float(divergence + learner.n_params / 2 - rival.learner.n_params))
    return separations


def _fit(model: Candidate, player: Player, seed: int, is_hasty: bool = False) -> Maximum:
    likelihood = Likelihood(model.learner, player.trials)
    rng = generator(seed, player.name)
    return search(likelihood, rng, thorough=False, length=_HASTY) if is_hasty else search(likelihood, rng)


def _accuracies(cohorts: Sequence[Sequence[Player]], blank: Dataset) -> Floats:
    schedules = list(best_on_offer(blank).values())
    return np.array(
        [[_percent_best(p.trials, best) for p, best in zip(cohort, cycle(schedules))] for cohort in cohorts]
    )


def _percent_best(trials: Trials, best: Ints) -> float:
    """A player's accuracy in percent, or 0 if no trial has a best option. `best` is that of the whole schedule."""
    reached = best if trials.played is None else best[trials.played]
    return 100 * float(np.nan_to_num(accuracy(trials, reached)))
