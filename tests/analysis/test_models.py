import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neig
from analysis.data.design import Design
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.data.trials import MISSED, SHOWN_ALL, SHOWN_CHOSEN, SHOWN_NONE, Trials
from analysis.engine.likelihood import Likelihood
from analysis.models.built_in import BUILT_IN
from analysis.models.candidate import Candidate
from analysis.models.neig.tables import whole_tables
from analysis.models.selection import select_for, select_model, select_models
from analysis.responses.built_in import RESPONSES
from analysis.studies.simulation import task_design
from neig_common.errors import NeigError
from schedules.files.task_file import load_task
from schedules.spec.distributions import RewardScale
from tests.support.cohorts import REFERENCE, candidate, plain_trials, reference, succeed

EXPECTED = pd.read_csv(REFERENCE / "likelihoods.csv")
# Every kind of trial at once: games of two sizes, limited offers, hidden and unchosen rewards, and two levels.
LEVELS = (("condition", ("x", "y")),)
MIXED = Design(("a", "b", "c"), RewardScale(min=0, max=100), None, (), (2, 3), True, True, True, LEVELS)
PAIRS = replace(MIXED, options=("a", "b"), sizes=(2,))
MIXED_FOR = dict.fromkeys(("hgf", "hgf_leak"), PAIRS) | {
    "vkf_binary": replace(MIXED, rewards=RewardScale(min=0, max=1))
}
TRIPLES = replace(MIXED, sizes=(3,))


def mixed_design(name):
    """The widest variety of trials that the model can take."""
    if name.startswith("omniscient"):
        task = load_task("three-option")
        return replace(TRIPLES, rewards=task.rewards, task=task)
    return MIXED_FOR.get(name) or (TRIPLES if BUILT_IN[name].reason_against(MIXED) else MIXED)


def everything_free(model, design):
    names = Candidate(model, design, model).learner.space.names
    varied = dict.fromkeys(names, "condition") if design.levels else None
    return select_model(design, model, dict.fromkeys(names, "free"), varied).learner


def log_likelihood_of(trace, trials):
    return np.log(trace.probabilities[trials.scored, trace.choices[trials.scored]]).sum()


@st.composite
def awkward_trials(draw, design):
    """Runs of one choice or of misses, at the extremes of the range or between its grid points."""
    scale = design.rewards
    rewards = st.sampled_from([scale.min, scale.max]) | st.floats(scale.min, scale.max)
    runs = draw(
        st.lists(
            st.tuples(st.integers(MISSED, design.max_options - 1), rewards, st.sampled_from([1, 2, 40, 400])),
            min_size=1,
            max_size=8,
        )
    )
    choices, paid, lengths = map(np.array, zip(*runs, strict=True))
    choices, paid = choices.repeat(lengths), paid.repeat(lengths)
    n, width, rng = len(choices), design.max_options, np.random.default_rng(draw(st.integers(0, 9)))
    games = pd.factorize(
        rng.integers(2, size=n) if design.sizes else np.arange(n) >= draw(st.integers(0, n))
    )[0]
    sizes = np.array([width, design.n_options])[: games.max() + 1]
    choices, exists = np.minimum(choices, sizes[games] - 1), np.arange(width) < sizes[games, None]
    is_chosen = np.arange(width) == choices[:, None]
    payoffs = np.where(
        is_chosen, paid[:, None], np.where(exists, rng.choice(scale.grid[[0, 1, -1]], (n, width)), np.nan)
    )
    offered = exists & (
        (rng.random((n, width)) < 0.7) | is_chosen | (choices == MISSED)[:, None] | (not design.limits_offers)
    )
    shown = rng.choice([SHOWN_CHOSEN, *[SHOWN_ALL, SHOWN_NONE] * design.shows_unchosen], n)
    options = tuple(design.options[:size] for size in sizes)
    levels = {column: rng.integers(len(names), size=n) for column, names in design.levels}
    return Trials(choices, paid, games, options, offered, shown, payoffs, levels).with_choices(choices)


