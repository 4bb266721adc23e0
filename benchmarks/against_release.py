"""This version's speed against that of release 0.2.0, on the same people. Needs an idle computer.

git worktree add ../neig-0.2 f78d94a
python benchmarks/against_release.py ../neig-0.2 PUBLIC_DATA [--only likelihood,search,…]

PUBLIC_DATA is the folder that docs/development.md describes. Lee's first 60 people served to tune the search.

Targets:
- The likelihood is 4 times as fast, or 2.5 times for a model that keeps a table over rewards.
- The search is 4 times as fast. On 160 trials it succeeds in 98% of fits, and in 90% for every model.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from versions import HERE, Versions

RELIABLE = 0.1  # nats from the best maximum that any search of either version found
CUSTOM_MODELS = (
    "tests/stored/format-1/asymmetric.py",
    "tests/stored/format-2/sticky.py",
    "docs/examples/adaptive_neig.py",
)
COMPILED = ("rl", "kalman", "neig", "frequency", "fitted_gaussian", "bimodal_memory", "hgf")


class Race(Versions):
    def __init__(
        self, release: Path, data: Path, scratch: Path, people: tuple[int, int], n_seeds: int
    ) -> None:
        super().__init__(release, scratch)
        self.data = data.resolve()
        self.lee = {"path": str(self.data / "lee2023.csv"), "rewards": "1:99", "people": people}
        self.n_seeds = n_seeds

    def probe(self, version: str, job: str, settings: dict, **variables: str) -> dict:
        script = HERE / "benchmarks" / "release_probe.py"
        return json.loads(self.run(version, script, job, json.dumps(settings), **variables).printed)

    def simulated(self, task: str, model: str, count: int) -> dict:
        return {"path": str(self.simulate(task, model, count)), "people": (0, count)}

    def likelihood(self) -> None:
        first = self.lee["people"][0]
        designs = {
            "160": self.lee | {"people": (first, first + 6)},
            "936": self.simulated("continuous", "neig", 2),
        }
        self._likelihoods(designs)

    def kinds(self) -> None:
        designs = {
            "three options": self.simulated("three-option", "neig", 1),
            "sets and offers": {
                "path": str(self.data / "bavard2023_limited.csv"),
                "rewards": "0:100",
                "people": (0, 2),
            },
            "--vary": self.simulated("volatility", "nrl", 1)
            | {"vary": dict.fromkeys(("beta", "learning_rate", "volatility"), "condition")},
        }
        self._likelihoods(designs)
        for name, settings in designs.items():
            self._searches(
                name, settings | {"models": ["rl_dual", "nrl", "kalman", "neig", "gaussian"]}, 3, 1
            )

    def search(self) -> None:
        self._searches("160 trials", self.lee, self.n_seeds, 1)

    def long(self) -> None:
        for model in ("neig", "nrl"):
            self._searches(f"936 trials of {model} players", self.simulated("continuous", model, 8), 2, 1)

    def custom(self) -> None:
        """A lab's models that branch with `if`, as the release has them: compiled anew, and then from the cache."""
        logs = self.simulated("continuous", "neig", 6)["path"]
        for model in (self.versions["release"] / name for name in CUSTOM_MODELS):
            model = model if model.exists() else HERE / model.relative_to(self.versions["release"])
            for version in self.versions:
                cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=self.scratch)}
                fit = ("-m", "neig", "fit", logs, "--models", model, "--out")
                runs = [
                    self.run(version, *fit, tempfile.mkdtemp(dir=self.scratch), **cache) for _ in range(2)
                ]
                first, second = (run.seconds for run in runs)
                print(
                    f"{model.name}, {version}: {first:.1f} s, then {second:.1f} s in {runs[1].megabytes:.0f} MB"
                )

    def compile(self) -> None:
        """Each model in a new process with an empty cache, so that what all models share is counted each time."""
        settings = self.simulated("continuous", "neig", 1)
        rows = {}
        for model in COMPILED:
            for version in self.versions:
                cache = tempfile.mkdtemp(dir=self.scratch)
                job = (
                    HERE / "benchmarks" / "release_probe.py",
                    "compiling",
                    json.dumps(settings | {"models": [model]}),
                )
                run = self.run(version, *job, NUMBA_CACHE_DIR=cache)
                rows[model, version] = {"seconds": json.loads(run.printed)[model], "MB": run.megabytes}
        print(pd.DataFrame(rows).T.unstack().round(1).to_string())

    def _likelihoods(self, designs: dict[str, dict]) -> None:
        columns = {}
        for name, settings in designs.items():
            old, new = (pd.Series(self.probe(version, "likelihood", settings)) for version in self.versions)
            columns |= {(name, "ns"): new, (name, "times as fast"): old / new}
        print(pd.DataFrame(columns).round(2).to_string())

    def _searches(self, title: str, settings: dict, n_seeds: int, n_release_seeds: int) -> None:
        old = self.probe("release", "searches", settings | {"seeds": list(range(n_release_seeds))})
        new = self.probe("now", "searches", settings | {"seeds": list(range(n_seeds))})
        rows = {}
        for model in new:
            found = {"now": np.array(new[model])} | (
                {"release": np.array(old[model])} if model in old else {}
            )
            best = np.hstack([own[..., 0] for own in found.values()]).max(axis=1, keepdims=True)
            rows[model] = {}
            for version, own in found.items():
                shortfall = best - own[..., 0]
                rows[model][version, "seconds"] = own[..., 1].mean()
                rows[model][version, "within"] = (shortfall <= RELIABLE).mean()
                rows[model][version, "worst"] = shortfall.max()
        table = pd.DataFrame(rows).T
        seconds, within = (table.xs(column, axis=1, level=1) for column in ("seconds", "within"))
        print(f"Searches, {title}:", table.round(3).to_string(), sep="\n")
        for version in self.versions:
            print(
                f"  {version}: {seconds[version].sum():.2f} s a person; {within[version].mean():.1%} within "
                f"{RELIABLE} nat, and {within[version].min():.1%} for the worst model"
            )
        print(f"  {seconds['release'].sum() / seconds['now'].sum():.2f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="likelihood,search,long,kinds,custom,compile")
    parser.add_argument("--people", default="120:150", help="of Lee's, by position")
    parser.add_argument("--seeds", type=int, default=4, help="searches of each person by this version")
    args = parser.parse_args()
    first, end = map(int, args.people.split(":"))
    with tempfile.TemporaryDirectory() as scratch:
        race = Race(args.release, args.data, Path(scratch), (first, end), args.seeds)
        for part in args.only.split(","):
            getattr(race, part)()


if __name__ == "__main__":
    main()
