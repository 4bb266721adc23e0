import re
from pathlib import Path

import yaml

import instructions


def texts(language):
    return yaml.safe_load(
        (Path(instructions.__file__).parent / f"{language}.yaml").read_text(encoding="utf-8")
    )


def test_both_languages_give_the_same_facts_on_the_same_pages():
    def facts(pages):
        return {
            name: set(re.findall(r"{{ ([a-z_.]+)", " ".join(page.values()))) for name, page in pages.items()
        }

    french, english = texts("fr"), texts("en")
    assert french["words"].keys() == english["words"].keys()
    assert facts(french["pages"]) == facts(english["pages"])


def test_french_numbers_have_a_decimal_comma():
    assert instructions.Script("fr").number(-1.25, 2) == "−1,25"
    assert instructions.Script("en").number(90.0) == "90"
