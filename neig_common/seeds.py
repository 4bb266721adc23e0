"""Random streams that depend on a seed and a purpose, never on the order of the work."""

import hashlib

import numpy as np


def derive_seed(*parts: object) -> int:
    """A seed that depends only on the text of `parts`. It is below 10⁹, so that a spreadsheet does not round it."""
    return _digest(parts) % 10**9


def generator(*parts: object) -> np.random.Generator:
    """A random generator that depends only on the text of `parts`, as in `generator(seed, "power", model)`."""
    return np.random.default_rng(_digest(parts))


def _digest(parts: tuple[object, ...]) -> int:
    """A 128-bit hash of the parts. Unlike Python's `hash`, it is the same in every process."""
    text = "\0".join(map(str, parts))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])
