"""A candidate, which is one model as it enters a run, and the keys by which a user's settings reach its parameters.

A key is a parameter's name, such as "lapse", for every model that has it; or "neig.lapse", for one model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from analysis.data.design import Design
from analysis.engine.compile import names_reached
from analysis.engine.learner import Learner
from analysis.engine.space import Overrides, base_name
from analysis.models.built_in import BUILT_IN
from analysis.models.custom.errors import explain_errors
from analysis.models.custom.loading import PickledModel, PickledResponse
from analysis.models.priors import Prior
from analysis.models.responding import response_columns
from analysis.responses.built_in import RESPONSES
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.arrays import Bools
from neig_common.errors import NeigError, suggest
from schedules.spec.distributions import RewardScale

_FAMILIES_WITHOUT_START = ("baseline", "ordinal", "hidden state")  # their values do not start from a reward


@dataclass(frozen=True)
class Candidate:
    """A model with its response, its settings and its priors, on one design.

    It holds no compiled code, so it can be hashed and sent to a worker. `learner` gives the object that computes.

    Attributes
    ----------
    name
        What it is called in tables. It differs from the model's name in a variant, such as plain=neig.
    design
        The options, the rewards and the kinds of trial that it will meet.
    model
        The name of a built-in model, or a custom one.
    overrides
        Pairs of a parameter's name and the value that fixes it, or None to free it.
    varied
        Pairs of a parameter's name and the column by whose levels it varies.
    stands_in_for
        For a model that the user did not ask for, but that joined a comparison to make it fair: the name of the
        candidate that it stands in for. Otherwise empty.
    response
        The name of a built-in response, or a custom one.
    priors
        Pairs of a parameter's name and its prior.
    """

    name: str
    design: Design
    model: str | PickledModel
    overrides: tuple[tuple[str, float | None], ...] = ()
    varied: tuple[tuple[str, str], ...] = ()
    stands_in_for: str = ""
    response: str | PickledResponse = SOFTMAX.name
    priors: tuple[tuple[str, Prior], ...] = ()

    @property
    def learner(self) -> Learner:
        """The `Learner` that scores and plays this model. Candidates that differ only in name or priors share one."""
        return _make_learner(replace(self, name="", stands_in_for="", priors=()))

    @property
    def custom_files(self) -> list[str]:
        """The paths of the files that define its custom model and its custom response; empty if both are built in."""
        return [part.path for part in (self.model, self.response) if not isinstance(part, str)]

    @property
    def free_priors(self) -> dict[str, Prior]:
        """The prior of each free parameter that has one, by name.

        A level, such as beta[stable], takes the prior given for that level, or else the one for beta.
        """
        given = dict(self.priors)
        priors = {}
        for name in self.learner.space.free_names:
            if prior := given.get(name) or given.get(base_name(name)):
                priors[name] = prior
        return priors

    @property
    def setting_columns(self) -> dict[str, object]:
        """The columns that a table of its parameters needs, for them to mean the same when they are read again."""
        return {"rewards": describe_scale(self.design.rewards), **response_columns(self.learner)}

    @property
    def initial_expectation(self) -> float | None:
        """The reward that the model expects before it has seen any; None if that is free, or has no meaning."""
        space = self.learner.space
        model = self.learner.model
        if "initial_value" in space.base_names:
            value = space.named(space.defaults).get("initial_value", np.nan)
            return None if np.isnan(value) else value
        # With no such parameter, a model whose steps read `task.mid` is taken to start there.
        reads_mid = any("mid" in names_reached(step) for step in model.steps.values())
        if reads_mid and model.family not in _FAMILIES_WITHOUT_START:
            return self.design.rewards.mid
        return None

    def is_rival_of(self, truth: "Candidate") -> bool:
        """Return whether a study of players simulated from `truth` has to tell this candidate from that one."""
        return self.name != truth.name and self.stands_in_for != truth.name

    def with_overrides(self, overrides: Overrides) -> "Candidate":
        """Return a copy with further parameters fixed at a value, or freed by None. These replace earlier settings."""
        merged = dict(self.overrides) | dict(overrides)
        return replace(self, overrides=tuple(sorted(merged.items())))

    def contains(self, other: "Candidate") -> bool:
        """Return whether `other` is nested in this candidate: a special case of it, with fewer free parameters."""
        larger = self.learner
        smaller = other.learner
        if self.response != other.response:
            return False
        if smaller.name != larger.name and smaller.name not in larger.model.special_cases(self.design):
            return False
        if self._fixed_values_rule_out(other):
            return False
        varies_as_much = smaller.space.varied.items() <= larger.space.varied.items()
        return varies_as_much and larger.n_params > smaller.n_params

    def _fixed_values_rule_out(self, other: "Candidate") -> bool:
        """Return whether a parameter that is fixed here keeps this candidate from imitating `other`."""
        space = self.learner.space
        other_space = other.learner.space
        other_values = other_space.named(other_space.defaults)  # NaN where a parameter is free
        for name, value in space.named(space.defaults).items():
            if np.isnan(value):
                continue
            is_set_by_user = name in dict(self.overrides)
            if base_name(name) not in other_space.base_names:
                rules_out = is_set_by_user
            elif np.isnan(other_values.get(name, np.nan)):
                # A model may make up for what it fixes, as rl_kernel does for repetition, and say so in `contains`.
                rules_out = is_set_by_user or name in dict(other.overrides)
            else:
                rules_out = value != other_values[name]
            if rules_out:
                return True
        return False


def describe_scale(scale: RewardScale) -> str:
    """Return the possible rewards as text, such as "1 to 99 by 1"."""
    return f"{scale.min:g} to {scale.max:g} by {scale.step:g}"


def nesting_matrix(candidates: Sequence[Candidate]) -> Bools:
    """Return a matrix of shape (candidate, candidate), true where the row's model contains the column's."""
    return np.array([[larger.contains(smaller) for smaller in candidates] for larger in candidates])


def settings_for(candidate: Candidate, keys: Iterable[str]) -> dict[str, str]:
    """Return the key that sets each of this candidate's parameters, by the parameter's name.

    Parameters that none of `keys` names are left out. A key for one model, "neig.lapse", overrides "lapse".
    """
    given = set(keys)
    key_of = {}
    for name in _parameter_names(candidate):
        model_key = f"{candidate.name}.{name}"
        if model_key in given:
            key_of[name] = model_key
        elif name in given:
            key_of[name] = name
    return key_of


def free_positions(candidate: Candidate, key: str) -> list[int]:
    """Return the positions, among the candidate's free parameters, of those that `key` names, with all their levels."""
    named = settings_for(candidate, [key])
    free_names = candidate.learner.space.free_names
    return [j for j, name in enumerate(free_names) if name in named or base_name(name) in named]


