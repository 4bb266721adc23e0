"""A figure of what happens when in one trial."""

import io
from typing import NamedTuple

from neig_common.figures import PlainTextFigure
from schedules.spec.timing import TYPICAL_RT, Timing

_COLOUR = "#0072B2"


class _Span(NamedTuple):
    """One bar of the figure, from `start` to `end` in seconds after the onset, with a note beside it."""

    name: str
    start: float
    end: float
    note: str


def timeline_picture(timing: Timing) -> bytes:
    """Return a PNG of one trial's timeline, with a typical reaction time and any jitter at its mean."""
    press = min(TYPICAL_RT, timing.response / 2) if timing.response else TYPICAL_RT
    spans = _spans(timing, press)
    figure = PlainTextFigure(figsize=(9, 0.42 * len(spans) + 0.9), layout="constrained")
    axes = figure.subplots()
    for row, span in enumerate(spans):
        axes.barh(row, span.end - span.start, left=span.start, height=0.55, color=_COLOUR)
        axes.text(span.end, row, f"  {span.note}", va="center", fontsize=9)
    axes.axvline(press, color="0.3", linestyle="--", linewidth=0.9)
    axes.set_yticks(range(len(spans)), [span.name for span in spans])
    axes.invert_yaxis()
    axes.set_xlim(0, 1.3 * max(span.end for span in spans))
    axes.set_xlabel(f"Seconds from the onset, with an answer at {press:g} s (dashes)")
    axes.spines[["top", "right"]].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()


def _spans(timing: Timing, press: float) -> list[_Span]:
    """Return the bars, from the top down, of a trial that is answered `press` seconds after its onset."""
    rating = []
    last_answer = press
    if timing.rating:
        start = press + timing.delay
        last_answer = start + min(TYPICAL_RT, timing.rating / 2)
        rating = [_Span("Rating", start, last_answer, f"until it is given, {timing.rating:g} s at most")]
    outcome_on = last_answer + timing.delay
    outcome_off = outcome_on + timing.reward

    symbols_off = timing.symbols or outcome_off
    if timing.is_self_paced:
        symbols_off = min(symbols_off, outcome_off)
    if rating:
        symbols_off = min(symbols_off, rating[0].start)
    if timing.trial:
        rest = _Span(
            "To the next trial",
            outcome_off,
            timing.trial,
            f"at {_duration_text(timing.trial, timing.trial_jitter)}",
        )
    else:
        gap = timing.gap or 0.0
        rest = _Span(
            "To the next trial", outcome_off, outcome_off + gap, _duration_text(gap, timing.gap_jitter)
        )
    return [
        _Span("Symbols", 0, symbols_off, f"{timing.symbols:g} s at most" if timing.symbols else "they stay"),
        _Span("Answer", 0, press, f"within {timing.response:g} s" if timing.response else "no deadline"),
        *rating,
        _Span("Delay", last_answer, outcome_on, _duration_text(timing.delay, timing.delay_jitter)),
        _Span("Outcome", outcome_on, outcome_off, _duration_text(timing.reward, 0)),
        rest,
    ]


def _duration_text(mean: float, jitter: float) -> str:
    """Return a duration as text: its range if it is jittered."""
    return f"{mean - jitter:g} to {mean + jitter:g} s" if jitter else f"{mean:g} s"
