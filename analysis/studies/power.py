"""The chance that a study names the true model, by its numbers of participants and trials.

Fitting is the costly part, so one pool of players is fitted for each model and length, and studies are
drawn from that pool with replacement. Each study estimates its own populations, from the pool's stored draws.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparison.ranking import Criterion
from analysis.comparison.statistics import wilson_interval
from analysis.comparison.verdict import judge
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP, MIN_SCORED, Fitter
from analysis.fitting.estimates import estimates_of
from analysis.fitting.population.evidence.cohort import (
    FINE,
    N_FOLDS,
    cohort_evidence,
    covering,
    improve_folds,
    score_folds,
)
from analysis.fitting.population.evidence.draws import Population
from analysis.fitting.population.evidence.em import Cohort
from analysis.models.candidate import Candidate, nesting
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator

ENOUGH = 0.8
MAX_COHORT = 2_000
_POOLS, _STUDIES = 60, 50  # redrawn pools, and studies from each
_REWEIGHED_STUDIES = 150  # each of which estimates its populations
# A study of up to this size moves its populations twice, and a larger one once. That comes within 0.2 nats a person
# of weighing the study afresh. More rounds would follow the stored draws' noise.
_SMALL_STUDY = 20
_KEPT_DRAWS = 192
_WIDENING = 1.3  # of the population for which they are kept

Outcome = Callable[
    [Ints], int
]  # from a study's players, to 1 if it finds the truth, −1 if it errs, or else 0


class StoredEvidence(NamedTuple):
    """One model's, for a pool of players."""

    log_evidence: Floats
    error: Floats
    population: Population
    cohort: Cohort  # a few draws for each player, spread widely enough to serve a small study's population


class Pool(NamedTuple):
    """One true model's players at one length. Arrays have a column for each model."""

    true: int
    by_bic: Floats
    evidence: list[StoredEvidence]
    contains: Bools


def power_table(
    candidates: Sequence[Candidate],
    blank: Dataset,
    pool_size: int,
    source: PlayerSource,
    fitter: Fitter,
    participants: Sequence[int],
    lengths: Sequence[int],
    criterion: Criterion = "evidence",
) -> pd.DataFrame:
    """A shorter study is the beginning of the sessions."""
    if len(candidates) < 2:
        raise NeigError(
            f"Power needs rivals: give at least two {argument('models')}, or a {argument('change')} to detect."
        )
    check_sizes(blank, participants, lengths)
    source.check([c for c in candidates if not c.stands_in_for])
    seed = fitter.settings.seed
    # BIC needs true maxima. The evidence only starts from them.
    needs_maxima = criterion != "evidence" or min(participants) < MIN_GROUP
    fitter = replace(fitter, settings=replace(fitter.settings, thorough=needs_maxima))
    cells = [
        cell
        for truth in candidates
        if not truth.stands_in_for
        for cell in _fitted_cells(
            truth, candidates, source.players(truth, blank, seed, pool_size), lengths, fitter
        )
    ]
    wanted = [(cell, c) for cell in cells for c in cell.compared if criterion == "evidence"]
    arguments = [(c, cell.cohort, cell.estimates(c), seed) for cell, c in wanted]
    evidence = iter(fitter.workers.map(_stored_evidence, arguments, "Weighing evidence"))

    rows = []
    jobs = []
    for cell in cells:
        pool = cell.pool(list(islice(evidence, len(cell.compared))))
        for n in participants:
            rows.append({"true_model": cell.truth.name, "trials": cell.length, "participants": n})
            jobs.append((pool, n, generator(seed, "power", cell.truth.name, cell.length, n)))
    found = fitter.workers.map(naming_power, jobs, "Drawing studies")
    return pd.DataFrame(row | power for row, power in zip(rows, found, strict=True))


class _Cell(NamedTuple):
    """One true model's players at one length, fitted by that model and its rivals."""

    truth: Candidate
    length: int
    compared: list[Candidate]
    cohort: list[Trials]
    fits: pd.DataFrame

    def estimates(self, candidate: Candidate) -> Floats:
        return np.array(list(estimates_of(self.fits, candidate).values()))

    def pool(self, evidence: list[StoredEvidence]) -> Pool:
        names = [candidate.name for candidate in self.compared]
        bic = np.column_stack([self.fits["bic"][self.fits["model"] == name] for name in names])
        return Pool(names.index(self.truth.name), -bic / 2, evidence, nesting(self.compared))


