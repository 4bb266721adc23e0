from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import neig
from analysis.data.readers.frames import from_frame
from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.models.selection import select_model
from analysis.report.response_plots import transfer_shares
from neig_common.errors import NeigError
from tests.support.cohorts import REFERENCE, succeed

TABLE = pd.read_csv(REFERENCE / "responses" / "transfer.csv")
GIVEN = pd.read_csv(REFERENCE / "responses" / "transfer_likelihoods.csv")
IS_TRANSFER = TABLE["set"].isna()
MEANS = {"a": 85, "b": 65, "c": 35, "d": 15}


def loaded(table=TABLE):
    return neig.load(table, rewards=(0, 100))


def rich_and_poor_pairs(n_people, n_each=30):
    """Two pairs with both rewards shown, and then every pair of their symbols four times."""
    rng = np.random.default_rng(0)
    learning = pd.DataFrame(
        {"set": ["rich", "poor"], "offered": ["a|b", "c|d"], "best": ["a", "c"], "shown": "all"}
    )
    test = pd.DataFrame({"offered": ["|".join(pair) for pair in combinations(MEANS, 2)], "shown": "none"})
    one = pd.concat([learning] * n_each + [test] * 4)
    table = pd.concat([one.assign(participant=f"p{n}") for n in range(n_people)], ignore_index=True)
    for option, mean in MEANS.items():
        is_paid = table["offered"].str.contains(option) & (table["shown"] == "all")
        table[f"reward_{option}"] = np.where(
            is_paid, rng.normal(mean, 5, len(table)).round().clip(0, 100), np.nan
        )
    return loaded(table.assign(choice=table["offered"].str[0]))


def test_the_summary_says_what_was_read(capsys):
    loaded()
    said = capsys.readouterr().err
    assert "3 sets of 2 or 3 options" in said
    assert f"{IS_TRANSFER.sum()} transfer trials" in said


@pytest.mark.parametrize("model", ["rl_mid", "kalman"])
def test_a_transfer_trial_borrows_its_values_and_changes_nothing(model):
    given = GIVEN[GIVEN["model"] == model]
    found = neig.trialwise(loaded(), given)
    values = found.filter(regex="^value_[a-g]$")
    with pytest.warns(UserWarning, match="Trial numbers skip"):
        without = neig.trialwise(loaded(TABLE[~IS_TRANSFER]), given)
    np.testing.assert_array_equal(values[~IS_TRANSFER], without[values.columns])
    # Each is the value that its own set's next trial has.
    following = values.mask(IS_TRANSFER, axis=0).groupby(found["session"]).bfill()
    gaps = (values - following)[IS_TRANSFER].stack().dropna()
    assert len(gaps) >= 10
    assert (gaps == 0).all()
    probabilities = found["probability_chosen"][TABLE["offered"].str.contains("|", regex=False)].dropna()
    assert np.log(probabilities).sum() == pytest.approx(given["log_likelihood"].item(), abs=1e-9)


def test_people_can_be_joined_and_cut_short():
    dataset = from_frame(loaded())
    learner = select_model(dataset.design, "rl_mid").learner
    vector = learner.space.vector(GIVEN.iloc[0].to_dict())
    (trials,) = dataset.trials.values()
    chosen = learner.trace(vector, trials).probabilities[np.arange(len(trials)), trials.choices]
    running = np.log(np.where(trials.scored, chosen, 1)).cumsum()
    parts = [trials.first(n) for n in (3, 25, 130, 240)]
    expected = running[[2, 24, 129, 239]]
    np.testing.assert_allclose(
        Likelihood(learner, parts).many(np.tile(vector, (4, 1)), np.arange(4)), expected
    )
    assert Likelihood(learner, Trials.concatenate(parts))(vector) == pytest.approx(expected.sum())


def test_transfer_can_have_its_own_beta_come_first_and_offer_more_than_a_set():
    table = pd.DataFrame(
        {
            "set": [None, "x", "y", None, None],
            "offered": ["a|c", "a|b", "c|d", "c|a", "a|b|d"],
            "shown": ["none", "chosen", "chosen", "none", "none"],
            "choice": ["a", "a", "c", "a", "b"],
            "reward": [None, 100, 0, None, None],
            "stage": ["test", "learn", "learn", "test", "test"],
        }
    ).assign(participant="x")
    given = {"participant": ["x"], "model": "rl_mid", "learning_rate": 0.5, "lapse": 0, "repetition": 3}
    given = pd.DataFrame(given | {"beta[learn]": 1, "beta[test]": 4})
    found = neig.score(loaded(table), given, vary={"beta": "stage"})["log_likelihood"][0]
    assert found == pytest.approx(np.log(0.5**3 * expit(4 * 0.5) / (np.exp(4 * 0.25) + 2)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.replace({"offered": {"A|F": "A|Z"}}),
            "row 50: .* option 'z' must belong to exactly one set",
        ),
        (
            lambda t: t.assign(set=t["set"].mask(t["trial"] == 8, "w")),
            "row 25: .* option 'a' must belong to exactly one",
        ),
        (lambda t: t.assign(offered=t["offered"].mask(t["trial"] == 25)), "row 25: .* needs its options"),
    ],
)
def test_an_option_with_no_single_home_is_refused(change, message):
    with pytest.raises(NeigError, match=message):
        loaded(change(TABLE))


def test_a_bids_export_keeps_the_transfer(tmp_path):
    succeed(
        "export-bids",
        REFERENCE / "responses" / "transfer.csv",
        "--rewards",
        "0:100",
        "--out",
        tmp_path / "bids",
    )
    found = neig.score(neig.load(tmp_path / "bids"), GIVEN[:1])["log_likelihood"][0]
    assert found == pytest.approx(GIVEN["log_likelihood"][0], abs=1e-9)


def test_an_ordinal_learner_prefers_the_better_of_a_poor_pair_and_the_report_shows_it(tmp_path):
    players, _ = neig.simulate(rich_and_poor_pairs(6), "neig", ranges={"volatility": (0.01, 0.05)})
    page = neig.report(players, tmp_path, ["rl_mid", "neig"], jobs=1).read_text(encoding="utf-8")
    assert "neig fits these 6 simulated players best" in page
    assert "figures/transfer.pdf" in page
    shares = pd.read_csv(tmp_path / "tables" / "transfer.csv").set_index(["source", "symbol"])["share"]
    assert shares["people"].index.tolist() == ["poor: d", "poor: c", "rich: b", "rich: a"]
    for source in ("people", "neig"):
        assert shares[source, "poor: c"] > shares[source, "rich: b"] + 0.4
    assert shares["rl_mid", "poor: c"] < shares["rl_mid", "rich: b"]


def test_counterbalanced_symbols_are_pooled_by_their_standing():
    table = pd.DataFrame(rich_and_poor_pairs(2))
    second = table["participant"] == "p1"
    table.loc[second, "best"] = table["best"].replace({"a": "b"})
    shares = transfer_shares(neig.curves(loaded(table))).set_index("symbol")["share"]
    assert set(shares.index) == {"poor: c", "poor: d", "rich: best", "rich: worst"}
    assert shares["rich: best"] == pytest.approx((1 + 2 / 3) / 2)
