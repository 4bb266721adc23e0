"""A figure whose text is shown as it was written."""

from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter


class PlainTextFigure(Figure):
    """Matplotlib reads whatever lies between two dollar signs as mathematics, and fails on most of it.

    Users name their groups, conditions and symbols, so here no text is read that way.
    """

    def draw(self, renderer: RendererBase) -> None:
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
    """Only an axis that spans less than a power of ten needs labels between the powers."""
    return "{x:g}" if max(limits) < 10 * min(limits) else NullFormatter()
