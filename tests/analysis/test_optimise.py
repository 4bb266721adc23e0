from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy import stats

from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from analysis.report.optimum_report import optimum_report
from analysis.studies.optimisation import design_search
from analysis.studies.optimisation.separation import Aim, Assessment
from analysis.studies.optimisation.strategy import EvolutionStrategy
from analysis.studies.optimisation.task_space import TaskSpace
from analysis.studies.players import PlayerSource
from neig import optimise, plot
from neig_common.errors import NeigError
from schedules.files.task_file import BUILT_IN, load_task, short_task, task_settings
from schedules.files.task_writer import derived_task_text
from schedules.spec.task import Task
from tests.support.cohorts import candidate, neig, succeed
from tests.support.fakes import small_task


def possible_tasks(space, least=5):
    found = []
    for point in np.random.default_rng(0).random((8, space.size)):
        with suppress(NeigError):
            found.append(space.task_at(point))
    assert len(found) >= least
    return found


# Under a criterion, two possible rewards with their means leave nothing to search.
@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in ("criterion", "selection")])
def test_every_design_keeps_the_length_the_scale_and_the_means(name, tmp_path):
    original = load_task(name)
    for task in possible_tasks(TaskSpace(original, [], {}, False)):
        assert (task.trials, task.rewards) == (original.trials, original.rewards)
        for own, old in zip(task.phases(), original.phases(), strict=True):
            np.testing.assert_allclose(own.means, old.means, atol=2e-4 * original.rewards.span)
    assert task != original
    (tmp_path / "t.yaml").write_text(
        derived_task_text(task, original, ["A heading."], (tmp_path, tmp_path)), "utf-8"
    )
    assert load_task(tmp_path / "t.yaml") == task


def test_a_part_that_keeps_to_a_corner_of_the_scale_stays_there():
    for task in possible_tasks(TaskSpace(load_task("scales"), [], {}, False)):
        paid = [task.rewards.grid[phase.probabilities.any(axis=0)].tolist() for phase in task.phases()]
        assert paid[1:] == [list(range(10, 21)), [1, 10, 100]]


def test_settings_are_pinned_and_freed_by_their_keys():
    original = load_task("continuous")
    tasks = possible_tasks(
        TaskSpace(original, ["episodes", "distributions.worst"], {"forced": (0.4, 0.5)}, True)
    )
    assert {task.episodes for task in tasks} == {original.episodes}
    assert all(task.distributions["worst"] == original.distributions["worst"] for task in tasks)
    assert all(0.4 <= task.forced <= 0.5 for task in tasks)
    assert np.ptp([task.main_phase().means[0] for task in tasks]) > 5
    shorter = possible_tasks(TaskSpace(original, [], {"trials": (300, 500)}, False))
    assert all(300 <= task.trials <= 500 for task in shorter)


@pytest.mark.parametrize(
    ("name", "key", "low", "high"),
    [
        ("continuous", "forced", 0.12, 0.13),
        ("continuous", "trials", 801, 805),
        ("volatility", "trials", 901, 905),
        ("continuous", "rewards.max", 95.4, 98.6),
        ("continuous", "timing.symbols", 1.0001, 1.0004),
    ],
)
def test_a_freed_number_fills_its_range_and_never_leaves_it(name, key, low, high):
    tasks = possible_tasks(TaskSpace(load_task(name), ["distributions"], {key: (low, high)}, False))
    values = set(map(attrgetter(key), tasks))
    assert low <= min(values) < max(values) <= high


def test_a_range_that_holds_no_possible_value_is_refused():
    with pytest.raises(NeigError, match=r"steps of 1, and none lies from 5.2 to 5.8"):
        TaskSpace(load_task("continuous"), [], {"blocks": (5.2, 5.8)}, False)


def test_a_pin_holds_in_every_part_and_set():
    volatility, pairs = load_task("volatility"), load_task("pairs")
    for task in possible_tasks(TaskSpace(volatility, ["episodes"], {}, False)):
        assert (task.parts, task.training) == (volatility.parts, volatility.training)
    assert TaskSpace(load_task("scales"), ["distributions"], {}, False).searched == ["episodes", "forced"]
    assert TaskSpace(pairs, ["distributions"], {}, True).searched == ["forced"]


