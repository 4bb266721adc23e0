"""Compute a column from others, as in --column "reward=choice==teal_paid".

Only what the user typed is evaluated, and only if it is arithmetic and comparisons. A file's cells are data to it, and
a file's headings are replaced by placeholders before it is parsed.
"""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import EMPTY, Table, column_name

_ALLOWED_NODES = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.List, ast.Tuple),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.UnaryOp, ast.USub, ast.UAdd),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.BoolOp, ast.And, ast.Or, ast.Not),
)
_SUM_NODES = (ast.Expression, ast.Name, ast.Load, ast.BinOp, ast.Add, ast.Sub)  # as in gain-loss
_EQUALITY_TESTS = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""  # a value in quotation marks, or a column in backticks
_OPERATORS = re.compile(r"[-+*/%=<>()`]|\s(in|and|or)\s|^not\s")
_MAX_LENGTH = 500  # characters of an expression
_MAX_QUOTED_LENGTH = 80  # characters of one, in a message
_TRUTH_VALUES = {"true": "1", "false": "0"}


class MissingColumnError(NeigError):
    """An expression, or a plain name, stands for a column that the table lacks."""


class Computed(NamedTuple):
    """The result of an expression on each row of a table.

    Attributes
    ----------
    values
        Numbers, or truth values.
    sources
        The columns that the expression reads.
    is_unknown
        Whether any of those is empty on each row; or, for a reward that is a sum, whether all are.
    absent_words
        The words that the expression compares with, and that no row has.
    """

    values: pd.Series
    sources: tuple[str, ...]
    is_unknown: pd.Series
    absent_words: frozenset[str]


def names_in(expression: str) -> list[str]:
    """Whatever in an expression could be a column's name, for finding a file's header before its columns are known."""
    without_values = re.sub(r"""'[^']*'|"[^"]*\"""", "", expression)
    pieces = re.split(r"[-+*/%=!<>(),`]|\s(?:in|and|or)\s", without_values)
    names = [name for name in map(column_name, pieces) if name[:1].isalpha()]
    return [column_name(expression), *names]


def compute(table: Table, expression: str, is_reward: bool) -> Computed:
    """Evaluate an expression on each row of a table. Raises NeigError unless it gives numbers or truth values.

    An empty cell is 0 in a reward such as gain+loss or gain-loss. It makes any other number unknown.
    """
    tree, columns = _parse(table, expression)
    is_sum = is_reward and all(isinstance(node, _SUM_NODES) for node in ast.walk(tree))
    variables: dict[str, pd.Series] = {}
    absent_words: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and all(isinstance(test, _EQUALITY_TESTS) for test in node.ops):
            variables |= _compare_as_labels(node, table, columns, absent_words)
    # Any placeholder that has not become a label's stands for numbers.
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in columns:
            variables[node.id] = table.numbers(columns[node.id])

    _convert_truths_and_numbers(tree)
    frame = pd.DataFrame(variables)
    is_empty = frame.isna() | (frame == "")
    try:
        operands = frame.fillna(0) if is_sum else frame
        values = operands.eval(ast.unparse(tree), engine="python", local_dict={}, global_dict={})
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        values = None
    if not isinstance(values, pd.Series) or not pd.api.types.is_numeric_dtype(values):
        raise NeigError(
            f"{argument('columns')}: '{expression}' gives no number, and no true or false, for each row."
        )
    is_unknown = is_empty.all(axis=1) if is_sum else is_empty.any(axis=1)
    return Computed(values, tuple(columns.values()), is_unknown, frozenset(absent_words))


def _parse(table: Table, expression: str) -> tuple[ast.Expression, dict[str, str]]:
    """The expression's tree, with a placeholder for each column, and the column that each placeholder stands for.

    Raises NeigError unless it is arithmetic and comparisons over the table's columns.
    """
    if not _OPERATORS.search(expression):
        raise _missing_column_error(table, column_name(expression))
    text, columns = _insert_placeholders(table, expression)
    tree = None
    if len(expression) <= _MAX_LENGTH:
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(text, mode="eval")

    nodes = list(ast.walk(tree)) if tree else []
    for node in nodes:
        if isinstance(node, ast.Attribute) or (isinstance(node, ast.Name) and node.id not in columns):
            name = column_name(ast.unparse(node))
            if not name.startswith("_"):
                hint = " If it is a value, put it in 'single quotes'." if "=" in expression else ""
                raise MissingColumnError(f"{_missing_column_error(table, name)}{hint}")
    if tree is None or not all(isinstance(node, _ALLOWED_NODES) for node in nodes) or not columns:
        raise NeigError(
            f"{argument('columns')}: '{expression[:_MAX_QUOTED_LENGTH]}' is neither a column of {table.origin} "
            "nor an expression over its columns. "
            "One can have + - * / %, == != < <= > >=, in [1, 2], and, or, not, and brackets."
        )
    return tree, columns