def _fitted_cells(
    truth: Candidate,
    candidates: Sequence[Candidate],
    players: Sequence[Player],
    lengths: Sequence[int],
    fitter: Fitter,
) -> Iterator[_Cell]:
    compared = [c for c in candidates if c is truth or c.is_rival_of(truth)]
    for length in lengths:
        cohort = {player.name: player.trials.first(length) for player in players}
        fits = fitter.fit(cohort, compared, f"Fitting {truth.name}, {length} trials").table
        yield _Cell(truth, length, compared, [cohort[name] for name in fits["participant"].unique()], fits)


def check_sizes(blank: Dataset, participants: Sequence[int], lengths: Sequence[int]) -> None:
    if max(participants) > MAX_COHORT:
        raise NeigError(f"The limit is {MAX_COHORT:,} participants in a study.")
    if min(lengths) < MIN_SCORED or max(lengths) > (longest := full_length(blank)):
        raise NeigError(
            f"{argument('trials')} must lie from {MIN_SCORED} to this design's {longest}. For more, edit a "
            "copy of the task."
        )


def full_length(blank: Dataset) -> int:
    return max(map(len, blank.trials.values()))


def needed(table: pd.DataFrame) -> dict[int, int | None]:
    """For each length, the smallest cohort tried from which power stays sufficient for every true model."""
    found = {}
    for trials, rows in table.groupby("trials"):
        worst = rows.groupby("participants")["power"].min()[::-1].cummin()
        found[int(trials)] = int(worst.index[worst >= ENOUGH].min()) if (worst >= ENOUGH).any() else None
    return found


def naming_power(pool: Pool, n: int, rng: np.random.Generator) -> dict[str, float]:
    def outcome(scores: Floats, errors: Floats | None = None) -> int:
        verdict = judge(scores, errors, pool.contains)
        return 0 if verdict.not_separated else 1 if verdict.winner == pool.true else -1

    def reweighed(study: Ints) -> int:
        folds = np.unique(study, return_inverse=True)[1] % N_FOLDS  # a player drawn twice is left out twice
        scores = []
        for own in pool.evidence:
            by_fold = [own.population] * (folds.max() + 1)
            for _ in range(2 if len(study) <= _SMALL_STUDY else 1):
                by_fold = improve_folds(own.cohort, by_fold, study, folds)
            scores.append(score_folds(own.cohort, by_fold, study, folds))
        return outcome(np.column_stack(scores), np.column_stack([own.error[study] for own in pool.evidence]))

    if not pool.evidence or n < MIN_GROUP:
        return resampled_power(lambda study: outcome(pool.by_bic[study]), len(pool.by_bic), n, rng)
    # How far another pool would move the answer is judged with the pool's own populations, which is quick.
    fixed = np.column_stack([own.log_evidence for own in pool.evidence])
    return resampled_power(lambda study: outcome(fixed[study]), len(fixed), n, rng, reweighed)


def resampled_power(
    outcome: Outcome, pool_size: int, n: int, rng: np.random.Generator, exact: Outcome | None = None
) -> dict[str, float]:
    """The power with its 95% interval, and the chance of the wrong answer. A slow `exact` outcome gives the centre."""

    def shares(own: Outcome, pool: Ints, n_studies: int) -> tuple[float, float]:
        found = np.array([own(study) for study in rng.choice(pool, (n_studies, n))])
        return float((found > 0).mean()), float((found < 0).mean())

    everyone = np.arange(pool_size)
    n_studies = _REWEIGHED_STUDIES if exact else _POOLS * _STUDIES
    power, wrong = shares(exact or outcome, everyone, n_studies)
    margin = 0.0
    if 0 < power < 1:
        redrawn = np.array(
            [shares(outcome, rng.choice(everyone, pool_size), _STUDIES)[0] for _ in range(_POOLS)]
        )
        between_pools = max(redrawn.var() - np.mean(redrawn * (1 - redrawn)) / (_STUDIES - 1), 0)
        margin = 1.96 * np.sqrt(between_pools + power * (1 - power) / n_studies)
    # Where every study agrees, the pool's size still limits what is known.
    ends = [*np.clip([power - margin, power + margin], 0, 1), *wilson_interval(power * pool_size, pool_size)]
    return {"power": power, "low": min(ends), "high": max(ends), "wrong": wrong}


def _stored_evidence(
    candidate: Candidate, cohort: Sequence[Trials], estimates: Floats, seed: int
) -> StoredEvidence:
    found = cohort_evidence(candidate, cohort, estimates, FINE, (seed,))
    population = covering(found.populations)
    wide = Population(population.means, _WIDENING * population.sds)
    rng = generator(seed, "thinning")
    draws = [own.thinned(wide, _KEPT_DRAWS, rng) for own in found.draws]
    return StoredEvidence(found.log_evidence, found.error, population, Cohort.of(draws))
