"""The chance that a study names the true model, by its numbers of participants and trials.

Fitting is the costly part, so one pool of players is fitted for each model and length, and studies are
drawn from that pool with replacement. Each study estimates its own populations, from the pool's stored draws.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparison.ranking import Criterion
from analysis.comparison.statistics import wilson_interval
from analysis.comparison.verdict import Verdict, judge
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP, MIN_SCORED, Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.population.evidence.cross_validation import (
    FINE,
    N_FOLDS,
    cohort_evidence,
    improve_folds,
    merge_populations,
    score_folds,
)
from analysis.fitting.population.evidence.draws import Population
from analysis.fitting.population.evidence.em import CohortDraws
from analysis.models.candidate import Candidate, nesting_matrix
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator

TARGET_POWER = 0.8  # the power that is conventionally taken as sufficient
MAX_PARTICIPANTS = 2_000

# The interval of the power comes from a bootstrap of the pool.
_N_REDRAWN_POOLS = 60
_STUDIES_PER_POOL = 50
_Z_95 = 1.96  # the half-width of a 95% interval, in standard errors

_N_EXACT_STUDIES = 150  # the number of studies where each estimates its own populations, which is slow
# A study of up to this size updates its populations twice, and a larger one once. That comes within 0.2 nats a person
# of computing the study's evidence afresh. More rounds would follow the stored draws' noise.
_SMALL_STUDY = 20
_N_STORED_DRAWS = 192  # for each player and model
_SD_WIDENING = (
    1.3  # draws are stored for a population this much wider than the pool's, since a study's will differ
)

# Takes a study's players, as positions in the pool. Returns 1 if the study finds the truth, −1 if it reaches a wrong
# conclusion, and 0 if it reaches none.
Outcome = Callable[[Ints], int]


class StoredEvidence(NamedTuple):
    """One model's evidence for a pool of players, with what it takes to recompute that for a study drawn from them.

    Attributes
    ----------
    log_evidence, error
        Each player's evidence within the whole pool, and its Monte Carlo error, in nats.
    population
        The pool's population, from which a study's estimate of its own starts.
    cohort
        A few draws of each player's parameters, spread widely enough to serve a small study's population.
    """

    log_evidence: Floats
    error: Floats
    population: Population
    cohort: CohortDraws


class Pool(NamedTuple):
    """How well each model fits the players of one true model, at one length of session.

    Attributes
    ----------
    true_model
        The position of the true model among those compared.
    by_bic
        The log evidence as BIC approximates it, −BIC / 2, with shape (player, model).
    evidence
        Each model's held-out evidence. Empty if the criterion is BIC.
    contains
        A square matrix, true where the row's model contains the column's.
    """

    true_model: int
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
    """Estimate the chance that a study names the true model and separates it from every rival.

    Parameters
    ----------
    candidates
        The models. Each is the true one in turn, unless it only stands in for another.
    blank
        The trials to play.
    pool_size
        The number of players to simulate and fit for each true model.
    source
        Where the players' parameters come from.
    fitter
        Makes the fits, and holds the seed and the workers.
    participants
        The sizes of study to try.
    lengths
        The numbers of trials to try. A shorter study takes each player's first trials.
    criterion
        What the models are compared by. A study too small to estimate a population always uses BIC.

    Returns
    -------
    DataFrame
        A row for each `true_model`, number of `trials` and number of `participants`. It gives the `power`, its 95%
        interval from `low` to `high`, and the chance of naming a `wrong` model.
    """
    if len(candidates) < 2:
        raise NeigError(
            f"Power needs rivals: give at least two {argument('models')}, or a {argument('change')} to detect."
        )
    check_sizes(blank, participants, lengths)
    true_models = [candidate for candidate in candidates if not candidate.stands_in_for]
    source.check(true_models)
    seed = fitter.settings.seed
    # BIC needs true maxima. The evidence only starts from them.
    needs_maxima = criterion != "evidence" or min(participants) < MIN_GROUP
    fitter = replace(fitter, settings=replace(fitter.settings, thorough=needs_maxima))

    cells: list[_Cell] = []
    for truth in true_models:
        players = source.players(truth, blank, seed, pool_size)
        cells += _fit_cells(truth, candidates, players, lengths, fitter)
    pools = _make_pools(cells, criterion, fitter)

    rows = []
    jobs = []
    for cell, pool in zip(cells, pools, strict=True):
        for n_participants in participants:
            rows.append(
                {"true_model": cell.truth.name, "trials": cell.length, "participants": n_participants}
            )
            rng = generator(seed, "power", cell.truth.name, cell.length, n_participants)
            jobs.append((pool, n_participants, rng))
    powers = fitter.workers.map(model_selection_power, jobs, "Drawing studies")
    return pd.DataFrame(row | power for row, power in zip(rows, powers, strict=True))


def check_sizes(blank: Dataset, participants: Sequence[int], lengths: Sequence[int]) -> None:
    """Raise NeigError if a study has too many participants, too few trials for a fit, or more than `blank` has."""
    if max(participants) > MAX_PARTICIPANTS:
        raise NeigError(f"The limit is {MAX_PARTICIPANTS:,} participants in a study.")
    longest = full_length(blank)
    if min(lengths) < MIN_SCORED or max(lengths) > longest:
        raise NeigError(
            f"{argument('trials')} must lie from {MIN_SCORED} to this design's {longest}. For more, edit a "
            "copy of the task."
        )


def full_length(blank: Dataset) -> int:
    """The largest number of trials that any participant of `blank` has."""
    return max(map(len, blank.trials.values()))


def participants_needed(table: pd.DataFrame) -> dict[int, int | None]:
    """The number of participants needed for each number of trials, from a table such as `power_table` returns.

    It is the smallest size tried at which, and above which, the power is sufficient for every true model. It is None
    if even the largest size falls short.
    """
    n_needed = {}
    for n_trials, rows in table.groupby("trials"):
        lowest_power = rows.groupby("participants")["power"].min()
        lowest_from_here_up = lowest_power[::-1].cummin()
        sufficient_sizes = lowest_from_here_up.index[lowest_from_here_up >= TARGET_POWER]
        n_needed[int(n_trials)] = int(sufficient_sizes.min()) if len(sufficient_sizes) else None
    return n_needed


def model_selection_power(pool: Pool, n: int, rng: np.random.Generator) -> dict[str, float]:
    """The chance that a study of `n` of the pool's players names the true model, as `resampled_power` returns it."""
    if not pool.evidence or n < MIN_GROUP:
        return resampled_power(partial(_outcome_by_scores, pool, pool.by_bic), len(pool.by_bic), n, rng)
    # How far another pool would move the answer is judged with the pool's own populations, which is quick.
    log_evidence = np.column_stack([stored.log_evidence for stored in pool.evidence])
    quick = partial(_outcome_by_scores, pool, log_evidence)
    exact = partial(_outcome_with_new_populations, pool)
    return resampled_power(quick, len(log_evidence), n, rng, exact)


