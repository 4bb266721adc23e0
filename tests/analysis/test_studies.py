import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from analysis.studies.change_power import _apply_change
from analysis.studies.pilot import pilot_parameters
from analysis.studies.power import Pool, model_selection_power, participants_needed
from neig_common.errors import NeigError
from neig_common.table_reader import read_table
from schedules.files.task_file import short_task
from tests.support.cohorts import candidate, neig, simulated, succeed


@pytest.fixture
def task(tmp_path):
    (path := tmp_path / "short.yaml").write_text(
        yaml.safe_dump(short_task("short", 240, 12).model_dump(mode="json"))
    )
    return path


def test_recovery_finds_models_parameters_and_the_weight_of_our_rulings(tmp_path):
    options = [
        "--models",
        "gaussian,nrl,nrl_free",
        "--participants",
        4,
        "--range",
        "nrl_free.initial_value=55:55.1",
    ]
    printed = succeed("recover", *options, "--jobs", 1, "--out", tmp_path).out
    confusion = pd.read_csv(tmp_path / "tables" / "confusion.csv", index_col=0)
    np.testing.assert_allclose(confusion.sum(axis=1), 1)
    assert confusion.loc["nrl", "nrl"] > 0.6
    assert "nrl_free is taken for nrl" in printed
    assert "initial_value" in printed.split("Poorly recovered")[1]
    sensitivity = pd.read_csv(tmp_path / "tables" / "sensitivity.csv", index_col=0)
    assert list(sensitivity) == ["as fitted", "prior_weight = 1", "prior_weight = 100", "spread = 1"]
    assert sensitivity.loc["nrl"].nunique() > 1


def test_players_can_come_from_a_cohorts_own_fits(tmp_path, task):
    (fits := tmp_path / "fits.csv").write_text(
        "participant,model,repetition\na,random,0.25\nb,random,-1\nb,rl,\n"
    )
    succeed(
        "simulate",
        "--task",
        task,
        "--model",
        "random",
        "--participants",
        4,
        "--from-fits",
        fits,
        "--out",
        tmp_path / "s",
    )
    assert sorted(pd.read_csv(tmp_path / "s" / "true_parameters.csv")["repetition"]) == [-1, -1, 0.25, 0.25]
    succeed(
        "simulate",
        "--task",
        task,
        "--model",
        "random",
        "--participants",
        1,
        "--from-fits",
        fits,
        "--set",
        "repetition=2",
        "--out",
        tmp_path,
    )
    assert pd.read_csv(tmp_path / "true_parameters.csv")["repetition"].tolist() == [2]
    assert (
        "another simulated cohort"
        in neig("simulate", "--task", task, "--model", "rl", "--out", tmp_path / "s").err
    )


def test_power_agrees_with_the_t_tests_own():
    gaps = 10 * (0.5 + stats.norm.ppf((np.arange(400) + 0.5) / 400))
    found = model_selection_power(
        Pool(0, np.column_stack([gaps, np.zeros(400)]), [], np.full((2, 2), False)),
        20,
        np.random.default_rng(0),
    )
    expected = stats.nct.sf(stats.t.ppf(0.975, 19), 19, 0.5 * np.sqrt(20))
    assert found["power"] == pytest.approx(expected, abs=0.03)
    assert found["low"] < expected < found["high"]


def test_the_number_needed_must_do_for_every_model_and_every_larger_study():
    table = pd.DataFrame({"participants": [5, 10, 20, 40] * 4, "trials": [100] * 8 + [50] * 8})
    table["power"] = [0.9, 0.7, 0.8, 0.9, *[1] * 4, *[1] * 4, *[0.5] * 4]
    assert participants_needed(table) == {50: None, 100: 20}


def test_power_grows_with_participants_and_trials(tmp_path, task, monkeypatch):
    monkeypatch.setattr("analysis.studies.power._N_EXACT_STUDIES", 40)
    options = ["--models", "rl,nrl", "--pool", 15, "--participants", "5,30", "--trials", "30,240"]
    succeed("power", "--task", task, *options, "--jobs", 1, "--out", tmp_path)
    table = pd.read_csv(tmp_path / "tables" / "power.csv")
    power = table.groupby(["trials", "participants"])["power"].mean()
    assert power[30, 5] < power[240, 5] < power[240, 30]
    assert (tmp_path / "figures" / "power.pdf").exists()


def test_reproduction_sets_our_values_beside_the_sources(tmp_path):
    rng = np.random.default_rng(0)
    pd.DataFrame({"choice": rng.integers(2, size=60), "reward": rng.integers(2, size=60)}).to_csv(
        tmp_path / "one.csv", index=False
    )
    only = "gaussians,continuous,omniscient,rules,reversals,tuning,hgf-inversion,hgf-noise,hgf-recovery,hgf-people"
    succeed(
        "reproduce",
        "--only",
        only,
        "--participants",
        3,
        "--hgf-fits",
        8,
        "--people",
        tmp_path / "one.csv",
        "--jobs",
        1,
        "--out",
        tmp_path,
    )
    table = pd.read_csv(tmp_path / "tables" / "reproduction.csv", index_col="quantity")
    assert table["ours"]["Expected values in the worked example"] == "33.5, 30, 21.5"
    assert float(table["ours"]["Choices that exploit"].split("%")[0]) == pytest.approx(77, abs=4)
    assert not table["ours"].str.contains("nan|not run").any()
    earned = pd.read_csv(tmp_path / "tables" / "figure_33.csv", index_col="model")["reward"]
    assert earned["omniscient"] > earned["rl"] > 55  # chance


