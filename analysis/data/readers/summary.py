"""Say in one line what was understood of the trials."""

from collections.abc import Collection

from analysis.data.dataset import Dataset
from analysis.data.playable import follows_criterion
from analysis.data.readers.validation.unused import is_in_use, parts_within_games, varying_columns
from analysis.data.trials import MISSED, SHOWN_ALL, SHOWN_NONE
from neig_common.arrays import Bools
from neig_common.errors import abridged, plural

_MAX_LISTED_OPTIONS = 10
_MAX_LISTED_COLUMNS = 20


def summarise(dataset: Dataset, in_use: Collection[str] = ()) -> str:
    """The line that ends a reading: how many trials there are, of what kind, and which varying columns are unused.

    `in_use` names the columns that the analysis uses, as --vary does.
    """
    n_people = len(dataset.participants)
    people = f"{n_people} {plural(n_people, dataset.noun)}"
    line = f"Read {len(dataset.table):,} trials of {people}: {describe_trials(dataset)}."
    if "source" not in dataset.roles and (parts := parts_within_games(dataset)):
        line += f" Learning goes on from one {' or '.join(parts)} to the next."
    unused = [name for name in varying_columns(dataset) if not is_in_use(name, in_use)]
    if unused:
        line += (
            f" Columns that vary within a person but are not used: {abridged(unused, _MAX_LISTED_COLUMNS)}."
        )
    return line


def describe_trials(dataset: Dataset) -> str:
    """Phrases, joined by semicolons, on the options, the offers, the rewards seen and where learning restarts."""
    phrases = [
        _describe_options(dataset),
        _describe_offers(dataset),
        _describe_feedback(dataset),
        _describe_restarts(dataset),
    ]
    if n_transfer := dataset.games.is_transfer.sum():
        phrases.append(
            f"{n_transfer:,} transfer trials, on which each option keeps the value learned in its own set"
        )
    if follows_criterion(dataset):
        phrases.append("a criterion decided when to move on")
    return "; ".join(phrases)


def _describe_options(dataset: Dataset) -> str:
    design = dataset.design
    sizes = " or ".join(map(str, design.sizes))
    if len(design.sets) > 1:
        return f"{len(design.sets)} sets of {sizes} options"
    return f"{sizes} options ({', '.join(design.options[:_MAX_LISTED_OPTIONS])})"


def _describe_offers(dataset: Dataset) -> str:
    n_offered = dataset.n_offered
    exceptions = {
        "{:,} trials with a limited offer": (n_offered > 1) & (n_offered < dataset.games.sizes),
        "{:,} forced trials": n_offered == 1,
    }
    return _with_counts(exceptions) or "all always on offer"


def _describe_feedback(dataset: Dataset) -> str:
    games = dataset.games
    shown = games.shown()[(games.positions("choice") != MISSED) & ~games.is_transfer]
    exceptions = {
        "all rewards seen on {:,} trials": shown == SHOWN_ALL,
        "no reward seen on {:,} trials": shown == SHOWN_NONE,
    }
    return _with_counts(exceptions) or "only the chosen reward seen"


def _describe_restarts(dataset: Dataset) -> str:
    first_trials = dataset.table.iloc[dataset.games.firsts]
    units = []
    if first_trials.groupby("participant")["session"].nunique().max() > 1:
        units.append("session")
    if "game" in dataset.roles:
        units.append("game")
    if len(dataset.design.sets) > 1:
        units.append("set")
    return f"learning starts afresh for each {' and '.join(units)}" if units else "learning never restarts"


def _with_counts(phrases: dict[str, Bools]) -> str:
    """Each phrase that holds on any trials, with their number in its braces; empty if none holds."""
    return ", ".join(phrase.format(holds.sum()) for phrase, holds in phrases.items() if holds.any())
