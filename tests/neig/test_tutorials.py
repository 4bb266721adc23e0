"""Each tutorial runs as printed, says what it is quoted as saying, and comes to the conclusion that its text draws."""

import re

import pandas as pd
import pytest

from tests.support.tutorials import FIGURE, TUTORIALS, follow, read

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-\d+)?")


def wording(text):
    """Without the numbers, whose last digits differ between processors, and without the spacing."""
    return " ".join(NUMBER.sub("#", text).split())


def followed(name, folder, env=None):
    steps = follow(name, folder, env)
    for step in steps:
        for line in step.quoted.splitlines():
            assert wording(line) in wording(step.printed), step.printed
    figures = FIGURE.findall(read(name))
    assert figures
    for shown, source in figures:
        assert (TUTORIALS / shown).is_file()
        assert (folder / source).is_file()
    return steps


def numbers_after(word, step):
    """Those of the row of a printed table that begins with this word."""
    (row,) = re.findall(rf"^[\d ]*{word} (.*\d.*)", step.printed, re.MULTILINE)
    return [float(number) for number in NUMBER.findall(row)]


def test_the_thesis_study(desktop, tmp_path):
    followed("thesis-study", tmp_path, desktop.env)
    power = pd.read_csv(tmp_path / "power" / "tables" / "power.csv")
    assert power.query("trials == 936 and participants == 12")["power"].min() > 0.8
    assert pd.read_csv(tmp_path / "results" / "tables" / "paired_tests.csv")["beaten"].all()


def test_someone_elses_table(tmp_path):
    effects = followed("other-table", tmp_path)[-1]
    _, low, high = numbers_after("learning_rate", effects)
    assert low < -0.2 < high < -0.1
    _, low, high = numbers_after("beta", effects)
    assert low < 0 < high


def test_your_own_model(tmp_path):
    _, _, before, after, fit = followed("own-model", tmp_path)
    for parameter in ("learning_rate", "coupling"):
        assert numbers_after(parameter, before)[0] > 0.7
    for parameter in ("sensitivity", "noise"):
        assert numbers_after(parameter, before)[0] < 0.7
    assert numbers_after("coupled", after)[0] > 0.5
    assert numbers_after("Median coupling:", fit)[0] > 0.8


@pytest.mark.parametrize(
    "page",
    sorted(TUTORIALS.parents[1].glob("*.md")) + sorted(TUTORIALS.parent.rglob("*.md")),
    ids=lambda page: page.name,
)
def test_the_manuals_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
