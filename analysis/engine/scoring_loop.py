"""The loop that scores parameter vectors, a block at a time, under any learner and any response.

For each block, the learner makes a *pass* over the participant's trials, in which the response writes its *notes*.
The response then scores the answers from those notes (see `Response`). The notes are cached, so the pass is skipped
for vectors that differ from the cached ones only in parameters that it does not read.

Within this module, `table` holds parameters with shape (cell, parameter, lane), `facts` are one participant's with
shape (scored trial, fact), `notes` has shape (scored trial, note, BLOCK), and `lent` is as in `lend_values`.
"""

from typing import Any

import numpy as np

from analysis.data.trials import MISSED
from analysis.engine.compile import Function, never_allocates, placeholder
from analysis.engine.lane_memory import as_record, store_lanes
from analysis.engine.packing import NOT_SCORED, PackedGames
from analysis.engine.parameters import Params
from analysis.engine.response import BLOCK, Offer
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import (
    HAS_TRANSFER,
    MAX_OPTIONS,
    N_COLUMNS,
    NUMBER,
    GameArrays,
    TaskArrays,
    drift,
    fill_table,
    learn,
    lend_values,
    local_array,
    observe,
    offer_on,
    parameters_on,
    retune_if_level_changed,
    seen_on,
    start,
    values,
    view_task,
)
from neig_common.arrays import Floats, Ints

note: Function = placeholder("note")
score: Function = placeholder("score")
RESPONSE_RECORD: Any = placeholder("response_record")
N_NOTES: int = placeholder("n_notes")
N_RESPONSE_PARAMETERS: int = placeholder("n_response_parameters")
WIDTH: int = placeholder("width")  # vectors that the learner runs at once: a block, or one

Answers = tuple[Floats, Ints]  # those of `PackedAnswers`
# The cache of the last few blocks' passes:
# - their notes, with shape (block, scored trial, note, lane);
# - the places in a vector that a pass reads;
# - their keys, with shape (block, lane, 1 + place read): the participant, and then the values at those places.
PassCache = tuple[Floats, Ints, Floats]
ScoringArrays = tuple[TaskArrays, GameArrays, Answers, PassCache]
_PERSON = 0  # in a key
_FIRST_VALUE = 1


def score_vectors(vectors: Floats, people: Ints, arrays: ScoringArrays, out: Floats) -> None:
    """Write the log-likelihood of each parameter vector into `out`.

    Parameters
    ----------
    vectors
        Shape (variant, row, parameter).
    people
        Each row's participant, by position.
    arrays
        `Likelihood.arrays`. The cache in it is updated.
    out
        Shape (variant × row,), with one variant after another.
    """
    task, game_arrays, answers, cache = arrays
    _, _, layout = task
    all_facts, answer_bounds = answers
    cached_notes, read_places, cached_keys = cache
    games = PackedGames(*game_arrays)
    learner_table = np.empty((len(layout), layout.shape[1], WIDTH), np.float64)
    response_table = np.empty((len(layout), N_RESPONSE_PARAMETERS, BLOCK), np.float64)
    columns = np.empty(N_COLUMNS, np.float64)
    totals = np.empty(BLOCK, np.float64)
    lent = np.empty((games.longest, MAX_OPTIONS))
    first = 0
    entry = 0  # of the cache
    while first < len(people):
        person = people[first]
        facts = all_facts[answer_bounds[person, 0] :]
        # A block is up to BLOCK consecutive rows of one participant.
        end = first + 1
        while end < min(first + BLOCK, len(people)) and people[end] == person:
            end += 1
        notes = cached_notes[entry]
        keys = cached_keys[entry]
        for variant in range(len(vectors)):
            block = vectors[variant][first:end]
            for lane in range(0, len(block), WIDTH):
                if _is_cached(block, person, read_places, lane, keys):
                    continue
                keys[lane, _PERSON] = np.nan  # so that half-written notes match nothing, if a step raises
                fill_table(block[lane:], layout, learner_table)
                for game in range(games.first_games[person], games.first_games[person + 1]):
                    view = view_task(task, games.sizes[game], columns)
                    if not HAS_TRANSFER or not games.is_transfer[game]:
                        state = start(parameters_on(learner_table, games, games.bounds[game], view), view)
                        _pass_over_game(state, learner_table, view, games, game, lent, facts, notes, lane)
                    else:  # the state is an earlier game's, which no response reads here
                        _pass_over_transfer(state, learner_table, view, games, game, lent, facts, notes, lane)
                _write_keys(block, person, read_places, lane, keys)
            fill_table(block, layout, response_table)
            _score_block(notes, answers, person, response_table, totals)
            for lane in range(len(block)):
                out[variant * len(people) + first + lane] = totals[lane]
        first = end
        # A long call would overwrite its own passes anyway, and one entry stays in the processor's cache.
        fits_in_cache = len(people) <= len(cached_notes) * BLOCK
        entry = (entry + 1) % len(cached_notes) if fits_in_cache else 0


