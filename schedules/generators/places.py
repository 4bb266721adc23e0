"""Where the symbols sit on each trial."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from schedules.generators.common import Check
from schedules.spec.task import Task

Arrangement = tuple[int, ...]  # each symbol's position, counted from the left
_SQUARES_IN_A_PIECE = 6  # Latin squares, so each symbol visits each place this often in a piece


def draw_named_places(
    task: Task, n_symbols: int, lengths: Sequence[int], rng: np.random.Generator, in_pieces: bool
) -> NDArray[np.str_]:
    """Draw the name of each symbol's place on each trial, with shape (trial, symbol).

    Places are balanced within each episode, and no arrangement has a long run. With the task's `fixed_places`, the
    symbols stand in their order.

    Parameters
    ----------
    task
        The task, which gives the places and the longest run.
    n_symbols
        The number of symbols in the set.
    lengths
        The number of trials in each episode.
    rng
        The source of random numbers.
    in_pieces
        Whether to balance short pieces of each episode, which suits episodes that are very long or may end early.
        With more than three symbols, that is always done.
    """
    # A set with fewer symbols than there are keys spreads over the places.
    positions = np.linspace(0, len(task.places) - 1, n_symbols).round().astype(int)
    places = np.array(task.places)[positions]
    if task.fixed_places:
        return np.tile(places, (sum(lengths), 1))
    if n_symbols == 1:
        return np.resize(task.places, (sum(lengths), 1))
    if in_pieces or n_symbols > 3:
        lengths = _cut_into_pieces(lengths, _SQUARES_IN_A_PIECE * n_symbols)
    arrangements = _draw_arrangements(n_symbols, lengths, task.controls.longest_run, rng)
    return np.asarray(places[np.array(arrangements)])


def check_places(task: Task, places: NDArray[np.str_], lengths: Sequence[int]) -> Iterator[Check]:
    """Check that places are balanced in each episode and have no long run, or else that fixed places stay fixed.

    `places` has shape (trial, symbol), and `lengths` holds the number of trials in each episode.
    """
    if task.fixed_places:
        moved = int((places != places[0]).any(axis=1).sum())
        yield Check("Each symbol keeps its place", not moved, f"{moved} trials differ from the first")
        return
    visits = places[:, :, None] == np.unique(places)
    episode_starts = np.cumsum([0, *lengths[:-1]])
    counts = np.add.reduceat(visits.astype(int), episode_starts)  # (episode, symbol, place)
    imbalance = np.ptp(counts, axis=2).max(axis=1)
    allowed = np.array(lengths) % 2 if places.shape[1] == 2 else 1
    yield Check(
        "Each symbol visits the places equally in each episode",
        bool((imbalance <= allowed).all()),
        f"counts differ by at most {imbalance.max()}",
    )
    run = max(len(list(same)) for _, same in groupby(places.tolist()))
    limit = task.controls.longest_run
    yield Check(f"An arrangement comes at most {limit} times in a row", run <= limit, f"longest run {run}")


def _cut_into_pieces(lengths: Sequence[int], piece_length: int) -> list[int]:
    """The lengths that result from cutting each one into pieces of `piece_length` and a remainder."""
    pieces = []
    for length in lengths:
        pieces += [min(piece_length, length - start) for start in range(0, length, piece_length)]
    return pieces


def _draw_arrangements(
    n_symbols: int, lengths: Sequence[int], longest_run: int, rng: np.random.Generator
) -> list[Arrangement]:
    """Draw each trial's arrangement, with none more than `longest_run` times in a row.

    Each length gets a balanced stock of arrangements. They are drawn from it without replacement, passing over any
    after which the rest of the stock could not avoid too long a run.
    """
    order: list[Arrangement] = []
    run = 0

    def next_runs(stock: dict[Arrangement, int]) -> dict[Arrangement, int]:
        """The arrangements that may come next, with the run that each would make."""
        last = order[-1] if order else None
        runs = {}
        for arrangement, count in stock.items():
            new_run = run + 1 if arrangement == last else 1
            if count and _can_finish(stock, arrangement, new_run, longest_run):
                runs[arrangement] = new_run
        return runs

    for length in lengths:
        # With an odd length, the arrangement that has a trial to spare may be the one that cannot go on.
        stock = Counter(_latin_rows(n_symbols, int(length), rng))
        while not next_runs(stock):
            stock = Counter(_latin_rows(n_symbols, int(length), rng))
        for _ in range(length):
            runs = next_runs(stock)
            cumulative_counts = list(accumulate(stock[arrangement] for arrangement in runs))
            index = bisect_right(cumulative_counts, rng.integers(cumulative_counts[-1]))
            chosen = list(runs)[index]
            order.append(chosen)
            run = runs[chosen]
            stock[chosen] -= 1
    return order


def _latin_rows(n_symbols: int, length: int, rng: np.random.Generator) -> list[Arrangement]:
    """Draw `length` rows of random Latin squares. A whole square puts each symbol in each place once."""
    rows: list[Arrangement] = []
    while len(rows) < length:
        first = rng.permutation(n_symbols).tolist()
        for shift in range(n_symbols):
            rows.append(tuple((place + shift) % n_symbols for place in first))
    return rows[:length]


def _can_finish(stock: dict[Arrangement, int], chosen: Arrangement, run: int, longest_run: int) -> bool:
    """Whether `chosen` may make this run, and each arrangement then has enough others left to break up its runs."""
    n_remaining = sum(stock.values()) - 1
    for arrangement, count in stock.items():
        current_run = 0
        if arrangement == chosen:
            count -= 1
            current_run = run
        n_gaps = n_remaining - count + 1  # before, between and after the other arrangements
        if count > longest_run * n_gaps - current_run:
            return False
    return run <= longest_run
