"""Priors on single parameters, for fits that maximise the posterior as most published ones do."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import stats

from analysis.engine.compile import fingerprint
from analysis.engine.parameters import Parameter
from neig_common.errors import NeigError


class _Family(NamedTuple):
    """A family of priors that can be given as text."""

    arguments: str  # their names, as messages show them
    make: Callable[..., Any]  # from their values to SciPy's distribution


_FAMILIES = {
    "normal": _Family("mean, sd", stats.norm),
    "lognormal": _Family("mu, sigma", lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu))),
    "gamma": _Family("shape, scale", lambda shape, scale: stats.gamma(shape, scale=scale)),
    "beta": _Family("a, b", stats.beta),
    "exponential": _Family("mean", lambda mean: stats.expon(scale=mean)),
}
_MIN_MASS = 1e-9  # a prior with no more than this within a parameter's range excludes that range

# A density is identified by its values at these multiples of its median. The offsets keep the points apart where the
# median is 0.
_PROBE_FACTORS = np.linspace(0.1, 3, 30)
_PROBE_OFFSETS = np.linspace(-0.1, 0.1, 30)


@dataclass(frozen=True)
class Prior:
    """A prior density on a parameter, in the parameter's units even where it is searched on a log scale.

    Attributes
    ----------
    text
        The prior as tables and reports show it, such as "gamma(1.2, 500)".
    density_hash
        A hash of the density, so that a saved fit is not reused under another prior.
    distribution
        SciPy's distribution, with its arguments.
    """

    text: str
    density_hash: str
    distribution: Any = field(compare=False)

    @classmethod
    def of(cls, key: str, given: object) -> Self:
        """Return the prior that is `given` as text, such as "gamma(1.2, 500)", or as a frozen SciPy distribution.

        `key` names the parameter in the NeigError that anything else raises.
        """
        with np.errstate(all="ignore"):
            distribution: Any = _parse(key, given) if isinstance(given, str) else given
            try:
                points = distribution.median() * _PROBE_FACTORS + _PROBE_OFFSETS
                log_densities = distribution.logpdf(points)
            except (AttributeError, TypeError):
                raise NeigError(
                    f"The prior on {key} must be text such as 'gamma(1.2, 500)', or a continuous distribution of "
                    "SciPy's with its arguments, such as scipy.stats.gamma(1.2, scale=500)."
                ) from None
        text = given.strip() if isinstance(given, str) else _describe(distribution)
        if np.isnan(log_densities).any():
            raise NeigError(f"The prior {key}={text} is no distribution. Is a spread or a shape not above 0?")
        return cls(text, fingerprint(points, log_densities), distribution)

    def check(self, parameter: Parameter) -> None:
        """Raise a NeigError if this prior excludes the parameter's whole range, or is infinite within it."""
        name = parameter.name
        low = parameter.low
        high = parameter.high
        mass = self.distribution.cdf(high) - self.distribution.cdf(low)
        if not mass > _MIN_MASS:  # NaN fails too
            raise NeigError(f"The prior {self.text} excludes the whole range of {name}, {low:g} to {high:g}.")
        for end in np.clip(self.distribution.support(), low, high):
            if self.distribution.logpdf(end) == math.inf:
                raise NeigError(
                    f"The prior {self.text} is infinite at {name} = {end:g}, so every estimate would lie there. "
                    "Give it a shape of at least 1."
                )


def _parse(key: str, text: str) -> Any:
    """Return SciPy's distribution for text such as "gamma(1.2, 500)". `key` names the parameter in errors."""
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text.lower())
    if not call or call[1] not in _FAMILIES:
        forms = ", ".join(f"{name}({family.arguments})" for name, family in _FAMILIES.items())
        raise NeigError(f"The prior {key}={text} is none of {forms}.")
    name, listed_numbers = call.groups()
    family = _FAMILIES[name]
    try:
        numbers = [float(number) for number in listed_numbers.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(family.arguments.split(",")) or not all(map(math.isfinite, numbers)):
        raise NeigError(
            f"The prior {key}={text} must be {name}({family.arguments}), with decimal points in its numbers."
        )
    return family.make(*numbers)


def _describe(distribution: Any) -> str:
    """Return a SciPy distribution as text, such as "gamma(1.2, scale=500)"."""
    if not hasattr(distribution, "dist"):  # SciPy's newer kind, which describes itself
        return str(distribution)
    positional = [str(value) for value in distribution.args]
    keywords = [f"{name}={value}" for name, value in distribution.kwds.items()]
    return f"{distribution.dist.name}({', '.join(positional + keywords)})"
