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
from analysis.engine.parameters import Interval, Parameter
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError

Overrides = Mapping[str, float | None]  # a value fixes a parameter; None frees it
LEVEL_CORRELATION = 0.7  # between a simulated player's values of one parameter
_ORIGIN, _WIDTH, _LOW, _HIGH, _IS_LOG = range(5)  # the columns of `Space.scales`


class Space:
    """A vector of this space holds the response's parameters, and then the learner's.

    A parameter that follows a column has a place for each level, as learning_rate[stable]. A cell is one
    combination of levels, and `layout` gives the places that each cell reads.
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
        scalars = [s.name for p in declared for s in p.scalars()]
        if len({p.name for p in declared}) < len(declared) or len(set(scalars)) < len(scalars):
            theirs = ", ".join(p.name for p in response)
            raise NeigError(f"Two parameters share a name. Note that these come with every model: {theirs}.")
        self.dtype = _record(declared)
        self.response_dtype = _record(response)
        self.base_names = [s.name for p in declared if not p.absent for s in p.scalars()]
        # The field of `p` that holds each number, as `mean` holds mean_1.
        self.field_of = {s.name: p.name for p in declared for s in p.scalars()}
        self._bases = [self._overridden(s, overrides) for parameter in declared for s in parameter.scalars()]
        self.varied = {p.name: varied[p.name] for p in self._bases if p.name in varied and p.fixed is None}
        self.levels = {column: names for column, names in levels if column in self.varied.values()}

        self.parameters = [self._overridden(own, overrides) for p in self._bases for own in self._by_level(p)]
        self.names = [p.name for p in self.parameters if base_name(p.name) in self.base_names]
        places = {p.name: i for i, p in enumerate(self.parameters)}
        cells = [dict(zip(self.levels, cell, strict=True)) for cell in product(*self.levels.values())]
        self.layout: Ints = np.array(
            [[places[self._name_in(p.name, cell)] for p in self._bases] for cell in cells]
        )

        self.free = np.flatnonzero([p.fixed is None for p in self.parameters])
        self.free_names = [self.parameters[i].name for i in self.free]
        self.defaults = np.array(
            [np.nan if p.fixed is None else p.fixed for p in self.parameters], dtype=float
        )
        self.low = np.array([p.low for p in self.parameters], dtype=float)
        self.high = np.array([p.high for p in self.parameters], dtype=float)
        self.log = np.array([p.log for p in self.parameters])
        self.origin = self._searched(self.low)
        self.width = self._searched(self.high) - self.origin
        # For compiled code: a row for each free parameter, which `value_at` takes.
        self.scales = np.column_stack([self.origin, self.width, self.low, self.high, self.log])[self.free]

    def cells(self, trials: Trials) -> Ints:
        cells = np.zeros(len(trials), np.int64)
        for column, names in self.levels.items():
            cells = cells * len(names) + trials.levels[column]
        return cells

    def places_of(self, fields: Collection[str]) -> Bools:
        """For each place in a vector, whether it belongs to one of these fields of `p`."""
        return np.array([self.field_of[base_name(p.name)] in fields for p in self.parameters])

    def lacking(self, trials: Trials) -> list[str]:
        """The free parameters of levels that these trials never reach."""
        if not self.levels:
            return []
        reached = set(self.layout[np.unique(self.cells(trials)[trials.answered])].ravel().tolist())
        return [name for i, name in zip(self.free, self.free_names, strict=True) if i not in reached]

    def from_unit(self, unit: Floats) -> Floats:
        """Whole vectors from points in the unit cube of the free parameters, which lie along the last axis."""
        vectors = np.empty((*unit.shape[:-1], len(self.parameters)))
        rows = vectors.reshape(-1, len(self.parameters))
        shares = np.ascontiguousarray(unit, float).reshape(len(rows), len(self.free))
        _kernel()(shares, self.defaults, self.free, self.scales, rows)
        return vectors

    def to_unit(self, vectors: Floats) -> Floats:
        unit: Floats = ((self._searched(vectors) - self.origin) / self.width)[..., self.free]
        return unit

    def from_probit(self, points: Floats) -> Floats:
        return self.from_unit(ndtr(points))

    def to_probit(self, vectors: Floats, margin: float = 1e-9) -> Floats:
        """The scale on which a population is normal. An estimate is held `margin` inside its range."""
        points: Floats = ndtri(self.to_unit(vectors).clip(margin, 1 - margin))
        return points

    def vector(self, values: Mapping[str, float], lacking: Collection[str] = ()) -> Floats:
        """From named values. An absent one takes that of all levels, or else its fixed value."""
        vector = self.defaults.copy()
        for i, p in enumerate(self.parameters):
            given = (
                [values.get(name, np.nan) for name in (p.name, base_name(p.name))]
                if p.name in self.names
                else []
            )
            if known := [value for value in given if not np.isnan(value)]:
                vector[i] = p.checked(known[0])
            elif p.name in lacking:
                vector[i] = np.mean(p.typical or (p.low, p.high))
            elif p.fixed is None:
                by_level = any(base_name(name) == p.name != name for name in values)
                raise NeigError(
                    f"{p.name} needs a value: "
                    + (f"add the fit's {argument('vary')}." if by_level else "it has no fixed default.")
                )
        return vector

    def named(self, vector: Floats) -> dict[str, float]:
        return {
            p.name: float(x) for p, x in zip(self.parameters, vector, strict=True) if p.name in self.names
        }

    def draw_typical(self, rng: np.random.Generator, ranges: Mapping[str, Interval]) -> Floats:
        """A player, drawn evenly on the scale searched from `ranges` or else from the typical ones."""
        vector = self.defaults.copy()
        present = [p.name for p in self._bases if not p.absent]
        shares = dict(zip(present, rng.random(len(present)), strict=True))
        for i, p in zip(self.free, (self.parameters[i] for i in self.free), strict=True):
            share = shares[base := base_name(p.name)]
            if base != p.name:
                own = (1 - LEVEL_CORRELATION) ** 0.5 * rng.standard_normal()
                share = ndtr(LEVEL_CORRELATION**0.5 * ndtri(share) + own)
            low, high = map(p.checked, ranges.get(p.name) or ranges.get(base) or p.typical or (p.low, p.high))
            vector[i] = low * (high / low) ** share if p.log and low else low + share * (high - low)
        return vector

    def _overridden(self, p: Parameter, overrides: Overrides) -> Parameter:
        if p.name not in overrides or base_name(p.name) not in self.base_names:
            return p
        return p.fixed_at(None if (value := overrides[p.name]) is None else p.checked(value))

    def _by_level(self, p: Parameter) -> list[Parameter]:
        levels = self.levels[self.varied[p.name]] if p.name in self.varied else ()
        return [replace(p, name=f"{p.name}[{level}]") for level in levels] or [p]

    def _name_in(self, name: str, cell: Mapping[str, str]) -> str:
        return f"{name}[{cell[self.varied[name]]}]" if name in self.varied else name

    def _searched(self, vectors: Floats) -> Floats:
        return np.where(self.log, np.log(np.maximum(vectors, 1e-300)), vectors)


@cache
def _kernel() -> Function:
    return compile_kernel(_write_vectors, {})


def value_at(share: float, scale: Floats) -> float:
    """The value that lies this share of the way through a range. `scale` is a row of `Space.scales`."""
    searched = scale[_ORIGIN] + scale[_WIDTH] * share
    value = exp(searched) if scale[_IS_LOG] else searched
    return float(min(max(value, scale[_LOW]), scale[_HIGH]))


@never_allocates
def _write_vectors(shares: Floats, defaults: Floats, free: Ints, scales: Floats, vectors: Floats) -> None:
    for place in range(len(defaults)):
        for row in range(len(vectors)):
            vectors[row, place] = defaults[place]
    for j in range(len(free)):
        for row in range(len(vectors)):
            vectors[row, free[j]] = value_at(shares[row, j], scales[j])


def _record(parameters: Sequence[Parameter]) -> np.dtype:
    return np.dtype([(p.name, float, (p.count,) if p.count else ()) for p in parameters])


def base_name(name: str) -> str:
    """Without its level."""
    return name.partition("[")[0]
