"""Pages in a real window, measured on the pixels that are drawn."""

import json
import sys

import pytest

# A Mac sets `useRetina`. PsychoPy then lays text out at half its size, and draws it doubled.
MEASURE = """
import json, sys
import numpy as np
from psychopy import visual
from stimuli.geometry import Layout
from stimuli.materials import Materials
from stimuli.page_painter import PagePainter
from stimuli.scenes import Look, Page

window = visual.Window((1024, 768), units="height", color="black", checkTiming=False)
window.useRetina = sys.argv[1] == "retina"
painter = PagePainter(Materials(window, Look(Layout.default(2), (0, 0, 0), (255, 255, 255), {})))
heights = {}
for n_lines in (10, 17, 18, 19, 20, 22, 30, 5):
    window.clearBuffer()
    painter.draw(Page("", "\\n".join(["Hg"] * n_lines)))
    rows = np.flatnonzero(np.array(window.getMovieFrame("back").convert("L")).any(axis=1))
    heights[n_lines] = (np.ptp(rows) + 1) / 768
print(json.dumps(heights))
"""
ROOM = 0.7  # of the screen's height


@pytest.mark.parametrize("screen", ["plain", "retina"])
def test_a_long_page_shrinks_just_enough_to_fit(desktop, screen):
    printed = desktop.run(sys.executable, "-c", MEASURE, screen)
    heights = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    for n_lines in ("18", "19", "20", "22", "30"):
        # Font sizes are whole numbers, so the next size down can be a fifth smaller.
        assert 0.75 * ROOM < heights[n_lines] <= ROOM, heights
    assert heights["5"] == pytest.approx(heights["10"] / 2, abs=0.01)
