"""The population's sampler against the same model in Stan, by effective samples per second of processor time.

It needs CmdStan, which conda-forge has, with CMDSTAN naming its folder:

    uv run --with cmdstanpy python benchmarks/against_stan.py lee2023.csv
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.fitting.cohort import Fitter
from analysis.fitting.population.convergence import sample_population
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import summarise
from analysis.fitting.workers import Workers
from analysis.models.selection import select_model

# nrl with two options, whose values stay opposite about the middle. Non-centred, as Stan's manual advises.
MODEL = """
data {
  int N; int T;
  array[N, T] real side; array[N, T] real gain; array[N, T] int first;
}
parameters { vector[4] mu; vector<lower=0>[4] sigma; matrix[4, N] z; }
model {
  mu ~ std_normal(); sigma ~ std_normal(); to_vector(z) ~ std_normal();
  for (n in 1:N) {
    vector[4] u = Phi(mu + sigma .* z[:, n]);
    real beta = 0.01 * pow(1e5, u[1]);
    real q; real last;
    vector[T] lead; vector[T] repeats;
    for (t in 1:T) {
      if (first[n, t]) { q = 0; last = 0; }
      lead[t] = side[n, t] * q;
      repeats[t] = side[n, t] * last;
      q += u[4] * (side[n, t] * gain[n, t] - q);
      last = side[n, t];
    }
    target += sum(log(u[2] / 2 + (1 - u[2]) * inv_logit(2 * beta * lead + (10 * u[3] - 5) * repeats)));
  }
}
generated quantities { vector[4] middle = Phi(mu); }
"""


def processor_time() -> float:
    return sum(os.times()[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--people", type=int, default=30)
    args = parser.parse_args()
    data = load_dataset([args.table], Hints(rewards="1:99"))
    cohort, nrl = dict(list(data.trials.items())[: args.people]), select_model(data.design, "nrl")
    scale, space, workers = data.design.rewards, nrl.learner.space, Workers(1)
    arguments = (nrl, cohort, Fitter(workers=workers).fit(cohort, [nrl]).table, workers)
    sample_population(*arguments, 0, Predictors.none(len(cohort)), max_rounds=100)  # compile

    start = processor_time()
    found = sample_population(*arguments, 1, Predictors.none(len(cohort)))
    ours, our_time = [own for q, own in found.summaries if q.kind == "median"], processor_time() - start

    trials = {
        "side": [1 - 2 * own.choices for own in cohort.values()],
        "gain": [(own.rewards - scale.mid) / scale.span for own in cohort.values()],
        "first": [np.diff(own.games, prepend=-1) for own in cohort.values()],
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "nrl.stan").write_text(MODEL)
        model, start = CmdStanModel(stan_file=file, stanc_options={"O1": True}), processor_time()
        sizes = {"N": len(cohort), "T": len(trials["side"][0])}
        fit = model.sample(
            sizes | {k: np.array(v) for k, v in trials.items()}, seed=1, inits=0.3, show_progress=False
        )
        their_time, draws = (
            processor_time() - start,
            space.from_unit(fit.stan_variable("middle"))[:, space.free],
        )
    theirs = list(summarise(dict(zip(space.free_names, draws.T.reshape(4, 4, -1), strict=True))).values())

    rates = []
    for name, summaries, seconds in (("neig", ours, our_time), ("Stan", theirs, their_time)):
        rates.append((least := min(own["ess"] for own in summaries)) / seconds)
        print(
            f"{name}: least ESS {least:.0f} in {seconds:.1f} s; medians",
            [round(own["median"], 3) for own in summaries],
        )
    print(f"Effective samples per second: {rates[0] / rates[1]:.1f}× Stan's")


if __name__ == "__main__":
    main()
