import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.support.cohorts import REFERENCE, neig, succeed
from tests.support.desktop import PATIENCE
from tests.support.fakes import hold


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit nowhere.csv --out o", "no file or folder nowhere.csv"),
        ("fit . --out o", "holds no logs"),
        ("fit . --out o --method fast", "--method"),
        ("fit . --out o --task continuous --rewards 1:9", "not both"),
        ("fit", "Missing argument"),
        ("fitt", "No such command"),
        ("schedule --seed 1 --out s.csv --task continous", "Did you mean 'continuous'"),
        ("schedule --seed 1 --out folder", "--participants"),
        ("schedule --seed 1 --out s.csv --task discrete --session 3", "no session 3"),
        ("simulate --model rl --out o --set beta", "NAME=VALUE"),
        ("simulate --model rl --out o --range initial_value=1:2", "is fixed"),
        ("run --participant a/b", "no safe file name"),
        ("run --participant p01 --resume", "no such session"),
        ("run --participant p01", "Cannot open a window"),
        ("run --participant p01 --autopilot oracle", "no model 'oracle'"),
        ("run --participant p01 --trigger p", "--trigger takes"),
        ("run --participant p01 --backup no/drive", "plugged in"),
        ("status nowhere", "no folder"),
        ("power --models rl", "needs rivals"),
        ("power --trials 5", "--trials must lie from 10 to this design's 936"),
        ("reproduce --only everything", "Choose from"),
    ],
)
def test_a_mistake_gets_one_plain_line(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    outcome = neig(*arguments.split())
    assert outcome.status != 0
    assert message in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_schedule_prints_its_controls_and_draws_them(tmp_path):
    printed = succeed("schedule", "--task", "three-option", "--seed", 1, "--out", tmp_path / "s.csv").out
    assert "26 of 26 controls met" in printed
    assert "counts [13, 13, 13]" in printed
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")


def test_a_copied_task_is_checked(tmp_path):
    succeed("task", "discrete", "--out", tmp_path / "mine.yaml")
    assert "1040 trials, 52 minutes" in succeed("task", tmp_path / "mine.yaml").out


def test_models_lists_ranges_and_reasons():
    printed = succeed("models", "--task", "three-option").out
    assert "0 to 0.666667" in printed
    assert "it tracks two options only" in printed


def test_fits_serve_as_parameters(tmp_path):
    data = [REFERENCE / "discrete.csv", "--task", "discrete"]
    succeed("fit", *data, "--models", "rl,neig", "--no-report", "--jobs", 1, "--out", tmp_path)
    fits = pd.read_csv(tmp_path / "fits.csv")
    scored = table(succeed("score", *data, "--params", tmp_path / "fits.csv"))
    pd.testing.assert_frame_equal(scored, fits[["participant", "model", "log_likelihood"]])
    variables = table(succeed("trialwise", *data, "--params", tmp_path / "fits.csv", "--models", "rl"))
    for command, options, printed in (("score", [], scored), ("trialwise", ["--models", "rl"], variables)):
        succeed(
            command,
            *data,
            "--params",
            tmp_path / "fits.csv",
            *options,
            "--out",
            tmp_path / f"my_{command}.csv",
        )
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"my_{command}.csv"), printed)
    summed = np.log(variables["probability_chosen"]).groupby(variables["participant"]).sum()
    np.testing.assert_allclose(summed, fits.query("model == 'rl'")["log_likelihood"])
    np.testing.assert_allclose(
        variables["prediction_error"], variables["reward"] - 8 * variables["value_chosen"], atol=1e-9
    )


def test_status_prints_the_amount_due(tmp_path):
    due = hold(tmp_path).info.payment["total"]
    assert f"{due:.2f} €" in succeed("status", tmp_path).out
    assert table(succeed("status", tmp_path, "--csv"))["amount_due"].tolist() == [due]
    out = tmp_path / "tables" / "status.csv"
    succeed("status", tmp_path, "--out", out)
    assert pd.read_csv(out)["amount_due"].tolist() == [due]
    assert "exists already" in neig("status", tmp_path, "--out", out).err


def test_published_likelihoods_are_reproduced(public_data):
    published = public_data / "hertz2018_published_fits.csv"
    scored = table(
        succeed("score", public_data / "hertz2018.csv", "--rewards", "0:100", "--params", published)
    )
    assert len(scored) == 65
    np.testing.assert_allclose(
        scored["log_likelihood"], pd.read_csv(published)["log_likelihood"], rtol=0, atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "rewards", "count"),
    [
        ("lee2023.csv", "1:99", 154),
        ("hertz2018.csv", "0:100", 65),
        ("markovic2019.csv", "0:1", 22),
        ("hbayesdm_prl.txt", "-1:1", 20),
    ],
)
def test_public_tables_fit(public_data, tmp_path, name, rewards, count):
    succeed(
        "fit",
        public_data / name,
        "--rewards",
        rewards,
        "--models",
        "wsls",
        "--no-report",
        "--jobs",
        1,
        "--out",
        tmp_path,
    )
    assert len(pd.read_csv(tmp_path / "fits.csv")) == count


def test_the_demo_plays_in_a_window_and_reports(desktop, tmp_path):
    out, err = (demo := desktop.start("demo", "--out", tmp_path)).communicate(timeout=4 * PATIENCE)
    assert demo.returncode == 0, err
    assert "24/24" in out
    assert "neig fits these 12 simulated players best" in out
    assert out.splitlines()[-1] == f"Report: {tmp_path / 'report.html'}"
    assert "neig fit did not write it" in neig("fit", tmp_path / "simulated", "--out", tmp_path).err


def imported_by(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    env = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    return set(subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout.split())


def test_nothing_heavy_loads_before_it_is_needed():
    assert not imported_by("import neig, neig.cli") & {"numpy", "pandas", "numba", "psychopy"}
    assert not imported_by("import experiment.runner, experiment.admin.status, experiment.setup.dialog") & {
        "numba",
        "analysis",
    }
    assert not imported_by("import neig; neig.fit") & {"psychopy", "pyglet", "experiment"}


def test_a_script_may_be_called_analysis_even_with_several_jobs(tmp_path):
    script = "import neig\ntrials, _ = neig.simulate('continuous', 'rl', 2)\nprint(len(neig.fit(trials, 'rl', jobs=2)))"
    (tmp_path / "analysis.py").write_text(script)
    done = subprocess.run([sys.executable, "analysis.py"], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout == "2\n", done.stderr


@pytest.mark.parametrize("name", ["forced", "limited"])
def test_published_likelihoods_with_sets_and_offers_are_reproduced(public_data, tmp_path, name):
    published = pd.read_csv(public_data / f"bavard2023_{name}_published_fits.csv")
    published.to_csv(params := tmp_path / "params.csv", index=False)
    scored = table(
        succeed("score", public_data / f"bavard2023_{name}.csv", "--rewards", "0:100", "--params", params)
    )
    np.testing.assert_allclose(scored["log_likelihood"], published["log_likelihood"], rtol=0, atol=1e-6)
