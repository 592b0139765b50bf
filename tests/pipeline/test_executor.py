import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from parttrack.pipeline import executor
from parttrack.pipeline.executor import Executor, Failure
from tests.pipeline.cluster import ROOT, cluster, wait_until


def invert(number):
    return 1 / number


def die_on_zero(number):
    if number == 0:
        os._exit(3)
    return number


def die_once(marker):
    if not marker.exists():
        marker.touch()
        os._exit(3)
    return marker.name


def end_scheduler(pid):
    psutil.Process(pid).kill()
    time.sleep(600)


def linger(marker):
    if marker is None:
        return
    try:
        marker.touch()
        time.sleep(600)
    finally:
        marker.unlink()


@pytest.mark.parametrize("workers", [0, 2])
def test_a_job_that_raises_stops_no_other(workers):
    outcomes = dict(Executor(workers=workers).run(invert, [2, 0, 4]))
    assert outcomes == {0: 0.5, 1: Failure("ZeroDivisionError: division by zero"), 2: 0.25}


def test_a_job_that_kills_its_process_is_the_only_one_to_fail():
    outcomes = dict(Executor(workers=2).run(die_on_zero, [1, 0, 2, 3]))
    died = Failure("Its process died, with exit code 3.", killed=True)
    assert outcomes == {0: 1, 1: died, 2: 2, 3: 3}


def test_a_job_whose_process_is_killed_runs_again(tmp_path):
    assert list(Executor(workers=1).run(die_once, [tmp_path / "a"])) == [(0, "a")]


def test_closing_unwinds_the_jobs_in_hand(tmp_path):
    marker = tmp_path / "busy"
    outcomes = Executor(workers=2).run(linger, [marker, None])
    assert next(outcomes) == (1, None)
    wait_until(marker.exists)
    outcomes.close()
    assert not marker.exists()


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    marker = tmp_path / "busy"
    code = (
        "import sys, pathlib; from tests.pipeline.test_executor import Executor, linger\n"
        "list(Executor(workers=1).run(linger, [pathlib.Path(sys.argv[1])]))"
    )
    with subprocess.Popen([sys.executable, "-c", code, marker], cwd=ROOT) as parent:
        wait_until(marker.exists)
        parent.kill()
    assert wait_until(lambda: not marker.exists(), 30)


def test_a_cluster_with_an_error_a_dead_worker_and_a_dead_scheduler(tmp_path):
    with cluster(tmp_path, workers=2) as (address, (scheduler, *_)):
        on_cluster = Executor(scheduler=address)
        outcomes = dict(on_cluster.run(invert, [2, 0, 2]))
        assert outcomes == {0: 0.5, 1: Failure("ZeroDivisionError: division by zero"), 2: 0.5}
        assert list(on_cluster.run(die_once, [tmp_path / "a"])) == [(0, "a")]
        with pytest.raises(ConnectionError, match=f"{address} went away"):
            list(on_cluster.run(end_scheduler, [scheduler.pid]))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(executor, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Dask scheduler answers at {address}"):
            list(Executor(scheduler=address).run(invert, [1]))


def test_missing_dask_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"pip install .*\[cluster\]"):
        list(Executor(scheduler="unused").run(invert, [1]))


def test_workers_and_a_scheduler_exclude_each_other():
    with pytest.raises(ValueError, match="not both"):
        Executor(workers=2, scheduler="unused")