def assert_lanes_equal_floats(learner, trials):
    """Each lane has a vector of its own, and a block and a half are scored, as variants too.

    Where a filter is chaotic it magnifies the last digit, so only the first trials are compared.
    """
    trials = trials.first(60)
    vectors = learner.space.from_unit(
        np.random.default_rng(len(trials)).random((24, len(learner.space.free)))
    )
    traces = [learner.trace(vector, trials) for vector in vectors]
    is_exact = [trace.probabilities[trials.offered].min() > 1e-30 for trace in traces]
    with np.errstate(divide="ignore"):
        expected = np.array([log_likelihood_of(trace, trials) for trace in traces])
    found = Likelihood(learner, trials).many(vectors)
    assert learner.width == 16
    np.testing.assert_allclose(found[is_exact], expected[is_exact], rtol=1e-8, atol=1e-9)
    # A vector's score depends neither on its lane nor on its neighbours, nor on a pass that was remembered.
    variants = np.array([vectors[::-1], np.where(learner.is_read_by_pass, vectors[::-1], vectors)])
    together = Likelihood(learner, trials).many(variants)
    np.testing.assert_array_equal(together[0], found[::-1])
    np.testing.assert_array_equal(together[1], Likelihood(learner, trials).many(variants[1]))


def assert_sound(learner, data):
    trials = data.draw(awkward_trials(learner.design))
    assert_lanes_equal_floats(learner, trials)
    coordinate = st.sampled_from([0.0, 1.0]) | st.floats(0, 1)
    unit = data.draw(st.lists(coordinate, min_size=len(learner.space.free), max_size=len(learner.space.free)))
    vector = learner.space.from_unit(np.array(unit))

    assert -np.inf < Likelihood(learner, trials)(vector) <= 0
    np.testing.assert_allclose(learner.trace(vector, trials).probabilities.sum(axis=1), 1, atol=1e-12)

    played = learner.play(vector, trials, np.random.default_rng(0))
    np.testing.assert_array_equal(played.answered, trials.answered)
    assert trials.offered[trials.answered, played.choices[trials.answered]].all()
    expected = log_likelihood_of(learner.trace(vector, played), played)
    assert Likelihood(learner, played)(vector) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("response", RESPONSES)
def test_every_response_plays_and_is_scored_and_is_named_in_the_help(response):
    trials, truth = neig.simulate("continuous", "rl", 1, response=response)
    at_truth, elsewhere = (
        neig.score(trials, truth.assign(**changed))["log_likelihood"][0]
        for changed in ({}, {"learning_rate": 0.001})
    )
    assert at_truth > elsewhere + 10
    assert response in neig.fit.__doc__
    assert response in succeed("fit", "--help").out


@pytest.mark.parametrize("model", ["nrl", "neig", "frequency", "bimodal_memory", "hgf_leak"])
@settings(max_examples=25)
@given(data=st.data())
def test_every_model_is_sound_on_plain_trials_over_its_whole_range(model, data):
    assert_sound(everything_free(model, task_design(load_task("continuous"))), data)


@pytest.mark.parametrize(("n_options", "model"), [(4, "gaussian_full"), (10, "nrl")])
@settings(max_examples=10)
@given(data=st.data())
def test_more_options_and_negative_fractional_rewards(n_options, model, data):
    design = Design(tuple("abcdefghij"[:n_options]), RewardScale(min=-1, max=1, step=0.1))
    assert_sound(everything_free(model, design), data)


@pytest.mark.parametrize("model", BUILT_IN)
@settings(max_examples=15)
@given(data=st.data())
def test_every_model_is_sound_with_sets_offers_levels_and_any_feedback(model, data):
    assert_sound(everything_free(model, mixed_design(model)), data)


