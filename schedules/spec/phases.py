"""The plan of a session. Its segments follow one another, and the phases of a segment take turns."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from neig_common.arrays import Floats
from schedules.columns import Shown
from schedules.spec.distributions import MEAN_TIE
from schedules.spec.parts import Drift, Generator, Until
from schedules.spec.section import Text

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Phase:
    """The trials of one set in one segment of a session, with every setting that applies to them.

    A *rank* is a distribution's position by its mean, with 0 for the best. With drift there are no distributions, so
    the rank axes below have length 0.

    Attributes
    ----------
    name
        Its name in the log's column `phase`: training, prime or main.
    label, set, cue
        The label of its part, and the name and cue of its set. Each is empty if there is none.
    symbols
        The set's symbols, or the task's if it has no sets.
    n_trials
        The number of this set's trials, with every episode at its longest if there is a criterion.
    generator
        Whether the symbols trade distributions, keep them, or have means that drift.
    n_episodes
        The number of episodes, which is 1 where nothing reverses.
    lengths
        The numbers of trials with which an episode may be drawn.
    limits
        The fewest and most trials in an episode, as the task gives them. Without reversals, both are `n_trials`.
    distributions
        The name of each rank's distribution.
    probabilities
        The probability of each reward, with shape (rank, grid point).
    means
        The mean reward, with shape (rank,).
    gains
        The gain that is shown apart from a loss, with shape (rank,). It is NaN for a distribution that has none.
    drift
        The random walk, with its bounds and centre filled in, if the means drift.
    n_forced, n_limited
        How many trials offer one symbol, and how many offer several but not all.
    offer
        How many symbols a limited trial offers.
    shown
        Whose rewards are seen: the chosen symbol's, all or none.
    until
        The criterion, if there is one.
    segment
        The position of its segment in the session, from 0.
    game
        The number of its game, from 1. The set is learned anew when this changes.
    """

    name: str
    label: str
    set: str
    symbols: tuple[str, ...]
    cue: str
    n_trials: int
    generator: Generator
    n_episodes: int
    lengths: range
    limits: tuple[int, int]
    distributions: tuple[str, ...]
    probabilities: Floats
    means: Floats
    gains: Floats
    drift: Drift | None
    n_forced: int
    n_limited: int
    offer: int
    shown: Shown
    until: Until | None
    segment: int = 0
    game: int = 1

    @property
    def has_best(self) -> bool:
        """Whether one symbol has a higher mean than every other. With drift, one is always taken to."""
        return self.generator == "drift" or bool(self.means[0] - self.means[1] > MEAN_TIE)


class Role(NamedTuple):
    """A symbol of a transfer, known by the distribution that it was last learned with."""

    phase: Phase
    rank: int  # 0 is best

    @property
    def name(self) -> str:
        """The role as a task file writes it: SET.DISTRIBUTION."""
        return f"{self.phase.set}.{self.phase.distributions[self.rank]}"

    @property
    def mean(self) -> float:
        """The mean reward of the role's distribution."""
        return float(self.phase.means[self.rank])


@dataclass(frozen=True, eq=False)
class Segment:
    """Trials that follow one another: a part of the session, or one of that part's games.

    Attributes
    ----------
    label
        The label of its part, which is empty if the task has no parts.
    n_trials
        The number of its trials, over all its sets.
    phases
        One for each of the sets that take turns in it. A transfer has none.
    pairs
        The pairs that it offers, if it is a transfer.
    page
        The text that is shown before it, if any.
    is_new_game
        Whether it is one of a part's `games`, so that its sets are learned anew.
    number
        Its position in the session, from 0.
    game
        The number of the latest game to have begun, from 1.
    first_trial
        The number of its first trial in the session, from 1.
    """

    label: str
    n_trials: int
    phases: tuple[Phase, ...] = ()
    pairs: tuple[tuple[Role, Role], ...] = ()
    page: Text | None = None
    is_new_game: bool = False
    number: int = 0
    game: int = 1
    first_trial: int = 1

    @property
    def rows(self) -> slice:
        """The positions of its trials, from 0, in a schedule from which the training has been removed."""
        return slice(self.first_trial - 1, self.first_trial - 1 + self.n_trials)


def phases_in(segments: Iterable[Segment]) -> list[Phase]:
    """All the phases of these segments, in order."""
    return [phase for segment in segments for phase in segment.phases]


def by_set(phases: Iterable[Phase]) -> dict[str, list[Phase]]:
    """Group phases by the name of their set, keeping their order."""
    return _grouped(phases, lambda phase: phase.set)


def by_game(phases: Iterable[Phase]) -> dict[tuple[str, int], list[Phase]]:
    """Group phases by their set and game, keeping their order. Learning carries over the phases of a group."""
    return _grouped(phases, lambda phase: (phase.set, phase.game))


def _grouped(phases: Iterable[Phase], key: Callable[[Phase], _Key]) -> dict[_Key, list[Phase]]:
    groups: dict[_Key, list[Phase]] = {}
    for phase in phases:
        groups.setdefault(key(phase), []).append(phase)
    return groups
