"""Take players' parameters from a pilot's fits, if they mean the same on the design at hand."""

from collections.abc import Collection
from dataclasses import replace
from typing import NoReturn

import numpy as np

from analysis.data.design import Design
from analysis.engine.parameters import Parameter
from analysis.engine.space import base_name
from analysis.fitting.estimates import REQUIRED_COLUMNS, is_excluded, parameter_rows, rows_of_model
from analysis.models.candidate import Candidate, describe_scale
from analysis.models.responding import refuse_dropped_parts
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.tables import Table
from schedules.spec.distributions import RewardScale

_ROUNDING = 1e-9  # by which a stored estimate may pass its bound

# How far the median of a pilot's estimates may lie outside the typical range, in widths of that range, if its rewards
# were on the same scale. A parameter that is searched on a log scale is positive, and so has less room below.
_WIDTHS_ABOVE = 4
_WIDTHS_BELOW = 1
_WIDTHS_BELOW_IF_LOG = 0.35


def pilot_parameters(table: Table, candidate: Candidate, given: Collection[str]) -> list[dict[str, float]]:
    """Read a model's free parameters from a table of fits, as one dictionary for each person who is not excluded.

    Parameters that are named in `given` have a range of their own, and are left out. So are fixed ones, which belong
    to the design. Raises NeigError if an estimate is missing, out of range, or in the units of another reward scale.
    """
    space = candidate.learner.space
    table.require(REQUIRED_COLUMNS)
    table = table.rows(~is_excluded(table))
    fits = rows_of_model(table, candidate)
    rows = parameter_rows(fits, candidate)
    if not rows:
        raise NeigError(
            f"{table.origin} has no fit of '{candidate.name}'. Name those that it has with {argument('models')}."
        )
    # A diffusion's choices follow the softmax, so its estimates serve that too.
    is_softmax_from_diffusion = (
        candidate.response == "softmax" and (fits.words("response") == "diffusion").all()
    )
    refuse_dropped_parts(fits, candidate.learner, may_differ=is_softmax_from_diffusion)

    people: list[dict[str, float]] = [{} for _ in rows]
    in_reward_units = _parameters_in_reward_units(candidate)
    for index in space.free:
        parameter = space.parameters[index]
        name = parameter.name
        base = base_name(name)
        if name in given or base in given:
            continue
        # A level without an estimate of its own takes the one for all levels.
        values = np.array([row.get(name, row.get(base, np.nan)) for row in rows.values()])

        is_missing = np.isnan(values)
        if is_missing.any():
            first_missing = list(rows)[is_missing.argmax()]
            _refuse(table.origin, candidate, parameter, f"it is missing in row {first_missing}")
        if base in in_reward_units and (mismatch := _scale_mismatch(table, candidate, parameter, values)):
            _refuse(table.origin, candidate, parameter, f"it is in units of reward, and {mismatch}")
        if values.min() < parameter.low - _ROUNDING or values.max() > parameter.high + _ROUNDING:
            reason = (
                f"it runs from {values.min():g} to {values.max():g}, "
                f"outside this design's {parameter.low:g} to {parameter.high:g}"
            )
            _refuse(table.origin, candidate, parameter, reason)

        for person, value in zip(people, values.tolist(), strict=True):
            person[name] = value
    return people


def _refuse(origin: str, candidate: Candidate, parameter: Parameter, reason: str) -> NoReturn:
    key = f"{candidate.name}.{parameter.name}"
    raise NeigError(
        f"{key} cannot carry over from {origin}: {reason}. Give it with {argument(ranges={key: ('LOW', 'HIGH')})}, "
        "or simulate the pilot's own trials or task."
    )


def _parameters_in_reward_units(candidate: Candidate) -> set[str]:
    """The names of the learner's parameters whose bounds change when every reward is multiplied by ten."""
    model = candidate.learner.model

    def bounds_on(design: Design) -> dict[str, tuple[float, float]]:
        return {
            scalar.name: (scalar.low, scalar.high)
            for parameter in model.learner_parameters(design)
            for scalar in parameter.scalars()
        }

    scale = candidate.design.rewards
    tenfold_scale = RewardScale(min=10 * scale.min, max=10 * scale.max, step=10 * scale.step)
    bounds = bounds_on(candidate.design)
    tenfold_bounds = bounds_on(replace(candidate.design, rewards=tenfold_scale))
    return {name for name in bounds if bounds[name] != tenfold_bounds.get(name)}


def _scale_mismatch(table: Table, candidate: Candidate, parameter: Parameter, values: Floats) -> str:
    """A clause that says how the pilot's reward scale differs from the candidate's, or "" if it does not.

    `values` are the pilot's estimates of `parameter`. They serve as a hint where the table does not state its scale.
    """
    scale = describe_scale(candidate.design.rewards)
    pilot_scale = next(filter(None, table.text("rewards")), "")
    if pilot_scale:
        # A scale reads "0 to 1 by 0.1", and only its ends matter.
        has_same_ends = pilot_scale.partition(" by ")[0] == scale.partition(" by ")[0]
        return "" if has_same_ends else f"the pilot's rewards were {pilot_scale}, not {scale}"

    # An older table does not state its scale. But nrl's values start at the middle of it.
    midpoints = table.rows(table.words("model") == "nrl").numbers("initial_value").dropna()
    if len(midpoints):
        seems_same = midpoints.eq(candidate.design.rewards.mid).all()
    else:
        seems_same = _is_near_typical_range(parameter, values)
    if seems_same:
        return ""
    return f"the pilot's rewards seem not to have been {scale} (if they were, add a column 'rewards' that says so)"


def _is_near_typical_range(parameter: Parameter, values: Floats) -> bool:
    low, high = parameter.typical or (parameter.low, parameter.high)
    width = high - low
    widths_below = _WIDTHS_BELOW_IF_LOG if parameter.log else _WIDTHS_BELOW
    return bool(low - width * widths_below <= np.median(values) <= high + _WIDTHS_ABOVE * width)
