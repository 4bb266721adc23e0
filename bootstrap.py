"""Install what neig needs into this folder, then run the demo or the tests. It needs nothing but Python.

python bootstrap.py demo [--play]
python bootstrap.py test [pytest's options]
python bootstrap.py install
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"

# Debian's names.
WINDOW_PACKAGES = """
    libgl1 libglu1-mesa libgl1-mesa-dri libfontconfig1 fonts-dejavu-core libasound2 libjack-jackd2-0 libportaudio2
    libegl1 libglib2.0-0 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
"""
TEST_PACKAGES = "xvfb xauth xdotool x11-xkb-utils util-linux chromium"


def run(*command: object) -> None:
    if status := subprocess.run([str(part) for part in command], cwd=ROOT).returncode:
        sys.exit(status)


def install_system_packages(names: str) -> None:
    """Only those that are missing, and only where there is apt. Windows and macOS need none."""
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    present = {word.strip(",") for line in lines if line.startswith("installed") for word in line.split()}
    if missing := [name for name in names.split() if name not in present]:
        print("Installing system packages:", *missing, flush=True)
        is_root = sys.platform != "win32" and os.geteuid() == 0
        apt = [*([] if is_root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def install_python_packages(*options: str) -> None:
    """The locked versions, into .venv. If this Python does not suit PsychoPy, uv finds or fetches 3.11."""
    tools = ROOT / ".tools" / PROGRAMS
    if not shutil.which("uv", path=str(tools)):
        if find_spec("ensurepip") is None:  # Debian ships it apart from Python
            install_system_packages(f"python3.{sys.version_info.minor}-venv")
        run(sys.executable, "-m", "venv", tools.parent)
        run(tools / "python", "-m", "pip", "install", "--quiet", "uv")
    suits = sys.version_info[:2] == (3, 11) or (sys.version_info[:2] == (3, 12) and sys.platform != "win32")
    run(
        tools / "uv",
        "sync",
        "--frozen",
        "--inexact",
        "--python",
        sys.executable if suits else "3.11",
        *options,
    )


def main() -> None:
    action, *arguments = sys.argv[1:] or [""]
    programs = ROOT / ".venv" / PROGRAMS
    if action == "test":
        install_system_packages(WINDOW_PACKAGES + TEST_PACKAGES)
        install_python_packages("--all-extras")
        # Without bytecode on disk, each process that a test starts would compile pandas again.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        run(programs / "ruff", "check")
        run(programs / "ruff", "format", "--check")
        as_windows = ("--platform", "win32", "--cache-dir", ".mypy_cache/win32")
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda options: run(programs / "mypy", *options), [(), as_windows]))
        run(programs / "lint-imports")
        # One process more than there are cores, since the one with the window tests mostly waits for the clock.
        run(programs / "pytest", "--numprocesses", (os.cpu_count() or 1) + 1, *arguments)
    elif action in ("demo", "install"):
        if action == "install" or os.environ.get("DISPLAY"):
            install_system_packages(WINDOW_PACKAGES)
        install_python_packages("--extra", "lab", "--no-dev")
        if action == "demo":
            run(programs / "neig", "demo", *arguments)
        else:
            print(f"Installed. The command is {programs / 'neig'}")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
