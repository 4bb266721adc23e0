"""Follow a tutorial as its reader would: commands in a process of their own, and Python in a real Jupyter kernel.

A figure's title in the page names where it comes from: a file that the tutorial writes, or "cell N".
`xvfb-run python -m tests.support.tutorials [NAME]` prints every block's output, and redraws the figures.
That needs pdftoppm.
"""

import base64
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from jupyter_client.manager import start_new_kernel

from tests.support.desktop import NEIG

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"
# A block of code, and the block of text, if one follows at once, that quotes from its output.
STEP = re.compile(r"```(sh|python)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
FIGURE = re.compile(r'!\[.*?\]\((\S+) "(.+?)"\)')


class Step(NamedTuple):
    code: str
    quoted: str
    printed: str


def read(name):
    return (TUTORIALS / f"{name}.md").read_text(encoding="utf-8")


def follow(name, folder, env=None):
    """Run every block in `folder`. A figure that a cell shows is saved there as "cell N"."""
    shutil.copy(TUTORIALS / "colleague.py", folder)
    steps = []
    n_cells = 0
    with notebook(folder) as run_cell:
        for language, code, quoted in STEP.findall(read(name)):
            if language == "python":
                n_cells += 1
                printed = run_cell(code, folder / f"cell {n_cells}")
            else:
                is_refused = quoted.startswith("neig: ")
                printed = "".join(run_command(line, folder, env, is_refused) for line in code.splitlines())
            steps.append(Step(code, quoted, printed))
    return steps


def run_command(line, folder, env, is_refused):
    program, *arguments = shlex.split(line)
    command = [*{"neig": NEIG, "python": [sys.executable]}[program], *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == int(is_refused), f"{line}\n{done.stderr}"
    return done.stderr + done.stdout


@contextmanager
def notebook(folder):
    manager, client = start_new_kernel(cwd=str(folder))

    def run_cell(code, figure_path):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append)["content"]
        assert reply["status"] == "ok", "\n".join([code, *reply["traceback"]])
        contents = [message["content"] for message in messages]
        for content in contents:
            if picture := content.get("data", {}).get("image/png"):
                figure_path.write_bytes(base64.b64decode(picture))
        return "".join(content.get("text", "") for content in contents)

    try:
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def redraw(name, folder):
    for step in follow(name, folder):
        print(step.code, step.printed, sep="\n", flush=True)
    for shown, source in FIGURE.findall(read(name)):
        target = TUTORIALS / shown
        if source.endswith(".pdf"):
            convert = [
                "pdftoppm",
                "-png",
                "-singlefile",
                "-r",
                "100",
                folder / source,
                target.with_suffix(""),
            ]
            subprocess.run(convert, check=True)
        else:
            shutil.copy(folder / source, target)


if __name__ == "__main__":
    for tutorial in sys.argv[1:] or [page.stem for page in TUTORIALS.glob("*.md")]:
        with tempfile.TemporaryDirectory() as scratch:
            redraw(tutorial, Path(scratch))
