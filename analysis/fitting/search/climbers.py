"""Many quasi-Newton ascents at once (BFGS; Nocedal and Wright 2006, chapter 6).

Gradients are forward differences. There is no line search: each climber has a trust radius, which grows after a step
that gains and shrinks after one that does not. Lengths are in the coordinates of the unit cube.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.likelihood import MIN_LOG_LIKELIHOOD
from analysis.fitting.search.landscape import Landscape
from neig_common.arrays import Floats, Ints

_FINITE_DIFFERENCE = 1e-7  # the step along a coordinate that measures its gradient
# While no curvature is known, a step follows the gradient for this length, before the radius cuts it.
_FIRST_STEP = 1.0
_MAX_RADIUS = 0.1
_GROWTH = 3.0  # after a gain, the radius is at least this many times the step
_SHRINKAGE = 0.4  # after no gain, it is this share of the step
_MAX_SCALING = 10.0  # of the inverse Hessian, in one update
_MIN_CURVATURE = 1e-14  # along a step. The BFGS update divides by it, and needs it to be positive.
# These keep divisions finite where the landscape is flat.
_GRADIENT_FLOOR = 1e-3
_TINY = 1e-300


class Climbers(NamedTuple):
    """The state of many ascents, which `step` updates in place.

    Attributes
    ----------
    axes
        Shape (axis,): the coordinates along which the climbers move. They keep the others.
    points
        Shape (climber, coordinate): the highest point that each has reached.
    heights
        Shape (climber,): the log-likelihoods at `points`.
    targets
        Shape (climber, coordinate): the point that each tries next.
    gradients
        Shape (climber, axis), at `points`.
    inverse_hessians
        Shape (climber, axis, axis): estimates for the negative log-likelihood; zeros while unknown.
    radii
        Shape (climber,): the longest step that each may take along any axis.
    progress
        Shape (climber,): the greater of the nats that each gained by its last step, and expects of the next.
    """

    axes: Ints
    points: Floats
    heights: Floats
    targets: Floats
    gradients: Floats
    inverse_hessians: Floats
    radii: Floats
    progress: Floats

    @classmethod
    def at(cls, points: Floats, axes: Ints, inverse_hessians: Floats | None = None) -> Self:
        """Start climbers at `points`, of shape (climber, coordinate). Their first step only measures where they are.

        `points` and any `inverse_hessians` are not copied, so the climbers' steps change them.
        """
        n_climbers = len(points)
        n_axes = len(axes)
        if inverse_hessians is None:
            inverse_hessians = np.zeros((n_climbers, n_axes, n_axes))
        return cls(
            axes,
            points,
            heights=np.full(
                n_climbers, 2 * MIN_LOG_LIKELIHOOD
            ),  # below any height, so that the first step is a gain
            targets=points.copy(),
            gradients=np.zeros((n_climbers, n_axes)),
            inverse_hessians=inverse_hessians,
            radii=np.full(n_climbers, _MAX_RADIUS),
            progress=np.empty(n_climbers),
        )

    def step(self, landscape: Landscape, active: Ints) -> None:
        """Take one step with the climbers at the positions `active`.

        Each measures the height and the gradient at its target, moves there if it is higher, and sets a new target.
        """
        write_probes, advance = _kernels()
        probes = np.empty((1 + len(self.axes), len(active), self.points.shape[1]))
        write_probes(self.targets, self.axes, active, probes)
        scratch = np.empty((3, len(self.axes)))
        advance(*self, active, landscape.heights(probes), scratch)


@cache
def _kernels() -> tuple[Function, Function]:
    return compile_kernel(_write_probes, {}), compile_kernel(_advance, {})


@never_allocates
def _write_probes(targets: Floats, axes: Ints, active: Ints, probes: Floats) -> None:
    """Fill `probes`, of shape (1 + axis, active climber, coordinate): each target, then it shifted along each axis."""
    for variant in range(len(probes)):
        for row in range(len(active)):
            for j in range(targets.shape[1]):
                probes[variant, row, j] = targets[active[row], j]
            if variant:
                probes[variant, row, axes[variant - 1]] += _FINITE_DIFFERENCE


@never_allocates
def _advance(
    axes: Ints,
    points: Floats,
    heights: Floats,
    targets: Floats,
    gradients: Floats,
    inverse_hessians: Floats,
    radii: Floats,
    progress: Floats,
    active: Ints,
    probe_heights: Floats,
    scratch: Floats,
) -> None:
    """Update the fields of `Climbers`, given `probe_heights` of shape (1 + axis, active climber).

    `scratch` has shape (3, axis).
    """
    step = scratch[0]
    gradient_drop = scratch[1]
    for row in range(len(active)):
        i = active[row]
        target_height = probe_heights[0, row]
        gain = target_height - heights[i]
        step_length = 0.0
        for a in range(len(axes)):
            gradient = (probe_heights[1 + a, row] - probe_heights[0, row]) * (1 / _FINITE_DIFFERENCE)
            step[a] = targets[i, axes[a]] - points[i, axes[a]]
            gradient_drop[a] = gradients[i, a] - gradient
            step_length = max(step_length, abs(step[a]))
            if gain > 0:
                points[i, axes[a]] = targets[i, axes[a]]
                gradients[i, a] = gradient
        if gain > 0:
            heights[i] = target_height
            radii[i] = min(max(radii[i], _GROWTH * step_length), _MAX_RADIUS)
        else:
            radii[i] = _SHRINKAGE * step_length
        # A step that lost height still tells of the curvature.
        _update_inverse_hessian(inverse_hessians[i], step, gradients[i], gradient_drop, scratch[2])
        expected_gain = _newton_step(inverse_hessians[i], gradients[i], radii[i], step)
        for a in range(len(axes)):
            targets[i, axes[a]] = min(max(points[i, axes[a]] + step[a], 0.0), 1.0)
        progress[i] = max(gain, expected_gain)


def _update_inverse_hessian(
    inverse: Floats, step: Floats, gradient: Floats, gradient_drop: Floats, scratch: Floats
) -> None:
    """Apply the BFGS update to `inverse`, given the last `step` and how far the gradient fell along it."""
    n_axes = len(step)
    curvature = _dot(step, gradient_drop)
    if not inverse[0, 0] > 0:  # the first step, or an estimate that has broken down: follow the gradient
        scale = _FIRST_STEP / (np.sqrt(_dot(gradient, gradient)) + _GRADIENT_FLOOR)
        for j in range(n_axes):
            for k in range(n_axes):
                inverse[j, k] = scale if j == k else 0.0
    elif curvature > _MIN_CURVATURE:
        implied_step = scratch  # the step that would give this drop, by the present estimate
        for j in range(n_axes):
            implied_step[j] = _dot(inverse[j], gradient_drop)
        # Self-scaling (Al-Baali 1998): the update alone is slow to lengthen steps that are too short.
        scale = min(max(curvature / _dot(gradient_drop, implied_step), 1.0), _MAX_SCALING)
        factor = 1 + scale * _dot(gradient_drop, implied_step) / curvature
        for j in range(n_axes):
            for k in range(n_axes):
                outer_term = factor * step[j] * step[k]
                cross_term = step[j] * implied_step[k] + implied_step[j] * step[k]
                correction = outer_term - scale * cross_term
                inverse[j, k] = scale * inverse[j, k] + correction * (1 / curvature)
    elif _dot(step, step) > 0:  # the slope steepens, so a longer step will pay
        for j in range(n_axes):
            for k in range(n_axes):
                inverse[j, k] *= _GROWTH


def _newton_step(inverse: Floats, gradient: Floats, radius: float, out: Floats) -> float:
    """Write the quasi-Newton step, cut to `radius`, into `out`. Returns the gain that the gradient predicts for it."""
    length = _TINY
    for a in range(len(gradient)):
        out[a] = _dot(inverse[a], gradient)
        length = max(length, abs(out[a]))
    for a in range(len(gradient)):
        out[a] *= min(1.0, radius / length)
    return _dot(out, gradient)


def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total
