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

LOWEST = -1e12  # stands for a likelihood that is 0 or no number, so that values can be sorted and subtracted
_REMEMBERED_BLOCKS = 4  # so a call of no more rows may be repeated with other responses, at little cost


class Likelihood:
    """All that the search, the evidence and the chains know of a model. It keeps buffers, so it serves one thread."""

    def __init__(self, learner: Learner, trials: Trials | Sequence[Trials]) -> None:
        cohort = [trials] if isinstance(trials, Trials) else trials
        space = learner.space
        self.learner = learner
        games = pack_games(cohort, space, learner.response, learner.design, learner.model.columns)
        answers = pack_answers(cohort, space, learner.response, learner.design)
        self.n_scored: Ints = answers.bounds[:, -1] - answers.bounds[:, 0]  # by participant
        read = np.flatnonzero(learner.is_read_by_pass)
        notes = aligned_zeros(
            _REMEMBERED_BLOCKS, self.n_scored.max(), learner.response.n_notes(learner.design), BLOCK
        )
        memory = (notes, read, np.full((_REMEMBERED_BLOCKS, BLOCK, 1 + len(read)), np.nan))
        # Compiled code may call `score_vectors` with these itself.
        self.arrays: ScoringArrays = (learner.task, tuple(games), (answers.facts, answers.bounds), memory)

    def __call__(self, vector: Floats) -> float:
        """The first participant's log-likelihood at one vector."""
        return float(self.many(vector[None])[0])

    def floored(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """As `many`, but never under `LOWEST`, and never NaN."""
        log_likelihoods: Floats = np.fmax(self.many(vectors, people), LOWEST)
        return log_likelihoods

    def at_probit(self, points: Floats, people: Ints | None = None) -> Floats:
        """As `floored`, for the free parameters on the probit scale, where a population is normal."""
        return self.floored(self.learner.space.from_probit(points), people)

    def many(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """The log-likelihood at each vector.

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
        The shape of `vectors` without its last axis.
        """
        variants = np.ascontiguousarray(vectors, float).reshape(-1, *vectors.shape[-2:])
        people = np.zeros(variants.shape[1], np.int64) if people is None else people
        if len(variants) > 1 and len(people) <= BLOCK // 2:  # so few rows would leave most lanes empty
            people = np.concatenate([people] * len(variants))
            variants = variants.reshape(1, len(people), -1)
        out = np.empty(len(variants) * len(people))
        self.learner.run_scoring(score_vectors, variants, people, self.arrays, out)
        return out.reshape(vectors.shape[:-1])
