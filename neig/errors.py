"""The one error that neig raises for a mistake in what it is given."""

from neig_common.errors import NeigError

__all__ = ["NeigError"]