def resampled_power(
    outcome: Outcome, pool_size: int, n: int, rng: np.random.Generator, exact: Outcome | None = None
) -> dict[str, float]:
    """Estimate power by drawing studies from a pool of players, with replacement.

    Parameters
    ----------
    outcome
        Judges one study. It is called thousands of times.
    pool_size
        The number of players in the pool.
    n
        The number of players in a study.
    rng
        Draws the studies.
    exact
        A slower and better judge. If it is given, it estimates the power, and `outcome` serves only the interval.

    Returns
    -------
    dict
        The "power", its 95% interval from "low" to "high", and the chance of a "wrong" conclusion. The interval allows
        for the limited numbers of both the studies and the pool's players.
    """
    whole_pool = np.arange(pool_size)
    n_studies = _N_EXACT_STUDIES if exact else _N_REDRAWN_POOLS * _STUDIES_PER_POOL
    outcomes = _draw_outcomes(exact or outcome, whole_pool, n, n_studies, rng)
    power = float((outcomes > 0).mean())
    wrong = float((outcomes < 0).mean())

    margin = 0.0
    if 0 < power < 1:
        pool_variance = _variance_between_pools(outcome, whole_pool, n, rng)
        margin = _Z_95 * np.sqrt(pool_variance + power * (1 - power) / n_studies)
    bootstrap_interval = np.clip([power - margin, power + margin], 0, 1)
    # Where every study agrees, the pool's size still limits what is known.
    ends = [*bootstrap_interval, *wilson_interval(power * pool_size, pool_size)]
    return {"power": power, "low": min(ends), "high": max(ends), "wrong": wrong}


def _draw_outcomes(outcome: Outcome, players: Ints, n: int, n_studies: int, rng: np.random.Generator) -> Ints:
    """The outcomes of `n_studies` studies, each of `n` of these players."""
    studies = rng.choice(players, (n_studies, n))
    return np.array([outcome(study) for study in studies])


