"""A model's parameters on one design: which are free, which follow a column, and the unit cube."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.data.design import Grouped
from analysis.data.trials import Trials
from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.parameters import Interval, Parameter, all_scalars
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError

Overrides = Mapping[str, float | None]  # a value fixes a parameter; None frees it
LEVEL_CORRELATION = 0.7  # between a simulated player's levels of one parameter, on the probit scale
_MIN_LOG_ARGUMENT = 1e-300  # keeps the logarithm finite for values of 0 or less
_ORIGIN, _WIDTH, _LOW, _HIGH, _IS_LOG = range(5)  # the columns of `Space.scales`


class Space:
    """The parameters of one model on one design, and the maps between their scales.

    A *vector* holds a value for every parameter, free or fixed: the response's, and then the learner's. A *place* is a
    position in it. A parameter that follows a column has a place for each level, as learning_rate[stable], and a
    *cell* is one combination of the columns' levels.

    The *unit cube* has an axis for each free parameter, on which 0 and 1 are the ends of its range. The axis is even on
    the *search scale*, which is the logarithm for a `log` parameter. The *probit scale* is Φ⁻¹ of the unit cube.

    Parameters
    ----------
    response, learner
        The parameters that each of them declares.
    overrides
        By name, a value that fixes a parameter, or None to free it.
    varied
        By name, the column that a parameter follows.
    levels
        The names of each column's levels.

    Attributes
    ----------
    parameters
        The `Parameter` at each place.
    names, base_names
        The names of the parameters that are not absent: with a name for each level, and without levels.
    free, free_names
        The places and the names of the free parameters.
    defaults
        A vector with the fixed values, and NaN at the free places.
    low, high, log
        By place, the range that is searched and whether it is on a log scale.
    origin, width
        By place, the start and the length of that range on the search scale.
    scales
        Shape (free parameter, 5): the rows that `value_at` takes, for compiled code.
    varied, levels
        As given, but only for the free parameters and for the columns that those follow.
    layout
        Shape (cell, number in `p`): the place from which each cell reads each number.
    dtype, response_dtype
        The NumPy record of a step's `p`, and that of the response's parameters alone.
    field_of
        By base name, the field of `p` that holds a number, as `mean` holds mean_1.
    """

    def __init__(
        self,
        response: Sequence[Parameter],
        learner: Sequence[Parameter],
        overrides: Overrides,
        varied: Mapping[str, str],
        levels: Grouped,
    ) -> None:
        declared = [*response, *learner]
        _refuse_shared_names(declared, response)
        self.dtype = _record_dtype(declared)
        self.response_dtype = _record_dtype(response)
        self.base_names = [scalar.name for scalar in all_scalars(declared) if not scalar.absent]
        self.field_of = {scalar.name: p.name for p in declared for scalar in p.scalars()}
        self._base_parameters = [self._overridden(scalar, overrides) for scalar in all_scalars(declared)]
        self.varied = {
            p.name: varied[p.name] for p in self._base_parameters if p.name in varied and p.fixed is None
        }
        self.levels = {column: names for column, names in levels if column in self.varied.values()}

        self.parameters: list[Parameter] = []
        for base in self._base_parameters:
            # An override may also name a single level.
            self.parameters += [self._overridden(p, overrides) for p in self._by_level(base)]
        self.names = [p.name for p in self.parameters if base_name(p.name) in self.base_names]
        self.layout = self._make_layout()

        self.free = np.flatnonzero([p.fixed is None for p in self.parameters])
        self.free_names = [self.parameters[i].name for i in self.free]
        self.defaults = np.array(
            [np.nan if p.fixed is None else p.fixed for p in self.parameters], dtype=float
        )
        self.low = np.array([p.low for p in self.parameters], dtype=float)
        self.high = np.array([p.high for p in self.parameters], dtype=float)
        self.log = np.array([p.log for p in self.parameters])
        self.origin = self._on_search_scale(self.low)
        self.width = self._on_search_scale(self.high) - self.origin
        self.scales = np.column_stack([self.origin, self.width, self.low, self.high, self.log])[self.free]

    def cells(self, trials: Trials) -> Ints:
        """Return each trial's cell, as a row of `layout`."""
        cells = np.zeros(len(trials), np.int64)
        for column, names in self.levels.items():
            cells = cells * len(names) + trials.levels[column]
        return cells

    def places_of(self, fields: Collection[str]) -> Bools:
        """Return, for each place in a vector, whether it belongs to one of these fields of `p`."""
        return np.array([self.field_of[base_name(p.name)] in fields for p in self.parameters])

    def unreached_parameters(self, trials: Trials) -> list[str]:
        """Return the names of the free parameters of levels that no answered trial reaches."""
        if not self.levels:
            return []
        reached_cells = np.unique(self.cells(trials)[trials.answered])
        reached_places = set(self.layout[reached_cells].ravel().tolist())
        return [self.parameters[place].name for place in self.free if place not in reached_places]

    def from_unit(self, unit: Floats) -> Floats:
        """Turn points of the unit cube, of shape (…, free parameter), into vectors, of shape (…, place)."""
        vectors = np.empty((*unit.shape[:-1], len(self.parameters)))
        rows = vectors.reshape(-1, len(self.parameters))
        shares = np.ascontiguousarray(unit, float).reshape(len(rows), len(self.free))
        _vector_writer()(shares, self.defaults, self.free, self.scales, rows)
        return vectors

    def to_unit(self, vectors: Floats) -> Floats:
        """Turn vectors, of shape (…, place), into points of the unit cube, of shape (…, free parameter)."""
        unit: Floats = ((self._on_search_scale(vectors) - self.origin) / self.width)[..., self.free]
        return unit

    def from_probit(self, points: Floats) -> Floats:
        """Turn points on the probit scale, of shape (…, free parameter), into vectors, of shape (…, place)."""
        return self.from_unit(ndtr(points))

    def to_probit(self, vectors: Floats, margin: float = 1e-9) -> Floats:
        """Turn vectors into points on the probit scale, where a population is normal.

        A value is held `margin` inside the unit cube, so that an estimate at an end of its range stays finite.
        """
        points: Floats = ndtri(self.to_unit(vectors).clip(margin, 1 - margin))
        return points

    def vector(self, values: Mapping[str, float], lacking: Collection[str] = ()) -> Floats:
        """Return the vector with these values, which are given by name. NaN counts as not given.

        A level that is not given takes the value under its base name. Failing that, a parameter in
        `unreached_parameters` takes the middle of its typical range, and a fixed one keeps its value. A `NeigError`
        is raised if a free parameter is left without a value, or if a value is impossible.
        """
        vector = self.defaults.copy()
        for place, p in enumerate(self.parameters):
            value = _given_value(values, p.name) if p.name in self.names else None
            if value is not None:
                vector[place] = p.checked(value)
            elif p.name in lacking:
                vector[place] = np.mean(p.typical or (p.low, p.high))
            elif p.fixed is None:
                is_given_by_level = any(name != p.name and base_name(name) == p.name for name in values)
                if is_given_by_level:
                    raise NeigError(f"{p.name} needs a value: add the fit's {argument('vary')}.")
                raise NeigError(f"{p.name} needs a value: it has no fixed default.")
        return vector

    def named(self, vector: Floats) -> dict[str, float]:
        """Return a vector's values by name, without those of absent parameters."""
        return {
            p.name: float(x) for p, x in zip(self.parameters, vector, strict=True) if p.name in self.names
        }

    def draw_typical(self, rng: np.random.Generator, ranges: Mapping[str, Interval]) -> Floats:
        """Draw a simulated player's vector, with each free parameter uniform on its search scale.

        A parameter's range is that in `ranges`, under its name or its base name, or else its typical one. The levels
        of one parameter are correlated by `LEVEL_CORRELATION`.
        """
        vector = self.defaults.copy()
        shares = dict(zip(self.base_names, rng.random(len(self.base_names)), strict=True))
        for place in self.free:
            p = self.parameters[place]
            base = base_name(p.name)
            share = shares[base]
            if base != p.name:
                level_noise = (1 - LEVEL_CORRELATION) ** 0.5 * rng.standard_normal()
                share = ndtr(LEVEL_CORRELATION**0.5 * ndtri(share) + level_noise)
            bounds = ranges.get(p.name) or ranges.get(base) or p.typical or (p.low, p.high)
            low, high = map(p.checked, bounds)
            if p.log and low != 0:
                vector[place] = low * (high / low) ** share
            else:
                vector[place] = low + share * (high - low)
        return vector

    def _make_layout(self) -> Ints:
        places = {p.name: place for place, p in enumerate(self.parameters)}
        rows = []
        for combination in product(*self.levels.values()):
            cell = dict(zip(self.levels, combination, strict=True))
            rows.append([places[self._name_in_cell(p.name, cell)] for p in self._base_parameters])
        return np.array(rows)

    def _overridden(self, p: Parameter, overrides: Overrides) -> Parameter:
        """Return the parameter, fixed or freed as `overrides` say. An absent one stays as it is."""
        if p.name not in overrides or base_name(p.name) not in self.base_names:
            return p
        value = overrides[p.name]
        return p.fixed_at(None if value is None else p.checked(value))

    def _by_level(self, p: Parameter) -> list[Parameter]:
        """Return a copy of the parameter for each level of the column that it follows, or else itself alone."""
        levels = self.levels[self.varied[p.name]] if p.name in self.varied else ()
        return [replace(p, name=f"{p.name}[{level}]") for level in levels] or [p]

    def _name_in_cell(self, name: str, cell: Mapping[str, str]) -> str:
        """Return a parameter's name with the level that it has in `cell`, which gives each column's level."""
        return f"{name}[{cell[self.varied[name]]}]" if name in self.varied else name

    def _on_search_scale(self, vectors: Floats) -> Floats:
        return np.where(self.log, np.log(np.maximum(vectors, _MIN_LOG_ARGUMENT)), vectors)


