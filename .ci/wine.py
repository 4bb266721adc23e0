"""Run the tests on Windows's own Python and wheels, under Wine. It needs Debian on x86-64, and micromamba.

python .ci/wine.py                      the whole suite, and then a session in a real window
python .ci/wine.py [pytest's options]   just those tests

docs/development.md says what this does and does not show.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from bootstrap import (
    ROOT,
    TEST_PACKAGES,
    WINDOW_PACKAGES,
    install_python_packages,
    install_system_packages,
    run,
)

HOME = ROOT / ".wine"
PYTHON = HOME / "python"
PREFIX = HOME / "prefix"
NO_HANGING = ["-o", "faulthandler_timeout=600", "-o", "faulthandler_exit_on_timeout=true"]
UV = ROOT / ".tools" / "bin" / "uv"


def windows_path(path: Path) -> str:
    """Wine shows the root folder as the drive Z."""
    return "Z:" + str(path).replace("/", "\\")


def install_windows_python() -> None:
    """conda-forge's Python 3.11 for Windows, with the locked wheels for Windows and neig itself."""
    if not PYTHON.exists():
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba first, which fetches Python for Windows.")
        for_windows = ["--platform", "win-64", "--channel", "conda-forge"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", PYTHON, *for_windows, "python=3.11")
    locked = HOME / "requirements.txt"
    run(UV, "export", "--quiet", "--frozen", "--all-extras", "--no-emit-project", "--output-file", locked)
    install = [UV, "pip", "install", "--quiet", "--no-deps", "--target", PYTHON / "Lib" / "site-packages"]
    install += ["--python-platform", "windows", "--python-version", "3.11"]
    run(*install, "--requirement", locked)
    run(*install, "--reinstall", ROOT)
    shutil.copy(ROOT / ".ci" / "wine_sitecustomize.py", PYTHON / "Lib" / "site-packages" / "sitecustomize.py")


def prepare_wine() -> None:
    """Set the environment for every later command, and make Wine's drive C."""
    os.environ["WINEPREFIX"] = str(PREFIX)
    os.environ["WINEDEBUG"] = "-all"
    # No offers to install .NET or a browser, no menu entries, and Microsoft's C library in place of Wine's.
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe=d;ucrtbase=n,b"
    os.environ["WINEPATH"] = f"{windows_path(PYTHON)};{windows_path(PYTHON / 'Library' / 'bin')}"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not PREFIX.exists():
        run("xvfb-run", "--auto-servernum", "sh", "-c", "wine winecfg -v win10 && wineserver --wait")
    # Wheels written in Rust take random numbers from a library that Wine 8 lacks. An older function does the same.
    library = PREFIX / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        exports = HOME / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", encoding="ascii")
        run("x86_64-w64-mingw32-ld", "--shared", "--entry", "0", "--output", library, exports)


def run_piped(*command: object) -> int:
    """Run a command and return its status. Under Wine 8, Python cannot start if its output goes to a file."""
    arguments = [str(part) for part in command]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, cwd=ROOT, **pipes) as process:
        for line in process.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    return process.returncode


def main() -> None:
    install_system_packages(f"{WINDOW_PACKAGES} {TEST_PACKAGES} wine wine64 binutils-mingw-w64-x86-64")
    install_python_packages("--all-extras")
    HOME.mkdir(exist_ok=True)
    install_windows_python()
    prepare_wine()
    options = sys.argv[1:]
    status = run_piped(
        "wine", PYTHON / "python.exe", "-m", "pytest", "--numprocesses", "auto", *NO_HANGING, *options
    )
    if not options:
        run("wineserver", "--wait")  # Wine keeps the screen that it started with, and the tests had none
        status |= run_piped(
            ROOT / ".venv" / "bin" / "python", ROOT / ".ci" / "wine_session.py", PYTHON / "python.exe"
        )
    sys.exit(status)


if __name__ == "__main__":
    main()