def test_what_follows_a_searched_setting_can_be_pinned_and_stays_possible():
    discrete, volatility = load_task("discrete"), load_task("volatility")
    weight = {"distributions.best.weights.9.0": (0.5, 0.6)}
    for task in possible_tasks(TaskSpace(discrete, ["training", "prime"], weight, False), least=2):
        assert (task.training, task.prime) == (discrete.training, discrete.prime)
        assert 0.5 <= task.distributions["best"].weights[9] <= 0.6
    shorter = possible_tasks(TaskSpace(volatility, ["distributions"], {"trials": (500, 900)}, False))
    assert all(490 <= sum(part.trials for part in task.parts) <= 910 for task in shorter)
    narrower = possible_tasks(TaskSpace(load_task("continuous"), [], {"rewards.max": (85, 95)}, False))
    assert all(85 <= task.rewards.max <= 95 for task in narrower)
    forced = load_task("forced")
    text = derived_task_text(forced.model_copy(update={"forced": 0.0}), forced, [], (Path(), Path()))
    assert "# Changed. It was: 0.25\nforced: 0\n" in text
    usual = small_task(controls={})
    lenient = small_task(controls={"mean_tolerance": 5})
    for task, original in permutations([usual, lenient]):
        assert (
            Task.model_validate(yaml.safe_load(derived_task_text(task, original, [], (Path(), Path()))))
            == task
        )


def test_a_labs_images_are_found_from_the_new_file(tmp_path):
    Image.new("RGB", (50, 50), "red").save(tmp_path / "red.png")
    settings = task_settings(load_task("continuous")) | {"presentation": {"images": {"circle": "red.png"}}}
    task = Task.model_validate(settings)
    (folder := tmp_path / "new").mkdir()
    (folder / "t.yaml").write_text(derived_task_text(task, task, [], (tmp_path, folder)), "utf-8")
    assert load_task(folder / "t.yaml").presentation.images == {"circle": "../red.png"}
    succeed("task", folder / "t.yaml")


def test_separation_is_the_difference_of_two_maxima_from_fit():
    aim, task = Aim.of([candidate("rl"), candidate("nrl")], PlayerSource(), None), short_task("short", 160, 8)
    blank, models = aim.set_up(task, 3, seed=5)
    cohort = {player.name: player.trials for player in aim.source.players(models[1], blank, 5)}
    fits = Fitter(workers=Workers(1)).fit(cohort, models).table.pivot(index="participant", columns="model")
    found = aim.assess(task, 3, 5, thorough=True)
    gaps = fits["log_likelihood"]["nrl"] - fits["log_likelihood"]["rl"]
    np.testing.assert_allclose(found.separations[aim.pairs.index((1, 0))], gaps, atol=0.05)
    best = blank.games.positions("best").reshape(3, -1)
    choices = np.array([trials.choices for trials in cohort.values()])
    np.testing.assert_allclose(found.accuracies[1, :3], 100 * (choices == best).mean(axis=1))


def test_a_parameter_is_better_measured_fairly_in_everyone_than_very_well_in_a_few():
    even, uneven = (
        Assessment(np.array([own]), np.zeros((1, 4))) for own in ([20.0] * 4, [100.0, 100, 2, -1])
    )
    measuring = Aim.of([candidate("nrl")], PlayerSource(), "learning_rate")
    assert measuring.merit(even) == pytest.approx(20)
    assert measuring.merit(uneven) < 3


