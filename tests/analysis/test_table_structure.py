"""Tables that a list of names would misread. Each refusal's advice is followed, as it is printed."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neig
from analysis.data.readers.frames import from_frame
from analysis.data.trials import SHOWN_ALL, SHOWN_NONE
from neig_common.table_reader import _any_cells, _regular_cells
from tests.support.cohorts import neig as command

TABLES = Path(__file__).parents[1] / "inputs" / "tables"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
_TYPED = r'--(?:column|where|opens|ignore|positions) (?:"[^"]*"|\S*[^\s.,;])'
_ARGUMENT = r'(?:columns|where|opens|ignore|positions)=(?:\{.*?\}|"[^"]*")'


def load(source, rewards="0:1", **hints):
    return neig.load(TABLES / source if isinstance(source, str) else source, rewards=rewards, **hints)


def refusal(source, **hints):
    with pytest.raises(neig.NeigError) as error:
        load(source, **hints)
    return str(error.value)


def advice_in(message, pattern, separator):
    """For each fault, each thing that it offers."""
    offer = rf"{pattern}(?:{separator}{pattern})*"
    return [offers for line in message.splitlines() if (offers := re.findall(offer, line))]


def following(source, choice=0, **hints):
    """The trials, once the advice of the refusal is taken."""
    for offers in advice_in(refusal(source, **hints), _ARGUMENT, ", "):
        for name, value in eval(f"dict({offers[choice]})").items():
            hints[name] = hints.get(name, {}) | value if isinstance(value, dict) else value
    return load(source, **hints)


def people_in(table):
    return list(from_frame(table).trials.values())


def n_games(table):
    return len(set(people_in(table)[0].games))


GORILLA = "--column choice=Response --column reward=Correct"


@pytest.mark.parametrize(
    ("arguments", "understood"),
    [
        ("subj_idx.csv", "of 2 participants"),
        ("interleaved_condition.csv --rewards 1:99", "sets"),
        ("keys_are_sides.csv", "moon"),
        ("free_is_one.csv", "6 forced"),
        ("sub-01_task-x_events.tsv", "Read 14 trials"),
        (f"gorilla.csv {GORILLA}", "Read 24 trials of 2 participants"),
    ],
)
def test_the_first_advice_on_each_fault_works_as_typed(arguments, understood, tmp_path):
    name, *options = arguments.split()
    options = options if "--rewards" in options else [*options, "--rewards", "0:1"]
    fit = [
        "fit",
        TABLES / name,
        *options,
        "--models",
        "wsls",
        "--jobs",
        1,
        "--replays",
        2,
        "--out",
        tmp_path / "out",
    ]
    refused = command(*fit)
    assert refused.status
    advised = [word for offers in advice_in(refused.err, _TYPED, " ") for word in shlex.split(offers[0])]
    assert understood in command(*fit, *advised).err


@pytest.mark.parametrize(
    ("name", "hints", "n_offers"),
    [
        ("subj_idx.csv", {}, 3),
        ("interleaved_condition.csv", {"rewards": "1:99"}, 2),
        ("keys_are_sides.csv", {}, 2),
        ("free_is_one.csv", {}, 2),
        ("sub-01_task-x_events.tsv", {}, 1),
    ],
)
def test_every_alternative_works_in_python(name, hints, n_offers):
    (offers,) = advice_in(refusal(name, **hints), _ARGUMENT, ", ")
    assert len(offers) == n_offers
    for choice in range(n_offers):
        assert len(following(name, choice, **hints)) >= 14


@pytest.mark.parametrize("heading", ["condition", "block", "sta", "Kind of trial"])
def test_interleaved_pairs_are_found_under_any_name(heading):
    table = pd.read_csv(TABLES / "interleaved_condition.csv").rename(columns={"condition": heading})
    assert re.search(r"by \d+ nats.*take turns", refusal(table, rewards="1:99"))
    assert n_games(following(table, rewards="1:99")) == table[heading].nunique()


def simulated(task, players=12):
    trials, _ = neig.simulate(task, "rl_mid", players, seed=3, ranges={"learning_rate": (0.2, 0.5)})
    return pd.DataFrame(trials)


def test_games_that_follow_one_another_are_found():
    trials = simulated("rounds")
    table = trials[["participant", "choice", "reward"]].assign(x=trials["game"])
    rewards = f"{table['reward'].min():g}:{table['reward'].max():g}"
    assert "follow one another" in refusal(table, rewards=rewards)
    assert n_games(following(table, rewards=rewards)) == trials["game"].nunique()


def test_the_usual_extra_columns_raise_no_alarm():
    trials = simulated("binary", 6)
    table = trials[["participant", "trial", "choice", "reward"]].assign(
        accuracy=trials["choice"] == trials["best"],
        target=trials["best"],
        hand=np.random.default_rng(0).choice(["l", "r"], len(trials)),
        block=(trials["trial"] - 1) // 100,
        won=trials["reward"] > trials["reward"].mean(),
        stayed=trials["choice"] == trials["choice"].shift(),
    )
    assert n_games(load(table, rewards=f"{table['reward'].min():g}:{table['reward'].max():g}")) == 1


@pytest.mark.parametrize(
    ("name", "column"), [("pairs_named_type.csv", "type"), ("block_is_new_game.csv", "block")]
)
def test_where_the_choices_cannot_tell_the_summary_names_the_column(name, column, capsys):
    load(name)
    assert column in capsys.readouterr().err


def test_people_are_found_under_any_name():
    table = pd.read_csv(TABLES / "subj_idx.csv").rename(columns={"subj_idx": "who"})
    assert following(table)["participant"].nunique() == 2


def test_keys_are_told_from_options_under_any_name():
    table = pd.read_csv(TABLES / "keys_are_sides.csv").rename(columns={"stim_left": "u", "stim_right": "v"})
    chosen = table["u"].where(table["choice"] == "f", table["v"])
    assert following(table)["choice"].tolist() == chosen.tolist()


def test_all_faults_are_told_at_once():
    table = pd.read_csv(TABLES / "interleaved_condition.csv").rename(columns={"participant": "who"})
    table["free"] = (table["trial"] % 7 > 0).astype(int)
    message = refusal(table, rewards="1:99")
    assert [name for name in ("'who'", "'free'", "'condition'") if name not in message] == []


def test_a_comparison_marks_the_forced_trials():
    (trials,) = people_in(load("free_is_one.csv", columns={"forced": "free_choice==0"}))
    assert trials.scored.sum() == 18


@pytest.mark.parametrize(
    ("name", "expression"),
    [("which_one_paid.csv", "choice==teal_paid"), ("punishment_magnitudes.csv", "1-outcome")],
)
def test_a_reward_is_computed(name, expression):
    expected = pd.read_csv(TABLES / name).eval(expression).astype(float)
    assert load(name, columns={"reward": expression})["reward"].tolist() == expected.tolist()


def test_sizes_by_position_are_stakes():
    columns = {"reward": "1-outcome", "stakes": "tealShock,pinkShock"}
    table = load("punishment_magnitudes.csv", columns=columns, options="1,2")
    assert (
        table["stake_2"].tolist() == pd.read_csv(TABLES / "punishment_magnitudes.csv")["pinkShock"].tolist()
    )


def test_a_column_of_exactly_that_name_comes_first():
    table = pd.DataFrame({"participant": 1, "choice": list("AB") * 6, "a": 1, "b": 1, "a-b": [1, 0] * 6})
    assert load(table, columns={"reward": "a-b"})["reward"].sum() == 6


@pytest.mark.parametrize(
    "expression", ["reward.abs()", "__import__('os')", "@reward", "reward[0]", "reward+"]
)
def test_only_arithmetic_and_comparisons_are_computed(expression):
    with pytest.raises(neig.NeigError):
        load("block_is_new_game.csv", columns={"reward": expression})


def test_a_cell_is_never_evaluated():
    table = pd.DataFrame({"participant": 1, "choice": list("AB") * 6, "paid": "1+0"})
    assert "1+0" in refusal(table, columns={"reward": "paid*1"})


def test_rewards_by_position_go_to_their_options():
    raw = pd.read_csv(TABLES / "reward_by_position.csv")
    table = load("reward_by_position.csv", shown="all")
    for side in ("left", "right"):
        paid = [table[f"reward_{option}"][row] for row, option in raw[f"option_{side}"].items()]
        assert paid == raw[f"reward_{side}"].tolist()
    assert (people_in(table)[0].shown == SHOWN_ALL).all()


def test_a_transfer_phase_keeps_what_was_learned():
    table = following("transfer_phase.csv", choice=-1)
    (trials,) = people_in(table)
    assert n_games(table) == 1
    is_test = pd.read_csv(TABLES / "transfer_phase.csv")["phase"] == "transfer"
    assert (trials.shown == SHOWN_NONE).tolist() == is_test.tolist()


def test_bids_runs_are_one_person_and_bare_ids_keep_their_groups():
    assert load("bids_beh").groupby("participant")["session"].nunique().tolist() == [2]
    assert load("bids_bare_ids").groupby("participant")["group"].first().tolist() == ["control", "patient"]


@pytest.mark.parametrize(
    ("name", "hints", "cause"),
    [
        ("two_step.csv", {"columns": {"choice": "level1_choice"}}, "two-step"),
        ("two_unchosen.csv", {"shown": "all"}, "rebuild them"),
        ("no_header_with_time.csv", {}, "has no header"),
        ("no_header_folder", {}, "has no header"),
        ("trials.rdata", {}, "is an R file"),
        ("eprime_log.txt", {}, "is an E-Prime log"),
        ("eprime_wide.txt", {}, "pick.resp, points"),
        ("stray_quote.csv", {}, "quotation marks"),
    ],
)
def test_what_cannot_be_read_is_named(name, hints, cause):
    assert cause in refusal(name, **hints)


def test_a_table_that_a_script_changes_in_place_is_read_again():
    trials, truth = neig.simulate("binary", "rl", 2)
    before = neig.score(trials, truth)["log_likelihood"].tolist()
    assert neig.score(trials, truth)["log_likelihood"].tolist() == before
    trials.loc[5, ["choice", "reward"]] = "", np.nan
    after = neig.score(trials, truth)["log_likelihood"].tolist()
    assert after == neig.score(trials.copy(), truth)["log_likelihood"].tolist() != before


@pytest.mark.parametrize("seed", range(5))
def test_both_parsers_give_the_same_cells(seed):
    rng = np.random.default_rng(seed)
    pieces = [
        "",
        "a",
        " b ",
        "1.5",
        '"x,y"',
        '"two\nlines"',
        '"say ""yes"""',
        'in"si"de',
        '"a"b',
        "é",
        '""',
        "NA",
    ]
    n_compared = 0
    for _ in range(60):
        rows = [",".join(rng.choice(pieces, 3)) if rng.random() < 0.9 else "" for _ in range(4)]
        content = "\n".join(["a,b,c", *rows, *[""] * rng.integers(2)]).encode()
        if (fast := _regular_cells(content, ",", 3)) is not None:
            slow = _any_cells(content, ",", 3, Path("table.csv"), 0)
            assert fast.map(str.strip).equals(slow.iloc[:, :3].map(str.strip)), content
            n_compared += 1
    assert n_compared > 20


