import json

import numpy as np
import pandas as pd
import pytest

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from neig_common import table_reader
from neig_common.errors import NeigError
from tests.support.cohorts import succeed
from tests.support.fakes import hold, small_discrete

CLEAN = """participant,session,trial,choice,reward,rt
Zoé,1,1,1,-0.5,0.412
Zoé,1,2,,,
Zoé,1,3,2,1,1.5
Zoé,2,1,2,0.25,0.7
007,1,1,1,0,0.3
"""
HINTS = Hints(rewards="-1:1:0.25")
HEADER, *ROWS = CLEAN.splitlines()


def read(folder, content, hints=HINTS, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset([folder / name], hints)


def assert_clean(dataset):
    assert dataset.participants == ["007", "Zoé"]
    assert dataset.design.options == ("1", "2")
    trials = dataset.trials["Zoé"]
    assert (trials.choices.tolist(), trials.games.tolist()) == ([0, -1, 1, 1], [0, 0, 0, 1])
    np.testing.assert_array_equal(trials.rewards, [-0.5, np.nan, 1, 0.25])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace(",", " , ").replace("-", "−"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Reward study, by trial\n\n,,,\n" + CLEAN.replace("\n", "\n,,,,,\n"),
        "\n".join([HEADER.upper(), *reversed(ROWS)]),
        "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
        CLEAN.replace("2,,,", "2,NA,NA,NA").replace("1,3,2", "1.0,3.0,2.0"),
        CLEAN.replace("2,,,", "2,,0,").replace("Zoé,2", "ZOÉ,2"),
        CLEAN.replace("participant", "subjID").replace("reward", "outcome"),
        CLEAN.replace("-0.5", '"-0,5"').replace("\n", ",,\n"),
    ],
    ids=range(14),
)
def test_a_table_as_people_save_it(tmp_path, content):
    assert_clean(read(tmp_path, content))


def test_a_group_is_one_in_any_letter_case(tmp_path):
    content = "group," + CLEAN.replace("\nZ", "\npatient,Z").replace("\n0", "\nPatient,0")
    assert read(tmp_path, content).groups == {"007": "patient", "Zoé": "patient"}


def test_a_workbook(tmp_path):
    clean = read(tmp_path, CLEAN).table.drop(columns="best")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Column": ["choice"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"participant": ["007"], "group": "a"}).to_excel(book, sheet_name="People")
        clean.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    assert_clean(dataset := load_dataset([tmp_path / "book.xlsx"], HINTS))
    assert dataset.notes == ("Only the sheet 'Data' is read, and not About, People.",)
    with pd.ExcelWriter(tmp_path / "book.xlsx", mode="a") as book:
        clean[["choice", "reward"]].to_excel(book, sheet_name="Controls")
    with pytest.raises(NeigError, match="data in the sheets Data, Controls"):
        load_dataset([tmp_path / "book.xlsx"], HINTS)


def test_one_file_per_person(tmp_path):
    for name, rows in read(tmp_path, CLEAN).table.groupby("participant"):
        (tmp_path / "people").mkdir(exist_ok=True)
        rows.drop(columns="participant").to_csv(tmp_path / "people" / f"{name}.csv", index=False)
    (tmp_path / "people" / "notes.txt").write_text("They all came on time.")
    (tmp_path / "people" / "p3.xls").touch()
    dataset = load_dataset([tmp_path / "people"], HINTS)
    assert_clean(dataset)
    assert "notes.txt" in dataset.notes[0]
    assert "p3.xls" in dataset.notes[1]
    assert "each file is taken as one person" in dataset.notes[2]


def test_bids_events_of_another_lab(tmp_path):
    (tmp_path / "dataset_description.json").write_text("{}")
    for run in (1, 2):
        path = tmp_path / "sub-01" / "func" / f"sub-01_task-x_run-0{run}_events.tsv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "onset\ttrial_type\tchoice\treward\n0\trest\tn/a\tn/a\n2\tgo\ta\t1\n4\tmiss\tn/a\tn/a\n6\tgo\tb\t0\n"
        )
    (tmp_path / "participants.tsv").write_text("participant_id\tgroup\nsub-01\tpatient\n")
    dataset = load_dataset([tmp_path], HINTS)
    assert (dataset.groups, dataset.notes[0][-5:]) == ({"01": "patient"}, "rest.")
    trials = dataset.trials["01"]
    assert (trials.choices.tolist(), trials.games.tolist()) == ([0, -1, 1] * 2, [0] * 3 + [1] * 3)


BUILDER = """practice.thisN,blocks.thisN,trials.thisN,key_resp.keys,points,participant,
,,,space,,p1,
0,,,left,1,p1,
,0,0,left,1,p1,
,0,1,None,,p1,
,0,,,,p1,
,1,0,right,0,p1,
,,,space,,p1,
"""


