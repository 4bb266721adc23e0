import errno
import io
import itertools
import os
import shutil
import sys

import pytest

from experiment.admin.status import folder_status
from experiment.setup.run_options import RunOptions
from experiment.setup.session_setup import open_session
from neig_common.errors import NeigError
from schedules.files.log_format import read_info
from tests.support.cohorts import neig, succeed
from tests.support.fakes import hold, small_task

TASK = small_task(sessions=2)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """p01 has two sessions, and p01_b one. All are backed up."""
    monkeypatch.chdir(tmp_path)
    for participant, session in (("p01", 1), ("p01", 2), ("p01_b", 1)):
        hold(
            tmp_path / "data", participant=participant, task=TASK, session=session, backup=tmp_path / "stick"
        )
    (tmp_path / "data" / "p01_small_s1.csv.edited-20260101").write_text("saved by a spreadsheet")
    return tmp_path


def contents(folder, pattern="*/p01*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob(pattern)}


def test_withdrawing_marks_every_copy_and_deletes_nothing(study):
    before = contents(study)
    succeed("withdraw", "P01")
    after = contents(study)
    assert after.keys() == before.keys()
    marked = sorted(name for name in before if before[name] != after[name])
    assert marked == [f"{folder}/p01_small_s{n}.json" for folder in ("data", "stick") for n in (1, 2)]
    assert all(read_info(study / name).withdrawn for name in marked)
    assert [summary.state for summary in folder_status(study / "data")[0]] == [
        "finished",
        "withdrawn",
        "withdrawn",
    ]


@pytest.mark.parametrize("erase", [[], ["--erase", "--yes"]])
def test_a_withdrawn_id_is_not_run_again(study, erase):
    succeed("withdraw", "p01", *erase)
    for options in ({"resume": True}, {"task": small_task(name="other")}):
        with pytest.raises(NeigError, match="has withdrawn"):
            hold(study / "data", **options)


def test_erasing_takes_their_files_and_backups_and_no_others(study):
    (study / "data" / "p01_notes.txt").write_text("not ours to delete")
    others = contents(study, "*/p01_[bn]*")
    succeed("withdraw", "p01", "--erase", "--yes")
    assert contents(study) == others
    assert (study / "data" / "erased.log").read_text().startswith("p01 withdrew on 2")


def test_a_backup_that_is_out_of_reach_is_named(study):
    shutil.move(study / "stick", study / "drawer")
    outcome = neig("withdraw", "p01", "--erase", "--yes")
    assert outcome.status == 1
    assert f"was not found in {study / 'stick'}" in outcome.err
    neig("withdraw", "p01", "--erase", "--yes", "--data", "drawer")
    assert not contents(study, "*/p01_small*")


def test_results_that_still_hold_them_are_named(study):
    tables = {
        "results/fits.csv": "participant,model\np01,rl\n",
        "later/fits.csv": "participant,model\np01_b,rl\n",
        "shared/bids/participants.tsv": "participant_id\tparticipant\nsub-p01\tp01\n",
    }
    for name, text in tables.items():
        (study / name).parent.mkdir(parents=True)
        (study / name).write_text(text)
    printed = succeed("withdraw", "p01").out
    assert [str(study / name) in printed for name in tables] == [True, False, True]


def test_a_session_that_could_not_be_marked_stops_the_withdrawal(study):
    (study / "data" / "p01_small_s2.json").unlink()
    before = contents(study)
    assert "p01_small_s2.csv has no JSON file" in neig("withdraw", "p01", "--erase", "--yes").err
    assert contents(study) == before


def test_a_running_session_cannot_be_withdrawn(study):
    with open_session(RunOptions("p01", study / "data", session=2, resume=True)):
        assert "Another runner" in neig("withdraw", "p01", "--erase", "--yes").err
    assert not read_info(study / "data" / "p01_small_s1.json").withdrawn


def test_a_void_session_is_kept_and_frees_its_id_and_condition(study):
    assert "could each be meant" in neig("void", "p01").err
    log, mistaken = (
        contents(study)["data/p01_b_small_s1.csv"],
        read_info(study / "data" / "p01_b_small_s1.json"),
    )
    for number in (1, 2):
        succeed("void", "p01_b")
        again = hold(study / "data", participant="p01_b", task=TASK, backup=study / "stick")
        assert again.info.condition == mistaken.condition
        assert all(
            read_info(study / f / f"p01_b_small_s1_voided{number}.json").voided for f in ("data", "stick")
        )
    assert contents(study)["data/p01_b_small_s1_voided1.csv"] == log
    printed = succeed("status").out
    assert printed.count("voided") == 2
    assert "for 3 sessions" in printed


@pytest.mark.parametrize("typed", ["", "\n", "y\n", "p01_b\n"])
def test_erasing_changes_nothing_unless_the_id_is_typed_again(study, monkeypatch, typed):
    before = contents(study, "*/[!.]*")
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    outcome = neig("withdraw", "p01", "--erase")
    assert outcome.status == 1
    assert "nothing was changed" in outcome.err
    assert contents(study, "*/[!.]*") == before


def test_erasing_shows_who_it_is_and_takes_their_id(study, monkeypatch):
    started = read_info(study / "data" / "p01_small_s2.json").started
    monkeypatch.setattr(sys, "stdin", io.StringIO("P01\n"))
    shown = succeed("withdraw", "p01", "--erase").out.partition("Type the ID again")[0]
    assert f"p01_small_s2: started {started[:10]}" in shown
    assert f"backup in {study / 'stick'}" in shown
    assert not contents(study, "*/p01_small*")


@pytest.mark.parametrize("command", [["withdraw", "p01"], ["void", "p01", "--session", 1]])
def test_undoing_restores_every_file(study, command):
    before = contents(study)
    assert neig(*command, "--undo").status == 1
    succeed(*command)
    assert contents(study) != before
    succeed(*command, "--undo")
    assert contents(study) == before


def test_an_erasure_cannot_be_undone(study):
    succeed("withdraw", "p01", "--erase", "--yes")
    assert "were erased" in neig("withdraw", "p01", "--undo").err


def test_a_voided_session_never_comes_back_over_its_successor(study):
    first = contents(study, "*/p01_b_small_s1.*")
    succeed("void", "p01_b")
    hold(study / "data", participant="p01_b", task=TASK, backup=study / "stick")
    assert "Void that one first" in neig("void", "p01_b", "--undo").err
    succeed("void", "p01_b")
    assert "could each be meant" in neig("void", "p01_b", "--undo").err
    succeed("void", "p01_b", "--undo", "--number", 1)
    assert contents(study, "*/p01_b_small_s1.*") == first


def holding_open(patch, held):
    """As on Windows, where a file that another program has open cannot be renamed, replaced or deleted."""

    def refusing(operation):
        def call(*paths, **options):
            if any(os.path.realpath(path) == os.path.realpath(held) for path in paths):
                raise PermissionError(errno.EACCES, "in use", str(held))
            return operation(*paths, **options)

        return call

    for name in ("rename", "replace", "unlink"):
        patch.setattr(os, name, refusing(getattr(os, name)))


@pytest.mark.parametrize("undo", [[], ["--undo"]])
def test_a_file_that_is_held_open_stops_void_with_nothing_changed(study, monkeypatch, undo):
    if undo:
        succeed("void", "p01", "--session", 1)
    before = contents(study)
    for held in contents(study, "*/p01_small_s1*"):
        with monkeypatch.context() as patch:
            holding_open(patch, study / held)
            assert f"{study / held} cannot be changed" in neig("void", "p01", "--session", 1, *undo).err
        assert contents(study) == before
    succeed("void", "p01", "--session", 1, *undo)


def test_a_void_that_was_killed_at_any_step_is_finished_by_the_next(study, tmp_path_factory, monkeypatch):
    moments = tmp_path_factory.mktemp("moments")
    numbers = itertools.count()
    replace = os.replace

    def copy_then_replace(source, target):
        shutil.copytree(study, moments / str(next(numbers)), ignore=shutil.ignore_patterns(".*"))
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_then_replace)
        succeed("void", "p01_b")
    finished = contents(study)
    assert next(numbers) >= 10
    for moment in moments.iterdir():
        for name in ("data", "stick"):
            shutil.rmtree(study / name)
            shutil.copytree(moment / name, study / name)
        succeed("void", "p01_b")
        assert contents(study).keys() == finished.keys()
        assert all(read_info(path).voided for path in study.glob("*/p01_b*.json"))
