"""Load a task's texts in a language, and check that they can be shown before the window opens."""

from pathlib import Path

import pandas as pd

from experiment.flow.design_facts import schedule_facts, task_facts
from instructions.files import BUILT_IN, Texts, load_texts
from instructions.script import Script
from neig_common.errors import NeigError, suggest
from schedules.spec.section import ANY_LANGUAGE, Text
from schedules.spec.shared_symbols import lacks_reversals, sets_that_restart
from schedules.spec.task import Task

# The pages of instructions, in order. One that comes out empty is left out.
INSTRUCTIONS = (
    "welcome", "answering", "goal", "cues", "games", "new_session", "stakes", "offers", "outcomes", "total", "rating",
    "breaks", "bonuses", "extra", "before_starting",
)  # fmt: skip
# The other pages that need no facts beyond those of the design.
_PLAIN_PAGES = (
    "quiz_again", "training", "training_over", "ready", "new_game", "transfer", "scanner", "until_next_time",
    "debriefing",
)  # fmt: skip


def languages(task: Task) -> list[str]:
    """Return the languages that a task can be run in: the built-in ones, then any that it adds."""
    return list(dict.fromkeys([*BUILT_IN, *task.instructions]))


def starts_afresh(task: Task, session: int) -> bool:
    """Return whether this session brings back symbols whose best was drawn anew, which must be announced."""
    return session > 1 and lacks_reversals(task.phases()) and not task.presentation.drawn


def place_word(task: Task, place: str) -> str:
    """Return the key, under `words`, of a place's name. The middle place is at the top, unless a cue is there."""
    return "centre" if place == "middle" and task.cues else place


def in_language(text: Text, language: str) -> str:
    """Return one of a task's texts in `language`, or else its version for any language."""
    return text.get(language) or text[ANY_LANGUAGE]


def texts_in_use(task: Task, session: int) -> list[str]:
    """Return the keys of the texts that this session shows, among those that a translation may lack."""
    is_shown = {
        "pages.new_session.body": starts_afresh(task, session),
        "pages.new_game.body": bool(sets_that_restart(task)) or task.has_games,
        "pages.games.body": task.has_games,
        "pages.cues.body": bool(task.cues),
        "pages.stakes.body": task.stakes is not None,
        "pages.total.body": task.presentation.total is not None,
        "pages.transfer.body": any(part.transfer and not part.page for part in task.parts),
        "pages.part.title": any(part.page for part in task.parts),
        "pages.quiz.title": bool(task.quiz),
        "words.miss": task.presentation.miss_words,
        "words.forward": task.mouse,
    }
    return [key for key in is_shown if is_shown[key]]


def task_texts(task: Task, language: str, folder: Path) -> Texts:
    """Return the built-in texts in `language`, overlaid with any that the task gives in its `folder`."""
    if language not in languages(task):
        raise NeigError(
            f"'{task.name}' has no instructions in '{language}'. {suggest(language, languages(task))}"
        )
    custom_file = folder / task.instructions[language] if language in task.instructions else None
    if custom_file and not custom_file.is_file():
        raise NeigError(f"instructions.{language}: there is no file {custom_file}.")
    return load_texts(language, custom_file)


def load_script(task: Task, schedule: pd.DataFrame, language: str, folder: Path) -> Script:
    """Return the texts of a session in `language`, with the facts of its task and schedule.

    `folder` is the task file's. Raises `NeigError` if a text that the task gives is missing or faulty.
    """
    texts = task_texts(task, language, folder)
    script = Script(texts, **task_facts(task), **schedule_facts(task, schedule))
    _check_task_texts(task, script, language)
    if language in task.instructions:
        # Fill in the lab's templates once, so that a faulty one fails here and not in front of a participant.
        script.amount(task.rewards.max)
        script.phrase("total", total=task.rewards.max)
        for name, examples in example_facts(task).items():
            script.check(name, examples)
    return script


def _check_task_texts(task: Task, script: Script, language: str) -> None:
    """Check that the texts in the task file exist in `language`, and that the quiz refers to pages shown."""
    for key, text in task.texts.items():
        if language not in text and ANY_LANGUAGE not in text:
            raise NeigError(
                f"{key}: it has no words in '{language}'. Add them, or choose another --language."
            )
    if not task.quiz:
        return
    shown_pages = []
    for name in INSTRUCTIONS:
        if name == "new_session":  # not every session shows it
            continue
        _title, body, _footer = script.page(name)
        if body:
            shown_pages.append(name)
    for number, question in enumerate(task.quiz, 1):
        if question.page not in shown_pages:
            hint = suggest(question.page, shown_pages)
            raise NeigError(
                f"quiz.{number}.page: this task's instructions have no page '{question.page}'. {hint}"
            )


def example_facts(task: Task) -> dict[str, list[dict[str, object]]]:
    """Return examples of the facts that each page is filled in with, by page, from the fullest to the barest."""
    reward = task.rewards.max
    flags = (True, False)
    last_choices: list[dict[str, object]] = [
        {"choice": task.symbols[0], "reward": reward},
        {"choice": task.symbols[0], "reward": None},
        {"choice": None, "reward": None},
    ]
    scores = {"mean": reward, "bonus": 1.5, "other": reward if task.other_participant.shown else None}
    session = {"task": task.name, "participant": "p01", "session": 1, "language": "en", "source": "person"}
    episode = {"set": "", "correct": 9, "trials": 12, "followed": True, "reversed": True}
    breaks: list[dict[str, object]] = []
    for last_choice in last_choices:
        for block in (1, task.blocks):
            breaks.append(scores | last_choice | {"block": block, "earlier": [reward] * (block - 1)})
    return {
        **{name: [{}] for name in (*INSTRUCTIONS, *_PLAIN_PAGES)},
        "briefing": [
            session | {"group": "a", "answers": {"drug": "A"}, "resumed": 9, "doubts": ["…"]},
            session | {"group": "", "answers": {}, "resumed": 0, "doubts": []},
        ],
        "trigger_check": [{"key": "5", "refused": flag} for flag in flags],
        "key_check": [
            {"place": place_word(task, place), "key": "F", "refused": flag}
            for place in task.places
            for flag in flags
        ],
        "quiz": [{"question": "…?", "number": 1, "count": 2}],
        "part": [{"text": "…"}],
        "rating_key_check": [{"level": 1, "key": "1", "refused": flag} for flag in flags],
        "key_test": [{"pulses": 3}, {"pulses": None}],
        "training_review": [
            {"episodes": [episode], "misses": 1, "may_repeat": True},
            {"episodes": [], "misses": 1, "may_repeat": False},
        ],
        "break": breaks,
        "resumed": last_choices,
        "pause": [{"misses": 5}, {"misses": 0}],
        "quit": [{"may_leave": flag} for flag in flags],
        "payment": [{"bonuses": 2.5, "final": 1.0, "total": 13.5}],
    }
