"""Turn a user's request into candidates: which models, and with which parameters fixed, freed, varied or given priors.

Settings are given by key: "lapse" for every model that has that parameter, or "neig.lapse" for one model.
"""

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
from analysis.models.candidate import Candidate, refuse_fixed, refuse_unused, settings_for
from analysis.models.custom.checks import check_levels, check_model
from analysis.models.custom.errors import explain_errors
from analysis.models.custom.loading import PickledModel, PickledResponse, read_models
from analysis.models.custom.response_checks import check_response
from analysis.models.priors import Prior
from analysis.models.responding import Responding, default_biases
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import column_name

DEFAULT = "default"  # stands for every built-in model that is a default on the design

ParameterSettings = Mapping[str, float | str]  # by key: a number that fixes the parameter, or "free"
Varied = Mapping[str, str]  # by key: the column by whose levels the parameter varies
Priors = Mapping[str, object]  # by key: text such as "gamma(1.2, 500)", or one of SciPy's distributions
# A request for models: a built-in name, DEFAULT, the path of a Python file, or a `Model`. A variant, which enters a
# model under another name, is "NAME=MODEL" or the pair (name, model).
ModelRequest = str | Model | tuple[str, str | Model]


@dataclass(frozen=True)
class Selection:
    """The models of one run.

    Attributes
    ----------
    candidates
        The models to fit, in the order in which they were asked for.
    left_out
        Where the default models were asked for: the reason why each other built-in model is not among them, by name.
    """

    candidates: list[Candidate]
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def unequal_starts(self) -> tuple[Candidate, list[Candidate]] | None:
        """The candidate of `rl` that starts at 0, and its rivals that start at mid, other than `rl_mid`.

        It is None unless there are both, and mid is not 0.
        """
        rl_at_zero = []
        rivals_at_mid = []
        for candidate in self.candidates:
            start = candidate.initial_expectation
            if candidate.model == "rl" and start == 0:
                rl_at_zero.append(candidate)
            if candidate.model != "rl_mid" and start != 0 and start == candidate.design.rewards.mid:
                rivals_at_mid.append(candidate)
        return (rl_at_zero[0], rivals_at_mid) if rl_at_zero and rivals_at_mid else None

    def with_fair_start(self) -> "Selection":
        """Return the selection with `rl_mid` added, where a model could otherwise beat `rl` by its start alone.

        `rl_mid` takes all the settings of `rl` but its start.
        """
        if self.unequal_starts is None or any(candidate.model == "rl_mid" for candidate in self.candidates):
            return self
        rl, _ = self.unequal_starts
        overrides = tuple((name, value) for name, value in rl.overrides if name != "initial_value")
        rl_mid = replace(rl, name="rl_mid", model="rl_mid", overrides=overrides, stands_in_for=rl.name)
        return replace(self, candidates=[*self.candidates, rl_mid])

    def only(self) -> Candidate:
        """Return the one candidate, or raise a NeigError if there is not exactly one."""
        if len(self.candidates) != 1:
            raise NeigError(f"That stands for {len(self.candidates)} models, and one is needed here.")
        return self.candidates[0]


def select_for(
    dataset: Dataset,
    requests: Sequence[ModelRequest] | None,
    settings: ParameterSettings | None = None,
    varied: Varied | None = None,
    responding: Responding | None = None,
    priors: Priors | None = None,
) -> tuple[Dataset, Selection]:
    """Select models for a data set, prepare the data for them, and check that the two suit each other.

    Parameters
    ----------
    dataset
        The trials that the models are to score or to play.
    requests, settings, varied, priors
        As in `select_models`.
    responding
        The response, the deadline and the biases. By default the softmax, with only the task's default biases.

    Returns
    -------
    dataset
        The same trials, with the levels, biases, times and columns that the models read.
    selection
        The models, on that data set's design.
    """
    responding = responding or Responding()
    varied = varied or {}
    dataset = responding.applied_to(dataset.with_levels(varied.values()))
    selection = select_models(dataset.design, requests, settings, varied, responding.find_response(), priors)
    dataset = prepare_dataset(dataset, selection.candidates)

    design = dataset.design
    added_biases = {bias.parameter for bias in design.biases if bias.name not in default_biases(dataset)}
    columns_read = {
        name for candidate in selection.candidates for name in candidate.learner.response.columns(design)
    }
    if added_biases - columns_read:
        raise NeigError(
            f"{argument('biases')} would have no effect on this response. "
            "One of your own can read any `columns` itself."
        )
    if responding.deadline is not None and not dataset.is_timed:
        raise NeigError(
            f"{argument('deadline')} matters only where reaction times are modelled. Add "
            f"{argument(response='diffusion')} or race."
        )
    if dataset.is_timed and not responding.to_play:
        refuse_impossible_times(dataset)
    for candidate in selection.candidates:
        if isinstance(candidate.model, PickledModel):
            check_levels(candidate.learner, dataset.trials.values())
    return dataset, selection