def test_a_builder_log_keeps_its_misses_and_drops_its_other_rows(tmp_path):
    hints = Hints(rewards="0:1", columns={"choice": "key_resp.keys", "reward": "points"})
    assert read(tmp_path, BUILDER.replace("0,,,left,1,p1,\n", ""), hints).trials["p1"].choices.tolist() == [
        0,
        -1,
        1,
    ]
    with pytest.raises(NeigError, match=r"several loops.*--column trial="):
        read(tmp_path, BUILDER, hints)
    named = Hints(rewards="0:1", columns={**hints.columns, "trial": "trials.thisN"})
    assert read(tmp_path, BUILDER, named).trials["p1"].choices.tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("session", "day"), "row 5: participant 'Zoé' has trial 1 twice.*session column"),
        (CLEAN + ROWS[0], "row 7: .* twice"),
        (CLEAN.replace("0.25", "25"), "row 5: reward 25 is outside the range -1 to 1"),
        (CLEAN.replace("0.25", "high"), "row 5: reward 'high' is not a number"),
        (CLEAN.replace("0.25", "inf"), "row 5: reward 'inf' is not a number"),
        (CLEAN.replace("0.25", ""), "row 5: choice '2' has no reward"),
        (CLEAN.replace("2,,,", "2,,1,"), "row 3: reward '1' has no choice"),
        (CLEAN.replace("2,,,", "2,0,0,"), "row 3: '0' .* code for a miss"),
        (CLEAN.replace("0.25", "0,25"), "row 5: more cells than columns"),
        (CLEAN.replace("0.25", '"1,250"'), "row 5: .*thousands"),
        (CLEAN.replace("Zoé,2", ",2"), "row 5: participant '' is empty"),
        (CLEAN.replace("Zoé,2", "Zoé\0,2"), "row 5: participant .* unseen character"),
        (CLEAN.replace("1,3,2", "1,2.5,2"), "row 4: trial '2.5' must be a whole number"),
        (CLEAN.replace("0.412", '"0.412'), "row 2: a quotation mark"),
        (CLEAN.replace("rt", "reward").replace("pareward", "part"), "two columns called 'reward'"),
        (CLEAN.replace("choice", "key"), "no column 'choice'.*--column"),
        ("task," + CLEAN.replace("\nZ", "\none,Z").replace("\n0", "\ntwo,0"), "row 6: the task is 'two'"),
        (HEADER, "no trials"),
        ("", "none of the expected columns"),
        (bytes(range(256)), "table.csv"),
    ],
    ids=range(20),
)
def test_what_could_be_misread_is_refused(tmp_path, content, message):
    with pytest.raises(NeigError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("rewards", "message"),
    [
        (None, "Add --rewards"),
        ("-1:1", "Give the step"),
        ("1:-1", "must exceed"),
        ("0:1e9", "limit is 1001"),
        ("5", "MIN:MAX"),
    ],
)
def test_the_reward_range_is_never_guessed(tmp_path, rewards, message):
    with pytest.raises(NeigError, match=message):
        read(tmp_path, CLEAN, Hints(rewards=rewards))


def test_absurd_sizes_are_refused(tmp_path, monkeypatch):
    with pytest.raises(NeigError, match="2 to 10 options"):
        read(tmp_path, "choice,reward\n" + "".join(f"{n},1\n" for n in range(11)))
    monkeypatch.setattr(table_reader, "MAX_ROWS", 100)
    with pytest.raises(NeigError, match="more than 100 rows"):
        read(tmp_path, "choice,reward\n" + "1,1\n" * 200)


def test_a_widely_spaced_table_is_read_whole_or_refused_and_never_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(table_reader, "MAX_ROWS", 100)
    rows = [f'{trial}, "{trial % 2}",1' for trial in range(1, 101)]
    assert len(read(tmp_path, "\n\n".join(["trial,choice,reward", *rows])).table) == 100
    with pytest.raises(NeigError, match="more than 260 lines, and the limit is 100 rows"):
        read(tmp_path, "\n\n\n".join(["trial,choice,reward", *rows]))


def test_a_folder_gives_its_people_and_says_what_it_leaves_out(tmp_path):
    hold(tmp_path, task=small_discrete(), backup=tmp_path / "backup")
    hold(tmp_path, task=small_discrete(), session=2)
    hold(tmp_path, participant="trial-run", source="pilot")
    (tmp_path / "fits.csv").write_text("participant,choice,reward,probability_chosen\np01,circle,1,0.5\n")
    dataset = load_dataset([tmp_path], Hints())
    assert np.bincount(dataset.trials["p01"].games).tolist() == [80, 80]
    assert dataset.participants == ["p01"]
    assert "1 pilot" in dataset.notes[0]
    assert "Identical copies" in dataset.notes[1]


def test_a_folder_is_refused_if_copies_or_tasks_differ(tmp_path):
    hold(tmp_path / "copies" / "one", seed=1)
    hold(tmp_path / "copies" / "two", seed=2)
    with pytest.raises(NeigError, match="both hold session 1 of participant 'p01', and they differ"):
        load_dataset([tmp_path / "copies"], Hints())
    hold(tmp_path / "copies" / "one", participant="p02", task=small_discrete())
    with pytest.raises(NeigError, match="Fit each task apart"):
        load_dataset([tmp_path / "copies" / "one"], Hints())


