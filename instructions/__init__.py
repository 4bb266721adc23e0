"""Every word that a participant reads, in French and English."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import yaml
from jinja2 import Environment, StrictUndefined

Language = Literal["fr", "en"]


class Script:
    """One language's texts. `facts` can be used by any of them."""

    def __init__(self, language: Language, **facts: object) -> None:
        self._texts = yaml.safe_load((Path(__file__).parent / f"{language}.yaml").read_text(encoding="utf-8"))
        self._words: dict[str, str] = self._texts["words"]
        self._templates = Environment(undefined=StrictUndefined)
        self._templates.filters |= {"number": self.number, "word": self.word, "listed": self._listed}
        self._templates.globals |= facts

    def page(self, name: str, **facts: object) -> tuple[str, str, str]:
        """Its title, body and footer."""
        page = {"footer": self._words["go_on"]} | self._texts["pages"][name]
        title, body, footer = (self._fill(page[part], facts) for part in ("title", "body", "footer"))
        return title, body, footer

    def word(self, name: str) -> str:
        return self._words[name]

    def number(self, value: float, decimals: int | None = None) -> str:
        digits = f"{value:.10g}" if decimals is None else f"{value:.{decimals}f}"
        return digits.replace(".", self._words["decimal_mark"]).replace("-", "−")

    def _listed(self, items: Iterable[str]) -> str:
        *others, last = items
        return f"{', '.join(others)} {self._words['and']} {last}" if others else last

    def _fill(self, template: str, facts: dict[str, object]) -> str:
        """A blank line ends a paragraph, as does a line that ends in a backslash."""
        text = self._templates.from_string(template).render(facts)
        paragraphs = ["\n".join(map(_one_line, part.split("\\\n"))) for part in text.split("\n\n")]
        return "\n\n".join(filter(None, paragraphs))


def _one_line(text: str) -> str:
    return " ".join(filter(None, text.replace("\n", " ").split(" ")))  # keeps no-break spaces