def test_a_long_table_is_read_as_its_parts_are(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"participant": np.repeat(["P2", "p10", "P1"], 20_000), "session": "pre"})
    table = table.assign(choice=rng.choice(["A", "B"], len(table)), reward=rng.integers(2, size=len(table)))
    table.to_csv(tmp_path / "long.csv", index=False)
    parts = [load(table[table["participant"] == name]) for name in ("P1", "P2", "p10")]
    assert load(tmp_path / "long.csv").equals(pd.concat(parts, ignore_index=True))


def learners():
    trials = simulated("binary", 3).groupby("participant").head(150).reset_index(drop=True)
    return trials[["participant", "choice", "best"]].assign(
        reward=(trials["reward"] > trials["reward"].min()) * 1
    )


def as_events(table, **events):
    """Each event has a row, with the columns that are listed for it."""
    rows = [table[["participant", *columns]].assign(trial_type=kind) for kind, columns in events.items()]
    return pd.concat(rows).sort_index(kind="stable").reset_index(drop=True)


def test_expressions_read_across_a_trials_events():
    table = learners().assign(stage=["learn", "learn", "test"] * 150)
    events = as_events(table, cue=["stage"], response=["choice"], feedback=["best"]).rename(
        columns={"best": "paid"}
    )
    columns = {"reward": "choice==paid", "shown": "stage!='test'"}
    read = load(events, columns=columns, opens={"trial_type": "cue"})
    assert read["shown"].tolist() == ["chosen", "chosen", "none"] * 150
    assert read["reward"].tolist() == (table["choice"] == table["best"]).tolist()


