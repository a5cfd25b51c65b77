"""Failures of a user's functions, and of the processes that run them."""

import gc
import os
import signal
import subprocess
import sys
import time
import traceback

import numpy as np
import psutil
import pytest
from conftest import ROWS

import millrace


def refuse_some(row):
    if row["id"] in (41, 42, 43, 44, 90):
        raise KeyError("no such word")
    return row["id"]


@pytest.mark.parametrize("workers", [0, 2])
def test_an_exception_comes_in_its_batchs_place_with_its_row_and_traceback(data, workers):
    seen = []
    with pytest.raises(KeyError) as caught:
        seen.extend(millrace.load(data / "csv", 10, shuffle=False).map(refuse_some, workers))
    error = caught.value
    assert len(seen) == 4
    assert isinstance(error, millrace.DataError)
    assert (error.file, error.line) == (str(data / "csv/1.csv"), 8)
    assert "1.csv, line 8: in map(refuse_some): KeyError: 'no such word'" in str(error)
    assert 'raise KeyError("no such word")' in "".join(traceback.format_exception(error))


def test_skipped_rows_leave_every_rank_its_steps(data, caplog):
    def load(rank, most):
        loader = millrace.load(data / "csv", 4, shuffle=False, skip_errors=most, rank=rank, world_size=2)
        return loader.map(refuse_some, 2)

    shares = [[batch.tolist() for batch in load(rank, 3)] for rank in range(2)]
    assert [len(share) for share in shares] == [26, 26]
    assert shares[1][10] == []
    rows = [row for share in shares for batch in share for row in batch]
    assert sorted(rows) == sorted({*range(ROWS)} - {41, 42, 43, 44, 90})
    assert caplog.text.count("skipped") == 5
    with pytest.raises(millrace.DataError, match="more than the 2 errors"):
        list(load(1, 2))


def test_a_function_that_returns_nothing_or_what_cannot_cross_is_told_so(data):
    with pytest.raises(TypeError, match="gave None"):
        list(millrace.load(data / "csv", 4).map(lambda row: None, 1))
    with pytest.raises(millrace.DataError, match="pickle"):
        list(millrace.load(data / "csv", 4).collate(lambda rows: (row for row in rows), 1))


def test_jax_in_a_worker_is_an_error_and_no_hang(data):
    import jax.numpy as jnp

    assert jnp.ones(3).sum() == 3
    with pytest.raises(millrace.DataError, match="Disallowed host-to-device transfer"):
        list(millrace.load(data / "csv", 4).map(lambda row: int(jnp.ones(row["id"]).sum()), 1))


@pytest.mark.parametrize("die", [lambda: os._exit(3), lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_a_dead_worker_is_an_error_and_the_next_pass_has_new_ones(data, tmp_path, die):
    def function(row):
        if row["id"] == 50 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            die()
        return row["id"]

    mapped = millrace.load(data / "csv", 4).map(function, 2)
    with pytest.raises(millrace.EngineError, match=r"worker process has died, with status (3|-9)"):
        list(mapped)
    assert sum(map(len, mapped)) == ROWS


def test_a_loader_that_is_dropped_leaves_no_process_thread_or_file(data):
    def held():
        gc.collect()
        me = psutil.Process()
        return set(me.children(recursive=True)), me.num_fds()

    processes, files = held()
    for function in (refuse_some, lambda row: row):
        try:
            for _ in zip(range(20), millrace.load(data / "csv", 4, shuffle=False).map(function, 2), strict=False):
                assert len(held()[0] - processes) == 3
        except KeyError:
            pass
        after = held()
        assert after[0] <= processes
        assert after[1] <= files


STUCK = """
import sys, millrace
def stuck(row):
    print("in", flush=True)
    sum(range(10**12))
list(millrace.load(sys.argv[1], 4).map(stuck, 2))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_workers_that_are_stuck(data, number):
    shared = set(os.listdir("/dev/shm"))
    with psutil.Popen([sys.executable, "-c", STUCK, data / "csv"], stdout=subprocess.PIPE) as job:
        try:
            assert job.stdout.readline().startswith(b"in")
            children = job.children(recursive=True)
            job.send_signal(number)
            job.wait(20)
        finally:
            job.poll() is None and job.kill()
    deadline = time.monotonic() + 20
    while (left := [child for child in children if is_alive(child)]) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in left:
        child.kill()
    assert (len(children), left) == (3, [])
    assert set(os.listdir("/dev/shm")) <= shared


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_results_of_varying_size_do_not_grow_the_shared_memory():
    def of_any_size(batch, rng):
        time.sleep(0.01)  # Each task is then one batch.
        return np.ones(rng.integers(1 << 12, 1 << 21), np.uint8)

    with millrace.load(np.arange(600), 1).map_batches(of_any_size, num_workers=2) as loader:
        assert sum(batch.all() for batch in loader) == 600
        assert len(loader._pool._segments) < 70
