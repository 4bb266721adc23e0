"""Rank every default model on each public data set, for docs/rankings.md and the README's figure.

The evidence needs the separate fits only as starting points, so they get one round of the search.

    python benchmarks/public_data.py FOLDER --out rankings
    python benchmarks/public_data.py FOLDER --out with_times --response diffusion --only lee2023,hertz2018
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import neig
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.fitting.cohort import Fitter
from analysis.fitting.fit import FitSettings
from analysis.fitting.workers import Workers
from analysis.models.responding import Responding
from analysis.models.selection import select_for, select_models
from analysis.pipeline import Results
from analysis.report.sections.comparison import ranking_figure

REWARDS = {
    "lee2023": (1, 99),
    "hertz2018": (0, 100),
    "markovic2019": (0, 1),
    "lefebvre2017": (0, 1),
    "bavard2023_forced": (0, 100),
    "bavard2023_limited": (0, 100),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="finished fits are kept here")
    parser.add_argument("--only", default=",".join(REWARDS))
    parser.add_argument("--response")
    parser.add_argument("--jobs", type=int)
    args, columns = parser.parse_args(), {}
    for name in args.only.split(","):
        dataset = load_dataset([args.folder / f"{name}.csv"], Hints(rewards=REWARDS[name]))
        # On three options, the forms that track every rank would take longer than all the rest.
        models = [
            own.name
            for own in select_models(dataset.design).candidates
            if not own.name.endswith(("_full", "_ev"))
        ]
        results = Results(
            *select_for(dataset, models, responding=Responding(args.response)),
            Fitter(FitSettings(thorough=False), Workers(args.jobs), args.out / name),
        )
        fits = results.fits
        fits.to_csv(args.out / f"{name}.csv", index=False)
        found = neig.compare(fits)
        gaps = found.ranking.set_index("model")["delta_evidence"]
        baseline = results.learning.lead.mean if results.learning.lead else None
        columns[name] = {"Players who ignore the rewards": "" if baseline is None else f"{baseline:.1f}"} | {
            m: f"{gap:.1f}" if m in found.beaten else f"**{gap:.1f}**" for m, gap in gaps.items()
        }
        errors = fits.groupby("model")["log_evidence_error"].agg(np.linalg.norm) / len(dataset.participants)
        print(
            name,
            f"errors a person up to {errors.max():.2f}",
            f"k > .7 in {(fits['pareto_k'] > 0.7).mean():.1%}",
        )
        print(*results.finding, sep="\n", flush=True)
        ranking_figure(found, baseline).savefig(args.out / f"{name}.png", dpi=110)
    for model, cells in pd.DataFrame(columns).fillna("").iterrows():
        print(f"| `{model}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