def _refuse_shared_names(declared: Sequence[Parameter], response: Sequence[Parameter]) -> None:
    """Raise if two of the declared parameters, or two of their single numbers, have the same name."""
    for parameters in (declared, all_scalars(declared)):
        if len({p.name for p in parameters}) < len(parameters):
            names = ", ".join(p.name for p in response)
            raise NeigError(f"Two parameters share a name. Note that these come with every model: {names}.")


def _given_value(values: Mapping[str, float], name: str) -> float | None:
    """Return the value under `name`, or else under its base name; None if both are missing or NaN."""
    for key in (name, base_name(name)):
        value = values.get(key, np.nan)
        if not np.isnan(value):
            return value
    return None


@cache
def _vector_writer() -> Function:
    return compile_kernel(_write_vectors, {})


def value_at(share: float, scale: Floats) -> float:
    """Return the value that lies this share of the way through a range. `scale` is a row of `Space.scales`."""
    searched = scale[_ORIGIN] + scale[_WIDTH] * share
    value = exp(searched) if scale[_IS_LOG] else searched
    return float(min(max(value, scale[_LOW]), scale[_HIGH]))


@never_allocates
def _write_vectors(shares: Floats, defaults: Floats, free: Ints, scales: Floats, vectors: Floats) -> None:
    """Fill each row of `vectors` from that row of `shares`, which is a point of the unit cube."""
    for place in range(len(defaults)):
        for row in range(len(vectors)):
            vectors[row, place] = defaults[place]
    for j in range(len(free)):
        for row in range(len(vectors)):
            vectors[row, free[j]] = value_at(shares[row, j], scales[j])


def _record_dtype(parameters: Sequence[Parameter]) -> np.dtype:
    """Return a NumPy record with a float for each parameter, or an array for one that has a `count`."""
    return np.dtype([(p.name, float, (p.count,) if p.count else ()) for p in parameters])


def base_name(name: str) -> str:
    """Return a parameter's name without its level: "learning_rate" for "learning_rate[stable]"."""
    return name.partition("[")[0]