def prepare_dataset(dataset: Dataset, candidates: Sequence[Candidate]) -> Dataset:
    """Return the data set with the reaction times and the columns that these models and their responses read."""
    learners = [candidate.learner for candidate in candidates]
    bias_columns = {bias.parameter for bias in dataset.design.biases}  # the design already provides these
    numeric_columns: list[str] = []
    option_columns: list[str] = []
    for learner in learners:
        numeric_columns += learner.model.columns
        option_columns += learner.response.columns(dataset.design)
    return dataset.with_model_inputs(
        numeric_columns=numeric_columns,
        option_columns=[name for name in option_columns if name not in bias_columns],
        is_timed=learners[0].response.is_timed,
    )


def select_models(
    design: Design,
    requests: Sequence[ModelRequest] | None = None,
    settings: ParameterSettings | None = None,
    varied: Varied | None = None,
    response: str | PickledResponse = SOFTMAX.name,
    priors: Priors | None = None,
) -> Selection:
    """Return the requested models with their settings. Any custom code is first tried on made-up trials.

    Parameters
    ----------
    design
        The options, the rewards and the kinds of trial that the models will meet.
    requests
        Built-in names, paths of model files, `Model` objects, variants such as "plain=neig", or "default" for all
        the default models. None or an empty list means "default".
    settings
        By key, a number that fixes a parameter, or "free".
    varied
        By key, the column by whose levels a parameter varies. The design must have those levels.
    response
        The response of every model that brings none with it.
    priors
        By key, text such as "gamma(1.2, 500)", or a frozen SciPy distribution.
    """
    selection = find_models(design, requests)
    candidates = [_with_response(candidate, response) for candidate in selection.candidates]
    candidates = _apply_settings(candidates, settings or {}, varied or {})
    candidates = _apply_priors(candidates, priors or {})
    _refuse_mixed_scores(candidates)
    _check_custom_code(candidates)
    return replace(selection, candidates=candidates)


def find_models(design: Design, requests: Sequence[ModelRequest] | None) -> Selection:
    """Return the requested models with no settings and no checks of their code, which is enough to learn their names.

    `requests` are as in `select_models`. A model that is requested twice is entered once.
    """
    candidates: dict[str, Candidate] = {}
    left_out: dict[str, str] = {}
    for request in requests or [DEFAULT]:
        if isinstance(request, str) and request.strip() == DEFAULT:
            defaults = _default_models(design)
            left_out |= defaults.left_out
            requested = defaults.candidates
        else:
            requested = _resolve(request, design, candidates)
        for candidate in requested:
            _refuse_taken_name(candidate, candidates)
            candidates[candidate.name] = candidate
    left_out = {name: reason for name, reason in left_out.items() if name not in candidates}
    return Selection(list(candidates.values()), left_out)


def select_model(
    design: Design,
    request: ModelRequest,
    settings: ParameterSettings | None = None,
    varied: Varied | None = None,
) -> Candidate:
    """Return the one model that `request` stands for, with its settings. The arguments are as in `select_models`."""
    return select_models(design, [request], settings, varied).only()


def _default_models(design: Design) -> Selection:
    """Return the built-in models that are defaults on this design, and the reasons why the others are not."""
    candidates = []
    left_out = {}
    for name, model in BUILT_IN.items():
        if reason := model.reason_not_default(design):
            left_out[name] = reason
        else:
            candidates.append(Candidate(name, design, name))
    return Selection(candidates, left_out)


def _resolve(request: ModelRequest, design: Design, earlier: Mapping[str, Candidate]) -> list[Candidate]:
    """Return the candidates that one request stands for. A variant may be based on an `earlier` one, by its name."""
    if isinstance(request, str) and (variant := re.fullmatch(r"\s*(\w+)\s*=(.+)", request)):
        request = (variant[1], variant[2])
    if isinstance(request, tuple):
        name, base = request
        bases = [earlier[base]] if isinstance(base, str) and base in earlier else _resolve(base, design, {})
        if len(bases) != 1 or not is_plain_name(name):
            raise NeigError(
                f"The variant '{name}' needs one model, and a name in lower-case letters, digits and _."
            )
        return [replace(bases[0], name=name)]
    if isinstance(request, Model):
        return [Candidate(request.name, design, PickledModel.of(request))]
    name = request.strip()
    if name.endswith(".py"):
        return [Candidate(custom.model.name, design, custom) for custom in read_models(Path(name))]
    if name.lower() not in BUILT_IN:
        raise NeigError(f"There is no model '{name}'. {suggest(name, BUILT_IN)}")
    return [Candidate(name.lower(), design, name.lower())]


