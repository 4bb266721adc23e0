"""Each column of a schedule or a log: its name, type and meaning, for the writer, the reader and BIDS alike."""

from collections.abc import Collection
from typing import Literal, NamedTuple

_CLOCK = "in seconds from the start of the session"
OFFER_SEPARATOR = "|"
Shown = Literal["chosen", "all", "none"]


class Column(NamedTuple):
    """What one column of a schedule or a log holds.

    Attributes
    ----------
    type
        How its cells are read. A `label` ignores letter case and leading zeros, and `text` is kept as written.
    meaning
        A sentence that describes it to a user.
    private
        Whether it may identify someone, so that it is never exported.
    """

    type: Literal["text", "label", "integer", "number", "seconds"]
    meaning: str
    private: bool = False


# In the order of a log, which has the options' columns just before `choice`.
COLUMNS = {
    "participant": Column("text", "The participant's ID as it was logged."),
    "session": Column("label", "The session as it was logged. Learning restarts with each."),
    "task": Column("label", "The name of the task."),
    "source": Column("label", "Who played: person, pilot, autopilot or simulated."),
    "group": Column("text", "The participant's group."),
    "prime": Column("label", "The kind of prime that opened the session."),
    "phase": Column("label", "Whether the trial belongs to the training, the prime or the main part."),
    "condition": Column("label", "The label of the part of the session that the trial belongs to."),
    "block": Column("label", "The block; a break comes between two blocks."),
    "trial": Column("integer", "The trial's number in its session, training aside."),
    "game": Column(
        "label", "Where sets are played as several games, which one. Learning restarts with each."
    ),
    "episode": Column("integer", "The episode; a reversal comes between two episodes."),
    "set": Column("label", "The pair, cue or context that the trial belongs to. Each set is learned apart."),
    "cue": Column("label", "The picture that was shown above the options."),
    "offered": Column("label", "The options that could be chosen, as A|C. With one, the trial is forced."),
    "shown": Column("label", "Whose rewards were seen: chosen, all or none."),
    "best": Column("label", "The option with the highest mean reward; n/a if none or unknown."),
    "criterion": Column("number", "The best choices, or the accuracy, with which this set would move on."),
    "planned_delay": Column("seconds", "From the answer to the outcome, as drawn for this trial."),
    "planned_gap": Column(
        "seconds", "From the end of the outcome to the next onset, as drawn for this trial."
    ),
    "planned_length": Column("seconds", "From this onset to the next, as drawn for this trial."),
    "choice": Column("label", "The option chosen; n/a if the trial was missed."),
    "side": Column("label", "The place of the chosen option."),
    "reward": Column("number", "The reward received; n/a if the trial was missed."),
    "earned": Column("number", "The reward times the chosen option's stake; n/a if the trial was missed."),
    "total": Column("number", "The running total on the screen after this trial."),
    "met": Column(
        "label", "On the last trial under a criterion, what was met: count, run, accuracy or nothing."
    ),
    "skipped": Column("integer", "How many trials of the schedule were left out after this one."),
    "rt": Column("seconds", "From the onset to the key press, in seconds."),
    "confidence": Column(
        "integer", "The rating of the choice, from 1 for the least sure; n/a if none was given."
    ),
    "confidence_rt": Column("seconds", "From the rating's onset to its key press, in seconds."),
    "onset": Column("seconds", f"When the options appeared, {_CLOCK}."),
    "onset_planned": Column("seconds", f"When the options were due, {_CLOCK}."),
    "symbols_off": Column("seconds", f"When the options disappeared, {_CLOCK}."),
    "press": Column("seconds", f"When the key was pressed, {_CLOCK}."),
    "mark_on": Column("seconds", f"When the chosen option was marked, {_CLOCK}."),
    "rating_on": Column("seconds", f"When the rating scale appeared, {_CLOCK}."),
    "reward_on": Column("seconds", f"When the outcome appeared, {_CLOCK}."),
    "reward_off": Column("seconds", f"When the outcome disappeared, {_CLOCK}."),
    "trigger": Column("seconds", f"When the scanner's trigger started this run of trials, {_CLOCK}."),
    "late_frames": Column("integer", "How many of the trial's changes of screen came at least a frame late."),
    "wall_time": Column("text", "The local date and time of the onset.", private=True),
    "gap": Column(
        "label",
        "What came just before this trial, if not a trial: a break, a pause, a resumption, a page or a new game.",
    ),
    "gap_start": Column("text", "The local date and time at which that gap began.", private=True),
    "gap_end": Column("text", "The local date and time at which that gap ended.", private=True),
    # No log has these, but other labs' tables may.
    "forced": Column("label", "Whether only one option was on offer."),
    "leftmost": Column("label", "The option that stood on the left."),
}

# One of each for every option, as in reward_circle.
OPTION_COLUMNS = {
    "reward": Column("number", "What the option '{}' would have paid."),
    "rank": Column("integer", "The rank of the option '{}' by mean reward; 1 is the best."),
    "place": Column("label", "Where the option '{}' stood."),
    "mean": Column("number", "The mean reward of the option '{}' on this trial."),
    "stake": Column("number", "The amount shown on the option '{}', by which its reward is multiplied."),
    "gain": Column(
        "number", "The gain that the option '{}' would have shown. The rest of its reward is a loss."
    ),
}
# In another lab's table, columns of these names are the lab's own.
ONLY_IN_LOGS = ("stake", "gain")


def column_range(first: str, last: str) -> list[str]:
    """The names in COLUMNS from `first` to `last`, both included."""
    names = list(COLUMNS)
    return names[names.index(first) : names.index(last) + 1]


def schedule_columns(symbols: Collection[str], without: Collection[str] = ()) -> list[str]:
    """The names of the columns that a schedule with these symbols can have, in order.

    `without` leaves out columns by their key in COLUMNS or OPTION_COLUMNS.
    """
    names = [name for name in column_range("prime", "planned_length") if name not in without]
    for quantity in OPTION_COLUMNS:
        if quantity not in without:
            names += [f"{quantity}_{symbol}" for symbol in symbols]
    return names


def describe_column(name: str) -> Column | None:
    """The type and meaning of a column such as `rt` or `reward_circle`, or None if it is not one of ours."""
    quantity, _, option = name.partition("_")
    if name not in COLUMNS and option and (column := OPTION_COLUMNS.get(quantity)):
        return column._replace(meaning=column.meaning.format(option))
    return COLUMNS.get(name)
