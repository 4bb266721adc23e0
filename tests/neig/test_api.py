import runpy

import pandas as pd
import pytest

import neig
from tests.support.cohorts import EXAMPLES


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
