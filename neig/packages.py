"""neig's other packages have plain names, which a user's own analysis.py or experiment.py would hide."""

import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path


def claim(*names: str) -> None:
    """Make these names mean our packages, unless the user's module of that name is in use already."""
    for name in names:
        our_file = Path(__file__).resolve().parents[1] / name / "__init__.py"
        importable = find_spec(name)
        if importable and importable.origin and Path(importable.origin).resolve() == our_file:
            continue
        if importable and name in sys.modules:
            raise ImportError(
                f"{importable.origin or name} was imported as '{name}', which is one of neig's own packages. "
                f"Run it as a script, or rename it, as in my_{name}.py."
            )
        if (spec := spec_from_file_location(name, our_file)) and spec.loader:
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
