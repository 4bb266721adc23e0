"""The conditions that are balanced across participants."""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import pandas as pd

from neig_common.errors import NeigError
from schedules.spec.task import Task


class Counterbalance(NamedTuple):
    """One participant's condition.

    Attributes
    ----------
    first_best
        The symbol of the first set that starts as the best. In another set, the symbol in the same position does.
    first_prime
        The kind of prime in the first session, or empty if the task has no prime.
    first_part
        The label of the part that comes first, or empty unless the order of the parts is counterbalanced.
    """

    first_best: str
    first_prime: str = ""
    first_part: str = ""

    def prime(self, task: Task, session: int) -> str:
        """The kind of prime in this session (from 1), or "" if the task has none. The kinds take turns."""
        kinds = task.prime_kinds
        if not kinds:
            return ""
        if session > task.sessions:
            raise NeigError(
                f"The task '{task.name}' has {task.sessions} sessions; there is no session {session}."
            )
        return kinds[(kinds.index(self.first_prime) + session - 1) % len(kinds)]


def conditions(task: Task) -> list[Counterbalance]:
    """Every condition of a task: each combination of a first best symbol, a first prime and a first part."""
    first_bests = task.main_phase().symbols
    first_primes = task.prime_kinds or [""]
    first_parts = [""]
    if task.order == "counterbalanced":
        first_parts = [part.label for part in task.parts if not part.transfer]
    return [Counterbalance(*levels) for levels in product(first_bests, first_primes, first_parts)]


def nth_condition(task: Task, number: int) -> Counterbalance:
    """The condition of a cohort's participant `number`, counted from 0. The conditions take turns."""
    all_conditions = conditions(task)
    return all_conditions[number % len(all_conditions)]


def least_used_condition(task: Task, used: Iterable[Counterbalance]) -> Counterbalance:
    """The task's condition that comes least often in `used`. Of several, it is the first."""
    counts = Counter(used)
    return min(conditions(task), key=lambda condition: counts[condition])


def condition_of(schedule: pd.DataFrame, task: Task, session: int) -> Counterbalance:
    """The condition for which this schedule was drawn."""
    played = schedule[schedule["phase"] != "training"]
    first_phase = task.main_phase()
    rows = played[played["set"] == first_phase.set] if task.sets else played
    # A flat prime has no best symbol, so take the first that is named. Only if none ever is do the ranks decide.
    ranked_first = min(first_phase.symbols, key=lambda symbol: rows[f"rank_{symbol}"].iloc[0])
    condition = Counterbalance(next((best for best in rows["best"] if best), ranked_first))
    if kinds := task.prime_kinds:
        first_prime = kinds[(kinds.index(played["prime"].iloc[0]) - session + 1) % len(kinds)]
        condition = condition._replace(first_prime=first_prime)
    if task.order == "counterbalanced":
        condition = condition._replace(first_part=played["condition"].iloc[0])
    return condition
