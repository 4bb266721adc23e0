import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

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


@pytest.mark.parametrize("make", [logs, plain_table])
def test_an_export_is_valid_and_fits_the_same(tmp_path, make):
    source, bids = make(tmp_path / "source"), tmp_path / "bids"
    succeed("export-bids", *source, "--out", bids)

    validator = Path(sys.executable).with_name("bids-validator-deno")
    env = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    checked = subprocess.run(
        [validator, bids, "--json"], capture_output=True, text=True, env=env, timeout=300
    )
    issues = json.loads(checked.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    assert checked.returncode == 0
    described = json.loads(next(bids.glob("task-*_events.json")).read_bytes())
    assert set(pd.read_csv(next(bids.glob("sub-*/ses-*/beh/*_events.tsv")), sep="\t")) <= set(described)

    for name, data in (("before", source), ("after", [bids])):
        succeed("fit", *data, "--models", "rl,neig", "--no-report", "--jobs", 1, "--out", tmp_path / name)
    assert (tmp_path / "before" / "fits.csv").read_bytes() == (tmp_path / "after" / "fits.csv").read_bytes()
    assert "not empty" in neig("export-bids", *source, "--out", bids).err
