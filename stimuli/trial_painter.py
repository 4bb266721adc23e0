"""Draw a trial. Nearly all is made beforehand: new text objects take long to make, and pile up."""

from collections import OrderedDict
from typing import Any

import numpy as np

from stimuli.geometry import rating_boxes
from stimuli.materials import Materials
from stimuli.scenes import Label, RatingScale, TrialScene, TrialTexts

# All lengths are in units of the screen's height. These are the heights of letters:
_CENTRE_HEIGHT = 0.075
_CAPTION_HEIGHT = 0.05
_TOTAL_HEIGHT = 0.04
_RATING_HEIGHT = 0.045  # the question and the levels
_RATING_END_HEIGHT = 0.028  # the words under the scale's ends

_TOTAL_POSITION = (0, -0.44)
_LINE_SPACING = 0.095  # between the labels at the centre
_FIXATION_BARS = ((0.03, 0.004), (0.004, 0.03))  # the width and height of each
_CAPTION_PICTURE_SCALE = 0.55  # of a picture that stands for a caption, against the symbol above it
_MARK_MARGIN = 0.018  # between a symbol and its mark
_PATCH_SIDE = 0.08
_WHITE = (255, 255, 255)
_BLACK = (0, 0, 0)
_MAX_READY = 2_000  # texts of one kind that are made before the first trial
_N_REUSED = 8  # more than any two scenes in a row can show of one kind


class _TextPool:
    """Text stimuli of one height. One that was not made beforehand takes over the object that was idle for longest."""

    def __init__(self, materials: Materials, labels: set[Label], height: float, room: float) -> None:
        """Make the stimuli of `labels`. The height is lowered until the longest is no wider than `room`."""
        self._materials = materials
        texts = sorted((label for label in labels if not label.picture), key=lambda label: -len(label.text))
        longest = materials.text(texts[0].text if texts else "0", height)
        self._height = height * min(1.0, room / materials.extent(longest)[0])
        self.ready = {
            label: materials.text(label.text, self._height, label.colour) for label in texts[:_MAX_READY]
        }
        self._reused: OrderedDict[Label, Any] = OrderedDict()

    def draw(self, label: Label, position: Any) -> None:
        """Draw a label's text with its centre at (x, y)."""
        stimulus = self.ready.get(label) or self._reuse(label)
        stimulus.pos = position
        stimulus.draw()

    def _reuse(self, label: Label) -> Any:
        """The stimulus for a label that was not made beforehand, from among the last _N_REUSED that were drawn."""
        if label in self._reused:
            self._reused.move_to_end(label)
        elif len(self._reused) < _N_REUSED:
            self._reused[label] = self._materials.text(label.text, self._height, label.colour)
        else:
            _, stimulus = self._reused.popitem(last=False)
            self._reused[label] = stimulus
            stimulus.color = label.colour or self._materials.look.foreground
            stimulus.text = label.text
        return self._reused[label]