def test_a_log_without_its_json_takes_a_task(tmp_path):
    files = hold(tmp_path).files
    whole = load_dataset([files.log], Hints())
    files.info.write_text(json.dumps(json.loads(files.info.read_bytes()) | {"format_version": 99}))
    with pytest.raises(NeigError, match="newer neig"):
        load_dataset([files.log], Hints())
    files.info.unlink()
    with pytest.raises(NeigError, match=r"no JSON file.*--task"):
        load_dataset([files.log], Hints())
    assert load_dataset([files.log], Hints("continuous")).table.equals(whole.table)


@pytest.mark.parametrize(
    ("row", "message"),
    [(0, "trial '2' follows a gap"), (4, "trial '6' follows a gap"), (23, "23 of its session's 24")],
)
def test_a_row_deleted_from_a_log_is_noticed(tmp_path, row, message):
    log = hold(tmp_path).files.log
    pd.read_csv(log).drop(index=row).to_csv(log, index=False)
    with pytest.raises(NeigError, match=message):
        load_dataset([log], Hints())


def test_a_log_deleted_from_a_folder_is_noticed(tmp_path):
    hold(tmp_path, participant="NA")
    hold(tmp_path).files.log.unlink()
    dataset = load_dataset([tmp_path], Hints())
    assert dataset.participants == ["NA"]
    assert dataset.notes == ("Left out, as their logs are missing or empty: p01_small_s1.json.",)


@pytest.mark.parametrize(
    ("first", "second", "by_rows"),
    [
        ("day 9", "day 10", False),
        ("2026-01-28", "2026-02-03", False),
        ("28/01/2026", "03/02/2026", True),
        ("28.1.26", "3.2.26", True),
        ("28 jan", "3 feb", True),
        ("pre1", "post1", True),
    ],
)
def test_sessions_go_by_their_numbers_or_else_by_each_persons_rows(tmp_path, first, second, by_rows):
    rows = [f"a,{first},1,1", f"a,{second},2,0", f"b,{second},1,1", f"b,{first},2,0"]
    dataset = read(tmp_path, "\n".join(["participant,session,choice,reward", *rows]))
    assert dataset.table["session"].tolist() == [
        first,
        second,
        *((second, first) if by_rows else (first, second)),
    ]
    assert bool(dataset.notes) == by_rows


def test_practice_left_out_of_another_labs_table_is_counted(tmp_path):
    dataset = read(tmp_path, "participant,phase,choice,reward\na,Training,1,1\na,test,1,1\na,test,2,0")
    assert dataset.notes == ("Rows left out, as their phase is training or practice: 1.",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("choice;reward\na;1.250\nb;12,5\n", "row 2: .*decimals or thousands"),
        ("participant,choice,reward\n01,a,1\n1,b,0\n", "row 3: participant '1' has another's number"),
        ("choice,reward\na,1\n,\nb,0\n", "row 3: it is empty"),
        ("trial,onset,choice,reward\n3,1,a,1\n1,2,b,0\n2,3,b,0\n", "row 3: the trial number goes back"),
        ("trial,t.thisN,choice,reward\n3,0,a,1\n1,1,b,0\n2,2,b,0\n", "row 3: .*not the order of play"),
        ("Subject No,choice,reward\n1,a,1\n1,b,0\n2,a,1\n2,b,0\n", "--column participant=subject_no"),
        ("participant,choice,reward\np1,a,1\nNA,b,0\n", "row 3: participant 'NA' .*reads as empty"),
    ],
    ids=range(7),
)
def test_quieter_ambiguities_are_refused_too(tmp_path, content, message):
    with pytest.raises(NeigError, match=message):
        read(tmp_path, content)


def test_a_file_named_twice_is_read_once_whatever_its_other_columns(tmp_path):
    rows = ["session,choice,reward,press,source,model", "pre,a,1,left,web,x", "post,b,0,right,web,x"]
    (path := tmp_path / "p1.csv").write_text("\n".join(rows))
    dataset = load_dataset([tmp_path, path], HINTS)
    assert dataset.table["session"].tolist() == ["pre", "post"]
    assert "pre, post" in dataset.notes[-1]


def test_whoever_withdrew_and_a_voided_session_are_in_no_fit_or_export(tmp_path):
    for name in ("p01", "p02", "p03"):
        hold(tmp_path / "data", participant=name)
    succeed("withdraw", "p01", "--data", tmp_path / "data")
    succeed("void", "p02", "--data", tmp_path / "data")
    hold(tmp_path / "data", participant="p02", seed=7)
    dataset = load_dataset([tmp_path / "data"], Hints())
    assert (dataset.participants, len(dataset.table)) == (["p02", "p03"], 48)
    succeed("export-bids", tmp_path / "data", "--out", tmp_path / "bids")
    assert not any("p01" in path.read_text(encoding="utf-8") for path in (tmp_path / "bids").rglob("*.*"))
