"""What it takes to define a response: the part of a model that turns a learner's values into an answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import Trials
from analysis.engine.compile import Function
from analysis.engine.lanes import Lanes
from analysis.engine.model import no_reason
from analysis.engine.parameters import Parameter
from neig_common.arrays import Bools, Floats, Ints

BLOCK = 16  # parameter vectors that a response scores at once
BLOCK_LANES = Lanes(BLOCK)


class Offer(NamedTuple):
    """What a person has before them on one trial.

    Attributes
    ----------
    offered
        Shape (option,): whether each is on offer.
    last_choice
        The last choice in this game. It is MISSED before the first, and on a transfer trial.
    columns
        Shape (column, option): the trial's values in the columns that the response names.
    """

    offered: Bools
    last_choice: int
    columns: Floats


@dataclass(frozen=True)
class Response:
    """The rule by which a learner's values become a choice, and perhaps a reaction time.

    It has parameters of its own, and nothing else in the analysis knows what they mean.

    A likelihood takes two stages. In the learner's *pass* over the trials, the response *notes* what it needs
    of the learner. It then *scores* the answers from those notes. Vectors that differ only in parameters
    which the first stage never reads can so share one pass.

    Attributes
    ----------
    name
        What users and tables call it.
    description
        A sentence for a paper's methods.
    parameters(choice_rule, design)
        All its parameters, given those that the model states in its `choice_rule`, if any.
    columns(design)
        The names, in `Trials.by_option`, of what its steps find in `Offer.columns`.
    facts(trials, rows, design)
        Numbers that `note` and `score` need of the scored trials at these positions, with shape (row, fact).
    n_notes(design)
        How many numbers `note` writes.
    note(state, p, task, values, offer, facts, out)
        A step of the pass, on each scored trial, which is given that trial's facts and writes its notes in `out`.
    score(notes, facts, p) -> lanes
        The log-likelihood of trials that share their parameters. `notes` has shape (trial, note, BLOCK), and `p`
        holds the response's own parameters, in lanes. Read a note with `load_lanes(notes[t, i], BLOCK_LANES)`.
    probabilities(state, p, task, values, offer, out)
        A step that writes each option's probability of being chosen, to play a model or to show its workings.
        It must write a 0 for each option that is not on offer.
    draw(state, p, task, values, offer, rng) -> (choice, seconds)
        A step that plays one trial. A response has it if, and only if, it scores reaction times too.
    why_not(design)
        A reason why it does not apply, or None.
    nuisances
        Parameters that many published models do without, each with the value at which it has no effect.
    jumps
        Whether thresholds can make its probabilities jump, so that the search cannot follow gradients.
    """

    name: str
    description: str
    parameters: Callable[[Sequence[Parameter] | None, Design], Sequence[Parameter]]
    columns: Callable[[Design], Sequence[str]]
    facts: Callable[[Trials, Ints, Design], Floats]
    n_notes: Callable[[Design], int]
    note: Function
    score: Function
    probabilities: Function
    draw: Function | None = None
    why_not: Callable[[Design], str | None] = no_reason
    nuisances: tuple[tuple[str, float], ...] = ()
    jumps: bool = False

    @property
    def is_timed(self) -> bool:
        """Whether the response models reaction times as well as choices."""
        return self.draw is not None

    def scored(self, trials: Trials) -> Bools:
        """Return whether each trial adds to the likelihood. With reaction times, a late one does too."""
        if not self.is_timed:
            return trials.scored
        if trials.times is None:
            return np.full(len(trials), False)
        return ~np.isnan(trials.times)
