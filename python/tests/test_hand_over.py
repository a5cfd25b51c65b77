"""The ring of shared memory, the edge of an epoch, and the cores that the loader takes."""

import mmap
import os
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import millrace

WIDTH = 70_000


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    """Each row is full of its `id`. A batch of four needs a segment of its own."""
    path, ids = tmp_path_factory.mktemp("vectors") / "a.parquet", np.arange(400, dtype="int32")
    pq.write_table(pa.table({"id": ids, "x": pa.FixedSizeListArray.from_arrays(ids.repeat(WIDTH), WIDTH)}), path, 20)
    return path


def is_shared(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return array is not None


def ring_bytes(loader):
    return os.fstat(loader._channel.ring._file.number).st_size


def is_whole(batch):
    return (batch["x"] == batch["id"][:, None]).all()


def test_batches_are_views_of_a_ring_that_does_not_grow(vectors):
    loader = millrace.load(vectors, 4)
    for _ in range(4):
        assert all(is_shared(batch["x"]) and is_whole(batch) for batch in loader)
        next(iter(loader))
    assert ring_bytes(loader) < 120 * 4 * WIDTH * 4


def test_a_user_who_keeps_every_batch_gets_copies_and_then_views_again(vectors):
    loader = millrace.load(vectors, 4)
    kept = [batch["x"][1:, ::7] for batch in loader]
    ids = [batch["id"][1:].copy() for batch in millrace.load(vectors, 4)]
    assert (is_shared(kept[0]), is_shared(kept[-1])) == (True, False)
    assert all(map(is_whole, loader))
    assert all((rows == own[:, None]).all() for rows, own in zip(kept, ids, strict=True))
    del kept
    assert all(is_shared(batch["x"]) for batch in loader)


def test_a_batch_outlives_its_loader_and_holds_no_more_than_its_group(vectors):
    with millrace.load(vectors, 4) as loader:
        for batch in loader:  # noqa: B007
            pass
        file = os.dup(loader._channel.ring._file.number)
    assert is_whole(batch)
    group = batch["x"].base
    assert os.fstat(file).st_blocks * 512 < group.nbytes + mmap.PAGESIZE < 4 * batch["x"].nbytes
    os.close(file)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_keeps_the_batch_that_it_had(vectors):
    loader = millrace.load(vectors, 4)
    batches = iter(loader)
    batch = next(batches)
    ids = batch["id"].tolist()
    woken, wake = os.pipe()
    if (child := os.fork()) == 0:
        os.read(woken, 1)
        os._exit(0 if batch["id"].tolist() == ids and is_whole(batch) else 1)
    del batch
    assert all(map(is_whole, batches)) and all(map(is_whole, loader))
    os.write(wake, b".")
    assert os.waitpid(child, 0)[1] == 0
    assert all(map(is_whole, loader)) and loader._channel.ring._forks == []


def bytes_read(loader):
    return int(Path(f"/proc/{loader._channel._process.pid}/io").read_text().split()[1])


def test_the_next_epoch_is_begun_before_it_is_asked_for_and_is_the_same(tmp_path):
    pq.write_table(pa.table({"id": np.random.default_rng(0).integers(2**60, size=1_000_000)}), tmp_path / "a.parquet")
    size = (tmp_path / "a.parquet").stat().st_size
    loader, fresh = (millrace.load(tmp_path / "a.parquet", 100_000) for _ in "ab")
    before = bytes_read(loader)
    list(loader)
    deadline = time.monotonic() + 30
    while bytes_read(loader) - before < 2 * size:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    fresh.set_epoch(1)
    np.testing.assert_array_equal([batch["id"] for batch in loader], [batch["id"] for batch in fresh])
    for each in (loader, fresh):
        each.set_epoch(7)
    np.testing.assert_array_equal(loader.peek()["id"], next(iter(fresh))["id"])
    np.testing.assert_array_equal(next(iter(loader))["id"], fresh.peek()["id"])


def test_the_engine_runs_below_the_trainer_on_the_cores_that_it_is_given(data):
    with millrace.load(data / "csv", 10, cpus=1) as loader:
        process = loader._channel._process.pid
        command = Path(f"/proc/{process}/cmdline").read_text().split("\0")
        assert {"-XX:ActiveProcessorCount=1", "-XX:NewSize=88m"} <= set(command)
        priorities = {os.getpriority(os.PRIO_PROCESS, int(thread)) for thread in os.listdir(f"/proc/{process}/task")}
        assert min(priorities) > os.getpriority(os.PRIO_PROCESS, 0)
    with pytest.raises(ValueError, match="cpus"):
        millrace.load(data / "csv", 10, cpus=0)


def test_statistics_tell_a_slow_loop_from_a_slow_loader(data):
    loader = millrace.load(data / "csv", 10)
    list(loader)
    assert loader.statistics().wait > 0.5 and loader.statistics().bottleneck
    for _ in loader:
        time.sleep(0.3)
    statistics = loader.statistics()
    assert statistics.wait < 0.05 and statistics.bottleneck is None
    assert [line.split(":")[0] for line in statistics.stages[-2:]] == ["hand over", "wrap in Python"]


def test_lists_are_padded_with_any_value_that_fits(tmp_path):
    lists = {"a": pa.list_(pa.float16()), "b": pa.list_(pa.uint64()), "c": pa.list_(pa.bool_())}
    rows = {"a": [[np.float16(1)], [None, np.float16(2)]], "b": [[], [3]], "c": [[False], [False, False]]}
    pq.write_table(pa.table(rows, pa.schema(lists)), tmp_path / "a.parquet")
    batch = millrace.load(tmp_path, 2, shuffle=False, pad={"a": float("-inf"), "b": 2**64 - 1, "c": True}).peek()
    np.testing.assert_array_equal(batch["a"], np.array([[1, -np.inf], [np.nan, 2]], "float16"), strict=True)
    assert (batch["b"].tolist(), batch["c"].tolist()) == ([[2**64 - 1], [3]], [[False, True], [False, False]])
    with pytest.raises(ValueError, match="cannot be padded with -1"):
        millrace.load(tmp_path, 2, pad={"b": -1}).peek()


@pytest.mark.parametrize("dictionary", [True, False])
def test_mixed_strings_and_long_lists_stay_with_their_rows(tmp_path, dictionary):
    """Some strings are wider than the first ones, and a dictionary overflows within a column."""
    ids = np.arange(30_000)
    word = [None if i % 11 == 0 else "w" * (i % 8 if i < 29_990 else 21) + str(i % 9) for i in ids]
    columns = {"id": ids, "word": word, "name": [f"name {i}" for i in ids], "text": [str(i % 50) * 200 for i in ids]}
    columns["wide"] = pa.FixedSizeListArray.from_arrays(ids.repeat(40), 40)
    columns["short"] = pa.FixedSizeListArray.from_arrays(ids.astype("float32").repeat(3), 3)
    options = {"use_dictionary": dictionary, "dictionary_pagesize_limit": 20_000, "data_page_size": 5000}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", 7000, **options)
    seen = []
    for batch in millrace.load(tmp_path, 500):
        own = batch["id"]
        seen += own.tolist()
        for name in ("word", "name", "text"):
            assert batch[name].tolist() == [(columns[name][i] or "").encode() for i in own], name
        assert (batch["wide"] == own[:, None]).all() and (batch["short"] == own[:, None]).all()
    assert sorted(seen) == ids.tolist() != seen


def test_the_shared_memory_is_on_no_disk(data):
    with millrace.load(data / "csv", 10) as loader:
        batch = next(iter(loader))["id"]
        maps = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    spans = {tuple(int(end, 16) for end in line[0].split("-")): line[5:6] for line in maps}
    assert [name for (start, end), name in spans.items() if start <= batch.ctypes.data < end] == [["/memfd:millrace"]]
