"""The analysis that `neig fit` runs, from the fits to the finding, in one place for the report and for scripts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from analysis.behaviour.curves import Curves
from analysis.behaviour.falsification import Falsification, falsify
from analysis.behaviour.quality import find_exclusions, quality_table
from analysis.behaviour.twins import needs_twins, twin_curves
from analysis.comparison.extra_parts import ExtraPart, Gain, assess_extra_part
from analysis.comparison.finding import (
    explain_extra_part,
    explain_identifiability,
    explain_starts,
    name_uninformed,
    name_unlike,
    state_finding,
)
from analysis.comparison.identifiability import assess_identifiability
from analysis.comparison.learning import RANDOM, Learning, assess_learning
from analysis.comparison.precision import estimate_evidence_as_needed
from analysis.comparison.ranking import Comparison, Criterion, check_criterion, compare_models
from analysis.comparison.sensitivity import ruling_sensitivity
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP, CohortFit, Fitter, participants_with_too_few_trials
from analysis.fitting.estimates import Estimate, vectors_by_participant
from analysis.fitting.population.effects import find_contrast
from analysis.fitting.population.evidence.levels import ModelEvidence, estimate_evidence, with_evidence
from analysis.fitting.population.hierarchical import HierarchicalFit, check_contrasts, fit_hierarchy
from analysis.fitting.population.people import people_table
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import to_netcdf
from analysis.fitting.prediction import early_trials, holdout_scores
from analysis.fitting.trialwise import trialwise_table
from analysis.models.candidate import Candidate
from analysis.models.selection import Selection, prepare_dataset
from analysis.responses.softmax import SOFTMAX
from neig_common.arrays import Floats
from neig_common.errors import NeigError


@dataclass(frozen=True)
class Plan:
    """What an analysis does beyond fitting each person.

    Attributes
    ----------
    exclude
        The participants to leave out of the conclusions. They are still fitted.
    exclude_if
        Rules that exclude participants by the quality of their data, such as "accuracy<0.55".
    replays
        How many times each model replays each person's schedule, for the learning curves.
    holdout
        The share of each person's trials, at their end, to predict from a fit of the rest. None skips this test.
    hierarchical
        Whether to sample the population of every model, and not only of those that a question needs.
    sensitivity
        Whether to refit with other values of `prior_weight` and `spread`.
    criterion
        What the models are compared by: "evidence" or "bic".
    covariates
        Columns with one value for each person, whose effects on the parameters are estimated.
    contrasts
        Differences between two parameters, each written "A-B", to be estimated in the population.
    pools_levels
        Whether a parameter that follows a column is reason enough to sample the population.
    """

    exclude: Sequence[str] = ()
    exclude_if: Sequence[str] = ()
    replays: int = 100
    holdout: float | None = None
    hierarchical: bool = False
    sensitivity: bool = False
    criterion: Criterion = "evidence"
    covariates: Sequence[str] = ()
    contrasts: Sequence[str] = ()
    pools_levels: bool = True


@dataclass
class Results:
    """The analysis of one data set by a selection of models. Each result is computed on first use, and then kept.

    Excluded participants are fitted too, but the results are about the `included` unless they say otherwise. A mistake
    in the plan raises NeigError on construction, before anything is fitted.

    Attributes
    ----------
    dataset
        Everyone's trials.
    selection
        The models to fit and compare.
    fitter
        Makes the fits, and holds the seed and the workers.
    plan
        What to do beyond fitting.
    candidates
        The selection's models, by name.
    quality
        A row per participant, with measures of the quality of their data.
    excluded
        The reason for each exclusion, by participant.
    samples_population
        Whether the plan calls for a hierarchical fit.
    """

    dataset: Dataset
    selection: Selection
    fitter: Fitter
    plan: Plan = field(default_factory=Plan)

    def __post_init__(self) -> None:
        plan = self.plan
        self.candidates = {candidate.name: candidate for candidate in self.selection.candidates}
        self._extra_evidence: dict[Candidate, ModelEvidence] = {}  # of models outside the comparison
        self.quality = quality_table(self.dataset)
        self.excluded: Mapping[str, str] = find_exclusions(self.quality, plan.exclude, plan.exclude_if)
        check_criterion(plan.criterion)
        check_contrasts(plan.contrasts, self.selection.candidates)

        unfittable = participants_with_too_few_trials(self.dataset.trials, self.selection.candidates)
        kept = self.dataset.without({*self.excluded, *unfittable})
        compares_levels = (
            plan.pools_levels and bool(self.dataset.design.levels) and len(kept.participants) >= MIN_GROUP
        )
        self.samples_population = bool(
            plan.hierarchical or plan.covariates or plan.contrasts or compares_levels
        )

        # These two are called only for their checks, so that a mistake shows before the fits and not after them.
        if self.samples_population:
            Predictors.of(kept, plan.covariates)
        if plan.holdout is not None:
            early_trials(self.dataset.trials, plan.holdout)

    @property
    def table_names(self) -> list[str]:
        """The names of the files that `tables` may return, which are known without fitting anything."""
        names = ["fits", "trialwise"]
        if self.plan.criterion == "evidence":
            names.append("posterior_fits")
        if self.fitter.settings.method == "slice":
            names.append("posteriors")
        if self.plan.holdout is not None:
            names.append("holdout")
        if self.plan.sensitivity:
            names.append("sensitivity")
        if self.samples_population:
            names += ["hierarchical_fits", "population", "group_differences", "effects"]
        return [f"{name}.csv" for name in names]

    @cached_property
    def fitted(self) -> CohortFit:
        """The separate fit of every model to every participant, excluded or not."""
        return self.fitter.fit(self.dataset.trials, self.selection.candidates)

    @cached_property
    def included(self) -> Dataset:
        """The data set without those who are excluded or could not be fitted. Raises NeigError if no one is left."""
        left_out = {*self.excluded, *self.fitted.unusable}
        if left_out >= set(self.dataset.participants):
            raise NeigError("Every participant is either excluded or unusable.")
        return self.dataset.without(left_out) if left_out else self.dataset

    @cached_property
    def evidence(self) -> dict[str, ModelEvidence]:
        """Each model's held-out evidence, by name. Empty if the criterion is BIC, or the people are too few."""
        return self._evidence_if_planned(self.selection.candidates, self.included.trials, self.fitted.table)

    @cached_property
    def all_fits(self) -> pd.DataFrame:
        """The table fits.csv, with a row per participant and model. The excluded are marked, and have no evidence."""
        fits = with_evidence(self.fitted.table, self.included.trials, self.evidence)
        return fits.assign(excluded=fits["participant"].isin(self.excluded)) if self.excluded else fits

    @cached_property
    def fits(self) -> pd.DataFrame:
        """The included participants' rows of `all_fits`."""
        return self.all_fits[self.all_fits["participant"].isin(self.included.participants)]

    @cached_property
    def posterior_fits(self) -> pd.DataFrame:
        """Each person's posterior medians and intervals, under a population that was estimated without them.

        There is a row per participant and model with free parameters. Without the evidence, the table is empty.
        """
        tables = []
        for name, evidence in self.evidence.items():
            if len(evidence.means):
                table = people_table(self.candidates[name], self.included.trials, evidence.quantiles)
                tables.append(table.assign(ess=evidence.ess))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @cached_property
    def comparison(self) -> Comparison:
        """The ranking of the models, and the verdict on which of them are beaten."""
        return self._compare(self.fits)

    @cached_property
    def comparison_of_everyone(self) -> Comparison:
        """The comparison of the models as it would be if no one were excluded."""
        cohort = self.dataset.without(self.fitted.unusable).trials
        fits = self.fitted.table
        evidence = self._evidence_if_planned(self.selection.candidates, cohort, fits)
        return self._compare(with_evidence(fits, cohort, evidence))

    @cached_property
    def learning(self) -> Learning:
        """The test for any sign of learning: whether the best model beats players who ignore the rewards."""
        best = self.candidates[self.comparison.winner]
        if self.dataset.is_timed or self.dataset.design.biases:
            return self._learning_with_times_or_biases(best)

        def weigh_best(cohort: Mapping[str, Trials]) -> ModelEvidence:
            return self._fine_evidence(best, cohort, self.fits)

        return assess_learning(self.fits, self.included, self.evidence.get(best.name), weigh_best)

    def refit(self, candidates: Sequence[Candidate]) -> pd.DataFrame:
        """Fit other models to the same people. Returns a table of fits, with the evidence if that is the criterion."""
        cohort = self.included.trials
        fits = self.fitter.fit(cohort, candidates, "Refitting").table
        return with_evidence(fits, cohort, self._evidence_if_planned(candidates, cohort, fits))

    def evidence_of(self, candidate: Candidate) -> ModelEvidence:
        """Fit a model that is not in the comparison, and return its held-out evidence."""
        if candidate not in self._extra_evidence:
            cohort = self.included.trials
            fits = self.fitter.fit(cohort, [candidate], "Refitting").table
            self._extra_evidence[candidate] = self._fine_evidence(candidate, cohort, fits)
        return self._extra_evidence[candidate]

    @cached_property
    def finding(self) -> list[str]:
        """The sentences that state the conclusion, followed by any cautions about the models that it rests on."""
        comparison = self.comparison
        noun = self.dataset.noun
        sentences = state_finding(comparison, self.learning, noun)
        interpreted = self._interpreted_models()
        if self.learning.in_the_group:
            sentences += explain_starts(self.selection, comparison, noun)
            for candidate in interpreted:
                if part := self._extra_part(candidate):
                    sentences.append(explain_extra_part(part, noun, comparison.criterion))
        for candidate in interpreted:
            sentences += self._cautions_about_parameters(candidate)
        return sentences

    @cached_property
    def curve_maker(self) -> Curves:
        """The object that computes behavioural curves on these trials, for the people or for a model."""
        return Curves(self.included, self.fitter.settings.seed)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The behavioural curves of the people, and of each model at their estimates, as one table from `Curves`."""
        by_model = self.fitter.workers.map(Curves.of_model, self._replay_jobs(self.candidates), "Replaying")
        return pd.concat([self.curve_maker.of_people(), *by_model], ignore_index=True)

    @cached_property
    def falsification(self) -> Falsification:
        """The test of whether each model reproduces the people's curves.

        Where bias in the estimates could reject a true model, the test is calibrated on simulated twins of the people.
        """
        models = self.comparison.models
        if not needs_twins(self.curve_maker):
            return falsify(self.curves, models)
        twins = self.fitter.workers.map(twin_curves, self._replay_jobs(models), "Calibrating")
        return falsify(self.curves, models, dict(zip(models, twins, strict=True)))

    @cached_property
    def holdout(self) -> pd.DataFrame:
        """How well each model predicts each person's last trials from their earlier ones. Empty unless planned."""
        if self.plan.holdout is None:
            return pd.DataFrame()
        return holdout_scores(self.included.trials, self.selection.candidates, self.fitter, self.plan.holdout)

    @cached_property
    def leading_models(self) -> list[Candidate]:
        """The models whose effects are reported first: for each question, the best-ranked one that can answer it.

        A contrast, or a parameter that follows a column, needs a model with those parameters. Covariates need only a
        model with free parameters, and the best such model also serves if nothing is asked.
        """
        ranked = [self.candidates[name] for name in self.comparison.models]
        ranked = [model for model in ranked if model.learner.space.free_names]
        able_by_question = []
        for contrast in self.plan.contrasts:
            able = [model for model in ranked if find_contrast(contrast, model.learner.space.free_names)]
            able_by_question.append(able)
        for parameter in self._varied_parameters():
            able = [model for model in ranked if parameter in model.learner.space.varied]
            able_by_question.append(able)
        if self.plan.covariates or not able_by_question:
            able_by_question.append(ranked)
        return list(dict.fromkeys(able[0] for able in able_by_question if able))

    @cached_property
    def hierarchy(self) -> HierarchicalFit | None:
        """The hierarchical fit of the `leading_models`, or of all if the plan says so. None if none is called for."""
        if not self.samples_population:
            return None
        return self.fit_hierarchically(
            self.selection.candidates if self.plan.hierarchical else self.leading_models
        )

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """Each model's mean BIC above the best, as `prior_weight` and `spread` change. Empty unless planned."""
        if not self.plan.sensitivity:
            return pd.DataFrame()
        return ruling_sensitivity(self.included.trials, self.selection.candidates, self.fits, self.fitter)

    def fit_hierarchically(self, candidates: Sequence[Candidate]) -> HierarchicalFit:
        """Fit these of the selection's models hierarchically, with the plan's covariates and contrasts."""
        return fit_hierarchy(
            self.included.trials,
            Predictors.of(self.included, self.plan.covariates),
            candidates,
            self.fitted.table,
            self.fitter.workers,
            self.fitter.settings.seed,
            self.plan.contrasts,
        )

    def estimates(self, model: str) -> dict[str, Floats]:
        """The parameter vectors of the named model's separate fits, by participant."""
        return vectors_by_participant(self.fits, self.candidates[model])

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `neig fit` writes, by file name. None is empty, and trialwise.csv is the winner's."""
        winner = self.candidates[self.comparison.winner]
        hierarchy = self.hierarchy
        estimates = [Estimate(name, winner, vector) for name, vector in self.estimates(winner.name).items()]
        tables = {
            "fits": self.all_fits,
            "posterior_fits": self.posterior_fits,
            "posteriors": self.fitted.posteriors,
            "trialwise": trialwise_table(self.included, estimates),
            "holdout": self.holdout,
            "sensitivity": self.sensitivity,
        }
        if hierarchy:
            tables["hierarchical_fits"] = hierarchy.people
            tables["population"] = hierarchy.population
            tables["group_differences"] = hierarchy.differences
            tables["effects"] = hierarchy.effects
        return {f"{name}.csv": table for name, table in tables.items() if not table.empty}

    def posterior_draw_files(self) -> dict[str, bytes]:
        """The posterior draws of each population that was sampled, as netCDF, by file name."""
        draws_by_model = self.hierarchy.draws if self.hierarchy else {}
        return {f"population/{model}.nc": to_netcdf(draws) for model, draws in draws_by_model.items()}

    def _evidence_if_planned(
        self, candidates: Sequence[Candidate], cohort: Mapping[str, Trials], fits: pd.DataFrame
    ) -> dict[str, ModelEvidence]:
        """Each model's evidence, as precise as their comparison needs. Empty if the criterion is BIC."""
        if self.plan.criterion != "evidence":
            return {}
        return estimate_evidence_as_needed(candidates, cohort, fits, self.fitter)

    def _fine_evidence(
        self, candidate: Candidate, cohort: Mapping[str, Trials], fits: pd.DataFrame
    ) -> ModelEvidence:
        """One model's evidence at level 1 of precision, the first above the rough level."""
        return estimate_evidence({candidate: 1}, cohort, fits, self.fitter)[candidate.name]

    def _replay_jobs(
        self, models: Iterable[str]
    ) -> list[tuple[Curves, Candidate, dict[str, Floats], int, int]]:
        """For each named model, the arguments that `Curves.of_model` and `twin_curves` take."""
        seed = self.fitter.settings.seed
        return [
            (self.curve_maker, self.candidates[name], self.estimates(name), self.plan.replays, seed)
            for name in models
        ]

    def _learning_with_times_or_biases(self, best: Candidate) -> Learning:
        """Test for learning where the models have reaction times or biases.

        The players who ignore the rewards have neither, so the best model is set against them without its own. It must
        also beat `random` with the times and the biases, or those alone might explain its lead. That second test is
        skipped for a custom response.
        """
        design = replace(best.design, biases=())
        response = SOFTMAX.name if self.dataset.is_timed else best.response
        plain_model = replace(best, design=design, response=response)
        plain_dataset = prepare_dataset(replace(self.included, design=design), [plain_model])
        plain_plan = Plan(criterion="bic", pools_levels=False)
        learning = Results(plain_dataset, Selection([plain_model]), self.fitter, plain_plan).learning

        has_custom_response = not isinstance(best.response, str)
        is_shown = learning.in_the_group and (has_custom_response or self._beats_random(best))
        return replace(learning, in_the_group=is_shown, lead=None)

    def _beats_random(self, best: Candidate) -> bool:
        """Whether `best` clearly beats the model `random` with the same response, which is fitted here if need be."""
        if best.model == RANDOM:
            return False
        cohort = self.included.trials
        fits = self.fits
        if not (self.evidence and RANDOM in self.candidates):
            pair = [best, replace(best, name=RANDOM, model=RANDOM)]
            fits = self.fitter.fit(cohort, pair, "Refitting").table
            fits = with_evidence(fits, cohort, estimate_evidence_as_needed(pair, cohort, fits, self.fitter))
        criterion: Criterion = "evidence" if len(cohort) >= MIN_GROUP else "bic"
        return Gain.of(best.name, RANDOM, fits, criterion).is_clear

    def _interpreted_models(self) -> list[Candidate]:
        """The models whose parameters a reader will interpret: the winner, and any whose effects are reported first."""
        models = [self.candidates[self.comparison.winner]]
        if self.samples_population:
            models += self.leading_models
        return list(dict.fromkeys(models))

    def _cautions_about_parameters(self, candidate: Candidate) -> list[str]:
        """Sentences on parameters that the data say little about, and on people who are unlike the rest."""
        noun = self.dataset.noun
        fits = self.fits[self.fits["model"] == candidate.name]
        sentences = name_uninformed(candidate, fits, noun)
        if self.evidence and self.learning.in_the_group:
            information = self.evidence[candidate.name].information
            pinning = assess_identifiability(candidate.learner.space.free_names, information)
            sentences += name_unlike(candidate.name, fits, noun)
            sentences += explain_identifiability(candidate.name, pinning, noun)
        return sentences

    def _extra_part(self, larger: Candidate) -> ExtraPart | None:
        """What `larger` adds to the best-ranked model that it contains, if there is one and the people are enough."""
        ranked = [self.candidates[name] for name in self.comparison.models]
        contained = [model for model in ranked if larger.contains(model)]
        if not contained or self.comparison.n_participants < MIN_GROUP:
            return None
        return assess_extra_part(larger, contained[0], self.fits, self.comparison, self.refit)

    def _varied_parameters(self) -> list[str]:
        """The names of the parameters that follow a column in any of the models."""
        names: list[str] = []
        for candidate in self.selection.candidates:
            names += candidate.learner.space.varied
        return list(dict.fromkeys(names))

    def _compare(self, fits: pd.DataFrame) -> Comparison:
        families = {name: candidate.learner.model.family for name, candidate in self.candidates.items()}
        return compare_models(fits, families, self.plan.criterion)