def test_a_denial_holds_if_no_event_is_that_one():
    table = pd.read_csv(TABLES / "sub-01_task-x_events.tsv", sep="\t").assign(participant=1)
    opens = {"trial_type": ["press: left", "press: right"]}
    won, did_not = (
        load(table, opens=opens, columns={"choice": "trial_type", "reward": f"trial_type{sign}'win'"})[
            "reward"
        ]
        for sign in ("==", "!=")
    )
    assert 0 < won.mean() < 1
    assert (won + did_not == 1).all()


def test_the_advised_opening_keeps_the_misses():
    events = as_events(learners(), cue=[], response=["choice"], feedback=["reward"])
    events = events[(events["trial_type"] == "cue") | (events.index // 3 % 10 != 5)]
    assert (following(events)["choice"] == "").sum() == 45


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-(a>0)", [0, -1, 0, -1]),
        ("(a>0)+(b>0)", [0, 1, 1, 2]),
        ("(a==1)-(b==1)", [0, 1, -1, 0]),
        ("not a", [1, 0, 1, 0]),
        ("a and not b", [0, 1, 0, 0]),
        ("a-loss", [0, 1, -1, 1]),
    ],
)
def test_truths_and_numbers_mix(expression, expected):
    table = pd.DataFrame(
        {"choice": list("ABAB"), "a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "loss": [None, None, 1, 0]}
    )
    read = load(table.assign(participant=1), "-1:2", columns={"reward": expression}, ignore="loss")
    assert read["reward"].tolist() == expected


@pytest.mark.parametrize(("answers", "hints"), [([1, 2, 0], {"miss": 0}), (["1", "2", "None"], {})])
def test_a_computed_choice_keeps_its_misses(answers, hints):
    table = pd.DataFrame({"participant": 1, "key": answers * 8, "reward": [1, 0, 0] * 8})
    assert load(table, columns={"choice": "key==1"}, **hints)["choice"].tolist() == ["1", "0", ""] * 8


@pytest.mark.parametrize(("left", "right"), [("stim_left", "stim_right"), ("stimL", "stimR")])
def test_offers_may_be_named_right_first(left, right):
    raw = pd.read_csv(TABLES / "reward_by_position.csv")
    table = raw.rename(columns={"option_left": left, "option_right": right})
    read = load(table, columns={"offered": f"{right},{left}"})
    columns = ["choice", "reward", "leftmost", "reward_1"]
    assert read[columns].equals(load(raw)[columns])


def test_a_word_must_be_in_some_file(tmp_path):
    for name, words in {"p1": ["Correct", "Incorrect"], "p2": ["Correct", "Correct"]}.items():
        pd.DataFrame({"choice": list("AB") * 6, "fb": words * 6}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    assert load(tmp_path, columns={"reward": "fb!='Incorrect'"})["reward"].sum() == 18
    assert "no row has the 'wrong'" in refusal(tmp_path, columns={"reward": "fb!='wrong'"})


def test_a_column_is_recoded_under_its_own_name():
    table = learners().assign(forced=list("CCF") * 150)
    assert load(table, columns={"forced": "forced=='F'"})["forced"].sum() == 150


def test_complementary_columns_are_not_taken_for_offers():
    table = learners()
    at_random = pd.Series(np.random.default_rng(0).integers(2, size=len(table)))
    is_first = (table["choice"] == table["choice"][0]) * 1
    first_is_best = table["best"] == table["best"][0]
    correct = (table["choice"] == table["best"]) * 1
    for extras in (
        {"prob_left": 20 + 60 * first_is_best, "prob_right": 80 - 60 * first_is_best},
        {"correct": correct, "error": 1 - correct},
        {"choseA": is_first, "choseB": 1 - is_first},
        {"chose_left": at_random, "chose_right": 1 - at_random},
        {"posA": at_random + 1, "posB": 2 - at_random},
    ):
        assert len(load(table.assign(**extras))) == len(table)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("task-survey_beh", "item\tchoice\n1\tyes\n"),
        ("task-x_beh", "choice\treward\nA\t1\nB\t0\n"),
        ("task-x_events", "onset\toutcome\n1\t1\n"),
    ],
)
def test_other_bids_files_do_not_get_in_the_way(name, text, tmp_path):
    folder = tmp_path / "sub-01" / "beh"
    folder.mkdir(parents=True)
    (tmp_path / "dataset_description.json").write_text("{}")
    kind = "beh" if name.endswith("events") else "events"
    (folder / f"sub-01_task-x_{kind}.tsv").write_text("choice\treward\n" + "A\t1\nB\t0\n" * 6)
    (folder / f"sub-01_{name}.tsv").write_text(text)
    assert len(load(tmp_path)) == 12
