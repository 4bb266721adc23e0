"""The facts of a design that the instructions tell, as variables for their templates."""

import unicodedata

import numpy as np
import pandas as pd

from experiment.admin.payment import miss_value
from experiment.flow.trial_scenes import is_all_or_nothing
from schedules.columns import OFFER_SEPARATOR
from schedules.spec.phases import Phase
from schedules.spec.presentation import MISS, SHAPES
from schedules.spec.shared_symbols import sets_that_restart
from schedules.spec.task import Task

_MONEY_WORDS = ("euro", "eur", "dollar", "usd", "pound", "gbp", "franc", "chf", "cent", "centime", "pence")
_CURRENCY_SIGN_CATEGORY = "Sc"  # in Unicode
_MIN_SPAN_FOR_ONE_DECIMAL = 5  # on a narrower range of rewards, scores need two decimals


def has_pictures(task: Task) -> bool:
    """Return whether any symbol is other than a plain shape, and so cannot be named in words."""
    return any(symbol not in SHAPES or symbol in task.presentation.images for symbol in task.symbols)


def task_facts(task: Task) -> dict[str, object]:
    """Return the template variables that follow from a task's settings, its rules of payment among them."""
    payment = task.payment
    unit = task.unit
    is_plural = len(unit) > 2 and unit.isalpha() and unit.endswith("s")
    return vars(payment) | {
        "minutes": max(1, round(task.trials * task.timing.typical_trial / 60)),
        "criterion": task.has_criterion,
        "all_turns_count": payment.final_draws == task.trials,
        "least": payment.base,
        "most": payment.base + task.blocks * payment.block_bonus + payment.final_bonus,
        "symbols": task.symbols,
        "pictures": has_pictures(task),
        "drawn": any(map(task.presentation.is_drawn, task.symbols)),
        "fresh": task.presentation.fresh,
        "cues": bool(task.cues),
        "games": task.has_games,
        "order_varies": task.order != "listed",
        "stakes": task.stakes is not None,
        "all_or_nothing": is_all_or_nothing(task),
        "first_total": task.presentation.total,
        "mouse": task.mouse,
        "places": len(task.places),
        "self_paced": task.timing.is_self_paced,
        "brief": task.timing.symbols is not None,
        "miss_words": task.presentation.miss_words,
        "miss_picture": MISS in task.presentation.outcomes and bool(task.presentation.outcomes[MISS].picture),
        "keys": task.keys,
        "unit": unit,
        "play_money": _looks_like_money(unit, payment.currency),
        "new_games": bool(sets_that_restart(task)),
        "unit_singular": task.unit_singular or (unit[:-1] if is_plural else unit),
        "decimals": 1 if task.rewards.span >= _MIN_SPAN_FOR_ONE_DECIMAL else 2,
        "response": task.timing.response,
        "rating": task.timing.rating,
        "rating_levels": task.n_rating_levels,
        "miss_value": miss_value(task),
        "blocks": task.blocks,
        "other_participant": task.other_participant.shown,
    }


def _looks_like_money(unit: str, currency: str) -> bool:
    """Return whether a participant could take the game's unit for the money that they are paid in."""
    word = unit.casefold()
    has_currency_sign = any(unicodedata.category(letter) == _CURRENCY_SIGN_CATEGORY for letter in unit)
    is_named = word in (currency.casefold(), *_MONEY_WORDS) or word.removesuffix("s") in _MONEY_WORDS
    return bool(unit) and (has_currency_sign or is_named)


def schedule_facts(task: Task, schedule: pd.DataFrame) -> dict[str, object]:
    """Return the template variables that follow from a schedule and from how its rewards are generated.

    The trials of a transfer are left out, since it has a page of its own.
    """
    has_transfer = any(part.transfer for part in task.parts)
    if has_transfer:
        schedule = schedule[schedule["set"] != ""]
    rewards = schedule[[f"reward_{symbol}" for symbol in task.symbols]]
    n_in_play = rewards.notna().sum(axis=1)
    shown = set(schedule.get("shown", ["chosen"]))
    n_offered = n_in_play
    if "offered" in schedule:
        n_offered = schedule["offered"].str.split(OFFER_SEPARATOR).str.len()
    phases = task.phases()
    return {
        "training": bool((schedule["phase"] == "training").any()),
        "sets": bool((n_in_play < len(task.symbols)).any()),
        "moving": any(schedule[f"place_{symbol}"].replace("", None).nunique() > 1 for symbol in task.symbols),
        "reverses": any(phase.generator == "reversals" for phase in phases),
        "drifts": any(phase.generator == "drift" for phase in phases),
        "may_change": not phases,  # of a lab's own schedule, we cannot tell
        "forced": bool((n_offered == 1).any()),
        "limited": bool(((n_offered > 1) & (n_offered < n_in_play)).any()),
        "shown": shown,
        "transfer": has_transfer,
        "certain": bool(phases) and all(_is_certain(phase) for phase in phases),
        "tied": bool(phases) and not any(phase.has_best for phase in phases),
        "gains_apart": any(np.isfinite(phase.gains).any() for phase in phases),
        "losses": bool((rewards < 0).any(axis=None)),
    }


def _is_certain(phase: Phase) -> bool:
    """Return whether each symbol always pays the same in this phase."""
    return not phase.drift and bool((phase.probabilities.max(axis=1) == 1).all())
