"""Find a number for each option on each trial, for a bias or for a lab's response."""

from collections.abc import Sequence

import numpy as np

from analysis.data.labels import label
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, column_name

SIDE = "side"  # the name of the bias towards the left
OPTION = "option:"  # begins the name of a bias towards one option
_MAX_LISTED_COLUMNS = 3  # in a message
EMPTY_PLACE = "(empty)"  # in the column `leftmost`, where the options stood in other places


def option_values(name: str, table: Table, options: Sequence[str]) -> dict[str, Floats]:
    """The numbers that a name stands for, by option, each with shape (trial,) and NaN where a cell is empty.

    "side" is 1 for the option on the left, and "option:a" for that option; the others have 0. Any other name stands
    for the columns NAME_A, NAME_B, …, or else for one column that all options share. An option that lacks its
    column is left out.
    """
    if name == SIDE:
        columns = _is_on_the_left(table, options)
    elif name.startswith(OPTION):
        favoured = name.removeprefix(OPTION)
        if favoured not in options:
            raise NeigError(f"There is no option '{favoured}'. {suggest(favoured, options)}")
        columns = {option: np.full(len(table.cells), float(option == favoured)) for option in options}
    elif headings := columns_by_option(name, table, options):
        columns = {option: table.numbers(heading).to_numpy() for option, heading in headings.items()}
    elif name in table:
        columns = dict.fromkeys(options, table.numbers(name).to_numpy())
    else:
        examples = ", ".join(f"{name}_{option}" for option in options[:_MAX_LISTED_COLUMNS])
        raise NeigError(f"The trials have no columns {examples}.")
    return columns


def column_prefix(name: str) -> str:
    """The word that begins the names of a bias's columns: "place" for the side, as in place_A, or else its name."""
    return "place" if name == SIDE else name


def columns_by_option(name: str, table: Table, options: Sequence[str]) -> dict[str, str]:
    """The name of the column NAME_OPTION, for each option that has one in the table."""
    prefix = f"{name}_"
    with_prefix = [heading for heading in table.cells.columns if heading.startswith(prefix)]
    headings = {label(heading.removeprefix(prefix)): heading for heading in with_prefix}
    return {option: headings[column_name(option)] for option in options if column_name(option) in headings}


def _is_on_the_left(table: Table, options: Sequence[str]) -> dict[str, Floats]:
    """By option, 1 on the trials where it stood on the left, 0 where it did not, and NaN where that is unknown."""
    if headings := columns_by_option(column_prefix(SIDE), table, options):
        places = {option: table.words(heading).to_numpy() for option, heading in headings.items()}
        return {option: np.where(place == "", np.nan, place == "left") for option, place in places.items()}
    if "leftmost" in table:
        leftmost = table.text("leftmost", label)
        table.refuse_any(~leftmost.isin(["", EMPTY_PLACE, *options]), "leftmost", "is none of the options")
        return {option: np.where(leftmost == "", np.nan, leftmost == option) for option in options}
    raise NeigError(
        f"The trials do not say where the options stood. That takes columns such as place_{options[0]}, or the "
        f"option on the left, with {argument(columns={'leftmost': 'NAME'})}. If the options never moved, name "
        "the left one, as in "
        f"{argument(biases=f'option:{options[0]}')}."
    )
