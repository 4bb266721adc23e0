"""The thesis's simulations with three options."""

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from analysis.behaviour.curves import PEOPLE, Curves, by_level
from analysis.comparison.statistics import mean_test
from analysis.data.trials import Trials
from analysis.models.candidate import Candidate
from analysis.models.selection import select_model, select_models
from analysis.studies.reproduction.common import Claim, ReproductionSettings, Result, percent
from analysis.studies.simulation import blank_cohort, task_design
from neig_common.arrays import Floats
from neig_common.seeds import generator
from schedules.files.task_file import load_task

_TUNED_MODELS = ("omniscient", "omniscient_full", "omniscient_ev", "neig", "neig_argmax", "nrl", "rl")


def best_against_expected_value(bench: ReproductionSettings) -> Result:
    """Figure 24: a worked example in which two rules of choice disagree.

    BEST picks the option that is likeliest to have the best distribution, and EV the one of highest expected value.
    """
    # The belief that each option (row) has each distribution (column), best first.
    beliefs = np.array([[0.3, 0.6, 0.1], [0.5, 0.1, 0.4], [0.2, 0.3, 0.5]])
    distribution_means = [50, 30, 5]
    expected_values = beliefs @ distribution_means
    chances_of_best = beliefs[:, 0]
    picks = f"EV picks option {expected_values.argmax() + 1}, BEST option {chances_of_best.argmax() + 1}"
    claims = [
        Claim(
            "24",
            "Expected values in the worked example",
            "33.5, 30, 21.5",
            ", ".join(f"{value:g}" for value in expected_values),
        ),
        Claim("24", "The BEST and EV rules", "disagree", picks),
    ]
    return Result("BEST against EV", claims)


def by_type_of_reversal(bench: ReproductionSettings) -> Result:
    """Figures 28 and 31: how fast NEIG players adapt after each type of reversal.

    The best option becomes the worst (type 1), becomes the middle one (type 2), or stays (type 3). The thesis's
    pseudo-code and its prose define exploitation differently, so both `neig` and `neig_argmax` play.
    """
    task = load_task("three-option")
    claims = []
    curves_by_model = {}
    for model in ("neig", "neig_argmax"):
        dataset = bench.as_dataset(bench.players(task, model), task)
        curves = Curves(dataset).of_people()
        curves_by_model[model] = curves
        # Each table has a row per player, and a column per trial since the reversal.
        by_type = {kind: by_level(curves, PEOPLE, f"adaptation, type {kind}") for kind in (1, 2, 3)}
        early = {kind: accuracy.loc[:, 2:10].mean(axis=1) for kind, accuracy in by_type.items()}
        type_1_lead = _describe_difference(100 * (early[1] - early[2]), "points")
        type_3_change = _describe_difference(100 * (early[3] - by_type[3].loc[:, 1]), "points")
        late = by_level(curves, PEOPLE, "adaptation").loc[:, 16:18].mean(axis=1)
        claims += [
            Claim(
                "28, 31", f"{model}: best choices on trials 2–10, type 1 minus type 2", "above 0", type_1_lead
            ),
            Claim("28, 31", f"{model}: after type 3, trials 2–10 minus trial 1", "no change", type_3_change),
            Claim("28, 31", f"{model}: best choices on trials 16–18", "60%", percent(late)),
        ]
    return Result("Three types of reversal", claims, {"28, 31": (curves_by_model,)})


def fitted_structures(bench: ReproductionSettings) -> Result:
    """Figures 29 and 30: how two hidden-state models fit NEIG players, against their `_full` and `_ev` variants."""
    task = load_task("three-option")
    bases = ("frequency", "fitted_gaussian")
    names = [base + ending for base in bases for ending in ("", "_full", "_ev")]
    cohort = {player.name: player.trials for player in bench.players(task)}
    fits = bench.fitter.fit(cohort, select_models(task_design(task), names).candidates).table
    log_likelihoods = fits.pivot(index="participant", columns="model", values="log_likelihood")
    claims = []
    for base in bases:
        for variant in (f"{base}_full", f"{base}_ev"):
            in_thesis = "above 0" if variant == "frequency_ev" else "about 0"
            claims.append(
                Claim(
                    "29, 30",
                    f"LLH on NEIG players: {base} minus {variant}",
                    f"{in_thesis} (people)",
                    _describe_difference(log_likelihoods[base] - log_likelihoods[variant], "nats"),
                )
            )
    return Result("Two distributions or three", claims)


