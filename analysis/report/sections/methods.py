"""A paragraph to start a paper's methods from."""

from analysis.comparison.finding import join
from analysis.comparison.verdict import MIN_GROUP, STRONG_BIC
from analysis.fitting.hierarchical import N_CHAINS, N_ROUNDS
from analysis.inquiry import Inquiry
from analysis.report.document import Section
from schedules.log_format import software_versions


def methods_section(inquiry: Inquiry) -> Section:
    settings, design, scale = inquiry.fitter.settings, inquiry.dataset.design, inquiry.dataset.design.rewards
    search = (
        "differential evolution over the learner's parameters, with Newton steps for the choice rule, in at least "
        "four independent runs"
        if settings.method == "search"
        else f"three slice-sampling chains of {settings.samples:,} samples from random starts, under a prior flat on "
        "the scale searched, followed by gradient ascent (the first tenth of each chain is left out of summaries)"
    )
    changed = [
        f"{name}.{parameter} {'free' if value is None else f'= {value:g}'}"
        for name, candidate in inquiry.candidates.items()
        for parameter, value in candidate.overrides
    ]
    sentences = [
        f"We fitted {join(list(inquiry.candidates))} to each participant by maximum likelihood, using {search}.",
        f"There were {design.n_options} options, and rewards from {scale.min:g} to {scale.max:g} on a "
        f"grid of step {scale.step:g}.",
        "All models share a softmax choice rule with a lapse rate and a bias to repeat the last choice.",
        f"Settings changed from the defaults: {'; '.join(changed)}." if changed else "",
        "Training was left out, learning restarted with each session, and missed trials added no likelihood.",
        f"Participants were excluded {' or '.join(dict.fromkeys(inquiry.excluded.values()))} "
        f"({len(inquiry.excluded)} in all)."
        if inquiry.excluded
        else "",
        f"A rival counted as beaten if the summed BIC was over {STRONG_BIC:g} points against it and a Holm-corrected "
        "paired t-test gave p < .05. Random-effects Bayesian model selection took −BIC/2 as the log evidence, with "
        "one prior count for each model or family."
        if inquiry.comparison.n_participants >= MIN_GROUP
        else f"A rival counted as beaten if every participant's BIC was over {STRONG_BIC:g} points against it.",
        f"Hierarchical estimates came from {N_CHAINS} Metropolis-within-Gibbs chains of {N_ROUNDS:,} rounds after "
        "warm-up, with normal populations on the probit of each parameter's range."
        if inquiry.plan.hierarchical
        else "",
        f"The seed was {settings.seed}.",
    ]
    versions = ", ".join(f"{name} {version}" for name, version in software_versions("numba", "scipy").items())
    sources = (
        "The models follow G. Sulem (2017), An ordinal generative model of Bayesian inference for "
        "human decision-making in continuous reward environments, PhD thesis, Université Pierre et Marie Curie; "
        "and Mathys et al. (2011)."
    )
    return Section("Methods", [" ".join(filter(None, sentences)), f"Software: {versions}.", sources])