def test_the_quick_estimate_of_a_separation_is_near_the_full_one():
    aim = Aim.of([candidate("rl"), candidate("nrl")], PlayerSource(), None)
    task = load_task("continuous")
    quick = np.hstack([aim.assess(task, 1, seed, thorough=False).separations for seed in range(24)])
    full = np.hstack([aim.assess(task, 1, seed, thorough=True).separations for seed in range(24)])
    gaps = quick - full
    assert (np.abs(gaps.mean(axis=1)) < 3 * stats.sem(gaps, axis=1)).all()
    assert (quick.mean(axis=1) > 10 * stats.sem(gaps, axis=1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_strategy_finds_a_noisy_minimum_on_a_face_and_beside_impossible_points(seed):
    rng = np.random.default_rng(seed)
    best = np.array([0.0, 1.0, 0.3, 0.7, 0.5, 0.2])
    strategy = EvolutionStrategy(len(best), rng)
    for _ in range(20):
        points = strategy.draw(24)
        costs = np.abs(points - best).sum(axis=1) + rng.normal(0, 0.1, len(points))
        strategy.update(np.where(points[:, 2] > 0.45, np.inf, costs))
    np.testing.assert_allclose(strategy.centre, best, atol=0.1)


@pytest.fixture
def quick(monkeypatch, tmp_path):
    for name, value in {
        "_FINAL_BATCHES": 1,
        "_FRESH_BATCHES": 3,
        "_POOL_SIZE": 6,
        "_MODEL_SELECTION_SIZES": (4,),
    }.items():
        monkeypatch.setattr(design_search, name, value)
    (tmp_path / "short.yaml").write_text(yaml.safe_dump(task_settings(short_task("short", 200, 10))))
    return ["optimise", "--task", tmp_path / "short.yaml", "--seed", 1, "--designs", 24, "--pin", "forced"]


def test_a_better_task_is_written_that_can_be_played_and_is_the_same_at_any_jobs(quick, tmp_path):
    for jobs in (1, 2):
        options = [
            "--models",
            "rl,nrl",
            "--free",
            "trials=500:600",
            "--accuracy",
            20,
            "--jobs",
            jobs,
            "--out",
            tmp_path / f"{jobs}.yaml",
        ]
        assert "The weakest separation rises" in succeed(*quick, *options).out
    assert (tmp_path / "1.yaml").read_bytes() == (tmp_path / "2.yaml").read_bytes()
    assert "# Changed. It was: {count: 10, shortest: 18, longest: 22}" in (tmp_path / "1.yaml").read_text(
        "utf-8"
    )
    drawn = succeed("schedule", "--task", tmp_path / "1.yaml", "--seed", 0, "--out", tmp_path / "one.csv")
    assert "NOT MET" not in drawn.out
    assert set(pd.read_csv(tmp_path / "1-report" / "tables" / "power.csv")["design"]) == {"before", "after"}
    assert "exists already" in neig(*quick, *options).err


def test_python_returns_the_tables_and_the_new_task(quick, tmp_path):
    free = {"trials": (500, 600)}
    result = optimise(
        tmp_path / "short.yaml", ["rl", "nrl"], pin="forced", free=free, accuracy=20, designs=24, seed=1
    )
    assert [path.name for path in tmp_path.iterdir()] == ["short.yaml"]
    weakest = result.separation.groupby("design")["separation"].min()
    assert weakest["after"] > weakest["before"]
    new_task = Task.model_validate(yaml.safe_load(result.task_text))
    assert result.design["trials"].tolist() == [200, new_task.trials]
    legend = plot(result.power).axes[-1].get_legend()
    assert legend.texts[0].get_text() == "before, 200 trials"


def test_no_task_is_written_where_the_setting_searched_changes_nothing(quick, tmp_path):
    idle = [
        "--pin",
        "distributions,episodes",
        "--free",
        "timing.delay=0.1:0.2",
        "--parameter",
        "nrl.learning_rate",
    ]
    found = succeed(*quick, *idle, "--jobs", 1, "--out", tmp_path / "new.yaml")
    assert "Nothing did better beyond the simulation's error" in found.out
    assert "detect a difference of 0.12 in learning_rate" in found.out
    assert not (tmp_path / "new.yaml").exists()


def test_a_gain_that_costs_accuracy_is_no_gain_and_nested_models_are_named():
    aim, task = (
        Aim.of([candidate("nrl"), candidate("rl_forget")], PlayerSource(), None),
        load_task("continuous"),
    )
    assert aim.pairs == [(1, 0)]
    before = Assessment(np.random.default_rng(0).normal(5, 1, (1, 50)), np.full((2, 50), 70.0))
    after = Assessment(before.separations[:, ::-1] + 3, before.accuracies - [[4], [8]])
    cell = {"true_model": "nrl", "trials": 936, "participants": 5, "power": 0.9, "low": 0.8, "high": 1}
    power = pd.DataFrame([cell | {"design": design} for design in design_search.DESIGN_LABELS])
    found = design_search.Optimum(aim, (task, task), (before, after), power, None, 5, ["forced"], 24)
    lead = optimum_report(found, "").lead
    assert "accuracy would move by -6.0 points" in lead[0]
    assert "nested: rl_forget contains nrl" in lead[1]
    assert (found.is_better, replace(found, tolerance=6.5).is_better) == (False, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "neig"], "at least two --models"),
        (["--models", "rl,nrl", "--parameter", "learning_rate"], "Say whose, as in rl.learning_rate"),
        (["--parameter", "rl.initial_value"], "is fixed"),
        (["--models", "rl,nrl", "--pin", "episode"], "Did you mean 'episodes'"),
        (["--models", "rl,nrl", "--free", "symbols=1:2"], "not a number"),
        (["--models", "rl,nrl", "--pin", "distributions,episodes,forced"], "Nothing in 'continuous' is left"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(options, message, tmp_path):
    assert message in neig("optimise", "--seed", 0, "--out", tmp_path / "t.yaml", *options).err
    assert not list(tmp_path.iterdir())
