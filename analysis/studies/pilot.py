"""Take players' parameters from a pilot's fits, if they mean the same on the design at hand."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from analysis.engine.parameters import Parameter
from analysis.engine.space import base_name
from analysis.fitting.estimates import LANDMARKS, is_excluded, parameter_rows, rows_of
from analysis.models.candidate import Candidate, describe_scale
from analysis.models.responding import refuse_dropped_parts
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import Table
from schedules.spec.distributions import RewardScale


def pilot_parameters(table: Table, candidate: Candidate, given: Collection[str]) -> list[dict[str, float]]:
    """Each included person's free parameters, other than those `given` a range. Fixed ones belong to the design."""
    space = candidate.learner.space
    table.require(LANDMARKS)
    table = table.rows(~is_excluded(table))
    fits = rows_of(table, candidate)
    if not (rows := parameter_rows(fits, candidate)):
        raise NeigError(
            f"{table.origin} has no fit of '{candidate.name}'. Name those that it has with {argument('models')}."
        )
    # A diffusion's choices follow the softmax, so its estimates serve that too.
    serves = candidate.response == "softmax" and (fits.words("response") == "diffusion").all()
    refuse_dropped_parts(fits, candidate.learner, may_differ=serves)
    people: list[dict[str, float]] = [{} for _ in rows]
    in_reward_units = _in_reward_units(candidate)
    for p in (space.parameters[i] for i in space.free):
        if p.name in given or base_name(p.name) in given:
            continue
        values = np.array([own.get(p.name, own.get(base_name(p.name), np.nan)) for own in rows.values()])
        if np.isnan(values).any():
            why = f"it is missing in row {list(rows)[np.isnan(values).argmax()]}"
        elif base_name(p.name) in in_reward_units and (
            pilot_scale := _other_scale(table, candidate, p, values)
        ):
            why = f"it is in units of reward, and {pilot_scale}"
        elif values.min() < p.low - 1e-9 or values.max() > p.high + 1e-9:
            why = f"it runs from {values.min():g} to {values.max():g}, outside this design's {p.low:g} to {p.high:g}"
        else:
            for person, value in zip(people, values.tolist(), strict=True):
                person[p.name] = value
            continue
        key = f"{candidate.name}.{p.name}"
        raise NeigError(
            f"{key} cannot carry over from {table.origin}: {why}. "
            f"Give it with {argument(ranges={key: ('LOW', 'HIGH')})}, "
            "or simulate the pilot's own trials or task."
        )
    return people


def _in_reward_units(candidate: Candidate) -> set[str]:
    """The parameters whose ranges change with the scale."""
    model = candidate.learner.model
    design = candidate.design
    scale = candidate.design.rewards
    tenfold = replace(
        design, rewards=RewardScale(min=10 * scale.min, max=10 * scale.max, step=10 * scale.step)
    )
    ranges = [
        {s.name: (s.low, s.high) for p in model.learner_parameters(d) for s in p.scalars()}
        for d in (design, tenfold)
    ]
    return {name for name in ranges[0] if ranges[0][name] != ranges[1].get(name)}


def _other_scale(table: Table, candidate: Candidate, parameter: Parameter, values: np.ndarray) -> str:
    own = describe_scale(candidate.design.rewards)
    if stated := next(filter(None, table.text("rewards")), ""):
        is_same = stated.partition(" by ")[0] == own.partition(" by ")[0]
        return "" if is_same else f"the pilot's rewards were {stated}, not {own}"
    # An older table does not state its scale. But nrl starts at its middle, and the values give a hint.
    mids = table.rows(table.words("model") == "nrl").numbers("initial_value").dropna()
    low, high = parameter.typical or (parameter.low, parameter.high)
    is_likely = (
        low - (high - low) * (0.35 if parameter.log else 1) <= np.median(values) <= high + 4 * (high - low)
    )
    if mids.eq(candidate.design.rewards.mid).all() if len(mids) else is_likely:
        return ""
    return (
        f"the pilot's rewards seem not to have been {own} (if they were, add a column 'rewards' that says so)"
    )
