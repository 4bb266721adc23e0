"""Whole commands at their defaults, against release 0.2.0, once the kernels are compiled. Needs an idle computer.

git worktree add ../neig-0.2 f78d94a
python benchmarks/whole_commands.py ../neig-0.2 PUBLIC_DATA [--only long,lee,…]

PUBLIC_DATA is the folder that docs/development.md describes. All cases take about two hours, nearly all in 0.2.0.

The targets are 5 times the release's speed for `fit`, 10 times with a contrast, and 4 times for the other commands.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from versions import Versions

Command = tuple[object, ...]
Case = tuple[Command, Command]  # a small one that compiles the kernels, and the one that is timed
WIDE = ("beta=1:100", "lapse=0:0.4", "repetition=-1:2", "volatility=0.01:0.5", "observation_noise=1:40")


class Cases(Versions):
    def __init__(self, release: Path, data: Path, scratch: Path) -> None:
        super().__init__(release, scratch)
        self.data = data.resolve()

    def long(self) -> Case:
        return ("fit", self.simulate("continuous", "neig", 1)), (
            "fit",
            self.simulate("continuous", "neig", 25),
        )

    def wide(self) -> Case:
        players = self.simulate("continuous", "neig", 12, *(f"--range={text}" for text in WIDE))
        return ("fit", self.simulate("continuous", "neig", 1)), ("fit", players)

    def lee(self) -> Case:
        fit = ("fit", "--rewards", "1:99")
        return (*fit, self._people("lee2023.csv", slice(1))), (*fit, self.data / "lee2023.csv")

    def contrast(self) -> Case:
        fit = ("fit", "--rewards", "0:1", "--models", "rl,rl_dual")
        few, thirty = (self._people("lefebvre2017.csv", own) for own in (slice(5), slice(-30, None)))
        return (*fit, few), (*fit, thirty, "--contrast", "rate_up-rate_down", "--jobs", 1)

    def power(self) -> Case:
        return ("power", "--pool", 5, "--participants", 5, "--trials", 100), ("power",)

    def optimise(self) -> Case:
        return self.power()[0], ("optimise", "--models", "neig,nrl", "--seed", 1)

    def recover(self) -> Case:
        return ("fit", self.simulate("continuous", "neig", 1)), ("recover",)

    def time(self, name: str, versions: list[str]) -> None:
        commands = getattr(self, name)()
        runs = {}
        for version in versions:
            for command in commands:
                out = Path(tempfile.mkdtemp(dir=self.scratch)) / (
                    "task.yaml" if command[0] == "optimise" else "out"
                )
                run = runs[version] = self.run(version, "-m", "neig", *command, "--out", out)
            doubt = "; its chains did not converge" if "did not converge" in run.printed else ""
            print(
                f"{name}, {version}: {run.seconds:.1f} s, {run.processor_seconds:.1f} s of processor time, "
                f"{run.megabytes:.0f} MB{doubt}",
                flush=True,
            )
        if len(runs) == 2:
            print(f"{name}: {runs['release'].seconds / runs['now'].seconds:.2f} times as fast", flush=True)

    def _people(self, file: str, positions: slice) -> Path:
        table = pd.read_csv(self.data / file)
        path = Path(tempfile.mkdtemp(dir=self.scratch)) / file
        table[table["participant"].isin(table["participant"].unique()[positions])].to_csv(path, index=False)
        return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="long,wide,lee,contrast,power,optimise,recover")
    parser.add_argument("--versions", default="now,release")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cases = Cases(args.release, args.data, Path(scratch))
        for name in args.only.split(","):
            cases.time(name, args.versions.split(","))


if __name__ == "__main__":
    main()
