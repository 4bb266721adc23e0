"""The error that a user can put right, and helpers for wording its messages."""

from collections.abc import Iterable
from difflib import get_close_matches

_MIN_SIMILARITY = 0.75  # from 0 to 1; high enough that a suggestion is likely to correct a typing error


class NeigError(Exception):
    """A mistake in what the user gave. The message names the cause and the cure."""


def suggest(word: str, allowed: Iterable[str]) -> str:
    """A sentence that offers the allowed word nearest to `word`, or lists them all if none is near."""
    words = list(allowed)
    if close := get_close_matches(word, words, n=1, cutoff=_MIN_SIMILARITY):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(words)}."


def abridged(words: Iterable[str], limit: int) -> str:
    """Join the first `limit` words with commas, and count any others, as in "a, b and 3 more"."""
    listed = list(words)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more


def plural(count: int, noun: str) -> str:
    """The form of `noun` that follows `count`: "session" for 1, and "sessions" otherwise."""
    return noun if count == 1 else f"{noun}s"
