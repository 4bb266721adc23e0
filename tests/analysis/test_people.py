"""What the dialog and --people say of a person: it serves the questions, and leaks into no result."""

import io
from pathlib import Path

import pandas as pd
import pytest

import neig
from tests.support import cohorts
from tests.support.cohorts import succeed
from tests.support.fakes import hold, small_task

TASK = small_task(sessions=2, dialog={"group": [], "drug": ["A", "B"], "age": [], "initials": [], "note": []})
QUICK = ["--models", "rl", "--no-report", "--jobs", 1]
PARAMETERS = pd.DataFrame(
    {"participant": ["p01", "p02"], "model": "rl", "beta": 5, "lapse": 0, "repetition": 0}
)
BY_DRUG = PARAMETERS.assign(**{"learning_rate[a]": 0.1, "learning_rate[b]": 0.7})


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A crossover, in which p01 has the drug A first, and p02 has B."""
    folder = tmp_path_factory.mktemp("logs")
    for participant, drugs, age in (("p01", "AB", "31"), ("p02", "BA", "58")):
        for session, drug in enumerate(drugs, 1):
            answers = {"group": drugs, "drug": drug, "age": age, "initials": "XYZ", "note": "was crying"}
            hold(folder, participant=participant, task=TASK, session=session, details=answers, seed=session)
    return folder


def trialwise(folder: Path, logs, people, *options):
    (folder / "people.csv").write_text(people)
    BY_DRUG.to_csv(folder / "parameters.csv", index=False)
    files = ["--params", folder / "parameters.csv", "--people", folder / "people.csv"]
    return cohorts.neig("trialwise", logs, *files, *options)


def test_the_dialogs_answers_are_columns(logs):
    sessions = neig.load(logs).drop_duplicates(["participant", "session"])
    assert sessions["drug"].tolist() == ["A", "B", "B", "A"]
    assert sessions["age"].tolist() == [31, 31, 58, 58]
    assert "note" not in sessions
    assert set(neig.load(logs, where={"drug": "B"}).query("participant == 'p02'")["session"]) == {"1"}


def test_a_parameter_follows_an_answer_and_no_other_answer_is_repeated(logs, tmp_path):
    succeed("fit", logs, *QUICK, "--out", tmp_path)
    written = pd.read_csv(tmp_path / "trialwise.csv")
    assert "group" in written
    assert not {"drug", "age", "initials"} & set(written)

    values = neig.trialwise(neig.load(logs), BY_DRUG, vary={"learning_rate": "drug"})
    assert not {"age", "initials"} & set(values)
    for drug, rate in (("A", 0.1), ("B", 0.7)):
        one_rate = neig.trialwise(neig.load(logs), PARAMETERS.assign(learning_rate=rate))
        on_drug = values["drug"] == drug
        assert on_drug.sum() == 48
        assert values["value_chosen"][on_drug].tolist() == pytest.approx(
            one_rate["value_chosen"][on_drug].tolist()
        )


def test_an_answer_never_takes_the_role_of_a_logs_column(tmp_path):
    answers = {"set": "x", "block": "y", "context": "z", "condition": "placebo"}
    hold(tmp_path, task=small_task(dialog=dict.fromkeys(answers, ())), details=answers)
    trial = neig.load(tmp_path).iloc[0]
    assert trial[["dialog_set", "dialog_block", "context", "condition", "block"]].tolist() == [
        *answers.values(),
        "1",
    ]


def test_people_takes_a_row_for_each_session(logs, tmp_path):
    people = "participant,session,dose,email\np02,2,A,b@example.org\np01,1,A,\np01,02,B,\nP02,1,B,\n"
    outcome = trialwise(tmp_path, logs, people, "--vary", "learning_rate=dose")
    values = pd.read_csv(io.StringIO(outcome.out))
    assert values.drop_duplicates(["participant", "session"])["dose"].tolist() == ["A", "B", "B", "A"]
    assert "example.org" not in outcome.out


def test_people_corrects_an_answer_and_says_so(logs, tmp_path):
    people = "participant,session,drug\np01,1,B\np01,2,A\np02,1,B\np02,2,A\n"
    outcome = trialwise(tmp_path, logs, people, "--vary", "learning_rate=drug")
    assert pd.read_csv(io.StringIO(outcome.out))["drug"][0] == "B"
    assert "not from the dialog's answers" in outcome.err


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ("participant,dose\np01,A\np01,B", "add a column 'session'"),
        (
            "participant,session,dose\np01,1,A\np01,1,B",
            "row 3: participant 'p01' is listed twice for one session",
        ),
        ("participant,session,dose\np01,,A\np01,2,B", "row 2: session '' is empty"),
        (
            "participant,session,dose\np01,pre,A\np01,post,B",
            "none of the participants' sessions, which are 1, 2",
        ),
        (
            "participant,session,dose\np01,1,A\np01,2,B\np02,1,B",
            "'dose' is empty on trial 1 of participant 'p02'",
        ),
    ],
)
def test_a_doubtful_people_file_is_refused(logs, tmp_path, people, message):
    assert message in trialwise(tmp_path, logs, people, "--vary", "learning_rate=dose").err


def test_a_person_has_one_group_over_their_sessions(tmp_path):
    for session in (1, 2):
        hold(tmp_path / "logs", task=small_task(sessions=2), session=session)
    people = "participant,session,group\np01,1,patient\np01,2,control"
    assert "in two groups" in trialwise(tmp_path, tmp_path / "logs", people).err


def test_results_keep_only_the_group_and_the_covariates(tmp_path):
    names = [f"p{number}" for number in range(1, 7)]
    for number, name in enumerate(names):
        hold(
            tmp_path / "logs", participant=name, details={"age": str(20 + number**2), "sex": "other"}, seed=1
        )
    people = pd.DataFrame({"participant": names, "group": "ctl", "name": "Jo Doe", "diagnosis": "MDD"})
    people.assign(score=[3, 1, 4, 1, 5, 9]).to_csv(tmp_path / "people.csv", index=False)
    fixed = ["--set", "lapse=0", "--set", "repetition=0", "--set", "learning_rate=0.3"]
    questions = ["--people", tmp_path / "people.csv", "--covariate", "score,age"]
    succeed("fit", tmp_path / "logs", *QUICK, *fixed, *questions, "--out", tmp_path / "out")

    written = pd.read_csv(tmp_path / "out" / "trialwise.csv")
    assert {"group", "score", "age"} <= set(written)
    assert not {"name", "diagnosis", "sex"} & set(written)
    assert "age, per SD" in (tmp_path / "out" / "effects.csv").read_text(encoding="utf-8")
    assert not any(b"Jo Doe" in path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
