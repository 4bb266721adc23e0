"""One model's likelihood of some participants' answers."""

from collections.abc import Sequence

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.lane_memory import aligned_zeros
from analysis.engine.learner import Learner
from analysis.engine.packing import pack_answers, pack_games
from analysis.engine.response import BLOCK
from analysis.engine.scoring_loop import ScoringArrays, score_vectors
from neig_common.arrays import Floats, Ints

MIN_LOG_LIKELIHOOD = (
    -1e12
)  # stands for a likelihood that is 0 or no number, so that values can be sorted and subtracted
# The passes of this many blocks are kept, so a call of no more rows is cheap to repeat with other values of the
# response's parameters.
_CACHED_BLOCKS = 4


class Likelihood:
    """A model's log-likelihood of some participants' answers, in nats, as a function of its parameters.

    It is all that the search, the evidence and the chains know of a model. It keeps buffers, so it serves one thread.

    Parameters
    ----------
    learner
        The model, with its response and design.
    trials
        One participant's trials, or a sequence of several participants'.

    Attributes
    ----------
    learner
        As given.
    n_scored
        By participant, the number of trials that add to the likelihood.
    arrays
        The packed task, trials and cache, with which compiled code may call `score_vectors` itself.
    """

    def __init__(self, learner: Learner, trials: Trials | Sequence[Trials]) -> None:
        cohort = [trials] if isinstance(trials, Trials) else trials
        space = learner.space
        self.learner = learner
        games = pack_games(cohort, space, learner.response, learner.design, learner.model.columns)
        answers = pack_answers(cohort, space, learner.response, learner.design)
        self.n_scored: Ints = answers.bounds[:, -1] - answers.bounds[:, 0]

        read_places = np.flatnonzero(learner.is_read_by_pass)
        n_notes = learner.response.n_notes(learner.design)
        cached_notes = aligned_zeros(_CACHED_BLOCKS, self.n_scored.max(), n_notes, BLOCK)
        cached_keys = np.full((_CACHED_BLOCKS, BLOCK, 1 + len(read_places)), np.nan)  # NaN matches no vector
        cache = (cached_notes, read_places, cached_keys)
        self.arrays: ScoringArrays = (learner.task, tuple(games), (answers.facts, answers.bounds), cache)

    def __call__(self, vector: Floats) -> float:
        """Return the first participant's log-likelihood at one vector."""
        return float(self.many(vector[None])[0])

    def floored(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """Return the log-likelihoods that `many` does, with `MIN_LOG_LIKELIHOOD` for NaN and anything lower."""
        log_likelihoods: Floats = np.fmax(self.many(vectors, people), MIN_LOG_LIKELIHOOD)
        return log_likelihoods

    def at_probit(self, points: Floats, people: Ints | None = None) -> Floats:
        """Return the `floored` log-likelihoods at points on the probit scale, of shape (…, row, free parameter)."""
        return self.floored(self.learner.space.from_probit(points), people)

    def many(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """Return the log-likelihood at each vector.

        Parameters
        ----------
        vectors
            Shape (row, parameter), or (variant, row, parameter). Variants of a row cost little if they differ only
            in parameters that the learner's pass does not read.
        people
            Each row's participant, by position; by default the first. A participant's rows run fastest side by
            side, in multiples of `BLOCK`.

        Returns
        -------
        Log-likelihoods, in the shape of `vectors` without its last axis.
        """
        variants = np.ascontiguousarray(vectors, float).reshape(-1, *vectors.shape[-2:])
        if people is None:
            people = np.zeros(variants.shape[1], np.int64)
        if len(variants) > 1 and len(people) <= BLOCK // 2:
            # So few rows would leave most lanes empty, so the variants become rows.
            people = np.concatenate([people] * len(variants))
            variants = variants.reshape(1, len(people), -1)
        out = np.empty(len(variants) * len(people))
        self.learner.run_scoring(score_vectors, variants, people, self.arrays, out)
        return out.reshape(vectors.shape[:-1])
