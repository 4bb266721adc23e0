"""What a click or a touch lands on. Each target has a name, by which it is treated as a key."""

from stimuli.geometry import Box, Layout, answer_boxes, button_box, rating_boxes, symbol_boxes
from stimuli.scenes import Page, Scene

FORWARD = "click forward"
BACKWARD = "click back"


def place_target(position: int) -> str:
    """The name of a click on a symbol's place, counted from 0 on the left."""
    return f"click place {position}"


def level_target(level: int) -> str:
    """The name of a click on a level of the confidence scale, counted from 1."""
    return f"click level {level}"


def answer_target(position: int) -> str:
    """The name of a click on an answer of the quiz, counted from 0 at the top."""
    return f"click answer {position}"


def targets_in(scene: Scene, layout: Layout, n_levels: int) -> dict[str, Box]:
    """The box of each thing that can be clicked in a scene, by its name. `n_levels` is the confidence scale's.

    A symbol's place can still be clicked after the symbol has gone, as its key can still be pressed.
    """
    if isinstance(scene, Page):
        targets = {answer_target(k): box for k, box in enumerate(answer_boxes(len(scene.answers)))}
        if scene.forward:
            targets[FORWARD] = button_box(is_forward=True)
        if scene.back:
            targets[BACKWARD] = button_box(is_forward=False)
        return targets
    if scene.rating:
        return {level_target(level): box for level, box in enumerate(rating_boxes(n_levels), 1)}
    return {place_target(position): box for position, box in enumerate(symbol_boxes(layout))}
