import json
import runpy

import pandas as pd
import pytest

import neig
from tests.support.cohorts import EXAMPLES
from tests.support.fakes import hold


@pytest.mark.parametrize(
    ("script", "printed", "written"),
    [
        ("compare_models", "Winner: nrl", "curves.pdf"),
        ("regressors", "", "p02_prediction_error.txt"),
        ("hgf_fit", "log evidence: -", "trajectory.pdf"),
    ],
)
def test_the_example_scripts_run(tmp_path, monkeypatch, capsys, script, printed, written):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{script}.py"))
    assert printed in capsys.readouterr().out
    assert (tmp_path / written).stat().st_size > 1_000


def test_a_table_may_be_filtered_and_shuffled():
    trials, truth = neig.simulate("continuous", "rl", participants=2)
    own = trials[trials["participant"] == "p02"].sample(frac=1, random_state=0)
    assert neig.score(own, truth[1:])["log_likelihood"][0] == neig.score(trials, truth)["log_likelihood"][1]


def test_a_table_in_memory_is_checked_as_a_file_is():
    frame = pd.DataFrame({"id": 7, "choice": [1, 2, None] * 10, "reward": [3, 9, None] * 10})
    with pytest.raises(neig.NeigError, match="no design"):
        neig.fit(frame)
    with pytest.raises(neig.NeigError, match="row 2: reward 9 is outside"):
        neig.load(frame, rewards=(0, 5), columns={"participant": "id"})
    fits = neig.fit(neig.load(frame, rewards=(0, 10), columns={"participant": "id"}), "random", jobs=1)
    assert fits.loc[0, ["participant", "n_trials", "repetition"]].tolist() == ["7", 20, -5]


def test_the_design_can_be_saved_with_the_trials():
    trials, truth = neig.simulate("three-option", "omniscient", participants=1)
    saved = trials.copy()
    saved.attrs = json.loads(json.dumps(trials.attrs))  # as Parquet keeps them
    assert neig.score(saved, truth).equals(neig.score(trials, truth))


def test_groups_can_be_merged_into_logs_that_have_none(tmp_path):
    hold(tmp_path)
    merged = neig.load(tmp_path).merge(pd.DataFrame({"participant": ["p01"], "group": "patient"}))
    assert neig.load(merged, task="continuous")["group"].tolist() == ["patient"] * 24


def test_what_is_no_table_is_refused():
    trials, truth = simulated = neig.simulate("continuous", "rl", participants=1)
    with pytest.raises(neig.NeigError, match="`trials` must be a pandas DataFrame, not a tuple"):
        neig.fit(simulated)
    with pytest.raises(neig.NeigError, match=r"`parameters` must .* not a Series"):
        neig.score(trials, truth.iloc[0])
    with pytest.raises(neig.NeigError, match=r"`fits` must .* not a str"):
        neig.compare("fits.csv")
    assert neig.fit(trials, pd.Series(["random", "rl"]), jobs=1)["model"].tolist() == ["random", "rl"]


def test_a_model_can_play_a_studys_own_trials():
    logs, _ = neig.simulate("continuous", "random", participants=2)
    table = logs.loc[logs["trial"] <= 300, ["participant", "choice", "reward", "best"]]
    study = neig.load(pd.DataFrame(table).assign(side="left", rt=900), rewards=(1, 99))
    with pytest.warns(UserWarning, match="The unchosen rewards are unknown"):
        trials, truth = neig.simulate(study, "nrl", 3, response="diffusion", deadline=1.5)
    assert truth["participant"].tolist() == ["p01", "p02", "p01-2"]
    assert set(trials["source"]) == {"simulated"}
    assert "side" not in trials
    answered = trials[trials["choice"] != ""]
    assert answered["rt"].between(0, 1.5).all()
    assert (answered["choice"] == answered["best"]).mean() > 0.6
    # The trials keep their deadline, so that misses are scored.
    assert neig.fit(trials, "nrl", response="diffusion", jobs=1)["n_trials"].tolist() == [300] * 3
    with pytest.raises(neig.NeigError, match="nor which was the best"):
        neig.simulate(neig.load(pd.DataFrame(table.drop(columns="best")), rewards=(1, 99)), "nrl")