def _refuse_taken_name(candidate: Candidate, earlier: Mapping[str, Candidate]) -> None:
    """Raise a NeigError if the candidate has the name of a different model, built in or requested earlier."""
    is_name_of_earlier = earlier.get(candidate.name, candidate) != candidate
    is_name_of_built_in = candidate.name in BUILT_IN and candidate.model != candidate.name
    if is_name_of_earlier or is_name_of_built_in:
        origin = f"{candidate.model.path}: " if isinstance(candidate.model, PickledModel) else ""
        raise NeigError(f"{origin}another model is called '{candidate.name}' already. Rename yours.")


def _with_response(candidate: Candidate, response: str | PickledResponse) -> Candidate:
    """Return the candidate with the run's `response`, unless it is a custom model that brings one with it."""
    if isinstance(candidate.model, PickledModel) and candidate.model.response:
        response = candidate.model.response
    return replace(candidate, response=response)


def _apply_settings(
    candidates: list[Candidate], settings: ParameterSettings, varied: Varied
) -> list[Candidate]:
    """Return the candidates with their parameters fixed, freed and varied. A key that has no effect is refused."""
    refuse_unused(candidates, varied)
    # Twice, since a level such as beta[stable] exists, and can be fixed, only once its parameter varies.
    for _ in range(2):
        candidates = [_with_settings(candidate, settings, varied) for candidate in candidates]
    refuse_unused(candidates, settings)
    for key in varied:
        if not any(_varies(candidate, key) for candidate in candidates):
            raise NeigError(
                f"{argument('vary')}: '{key}' is fixed. Free it with {argument(parameters={key: 'free'})}."
            )
    return candidates


def _with_settings(candidate: Candidate, settings: ParameterSettings, varied: Varied) -> Candidate:
    setting_keys = settings_for(candidate, settings)
    overrides = {name: _parse_setting(key, settings[key]) for name, key in setting_keys.items()}
    varied_keys = settings_for(candidate, varied)
    columns = tuple((name, column_name(varied[key])) for name, key in varied_keys.items())
    return replace(candidate.with_overrides(overrides), varied=columns)


def _parse_setting(key: str, value: float | str) -> float | None:
    """Return the number at which a setting fixes its parameter, or None if it is "free"."""
    try:
        return None if value == "free" else float(value)
    except ValueError:
        raise NeigError(f"{key}={value}: give a number with a decimal point, or the word free.") from None


def _varies(candidate: Candidate, key: str) -> bool:
    """Return whether `key` names a parameter that varies in this candidate, as only a free one can."""
    return any(name in candidate.learner.space.varied for name in settings_for(candidate, [key]))


def _apply_priors(candidates: list[Candidate], given: Priors) -> list[Candidate]:
    """Return the candidates with their priors. A prior that has no effect, or allows no best value, is refused."""
    refuse_unused(candidates, given)
    priors = {key: Prior.of(key, prior) for key, prior in given.items()}
    refuse_fixed(candidates, priors, "prior")
    candidates = [_with_priors(candidate, priors) for candidate in candidates]
    for candidate in candidates:
        parameters = {parameter.name: parameter for parameter in candidate.learner.space.parameters}
        for name, prior in candidate.free_priors.items():
            prior.check(parameters[name])
    return candidates


def _with_priors(candidate: Candidate, priors: Mapping[str, Prior]) -> Candidate:
    keys = settings_for(candidate, priors)
    return replace(candidate, priors=tuple((name, priors[key]) for name, key in keys.items()))


def _refuse_mixed_scores(candidates: Sequence[Candidate]) -> None:
    """Raise a NeigError if some candidates score reaction times and others do not."""
    timed = [candidate.name for candidate in candidates if candidate.learner.response.is_timed]
    untimed = [candidate.name for candidate in candidates if not candidate.learner.response.is_timed]
    if timed and untimed:
        raise NeigError(
            f"{timed[-1]} scores choices with their times, and {untimed[-1]} choices alone. Such scores "
            f"cannot be ranked together. Fit them apart, or give the others a {argument('response')} of the same kind."
        )


def _check_custom_code(candidates: Sequence[Candidate]) -> None:
    """Try each custom model and response on made-up trials, and raise a NeigError that explains any mistake."""
    compiled_responses = set()  # compiling is slow, so a response is compiled with its first model only
    for candidate in candidates:
        if not candidate.custom_files:
            continue
        learner = candidate.learner
        response = candidate.response
        with explain_errors(*candidate.custom_files), np.errstate(all="ignore"):
            if isinstance(candidate.model, PickledModel):
                check_model(learner)
            if isinstance(response, PickledResponse):
                check_response(learner, response.custom, also_compiled=response not in compiled_responses)
                compiled_responses.add(response)
