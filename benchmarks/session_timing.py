"""One whole session in real time, on autopilot: its onset errors, drift and memory. Takes an hour.

xvfb-run -s "-screen 0 1024x768x24" python benchmarks/session_timing.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from schedules.task_file import load_task


def main() -> None:
    timing = load_task("continuous").timing
    with tempfile.TemporaryDirectory() as folder:
        command = ["run", "--participant", "timing", "--autopilot", "neig", "--seed", "1", "--data", folder]
        runner = subprocess.Popen([sys.executable, "-m", "neig", *command, *sys.argv[1:]])
        megabytes = []
        while runner.poll() is None:
            megabytes.append(psutil.Process(runner.pid).memory_info().rss / 1e6)
            time.sleep(10)
        log = pd.read_csv(next(Path(folder).glob("*_autopilot.csv"))).query("phase == 'main'")

    # Measured against an ideal grid from each block's first onset, so that a restarted grid would show.
    blocks = log.groupby("block")
    off_grid = log["onset"] - blocks["onset_planned"].transform("first") - blocks.cumcount() * timing.trial
    errors = {
        "onset": off_grid,
        "symbols shown": log["symbols_off"] - log["onset"] - timing.symbols,
        "press to reward": log["reward_on"] - log["press"] - timing.delay,
        "reward shown": log["reward_off"] - log["reward_on"] - timing.reward,
    }
    print(f"{len(log)} trials, {log['late_frames'].sum()} late frames")
    for name, seconds in errors.items():
        median, p99, worst = 1000 * seconds.abs().quantile([0.5, 0.99, 1])
        print(f"{name}: error median {median:.2f} ms, 99th percentile {p99:.2f} ms, worst {worst:.2f} ms")
    print(
        f"drift: {1000 * np.polyfit(blocks.cumcount(), off_grid, 1)[0] * blocks.size().max():.3f} ms a block"
    )
    tenth = max(1, len(megabytes) // 10)
    print(
        f"memory: {megabytes[tenth]:.0f} MB a tenth of the way in, {megabytes[-tenth]:.0f} MB at nine tenths"
    )


if __name__ == "__main__":
    main()
