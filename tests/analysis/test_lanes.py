"""Each operation on lanes gives, in every lane, what Python gives for that lane's floats."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from analysis.engine.compile import compile_kernel, placeholder
from analysis.engine.lane_memory import load_lanes, store_lanes
from analysis.engine.lanes import any_lane, exp, exp2_as_ratio, split_power, where
from analysis.engine.response import BLOCK, BLOCK_LANES

operation = placeholder("operation")
RNG = np.random.default_rng(0)
SPECIAL = [0.0, 1.0, -1.0, 2.0, 0.5, -3.0, 3.0, -2.0]
X, Y = (RNG.permutation(np.concatenate([SPECIAL * 24, RNG.normal(0, 3, 320)])) for _ in range(2))


def apply(x, y, out):
    for first in range(0, len(x), BLOCK):
        store_lanes(
            out, first, operation(load_lanes(x[first:], BLOCK_LANES), load_lanes(y[first:], BLOCK_LANES))
        )


def in_lanes(function, x, y):
    out = np.empty(len(x))
    compile_kernel(apply, {"operation": function, "width": BLOCK})(np.array(x), np.array(y), out)
    return out


def arithmetic(x, y):
    total = 0
    total += -x * 2 + 1 / (1 + y * y) - abs(x) + math.sqrt(abs(y)) + math.tanh(x)
    return float(total + max(x, y) - 2 * min(x, 0.5) + np.maximum(1, y))


def conditions(x, y):
    either = where((x > y) | (x == 1), x, 3) + where((x <= 0) & (y != 2), 0.25, y)
    return either + (x >= y) * 7 + where((x < 0) != (y < 0), 11, 0) + where((x < 0) == (y < 1), 13, 0)


def arrays(x, y):
    table = np.zeros((2, 3))
    table[1, 2] = x
    indices = np.zeros(2, np.int64)
    return table[1, 2] + table[0, indices[1]] + np.ones(2)[1] + np.full(3, 2.0)[2] * np.array([y, x])[0]


@pytest.mark.parametrize(
    "function",
    [arithmetic, conditions, arrays, lambda x, y: x**y, lambda x, y: x**2 + x**3 + 2**y + abs(x) ** 0.5],
)
def test_operations_agree_with_floats(function):
    with np.errstate(all="ignore"):
        expected = [function(x, y) for x, y in zip(X, Y, strict=True)]
    np.testing.assert_allclose(in_lanes(function, X, Y), expected, rtol=1e-12, atol=1e-13)


def test_exp_and_log_hold_over_their_whole_ranges():
    x = np.concatenate([np.linspace(-708, 709, 4092), [-np.inf, np.inf, np.nan, 0]])
    np.testing.assert_allclose(in_lanes(lambda x, y: exp(x), x, x), np.exp(x), rtol=2e-13)
    x = np.concatenate(
        [np.geomspace(1e-307, 1e307, 2048), np.linspace(0.5, 2, 2044), [0, -1, np.inf, np.nan]]
    )
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(in_lanes(lambda x, y: math.log(x), x, x), np.log(x), rtol=1e-13)


def test_the_quick_forms_of_a_power_of_two():
    def power(x, y):
        numerator, denominator = exp2_as_ratio(x)
        return numerator / denominator

    def rejoined(x, y):
        mantissa, exponent = split_power(x)
        return mantissa * power(exponent, y)

    x = np.linspace(-1000, 1000, 4096)
    np.testing.assert_allclose(in_lanes(power, x, x), 2**x, rtol=5e-14)
    np.testing.assert_array_equal(in_lanes(rejoined, 2**x, x), 2**x)


def test_any_lane_sees_each_lane():
    x = np.vstack([np.eye(BLOCK), np.zeros(BLOCK)]).ravel()
    found = in_lanes(lambda x, y: 0 * x + any_lane(x > 0), x, x)
    assert found.tolist() == [1] * BLOCK**2 + [0] * BLOCK


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x if x > y else y,
        lambda x, y: x if x else y,
        lambda x, y: x + int(y),
        lambda x, y: x * (not x > y),
    ],
)
def test_no_lane_ever_decides_for_the_others(function):
    with pytest.raises(NumbaError):
        in_lanes(function, X, Y)


def test_it_compiles_for_a_processor_with_no_special_instructions(tmp_path):
    code = "import tests.analysis.test_lanes as own; own.test_exp_and_log_hold_over_their_whole_ranges()"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | generic)
