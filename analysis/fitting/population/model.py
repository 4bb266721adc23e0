"""The population model.

Each parameter is mapped from its range to the real line by the probit. On that scale a person is, with probability
.95, normal about means that depend linearly on their predictors. Otherwise they are an outlier, *unlike the rest*,
and standard normal, which is flat over every range.

The priors are N(0, 1) on each coefficient, log-normal on each SD, and flat over all valid correlation matrices.

A population is one vector, of shape (coordinate,): the coefficients by predictor and slot, the slots' log SDs, and the
correlations' inverse hyperbolic tangents. Parameters that share a *slot* have the same mean and SD.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from analysis.engine.space import base_name
from analysis.fitting.population.triangles import cholesky, invert_lower
from neig_common.arrays import Floats, Ints

OUTLIER_PROBABILITY = 0.05  # the prior probability that a person is an outlier
# An SD's prior has 95% between 0.05 and 1.2. At 1, people would spread evenly over the whole range.
TYPICAL_SD = 0.25  # the prior's median
LOG_SD_SPREAD = 0.8  # the SD of its logarithm
_INITIAL_SD_BOUNDS = (0.1, 1)  # so that a chain starts neither collapsed nor wider than the whole range

StructureArrays = tuple[Floats, Ints, Ints]  # a `Structure` as a plain tuple, which kernels take faster


class Structure(NamedTuple):
    """Which parameters have a mean and an SD of their own, what moves the means, and which are correlated.

    Attributes
    ----------
    predictors
        Shape (person, predictor): the design matrix of the means.
    slots
        Shape (parameter,): the slot from which each parameter takes its coefficients and its SD.
    pairs
        Shape (correlation, 2): the positions of each two parameters that are correlated, the lower first.
    """

    predictors: Floats
    slots: Ints
    pairs: Ints

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        predictors: Floats,
        contrasts: Sequence[tuple[str, str]] = (),
        blind: bool = False,
    ) -> Self:
        """Build the structure for the free parameters `names`, given `predictors` of shape (person, predictor).

        A parameter's levels are correlated, and so are the two parameters of each of `contrasts`. If `blind`, a
        parameter's levels share one slot.
        """
        # Parameters with the same label form one block of the correlation matrix.
        blocks = [base_name(name) for name in names]
        if blind:
            _, slots = np.unique(blocks, return_inverse=True)
        else:
            slots = np.arange(len(names))
        for first, second in contrasts:
            merged = blocks[names.index(first)]
            kept = blocks[names.index(second)]
            blocks = [kept if block == merged else block for block in blocks]
        pairs = [(j, k) for j, k in combinations(range(len(names)), 2) if blocks[j] == blocks[k]]
        return cls(np.array(predictors, float, order="C"), slots, np.array(pairs, np.int64).reshape(-1, 2))

    @property
    def n_slots(self) -> int:
        """The number of slots, which is that of the population's SDs."""
        return int(self.slots.max()) + 1

    @property
    def n_coefficients(self) -> int:
        """The number of regression coefficients: one for each predictor and slot."""
        return int(self.predictors.shape[1]) * self.n_slots

    def first_guess(self, people: Floats) -> Floats:
        """Return a population with no correlations that suits `people`, of shape (person, parameter)."""
        slot_means = [people[:, self.slots == slot].mean(axis=1) for slot in range(self.n_slots)]
        by_slot = np.column_stack(slot_means)
        coefficients, *_ = np.linalg.lstsq(self.predictors, by_slot)
        log_sds = np.log(by_slot.std(axis=0).clip(*_INITIAL_SD_BOUNDS))
        return np.concatenate([coefficients.ravel(), log_sds, np.zeros(len(self.pairs))])

    def split(self, populations: Floats) -> tuple[Floats, Floats, Floats]:
        """Unpack `populations`, of shape (…, coordinate).

        Returns the coefficients with shape (…, predictor, parameter), the SDs with shape (…, parameter), and the
        correlations with shape (…, correlation).
        """
        boundaries = [self.n_coefficients, self.n_coefficients + self.n_slots]
        coefficients, log_sds, fisher_zs = np.split(populations, boundaries, axis=-1)
        by_predictor = coefficients.reshape(*populations.shape[:-1], -1, self.n_slots)
        return by_predictor[..., self.slots], np.exp(log_sds)[..., self.slots], np.tanh(fisher_zs)


# The rest is plain loops, since the sampler compiles it.


def locate_sds(population: Floats, structure: StructureArrays) -> tuple[int, int]:
    """Return the position in `population` at which its log SDs begin, and how many there are."""
    predictors, _, pairs = structure
    n_predictors = predictors.shape[1]
    n_slots = (len(population) - len(pairs)) // (n_predictors + 1)
    return n_slots * n_predictors, n_slots


def coefficient_log_prior(coefficient: Any) -> Any:
    """Return the standard normal log prior of a coefficient, or of each in an array, up to a constant."""
    return -0.5 * coefficient * coefficient


def log_prior(population: Floats, structure: StructureArrays) -> float:
    """Return a population's log prior density, up to a constant."""
    first_sd, n_slots = locate_sds(population, structure)
    total = 0.0
    for j in range(len(population)):
        value = population[j]
        if j < first_sd:
            total += coefficient_log_prior(value)
        elif j < first_sd + n_slots:
            total -= 0.5 * ((value - math.log(TYPICAL_SD)) / LOG_SD_SPREAD) ** 2
        else:  # a correlation's prior is flat, which leaves the Jacobian of tanh
            total += math.log(1 - math.tanh(value) ** 2)
    return total


def write_normal(population: Floats, structure: StructureArrays, means: Floats, whitener: Floats) -> None:
    """Write the normal distribution that a population gives each person who is no outlier.

    `means` has shape (person, parameter). `whitener` has shape (parameter, parameter), and becomes the lower triangle
    W for which W·(point − means) is standard normal. It holds NaN if the correlations are impossible together.
    """
    predictors, slots, pairs = structure
    first_sd, n_slots = locate_sds(population, structure)
    n_parameters = len(slots)
    for person in range(len(predictors)):
        for j in range(n_parameters):
            means[person, j] = 0.0
            for predictor in range(predictors.shape[1]):
                coefficient = population[predictor * n_slots + slots[j]]
                means[person, j] += predictors[person, predictor] * coefficient

    # Build the correlation matrix's lower triangle, invert its Cholesky factor, and divide each column by its SD.
    for j in range(n_parameters):
        for k in range(n_parameters):
            whitener[j, k] = 1.0 if j == k else 0.0
    for pair in range(len(pairs)):
        whitener[pairs[pair, 1], pairs[pair, 0]] = math.tanh(population[first_sd + n_slots + pair])
    cholesky(whitener)
    invert_lower(whitener)
    for k in range(n_parameters):
        inverse_sd = math.exp(-population[first_sd + slots[k]])
        for j in range(k, n_parameters):
            whitener[j, k] *= inverse_sd


def squared_distance(point: Floats, means: Floats, whitener: Floats) -> float:
    """Return the squared Mahalanobis distance of one person's `point` from their `means`, of shape (parameter,)."""
    total = 0.0
    for j in range(len(point)):
        whitened = 0.0
        for k in range(j + 1):
            whitened += whitener[j, k] * (point[k] - means[k])
        total += whitened * whitened
    return total