def _insert_placeholders(table: Table, expression: str) -> tuple[str, dict[str, str]]:
    """The expression with a placeholder such as _3 for each column's name, and the column for each placeholder."""
    columns: dict[str, str] = {}

    def placeholder_for(match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith(("'", '"')):  # a value, which stays as it is
            return token
        column = column_name(token.strip("`"))
        if column not in table:
            raise _missing_column_error(table, column)
        placeholder = f"_{table.cells.columns.tolist().index(column)}"
        columns[placeholder] = column
        return placeholder

    # The longest first, since a heading may hold a dot, a space or a hyphen.
    headings = sorted((name for name in table.cells.columns if name[:1].isalpha()), key=len, reverse=True)
    any_heading = "|".join(re.escape(name).replace("_", "[_ ]") for name in headings)
    pattern = rf"{_QUOTED}|(?<![\w.])(?:{any_heading})(?![\w.])"
    text = re.sub(pattern, placeholder_for, expression.strip(), flags=re.IGNORECASE)
    return text, columns


def _missing_column_error(table: Table, name: str) -> MissingColumnError:
    return MissingColumnError(f"{table.origin} has no column '{name}'. {suggest(name, table.cells.columns)}")


def _compare_as_labels(
    comparison: ast.Compare, table: Table, columns: dict[str, str], absent_words: set[str]
) -> dict[str, pd.Series]:
    """Have columns and values that are tested for equality compared as labels, so that Left is left, and 1.0 is 1.

    The comparison is changed in place, and words that no row has are added to `absent_words`. Returns the variables
    that it then reads, by name; none if it has arithmetic, and so is left as it is.
    """
    operands: list[ast.expr] = []
    for side in (comparison.left, *comparison.comparators):
        operands += side.elts if isinstance(side, ast.List | ast.Tuple) else [side]
    if not all(isinstance(operand, ast.Name | ast.Constant) for operand in operands):
        return {}
    variables = {}
    for operand in operands:
        if isinstance(operand, ast.Name):
            labels = table.text(columns[operand.id], _standard_spelling)
            operand.id += "_as_label"
            variables[operand.id] = labels
    seen = {cell for labels in variables.values() for cell in labels.unique()}
    for operand in operands:
        if isinstance(operand, ast.Constant):
            operand.value = _standard_spelling(str(operand.value))
            if operand.value not in seen and any(map(str.isalpha, operand.value)):
                absent_words.add(operand.value)
    return variables


def _convert_truths_and_numbers(tree: ast.Expression) -> None:
    """Change the tree so that true is 1 in arithmetic, and any number but 0 is true in logic.

    Without this, pandas would make true+true true, and not 2.
    """

    def is_truth(node: ast.expr) -> bool:
        return isinstance(node, ast.Compare | ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)

    def as_number(node: ast.expr) -> ast.expr:
        return ast.BinOp(node, ast.Mult(), ast.Constant(1)) if is_truth(node) else node

    def as_truth(node: ast.expr) -> ast.expr:
        return node if is_truth(node) else ast.Compare(node, [ast.NotEq()], [ast.Constant(0)])

    for node in list(ast.walk(tree)):
        if isinstance(node, ast.BinOp):
            node.left = as_number(node.left)
            node.right = as_number(node.right)
        elif isinstance(node, ast.UnaryOp):
            node.operand = as_truth(node.operand) if is_truth(node) else as_number(node.operand)
        elif isinstance(node, ast.BoolOp):
            node.values = [as_truth(value) for value in node.values]


def _standard_spelling(text: str) -> str:
    """One spelling for all the ways to write a value. "None" may be a condition's name, so it is not made empty."""
    word = text.strip().lower()
    if word in EMPTY - {"none"}:
        return ""
    try:
        number = float(_TRUTH_VALUES.get(word, word).replace("−", "-").replace(",", "."))
    except ValueError:
        return word
    return repr(number + 0.0)  # the sum turns −0 into 0
