"""How long episodes last, and how the symbols trade distributions between them."""

import numpy as np

from neig_common.arrays import Ints
from schedules.spec.phases import Phase

# Where ranks 0 (best), 1 and 2 go: the two assignments of each type of three-symbol reversal.
_MOVES = {1: ((2, 0, 1), (2, 1, 0)), 2: ((1, 0, 2), (1, 2, 0)), 3: ((0, 2, 1), (0, 2, 1))}


def draw_lengths(phase: Phase, rng: np.random.Generator) -> Ints:
    """Draw the number of trials in each episode of a phase: uniformly, then nudged at random to the exact total."""
    allowed = phase.lengths
    lengths: Ints = rng.choice(np.array(allowed), phase.n_episodes)
    while excess := int(lengths.sum()) - phase.n_trials:
        can_move = lengths > allowed[0] if excess > 0 else lengths < allowed[-1]
        moved = rng.permutation(np.flatnonzero(can_move))[: abs(excess) // allowed.step]
        lengths[moved] -= np.sign(excess) * allowed.step
    return lengths


def draw_ranks(n_symbols: int, n_episodes: int, training: bool, rng: np.random.Generator) -> Ints:
    """Draw each symbol's rank (0 is best) in each episode, with shape (episode, symbol).

    With three symbols, the types of reversal (see `reversal_type`) come as equally often as they can. A training has
    none of type 3.
    """
    types = rng.permutation([1, 2] if training else [1, 2, 3])
    ranks = [rng.permutation(n_symbols)]
    for kind in rng.permutation(np.resize(types, n_episodes - 1)):
        new_rank_of = _draw_move(n_symbols, int(kind), rng)
        ranks.append(new_rank_of[ranks[-1]])
    return np.array(ranks)


def reversal_type(before: Ints, after: Ints) -> int:
    """The type of a reversal among three symbols, from their ranks before and after it.

    It is 1 if the best symbol became the worst, 2 if it became the middle one, and 3 if it stayed the best.
    """
    return int(after.max() - after[before.argmin()]) + 1


def _draw_move(n_symbols: int, kind: int, rng: np.random.Generator) -> Ints:
    """Draw the new rank of each old rank at a reversal. Its type, `kind`, matters only with three symbols."""
    if n_symbols == 2:
        return np.array((1, 0))
    if n_symbols <= 3:
        return np.array(_MOVES[kind][rng.integers(2)])
    while True:  # any trade will do in which the best symbol changes
        move = rng.permutation(n_symbols)
        if move[0] != 0:
            return move
