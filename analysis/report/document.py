"""A report as data, and its files: one self-contained page, with PDFs and CSVs beside it."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import matplotlib
import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from analysis.fitting.workers import Workers
from neig_common.errors import NeigError
from neig_common.output_folder import OutputFolder
from neig_common.table_writer import csv_text

PAGE = "report.html"
_HEADINGS = {
    "aic": "AIC", "bic": "BIC", "delta_bic": "ΔBIC", "log_likelihood": "LLH", "delta_llh": "ΔLLH",
    "n_params": "parameters", "delta_evidence": "Δ evidence", "log_evidence": "evidence",
    "low": "95% from", "high": "to", "d_low": "from", "d_high": "to",
    "eta_squared": "partial η²", "eta_low": "from", "eta_high": "to", "sd_low": "from", "sd_high": "to",
    "epsilon": "ε", "f": "F", "p_holm": "p (Holm)", "p_wilcoxon": "p (Wilcoxon)", "p_llh": "p (LLH)",
    "p_level": "p (level)", "p_shape": "p (shape)", "p_chance": "p (chance)", "r_hat": "R-hat", "ess": "ESS",
    "sd": "SD", "sd_r_hat": "R-hat of SD", "rmse": "RMSE", "median_rt": "median RT", "n_answered": "answered",
    "onset_error_p99_ms": "onset error p99 (ms)",
}  # fmt: skip


@dataclass(frozen=True)
class Chart:
    """A figure. One that is not `shown` is only a link to its PDF, at the end of its section."""

    name: str
    figure: Figure
    caption: str
    shown: bool = True

    @property
    def path(self) -> str:
        return f"figures/{self.name}.pdf"


@dataclass(frozen=True)
class Sheet:
    """A table. One that is `folded` starts closed; one that is not `shown` is only a link to its CSV.

    The CSV always has the whole table, though the page may have just an `excerpt`.
    """

    name: str
    table: pd.DataFrame
    caption: str
    folded: bool = False
    shown: bool = True
    excerpt: pd.DataFrame | None = None

    @property
    def path(self) -> str:
        return f"tables/{self.name}.csv"

    @property
    def on_the_page(self) -> pd.DataFrame:
        return self.table if self.excerpt is None else self.excerpt


Block = str | Chart | Sheet


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    lead: Sequence[str]  # a headline, and what qualifies it
    sections: Sequence[Section]


def publish_with_report(
    folder: OutputFolder,
    tables: Mapping[str, pd.DataFrame],
    make_report: Callable[[], Document] | None,
    workers: Workers,
    other_files: Mapping[str, bytes] | None = None,
) -> None:
    """Write the tables, and only then make the report, so that no fault in it can cost them."""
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
    """The page, its figures and its tables, by their paths in the output folder."""
    sections = [Section(s.title, [b for b in s.blocks if not _is_empty(b)]) for s in document.sections]
    blocks = [block for section in sections for block in section.blocks]
    files: dict[str, str | bytes] = {
        block.path: csv_text(block.table) for block in blocks if isinstance(block, Sheet)
    }
    charts = [block for block in blocks if isinstance(block, Chart)]
    here = replace(workers, scheduler=None)  # a cluster's computers may have other fonts
    drawn = here.map(_draw, [(chart,) for chart in charts], "Drawing")
    pictures = {}
    for chart, (svg, pdf) in zip(charts, drawn, strict=True):
        pictures[chart.name] = base64.b64encode(svg).decode()
        files[chart.path] = pdf
    pages = Environment(
        loader=PackageLoader("analysis.report", ""), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {
        "cell": _format_cell,
        "heading": lambda name: _HEADINGS.get(name, str(name).replace("_", " ")),
    }
    page = pages.get_template("page.html").render(
        document=document, sections=[section for section in sections if section.blocks], pictures=pictures
    )
    return files | {PAGE: page}


def _is_empty(block: Block) -> bool:
    return block.table.empty if isinstance(block, Sheet) else not block


def _draw(chart: Chart) -> tuple[bytes, bytes]:
    """As SVG, if the page shows it, and as PDF."""
    pdf = _render(chart.figure, "pdf", "CreationDate")
    chart.figure.set_layout_engine("none")  # it is laid out now
    return _render(chart.figure, "svg", "Date") if chart.shown else b"", pdf


def _render(figure: Figure, kind: str, date_key: str) -> bytes:
    """The same bytes each time, and fonts that a journal accepts."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "neig", "pdf.fonttype": 42}):
        figure.savefig(file, format=kind, metadata={date_key: None})
    return file.getvalue()


def _format_cell(value: object, column: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if np.isnan(value):
        return "–"
    if column == "p" or column.startswith("p_"):
        return "< .001" if value < 0.001 else f"{value:.3f}".lstrip("0")
    decimals = (
        0 if abs(value) >= 1e4 else 1 if abs(value) >= 10 else 2 if abs(value) >= 0.1 or value == 0 else 3
    )
    return f"{value:z.{4 if 5e-5 < abs(value) < 1e-3 else decimals}f}".replace("-", "−")
