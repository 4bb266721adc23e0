"""The estimates: their spread, their correlations, and how far to trust them."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.engine.parameters import Parameter
from analysis.engine.space import Space
from analysis.fitting.cohort import MAX_RUN_GAP, MIN_GROUP
from analysis.fitting.posterior import MAX_R_HAT
from analysis.pipeline import Results
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import BLACK, BLUE, SKY, draw_matrix, new_figure, panels, tidy, use_log_scale


def parameter_section(results: Results) -> Section:
    """Build the section with figures of the winner's estimates, tables of every model's, and any cautions."""
    blocks: list[Block] = [
        *_winner_charts(results),
        _summary_sheet(results),
        Sheet(
            "correlations", _correlation_table(results), "The rank correlations in every model.", shown=False
        ),
        *_cautions(results),
    ]
    return Section("Parameters", blocks)


def _fits_of(results: Results, model: str) -> pd.DataFrame:
    """One model's separate fits, with a row per participant."""
    return results.fits[results.fits["model"] == model]


def _winner_charts(results: Results) -> list[Chart]:
    """The figures of the winner's posteriors, separate estimates and correlations, as far as the data allow."""
    winner = results.comparison.winner
    fits = _fits_of(results, winner)
    space = results.candidates[winner].learner.space
    charts = []
    has_posteriors = bool(results.evidence and space.free_names)
    if has_posteriors:
        posteriors = results.posterior_fits[results.posterior_fits["model"] == winner]
        caption = (
            f"Each participant's posterior median and 95% interval under {winner}, in rising order, given how the "
            "others are spread. They are in posterior_fits.csv."
        )
        charts.append(Chart("posterior_parameters", _posterior_figure(posteriors, space), caption))
    if len(fits) > 1 and space.free_names:
        caption = f"The separate estimates of {winner}, with their medians."
        charts.append(Chart("parameters", _spread_figure(fits, space), caption, shown=not has_posteriors))
    if len(fits) >= MIN_GROUP and len(space.free_names) > 1:
        figure = new_figure(5.5, 1.6 + 0.45 * len(space.free_names))
        draw_matrix(figure.subplots(), fits[space.free_names].corr("spearman"), "PuOr_r", low=-1, high=1)
        charts.append(Chart("correlations", figure, "Their rank correlations.", shown=False))
    return charts


def _summary_sheet(results: Results) -> Sheet:
    """A row for each free parameter of each model: its spread over participants, or a lone participant's estimate."""
    rows = []
    for model in results.comparison.models:
        fits = _fits_of(results, model)
        for name in results.candidates[model].learner.space.free_names:
            estimates = fits[name]
            lower, median, upper = estimates.quantile([0.25, 0.5, 0.75])
            # A fit's `on_bound` lists names with spaces between them, and only a whole name may match.
            n_on_bound = sum(f" {name} " in f" {names} " for names in fits["on_bound"])
            rows.append((model, name, median, lower, upper, estimates.mean(), estimates.std(), n_on_bound))
    columns = ["model", "parameter", "median", "lower_quartile", "upper_quartile", "mean", "sd", "on_bound"]
    summary = pd.DataFrame(rows, columns=columns)
    n_people = len(_fits_of(results, results.comparison.winner))
    if n_people == 1:
        summary = summary[["model", "parameter", "median", "on_bound"]].rename(columns={"median": "estimate"})
    caption = "Every model's separate estimates. “On bound” counts those at an end of the range."
    return Sheet("parameters", summary, caption, folded=n_people > 1)


def _correlation_table(results: Results) -> pd.DataFrame:
    """Spearman's correlation over participants for each pair of each model's free parameters, where it is defined."""
    rows = []
    for model, fits in results.fits.groupby("model", sort=False):
        names = results.candidates[model].learner.space.free_names
        matrix = fits[names].corr("spearman")
        rows += [(model, first, second, matrix[first][second]) for first, second in combinations(names, 2)]
    return pd.DataFrame(rows, columns=["model", "parameter", "other", "rho"]).dropna()


def _cautions(results: Results) -> list[Block]:
    """Notes on estimates that are not unique, on searches whose runs disagree, and on chains that did not mix."""
    blocks: list[Block] = []
    for name, candidate in results.candidates.items():
        n_counted = candidate.learner.n_params
        n_free = len(candidate.learner.space.free)
        if n_counted < n_free:
            blocks.append(
                f"The estimates of {name} are not unique: several settings of its parameters give the very same "
                f"choices. Its likelihood is sound, and its BIC counts {n_counted} parameters, not {n_free}."
            )

    doubtful = results.fits[results.fits["runs_disagree"]][["participant", "model", "run_gap"]]
    caption = (
        f"In {len(doubtful)} of {len(results.fits)} fits, no second run came within {MAX_RUN_GAP} nats of the best, "
        "so a higher maximum may exist."
    )
    blocks.append(Sheet("doubtful_fits", doubtful, caption, folded=True))

    posteriors = results.fitted.posteriors
    if len(posteriors):
        n_unmixed = (posteriors["r_hat"] > MAX_R_HAT).sum()
        blocks.append(
            f"R-hat is above {MAX_R_HAT} for {n_unmixed} of {len(posteriors)} estimates; see posteriors.csv."
        )
    return blocks


def _posterior_figure(posteriors: pd.DataFrame, space: Space) -> Figure:
    """Draw a panel for each free parameter, with each participant's posterior median and interval in rising order."""
    figure, parameter_axes = _parameter_panels(space)
    for parameter, axes in parameter_axes:
        name = parameter.name
        ordered = posteriors.sort_values(name)
        x = np.arange(len(ordered))
        axes.vlines(x, ordered[f"{name}_low"], ordered[f"{name}_high"], color=SKY, linewidth=0.8)
        axes.scatter(x, ordered[name], s=6, color=BLUE, linewidths=0, zorder=3, clip_on=False)
        _show_whole_range(axes, parameter)
    return figure


def _spread_figure(fits: pd.DataFrame, space: Space) -> Figure:
    """Draw a panel for each free parameter, with each participant's separate estimate and a bar at their median."""
    figure, parameter_axes = _parameter_panels(space)
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(fits))
    for parameter, axes in parameter_axes:
        estimates = fits[parameter.name]
        axes.scatter(jitter, estimates, s=14, color=BLUE, alpha=0.6, linewidths=0, clip_on=False)
        axes.hlines(estimates.median(), -0.45, 0.45, color=BLACK)
        axes.set_xlim(-0.6, 0.6)
        _show_whole_range(axes, parameter)
    return figure


def _parameter_panels(space: Space) -> tuple[Figure, list[tuple[Parameter, Axes]]]:
    """A figure with one row of panels, and each free parameter with its panel."""
    parameters = [space.parameters[index] for index in space.free]
    figure, all_axes = panels(len(parameters), columns=max(5, len(parameters)), height=2.0)
    return figure, list(zip(parameters, all_axes, strict=True))


def _show_whole_range(axes: Axes, parameter: Parameter) -> None:
    """Make a panel's y axis span a parameter's bounds, and put its name in place of the x axis."""
    axes.set(xticks=[], ylim=(parameter.low, parameter.high))
    if parameter.log:
        use_log_scale(axes)
    tidy(
        axes, x_label=parameter.name.replace("[", "\n[")
    )  # a level, as in beta[stable], goes on a second line
    axes.spines["bottom"].set_visible(False)
