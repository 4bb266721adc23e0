"""Figures of effects: each person as a point, and the population with its 95% intervals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.engine.space import Space
from analysis.fitting.population.effects import quantity_name
from analysis.fitting.population.hierarchical import HierarchicalFit
from analysis.models.candidate import Candidate
from analysis.report.curve_plots import add_legend
from analysis.report.style import BLUE, GREY, colour_of, panels, tidy, use_log_scale
from neig_common.arrays import Floats

_N_COLUMNS = 4
_ROW_HEIGHT = 2.3  # inches
_GROUP_SPACING = 0.12  # between groups at one level, where levels are 1 apart
_N_LINE_POINTS = 40  # along a covariate, for its line to look smooth
_GROUP_COLUMN = "their group"  # it has a space, which no parameter's name has


class PooledFit(NamedTuple):
    """One model's part of a hierarchical fit.

    Attributes
    ----------
    space
        The model's parameters.
    people
        The pooled estimates, indexed by participant, with a column per parameter and one for their group.
    population
        The population's `median` and its 95% interval, from `low` to `high`, indexed by parameter and group.
    draws
        By quantity, the posterior's draws, with shape (chain, draw).
    """

    space: Space
    people: pd.DataFrame
    population: pd.DataFrame
    draws: Mapping[str, Floats]

    @classmethod
    def of(cls, fit: HierarchicalFit, candidate: Candidate, groups: Mapping[str, str]) -> Self:
        """Pick one model out of a fit. `groups` gives each participant's group, and is empty if there are none."""
        people = fit.people[fit.people["model"] == candidate.name].set_index("participant")
        population = fit.population[fit.population["model"] == candidate.name]
        people[_GROUP_COLUMN] = people.index.map(groups) if groups else population["group"].iloc[0]
        return cls(
            space=candidate.learner.space,
            people=people,
            population=population.set_index(["parameter", "group"]),
            draws=fit.draws[candidate.name],
        )

    @property
    def groups(self) -> list[str]:
        """The names of the population's groups. Without groups in the data, there is one for everyone."""
        return list(self.population.index.unique("group"))


class Pairing(NamedTuple):
    """Parameters that each person has, to be set side by side in one panel.

    Attributes
    ----------
    parameters
        By the name of each parameter, its label on the x axis.
    x_label, y_label
        The labels of the panel's axes.
    estimates
        The people's values, indexed by participant, with a column per parameter.
    """

    parameters: Mapping[str, str]
    x_label: str
    y_label: str
    estimates: pd.DataFrame


def paired_figure(pooled: PooledFit, pairings: Sequence[Pairing]) -> Figure:
    """Draw a panel for each pairing: a thin line for each person, and each group's medians with their intervals."""
    n_columns = max(2, min(len(pairings), _N_COLUMNS))
    figure, all_axes = panels(len(pairings), n_columns, height=_ROW_HEIGHT + 0.5)
    if len(pairings) == 1:
        figure.set_figwidth(3.8)
    groups = pooled.groups
    for axes, pairing in zip(all_axes, pairings, strict=True):
        names = list(pairing.parameters)
        for position, group in enumerate(groups):
            x = np.arange(len(names)) + _GROUP_SPACING * (position - (len(groups) - 1) / 2)
            members = pooled.people.index[pooled.people[_GROUP_COLUMN] == group]
            estimates = pairing.estimates.loc[members, names]
            people_colour = colour_of(position) if len(groups) > 1 else GREY
            axes.plot(x, estimates.T, "o-", color=people_colour, alpha=0.4, linewidth=0.7, markersize=2.5)
            medians = pooled.population.loc[[(name, group) for name in names]]
            _draw_intervals(axes, x, medians, colour_of(position), dash="-", label=group)
        axes.set_xticks(range(len(names)), list(pairing.parameters.values()))
        axes.set_xlim(-0.4, len(names) - 0.6)
        _finish_panel(axes, pooled.space, names[0], pairing.x_label, pairing.y_label)
    if len(groups) > 1:
        add_legend(figure, all_axes[0])
    return figure


def groups_figure(pooled: PooledFit) -> Figure:
    """Draw a panel for each free parameter: each group's people, and beside them its median with its interval."""
    names = pooled.space.free_names
    groups = pooled.groups
    figure, all_axes = _parameter_panels(len(names))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.05, len(pooled.people))
    for axes, name in zip(all_axes, names, strict=True):
        for position, group in enumerate(groups):
            is_member = (pooled.people[_GROUP_COLUMN] == group).to_numpy()
            colour = colour_of(position)
            values = pooled.people[name][is_member]
            axes.scatter(position + jitter[is_member], values, s=10, color=colour, alpha=0.45, linewidths=0)
            _draw_intervals(axes, np.array([position + 0.2]), pooled.population.loc[[(name, group)]], colour)
        axes.set_xticks(range(len(groups)), groups, rotation=45 if len(groups) > 3 else 0)
        axes.set_xlim(-0.6, len(groups) - 0.4)
        _finish_panel(axes, pooled.space, name, x_label="", y_label=name)
    return figure


