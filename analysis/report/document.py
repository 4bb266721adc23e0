"""A report as data, and its files: one self-contained page, with PDFs and CSVs beside it."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from analysis.fitting.workers import Workers
from analysis.report.cells import format_cell, format_heading
from neig_common.errors import NeigError
from neig_common.output_folder import OutputFolder
from neig_common.table_writer import csv_text

PAGE = "report.html"
_TRUETYPE = 42  # Matplotlib's code for the fonts that journals accept in a PDF


@dataclass(frozen=True)
class Chart:
    """A figure in a report.

    Attributes
    ----------
    name
        The name of its PDF, without the extension.
    figure
        What is drawn.
    caption
        The plain text that goes with it.
    shown
        Whether the page shows it. If not, there is only a link to the PDF, at the end of its section.
    """

    name: str
    figure: Figure
    caption: str
    shown: bool = True

    @property
    def path(self) -> str:
        """The path of the figure's PDF, within the output folder."""
        return f"figures/{self.name}.pdf"


@dataclass(frozen=True)
class Sheet:
    """A table in a report. An empty one is left out, with its caption.

    Attributes
    ----------
    name
        The name of its CSV, without the extension.
    table
        The whole table, which is what the CSV holds.
    caption
        The plain text that goes with it.
    folded
        Whether it starts closed, with only its caption in view.
    shown
        Whether the page shows it. If not, there is only a link to the CSV, at the end of its section.
    excerpt
        The part to show on the page, if not the whole table.
    """

    name: str
    table: pd.DataFrame
    caption: str
    folded: bool = False
    shown: bool = True
    excerpt: pd.DataFrame | None = None

    @property
    def path(self) -> str:
        """The path of the table's CSV, within the output folder."""
        return f"tables/{self.name}.csv"

    @property
    def displayed(self) -> pd.DataFrame:
        """What the page shows: the `excerpt` if there is one, or else the whole table."""
        return self.table if self.excerpt is None else self.excerpt


Block = str | Chart | Sheet  # a string is a paragraph of plain text


@dataclass(frozen=True)
class Section:
    """A titled run of paragraphs, figures and tables.

    Empty paragraphs and tables are left out of the page, and so is a section that has nothing else.
    """

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """A whole report, before it is turned into files.

    Attributes
    ----------
    title
        The page's heading.
    subtitle
        A line on what was analysed or simulated.
    lead
        The paragraphs in the box at the top: a headline, and then what qualifies it.
    sections
        The rest of the page, in order.
    """

    title: str
    subtitle: str
    lead: Sequence[str]
    sections: Sequence[Section]


def publish_with_report(
    folder: OutputFolder,
    tables: Mapping[str, pd.DataFrame],
    make_report: Callable[[], Document] | None,
    workers: Workers,
    other_files: Mapping[str, bytes] | None = None,
) -> None:
    """Write the results, and only then make the report, so that no fault in it can cost them.

    Parameters
    ----------
    folder
        Where everything is written.
    tables
        The results, by the name of their CSV file.
    make_report
        A function that builds the report; None for no report.
    workers
        The processes that draw the figures.
    other_files
        Results that are not tables, by their paths within the folder.

    Raises
    ------
    NeigError
        If the report cannot be made. The results have been written by then.
    """
    files: dict[str, str | bytes] = {name: csv_text(table) for name, table in tables.items()}
    files |= other_files or {}
    folder.publish(files)
    if make_report is None:
        return
    try:
        report_files = document_files(make_report(), workers)
    except Exception as error:
        raise NeigError(
            f"The report could not be made ({type(error).__name__}: {error}). "
            f"The results are safe in {folder.path}: {', '.join(files)}."
        ) from error
    folder.publish(files | report_files)


def document_files(document: Document, workers: Workers) -> dict[str, str | bytes]:
    """The contents of a report's page, figures and tables, by their paths in the output folder. Nothing is written."""
    sections = _without_empty_parts(document.sections)
    blocks = [block for section in sections for block in section.blocks]
    sheets = [block for block in blocks if isinstance(block, Sheet)]
    charts = [block for block in blocks if isinstance(block, Chart)]

    files: dict[str, str | bytes] = {sheet.path: csv_text(sheet.table) for sheet in sheets}
    local_workers = replace(workers, scheduler=None)  # a cluster's computers may have other fonts
    drawings = local_workers.map(_render_chart, [(chart,) for chart in charts], "Drawing")
    pictures = {}
    for chart, (svg, pdf) in zip(charts, drawings, strict=True):
        pictures[chart.name] = base64.b64encode(svg).decode()
        files[chart.path] = pdf
    files[PAGE] = _render_page(document, sections, pictures)
    return files


def _without_empty_parts(sections: Sequence[Section]) -> list[Section]:
    """Drop empty paragraphs and tables, and then any section that is left with nothing."""
    kept = []
    for section in sections:
        blocks = [block for block in section.blocks if not _is_empty(block)]
        if blocks:
            kept.append(Section(section.title, blocks))
    return kept


def _is_empty(block: Block) -> bool:
    return block.table.empty if isinstance(block, Sheet) else not block


def _render_page(document: Document, sections: Sequence[Section], pictures: Mapping[str, str]) -> str:
    """Fill in the template page.html. `pictures` holds each chart's SVG in base 64, by the chart's name."""
    templates = Environment(
        loader=PackageLoader("analysis.report", ""), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"cell": format_cell, "heading": format_heading}
    return templates.get_template("page.html").render(document=document, sections=sections, pictures=pictures)


def _render_chart(chart: Chart) -> tuple[bytes, bytes]:
    """A chart's SVG, which is empty unless the page shows it, and its PDF."""
    pdf = _render_figure(chart.figure, "pdf", date_key="CreationDate")
    chart.figure.set_layout_engine("none")  # saving it has laid it out, and once is enough
    svg = _render_figure(chart.figure, "svg", date_key="Date") if chart.shown else b""
    return svg, pdf


def _render_figure(figure: Figure, file_format: str, date_key: str) -> bytes:
    """A figure's file, with the same bytes each time. `date_key` names the date in that format's metadata."""
    file = io.BytesIO()
    # Without a fixed salt, the ids in an SVG are random.
    with matplotlib.rc_context({"svg.hashsalt": "neig", "pdf.fonttype": _TRUETYPE}):
        figure.savefig(file, format=file_format, metadata={date_key: None})
    return file.getvalue()
