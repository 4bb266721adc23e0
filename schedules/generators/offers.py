"""Forced and limited trials: spread over a phase, and balanced over the symbols' ranks."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from neig_common.arrays import Bools, Ints
from schedules.generators.common import Check, phase_title
from schedules.spec.phases import Phase


class _OfferKind(NamedTuple):
    """A phase's forced trials, or its limited ones."""

    name: str
    n_offered: int  # symbols on each trial
    n_trials: int


def draw_offers(phase: Phase, ranks: Ints, rng: np.random.Generator) -> Bools:
    """Draw whether each symbol can be chosen on each trial. Like `ranks`, the result has shape (trial, symbol)."""
    offers = []  # the ranks that each forced or limited trial offers
    for kind in _offer_kinds(phase):
        subsets = list(combinations(range(len(phase.symbols)), kind.n_offered))
        offers += [subsets[i] for i in np.resize(rng.permutation(len(subsets)), kind.n_trials)]
    offered = np.ones(ranks.shape, bool)
    if offers:
        edges = _bin_edges(phase)
        trials = rng.integers(edges[:-1], edges[1:])
        for trial, i in zip(trials, rng.permutation(len(offers)), strict=True):
            offered[trial] = np.isin(ranks[trial], offers[i])
    return offered


def check_offers(phase: Phase, ranks: Ints, offered: Bools) -> Iterator[Check]:
    """Check the number, balance and spread of forced and limited trials. Both arrays have shape (trial, symbol)."""
    title = phase_title(phase)
    n_symbols = len(phase.symbols)
    restricted = np.flatnonzero(~offered.all(axis=1))
    if not _offer_kinds(phase):
        if restricted.size:
            yield Check(f"Every {title} trial offers all its symbols", False, f"{restricted.size} do not")
        return
    offer_counts = Counter(tuple(sorted(ranks[trial][offered[trial]])) for trial in restricted)
    for kind in _offer_kinds(phase):
        counts = [offer_counts[subset] for subset in combinations(range(n_symbols), kind.n_offered)]
        passed = sum(counts) == kind.n_trials and max(counts) - min(counts) <= 1
        control = f"{kind.n_trials} {title} trials are {kind.name}, equally for each rank"
        yield Check(control, passed, f"counts {counts}")
    per_bin = np.histogram(restricted, _bin_edges(phase))[0]
    yield Check(
        f"One of them falls in each of {len(per_bin)} equal stretches",
        bool((per_bin == 1).all()),
        f"{per_bin.min()} to {per_bin.max()} in each",
    )


def _offer_kinds(phase: Phase) -> list[_OfferKind]:
    """The kinds of restricted offer of which the phase has any trials."""
    kinds = [_OfferKind("forced", 1, phase.n_forced), _OfferKind("limited", phase.offer, phase.n_limited)]
    return [kind for kind in kinds if kind.n_trials]


def _bin_edges(phase: Phase) -> Ints:
    """The edges that cut a phase's trials into nearly equal stretches, one for each forced or limited trial."""
    count = phase.n_forced + phase.n_limited
    return np.arange(count + 1) * phase.n_trials // count
