"""Sets that use the same symbols: which of them are new games, and which no one could play as they are meant."""

from itertools import combinations

from schedules.spec.phases import Phase, by_set
from schedules.spec.task import Task


def sharing_fault(task: Task) -> str | None:
    """A message on why the task's sets share symbols in a way that no participant could follow, or else None.

    This is no rule of `Task` itself, since sessions and cohorts that were stored with such a task must open.
    """
    for (name, first_set), (other_name, other_set) in combinations(task.sets.items(), 2):
        shared = [symbol for symbol in first_set.symbols if symbol in other_set.symbols]
        if shared and first_set.cue == other_set.cue and set(first_set.symbols) != set(other_set.symbols):
            return (
                f"sets.{other_name}: it shares only some of its symbols ({', '.join(shared)}) with '{name}'. "
                "Each set is drawn and learned apart, so a symbol would have one worth here and another there. "
                "Give each set symbols of its own. To pair them anew, add a part with 'transfer: true'"
            )
    for earlier, later in _sets_with_the_same_symbols(task):
        if task.order != "listed":
            return (
                f"order: '{later[0].set}' has the symbols of '{earlier[0].set}'. "
                "To play the same symbols anew in any order, give the parts 'games'"
            )
        if later[0].segment <= earlier[-1].segment:
            return (
                f"sets.{later[0].set}: it has the symbols of '{earlier[0].set}' and begins before that set is "
                "over, so no one could tell the two apart. Give it other symbols, a cue, or a later part"
            )
        if all(phase.shown == "none" for phase in later):
            return (
                f"sets.{later[0].set}: it has the symbols of '{earlier[0].set}', so it is a new game, but it "
                f"shows no reward to learn from. To test what was learned, name '{earlier[0].set}' in that part"
            )
    return None


def sets_that_restart(task: Task) -> set[str]:
    """The names of the sets that start afresh with the symbols of an earlier set."""
    if sharing_fault(task):
        return set()
    return {later[0].set for _, later in _sets_with_the_same_symbols(task)}


def lacks_reversals(phases: list[Phase]) -> bool:
    """Whether any of these phases has no reversals, so that one symbol stays the best for long."""
    return any(phase.generator != "reversals" for phase in phases)


def _sets_with_the_same_symbols(task: Task) -> list[tuple[list[Phase], list[Phase]]]:
    """Each pair of sets with the same symbols and cue, as their phases. The set that begins first comes first."""
    return [
        (earlier, later)
        for earlier, later in combinations(by_set(task.phases()).values(), 2)
        if set(earlier[0].symbols) == set(later[0].symbols) and earlier[0].cue == later[0].cue
    ]
