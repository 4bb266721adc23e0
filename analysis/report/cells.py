"""How the headings and cells of a table read on a report's page. Its CSV keeps the plain names and values."""

import numpy as np

_HEADINGS = {
    "aic": "AIC",
    "bic": "BIC",
    "d_high": "to",
    "d_low": "from",
    "delta_bic": "ΔBIC",
    "delta_evidence": "Δ evidence",
    "delta_llh": "ΔLLH",
    "epsilon": "ε",
    "ess": "ESS",
    "eta_high": "to",
    "eta_low": "from",
    "eta_squared": "partial η²",
    "f": "F",
    "high": "to",
    "log_evidence": "evidence",
    "log_likelihood": "LLH",
    "low": "95% from",
    "median_rt": "median RT",
    "n_answered": "answered",
    "n_params": "parameters",
    "onset_error_p99_ms": "onset error p99 (ms)",
    "p_chance": "p (chance)",
    "p_holm": "p (Holm)",
    "p_level": "p (level)",
    "p_llh": "p (LLH)",
    "p_shape": "p (shape)",
    "p_wilcoxon": "p (Wilcoxon)",
    "r_hat": "R-hat",
    "rmse": "RMSE",
    "sd": "SD",
    "sd_high": "to",
    "sd_low": "from",
    "sd_r_hat": "R-hat of SD",
}


def format_heading(column: str) -> str:
    """The heading that the page shows for a column's name."""
    return _HEADINGS.get(column, str(column).replace("_", " "))


def format_cell(value: object, column: str) -> str:
    """The text that the page shows for a value. A column named `p` or `p_…` holds p-values, written as in a paper."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if np.isnan(value):
        return "–"
    if column == "p" or column.startswith("p_"):
        return "< .001" if value < 0.001 else f"{value:.3f}".lstrip("0")
    return format_number(value, f".{_n_decimals(abs(value))}f")


def format_number(value: float, format_spec: str) -> str:
    """Write a number by a format such as ".2f", with a true minus sign, and with none if it rounds to zero."""
    return f"{value:z{format_spec}}".replace("-", "−")


def _n_decimals(size: float) -> int:
    """How many decimals to show of a number of this absolute size: the smaller it is, the more."""
    if size >= 1e4:
        return 0
    if size >= 10:
        return 1
    if size >= 0.1 or size == 0:
        return 2
    if 5e-5 < size < 1e-3:  # anything smaller would be zero even with four
        return 4
    return 3