class TrialPainter:
    """Draws the scenes of trials into a window, from stimuli that it makes beforehand for `texts`."""

    def __init__(self, materials: Materials, texts: TrialTexts) -> None:
        self._materials = materials
        look = materials.look
        layout = look.layout
        self._positions = layout.positions
        half_mark = materials.reach + _MARK_MARGIN
        # Among many symbols, each makes room for its caption within its own place.
        self._scale_with_captions = 1.0 if layout.n_places <= 3 else 0.55
        clearance = 0.03 if look.symbols_stay else 0.01
        half_centre = layout.distance if layout.has_cue else layout.distance - half_mark - clearance
        self._centres = _TextPool(materials, texts.centres, _CENTRE_HEIGHT, room=2 * half_centre)
        self._captions = _TextPool(materials, texts.captions, _CAPTION_HEIGHT, room=1.9 * half_mark)
        self._totals = _TextPool(materials, set(), _TOTAL_HEIGHT, room=1.0)
        self._mark = materials.box(2 * half_mark, 2 * half_mark, look.foreground, lineWidth=3)
        bars = _FIXATION_BARS if look.fixation else ()
        self._fixation = [materials.box(*bar, None, look.foreground) for bar in bars]
        self._rating = self._rating_stimuli(texts.rating) if texts.rating else []
        self._patches = self._photodiode_patches(look.photodiode) if look.photodiode else {}

    def warm_up(self) -> None:
        """Draw every prepared stimulus once, since the first drawing of anything is slow."""
        look = self._materials.look
        for name in (*look.shapes, *look.images, *look.patterns):
            self._materials.draw_symbol(name, (0, 0))
        texts = (*self._centres.ready.values(), *self._captions.ready.values(), *self._rating)
        for stimulus in (*texts, self._mark, *self._fixation, *self._patches.values()):
            stimulus.draw()

    def draw(self, scene: TrialScene) -> None:
        """Draw a scene, to be shown at the window's next flip."""
        self._draw_options(scene)
        if scene.cue:
            self._materials.draw_symbol(scene.cue, (0, self._materials.look.layout.cue_height))
        if scene.rating:
            for stimulus in self._rating:
                stimulus.draw()
        elif not scene.centre:
            for stimulus in self._fixation:
                stimulus.draw()
        for line, label in enumerate(scene.centre):
            position = (0, _LINE_SPACING * ((len(scene.centre) - 1) / 2 - line))
            if label.picture:
                self._materials.draw_symbol(label.picture, position)
            else:
                self._centres.draw(label, position)
        if scene.total:
            self._totals.draw(Label(scene.total), _TOTAL_POSITION)
        self.draw_patch(scene.patch)

    def draw_patch(self, is_white: bool) -> None:
        """Draw the photodiode's patch in white or black, if the task has one."""
        if self._patches:
            self._patches[is_white].draw()

    def _draw_options(self, scene: TrialScene) -> None:
        """Draw the symbols, their captions and the frame round the chosen one."""
        materials = self._materials
        scale = self._scale_with_captions if scene.captions else 1.0
        lifted = self._positions + np.array([0, (1 - scale) * materials.reach])
        for symbol, position in scene.symbols:
            materials.draw_symbol(symbol, lifted[position], scale)
        # A caption lies under the frame of a full-sized symbol, and within that of a smaller one.
        drop = scale * materials.reach + (0.065 if scale == 1 else 0.035)
        for label, position in scene.captions:
            if label.picture:
                materials.draw_symbol(
                    label.picture, lifted[position] - (0, drop), _CAPTION_PICTURE_SCALE * scale
                )
            else:
                self._captions.draw(label, lifted[position] - (0, drop))
        if scene.marked is not None:
            self._mark.pos = self._positions[scene.marked]
            self._mark.draw()

    def _rating_stimuli(self, scale: RatingScale) -> list[Any]:
        """Make the confidence scale: its question, a numbered box for each level, and the words for its ends."""
        materials = self._materials
        boxes = rating_boxes(scale.levels)
        stimuli = [materials.text(scale.question, _RATING_HEIGHT, pos=(0, 0.1))]
        for box in boxes:
            stimuli.append(
                materials.box(box.width, box.height, materials.look.foreground, pos=(box.x, box.y))
            )
        for level, box in enumerate(boxes, 1):
            stimuli.append(materials.text(str(level), _RATING_HEIGHT, pos=(box.x, box.y)))
        outward = 0.05 if scale.levels < 4 else 0.0  # keeps the two ends' words apart
        stimuli.append(materials.text(scale.lowest, _RATING_END_HEIGHT, pos=(boxes[0].x - outward, -0.11)))
        stimuli.append(materials.text(scale.highest, _RATING_END_HEIGHT, pos=(boxes[-1].x + outward, -0.11)))
        return stimuli

    def _photodiode_patches(self, corner: str) -> dict[bool, Any]:
        """Make a white and a black patch in this corner, by whether each is the white one."""
        width, height = self._materials.window.size
        x = (width / height - _PATCH_SIDE) / 2 * (-1 if corner.endswith("left") else 1)
        y = (1 - _PATCH_SIDE) / 2 * (1 if corner.startswith("top") else -1)
        return {
            is_white: self._materials.box(_PATCH_SIDE, _PATCH_SIDE, None, colour, pos=(x, y))
            for is_white, colour in ((True, _WHITE), (False, _BLACK))
        }
