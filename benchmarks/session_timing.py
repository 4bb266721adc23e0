"""One session in real time, on autopilot: its onset errors, drift and memory. A whole one takes an hour.

xvfb-run -s "-screen 0 1024x768x24" python benchmarks/session_timing.py [--help]

The target is 99% of onsets within 2 ms of their plan, and all within 8.3 ms, half a frame at 60 Hz.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from PIL import Image

from schedules.files.task_file import load_task, short_task
from schedules.spec.task import Task


def with_pictures(task: Task, folder: Path) -> Task:
    """Two large images, jitter, a fixation point, a mark on the choice and a photodiode's patch."""
    for symbol in task.symbols:
        Image.effect_noise((2000, 1500), 80).save(folder / f"{symbol}.jpg")
    images = {symbol: f"{symbol}.jpg" for symbol in task.symbols}
    settings = task.model_dump()
    settings["presentation"] = {
        "images": images,
        "fixation": True,
        "mark_choice": True,
        "photodiode": "top_left",
    }
    settings["timing"].update(delay=0.5, delay_jitter=0.3, reward=1.0, trial=3.6, trial_jitter=0.5)
    return Task.model_validate(settings)


def with_stakes(task: Task) -> Task:
    """Drawn symbols, a stake on each, a mark on the choice and a running total."""
    settings = task.model_dump() | {"symbols": ["a", "b"], "stakes": {"min": 1, "max": 99}}
    settings["presentation"] = {"drawn": True, "fixation": True, "mark_choice": True, "total": 0}
    return Task.model_validate(settings)


def self_paced(task: Task) -> Task:
    """No deadline, and a jittered gap after each outcome."""
    timing = {"delay": task.timing.delay, "reward": 0.5, "gap": 0.5, "gap_jitter": 0.25}
    return Task.model_validate(task.model_dump() | {"timing": timing})


def timing_errors(log: pd.DataFrame, task: Task) -> dict[str, pd.Series]:
    """In seconds. Onsets are measured against an ideal plan and not the logged one, so that a shifted plan shows."""
    timing = task.timing
    blocks = log.groupby("block")
    if timing.is_self_paced:
        errors = {
            "onset": log["onset"] - (log["reward_off"] + log["planned_gap"]).groupby(log["block"]).shift()
        }
    else:
        lengths = log.get("planned_length", pd.Series(timing.trial, log.index))
        elapsed = lengths.groupby(log["block"]).cumsum() - lengths
        errors = {
            "onset": log["onset"] - blocks["onset_planned"].transform("first") - elapsed,
            "symbols shown": log["symbols_off"] - log["onset"] - timing.symbols,
        }
    return errors | {
        "press to reward": log["reward_on"] - log["press"] - log.get("planned_delay", timing.delay),
        "reward shown": log["reward_off"] - log["reward_on"] - timing.reward,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `neig run`.")
    parser.add_argument("--pictures", action="store_true", help=with_pictures.__doc__)
    parser.add_argument("--stakes", action="store_true", help=with_stakes.__doc__)
    parser.add_argument("--self-paced", action="store_true", help=self_paced.__doc__)
    parser.add_argument("--trials", type=int, help="A multiple of 26, in place of all 936.")
    options, for_the_runner = parser.parse_known_args()
    task = (
        short_task("timing", options.trials, options.trials // 26)
        if options.trials
        else load_task("continuous")
    )
    if options.stakes:
        task = with_stakes(task)
    if options.self_paced:
        task = self_paced(task)
    with tempfile.TemporaryDirectory() as folder:
        task, file = (
            with_pictures(task, Path(folder)) if options.pictures else task,
            Path(folder, "task.yaml"),
        )
        file.write_text(yaml.safe_dump(task.model_dump(mode="json"), sort_keys=False), encoding="utf-8")
        command = ["run", "--participant", "timing", "--autopilot", "neig", "--seed", "1", "--data", folder]
        command += ["--task", str(file), *for_the_runner]
        runner = subprocess.Popen([sys.executable, "-m", "neig", *command])
        megabytes = []
        while runner.poll() is None:
            megabytes.append(psutil.Process(runner.pid).memory_info().rss / 1e6)
            time.sleep(10)
        log = pd.read_csv(next(Path(folder).glob("*_autopilot.csv"))).query("phase == 'main'")

    errors = timing_errors(log, task)
    print(f"{len(log)} trials, {log['late_frames'].sum()} late frames")
    for name, seconds in errors.items():
        median, p99, worst = 1000 * seconds.abs().quantile([0.5, 0.99, 1])
        print(f"{name}: error median {median:.2f} ms, 99th percentile {p99:.2f} ms, worst {worst:.2f} ms")
    if not task.timing.is_self_paced:
        blocks = log.groupby("block")
        slope = np.polyfit(blocks.cumcount(), errors["onset"], 1)[0]
        print(f"drift: {1000 * slope * blocks.size().max():.3f} ms a block")
    tenth = max(1, len(megabytes) // 10)
    print(
        f"memory: {megabytes[tenth]:.0f} MB a tenth of the way in, {megabytes[-tenth]:.0f} MB at nine tenths"
    )


if __name__ == "__main__":
    main()
