"""Parse YAML files that people edit.

Numbers, truth values and dates are left as text, for the caller to convert according to their keys.
"""

from pathlib import Path
from typing import Any

import yaml

from neig_common.errors import NeigError

# These limits lie far above what anyone writes, and keep a faulty file from exhausting the memory.
MAX_BYTES = 200_000
MAX_DEPTH = 20
MAX_VALUES = 50_000  # with each alias written out


class _Loader(yaml.SafeLoader):
    """A safe loader that also limits a file's depth and number of values, and refuses repeated keys."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._n_values = 0
        self._node_sizes: dict[int, int] = {}  # the number of values in each finished node, by its id

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        """Read the next node and count its values, since a few aliases can stand for millions of them."""
        is_alias = self.check_event(yaml.AliasEvent)
        n_values_before = self._n_values
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error_here(f"values are nested more than {MAX_DEPTH} deep")
        node = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias:
            # An alias of an unfinished node lies inside that node, and so would repeat without end.
            self._n_values += self._node_sizes.get(id(node), MAX_VALUES)
        else:
            self._n_values += 1
        if self._n_values > MAX_VALUES:
            raise self._error_here(f"with its aliases written out, the file has over {MAX_VALUES:,} values")
        self._node_sizes[id(node)] = self._n_values - n_values_before
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Build a mapping, but refuse a key that is given twice. PyYAML would silently keep its last value."""
        seen = set()
        entries = node.value if isinstance(node, yaml.MappingNode) else ()
        for key, _ in entries:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def _error_here(self, problem: str) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())


# Keep these kinds as text. YAML 1.1 reads 010 as eight, reads yes as True, which passes for 1, and fails on the
# impossible date 2026-31-12.
for _kind in ("int", "float", "bool", "timestamp", "binary", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda loader, node: node.value)


def parse_yaml(text: str, origin: Path) -> object:
    """Parse YAML into dictionaries, lists, strings and None.

    Raises NeigError if the text is faulty. `origin` is the file that the message names.
    """
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = " Indent with spaces, not tabs." if r"\t" in str(error.problem) else ""
        raise NeigError(f"{origin}, line {line}: {error.problem}.{cure}") from None
    except (
        yaml.YAMLError,
        ValueError,
        OverflowError,
    ) as error:  # an escape beyond Unicode raises the last two
        raise NeigError(f"{origin} is not a YAML file: {str(error).splitlines()[0]}.") from None
