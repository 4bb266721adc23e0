"""One model as it enters a run: with its response, its settings and its priors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from analysis.data.design import Design
from analysis.engine.compile import names_reached
from analysis.engine.learner import Learner
from analysis.engine.space import Overrides, base_name
from analysis.models.built_in import BUILT_IN
from analysis.models.custom.loading import LabModel, LabResponse, explaining
from analysis.models.priors import Prior
from analysis.models.responding import response_columns
from analysis.responses.built_in import RESPONSES
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.arrays import Bools
from neig_common.errors import NeigError, suggest
from schedules.spec.distributions import RewardScale

_EXPECT_NO_REWARD = ("baseline", "ordinal", "hidden state")  # families whose values are no rewards


@dataclass(frozen=True)
class Candidate:
    """A learner in a form that can be sent to a worker. Its `name` differs from its `model` in a variant.

    One that was not asked for, but joined a comparison to make it fair, `stands_in_for` one that was.
    """

    name: str
    design: Design
    model: str | LabModel
    overrides: tuple[tuple[str, float | None], ...] = ()
    varied: tuple[tuple[str, str], ...] = ()
    stands_in_for: str = ""
    response: str | LabResponse = SOFTMAX.name
    priors: tuple[tuple[str, Prior], ...] = ()

    @property
    def learner(self) -> Learner:
        return _learner(replace(self, name="", stands_in_for="", priors=()))

    @property
    def lab_files(self) -> list[str]:
        """Where any steps that are not ours come from."""
        return [part.path for part in (self.model, self.response) if not isinstance(part, str)]

    @property
    def free_priors(self) -> dict[str, Prior]:
        """By free parameter. A level takes its own, or else that of all levels."""
        priors = dict(self.priors)
        found = {
            name: priors.get(name) or priors.get(base_name(name)) for name in self.learner.space.free_names
        }
        return {name: prior for name, prior in found.items() if prior}

    @property
    def setting_columns(self) -> dict[str, object]:
        """What a table of its parameters must state, for them to mean the same when they are read again."""
        return {"rewards": describe_scale(self.design.rewards), **response_columns(self.learner)}

    @property
    def start(self) -> float | None:
        """The reward that the model expects before it has seen any; None if that is free, or has no meaning."""
        space = self.learner.space
        model = self.learner.model
        if "initial_value" in space.base_names:
            value = space.named(space.defaults).get("initial_value", np.nan)
            return None if np.isnan(value) else value
        reads_mid = any("mid" in names_reached(step) for step in model.steps.values())
        return self.design.rewards.mid if reads_mid and model.family not in _EXPECT_NO_REWARD else None

    def is_rival_of(self, truth: "Candidate") -> bool:
        """Whether a study of `truth`'s simulated players has to tell the two apart."""
        return self.name != truth.name and self.stands_in_for != truth.name

    def with_overrides(self, more: Overrides) -> "Candidate":
        return replace(self, overrides=tuple(sorted((dict(self.overrides) | dict(more)).items())))

    def contains(self, other: "Candidate") -> bool:
        """Whether some setting of this one's free parameters makes it the other."""
        own = self.learner
        theirs = other.learner
        if self.response != other.response:
            return False
        if theirs.name != own.name and theirs.name not in own.model.special_cases(self.design):
            return False
        fixed, their_fixed = (learner.space.named(learner.space.defaults) for learner in (own, theirs))
        for name, value in fixed.items():
            if np.isnan(value):
                continue
            was_set = name in dict(self.overrides)
            if base_name(name) not in theirs.space.base_names:
                rules_out = was_set
            elif np.isnan(their_fixed.get(name, np.nan)):
                # A model may make up for what it fixes, as rl_kernel does for repetition, and say so in `contains`.
                rules_out = was_set or name in dict(other.overrides)
            else:
                rules_out = value != their_fixed[name]
            if rules_out:
                return False
        return theirs.space.varied.items() <= own.space.varied.items() and own.n_params > theirs.n_params


def describe_scale(scale: RewardScale) -> str:
    return f"{scale.min:g} to {scale.max:g} by {scale.step:g}"


def nesting(candidates: Sequence[Candidate]) -> Bools:
    """A square matrix, true where the row's model contains the column's."""
    return np.array([[one.contains(other) for other in candidates] for one in candidates])


def addressed_to(candidate: Candidate, keys: Iterable[str]) -> dict[str, str]:
    """For each of this model's parameters, the key that sets it. "neig.lapse" beats "lapse"."""
    known = set(keys)
    space = candidate.learner.space
    names = dict.fromkeys([*space.base_names, *space.names])
    return {name: key for name in names for key in (name, f"{candidate.name}.{name}") if key in known}


def free_places(candidate: Candidate, key: str) -> list[int]:
    """Among the model's free parameters, the positions of those that the key names."""
    named = addressed_to(candidate, [key])
    names = candidate.learner.space.free_names
    return [j for j, name in enumerate(names) if {name, base_name(name)} & named.keys()]


def refuse_unused(candidates: Sequence[Candidate], keys: Iterable[str]) -> None:
    names = {name: c for c in candidates for name in (*c.learner.space.base_names, *c.learner.space.names)}
    for key in keys:
        if not any(addressed_to(candidate, [key]) for candidate in candidates):
            raise NeigError(f"None of these models has a parameter '{key}'. {suggest(key, names)}")


def refuse_fixed(candidates: Sequence[Candidate], keys: Iterable[str], what: str) -> None:
    """Each key must name a parameter that is free in some model, to be given `what`, such as a prior."""
    for key in keys:
        if not any(free_places(candidate, key) for candidate in candidates):
            raise NeigError(
                f"'{key}' is fixed, so it can have no {what}. Free it with {argument(parameters={key: 'free'})}."
            )


@lru_cache(maxsize=256)
def _learner(candidate: Candidate) -> Learner:
    model = BUILT_IN[candidate.model] if isinstance(candidate.model, str) else candidate.model.model
    response = (
        RESPONSES[candidate.response] if isinstance(candidate.response, str) else candidate.response.response
    )
    arguments = (model, response, candidate.design, dict(candidate.overrides), dict(candidate.varied))
    if not candidate.lab_files:
        return Learner(*arguments)
    with explaining(*candidate.lab_files):
        return Learner(*arguments, is_custom=True)
