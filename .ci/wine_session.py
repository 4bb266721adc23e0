"""Play a short session on Windows's Python, in a real window with real key presses; kill it, resume it, and fit it.

.ci/wine.py runs this on Linux's Python, with Wine's environment set, and gives it the path of python.exe.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import yaml
from PIL import Image
from Xlib import X, display
from Xlib.error import XError

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.desktop import PATIENCE, Desktop, wait_for
from tests.support.fakes import small_task

SCREEN = (1024, 768)
N_TRIALS = 16
TASK = small_task(
    trials=N_TRIALS,
    episodes={"count": 1, "shortest": N_TRIALS, "longest": N_TRIALS},
    blocks=1,
    timing={"symbols": 0.8, "response": 1.0, "delay": 0.1, "miss": 1.1, "reward": 0.6, "trial": 1.8},
    controls={"mean_tolerance": 5},
)
LEFT_KEY = "f"
RIGHT_KEY = "j"


class WineDesktop(Desktop):
    """Wine 8 renders pyglet's window off screen, and under Xvfb does not copy it to the screen. This reads it there."""

    def screenshot(self) -> Image.Image:
        with (
            closing(display.Display(self.display)) as connection,
            suppress(XError),
        ):  # a window may just have closed
            for parent in connection.screen().root.query_tree().children:
                for window in parent.query_tree().children:
                    size = window.get_geometry().width, window.get_geometry().height
                    if size == SCREEN:
                        pixels = window.get_image(0, 0, *size, X.ZPixmap, 0xFFFFFFFF).data
                        return Image.frombytes("RGB", size, pixels, "raw", "BGRX").convert("L")
        return Image.new("L", SCREEN)


def play_until(desktop: Desktop, key: str, is_done: Callable[[], bool]) -> None:
    """Go through the key check, and then keep turning pages and answering with one key."""
    desktop.turn_page("Return", LEFT_KEY, RIGHT_KEY)

    def press_and_look() -> bool:
        desktop.press("Return", key, delay=200)
        return is_done()

    assert wait_for(press_and_look), "the session did not go on"


def main(python: str, folder: Path) -> None:
    neig = ["wine", python, "-m", "neig"]
    (folder / "task.yaml").write_text(yaml.safe_dump(TASK.model_dump(mode="json"), sort_keys=False))
    run = ["run", "--task", folder / "task.yaml", "--data", folder, "--participant", "p01"]
    log = folder / "p01_small_s1.csv"
    with WineDesktop(neig=neig) as desktop:
        runner = desktop.start(*run)
        play_until(
            desktop, LEFT_KEY, lambda: log.exists() and len(log.read_bytes().splitlines()) > N_TRIALS // 2
        )
        runner.kill()
        runner.wait()
        wait_for(lambda: not desktop.screenshot().getbbox())
        before = pd.read_csv(log)

        runner = desktop.start(*run, "--resume")
        play_until(desktop, RIGHT_KEY, lambda: runner.poll() is not None)
        printed, errors = runner.communicate(timeout=PATIENCE)
        assert runner.returncode == 0, errors
        print(printed)

        fit = desktop.start("fit", folder, "--models", "random,rl", "--jobs", 2, "--out", folder / "results")
        printed, errors = fit.communicate(timeout=3 * PATIENCE)
        assert fit.returncode == 0, errors
        print(printed)
    trials = pd.read_csv(log)
    assert trials["trial"].tolist() == list(range(1, N_TRIALS + 1))
    assert trials["reward"][: len(before)].equals(before["reward"])
    assert set(before["side"].dropna()) == {"left"}
    assert set(trials["side"][len(before) + 1 :].dropna()) == {"right"}
    print("The session was played, killed, resumed and fitted.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
