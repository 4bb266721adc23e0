import subprocess
import sys
from types import ModuleType

import numpy as np

from analysis.binder import compile_kernel, fingerprint, placeholder
from analysis.numerics import vector_exp

step = placeholder("step")
SECOND_START = """
from analysis.fitting.fit import FitSettings, fit_one
from tests.support.cohorts import candidate, histories
from analysis import binder
fit_one(candidate("rl"), histories("rl", 1, 50)["p01"], FitSettings())
print(sum(len(kernel.stats.cache_misses) for kernel in binder._kernels.values()), len(binder._kernels))
"""


def driver(x):
    return step(x)


def step_from(source):
    module = sys.modules["lab"] = ModuleType("lab")  # numba's cache imports it by name
    exec(source, vars(module))
    return module.step


def test_steps_of_one_name_never_share_a_kernel():
    sources = [f"SCALE = {n}\ndef helper(x): return SCALE * x\ndef step(x): return helper(x)" for n in (2, 3)]
    sources.append(sources[0].replace("SCALE * x", "SCALE + x"))
    assert [compile_kernel(driver, {"step": step_from(source)})(5) for source in sources] == [10, 15, 7]


def test_a_comment_is_no_change():
    plain, commented = "def step(x): return x", "# why\n\ndef step(x):\n    return x"
    assert fingerprint(step_from(plain)) == fingerprint(step_from(commented))


def test_a_second_start_compiles_nothing():
    for _ in range(2):
        printed = subprocess.run(
            [sys.executable, "-c", SECOND_START], capture_output=True, text=True, check=True
        )
    assert printed.stdout.split() == ["0", "4"]


def test_vector_exp_agrees_with_exp():
    compiled, x = compile_kernel(driver, {"step": vector_exp}), np.linspace(-700, 700, 5001)
    np.testing.assert_allclose([compiled(value) for value in x], np.exp(x), rtol=2e-13)
