"""Fill a language's texts with a task's facts."""

from collections.abc import Iterable, Mapping
from functools import cache

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from instructions.files import PARTS, Texts
from neig_common.errors import NeigError, suggest


class Script:
    """The texts of one language, ready to be filled in.

    A *fact* is a variable that a text's template can use. Those given here are known to every text, and a method's
    `facts` only to the text that it fills. A template that fails raises a NeigError with its file and key.
    """

    def __init__(self, texts: Texts, **facts: object) -> None:
        self._origin = texts.origin
        self._entries = texts.entries
        self._templates = SandboxedEnvironment(undefined=StrictUndefined)
        self._templates.filters |= {"number": self.number, "amount": self.amount}
        self._templates.filters |= {"word": self.word, "listed": self._listed}
        self._templates.globals |= facts
        self._compiled = cache(self._templates.from_string)  # an amount is filled in during a trial
        self._templates.globals["shape"] = self.word("picture" if facts.get("pictures") else "shape")

    def page(self, name: str, /, **facts: object) -> tuple[str, str, str]:
        """The title, body and footer of a page, filled in. A part that the page lacks is the text words.go_on."""
        filled = []
        for part in PARTS:
            key = f"pages.{name}.{part}"
            filled.append(self._fill(key if key in self._entries else "words.go_on", facts))
        title, body, footer = filled
        return title, body, footer

    def warning(self, name: str, facts: Mapping[str, object]) -> str:
        """The text checks.NAME, filled in: a warning for the experimenter's first page."""
        return self._fill(f"checks.{name}", facts)

    def word(self, name: str) -> str:
        """The text words.NAME as it is written, with nothing filled in."""
        return self._entries[f"words.{name}"]

    def phrase(self, name: str, /, **facts: object) -> str:
        """The text words.NAME, filled in."""
        return self._fill(f"words.{name}", facts)

    def number(self, value: float, decimals: int | None = None) -> str:
        """A number with the language's decimal mark and a true minus sign. By default it has up to ten digits."""
        # Adding 0 turns −0.0 into 0.0.
        digits = f"{value + 0:.10g}" if decimals is None else f"{round(value, decimals) + 0:.{decimals}f}"
        return digits.replace(".", self.word("decimal_mark")).replace("-", "−")

    def amount(self, value: float, decimals: int | None = None) -> str:
        """A reward with its unit, as the language writes it. `decimals` is as for `number`."""
        return self._fill("words.amount", {"value": value, "digits": self.number(value, decimals)})

    def check(self, name: str, examples: Iterable[Mapping[str, object]]) -> None:
        """Refuse a page that fails on an example of its facts, or names an unknown one on any branch."""
        for facts in examples:
            self.page(name, **facts)
            known = {*facts, *self._templates.globals}
            for key in (f"pages.{name}.{part}" for part in PARTS):
                used = meta.find_undeclared_variables(self._templates.parse(self._entries.get(key, "")))
                if unknown := sorted(used - known):
                    hint = suggest(unknown[0], sorted(known))
                    raise NeigError(f"{self._origin}: {key}: there is no fact '{unknown[0]}'. {hint}")

    def _listed(self, items: Iterable[str]) -> str:
        """One or more items as "a, b and c"."""
        *leading, last = items
        return f"{', '.join(leading)} {self.word('and')} {last}" if leading else last

    def _fill(self, key: str, facts: Mapping[str, object]) -> str:
        """Render one template, and join its lines into paragraphs.

        A blank line ends a paragraph, and a backslash at the end of a line keeps that line break.
        """
        try:
            text = self._compiled(self._entries[key]).render(facts)
        except NeigError:
            raise
        except Exception as error:  # a lab's template can fail in any way
            where = f", its line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
            cause = f"there is no text {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise NeigError(f"{self._origin}: {key}{where}: {cause}.") from None
        paragraphs = []
        for paragraph in text.split("\n\n"):
            lines = paragraph.split("\\\n")
            paragraphs.append("\n".join(map(_one_line, lines)))
        return "\n\n".join(filter(None, paragraphs))


def _one_line(text: str) -> str:
    """A text with single spaces for its line breaks and runs of spaces. No-break spaces are kept."""
    return " ".join(filter(None, text.replace("\n", " ").split(" ")))
