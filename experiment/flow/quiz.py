"""The quiz after the instructions. A wrong answer brings back the page that explains it, and then the question."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from experiment.devices.interfaces import BACK, DOWN, ENTER, UP
from experiment.flow.pages import Pages
from experiment.flow.wording import in_language
from neig_common.seeds import generator
from schedules.files.log_format import QuizTry, wall_time
from stimuli.scenes import Keycap, Page
from stimuli.targets import answer_target


def run_quiz(pages: Pages, instructions: Mapping[str, Page], save: Callable[[], None]) -> None:
    """Ask the task's questions in turn, until each has been answered correctly.

    The quiz goes on from the tries stored in `pages.info.quiz`, and adds to them. `instructions` are the
    pages that can be shown again, by name. `save` is called after each new try.
    """
    tries = pages.info.quiz
    questions = pages.task.quiz
    while (n_passed := sum(attempt.is_right for attempt in tries)) < len(questions):
        if tries and not tries[-1].is_right:
            name = questions[n_passed].page
            pages.show("quiz_again")
            pages.turn(name, instructions[name])
        tries.append(_ask_question(pages, n_passed + 1))
        save()


def _ask_question(pages: Pages, number: int) -> QuizTry:
    """Ask question `number`, counted from 1, and return the try. The answers come in a new order each time."""
    info = pages.info
    question = info.task.quiz[number - 1]
    right, *wrong = (in_language(text, info.language) for text in (question.right, *question.wrong))
    unshuffled = [right, *wrong]
    rng = generator(info.seed, info.session, "quiz", len(info.quiz))
    answers = [unshuffled[k] for k in rng.permutation(len(unshuffled))]
    page = pages.page(
        "quiz",
        question=in_language(question.question, info.language),
        number=number,
        count=len(info.task.quiz),
    )
    shown = pages.presenter.clock.now()
    position = _pick_answer(pages, page, answers, answers.index(right))
    answer = answers[position]
    seconds = round(pages.presenter.clock.now() - shown, 2)
    return QuizTry(
        question=number, answer=answer, is_right=answer == right, seconds=seconds, wall_time=wall_time()
    )


def _pick_answer(pages: Pages, page: Page, answers: list[str], right: int) -> int:
    """Return the position of the answer that is clicked, or highlighted and confirmed.

    None is highlighted at first, so that pressing Enter out of habit answers nothing. `right` is the position
    of the correct one.
    """
    # The correct answer is listed first, because an autopilot presses the first key.
    clicks = {answer_target(k): k for k in (right, *range(len(answers)))}
    steps = {DOWN: 1, UP: -1}
    confirm_keys = [ENTER]
    if pages.task.mouse:
        page = replace(page, footer=pages.script.word("quiz_mouse"))
    elif pages.buttons:
        page = replace(page, footer=pages.script.word("quiz_buttons"))
        steps[pages.buttons[BACK]] = 1
        confirm_keys.append(pages.buttons[ENTER])

    lit = None
    while True:
        keycaps = tuple(Keycap(answer, k == lit) for k, answer in enumerate(answers))
        key = pages.ask("quiz", replace(page, answers=keycaps), [*clicks, *steps, *confirm_keys]).key
        if key in clicks:
            return clicks[key]
        if key not in confirm_keys:
            lit = 0 if lit is None else (lit + steps[key]) % len(answers)
        elif lit is not None:
            return lit