def test_a_pilot_on_another_scale_gives_only_what_carries_over(tmp_path, task):
    rows = [
        "participant,model,beta,lapse,repetition,learning_rate,initial_value,volatility,observation_noise,rewards"
    ]
    rows += ["a,nrl,5,0.1,0,0.4,0.5,,,0 to 1 by 1", "a,neig,5,0.1,0,,,0.2,0.5,0 to 1 by 1"]
    for name, columns in (("new", 10), ("old", 9)):
        (fits := tmp_path / f"{name}.csv").write_text(
            "\n".join(",".join(row.split(",")[:columns]) for row in rows)
        )
        options = ["simulate", "--task", task, "--participants", 1, "--from-fits", fits, "--out"]
        succeed(*options, tmp_path / name, "--model", "nrl")
        (truth,) = pd.read_csv(tmp_path / name / "true_parameters.csv").to_dict("records")
        assert (truth["learning_rate"], truth["initial_value"]) == (0.4, 55)
        assert "observation_noise cannot carry over" in neig(*options, tmp_path / "no", "--model", "neig").err
        succeed(*options, tmp_path / f"{name}2", "--model", "neig", "--range", "observation_noise=10:20")


def test_recovery_on_a_studys_own_trials_says_how_it_drew_the_unchosen_rewards(tmp_path):
    table = simulated("nrl", 2).table.query("trial <= 40")[["participant", "choice", "reward", "best"]]
    options = [
        "recover",
        tmp_path / "t.csv",
        "--rewards",
        "11:99",
        "--models",
        "nrl",
        "--participants",
        8,
        "--jobs",
        1,
    ]
    table.to_csv(tmp_path / "t.csv", index=False)
    printed = succeed(*options, "--out", tmp_path / "out").out
    assert "on the trials of t.csv (up to 40 a person). The unchosen rewards are unknown" in printed
    assert set(pd.read_csv(tmp_path / "out" / "fits.csv")["n_trials"]) == {40}
    table.drop(columns="best").to_csv(tmp_path / "t.csv", index=False)
    assert "no model can play them" in neig(*options, "--out", tmp_path / "out").err


def test_a_change_within_people_replaces_any_gap_that_the_players_had():
    space = candidate("nrl", lapse=0.1).learner.space
    vectors = np.array(
        [[5, 0.1, 0, 0.2, 50], [5, 0.1, 0.2, 0.6, 50]]
    )  # columns 2 and 3 stand in for two levels
    np.testing.assert_allclose(_apply_change(vectors, space, 2, 3, 0.2)[:, 3], [0.1, 0.5])
    with pytest.raises(NeigError, match="too many players"):
        _apply_change(vectors, space, 3, 3, 0.9)


def test_the_excluded_are_no_part_of_a_pilot(tmp_path):
    succeed("simulate", "--model", "nrl", "--participants", 3, "--out", tmp_path / "s")
    succeed(
        "fit",
        tmp_path / "s",
        "--models",
        "nrl",
        "--exclude",
        "p02",
        "--no-report",
        "--jobs",
        1,
        "--out",
        tmp_path,
    )
    rates = pd.read_csv(tmp_path / "fits.csv")["learning_rate"]
    found = pilot_parameters(read_table(tmp_path / "fits.csv", ["model"]), candidate("nrl"), ())
    assert [own["learning_rate"] for own in found] == pytest.approx(rates[[0, 2]].tolist())


def test_an_effect_never_overwrites_a_tasks_column(tmp_path):
    options = ["--task", "volatility", "--model", "nrl", "--effect", "learning_rate:condition=0.5"]
    assert "use --vary" in neig("simulate", *options, "--out", tmp_path).err


def test_power_to_detect_a_change_agrees_with_the_t_tests_own(tmp_path):
    """On 936 trials the estimate of repetition has an SE of about 0.066, far below the players' SD of 0.289."""
    options = [
        "--models",
        "random",
        "--change",
        "repetition=0.3",
        "--participants",
        24,
        "--trials",
        936,
        "--pool",
        200,
    ]
    assert "between two equal groups" in succeed("power", *options, "--jobs", 1, "--out", tmp_path).out
    expected = stats.nct.sf(stats.t.ppf(0.975, 22), 22, 0.3 / np.hypot(0.289, 0.066) * np.sqrt(6))
    (row,) = pd.read_csv(tmp_path / "tables" / "power.csv").to_dict("records")
    assert row["low"] < expected < row["high"] < row["low"] + 0.3


def test_recovery_and_power_take_a_response_a_deadline_and_a_bias(tmp_path):
    shared = [
        "--task",
        "volatility",
        "--response",
        "diffusion",
        "--deadline",
        1.4,
        "--bias",
        "side",
        "--jobs",
        1,
    ]
    printed = succeed("recover", "--models", "nrl", "--participants", 5, *shared, "--out", tmp_path / "r").out
    assert "with the response diffusion and a deadline of 1.4 s" in printed
    estimates = pd.read_csv(tmp_path / "r" / "tables" / "estimates.csv").set_index("parameter")
    for name, tolerance in {"threshold": 0.1, "bias_side": 0.4}.items():
        assert (estimates["estimated"] - estimates["true"])[name].abs().median() < tolerance
    change = ["--change", "nondecision=0.2", "--pool", 10, "--participants", 16, "--trials", 100]
    succeed("power", "--models", "nrl", *change, *shared, "--out", tmp_path / "p")
    assert pd.read_csv(next((tmp_path / "p" / "tables").glob("*.csv")))["power"].item() > 0.95
