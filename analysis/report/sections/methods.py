"""A paragraph to start a paper's methods from."""

from collections import defaultdict
from collections.abc import Mapping

from analysis.comparison.finding import join_names
from analysis.comparison.verdict import STRONG
from analysis.data.option_columns import OPTION, SIDE
from analysis.data.readers.summary import describe_trials
from analysis.engine.model import no_learning
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.convergence import MAX_R_HAT, MIN_ESS, N_CHAINS
from analysis.fitting.population.evidence.cross_validation import N_FOLDS
from analysis.fitting.population.model import LOG_SD_SPREAD, OUTLIER_PROBABILITY, TYPICAL_SD
from analysis.models.custom.loading import PickledModel
from analysis.pipeline import Results
from analysis.report.document import Section
from schedules.files.log_format import software_versions

_POPULATION_TEXT = (
    f"In the population, each person was with probability {1 - OUTLIER_PROBABILITY:g} "
    "normal on the probit of each parameter's "
    "range, and otherwise uniform over the ranges. Means and slopes had N(0, 1) priors, and SDs a log-normal one "
    f"(median {TYPICAL_SD}, log SD {LOG_SD_SPREAD})."
)
_SOURCES_TEXT = (
    "The models follow G. Sulem (2017), An ordinal generative model of Bayesian inference for "
    "human decision-making in continuous reward environments, PhD thesis, Université Pierre et Marie Curie; "
    "Mathys et al. (2011); and the papers that their descriptions name."
)


def methods_section(results: Results) -> Section:
    """Build the section that says how this analysis was done, with the software's versions and the sources."""
    scale = results.dataset.design.rewards
    sentences = [
        _fitting_sentence(results),
        f"The trials had {describe_trials(results.included)}.",
        f"Rewards ran from {scale.min:g} to {scale.max:g}, on a grid of step {scale.step:g}.",
        *_model_sentences(results),
        *_parameter_sentences(results),
        *_unchosen_reward_sentences(results),
        *_bias_sentences(results),
        *_prior_sentences(results),
        _scoring_sentence(results),
        *_exclusion_sentences(results),
        *_comparison_sentences(results),
        *_hierarchy_sentences(results),
        f"The seed was {results.fitter.settings.seed}.",
    ]
    versions = ", ".join(f"{name} {version}" for name, version in software_versions("numba", "scipy").items())
    return Section("Methods", [" ".join(sentences), f"Software: {versions}.", _SOURCES_TEXT])


def _fitting_sentence(results: Results) -> str:
    """Which models were fitted, what was maximised, and by which algorithm."""
    has_priors = any(candidate.free_priors for candidate in results.candidates.values())
    aim = "maximising the posterior" if has_priors else "maximum likelihood"
    settings = results.fitter.settings
    if settings.method == "search":
        algorithm = (
            "many quasi-Newton ascents from random starts or, where the likelihood jumps, restarted "
            "differential evolution"
        )
    else:
        algorithm = (
            f"three slice-sampling chains of {settings.samples:,} samples from random starts, under a prior flat on "
            "the scale searched, followed by gradient ascent (the first tenth of each chain is left out of summaries)"
        )
    models = join_names(list(results.candidates))
    return f"We fitted {models} to each {results.dataset.noun} by {aim}, using {algorithm}."


def _model_sentences(results: Results) -> list[str]:
    """The description of each response that was used, and which models are variants of others."""
    responses = [candidate.learner.response.description for candidate in results.candidates.values()]
    sentences = list(dict.fromkeys(responses))
    for name, candidate in results.candidates.items():
        if candidate.learner.name != name:
            sentences.append(f"{name} is a variant of {candidate.learner.name}.")
    return sentences


def _parameter_sentences(results: Results) -> list[str]:
    """Which parameters were fixed, and which took a value for each level of a column, in which models."""
    # Each maps a statement to the models of which it is true.
    fixed = defaultdict(list)
    varied = defaultdict(list)
    for model, candidate in results.candidates.items():
        space = candidate.learner.space
        for parameter in space.parameters:
            if parameter.fixed is not None and not parameter.absent:
                fixed[f"{parameter.name} = {parameter.fixed:g}"].append(model)
        for name, column in space.varied.items():
            varied[f"{name} took a value for each level of {column}"].append(model)
    sentences = [f"These were fixed: {_list_with_models(fixed)}."] if fixed else []
    sentences += [f"In {join_names(models)}, {statement}." for statement, models in varied.items()]
    return sentences


def _unchosen_reward_sentences(results: Results) -> list[str]:
    """If the task showed the rewards of unchosen options, a sentence that names any models that ignored them."""
    ignoring = []
    for name, candidate in results.candidates.items():
        may_ignore = isinstance(candidate.model, PickledModel) or candidate.learner.name == "wsls"
        if may_ignore and candidate.learner.model.observe is no_learning:
            ignoring.append(name)
    if ignoring and results.dataset.design.shows_unchosen:
        return [f"Unchosen rewards were ignored by {join_names(ignoring)}."]
    return []


