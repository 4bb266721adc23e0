"""No command replaces or deletes a file that it did not write, and a folder shows one whole run."""

import shutil

import pytest

from neig_common import output_folder as module
from neig_common.output_folder import INCOMPLETE, output_folder
from tests.support.cohorts import REFERENCE, STORED, neig, succeed

QUICK = ["--task", "continuous", "--models", "random", "--no-report", "--jobs", 1]
DATA = REFERENCE / "continuous.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def test_an_input_and_a_users_own_files_are_left_alone(tmp_path):
    shutil.copy(DATA, tmp_path / "holdout.csv")
    (tmp_path / "population.csv").write_text("mine")
    before = contents(tmp_path)
    for _ in range(2):
        succeed("fit", tmp_path / "holdout.csv", *QUICK, "--out", tmp_path)
    assert before.items() < contents(tmp_path).items()
    assert (
        "did not write it"
        in neig("fit", tmp_path / "holdout.csv", *QUICK, "--holdout", "--out", tmp_path).err
    )
    assert "is an input" in neig("fit", tmp_path / "trialwise.csv", *QUICK, "--out", tmp_path).err


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("fits.csv", ["fit", DATA, *QUICK]),
        ("report.html", ["fit", DATA, "--task", "continuous"]),
        ("report.html", ["power"]),
        ("report.html", ["reproduce"]),
        ("true_parameters.csv", ["simulate", "--model", "random", "--participants", 1]),
    ],
)
def test_a_file_in_the_way_is_refused_before_the_work(tmp_path, name, command):
    (tmp_path / name).write_text("mine")
    assert "did not write it" in neig(*command, "--out", tmp_path).err
    assert contents(tmp_path) == {name: b"mine"}
    assert not (tmp_path / ".fits").exists()


def test_another_command_or_an_edit_is_not_overwritten(tmp_path):
    succeed("fit", DATA, *QUICK, "--out", tmp_path)
    fits = tmp_path / "fits.csv"
    assert (
        "neig recover did not write it"
        in neig("recover", "--models", "random", "--from-fits", fits, "--out", tmp_path).err
    )
    fits.write_text(fits.read_text() + "my note\n")
    assert "was changed" in neig("fit", DATA, *QUICK, "--out", tmp_path).err
    assert fits.read_text().endswith("my note\n")


def test_a_folder_of_version_0_1_is_refused_since_its_files_may_have_been_edited(tmp_path):
    (tmp_path / ".fits").mkdir()
    (tmp_path / ".report-files").write_text("report.html\ntables/ranking.csv")
    (tmp_path / "fits.csv").write_bytes((STORED / "fits.csv").read_bytes() + b"my note\n")
    before = contents(tmp_path)
    assert "did not write it" in neig("fit", DATA, *QUICK, "--out", tmp_path).err
    assert contents(tmp_path) == before


def test_a_second_writer_is_refused(tmp_path):
    with output_folder(tmp_path, "fit", []):
        assert "Another run is writing" in neig("fit", DATA, *QUICK, "--out", tmp_path).err


@pytest.mark.parametrize("n_written", range(5))
def test_an_interrupted_run_is_marked_and_can_be_repeated(tmp_path, monkeypatch, n_written):
    def run(files):
        with output_folder(tmp_path, "fit", files) as folder:
            folder.publish(files)

    run({"a": "old", "b": "old", "c": "old"})
    real, left = module.write_atomically, iter(range(n_written))

    def interrupted(path, content):
        if next(left, None) is None:
            raise KeyboardInterrupt
        real(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(module, "write_atomically", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run({"a": "new", "b": "new"})
    assert INCOMPLETE in contents(tmp_path) or len(set(contents(tmp_path).values())) == 1
    run({"a": "last"})
    assert contents(tmp_path) == {"a": b"last"}
