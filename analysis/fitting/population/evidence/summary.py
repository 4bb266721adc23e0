"""What one run's draws say of each person's parameters, and of how well choices can pin those down."""

import numpy as np

from analysis.fitting.population.evidence.cross_validation import EvidenceRun
from analysis.fitting.population.evidence.draws import effective_size, normalised
from analysis.fitting.population.people import QUANTILES
from neig_common.arrays import Floats

_MIN_MEMBERSHIP = 1e-9  # added to each weight of an average, which so exists even if everyone is an outlier


def summarise_run(evidence: EvidenceRun) -> dict[str, Floats]:
    """Reduce a run to named arrays that may be averaged over runs.

    Parameters are on the probit scale, and each person's posterior is under their held-out population.

    Returns
    -------
    log_evidence, error, pareto_k, fit
        As in `EvidenceRun`.
    ess
        Shape (person,): the effective sample size.
    unlike
        Shape (person,): the posterior probability of being an outlier, unlike the rest.
    quantiles
        Shape (person, quantile, parameter): the posterior's, at `QUANTILES`.
    means
        Shape (parameter,): the populations' means, averaged over people.
    information
        Shape (parameter, parameter): the precision that a typical person's choices add to the population's.
    """
    n_people = len(evidence.draws)
    n_parameters = len(evidence.populations[0].means)
    ess = np.empty(n_people)
    outlier_probabilities = np.empty(n_people)
    quantiles = np.empty((n_people, len(QUANTILES), n_parameters))
    covariances = np.empty((n_people, n_parameters, n_parameters))  # as a member, in the population's SDs
    for person, (draws, population) in enumerate(zip(evidence.draws, evidence.populations, strict=True)):
        log_member, log_outlier = population.log_parts(draws.points)
        weights = normalised(draws.log_weights(population))
        ess[person] = effective_size(weights)
        outlier_probabilities[person] = weights @ np.exp(log_outlier - np.logaddexp(log_member, log_outlier))
        quantiles[person] = _weighted_quantiles(draws.points, weights)

        member_weights = normalised(draws.log_ratios + log_member)
        posterior_means = draws.points @ member_weights
        deviations = (draws.points - posterior_means[:, None]) / population.sds[:, None]
        covariances[person] = deviations * member_weights @ deviations.T

    # In units of the population's SDs, a posterior's precision is 1 plus what the choices add.
    typical_covariance = np.average(covariances, axis=0, weights=1 - outlier_probabilities + _MIN_MEMBERSHIP)
    added_precision = np.linalg.pinv(typical_covariance) - np.eye(n_parameters)
    sds = np.mean([population.sds for population in evidence.populations], axis=0)
    return {
        "log_evidence": evidence.log_evidence,
        "error": evidence.error,
        "pareto_k": evidence.pareto_k,
        "fit": np.array(evidence.fit),
        "ess": ess,
        "unlike": outlier_probabilities,
        "quantiles": quantiles,
        "means": np.mean([population.means for population in evidence.populations], axis=0),
        "information": added_precision / np.outer(sds, sds),
    }


def _weighted_quantiles(points: Floats, weights: Floats) -> Floats:
    """Return the `QUANTILES` of `points`, of shape (parameter, draw), with shape (quantile, parameter)."""
    quantiles = np.empty((len(QUANTILES), len(points)))
    for j, values in enumerate(points):
        order = np.argsort(values)
        # Each draw stands at the middle of its own weight.
        cumulative_weights = np.cumsum(weights[order]) - weights[order] / 2
        quantiles[:, j] = np.interp(QUANTILES, cumulative_weights, values[order])
    return quantiles