@never_allocates
def _pass_over_game(
    state: Any,
    table: Floats,
    task: TaskView,
    games: PackedGames,
    game: int,
    lent: Floats,
    facts: Floats,
    notes: Floats,
    first_lane: int,
) -> None:
    """Run the learner through one game from `state`, and write its notes in the lanes from `first_lane` on."""
    option_values = local_array(MAX_OPTIONS, NUMBER)[: task.n_options]
    seen_options = local_array(MAX_OPTIONS, np.int64)
    seen_rewards = local_array(MAX_OPTIONS, np.float64)
    first = games.bounds[game]
    end = games.bounds[game + 1]
    loan = games.loan_bounds[game]
    last_choice = MISSED
    t: Any
    for t in range(np.uint64(first), np.uint64(end)):  # unsigned: no test for wrap-around
        signed_t: Any = np.int64(t)
        if HAS_TRANSFER:
            loan = lend_values(state, table, task, games, game, signed_t, loan, lent)
        p = parameters_on(table, games, t, task)
        retune_if_level_changed(state, p, task, games, signed_t, first)
        values(state, p, task, option_values)
        offer = offer_on(games, t, task, last_choice)
        _note_trial(state, p, task, option_values, offer, games.slots[t], facts, notes, first_lane)
        choice = games.choices[t]
        if choice != MISSED:
            last_choice = choice
            seen = seen_on(games, t, choice, games.rewards[t], seen_options, seen_rewards)
            if seen.n:
                learn(state, p, task, choice, games.rewards[t])
            observe(state, p, task, choice, seen)
        drift(state, p, task)
    if HAS_TRANSFER:
        lend_values(state, table, task, games, game, end, loan, lent)


@never_allocates
def _pass_over_transfer(
    state: Any,
    table: Floats,
    task: TaskView,
    games: PackedGames,
    game: int,
    lent: Floats,
    facts: Floats,
    notes: Floats,
    first_lane: int,
) -> None:
    """Write the notes of a game of transfer trials, from the values that its options' homes have lent."""
    for t in range(games.bounds[game], games.bounds[game + 1]):
        p = parameters_on(table, games, t, task)
        option_values = lent[t % len(lent), : task.n_options]
        offer = offer_on(games, t, task, MISSED)
        _note_trial(state, p, task, option_values, offer, games.slots[t], facts, notes, first_lane)


def _note_trial(
    state: Any,
    p: Params,
    task: TaskView,
    option_values: Floats,
    offer: Offer,
    slot: int,
    facts: Floats,
    notes: Floats,
    first_lane: int,
) -> None:
    """Have the response note one trial, if it is scored. `slot` is its row in `facts` and `notes`."""
    if slot != NOT_SCORED:
        trial_notes = local_array(N_NOTES, NUMBER)
        note(state, p, task, option_values, offer, facts[np.uint64(slot)], trial_notes)
        for j in range(N_NOTES):
            store_lanes(notes[np.uint64(slot), j], first_lane, trial_notes[j])


@never_allocates
def _score_block(notes: Floats, answers: Answers, person: int, table: Floats, totals: Floats) -> None:
    """Write one participant's log-likelihood in each lane into `totals`, summed over the cells."""
    facts, bounds = answers
    offset = bounds[person, 0]
    total = 0.0
    for cell in range(len(table)):
        first = bounds[person, cell]
        end = bounds[person, cell + 1]
        total += score(notes[first - offset :], facts[first:end], as_record(table[cell], RESPONSE_RECORD))
    store_lanes(totals, 0, total)


@never_allocates
def _is_cached(block: Floats, person: int, read_places: Ints, first_lane: int, keys: Floats) -> bool:
    """Return whether the notes already hold the pass of the WIDTH vectors of `block` from `first_lane` on."""
    for lane in range(first_lane, min(first_lane + WIDTH, len(block))):
        if keys[lane, _PERSON] != person:
            return False
        for j in range(len(read_places)):
            if keys[lane, _FIRST_VALUE + j] != block[lane, read_places[j]]:
                return False
    return True


@never_allocates
def _write_keys(block: Floats, person: int, read_places: Ints, first_lane: int, keys: Floats) -> None:
    """Record whose pass the WIDTH lanes from `first_lane` on hold. Spare lanes repeat the last vector."""
    for lane in range(first_lane, first_lane + WIDTH):
        keys[lane, _PERSON] = person
        for j in range(len(read_places)):
            keys[lane, _FIRST_VALUE + j] = block[min(lane, len(block) - 1), read_places[j]]
