"""Find a number for each option on each trial, for a bias or for a lab's response."""

from collections.abc import Sequence

import numpy as np

from analysis.data.labels import label
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, column_name

SIDE = "side"
OPTION = "option:"
EMPTY_PLACE = "(empty)"  # in the column `leftmost`, where the options stood in other places


def option_values(name: str, table: Table, options: Sequence[str]) -> dict[str, Floats]:
    """A column for each option that has one, with NaN where the table gives no number.

    "side" is 1 for the option on the left, and "option:a" for that option; the others have 0. Any other name stands
    for the columns NAME_A, NAME_B, …, or else for one column that all options share.
    """
    if name == SIDE:
        columns = _is_on_the_left(table, options)
    elif name.startswith(OPTION):
        if (favoured := name.removeprefix(OPTION)) not in options:
            raise NeigError(f"There is no option '{favoured}'. {suggest(favoured, options)}")
        columns = {option: np.full(len(table.cells), float(option == favoured)) for option in options}
    elif headings := columns_by_option(name, table, options):
        columns = {option: table.numbers(heading).to_numpy() for option, heading in headings.items()}
    elif name in table:
        columns = dict.fromkeys(options, table.numbers(name).to_numpy())
    else:
        raise NeigError(
            f"The trials have no columns {', '.join(f'{name}_{option}' for option in options[:3])}."
        )
    return columns


def column_prefix(name: str) -> str:
    """What the columns of a bias begin with, as place_A does for the side."""
    return "place" if name == SIDE else name


def columns_by_option(name: str, table: Table, options: Sequence[str]) -> dict[str, str]:
    """The heading for each option that has one."""
    prefix = f"{name}_"
    headings = {label(h.removeprefix(prefix)): h for h in table.cells.columns if h.startswith(prefix)}
    return {option: headings[key] for option in options if (key := column_name(option)) in headings}


def _is_on_the_left(table: Table, options: Sequence[str]) -> dict[str, Floats]:
    if headings := columns_by_option(column_prefix(SIDE), table, options):
        places = {option: table.words(heading).to_numpy() for option, heading in headings.items()}
        return {option: np.where(own == "", np.nan, own == "left") for option, own in places.items()}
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
