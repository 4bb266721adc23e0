"""The population's chains against Hamiltonian Monte Carlo, by effective samples a second of processor time.

The model is `nrl`, and the measure is the least bulk ESS of the population's means. The peers get a plain normal
population, which is easier than ours, and their default four chains of 1,000 + 1,000 draws.

With `stan-diffusion` the model is `rl` with a diffusion. Stan then makes two shorter chains from the
separate estimates, and its warm-up is not counted. Ours is.

    uv run --with numpyro python benchmarks/against_samplers.py lee2023.csv numpyro
    uv run --with cmdstanpy python benchmarks/against_samplers.py lee2023.csv stan
    uv run --with cmdstanpy python benchmarks/against_samplers.py lee2023.csv stan-diffusion

Stan needs CmdStan, which conda-forge has, with CMDSTAN naming its folder.

The targets are 20 times NumPyro's speed, and 30 times Stan's with a diffusion.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import arviz
import numpy as np
import pandas as pd
from scipy.special import ndtr

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.data.trials import Trials
from analysis.fitting.cohort import Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.population.convergence import sample_population
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from analysis.models.responding import Responding
from analysis.models.selection import select_for
from neig_common.arrays import Floats

N_SEEDS = 5  # of our chains, which stop as soon as they converge
Columns = dict[str, Floats]  # each has shape (person, trial)
Run = tuple[
    Floats, float
]  # the means' draws on the probit scale, of shape (chain, draw, parameter); and the seconds

# nrl with two options, whose values stay opposite about the middle. Non-centred, as Stan's manual advises.
STAN_MODEL = """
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
"""

# rl from 0, with the parameters in our order: beta, lapse, repetition, threshold, nondecision, learning_rate.
# With Stan's own wiener_lpdf the chains fail to start on these people. So it gets the same short series as ours.
STAN_DIFFUSION = """
functions {
  real log_density(real d, real s) {
    int is_early = s < 1 / (2 * pi());
    real q = exp(is_early ? -1 / s : -4 * square(pi()) * s);
    real rest = is_early ? -0.125 / s - 1.5 * log(s) - 0.5 * log(8 * pi()) : log(pi()) - 0.5 * square(pi()) * s;
    return 0.5 * d * (1 - d * s) + rest + log1m(q * (3 - 5 * square(q)));
  }
}
data {
  int N; int T; real span;
  array[N, T] int choice; array[N, T] real reward; array[N, T] real rt; array[N, T] int first;
}
parameters { vector[6] mu; vector<lower=0>[6] sigma; matrix[6, N] x; }
model {
  mu ~ std_normal(); sigma ~ lognormal(log(0.25), 0.8);
  for (n in 1:N) {
    x[:, n] ~ normal(mu, sigma);
    vector[6] u = Phi(x[:, n]);
    real beta = 0.01 * pow(1e5, u[1]) / span;
    real repetition = 10 * u[3] - 5;
    real per_second = inv_square(0.2 * pow(30, u[4]));
    real nondecision = 1.5 * u[5];
    real log_lapse = log(u[2]); real log_decides = log1m(u[2]) + log(per_second);
    array[2] real q; int last;
    for (t in 1:T) {
      int k = choice[n, t];
      if (first[n, t]) { q = {0.0, 0.0}; last = 0; }
      real as_lapse = log_lapse - (log(2) + 2 * log1p(rt[n, t]));
      if (rt[n, t] > nondecision) {
        real lead = beta * (q[k] - q[3 - k]) + repetition * ((last == k) - (last == 3 - k));
        target += log_sum_exp(as_lapse, log_decides + log_density(lead, (rt[n, t] - nondecision) * per_second));
      } else {
        target += as_lapse;
      }
      q[k] += u[6] * (reward[n, t] - q[k]);
      last = k;
    }
  }
}
"""


def processor_time() -> float:
    return sum(os.times()[:4])


def ours(model: Candidate, cohort: Mapping[str, Trials], fits: pd.DataFrame) -> list[Run]:
    space = model.learner.space
    arguments = (model, cohort, fits, Workers(1))
    sample_population(*arguments, 0, Predictors.none(len(cohort)), max_rounds=100)  # compile
    runs = []
    for seed in range(1, 1 + N_SEEDS):
        start = processor_time()
        found = sample_population(*arguments, seed, Predictors.none(len(cohort)))
        seconds = processor_time() - start
        medians = [q.draws for q, _ in found.summaries if q.kind == "median"]
        vectors = np.tile(space.defaults, (*medians[0].shape, 1))
        vectors[..., space.free] = np.stack(medians, axis=-1)
        runs.append((space.to_probit(vectors), seconds))
    return runs


def stan(columns: Columns) -> Run:
    """Compiling is not counted."""
    from cmdstanpy import CmdStanModel

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "nrl.stan"
        file.write_text(STAN_MODEL)
        model = CmdStanModel(stan_file=file, stanc_options={"O1": True})
        sizes = dict(zip("NT", columns["side"].shape, strict=True))
        start = processor_time()
        fit = model.sample(sizes | columns, seed=1, inits=0.3, show_progress=False)
        return fit.stan_variable("mu").reshape(4, -1, 4), processor_time() - start


def stan_diffusion(columns: Columns, span: float, estimates: Floats) -> Run:
    """Centred, since times pin most of a person's parameters down. `estimates` are on the probit scale."""
    from cmdstanpy import CmdStanModel

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rl.stan"
        file.write_text(STAN_DIFFUSION)
        model = CmdStanModel(stan_file=file, stanc_options={"O1": True})
        data = dict(zip("NT", columns["rt"].shape, strict=True)) | columns | {"span": span}
        centre = np.median(estimates, axis=0)
        people = centre + 0.7 * (estimates - centre)
        inits = {"mu": centre, "sigma": people.std(axis=0), "x": people.T}
        fit = model.sample(
            data,
            chains=2,
            seed=1,
            inits=inits,
            iter_warmup=300,
            iter_sampling=500,
            output_dir=folder,
            show_progress=False,
        )
        print(
            f"{fit.divergences.sum()} divergences, {fit.method_variables()['n_leapfrog__'].mean():.0f} steps a draw"
        )
        means = fit.stan_variable("mu").reshape(2, -1, 6)
        logs = "".join(path.read_text() for path in Path(folder).glob("*.csv"))
        return means, sum(map(float, re.findall(r"([\d.]+) seconds \(Sampling\)", logs)))