def _bias_sentences(results: Results) -> list[str]:
    """A sentence for each bias, on what its parameter adds to the options' utilities."""
    sentences = []
    for bias in results.dataset.design.biases:
        if bias.name == SIDE:
            term = "for the option on the left"
        elif bias.name.startswith(OPTION):
            term = f"for the option {bias.name.removeprefix(OPTION)}"
        else:
            term = f"times each option's {bias.name} over {bias.divisor:g}"
        sentences.append(f"Utilities gained {bias.parameter} {term}.")
    return sentences


def _prior_sentences(results: Results) -> list[str]:
    """One sentence that lists the priors of the separate fits; none if there were no priors."""
    by_prior = defaultdict(list)
    for name, candidate in results.candidates.items():
        for parameter, prior in candidate.free_priors.items():
            by_prior[f"{prior.text} on {parameter}"].append(name)
    if not by_prior:
        return []
    return [f"The separate fits had these priors, which no population used: {_list_with_models(by_prior)}."]


def _list_with_models(models_by_statement: Mapping[str, list[str]]) -> str:
    """List statements with the models of which each is true, as in "lapse = 0 in rl and nrl; beta = 5 in rl"."""
    return "; ".join(
        f"{statement} in {join_names(models)}" for statement, models in models_by_statement.items()
    )


def _scoring_sentence(results: Results) -> str:
    """Which trials entered the likelihood, and how misses did."""
    deadline = results.dataset.design.deadline
    if not results.dataset.is_timed:
        return "Training was left out, and missed or forced trials added no likelihood."
    miss = f"scored as the chance of no answer within {deadline:g} s" if deadline else "not scored"
    return f"Training was left out, and forced trials added no likelihood. No time was cut, and a miss was {miss}."


def _exclusion_sentences(results: Results) -> list[str]:
    """One sentence on how participants were excluded, and how many; none if nobody was."""
    if not results.excluded:
        return []
    reasons = " or ".join(dict.fromkeys(results.excluded.values()))
    return [f"Participants were excluded {reasons} ({len(results.excluded)} in all)."]


def _comparison_sentences(results: Results) -> list[str]:
    """How the models were ranked, and what it took for a rival to count as beaten."""
    comparison = results.comparison
    bic_margin = 2 * STRONG  # a nat is worth two points of BIC
    if comparison.n_participants < MIN_GROUP:
        return [
            f"A rival counted as beaten if every participant's BIC was over {bic_margin:g} points against it."
        ]
    test = "a paired t-test gave p < .05, with Holm's correction for every pair of the models not yet beaten"
    selection = (
        "Random-effects Bayesian model selection was sampled, with one prior count for each model or family"
    )
    if comparison.criterion == "bic":
        beaten = f"A rival counted as beaten if the summed BIC was over {bic_margin:g} points against it and {test}."
        return [beaten, f"{selection}, and −BIC/2 as the log evidence."]
    n_folds = min(N_FOLDS, comparison.n_participants)
    ranked = (
        "Models were ranked by held-out population evidence: each person's likelihood, averaged by "
        f"importance sampling over a population that was estimated without them ({n_folds} folds)."
    )
    beaten = (
        f"A rival counted as beaten if the summed log evidence was over {STRONG:g} nats against it, "
        f"beyond two Monte Carlo standard errors, and {test}."
    )
    return [
        ranked,
        _POPULATION_TEXT,
        _learning_text(results),
        beaten,
        f"{selection}, leaving out any model that gained nothing on one that it contains.",
    ]


def _learning_text(results: Results) -> str:
    """How it was tested that the people learned at all."""
    text = (
        "Learning was taken as shown if the best model beat players who ignore the rewards by BIC, or else if its "
        "evidence beat both that of a population of such players and its own with the rewards shuffled."
    )
    if results.dataset.is_timed or results.dataset.design.biases:
        text += " That test was of the choices alone, with no bias."
        if isinstance(results.candidates[results.comparison.winner].response, str):
            text += " As fitted, the model also had to beat random."
    return text


def _hierarchy_sentences(results: Results) -> list[str]:
    """The hierarchical model, and how long its chains ran; nothing if there was no hierarchical fit."""
    if results.hierarchy is None:
        return []
    sentences = []
    if results.comparison.criterion != "evidence":  # or else the comparison has described the population
        sentences.append(_POPULATION_TEXT)
    covariates = ""
    if results.plan.covariates:
        covariates = f", whose means depended linearly on {join_names(list(results.plan.covariates))}"
    exceptions = ""
    if results.hierarchy.unconverged:
        exceptions = (
            f", except for {join_names(results.hierarchy.unconverged)}, where they stopped short of that"
        )
    sentences += [
        f"Hierarchical estimates came from such a population{covariates}, with a flat prior on any correlations.",
        f"{N_CHAINS} ensemble Markov chains ran until R-hat was under {MAX_R_HAT} and the "
        f"bulk and tail effective sample sizes over {MIN_ESS}{exceptions}.",
    ]
    return sentences
