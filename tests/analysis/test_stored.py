"""What users stored with earlier versions still gives what it gave."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.support.cohorts import STORED, succeed

FORMAT_2 = STORED.with_name("format-2")


@pytest.mark.parametrize("data", ["data", "bids"])
@pytest.mark.parametrize(
    ("fits", "models"), [("fits.csv", []), ("asymmetric_fits.csv", ["--models", STORED / "asymmetric.py"])]
)
def test_stored_fits_give_their_own_likelihoods(data, fits, models):
    scored = pd.read_csv(io.StringIO(succeed("score", STORED / data, "--params", STORED / fits, *models).out))
    np.testing.assert_allclose(
        scored["log_likelihood"], pd.read_csv(STORED / fits)["log_likelihood"], rtol=0, atol=1e-9
    )


def test_stored_logs_are_fitted_as_they_were(tmp_path):
    succeed("fit", STORED / "data", "--models", "rl,nrl,neig", "--no-report", "--jobs", 1, "--out", tmp_path)
    found, stored = (pd.read_csv(folder / "fits.csv") for folder in (tmp_path, STORED))
    found = found[found["model"] != "rl_mid"].reset_index(drop=True)
    pd.testing.assert_frame_equal(found.loc[:, :"bic"], stored.loc[:, :"bic"], atol=0.2)


def test_stored_fits_still_serve_as_a_pilot(tmp_path):
    options = ["--model", "neig", "--participants", 2, "--from-fits", STORED / "fits.csv"]
    succeed("simulate", "--task", STORED / "short.yaml", *options, "--out", tmp_path)
    assert sorted(pd.read_csv(tmp_path / "true_parameters.csv")["observation_noise"].round(2)) == [1.3, 2.05]


@pytest.mark.parametrize(
    ("data", "fits", "options"),
    [
        ("data", "fits.csv", []),
        ("bids", "fits.csv", []),
        ("data", "sticky_fits.csv", ["--models", FORMAT_2 / "sticky.py"]),
        ("bids", "sticky_fits.csv", ["--models", FORMAT_2 / "sticky.py"]),
        ("data", "varied_fits.csv", ["--vary", "learning_rate=condition"]),
    ],
)
def test_fits_of_format_2_give_their_own_likelihoods(data, fits, options):
    printed = succeed("score", FORMAT_2 / data, "--params", FORMAT_2 / fits, *options).out
    scored = pd.read_csv(io.StringIO(printed))["log_likelihood"]
    np.testing.assert_allclose(scored, pd.read_csv(FORMAT_2 / fits)["log_likelihood"], rtol=0, atol=1e-9)
