"""A figure whose text is shown as it was written."""

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter


class PlainTextFigure(Figure):
    """A Matplotlib figure that never reads text as mathematics.

    Matplotlib parses whatever lies between two dollar signs, and fails on most of it. Users name their own groups,
    conditions and symbols, so any label may hold such signs.
    """

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure, after turning mathematics off in all its text."""
        for axes in self.axes:
            for axis in (axes.xaxis, axes.yaxis):
                # A log axis writes its own labels as mathematics.
                if isinstance(axis.get_major_formatter(), LogFormatter):
                    axis.set_major_formatter("{x:g}")
                    axis.set_minor_formatter(_plain_minor_labels(axis.get_view_interval()))
        for text in self.findobj(Text):
            text.set_parse_math(False)
        super().draw(renderer)


def _plain_minor_labels(limits: tuple[float, float]) -> str | NullFormatter:
    """The format of a log axis's minor ticks, which need labels only if it spans less than a factor of ten."""
    return "{x:g}" if max(limits) < 10 * min(limits) else NullFormatter()
