"""The two filters that have no outside reference, against their equations written out with none of neig's code."""

import math

import numpy as np
import pytest

from analysis.data.trials import MISSED
from analysis.engine.likelihood import Likelihood
from tests.support.cohorts import candidate, reference

RESPONSE = {"beta": 6.0, "lapse": 0.07, "repetition": 0.4}


def logistic(x):
    return 1 / (1 + math.exp(-x))


def log_probability(values, choice, last):
    weights = np.exp(
        RESPONSE["beta"] * np.array(values) + RESPONSE["repetition"] * (np.arange(len(values)) == last)
    )
    return math.log(
        RESPONSE["lapse"] / len(values) + (1 - RESPONSE["lapse"]) * weights[choice] / weights.sum()
    )


def volatility_level(mu, sigma, child_before, child_after, child_change, kappa, omega, theta):
    """The enhanced update: the mean moves at the predicted precision, and the precision is taken at the new mean."""
    precision = 1 / (sigma + theta)

    def weight_and_error(at):
        step = math.exp(kappa * at + omega)
        return step / (child_before + step), (child_after + child_change**2) / (child_before + step) - 1

    weight, error = weight_and_error(mu)
    mu += kappa * weight * error / (2 * precision)
    weight, error = weight_and_error(mu)
    precision += max(0, kappa**2 / 2 * weight * (weight + (2 * weight - 1) * error))
    return mu, 1 / precision


def plain_hgf_leak(trials, scale, omega, log_theta, perceptual_noise, kappa, leak):
    total = 0.0
    for game in np.unique(trials.games):
        mu2, sigma2, mu3, sigma3, last = 0.0, 1.0, 1.0, 1.0, None
        for t in np.flatnonzero(trials.games == game):
            prediction = min(max(logistic(mu2), 0.001), 0.999)
            if (choice := trials.choices[t]) != MISSED:
                logit = math.log(prediction / (1 - prediction))
                total += log_probability([logit / 2, -logit / 2], choice, last)
                last = choice
                x = (trials.rewards[t] - scale.min) / scale.span
                u = x if choice == 0 else 1 - x
                if_one = prediction * math.exp(-((u - 1) ** 2) / (2 * perceptual_noise))
                if_zero = (1 - prediction) * math.exp(-(u**2) / (2 * perceptual_noise))
                after = 1 / (1 / (sigma2 + math.exp(kappa * mu3 + omega)) + prediction * (1 - prediction))
                change = after * (if_one / (if_one + if_zero) - prediction)
                mu3, sigma3 = volatility_level(
                    mu3, sigma3, sigma2, after, change, kappa, omega, math.exp(log_theta)
                )
                mu2, sigma2 = mu2 + change, after
            mu2 *= 1 - leak
    return total


def plain_hgf_continuous(trials, scale, omega, log_theta, noise_variance, leak):
    total = 0.0
    for game, options in enumerate(trials.options):
        n = len(options)
        mu1, sigma1, mu2, sigma2, last = np.zeros(n), np.full(n, 1 / 12), np.zeros(n), np.ones(n), None
        for t in np.flatnonzero(trials.games == game):
            predicted = sigma1 + np.exp(mu2 + omega)
            if (k := trials.choices[t]) != MISSED:
                total += log_probability(mu1, k, last)
                last = k
                after = 1 / (1 / predicted[k] + 1 / noise_variance)
                change = after / noise_variance * ((trials.rewards[t] - scale.mid) / scale.span - mu1[k])
                mu2[k], sigma2[k] = volatility_level(
                    mu2[k], sigma2[k], sigma1[k], after, change, 1, omega, math.exp(log_theta)
                )
                mu1[k] += change
                predicted[k] = after
            sigma1 = predicted
            mu1 *= 1 - leak
    return total


@pytest.mark.parametrize(
    ("model", "task", "plain", "values"),
    [
        ("hgf_leak", "continuous", plain_hgf_leak, (-1.5, -4, 0.2, 1, 0.25)),
        ("hgf_leak", "discrete", plain_hgf_leak, (0.5, -1, 0.6, 0.7, 0.02)),
        ("hgf_continuous", "continuous", plain_hgf_continuous, (-4, -1.5, 0.05, 0.2)),
        ("hgf_continuous", "three-option", plain_hgf_continuous, (-2, -5, 0.3, 0.01)),
    ],
)
def test_the_likelihood_follows_the_equations(model, task, plain, values):
    learner, dataset = candidate(model, task).learner, reference(task)
    named = dict(zip(learner.space.names[len(RESPONSE) :], values, strict=True))
    for trials in dataset.trials.values():
        found = Likelihood(learner, trials)(learner.space.vector(RESPONSE | named))
        assert found == pytest.approx(plain(trials, dataset.design.rewards, **named), abs=1e-9)
