import pytest
import yaml
from jinja2 import Environment, meta

from experiment.flow.wording import INSTRUCTIONS, example_facts, load_script
from instructions.files import BUILT_IN, load_texts
from instructions.script import Script
from neig_common.errors import NeigError
from schedules.files import task_file
from schedules.generate import generate_schedule
from tests.support.cohorts import neig, succeed
from tests.support.fakes import STANDARD, Rig, any_on_offer, hold, shortened, small_task


def script(task, language="en", folder=None):
    return load_script(task, generate_schedule(task, 0), language, folder)


def instructions(task, language="en"):
    told = script(task, language)
    return " ".join(told.page(name)[1] for name in INSTRUCTIONS)


def test_both_languages_give_the_same_facts_on_the_same_pages():
    def facts(language):
        reader = Environment()
        reader.filters |= dict.fromkeys(("number", "amount", "word", "listed"), str)
        entries = load_texts(language).entries.items()
        return {
            key: meta.find_undeclared_variables(reader.parse(text)) for key, text in entries if "pages" in key
        }

    assert facts("fr") == facts("en")
    assert load_texts("fr").entries.keys() == load_texts("en").entries.keys()


@pytest.mark.parametrize("language", BUILT_IN)
def test_every_page_can_be_filled_for_every_task(language):
    for task in map(shortened, task_file.BUILT_IN):
        told, examples = script(task, language), example_facts(task)
        assert {key.split(".")[1] for key in load_texts(language).entries if "pages" in key} == set(examples)
        for name, facts in examples.items():
            told.page(name, **facts[0])


def test_french_numbers_have_a_decimal_comma():
    assert Script(load_texts("fr")).number(-1.25, 2) == "−1,25"
    assert Script(load_texts("en")).number(90.0) == "90"


@pytest.mark.parametrize(
    ("language", "settings", "expected"),
    [
        ("en", {"unit": "points"}, ["0 points", "1 point", "−1 point", "2 points"]),
        ("fr", {"unit": "points"}, ["0 point", "1 point", "−1 point", "2 points"]),
        ("en", {"unit": "pence", "unit_singular": "penny"}, ["0 pence", "1 penny", "−1 penny", "2 pence"]),
        ("en", {"unit": ""}, ["0", "1", "−1", "2"]),
    ],
)
def test_one_point_is_singular(language, settings, expected):
    assert list(map(script(small_task(**settings), language).amount, [0.0, 1.0, -1.0, 2.0])) == expected


def test_instructions_tell_what_the_design_has_and_no_more():
    stationary = {"selection", "contexts", "rounds", "iowa", "set-size"}
    phrases = {
        "only one shape appears": {"forced"},
        "not every shape appears": {"limited"},
        "would have paid": {"pairs", "contexts"},
        "little by little": {"restless"},
        "stays the best throughout": {"pairs", "selection", "contexts", "rounds"},
        "another participant": {"continuous"},
        "will become the best": set(task_file.BUILT_IN) - {"pairs", "restless", *stationary},
        "on average, though not on every turn": set(task_file.BUILT_IN) - {"stakes", "iowa", "set-size"},
        "You can lose": {"contexts", "criterion"},
        "also brings a loss": {"iowa"},
        "appear briefly": set(task_file.BUILT_IN) - set(STANDARD),
        "no time limit": {"stakes", "rounds", "iowa"},
        "no answer counts": set(task_file.BUILT_IN) - {"stakes", "rounds", "iowa"},
        "move from turn to turn": set(task_file.BUILT_IN) - {"iowa", "set-size"},
        "number under each": {"stakes"},
        "Your total": {"stakes", "iowa"},
        "several games": {"contexts", "rounds", "set-size"},
        "appears above": {"set-size"},
        "Click": {"iowa"},
        "up to about": {"selection", "criterion"},
    }
    told = {name: instructions(shortened(name)) for name in task_file.BUILT_IN}
    assert {phrase: {name for name in told if phrase in told[name]} for phrase in phrases} == phrases


def test_losses_and_the_cost_of_a_miss_are_told():
    weights = {"best": {"weights": {1: 3, -1: 1}}, "worst": {"weights": {1: 1, -1: 3}}}
    told = instructions(shortened("binary", rewards={"min": -1, "max": 1}, distributions=weights))
    assert "You can lose" in told
    assert "no answer counts as −1 point." in told


def test_a_lab_changes_one_text_and_keeps_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ours.yaml").write_text(
        "pages:\n  extra: {title: Hold still, body: 'For {{ minutes }} minute.'}"
    )
    hold(tmp_path / "data", rig := Rig(), task=small_task(instructions={"en": "ours.yaml"}))
    assert [page.body for page in rig.pages if page.title == "Hold still"] == ["For 1 minute."]
    assert "goal" in rig.prompts


