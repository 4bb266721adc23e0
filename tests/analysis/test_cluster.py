"""A real Dask cluster on the loopback interface."""

import subprocess
import sys
import threading

import distributed
import psutil
import pytest

from analysis.engine.space import base_name
from analysis.fitting.workers import Workers
from tests.support.cohorts import EXAMPLES, succeed
from tests.support.desktop import wait_for

ON_LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as started:
        yield started


@pytest.mark.xdist_group("cluster")
def test_results_equal_a_local_runs_though_a_worker_is_killed(cluster, tmp_path):
    succeed("simulate", "--model", "nrl", "--participants", 4, "--out", tmp_path / "logs")
    fit = ["fit", tmp_path / "logs", "--models", f"rl,nrl,{EXAMPLES / 'adaptive_neig.py'}", "--no-report"]
    succeed(*fit, "--jobs", 1, "--out", tmp_path / "local")
    finished_at_the_kill = []

    def kill_midway():
        wait_for(lambda: list(tmp_path.glob("remote/.fits/*.json")))
        psutil.Process(cluster.workers[0].pid).kill()
        finished_at_the_kill.append(len(list(tmp_path.glob("remote/.fits/*.json"))))

    killer = threading.Thread(target=kill_midway)
    killer.start()
    succeed(*fit, "--scheduler", cluster.scheduler_address, "--out", tmp_path / "remote")
    killer.join()
    assert 0 < finished_at_the_kill[0] < 12
    assert (tmp_path / "remote" / "fits.csv").read_bytes() == (tmp_path / "local" / "fits.csv").read_bytes()


@pytest.mark.xdist_group("cluster")
@pytest.mark.parametrize(
    ("command", "table"),
    [
        (["recover", "--participants", 3], "estimates"),
        (["power", "--pool", 5, "--participants", 5, "--trials", 50], "power"),
    ],
)
def test_studies_equal_a_local_runs(cluster, tmp_path, command, table):
    for name, where in (("local", ["--jobs", 1]), ("remote", ["--scheduler", cluster.scheduler_address])):
        succeed(*command, "--models", "random,rl", *where, "--out", tmp_path / name)
    local, remote = (
        (tmp_path / name / "tables" / f"{table}.csv").read_bytes() for name in ("local", "remote")
    )
    assert local == remote


@pytest.mark.xdist_group("cluster")
def test_a_labs_own_analysis_py_does_not_hide_ours_from_a_worker(tmp_path):
    (tmp_path / "analysis.py").write_text("TITLE = 'Our analysis'\n")
    with distributed.LocalCluster(n_workers=0, **ON_LOOPBACK) as empty:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", empty.scheduler_address, "--no-nanny"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as worker:
            try:
                workers = Workers(scheduler=empty.scheduler_address)
                assert workers.map(base_name, [("beta[stable]",)], "") == ["beta"]
            finally:
                worker.kill()
