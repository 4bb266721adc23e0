"""The base class of every section of a task file, and the types of value that several sections use."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_TRIALS = 20_000
ANY_LANGUAGE = "any"  # in a `Text`, the key of the words that serve for every language


class Section(BaseModel):
    """A group of settings in a task file. It is immutable, and refuses unknown keys, infinities and NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def optional(default: Any) -> Any:
    """A field with this default, which is left out of stored files for as long as it has that value.

    A schedule file carries a hash of its task's stored settings. Adding such a field changes no existing hash.
    """
    return Field(default, exclude_if=lambda value: bool(value == default))


def _survives_a_table(label: str) -> str:
    """Refuse a label that a reader of tables would take for a missing value."""
    if label.lower() in ("na", "nan", "none", "null"):
        raise ValueError(f"'{label}' would be read as an empty cell, so choose another name")
    return label


def _by_language(text: object) -> object:
    """Take a text that names no language as one for every language."""
    return text if isinstance(text, dict) else {ANY_LANGUAGE: text}


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Label = Annotated[Name, AfterValidator(_survives_a_table)]  # goes into a log's cells
Trials = Annotated[int, Field(gt=0, le=MAX_TRIALS)]
Key = Annotated[str, Field(min_length=1, max_length=20)]
# Words for the participant: one text for every language, or one for each, as in {en: Ready?, fr: Prêt ?}.
Text = Annotated[
    dict[Name, Annotated[str, Field(min_length=1, max_length=2_000)]],
    BeforeValidator(_by_language),
    Field(min_length=1),
]
