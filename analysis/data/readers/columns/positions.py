"""Turn columns that go by position, such as stim_left and paid_left, into columns that go by option."""

import numpy as np
import pandas as pd

from analysis.data.labels import label
from analysis.data.option_columns import EMPTY_PLACE
from analysis.data.readers.columns.roles import BY_POSITION, sides_of, standard_offer
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import map_distinct
from schedules.columns import OFFER_SEPARATOR


def offer_from_positions(file: TrialFile, choices: pd.Series, hints: Hints) -> dict[str, pd.Series]:
    """The columns `offered` and `leftmost`, for a file that names the option at each position in a column of its own.

    If the `choices` name positions and not options, there are two more: `choice` has the option at the chosen
    position, and `side` has the choice as it was written.
    """
    table = file.table
    offer_columns = file.roles["offered"]
    options_at = [table.words(column, label) for column in offer_columns]  # by position
    offers = map_distinct(options_at[0].str.cat(options_at[1:], sep=OFFER_SEPARATOR), standard_offer)
    sides = sides_of(offer_columns)
    leftmost = options_at[sides.index("left") if sides else 0]
    leftmost = leftmost.mask((leftmost == "") & (offers != ""), EMPTY_PLACE)

    codes = [label(code) for code in hints.positions] or sides  # by which a choice may name each position
    if hints.positions and len(codes) != len(options_at):
        raise NeigError(f"{argument('positions')} needs a code for each of {', '.join(offer_columns)}.")
    code_names_an_option = any(options.isin(codes).any() for options in options_at)
    if not hints.positions and (code_names_an_option or not choices.isin(codes).any()):
        return {"offered": offers, "leftmost": leftmost}

    choice_column = file.column("choice")
    table.refuse_any(~choices.isin(["", *codes]), choice_column, f"is none of {', '.join(codes)}")
    cases = [(choices == code, options) for code, options in zip(codes, options_at, strict=True)]
    chosen = choices.case_when(cases)
    table.refuse_any((chosen == "") & (choices != ""), choice_column, "names an empty position")
    return {"offered": offers, "leftmost": leftmost, "choice": chosen, "side": choices}


def by_option_from_positions(file: TrialFile, offers: pd.Series | None, hints: Hints) -> dict[str, pd.Series]:
    """A column such as reward_A for each option, from the rewards, stakes or places that a file gives by position.

    `offers` has each trial's offer, such as "a|b", or is None if the file has none. An option's cell is empty on the
    trials that do not offer it.
    """
    table = file.table
    columns = {}
    for role, quantity in BY_POSITION.items():
        if role not in file.roles:
            continue
        options_at = _option_at_each_position(file, offers, hints, role)
        if len(options_at) != len(file.roles[role]):
            raise NeigError(
                f"{argument('columns')} {role} needs a column for each of the {len(options_at)} positions, "
                "in their order."
            )
        if quantity == "place":
            values_at = [table.words(column, label) for column in file.roles[role]]
        else:
            values_at = [table.numbers(column) for column in file.roles[role]]
        names = {name for options in options_at for name in options.unique()} - {""}
        for name in sorted(names):
            empty = pd.Series("" if quantity == "place" else np.nan, table.cells.index)
            cases = [(options == name, values) for options, values in zip(options_at, values_at, strict=True)]
            columns[f"{quantity}_{name}"] = empty.case_when(cases)
    return columns


def _option_at_each_position(
    file: TrialFile, offers: pd.Series | None, hints: Hints, role: str
) -> list[pd.Series]:
    """For each position, a column that names the option there.

    The order is that of the offer's columns, or that within its one column, or else that of --options.
    """
    if len(file.roles.get("offered", ())) > 1:
        return [file.table.words(column, label) for column in file.roles["offered"]]
    if offers is not None:
        by_position = offers.str.split(OFFER_SEPARATOR, expand=True)
        return [by_position[position].fillna("") for position in by_position]
    if not hints.options:
        raise NeigError(
            f"{argument('columns')} {role} goes by position, and nothing says which option is in which. Add "
            f"{argument(columns={'offered': 'A,B'})}; "
            f"or, if the options never move, list them in that order with {argument(options='A,B')}."
        )
    return [pd.Series(label(name), file.table.cells.index) for name in hints.options]
