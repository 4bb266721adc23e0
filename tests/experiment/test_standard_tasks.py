"""What the field's standard tasks show, take and log, and that no kill changes their course."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from experiment.admin.status import folder_status
from experiment.devices import markers
from experiment.devices.interfaces import Press
from experiment.storage import journal
from neig_common.errors import NeigError
from schedules.files.task_file import BUILT_IN, load_task
from schedules.spec.task import Task
from stimuli.scenes import Label, Page
from stimuli.targets import BACKWARD, FORWARD
from tests.support.cohorts import neig
from tests.support.fakes import STANDARD, Rig, any_on_offer, best_on_offer, hold, shortened

SELF_PACED = {"delay": 0.3, "reward": 0.5, "gap": 0.6}
ODDS = {"best": {"weights": {1: 3, 0: 1}}, "worst": {"weights": {1: 1, 0: 3}}}
QUIZ = [
    {"page": "goal", "question": "Which?", "right": "This", "wrong": ["That", "Neither"]},
    {"page": "bonuses", "question": "Paid?", "right": "Yes", "wrong": ["No"]},
]
EVERYTHING = Task(
    name="everything",
    symbols=list("abcd"),
    keys=["F", "J"],
    rewards={"min": 0, "max": 1},
    stakes={"min": 1, "max": 9},
    generator="stationary",
    distributions=ODDS,
    sets={"ab": {"symbols": ["a", "b"]}, "cd": {"symbols": ["c", "d"], "shown": "all"}},
    parts=[
        {"label": "learning", "trials": 16, "games": 2, "until": {"best": 2}, "page": "Learn."},
        {"label": "test", "trials": 2, "transfer": True, "pairs": [["ab.best", "cd.worst"]]},
    ],
    trials=18,
    blocks=2,
    training={"trials": 2},
    timing={"response": 1, "delay": 0.1, "reward": 0.1, "gap": 0.1},
    presentation={"drawn": True, "fresh": True, "total": 10},
    payment={"base": 5, "final_bonus": 5, "final_draws": 4},
    quiz=QUIZ,
)


def play(folder, task, rig=None, **options):
    rig = rig or Rig(any_on_offer)
    stored = hold(folder, rig, task=task, seed=1, **options)
    return rig, pd.read_csv(stored.files.log, na_values=[""], keep_default_na=False)


def uneven(row):
    """Mostly right, sometimes wrong, and once too slow."""
    if row["trial"] == 3 and row["task"] in ("everything", "selection", "criterion"):
        return []
    return best_on_offer(row) if row["trial"] % 4 else any_on_offer(row)


class Forgetful(Rig):
    """Fails the quiz at the first try of the session, whenever that comes."""

    def __init__(self, folder):
        super().__init__(uneven)
        self.folder = folder

    def expect(self, prompt):
        if prompt.name == "quiz" and not json.loads(next(self.folder.glob("*.json")).read_bytes())["quiz"]:
            self.pending.append(Press(list(prompt.keys)[1], prompt.time + 0.3))
        else:
            super().expect(prompt)

    def onsets(self):
        return list(dict.fromkeys(scene for scene in self.scenes if scene.patch and scene.marked is None))


@pytest.mark.parametrize("name", ["everything", *STANDARD])
def test_a_kill_at_any_step_changes_nothing(tmp_path, monkeypatch, name):
    """A copy of the folder is what a kill would leave. One is taken whenever its files have changed."""
    task = EVERYTHING if name == "everything" else shortened(name)
    whole = tmp_path / "whole"
    copies = {}

    def copy_folder():
        state = tuple(path.read_bytes() for path in sorted(whole.glob("p01*")))
        if state not in copies:
            copies[state] = shutil.copytree(whole, tmp_path / str(len(copies)))

    rig = Forgetful(whole)
    draw = rig.draw
    rig.draw = lambda scene: (copy_folder(), draw(scene))
    with monkeypatch.context() as patch:
        patch.setattr(journal, "sync_to_disk", lambda descriptor: copy_folder())
        unbroken = hold(whole, rig, task=task, seed=1)
    monkeypatch.setattr(journal, "sync_to_disk", lambda descriptor: None)

    def course(stored):
        log = pd.read_csv(stored.files.log).loc[:, :"rt"].drop(columns="shown", errors="ignore")
        tries = [(attempt.question, attempt.answer) for attempt in stored.info.quiz]
        return log.to_csv(), tries, stored.info.patterns, stored.info.payment

    assert len(copies) > 3 * len(unbroken.journal.rows)
    for folder in copies.values():
        resumed = hold(folder, later := Forgetful(folder), task=task, resume=True)
        assert course(resumed) == course(unbroken)
        assert set(later.onsets()) <= set(rig.onsets())  # with the same patterns, stakes and totals
        assert resumed.info.is_closed


def test_reversals_follow_the_count_of_best_choices_and_the_log_says_so(tmp_path):
    def lost_in_the_third_episode(row):
        worst = next(symbol for symbol in "ab" if symbol != row["best"])
        return [(row[f"place_{worst}"], 0.4)] if row["episode"] == 3 else uneven(row)

    _, log = play(tmp_path, load_task("criterion"), Rig(lost_in_the_third_episode))
    log = log.query("phase == 'main'")
    episodes = log.assign(is_best=log["choice"] == log["best"]).groupby("episode")
    assert episodes["met"].last().tolist() == ["count", "count", "nothing", *["count"] * 7]
    assert (episodes["is_best"].sum() == episodes["criterion"].first()).tolist() == [
        True,
        True,
        False,
        *[True] * 7,
    ]
    assert episodes["is_best"].last().drop(3).all()
    assert (episodes.size() + episodes["skipped"].sum() == 40).all()
    (summary,) = folder_status(tmp_path)[0]
    assert (summary.state, summary.trials, summary.of_trials) == ("finished", len(log), len(log))


def test_learning_ends_after_the_first_block_in_which_every_pair_is_learned(tmp_path):
    def one_pair_late(row):
        is_lost = row["set"] == "cd" and row["block"] == 1
        return [("left", 0.4)] if is_lost else best_on_offer(row)

    rig, log = play(tmp_path, load_task("selection"), Rig(one_pair_late))
    assert log.groupby("block").size().to_dict() == {1: 60, 2: 60, 7: 90}
    assert log.dropna(subset="met")[["trial", "met", "skipped"]].to_numpy().tolist() == [
        [120, "accuracy", 240]
    ]
    assert [name for name in rig.prompts if name in ("break", "transfer")] == ["break", "break", "transfer"]


def test_self_paced_trials_follow_their_answers(tmp_path):
    task = shortened("binary", timing=SELF_PACED | {"gap_jitter": 0.3}, blocks=1)
    rig, log = play(tmp_path, task, Rig(lambda row: [("left", 0.2 + row["trial"] ** 2 / 10)]))
    assert log["rt"].max() > 50
    np.testing.assert_allclose(log["reward_on"] - log["press"], 0.3, atol=0.011)
    np.testing.assert_allclose(
        (log["onset"].shift(-1) - log["reward_off"])[:-1], log["planned_gap"][:-1], atol=0.011
    )
    assert np.ptp(log["planned_gap"]) > 0.5
    assert log["symbols_off"].tolist() == log["reward_off"].tolist()
    assert all(scene.symbols for scene in rig.scenes if scene.centre)


def test_escape_is_heard_while_a_trial_waits_and_that_trial_comes_again(tmp_path):
    met = []

    def leaving_once(row):
        met.append(row["trial"])
        return [("escape", 5.0)] if met == [1, 2, 3] else any_on_offer(row)

    rig, log = play(tmp_path, shortened("iowa", blocks=1), Rig(leaving_once))
    assert met[:5] == [1, 2, 3, 3, 4]
    assert rig.prompts.count("quit") == 1
    assert log["choice"].notna().all()
    assert log["gap"].dropna().to_dict() == {2: "pause"}


def test_stakes_come_before_the_choice_and_multiply_the_reward_into_the_total(tmp_path):
    rig, log = play(tmp_path, shortened("stakes"))
    assert set(log["reward"]) == {0, 1}
    assert log["earned"].tolist() == (log["reward"] * log["stake_circle"]).tolist()
    assert log["total"].tolist() == log.groupby("phase")["earned"].cumsum().tolist()
    onsets = [scene for scene in rig.scenes if scene.patch and scene.marked is None]
    outcomes = [scene for scene in rig.scenes if scene.centre]
    for onset, outcome, row in zip(onsets, outcomes, log.to_dict("records"), strict=True):
        position = ["left", "right"].index(row["place_circle"])
        assert (Label(str(row["stake_circle"])), position) in onset.captions
        assert onset.total.split()[1] == str(row["total"] - row["earned"])
        assert (outcome.centre[0].text.split()[0], outcome.total.split()[1]) == (
            str(row["earned"]),
            str(row["total"]),
        )


def test_a_graded_reward_is_shown_beside_its_stake(tmp_path):
    rig, log = play(tmp_path, shortened("continuous", stakes={"min": 2, "max": 3}))
    first = next(scene for scene in rig.scenes if scene.centre)
    reward, stake = log.loc[0, ["reward", "stake_circle"]]
    assert [label.text for label in first.centre] == [f"{reward} × {stake}", f"{reward * stake} €"]


def test_a_hidden_reward_stays_out_of_the_total_but_is_paid(tmp_path):
    _, log = play(tmp_path, EVERYTHING, Rig(best_on_offer))
    learning, test = (log[log["condition"] == label] for label in ("learning", "test"))
    assert test["earned"].sum() > 0
    assert set(test["total"]) == {10 + learning["earned"].sum()}


def test_a_gain_and_its_loss_are_shown_apart(tmp_path):
    rig, log = play(tmp_path, load_task("iowa"), Rig(lambda row: [(row["place_square"], 0.4)]))
    shown = [
        [int(label.text.split()[0].replace("−", "-")) for label in s.centre] for s in rig.scenes if s.centre
    ]
    assert [amounts[0] for amounts in shown] == log["gain_square"].tolist()
    assert list(map(sum, shown)) == log["reward"].tolist()
    assert {len({label.colour for label in scene.centre}) for scene in rig.scenes} == {0, 1, 2}
    assert log["total"].iloc[-1] == 2000 + log["reward"].sum()


def test_the_chosen_outcome_looks_the_same_with_partial_and_complete_feedback(tmp_path):
    rig, log = play(tmp_path, shortened("contexts"))
    seen = log.query("shown != 'none'")
    outcomes = [scene for scene in rig.scenes if scene.captions]
    looks = set()
    for scene, row in zip(outcomes, seen.to_dict("records"), strict=True):
        assert (len(scene.captions), scene.centre) == (2 if row["shown"] == "all" else 1, ())
        looks.add(
            (row["reward"], next(label for label, position in scene.captions if position == scene.marked))
        )
    assert len(looks) == seen["reward"].nunique() == 3


def test_each_outcome_has_its_picture_and_sound_but_a_hidden_one_gives_none_away(tmp_path):
    outcomes = {
        "1": {"picture": "a.png", "sound": "a.wav"},
        "zero": {"sound": "b.wav"},
        "miss": {"sound": "c.wav"},
    }
    task = shortened("selection", presentation={"drawn": True, "outcomes": outcomes, "miss_words": True})
    rig, log = play(tmp_path, task, Rig(uneven))
    expected = log.query("shown != 'none'")["reward"].map({1: "1", 0: "zero"}).fillna("miss")
    assert [name for _, name in rig.sounds] == expected.tolist()
    labels = {scene.centre[0] for scene in rig.scenes if scene.centre}
    assert {label.picture or label.text for label in labels} == {"outcome 1", "0 points", "Too\xa0slow", "?"}


def test_each_game_has_new_patterns_and_the_transfer_those_of_the_last(tmp_path):
    rig, log = play(tmp_path, shortened("contexts"))
    onsets = [scene for scene in rig.scenes if scene.patch and scene.marked is None]
    log["pictures"] = [{name for name, _ in scene.symbols} for scene in onsets]
    practice, first, second, test = (
        set().union(*rows["pictures"])
        for _, rows in log.fillna({"condition": ""}).groupby(["condition", "game"], sort=False)
    )
    assert (len(practice | first | second), test < second) == (24, True)
    assert [name for name in rig.prompts if name in ("new_game", "transfer")] == [
        "new_game",
        "new_game",
        "transfer",
    ]


def test_roles_differ_between_people_and_patterns_between_sessions(tmp_path):
    task = shortened("selection", sessions=2)
    one, other = (
        hold(tmp_path, Rig(any_on_offer), name, task, seed=1).info.patterns for name in ("p01", "p02")
    )
    again = hold(tmp_path, Rig(any_on_offer), "p01", task, seed=1, session=2).info.patterns
    assert one != other
    assert set(one.values()) == set(other.values())
    assert not set(one.values()) & set(again.values())


def test_a_cue_is_shown_with_its_trial_and_before_its_game(tmp_path):
    rig, log = play(tmp_path, shortened("set-size", training=None))
    cues = [scene.cue for scene in rig.scenes if scene.patch and scene.marked is None]
    assert cues == [f"{row.cue} game {row.game}" for row in log.itertuples()]
    announced = [set(page.cues) for page in rig.pages if page.cues]
    assert announced == [set(np.array(cues)[log["game"] == game]) for game in range(1, 6)]


def test_a_wrong_answer_brings_back_its_page_and_every_try_is_logged(tmp_path):
    task = shortened("binary", quiz=QUIZ)
    stored = hold(tmp_path, rig := Forgetful(tmp_path), task=task)
    start = rig.prompts.index("before_starting") + 1
    assert rig.prompts[start : start + 5] == ["quiz_again", "goal", "quiz", "quiz", "ready"]
    tries = json.loads(stored.files.info.read_bytes())["quiz"]
    assert [(one["question"], one["is_right"]) for one in tries] == [(1, False), (1, True), (2, True)]
    assert tries[0]["answer"] in ("That", "Neither")


def test_enter_alone_answers_no_question(tmp_path):
    rig = Rig(any_on_offer, {"quiz": ["return", "down", "down", "up", "return"]})
    stored = hold(tmp_path, rig, task=shortened("binary", quiz=QUIZ))
    pages = [page for page in rig.pages if page.answers][:5]
    assert [[k for k, answer in enumerate(page.answers) if answer.lit] for page in pages] == [
        [],
        [],
        [0],
        [1],
        [0],
    ]
    assert stored.info.quiz[0].answer == pages[0].answers[0].caption


@pytest.mark.parametrize(
    ("question", "language", "message"),
    [({"page": "stakes"}, "en", "quiz.1.page: this task's instructions have no page"),
     ({"question": {"en": "Which?"}}, "fr", "quiz.1.question: it has no words in 'fr'")],
)  # fmt: skip
def test_a_quiz_that_cannot_be_shown_is_refused_before_the_start(tmp_path, question, language, message):
    with pytest.raises(NeigError, match=message):
        hold(tmp_path, task=shortened("binary", quiz=[QUIZ[0] | question]), language=language)
    assert not list(tmp_path.glob("p01*"))


def test_a_part_has_its_page_in_the_sessions_language(tmp_path):
    page = {"en": "Now {{ this }}.", "fr": "Et cela."}
    parts = [part.model_dump() for part in shortened("volatility").parts]
    task = shortened("volatility", parts=[parts[0], parts[1] | {"page": page}, parts[2]])
    rig, log = play(tmp_path, task)
    assert [shown.body for shown in rig.pages if shown.body.startswith("Now")] == [page["en"]]
    assert log["gap"].dropna().to_dict() == {8: "page", 12: "break"}


def test_with_the_mouse_buttons_turn_the_pages_and_clicks_rate(tmp_path):
    task = shortened("iowa", rating_levels=3, timing=SELF_PACED | {"rating": 2})
    rig, log = play(
        tmp_path, task, Rig(any_on_offer, {"welcome": [FORWARD] * 2, "answering": [BACKWARD, FORWARD]})
    )
    assert rig.prompts[:6] == ["briefing", "welcome", "answering", "welcome", "answering", "goal"]
    assert not any(
        "Enter" in page.body + page.footer or "keys" in page.body for page in rig.pages if page.forward
    )
    assert (set(log["confidence"]), set(log["side"])) == ({2}, {"left"})


def test_in_a_scanner_the_buttons_do_everything_misses_pause_nothing_and_a_baseline_ends_each_run(tmp_path):
    timing = {
        "symbols": 1,
        "response": 1,
        "delay": 0.2,
        "rating": 1,
        "reward": 0.5,
        "trial": 4,
        "baseline": 12,
    }
    task = shortened("binary", timing=timing, rating_keys=["F", "J"], quiz=QUIZ[1:])
    answers = {"welcome": ["J", "J"], "answering": ["F", "J"], "quiz": ["F", "J"] * 9, "break": ["J"]}
    rig = Rig(lambda row: any_on_offer(row) if row["trial"] > 8 else [], answers)
    _, log = play(tmp_path, task, rig, trigger="5")
    assert "rating_key_check" not in rig.prompts
    assert "pause" not in rig.prompts
    assert rig.prompts.count("welcome") == 2
    assert set(log["confidence"].dropna()) == {2}
    assert "Right button" in next(page.footer for page in rig.pages if page.title.startswith("Break ("))
    onsets, stops = (
        [time for time, code in rig.codes if code == wanted] for wanted in (markers.ONSET, markers.STOP)
    )
    np.testing.assert_allclose(np.subtract(stops, [onsets[11], onsets[23]]), 4 + 12, atol=0.03)


def test_on_a_grid_a_new_game_is_announced_without_a_key(tmp_path):
    timing = {"symbols": 1, "response": 1, "delay": 0.2, "reward": 0.5, "trial": 2}
    rig, log = play(tmp_path, shortened("rounds", timing=timing, training=None, blocks=1))
    announcements = [scene for _, scene in rig.shown if isinstance(scene, Page) and "new game" in scene.title]
    assert ("new_game" not in rig.prompts, len(announcements)) == (True, 5)
    assert log.index[log["gap"] == "new game"].tolist() == log.index[log["game"].diff() > 0].tolist()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_brief_pilot_plays_some_of_every_part_and_ends_whole(tmp_path, name):
    task = load_task(name)
    rig, log = play(tmp_path, task, Rig(best_on_offer), source="pilot", trial_limit=18)
    played = log.query("phase != 'training'")
    assert (len(played), len(log) - len(played)) == (18, 4 if task.training else 0)
    assert set(played.get("condition", [])) == {part.label for part in task.parts}
    assert "payment" in rig.prompts
    assert [(summary.state, summary.of_trials) for summary in folder_status(tmp_path)[0]] == [
        ("finished", 18)
    ]


def test_only_a_pilot_can_be_cut_short(tmp_path):
    assert "needs --pilot" in neig("run", "--participant", "p01", "--trials", 5, "--data", tmp_path).err
