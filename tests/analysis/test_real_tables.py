"""Small invented tables, each shaped like a public data set."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neig
from analysis.data.readers.frames import from_frame
from analysis.data.trials import SHOWN_ALL, SHOWN_NONE
from tests.support.cohorts import neig as command
from tests.support.cohorts import succeed

INPUTS = Path(__file__).parents[1] / "inputs"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def load(name, rewards=(0, 1), **hints):
    return neig.load(INPUTS / name if isinstance(name, str) else name, rewards=rewards, **hints)


def only_person(table):
    (trials,) = from_frame(table).trials.values()
    return trials


def guessing(table):
    parameters = pd.DataFrame(
        {"participant": table["participant"].unique(), "model": "random", "repetition": 0}
    )
    return neig.score(table, parameters)["log_likelihood"].sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("interleaved_pairs.csv", "--column set=pair"),
        ("full_feedback.csv", "Add --shown all or --shown chosen"),
        ("gain_loss.csv --rewards -90:60 --column reward=gain", "'loss' varies"),
        ("no_feedback.csv", "a column 'shown'"),
        ("miss_code.csv --rewards -1:1", "--miss 0"),
        ("user_column.csv", "--column participant=user"),
        ("event_rows.csv", "a row for each event"),
        ("no_header.csv", "has no header"),
        ("matrix.mat", "MATLAB file.*writetable"),
        ("jspsych_practice.csv --where task_part=real --column session=block", "shares none.*--column set="),
        ("offered_side.csv --ignore option_middle", "no column 'option_middle'"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, arguments, message):
    name, *options = arguments.split()
    outcome = command(
        "fit",
        INPUTS / name,
        *options,
        *["--rewards", "0:1"] * ("--rewards" not in options),
        "--out",
        tmp_path,
    )
    assert outcome.status == 1
    assert pd.Series(outcome.err).str.contains(message).all(), outcome.err


@pytest.mark.parametrize(
    ("name", "hints", "n_trials", "n_scored", "n_games"),
    [
        ("interleaved_pairs.csv", {"columns": {"set": "pair"}}, 24, 24, 2),
        ("interleaved_pairs.csv", {"ignore": "pair"}, 24, 24, 1),
        ("offered_side.csv", {}, 24, 24, 1),
        ("offered_stimulus.csv", {}, 24, 24, 1),
        ("forced.csv", {"rewards": (0, 100)}, 32, 16, 4),
        ("task_is_game.csv", {"rewards": (0, 100), "columns": {"session": "task"}}, 32, 16, 4),
        ("miss_code.csv", {"rewards": (-1, 1), "miss": 0}, 32, 26, 1),
        ("builder_stale_reward.csv", {"miss": "[]"}, 16, 15, 1),
        ("true_false.csv", {}, 16, 16, 1),
        ("jspsych_practice.csv", {"where": {"task_part": "real"}, "columns": {"set": "block"}}, 14, 14, 2),
        (
            "jspsych_practice.csv",
            {"columns": {"set": "block", "session": "block", "phase": "task_part"}},
            14,
            14,
            2,
        ),
        ("pavlovia_outer_loop.csv", {"columns": {"session": "blocks.thisN"}}, 24, 24, 2),
        ("multiline_cell.csv", {}, 20, 20, 1),
    ],
)
def test_what_is_read(name, hints, n_trials, n_scored, n_games):
    trials = only_person(table := load(name, **hints))
    assert (len(trials), trials.n_scored, len(trials.options)) == (n_trials, n_scored, n_games)
    assert guessing(table) == pytest.approx(n_scored * math.log(0.5))


def test_a_side_means_the_option_on_that_side():
    by_side, by_name = load("offered_side.csv"), load("offered_stimulus.csv")
    assert by_side["choice"].tolist() == by_name["choice"].tolist()
    coded = (
        pd.read_csv(INPUTS / "offered_side.csv")
        .replace({"left": 0, "right": 1})
        .rename(columns={"option_left": "a", "option_right": "b"})
    )
    assert (
        load(coded, columns={"offered": ["a", "b"]}, positions=[0, 1])["choice"].tolist()
        == by_name["choice"].tolist()
    )
    with pytest.raises(neig.NeigError, match=r"not on offer.*positions"):
        load(coded, columns={"offered": ["a", "b"]})
    with pytest.raises(neig.NeigError, match=r'columns=\{"offered": "stimLeft,stimRight"\}'):
        load(
            pd.read_csv(INPUTS / "offered_side.csv").rename(
                columns={"option_left": "stimLeft", "option_right": "stimRight"}
            )
        )


def test_places_are_spared_where_the_choice_names_an_option_that_is_always_there():
    table = pd.DataFrame({"participant": 1, "choice": list("abba"), "reward": [0, 1, 1, 0]})
    assert len(load(table.assign(shape_left=list("abab"), shape_right=list("baba")))) == 4


def test_rewards_in_other_forms():
    raw = pd.read_csv(INPUTS / "gain_loss.csv")
    assert (
        load("gain_loss.csv", (-90, 60), columns={"reward": "gain+loss"})["reward"].tolist()
        == (raw["gain"] + raw["loss"]).tolist()
    )
    raw = pd.read_csv(INPUTS / "no_reward_column.csv")
    assert (
        load("no_reward_column.csv")["reward"].tolist()
        == raw["reward_A"].where(raw["choice"] == "A", raw["reward_B"]).tolist()
    )
    raw = pd.read_csv(INPUTS / "no_feedback.csv")
    trials = only_person(load(raw.assign(shown=np.where(raw["reward"].isna(), "none", "chosen"))))
    assert (trials.n_scored, (trials.shown != SHOWN_NONE).sum()) == (32, 24)


@pytest.mark.parametrize(("shown", "value_b"), [("all", 0.25), ("chosen", 0)])
def test_an_unchosen_reward_teaches_only_if_it_was_seen(shown, value_b):
    table = load("full_feedback.csv", shown=shown)
    assert (only_person(table).shown == SHOWN_ALL).all() == (shown == "all")
    rl = {
        "participant": "x1",
        "model": "rl",
        "beta": 1,
        "lapse": 0,
        "repetition": 0,
        "learning_rate": 0.5,
        "unchosen_rate": 0.25,
    }
    assert neig.trialwise(table, pd.DataFrame([rl])).loc[4, ["value_a", "value_b"]].tolist() == [
        0.4375,
        value_b,
    ]


def test_other_columns_are_kept_typed_and_out_of_an_export(tmp_path, capsys):
    rows = [f"007,{'ab'[t % 2]},{t % 3 % 2},{t / 2},0{t},Ada Example,{t + 0.5}" for t in range(12)]
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["participant,choice,reward,Pupil Size,code,name,shown", *rows])
    )
    with pytest.warns(UserWarning, match="'shown' do not suit"):
        table = load(path)
    assert "not used: Pupil Size, code, shown." in capsys.readouterr().err
    table["set"] = np.arange(12) % 2  # a script's own later column
    variables = neig.trialwise(
        table, pd.DataFrame([{"participant": "007", "model": "random", "repetition": 0}])
    )
    assert variables.loc[3, ["participant", "Pupil Size", "code", "shown", "probability_a"]].tolist() == [
        "007",
        1.5,
        "03",
        3.5,
        0.5,
    ]
    succeed("export-bids", path, "--rewards", "0:1", "--out", tmp_path / "bids")
    assert not any("Ada" in file.read_text() for file in (tmp_path / "bids").rglob("*.*"))


def test_forced_trials_and_sets_survive_an_export(tmp_path):
    for name, source in (
        ("forced", INPUTS / "forced.csv"),
        ("sets", INPUTS.parent / "reference" / "games" / "sets.csv"),
    ):
        succeed("export-bids", source, "--rewards", "0:100", "--out", tmp_path / name)
        assert (
            only_person(neig.load(tmp_path / name)).fingerprint
            == only_person(load(source, (0, 100))).fingerprint
        )


def test_a_game_with_one_option_is_left_out_and_counted():
    table = pd.DataFrame(
        {"participant": 1, "set": list("xxyyy"), "choice": list("abccc"), "reward": [0, 1, 1, 0, 1]}
    )
    with pytest.warns(UserWarning, match="single option: 1, of 3 trials"):
        assert load(table)["choice"].tolist() == ["a", "b"]


def test_rewards_in_other_units_are_refused_unless_the_step_confirms_them():
    table = pd.DataFrame({"participant": 1, "choice": list("abab"), "reward": [0.11, 0.99, 0.5, 0.3]})
    with pytest.raises(neig.NeigError, match="under a tenth of the range 0 to 100"):
        load(table, (0, 100))
    assert len(load(table, (0, 100, 1))) == 4


@pytest.mark.parametrize("group", ["≥65", "é", "Ñ", "日本", "-", "Â£"])
def test_valid_utf_8_is_always_utf_8_and_any_group_is_kept(tmp_path, group):
    (path := tmp_path / "t.csv").write_bytes(
        f"participant,group,choice,reward\np1,{group},a,0\np1,{group},b,1\n".encode()
    )
    assert load(path)["group"].tolist() == [group] * 2


def test_pilots_are_not_pooled_with_simulated_players_or_called_participants():
    trials, _ = neig.simulate("continuous", "random", 2)
    mixed = neig.load(
        trials.assign(source=np.where(trials["participant"] == "p01", "pilot", "simulated")),
        task="continuous",
    )
    assert (mixed["participant"].unique().tolist(), from_frame(mixed).noun) == (["p01"], "pilot participant")
    assert from_frame(trials).noun == "simulated player"
