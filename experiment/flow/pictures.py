"""Which picture stands for each symbol and cue on each trial.

A shape or an image goes by the symbol's own name. A drawn symbol is another pattern in the practice, and in each game
if they are to be fresh, so its pictures are named as in "a practice", "a" or "a game 3".
"""

from collections.abc import Iterable, Sequence

from experiment.rows import Row, symbols_in_play, trial_key
from neig_common.seeds import generator
from schedules.files.log_format import SessionInfo, person_key
from schedules.spec.task import Task
from stimuli.patterns import draw_patterns


class Pictures:
    """The name of the picture for each symbol and cue, on each trial of a schedule."""

    def __init__(self, task: Task, schedule: Sequence[Row]) -> None:
        self._by_trial: dict[tuple[str, int, int], dict[str, str]] = {}
        presentation = task.presentation
        if not presentation.drawn:
            return
        latest: dict[str, str] = {}  # the picture that each symbol or cue had last
        for row in schedule:
            candidates = (*symbols_in_play(task, row), row.get("cue"))
            names = [name for name in candidates if name and presentation.is_drawn(name)]
            if row["phase"] == "training":
                latest |= {name: f"{name} practice" for name in names}
            elif not presentation.fresh:
                latest |= {name: name for name in names}
            elif row.get("set") or not task.sets:  # a transfer has the pictures that were learned last
                latest |= {name: f"{name} game {row['game']}" for name in names}
            self._by_trial[trial_key(row)] = {name: latest[name] for name in names}

    @property
    def drawn(self) -> list[str]:
        """The name of each pattern that the session needs, in order of first use."""
        names: list[str] = []
        for pictures in self._by_trial.values():
            names += pictures.values()
        return list(dict.fromkeys(names))

    def of(self, name: str, row: Row) -> str:
        """Return the name of the picture that stands for the symbol or cue `name` on this trial."""
        return self._by_trial.get(trial_key(row), {}).get(name, name)


def patterns_for(
    info: SessionInfo, schedule: Sequence[Row], earlier: Iterable[SessionInfo]
) -> dict[str, str]:
    """Return a pattern for each drawn picture, by name, unlike any in the person's `earlier` sessions.

    The patterns are drawn from the seed and the session number. Which picture gets which also depends on the
    participant, so that people who share a seed see them in different roles.
    """
    names = Pictures(info.task, schedule).drawn
    if not names:
        return {}
    seen = [pattern for session in earlier for pattern in session.patterns.values()]
    patterns = draw_patterns(len(names), generator(info.seed, info.session, "patterns"), seen)
    role_rng = generator(info.seed, info.session, person_key(info.participant), "roles")
    return dict(zip(names, role_rng.permutation(patterns).tolist(), strict=True))


def symbol_behind(picture: str) -> str:
    """Return the symbol or cue that a picture stands for: "a" for "a game 3"."""
    return picture.partition(" ")[0]


def outcome_picture(key: str) -> str:
    """Return the name of the picture for this key of `presentation.outcomes`."""
    return f"outcome {key}"
