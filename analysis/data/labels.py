"""The names of options, sessions, sets and levels."""

import re
import unicodedata


def label(word: str) -> str:
    """The standard spelling of a name, in which 1, 01, 1.0 and 1,0 are the same, and so are Circle and circle."""
    word = unicodedata.normalize("NFC", word.strip().lower())
    whole_number = re.fullmatch(r"([-+]?\d{1,15})([.,]0*)?", word)
    return str(int(whole_number[1])) if whole_number else word


def natural_key(name: str) -> list[tuple[int, str]]:
    """A key for sorting that compares the numbers within names by their value, so that p2 comes before p10."""
    return [(int(part) if part.isdecimal() else -1, part) for part in re.split(r"(\d{1,18})", name)]