def covariate_figure(pooled: PooledFit, effect: str, predictor: Floats, values: pd.Series) -> Figure:
    """Draw a panel for each free parameter: the people against a covariate, and the median with its 95% band.

    Parameters
    ----------
    pooled
        The fit, whose population depends on the covariate.
    effect
        The label of the covariate's effect in that fit.
    predictor
        The covariate as the population took it for this effect: standardised if it is a number, and otherwise a
        centred indicator of one level. Shape (participant,).
    values
        The covariate as the data give it, indexed by participant in the same order.
    """
    space = pooled.space
    figure, all_axes = _parameter_panels(len(space.free_names))
    is_number = pd.api.types.is_numeric_dtype(values)
    if is_number:
        people_x = values.to_numpy(float)
        jitter = np.zeros(len(people_x))
    else:
        people_x = (predictor > 0).astype(float)
        jitter = np.random.default_rng(0).uniform(-0.06, 0.06, len(people_x))
    # The same points of the line, in the population's units and in those of the axis.
    line_predictor = np.linspace(predictor.min(), predictor.max(), _N_LINE_POINTS)
    line_x = np.linspace(people_x.min(), people_x.max(), _N_LINE_POINTS)
    median_draws = _medians_along(pooled, effect, line_predictor)
    low, median, high = np.quantile(median_draws, [0.025, 0.5, 0.975], axis=1)  # each (point, parameter)

    for index, (axes, name) in enumerate(zip(all_axes, space.free_names, strict=True)):
        estimates = pooled.people[name][values.index]
        axes.scatter(people_x + jitter, estimates, s=10, color=GREY, alpha=0.7, linewidths=0)
        axes.plot(line_x, median[:, index], color=BLUE)
        axes.fill_between(line_x, low[:, index], high[:, index], color=BLUE, alpha=0.16, linewidth=0)
        if not is_number:
            labels = [", ".join(sorted(set(values[people_x == end]))) for end in (0, 1)]
            axes.set_xticks([0, 1], labels)
        _finish_panel(axes, space, name, x_label=str(values.name), y_label=name)
    return figure


def _medians_along(pooled: PooledFit, effect: str, predictor: Floats) -> Floats:
    """Draws of the population's medians at each value of a predictor, with shape (value, draw, free parameter).

    Where there are groups, their medians are averaged on the probit scale, weighted by the groups' sizes.
    """
    space = pooled.space

    def draws_of(kind: str, label: str) -> Floats:
        """The draws of one quantity for every free parameter, with shape (draw, free parameter)."""
        by_parameter = [pooled.draws[quantity_name(kind, name, label)].ravel() for name in space.free_names]
        return np.column_stack(by_parameter)

    slopes = draws_of("covariate", effect)
    intercepts = np.zeros(slopes.shape)
    for group, share in pooled.people[_GROUP_COLUMN].value_counts(normalize=True).items():
        vectors = np.tile(space.defaults, (len(slopes), 1))
        vectors[:, space.free] = draws_of("median", group)
        intercepts += share * space.to_probit(vectors)
    return space.from_probit(intercepts + predictor[:, None, None] * slopes)[..., space.free]


def _parameter_panels(n_parameters: int) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each parameter. A row takes one more than usual, if that saves a second row."""
    n_columns = n_parameters if n_parameters == _N_COLUMNS + 1 else _N_COLUMNS
    return panels(n_parameters, n_columns, height=_ROW_HEIGHT)


def _draw_intervals(
    axes: Axes, x: Floats, medians: pd.DataFrame, colour: str, dash: str = "", label: str = ""
) -> None:
    """Draw rows of `PooledFit.population` as dots with intervals, one at each x. With a `dash`, a line joins them."""
    axes.vlines(x, medians["low"], medians["high"], color=colour, linewidth=2, zorder=3)
    axes.plot(x, medians["median"], f"o{dash}", color=colour, markeredgecolor="white", zorder=4, label=label)


def _finish_panel(axes: Axes, space: Space, parameter: str, x_label: str, y_label: str) -> None:
    """Label a panel, and make its y axis logarithmic if the parameter is searched on that scale."""
    index = space.free[space.free_names.index(parameter)]
    if space.log[index]:
        use_log_scale(axes)
    tidy(axes, x_label, y_label)
