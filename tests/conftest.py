import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.desktop import Desktop, missing_programs

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The window tests run in real time, so they take turns in one process while the others compute."""
    for item in items:
        if "desktop" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture(scope="session")
def public_data():
    """Other people's data, which we may not redistribute. docs/development.md lists them."""
    folder = Path(os.environ.get("NEIG_PUBLIC_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set NEIG_PUBLIC_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def require():
    """Skips for want of a program, except in CI, where nothing may go untested for that reason."""

    def check(*programs):
        if missing := missing_programs(*programs):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"not installed: {', '.join(missing)}")

    return check


@pytest.fixture
def desktop(require):
    require("Xvfb", "xdotool", "setxkbmap", "setpriv")
    with Desktop() as started:
        yield started
