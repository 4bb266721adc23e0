"""Compute a column from others, as in --column "reward=choice==teal_paid".

Only what the user typed is evaluated, and only if it is arithmetic and comparisons. A file's cells are data to it, and
a file's headings are replaced by names of ours before it is parsed.
"""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import EMPTY, Table, column_name

_ALLOWED = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.List, ast.Tuple),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.UnaryOp, ast.USub, ast.UAdd),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.BoolOp, ast.And, ast.Or, ast.Not),
)
_SUM = (ast.Expression, ast.Name, ast.Load, ast.BinOp, ast.Add, ast.Sub)
_MATCHES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_OPERATORS = re.compile(r"[-+*/%=<>()`]|\s(in|and|or)\s|^not\s")
_MAX_LENGTH = 500
_TRUTH_VALUES = {"true": "1", "false": "0"}


class MissingColumnError(NeigError):
    """An expression, or a plain name, stands for a column that the table lacks."""


class Computed(NamedTuple):
    values: pd.Series  # numbers, or truth values
    sources: tuple[str, ...]  # the columns that it reads
    is_unknown: pd.Series  # the rows on which one of those is empty, and that matters
    absent: frozenset[str]  # the words that it compares with, and that no row has


def names_in(expression: str) -> list[str]:
    """Whatever in it could be a column's name, for finding a file's header before its columns are known."""
    pieces = re.split(r"[-+*/%=!<>(),`]|\s(?:in|and|or)\s", re.sub(r"""'[^']*'|"[^"]*\"""", "", expression))
    return [column_name(expression), *(name for name in map(column_name, pieces) if name[:1].isalpha())]


def compute(table: Table, expression: str, is_reward: bool) -> Computed:
    """An empty cell is 0 in a reward such as gain+loss or gain-loss. It makes any other number unknown."""
    tree, columns = _parse(table, expression)
    is_sum = is_reward and all(isinstance(node, _SUM) for node in ast.walk(tree))
    variables: dict[str, pd.Series] = {}
    absent: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and all(isinstance(operator, _MATCHES) for operator in node.ops):
            variables |= _as_match(node, table, columns, absent)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in columns:
            variables[node.id] = table.numbers(columns[node.id])

    _mix_truths_and_numbers(tree)
    frame = pd.DataFrame(variables)
    is_empty = frame.isna() | (frame == "")
    try:
        values = (frame.fillna(0) if is_sum else frame).eval(
            ast.unparse(tree), engine="python", local_dict={}, global_dict={}
        )
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        values = None
    if not isinstance(values, pd.Series) or not pd.api.types.is_numeric_dtype(values):
        raise NeigError(
            f"{argument('columns')}: '{expression}' gives no number, and no true or false, for each row."
        )
    is_unknown = is_empty.all(axis=1) if is_sum else is_empty.any(axis=1)
    return Computed(values, tuple(columns.values()), is_unknown, frozenset(absent))


def _parse(table: Table, expression: str) -> tuple[ast.Expression, dict[str, str]]:
    """The expression with a name of ours for each column, and the column for each such name."""

    def missing(name: str) -> MissingColumnError:
        return MissingColumnError(
            f"{table.origin} has no column '{name}'. {suggest(name, table.cells.columns)}"
        )

    if not _OPERATORS.search(expression):
        raise missing(column_name(expression))
    columns: dict[str, str] = {}

    def renamed(match: re.Match[str]) -> str:
        if match[0][0] in "'\"":
            return match[0]
        if (column := column_name(match[0].strip("`"))) not in table:
            raise missing(column)
        name = f"_{table.cells.columns.tolist().index(column)}"
        columns[name] = column
        return name

    # The longest first, since a heading may hold a dot, a space or a hyphen.
    headings = sorted((name for name in table.cells.columns if name[:1].isalpha()), key=len, reverse=True)
    known = "|".join(re.escape(name).replace("_", "[_ ]") for name in headings)
    text = re.sub(
        rf"{_QUOTED}|(?<![\w.])(?:{known})(?![\w.])", renamed, expression.strip(), flags=re.IGNORECASE
    )
    tree = None
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(text, mode="eval") if len(expression) <= _MAX_LENGTH else None
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Attribute) or (isinstance(node, ast.Name) and node.id not in columns):
            name = column_name(ast.unparse(node))
            if not name.startswith("_"):
                error = missing(name)
                hint = " If it is a value, put it in 'single quotes'." if "=" in expression else ""
                raise MissingColumnError(f"{error}{hint}")
    if tree is None or not all(isinstance(node, _ALLOWED) for node in ast.walk(tree)) or not columns:
        raise NeigError(
            f"{argument('columns')}: '{expression[:80]}' is neither a column of {table.origin} nor an "
            "expression over its columns. "
            "One can have + - * / %, == != < <= > >=, in [1, 2], and, or, not, and brackets."
        )
    return tree, columns


def _as_match(
    comparison: ast.Compare, table: Table, columns: dict[str, str], absent: set[str]
) -> dict[str, pd.Series]:
    """Have columns and values that are tested for equality compared as labels, so that Left is left, and 1.0 is 1.

    The comparison is changed in place, and words that no row has join `absent`. Returns the variables that it needs.
    """
    operands: list[ast.expr] = []
    for side in (comparison.left, *comparison.comparators):
        operands += side.elts if isinstance(side, ast.List | ast.Tuple) else [side]
    if not all(isinstance(operand, ast.Name | ast.Constant) for operand in operands):
        return {}
    variables = {}
    for operand in operands:
        if isinstance(operand, ast.Name):
            labels = table.text(columns[operand.id], _spelling)
            operand.id += "_as_label"
            variables[operand.id] = labels
    seen = {cell for labels in variables.values() for cell in labels.unique()}
    for operand in operands:
        if isinstance(operand, ast.Constant):
            operand.value = _spelling(str(operand.value))
            if operand.value not in seen and any(map(str.isalpha, operand.value)):
                absent.add(operand.value)
    return variables


def _mix_truths_and_numbers(tree: ast.Expression) -> None:
    """Make true 1 in arithmetic, and any number but 0 true in logic. To pandas, true+true is true."""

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


def _spelling(text: str) -> str:
    """One for all the ways to write a value. "None" may be a condition's name, so it is not taken for empty."""
    word = text.strip().lower()
    if word in EMPTY - {"none"}:
        return ""
    try:
        return repr(float(_TRUTH_VALUES.get(word, word).replace("−", "-").replace(",", ".")) + 0.0)
    except ValueError:
        return word
