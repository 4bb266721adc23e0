"""Random-effects Bayesian model selection, which allows people to differ in their model.

Each participant is taken to follow one model, drawn from a population whose model frequencies have a
Dirichlet prior. The posterior is sampled: variational Bayes is overconfident where models fit alike, and with
prior counts under 1 it hands everything to the smallest family.

References
----------
Stephan, Penny, Daunizeau, Moran and Friston (2009), Bayesian model selection for group studies, NeuroImage.
Penny et al. (2010), Comparing families of dynamic causal models, PLoS Computational Biology. The Gibbs sampler.
Rigoux, Stephan, Friston and Daunizeau (2014), Bayesian model selection for group studies - revisited, NeuroImage.
The protected exceedance probability.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln, logsumexp

from analysis.engine.compile import Function, compile_kernel
from neig_common.arrays import Floats, Ints

# A sweep costs in proportion to the participants, so a larger cohort gets fewer sweeps, within these limits.
_PARTICIPANT_SWEEPS = 600_000
_MIN_SWEEPS = 3_000
_MAX_SWEEPS = 40_000
_BURN_IN_DIVISOR = 10  # the first tenth of the sweeps is discarded

_MIN_SHARE = 1e-200  # a gamma draw with a small shape can underflow to 0
_MIN_RATIO = 1e-300  # keeps a logarithm finite


@dataclass(frozen=True)
class Frequencies:
    """The posterior over how common each model, or each family of models, is in the population.

    Attributes
    ----------
    names
        The models or the families, in the order of the arrays.
    expected
        The posterior mean of each one's frequency.
    exceedance
        The probability that each is the most frequent.
    omnibus_risk
        The probability that all are equally frequent.
    """

    names: list[str]
    expected: Floats
    exceedance: Floats
    omnibus_risk: float

    @property
    def protected(self) -> Floats:
        """The protected exceedance probabilities, which allow that all may be equally frequent."""
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.names)


def estimate_frequencies(log_evidence: Floats, labels: Sequence[str]) -> Frequencies:
    """Return the posterior over the frequencies of models, or of their families. The sampler's seed is fixed.

    Parameters
    ----------
    log_evidence
        In nats, with shape (participant, model).
    labels
        A label for each model. Those that share a label form a family. Each family has one prior count, divided
        among its members, so that a large family has no head start.
    """
    names = list(dict.fromkeys(labels))
    n_families = len(names)
    n_participants = len(log_evidence)
    if n_families == 1:
        return Frequencies(names, np.ones(1), np.ones(1), omnibus_risk=0.5)  # the risk stays at its prior
    membership = np.eye(n_families)[[names.index(label) for label in labels]]  # (model, family)
    prior_counts = membership @ (1 / membership.sum(axis=0))

    evidence = np.array(np.exp(log_evidence - log_evidence.max(axis=1, keepdims=True)), order="C")
    rng = np.random.default_rng(0)
    n_sweeps = int(np.clip(_PARTICIPANT_SWEEPS // n_participants, _MIN_SWEEPS, _MAX_SWEEPS))
    counts = np.zeros((n_sweeps, len(labels)), np.int64)
    _compiled_sampler()(evidence, prior_counts, rng, counts)

    # Given who follows which family, the families' frequencies are Dirichlet(alpha). It has a row for each sweep.
    alpha = 1 + counts[n_sweeps // _BURN_IN_DIVISOR :] @ membership
    expected = alpha.mean(axis=0) / (n_participants + n_families)
    most_frequent = rng.standard_gamma(alpha).argmax(axis=1)
    exceedance = np.bincount(most_frequent, minlength=n_families) / len(alpha)
    return Frequencies(names, expected, exceedance, _omnibus_risk(alpha, n_participants))


def _omnibus_risk(alpha: Floats, n_participants: int) -> float:
    """Return the probability that the families are equally frequent, from Dirichlet counts of shape (sweep, family).

    The Bayes factor is the Savage-Dickey ratio: the posterior density at equal frequencies, over the prior density
    there. That leaves the shares within each family free.
    """
    n_sweeps, n_families = alpha.shape
    log_ratios = (
        gammaln(n_participants + n_families)
        - gammaln(alpha).sum(axis=1)
        - n_participants * math.log(n_families)
        - gammaln(n_families)
    )
    odds = math.exp(logsumexp(log_ratios) - math.log(n_sweeps))
    return odds / (1 + odds)


@cache
def _compiled_sampler() -> Function:
    return compile_kernel(_sample_counts, {})


def _sample_counts(evidence: Floats, prior: Floats, rng: np.random.Generator, counts: Ints) -> None:
    """Sample who follows which model, by Gibbs sampling.

    Parameters
    ----------
    evidence
        Not its log, with shape (participant, model). Each row may have any scale.
    prior
        Each model's count in the Dirichlet prior.
    rng
        The source of all draws.
    counts
        Zeros of shape (sweep, model). Each row receives the number of people that its sweep gave to each model.
    """
    n_participants, n_models = evidence.shape
    shares = np.empty(n_models)  # the models' frequencies, not normalised
    totals = np.empty(n_participants)  # each person's evidence, summed over the models with those shares
    for sweep in range(len(counts)):
        for k in range(n_models):
            n_followers = counts[sweep - 1, k] if sweep else n_participants / n_models
            shares[k] = max(rng.standard_gamma(prior[k] + n_followers), _MIN_SHARE)
        for i in range(n_participants):
            totals[i] = 0.0
            for k in range(n_models):
                totals[i] += shares[k] * evidence[i, k]

        # Two models that fit alike would trade people only slowly. So each also redivides its share with another.
        for a in range(n_models):
            b = (a + 1 + int(rng.random() * (n_models - 1))) % n_models
            _redivide_shares(a, b, evidence, prior, rng, shares, totals)

        # Each person draws a model, in proportion to its share times its evidence.
        for i in range(n_participants):
            remaining = rng.random() * totals[i] - shares[0] * evidence[i, 0]
            k = 0
            while remaining > 0 and k < n_models - 1:
                k += 1
                remaining -= shares[k] * evidence[i, k]
            counts[sweep, k] += 1


def _redivide_shares(
    a: int, b: int, evidence: Floats, prior: Floats, rng: np.random.Generator, shares: Floats, totals: Floats
) -> None:
    """Take a Metropolis step that divides the joint share of models a and b anew. It updates `shares` and `totals`.

    The division is proposed from the prior, so it is accepted by the ratio of the likelihoods alone.
    """
    draw_a = max(rng.standard_gamma(prior[a]), _MIN_SHARE)
    draw_b = max(rng.standard_gamma(prior[b]), _MIN_SHARE)
    scale = (shares[a] + shares[b]) / (draw_a + draw_b)
    change_a = draw_a * scale - shares[a]
    change_b = draw_b * scale - shares[b]
    log_ratio = 0.0
    for i in range(len(totals)):
        change = change_a * evidence[i, a] + change_b * evidence[i, b]
        log_ratio += math.log(max(1 + change / totals[i], _MIN_RATIO))
    if math.log(rng.random()) < log_ratio:
        shares[a] = draw_a * scale
        shares[b] = draw_b * scale
        for i in range(len(totals)):
            totals[i] += change_a * evidence[i, a] + change_b * evidence[i, b]
