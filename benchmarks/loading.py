"""The cost of reading trials, against pandas and with size. Needs an idle computer, and Linux for the memory.

python benchmarks/loading.py

For the times of a release, put its checkout on PYTHONPATH.

Targets:
- Loading takes at most 8 times as long as `pandas.read_csv`, and a million rows take under 1 GB.
- A thousand files take at most 11 times as long as a hundred.
- `neig.score` takes a third as long as in release 0.2.0.
"""

import contextlib
import io
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import race

import neig


def plain_table(n_people: int, n_trials: int) -> pd.DataFrame:
    rng, n = np.random.default_rng(0), n_people * n_trials
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{k}" for k in range(n_people)], n_trials),
            "trial": np.tile(np.arange(1, n_trials + 1), n_people),
            "choice": rng.choice(["A", "B"], n),
            "reward": rng.integers(1, 100, n),
            "best": rng.choice(["A", "B"], n),
            "rt": rng.uniform(0.2, 1.2, n).round(3),
        }
    )


def load(path: Path) -> pd.DataFrame:
    with contextlib.redirect_stderr(io.StringIO()):
        return neig.load(path, rewards=(1, 99))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        half, million, few, many = (Path(name) / own for own in ("half.csv", "million.csv", "few", "many"))
        plain_table(1_000, 1_000).to_csv(million, index=False)
        script = f"import neig; neig.load({str(million)!r}, rewards=(1, 99))"
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
        print(
            f"A million rows: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3:.0f} MB at most"
        )

        plain_table(500, 1_000).to_csv(half, index=False)
        theirs, ours = race(lambda: pd.read_csv(half), lambda: load(half), rounds=9)
        print(f"500,000 rows: {ours:.2f} s, {ours / theirs:.1f}× pandas.read_csv")

        # The choices are asked about each column that has no role.
        table = plain_table(500, 1_000)
        table["accuracy"] = (table["choice"] == table["best"]).astype(int)
        table["block"] = table["trial"] // 100
        table["hand"] = np.random.default_rng(1).choice(["l", "r"], len(table))
        table.to_csv(half, index=False)
        theirs, ours = race(lambda: pd.read_csv(half), lambda: load(half), rounds=9)
        print(f"With three more columns: {ours:.2f} s, {ours / theirs:.1f}× pandas.read_csv")

        for folder, count in ((few, 100), (many, 1_000)):
            folder.mkdir()
            for person, own in plain_table(count, 160).groupby("participant"):
                own.to_csv(folder / f"{person}.csv", index=False)
        hundred, thousand = race(lambda: load(few), lambda: load(many), rounds=1)
        print(f"A thousand files: {thousand:.1f} s, {thousand / hundred:.1f}× a hundred")

    trials, truth = neig.simulate("continuous", "neig", 25)
    again, first = race(
        lambda: neig.score(trials, truth), lambda: neig.score(trials.copy(), truth), rounds=30
    )
    print(
        f"neig.score of 25 × 936: {first * 1e3:.1f} ms at first, {again * 1e3:.1f} ms on the same table again"
    )


if __name__ == "__main__":
    main()