def tuned_for_reward(bench: ReproductionSettings) -> Result:
    """Figure 33: what each model earns when its parameters are tuned for reward.

    The models are tuned on `bench.n_players` schedules, and scored on twice as many others.
    """
    task = load_task("three-option")
    design = task_design(task)
    schedules = list(blank_cohort(task, 3 * bench.n_players, bench.seed).trials.values())
    practice = schedules[: bench.n_players]
    test = schedules[bench.n_players :]
    # The thesis lists no repetition bias, and a player who seeks reward has no use for lapses.
    candidates = [select_model(design, name, {"lapse": 0, "repetition": 0}) for name in _TUNED_MODELS]
    jobs = [(candidate, practice, bench.seed) for candidate in candidates]
    vectors = bench.fitter.workers.map(_tune, jobs, "Tuning for reward")

    earnings_by_model = {}
    parameters_by_model = {}
    for candidate, vector in zip(candidates, vectors, strict=True):
        earnings_by_model[candidate.name] = _earnings(candidate, vector, test, bench.seed)
        parameters_by_model[candidate.name] = candidate.learner.space.named(vector)
    earnings = pd.DataFrame(earnings_by_model)

    means = earnings.mean()
    table = pd.DataFrame(
        {"model": model, "reward": means[model], "standard_error": earnings[model].sem(), **parameters}
        for model, parameters in parameters_by_model.items()
    )
    return Result(
        "Tuned for reward",
        _tuning_claims(earnings, parameters_by_model),
        {"33": (table.drop(columns=["lapse", "repetition"]), len(practice), len(test))},
    )


def _tuning_claims(earnings: pd.DataFrame, parameters_by_model: dict[str, dict[str, float]]) -> list[Claim]:
    """The claims of figure 33. `earnings` has a row per schedule and a column per model."""
    means = earnings.mean()
    ranking = " > ".join(f"{model} {mean:.1f}" for model, mean in means.sort_values(ascending=False).items())
    best_over_ev = _describe_difference(earnings["omniscient_full"] - earnings["omniscient_ev"], "points")
    neig_over_nrl = _describe_difference(earnings["neig"] - earnings["nrl"], "points")
    gap_closed = (means["neig"] - means["rl"]) / (means["omniscient"] - means["rl"])
    volatilities = ", ".join(
        f"{model} {parameters['volatility']:.2f}"
        for model, parameters in parameters_by_model.items()
        if "volatility" in parameters
    )
    return [
        Claim(
            "33",
            "Mean reward, tuned for it",
            "omniscient BEST (2 or 3 distributions) > EV > NEIG ≈ NRL > RL",
            ranking,
        ),
        Claim("33", "Omniscient: BEST minus EV", "above 0", best_over_ev),
        Claim("33", "NEIG minus NRL", "about 0", neig_over_nrl),
        Claim("33", "Share of the gap from RL to omniscient that NEIG closes", "57%", f"{gap_closed:.0%}"),
        Claim("text", "Volatility of the models that earn most", "0.3 to 0.4", volatilities),
    ]


def _tune(candidate: Candidate, schedules: list[Trials], seed: int) -> Floats:
    """Search for the parameter vector with which a model earns most on these schedules."""
    space = candidate.learner.space

    def loss(unit_point: Floats) -> float:
        return float(-_earnings(candidate, space.from_unit(unit_point), schedules, seed).mean())

    # Earnings are a step function of the parameters, so there is no gradient to polish with.
    optimum = differential_evolution(
        loss,
        bounds=[(0, 1)] * len(space.free),
        popsize=12,
        maxiter=30,
        tol=0,
        polish=False,
        rng=generator(seed, candidate.name),
    )
    return space.from_unit(optimum.x)


def _earnings(candidate: Candidate, vector: Floats, schedules: list[Trials], seed: int) -> Floats:
    """The mean reward per trial that a model earns on each schedule.

    Every vector gets the same random numbers, so that the parameters alone make the difference.
    """
    rng = generator(seed, "dice")
    return np.array([candidate.learner.play(vector, schedule, rng).rewards.mean() for schedule in schedules])


def _describe_difference(differences: pd.Series, unit: str) -> str:
    """Format the mean of paired differences with its 95% interval."""
    test = mean_test(differences)
    return f"{test.mean:+.2f} {unit} (95%: {test.low:+.2f} to {test.high:+.2f})"
