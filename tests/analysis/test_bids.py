import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from neig_common.errors import NeigError
from tests.support.cohorts import neig, succeed
from tests.support.fakes import Rig, hold, small_discrete


def logs(folder):
    for name, session in (("Zoé", 1), ("Zoé", 2), ("p_02", 1)):
        rig = Rig(lambda row: [(("left", "right")[row["trial"] % 3 == 0], 0.3)] * (row["trial"] != 9))
        hold(folder, rig, name, small_discrete(), session=session, details={"group": name[0]})
    return [folder]


def plain_table(folder):
    rows = [f"{who},{t % 3 % 2},{t * 7 % 5 / 4}" for who in ("a-1", "a_1") for t in range(30)]
    folder.mkdir()
    (folder / "t.csv").write_text("\n".join(["participant,choice,reward", *rows]))
    return [folder / "t.csv", "--rewards", "0:1:0.25"]


@pytest.mark.skipif(
    sys.platform == "win32" and "WINEPREFIX" in os.environ, reason="Deno cannot run under Wine 8"
)
@pytest.mark.parametrize("make", [logs, plain_table])
def test_an_export_is_valid(tmp_path, make):
    source, bids = make(tmp_path / "source"), tmp_path / "bids"
    succeed("export-bids", *source, "--out", bids)

    validator = [sys.executable, "-c", "import bids_validator_deno; bids_validator_deno.cli()"]
    env = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    checked = subprocess.run(
        [*validator, bids, "--json"], capture_output=True, text=True, env=env, timeout=300
    )
    issues = json.loads(checked.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert checked.returncode == 0


@pytest.mark.parametrize("make", [logs, plain_table])
def test_an_export_describes_its_columns_and_fits_the_same(tmp_path, make):
    source, bids = make(tmp_path / "source"), tmp_path / "bids"
    succeed("export-bids", *source, "--out", bids)
    described = json.loads(next(bids.glob("task-*_events.json")).read_bytes())
    assert set(pd.read_csv(next(bids.glob("sub-*/ses-*/beh/*_events.tsv")), sep="\t")) <= set(described)

    for name, data in (("before", source), ("after", [bids])):
        succeed("fit", *data, "--models", "rl,neig", "--no-report", "--jobs", 1, "--out", tmp_path / name)
    assert (tmp_path / "before" / "fits.csv").read_bytes() == (tmp_path / "after" / "fits.csv").read_bytes()
    assert "not empty" in neig("export-bids", *source, "--out", bids).err


def test_named_sessions_keep_their_order(tmp_path):
    (table := tmp_path / "t.csv").write_text("participant,session,choice,reward\na,pre,1,1\na,post,2,0")
    succeed("export-bids", table, "--rewards", "0:1", "--out", tmp_path / "bids")
    assert load_dataset([tmp_path / "bids"], Hints()).table["session"].tolist() == ["pre", "post"]


def test_groups_may_be_added_to_the_listing_but_not_contradicted(tmp_path):
    hold(tmp_path / "logs")
    hold(tmp_path / "logs", participant="p02", details={"group": "control"})
    succeed("export-bids", tmp_path / "logs", "--out", tmp_path / "bids")
    listing = tmp_path / "bids" / "participants.tsv"
    listing.write_text(listing.read_text().replace("n/a", "patient"))
    assert load_dataset([tmp_path / "bids"], Hints()).groups == {"p01": "patient", "p02": "control"}
    listing.write_text(listing.read_text().replace("control", "patient"))
    with pytest.raises(NeigError, match="group 'control' is 'patient' in"):
        load_dataset([tmp_path / "bids"], Hints())


def export_of(tmp_path, table):
    table.to_csv(tmp_path / "t.csv", index=False)
    succeed("export-bids", tmp_path / "t.csv", "--rewards", "1:99", "--out", tmp_path / "bids")
    files = [path for path in (tmp_path / "bids").rglob("*") if path.is_file()]
    everything = "".join(
        f"{path.relative_to(tmp_path)}\n{path.read_text(encoding='utf-8')}" for path in files
    )
    return load_dataset([tmp_path / "bids"], Hints()).table, everything


def two_sessions(**columns):
    plain = {
        "participant": "p01",
        "session": [1, 1, 2, 2],
        "choice": list("ABAB"),
        "reward": [10, 90, 20, 80],
    }
    return pd.DataFrame(plain | columns)


@pytest.mark.parametrize(
    "days",
    [
        ("2024-03-12", "2024-03-19"),
        ("20240312", "20240319"),
        ("12/03/24", "19/03/24"),
        ("12 mars", "19 mars"),
        ("Mar12", "Mar19"),
        ("1710234003", "1710838803"),
    ],
)
def test_dated_sessions_are_numbered(tmp_path, days):
    trials, everything = export_of(tmp_path, two_sessions(session=[days[0], days[0], days[1], days[1]]))
    assert trials["session"].tolist() == ["1", "1", "2", "2"]
    assert trials["reward"].tolist() == [10, 90, 20, 80]
    assert not any(day.lower() in everything for day in days)


@pytest.mark.parametrize(
    ("onsets", "expected"),
    [
        ([1710234003.25, 1710234006.5, 1710838803, 1710838807], [0, 3.25, 0, 4]),
        ([36000, 36003, 52000, 52004], [0, 3, 0, 4]),  # since midnight
        ([1710234003, 1710234006, 0, 1710838807], [0, 3, float("nan"), 0]),
        ([10.5, 14, 12, 15], [10.5, 14, 12, 15]),  # from a scanner's trigger, which regressors need
    ],
)
def test_clock_times_count_from_the_first_trial(tmp_path, onsets, expected):
    trials, _ = export_of(tmp_path, two_sessions(onset=onsets))
    assert trials["onset"].tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("column", ["participant", "block", "condition", "set", "group"])
@pytest.mark.parametrize("name", ["p01_task_2024-03-12_10h30", "p01_2024_Mar_12_1030"])
def test_a_date_in_any_other_name_is_left_out(tmp_path, column, name):
    trials, everything = export_of(tmp_path, two_sessions(**{column: name}))
    assert len(trials) == 4
    assert "2024" not in everything


def test_an_id_that_is_only_a_long_number_is_kept(tmp_path):
    assert set(export_of(tmp_path, two_sessions(participant="2024001"))[0]["participant"]) == {"2024001"}
