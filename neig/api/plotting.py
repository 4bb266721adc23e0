"""Draw the other functions' results, as the reports do."""

from __future__ import annotations  # so that help() shows the short names of types

import pandas as pd
from matplotlib.figure import Figure

from analysis.comparison.ranking import Comparison
from analysis.report.curve_plots import overlay_figure
from analysis.report.power_report import power_figure
from analysis.report.recovery_report import confusion_figure, estimates_figure
from analysis.report.sections.comparison import ranking_figure
from neig.api.public import public
from neig_common.errors import NeigError


@public
def plot(result: pd.DataFrame | Comparison) -> Figure:
    """Draw a result.

    Parameters
    ----------
    result
        What `curves`, `compare` or `power` returned; the `confusion` or the `estimates` from `recover`; or the
        `power` from `optimise`.

    Returns
    -------
    A matplotlib figure. A notebook shows it, and its method `savefig` writes it to a file.
    """
    if isinstance(result, Comparison):
        return ranking_figure(result)
    if isinstance(result, pd.DataFrame) and not result.empty:
        if "curve" in result:
            return overlay_figure(result, list(result["source"].unique()))
        if "power" in result:
            return power_figure(result)
        if "estimated" in result:
            return estimates_figure(result)
        if result.index.name == "true_model":
            return confusion_figure(result, "Best model")
    raise NeigError(
        "plot takes the result of neig.curves, neig.compare or neig.power, or the `confusion` or the `estimates` "
        "from neig.recover."
    )