def _variance_between_pools(outcome: Outcome, whole_pool: Ints, n: int, rng: np.random.Generator) -> float:
    """The variance of the power over bootstrapped pools, less the part that is due to drawing few studies from each."""
    powers = np.empty(_N_REDRAWN_POOLS)
    for k in range(_N_REDRAWN_POOLS):
        redrawn_pool = rng.choice(whole_pool, len(whole_pool))
        outcomes = _draw_outcomes(outcome, redrawn_pool, n, _STUDIES_PER_POOL, rng)
        powers[k] = (outcomes > 0).mean()
    binomial_variance = np.mean(powers * (1 - powers)) / (_STUDIES_PER_POOL - 1)
    return max(float(powers.var() - binomial_variance), 0)


def _outcome_by_scores(pool: Pool, scores: Floats, study: Ints) -> int:
    """A study's outcome by fixed `scores`, which are the whole pool's log evidence, with shape (player, model)."""
    return _outcome_of(judge(scores[study], None, pool.contains), pool.true_model)


def _outcome_with_new_populations(pool: Pool, study: Ints) -> int:
    """A study's outcome by held-out evidence, under populations that are estimated from its own players."""
    # A player who was drawn twice falls in one fold, and so is left out twice.
    _, player_numbers = np.unique(study, return_inverse=True)
    folds = player_numbers % N_FOLDS
    n_rounds = 2 if len(study) <= _SMALL_STUDY else 1
    scores = []
    for stored in pool.evidence:
        populations = [stored.population] * (folds.max() + 1)
        for _ in range(n_rounds):
            populations = improve_folds(stored.cohort, populations, study, folds)
        scores.append(score_folds(stored.cohort, populations, study, folds))
    errors = [stored.error[study] for stored in pool.evidence]
    verdict = judge(np.column_stack(scores), np.column_stack(errors), pool.contains)
    return _outcome_of(verdict, pool.true_model)


def _outcome_of(verdict: Verdict, true_model: int) -> int:
    if verdict.not_separated:
        return 0
    return 1 if verdict.winner == true_model else -1


class _Cell(NamedTuple):
    """One true model's players at one length of session, with the fits of that model and its rivals."""

    truth: Candidate
    length: int
    compared: list[Candidate]
    cohort: list[Trials]
    fits: pd.DataFrame

    def estimates(self, candidate: Candidate) -> Floats:
        """One model's fitted vectors, with shape (player, parameter)."""
        return np.array(list(vectors_by_participant(self.fits, candidate).values()))

    def pool(self, evidence: list[StoredEvidence]) -> Pool:
        """The pool of these players, given the `evidence` of each model compared."""
        names = [candidate.name for candidate in self.compared]
        bic = np.column_stack([self.fits["bic"][self.fits["model"] == name] for name in names])
        return Pool(names.index(self.truth.name), -bic / 2, evidence, nesting_matrix(self.compared))


def _fit_cells(
    truth: Candidate,
    candidates: Sequence[Candidate],
    players: Sequence[Player],
    lengths: Sequence[int],
    fitter: Fitter,
) -> Iterator[_Cell]:
    """Fit the true model and its rivals to its players, once for each length."""
    compared = [candidate for candidate in candidates if candidate is truth or candidate.is_rival_of(truth)]
    for length in lengths:
        cohort = {player.name: player.trials.first(length) for player in players}
        fits = fitter.fit(cohort, compared, f"Fitting {truth.name}, {length} trials").table
        usable = [cohort[name] for name in fits["participant"].unique()]
        yield _Cell(truth, length, compared, usable, fits)


def _make_pools(cells: Sequence[_Cell], criterion: Criterion, fitter: Fitter) -> list[Pool]:
    """A pool for each cell. If the criterion needs the evidence, that of all cells is computed in parallel."""
    jobs = []
    if criterion == "evidence":
        for cell in cells:
            for candidate in cell.compared:
                jobs.append((candidate, cell.cohort, cell.estimates(candidate), fitter.settings.seed))
    evidence = iter(fitter.workers.map(_stored_evidence, jobs, "Weighing evidence"))
    pools = []
    for cell in cells:
        cell_evidence = list(islice(evidence, len(cell.compared)))
        pools.append(cell.pool(cell_evidence))
    return pools


def _stored_evidence(
    candidate: Candidate, cohort: Sequence[Trials], estimates: Floats, seed: int
) -> StoredEvidence:
    """Compute one model's evidence for a pool, and keep a few of each player's draws."""
    evidence = cohort_evidence(candidate, cohort, estimates, FINE, (seed,))
    population = merge_populations(evidence.populations)
    widened = Population(population.means, _SD_WIDENING * population.sds)
    rng = generator(seed, "thinning")
    thinned = [draws.thinned(widened, _N_STORED_DRAWS, rng) for draws in evidence.draws]
    return StoredEvidence(evidence.log_evidence, evidence.error, population, CohortDraws.of(thinned))
