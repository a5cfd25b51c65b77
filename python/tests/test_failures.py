"""Errors, and what is left after them."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import millrace


def is_gone(pid):
    for _ in range(100):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.1)
    return False


def test_a_bad_record_is_named_after_the_good_ones_or_skipped(tmp_path, caplog):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": 1}\n{"id": 2}\n{"id":\n{"id": 4}\n')
    batches = iter(millrace.load(path, 2, shuffle=False))
    assert next(batches)["id"].tolist() == [1, 2]
    with pytest.raises(millrace.DataError, match="line 3") as failure:
        next(batches)
    assert (failure.value.file, failure.value.line) == (str(path), 3)
    (batch,) = millrace.load(path, 9, skip_errors=1)
    assert sorted(batch["id"]) == [1, 2, 4]
    assert "line 3" in caplog.text


def test_wrong_arguments_are_named(data):
    with pytest.raises(millrace.DataError, match="nowhere"):
        millrace.load(data / "nowhere", 1)
    with pytest.raises(millrace.DataError, match=r"'wrod'.*'word'"):
        millrace.load(data / "csv", 1, columns=["wrod"])
    with pytest.raises(ValueError, match="1 or more"):
        millrace.load(data / "csv", 0)


def test_a_dead_child_is_an_exception_and_the_state_goes_on(data):
    loader = millrace.load(data / "images", 1, image=millrace.Image().resize(400, 400))
    seen = 0
    with pytest.raises(millrace.EngineError, match="died"):
        for _ in loader:
            seen += 1
            if seen == 1:
                os.kill(loader._channel._process.pid, signal.SIGKILL)
    loader.load_state_dict(loader.state_dict())
    assert seen + sum(1 for _ in loader) == 65


def test_a_collected_loader_leaves_no_process_and_no_file(data):
    before = len(os.listdir("/proc/self/fd"))
    loader = millrace.load(data / "csv", 1)
    next(iter(loader))
    pid = loader._channel._process.pid
    del loader
    assert is_gone(pid)
    assert len(os.listdir("/proc/self/fd")) <= before


def test_the_engine_keeps_nothing_of_passes_that_were_left_early(data):
    jcmd = Path(os.environ["TEST_JAVAC"]).with_name("jcmd")
    with millrace.load(data / "csv", 1, steps=10**7) as loader:
        for _ in range(20):
            next(iter(loader))
        counts = subprocess.check_output([jcmd, str(loader._channel._process.pid), "GC.class_histogram"], text=True)
    (line,) = [line for line in counts.splitlines() if line.endswith(".ServedPass")]
    assert int(line.split()[1]) <= 2


def test_the_engine_collects_its_old_garbage_unasked_and_without_stopping(data, tmp_path):
    log = tmp_path / "gc.log"
    with millrace.load(data / "csv", 10, shuffle=False, jvm_options=[f"-Xlog:gc:file={log}"]) as loader:
        for _ in range(600):
            assert [i for batch in loader for i in batch["id"]] == list(range(103))
            if "System.gc()" in log.read_text():
                break
            time.sleep(0.1)
    assert "(Concurrent Start) (System.gc())" in log.read_text()


def test_the_engine_of_a_data_set_opens_no_formats_jars():
    with millrace.load(range(10), 4, num_workers=0) as mapped:
        assert sorted(i for batch in mapped for i in batch) == list(range(10))
        held = [file.path for file in psutil.Process(mapped.loader._channel._process.pid).open_files()]
    assert any("millrace-core" in path for path in held)
    assert not any("/more/" in path for path in held)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_child_ends_with_python_though_a_fork_lives_on(data, stop):
    script = """if True:
        import millrace, os, signal, sys, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
        loader = millrace.load(sys.argv[1], 1)
        batches = iter(loader)
        next(batches)
        fork = os.fork()
        if fork == 0:
            time.sleep(60)
            os._exit(0)
        print(loader._channel._process.pid, fork, flush=True)
        end = time.monotonic() + 60
        while time.monotonic() < end:
            list(loader)
    """
    shared = set(os.listdir("/dev/shm"))
    with subprocess.Popen([sys.executable, "-c", script, data / "csv"], stdout=subprocess.PIPE) as python:
        child, fork = map(int, python.stdout.readline().split())
        python.send_signal(stop)
        python.wait(20)
        gone = is_gone(child)
        os.kill(fork, signal.SIGKILL)
    assert gone
    assert set(os.listdir("/dev/shm")) <= shared


def test_a_fork_gets_a_child_of_its_own(data):
    script = """if True:
        import millrace, os, sys
        loader = millrace.load(sys.argv[1], 1)
        batches = iter(loader)
        next(batches)
        if os.fork() == 0:
            sys.exit(len(list(loader)))
        print(os.waitstatus_to_exitcode(os.wait()[1]), len(list(batches)))
    """
    assert subprocess.check_output([sys.executable, "-c", script, data / "csv"], timeout=60).split() == [b"103", b"102"]