@pytest.mark.parametrize("name", ["sets", "forced", "limited", "feedback", "conditions"])
def test_reference_likelihoods_of_games(name):
    """Compiling every model for every design would take minutes. So the sets run compiled, and the rest as Python."""
    dataset = load_dataset([REFERENCE / "games" / f"{name}.csv"], Hints(rewards="0:100"))
    for row in pd.read_csv(REFERENCE / "games" / f"{name}_likelihoods.csv").to_dict("records"):
        own, selection = select_for(
            dataset, [row["model"]], None, dict.fromkeys(row.get("vary", "").split(), "condition")
        )
        learner, trials = selection.only().learner, own.trials[row["participant"]]
        vector = learner.space.vector(row)
        found = [log_likelihood_of(learner.trace(vector, trials, compiled=False), trials)]
        if name in ("sets", "conditions") or row["model"] == "rl":
            found.append(Likelihood(learner, trials)(vector))
        np.testing.assert_allclose(found, row["log_likelihood"], rtol=0, atol=1e-9, err_msg=row["model"])


@pytest.mark.parametrize("model", EXPECTED["model"].unique())
def test_reference_likelihoods(model):
    for row in EXPECTED[EXPECTED["model"] == model].to_dict("records"):
        learner, trials = (
            candidate(model, row["task"]).learner,
            reference(row["task"]).trials[row["participant"]],
        )
        found = Likelihood(learner, trials)(learner.space.vector(row))
        assert found == pytest.approx(row["log_likelihood"], abs=1e-9)


def test_a_certain_mistake_costs_exactly_its_odds():
    learner = candidate("wsls").learner
    trials = plain_trials([0, 0], 11.0)
    vector = learner.space.vector({"beta": 4000, "repetition": 0})
    assert Likelihood(learner, trials)(vector) == pytest.approx(np.log(0.5) - 2000)


def test_a_reward_between_grid_points_is_spread_from_where_it_is():
    learner = candidate("neig").learner
    vector = learner.space.vector(
        {"beta": 1, "lapse": 0, "repetition": 0, "volatility": 0, "observation_noise": 3}
    )
    task = learner.task_view()
    high, low = learner.inspect_states(
        vector, plain_trials([0], 40.5), lambda state: whole_tables(state.tables, task)
    )[0]
    assert (low - 1 / 89) @ task.grid == pytest.approx(40.5)
    assert task.grid[high > 1 / 89][0] == 41  # halves round up


def test_play_draws_choices_at_their_probabilities():
    learner = candidate("random", "three-option").learner
    blank = plain_trials([0] * 30_000, 50.0, 3, payoffs=np.full((30_000, 3), 50.0))
    choices = learner.play(
        learner.space.vector({"repetition": np.log(4)}), blank, np.random.default_rng(0)
    ).choices
    assert (choices[1:] == choices[:-1]).mean() == pytest.approx(4 / 6, abs=0.01)
    np.testing.assert_allclose(np.bincount(choices) / 30_000, 1 / 3, atol=0.02)


def test_the_default_set_says_what_it_leaves_out():
    two = select_models(Design(("a", "b"), RewardScale(min=0, max=1)))
    assert "true distributions" in two.left_out["omniscient"]
    assert len(two.candidates) == 22
    three = select_models(task_design(load_task("three-option")))
    assert set(three.left_out) == {
        "hgf",
        "hgf_leak",
        "range",
        "rl_confirm",
        "vkf_binary",
        *map("".join, itertools.product(["bimodal", "bimodal_memory"], ["_full", "_ev"])),
    }


def test_parameters_can_be_fixed_and_freed():
    design, settings = task_design(load_task("continuous")), {"repetition": 0, "rl.initial_value": "free"}
    chosen = select_models(design, ["rl", "nrl", "neig", "fitted_gaussian", "random"], settings).candidates
    assert [c.learner.n_params for c in chosen] == [4, 3, 4, 6, 0]


@pytest.mark.parametrize(
    ("models", "settings", "message"),
    [
        (["nieg"], {}, "Did you mean 'neig'"),
        (["rl"], {"volatility": 0.1}, "None of these models has a parameter 'volatility'"),
        (["rl"], {"lapse": 2}, "lapse = 2 is impossible"),
        (["rl"], {"lapse": "nan"}, "impossible"),
        (["rl"], {"lapse": "low"}, "give a number"),
        (["neig_argmax"], {}, "does not apply"),
    ],
)
def test_a_wrong_request_is_refused(models, settings, message):
    with pytest.raises(NeigError, match=message):
        select_models(task_design(load_task("continuous")), models, settings)