def numpyro(columns: Columns) -> Run:
    """Tracing is counted, since every run pays for it."""
    import jax
    import numpyro
    from numpyro import distributions, infer

    numpyro.enable_x64()
    n_games = int(columns["first"].sum())  # all are equally long, so they can run side by side
    side, gain = (columns[name].reshape(n_games, -1).T for name in ("side", "gain"))
    repeats = side * np.pad(side[:-1], [(1, 0), (0, 0)])
    n_people = len(columns["side"])

    def model() -> None:
        mu = numpyro.sample("mu", distributions.Normal(np.zeros(4)))
        sigma = numpyro.sample("sigma", distributions.HalfNormal(np.ones(4)))
        z = numpyro.sample("z", distributions.Normal(np.zeros((n_people, 4))))
        u = jax.scipy.special.ndtr(mu + sigma * z).repeat(n_games // n_people, axis=0).T

        def learn(value: jax.Array, target: jax.Array) -> tuple[jax.Array, jax.Array]:
            return value + u[3] * (target - value), value

        _, values = jax.lax.scan(learn, np.zeros(n_games), side * gain)
        log_odds = 0.02 * 1e5 ** u[0] * side * values + (10 * u[2] - 5) * repeats
        numpyro.factor("choices", jax.numpy.log(u[1] / 2 + (1 - u[1]) * jax.nn.sigmoid(log_odds)).sum())

    start = processor_time()
    nuts = infer.NUTS(model, init_strategy=infer.init_to_uniform(radius=0.3))
    chains = infer.MCMC(
        nuts, num_warmup=1000, num_samples=1000, num_chains=4, chain_method="sequential", progress_bar=False
    )
    chains.run(jax.random.PRNGKey(1))
    return np.asarray(chains.get_samples(group_by_chain=True)["mu"]), processor_time() - start


def speed(name: str, runs: list[Run]) -> float:
    sizes = [min(arviz.ess(own) for own in np.moveaxis(draws, -1, 0)) for draws, _ in runs]
    seconds = [seconds for _, seconds in runs]
    middles = ndtr(np.median(runs[0][0], axis=(0, 1))).round(3)
    print(
        f"{name}: ESS {np.round(sizes)} in {np.round(seconds, 1)} s; medians as shares of the range {middles}"
    )
    return float(sum(sizes) / sum(seconds))


def main() -> None:
    peers = {"numpyro": numpyro, "stan": stan}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("peer", choices=[*peers, "stan-diffusion"])
    parser.add_argument("--people", type=int, default=30)
    args = parser.parse_args()
    is_timed = args.peer == "stan-diffusion"
    data, selection = select_for(
        load_dataset([args.table], Hints(rewards="1:99")),
        ["rl" if is_timed else "nrl"],
        responding=Responding("diffusion" if is_timed else None),
    )
    model, scale = selection.only(), data.design.rewards
    cohort = dict(list(data.trials.items())[: args.people])
    fits = Fitter(workers=Workers(1)).fit(cohort, [model]).table
    choices, rewards = (
        np.array([getattr(own, name) for own in cohort.values()]) for name in ("choices", "rewards")
    )
    columns = {"first": np.array([np.diff(trials.games, prepend=-1) for trials in cohort.values()])}
    if is_timed:
        columns |= {
            "choice": choices + 1,
            "reward": rewards,
            "rt": np.array([own.times for own in cohort.values()]),
        }
        estimates = model.learner.space.to_probit(
            np.array(list(vectors_by_participant(fits, model).values())), margin=0.02
        )
        peer = partial(stan_diffusion, span=scale.span, estimates=estimates)
    else:
        columns |= {"side": 1 - 2 * choices, "gain": (rewards - scale.mid) / scale.span}
        peer = peers[args.peer]
    our_speed = speed("neig", ours(model, cohort, fits))
    their_speed = speed(args.peer, [peer(columns)])
    print(
        f"{our_speed:.0f} effective samples a second against {their_speed:.1f}: {our_speed / their_speed:.1f}×"
    )


if __name__ == "__main__":
    main()