def test_a_translation_starts_from_a_copy_and_must_be_whole(tmp_path):
    succeed("instructions", "en", "--out", path := tmp_path / "de.yaml")
    assert "exists already" in neig("instructions", "fr", "--out", path).err
    path.write_text(path.read_text(encoding="utf-8").replace("Welcome", "Grüß Gott"), encoding="utf-8")
    task = small_task(instructions={"de": "de.yaml"})
    assert script(task, "de", tmp_path).page("welcome")[0] == "Grüß Gott"
    texts = yaml.safe_load(path.read_text(encoding="utf-8"))
    del texts["pages"]["debriefing"]
    path.write_text(yaml.safe_dump(texts))
    with pytest.raises(NeigError, match=r"pages\.debriefing\.title: a new language needs every text"):
        script(task, "de", tmp_path)
    with pytest.raises(NeigError, match="no instructions in 'it'"):
        script(task, "it", tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "pages: {gaol: {body: x}}",
            "pages.gaol.body: there is no such text. Did you mean 'pages.goal.body'",
        ),
        ("pages: {payment: {body: '{{ totl }}'}}", "pages.payment.body: 'totl' is undefined"),
        ("pages: {pause: {body: '{% if misses > 9 %}{{ oops }}{% endif %}'}}", "there is no fact 'oops'"),
        ("pages: {debriefing: {body: '{% if'}}", "pages.debriefing.body, its line 1"),
        ("pages: {resumed: {body: '{{ reward | number }}'}}", "pages.resumed.body"),
        ("pages: {goal: {body: '{{ symbols.__class__.__mro__ }}'}}", "unsafe"),
        ("pages: {goal: {body: [a]}}", "pages.goal.body: must be text"),
        ("words: {amount: '{{ valu }}'}", "words.amount"),
        ("just words", "holds no words or pages"),
    ],
)
def test_a_mistake_in_a_labs_texts_is_found_before_the_start(tmp_path, text, message):
    (tmp_path / "ours.yaml").write_text(text)
    with pytest.raises(NeigError, match=message):
        script(small_task(instructions={"en": "ours.yaml"}), "en", tmp_path)


@pytest.mark.parametrize(("language", "phrase"), [("en", "play money"), ("fr", "argent fictif")])
@pytest.mark.parametrize(
    ("unit", "is_told"), [("€", True), ("$", True), ("euros", True), ("points", False), ("", False)]
)
def test_the_games_money_is_told_from_the_pay(language, phrase, unit, is_told):
    assert (phrase in instructions(small_task(unit=unit), language)) == is_told


def test_the_experimenters_checks_are_in_the_pages_language(tmp_path):
    hold(tmp_path, details={"group": "a"})
    hold(tmp_path, rig := Rig(), "p02", language="fr")
    assert rig.pages[0].body.endswith("Les autres participants ont un groupe, et cette personne n’en a pas.")


@pytest.mark.parametrize("language", BUILT_IN)
def test_every_check_can_be_filled(language):
    facts = dict.fromkeys(("file", "columns", "task", "participant", "other", "folder", "page"), "x")
    facts |= dict.fromkeys(("lowest", "highest", "min", "max", "session", "sessions"), 2)
    texts = load_texts(language)
    names = [key.removeprefix("checks.") for key in texts.entries if key.startswith("checks.")]
    assert len({Script(texts).warning(name, facts) for name in names}) == len(names) > 10


def test_a_translation_from_before_the_newer_texts_still_serves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = yaml.safe_load(BUILT_IN["en"].read_text(encoding="utf-8"))
    del texts["checks"], texts["pages"]["new_game"], texts["pages"]["new_session"]
    (tmp_path / "de.yaml").write_text(yaml.safe_dump(texts))
    task = shortened("pairs", sessions=2, instructions={"de": "de.yaml"})
    assert hold(tmp_path / "data", Rig(any_on_offer), task=task, language="de").doubts == []
    assert hold(tmp_path / "data", Rig(any_on_offer), task=task, session=2).doubts == [
        "de.yaml lacks the page new_session, which will be in English."
    ]


def test_a_copy_of_a_task_starts_without_the_deception(tmp_path):
    succeed("task", "continuous", "--out", path := tmp_path / "mine.yaml")
    original = task_file.BUILT_IN["continuous"].read_text(encoding="utf-8")
    assert path.read_text(encoding="utf-8") == original.replace("shown: true", "shown: false")
    assert not task_file.load_task(path).other_participant.shown