def refuse_unused(candidates: Sequence[Candidate], keys: Iterable[str]) -> None:
    """Raise a NeigError if one of `keys` names no parameter of any candidate."""
    names = dict.fromkeys(name for candidate in candidates for name in _parameter_names(candidate))
    for key in keys:
        if not any(settings_for(candidate, [key]) for candidate in candidates):
            raise NeigError(f"None of these models has a parameter '{key}'. {suggest(key, names)}")


def refuse_fixed(candidates: Sequence[Candidate], keys: Iterable[str], what: str) -> None:
    """Raise a NeigError if one of `keys` names a parameter that is free in no candidate.

    `what` is the thing that the parameter was to be given, such as "prior", for the message.
    """
    for key in keys:
        if not any(free_positions(candidate, key) for candidate in candidates):
            raise NeigError(
                f"'{key}' is fixed, so it can have no {what}. Free it with {argument(parameters={key: 'free'})}."
            )


def _parameter_names(candidate: Candidate) -> list[str]:
    """Return each name by which a parameter can be set: first those without a level, and then those with one."""
    space = candidate.learner.space
    return list(dict.fromkeys([*space.base_names, *space.names]))


@lru_cache(maxsize=256)
def _make_learner(candidate: Candidate) -> Learner:
    """Return the candidate's learner. It is cached, since a learner keeps its compiled loops."""
    model = BUILT_IN[candidate.model] if isinstance(candidate.model, str) else candidate.model.model
    response = (
        RESPONSES[candidate.response] if isinstance(candidate.response, str) else candidate.response.response
    )
    overrides = dict(candidate.overrides)
    varied = dict(candidate.varied)
    if not candidate.custom_files:
        return Learner(model, response, candidate.design, overrides, varied)
    with explain_errors(*candidate.custom_files):
        return Learner(model, response, candidate.design, overrides, varied, is_custom=True)
