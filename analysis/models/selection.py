"""From what the user asks for to learners: which models, with which parameters fixed, freed or varied."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.reaction_times import refuse_impossible_times
from analysis.engine.model import Model, is_plain_name
from analysis.models.built_in import BUILT_IN
from analysis.models.candidate import Candidate, addressed_to, refuse_fixed, refuse_unused
from analysis.models.custom.checks import check_levels, check_model
from analysis.models.custom.loading import LabModel, LabResponse, explaining, read_models
from analysis.models.custom.response_checks import check_response
from analysis.models.priors import Prior
from analysis.models.responding import Responding, default_biases
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import column_name

DEFAULT = "default"
ParameterSettings = Mapping[str, float | str]  # by "lapse" or "neig.lapse": a number, or "free"
Varied = Mapping[str, str]  # by the same keys: the column that the parameter follows
# By the same keys: text such as "gamma(1.2, 500)", or one of SciPy's distributions.
Priors = Mapping[str, object]
Wanted = str | Model | tuple[str, str | Model]  # a pair is a variant: its own name, and its model


@dataclass(frozen=True)
class Selection:
    candidates: list[Candidate]
    left_out: dict[str, str] = field(default_factory=dict)  # with the reasons

    @property
    def unequal_starts(self) -> tuple[Candidate, list[Candidate]] | None:
        """`rl`, which starts at 0, and the models set against it that start at mid; None if there is no such gap."""
        plain = [c for c in self.candidates if c.model == "rl" and c.start == 0]
        at_mid = [c for c in self.candidates if c.start == c.design.rewards.mid != 0 and c.model != "rl_mid"]
        return (plain[0], at_mid) if plain and at_mid else None

    def with_fair_start(self) -> "Selection":
        """With `rl_mid` too, where a model could otherwise beat `rl` by its start alone."""
        if self.unequal_starts is None or any(c.model == "rl_mid" for c in self.candidates):
            return self
        plain, _ = self.unequal_starts
        overrides = tuple(setting for setting in plain.overrides if setting[0] != "initial_value")
        joined = replace(plain, name="rl_mid", model="rl_mid", overrides=overrides, stands_in_for=plain.name)
        return replace(self, candidates=[*self.candidates, joined])

    def only(self) -> Candidate:
        if len(self.candidates) != 1:
            raise NeigError(f"That stands for {len(self.candidates)} models, and one is needed here.")
        return self.candidates[0]


def select_for(
    dataset: Dataset,
    wanted: Sequence[Wanted] | None,
    settings: ParameterSettings | None = None,
    varied: Varied | None = None,
    responding: Responding | None = None,
    priors: Priors | None = None,
) -> tuple[Dataset, Selection]:
    """The models, and the data set with the columns that they read."""
    responding = responding or Responding()
    dataset = responding.applied_to(dataset.with_levels((varied or {}).values()))
    selection = select_models(dataset.design, wanted, settings, varied, responding.find_response(), priors)
    dataset = ready_for(dataset, selection.candidates)
    asked_for = [bias for bias in dataset.design.biases if bias.name not in default_biases(dataset)]
    if asked_for and not any(isinstance(c.response, str) for c in selection.candidates):
        raise NeigError(
            f"{argument('biases')} is for the built-in responses. One of your own can read any `columns` itself."
        )
    if responding.deadline is not None and not dataset.is_timed:
        raise NeigError(
            f"{argument('deadline')} matters only where reaction times are modelled. Add "
            f"{argument(response='diffusion')} or race."
        )
    if dataset.is_timed and not responding.to_play:
        refuse_impossible_times(dataset)
    for candidate in selection.candidates:
        if isinstance(candidate.model, LabModel):
            check_levels(candidate.learner, dataset.trials.values())
    return dataset, selection


def ready_for(dataset: Dataset, candidates: Sequence[Candidate]) -> Dataset:
    """With the times and the columns that these models read."""
    learners = [candidate.learner for candidate in candidates]
    of_biases = {bias.parameter for bias in dataset.design.biases}
    by_option = (name for learner in learners for name in learner.response.columns(dataset.design))
    return dataset.reading(
        numeric_columns=(name for learner in learners for name in learner.model.columns),
        option_columns=(name for name in by_option if name not in of_biases),
        is_timed=learners[0].response.is_timed,
    )


def select_models(
    design: Design,
    wanted: Sequence[Wanted] | None = None,
    settings: ParameterSettings | None = None,
    varied: Varied | None = None,
    response: str | LabResponse = SOFTMAX.name,
    priors: Priors | None = None,
) -> Selection:
    """`wanted` holds names, paths of model files, models, "NAME=MODEL", and "default" for all that apply.

    A model that has no response of its own takes `response`.
    """
    found = find_models(design, wanted)
    chosen = [replace(c, response=_own_response(c) or response) for c in found.candidates]
    chosen = _with_priors(_apply(chosen, settings or {}, varied or {}), priors or {})
    _refuse_mixed_scores(chosen)
    _check_lab_code(chosen)
    return replace(found, candidates=chosen)


def find_models(design: Design, wanted: Sequence[Wanted] | None) -> Selection:
    """As `select_models`, but only to learn their names: they have no settings, and are not checked."""
    candidates: dict[str, Candidate] = {}
    left_out: dict[str, str] = {}
    for entry in wanted or [DEFAULT]:
        if isinstance(entry, str) and entry.strip() == DEFAULT:
            reasons = {name: model.reason_not_default(design) for name, model in BUILT_IN.items()}
            left_out |= {name: reason for name, reason in reasons.items() if reason}
            found = [Candidate(name, design, name) for name in reasons if name not in left_out]
        else:
            found = _candidates_of(entry, design, candidates)
        for candidate in found:
            is_taken = candidates.get(candidate.name, candidate) != candidate
            if is_taken or (candidate.name in BUILT_IN and candidate.model != candidate.name):
                origin = f"{candidate.model.path}: " if isinstance(candidate.model, LabModel) else ""
                raise NeigError(f"{origin}another model is called '{candidate.name}' already. Rename yours.")
            candidates[candidate.name] = candidate
    left_out = {name: reason for name, reason in left_out.items() if name not in candidates}
    return Selection(list(candidates.values()), left_out)


def select_model(
    design: Design, wanted: Wanted, settings: ParameterSettings | None = None, varied: Varied | None = None
) -> Candidate:
    return select_models(design, [wanted], settings, varied).only()


def _candidates_of(entry: Wanted, design: Design, earlier: Mapping[str, Candidate]) -> list[Candidate]:
    if isinstance(entry, str) and (variant := re.fullmatch(r"\s*(\w+)\s*=(.+)", entry)):
        entry = variant[1], variant[2]
    if isinstance(entry, tuple):
        name, model = entry
        found = (
            [earlier[model]]
            if isinstance(model, str) and model in earlier
            else _candidates_of(model, design, {})
        )
        if len(found) != 1 or not is_plain_name(name):
            raise NeigError(
                f"The variant '{name}' needs one model, and a name in lower-case letters, digits and _."
            )
        return [replace(found[0], name=name)]
    if isinstance(entry, Model):
        return [Candidate(entry.name, design, LabModel.of(entry))]
    if (name := entry.strip()).endswith(".py"):
        return [Candidate(own.model.name, design, own) for own in read_models(Path(name))]
    if name.lower() not in BUILT_IN:
        raise NeigError(f"There is no model '{name}'. {suggest(name, BUILT_IN)}")
    return [Candidate(name.lower(), design, name.lower())]


def _apply(candidates: list[Candidate], settings: ParameterSettings, varied: Varied) -> list[Candidate]:
    refuse_unused(candidates, varied)
    for _ in range(2):  # a parameter may be freed in order to vary, and then one of its levels fixed
        candidates = [
            replace(
                c.with_overrides(
                    {name: _value(key, settings[key]) for name, key in addressed_to(c, settings).items()}
                ),
                varied=tuple(
                    (name, column_name(varied[key])) for name, key in addressed_to(c, varied).items()
                ),
            )
            for c in candidates
        ]
    refuse_unused(candidates, settings)
    for key in varied:
        if not any(name in c.learner.space.varied for c in candidates for name in addressed_to(c, [key])):
            raise NeigError(
                f"{argument('vary')}: '{key}' is fixed. Free it with {argument(parameters={key: 'free'})}."
            )
    return candidates


def _own_response(candidate: Candidate) -> LabResponse | None:
    return candidate.model.response if isinstance(candidate.model, LabModel) else None


def _with_priors(candidates: list[Candidate], given: Priors) -> list[Candidate]:
    refuse_unused(candidates, given)
    priors = {key: Prior.of(key, prior) for key, prior in given.items()}
    refuse_fixed(candidates, priors, "prior")
    candidates = [
        replace(c, priors=tuple((name, priors[key]) for name, key in addressed_to(c, priors).items()))
        for c in candidates
    ]
    for candidate in candidates:
        parameters = {p.name: p for p in candidate.learner.space.parameters}
        for name, prior in candidate.free_priors.items():
            prior.check(parameters[name])
    return candidates


def _refuse_mixed_scores(candidates: Sequence[Candidate]) -> None:
    by_kind = {candidate.learner.response.is_timed: candidate.name for candidate in candidates}
    if len(by_kind) > 1:
        raise NeigError(
            f"{by_kind[True]} scores choices with their times, and {by_kind[False]} choices alone. Such scores "
            f"cannot be ranked together. Fit them apart, or give the others a {argument('response')} of the same kind."
        )


def _check_lab_code(candidates: Sequence[Candidate]) -> None:
    compiled = set()  # responses, which need that only once
    for candidate in candidates:
        if not candidate.lab_files:
            continue
        learner = candidate.learner
        with explaining(*candidate.lab_files), np.errstate(all="ignore"):
            if isinstance(candidate.model, LabModel):
                check_model(learner)
            if isinstance(candidate.response, LabResponse):
                check_response(
                    learner, candidate.response.custom, compiled=candidate.response not in compiled
                )
                compiled.add(candidate.response)


def _value(key: str, value: float | str) -> float | None:
    try:
        return None if value == "free" else float(value)
    except ValueError:
        raise NeigError(f"{key}={value}: give a number with a decimal point, or the word free.") from None
