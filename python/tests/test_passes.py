"""Where a pass starts: its rank, its epoch and its position."""

import itertools
import os
import shutil
import sys
import types
from pathlib import Path

import pytest
from torchdata.stateful_dataloader import StatefulDataLoader

import millrace
from millrace import _ranks
from millrace._java import RUNTIME


def ids(batches, most=None):
    return [batch["id"].tolist() for batch in itertools.islice(batches, most)]


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({"RANK": "1", "WORLD_SIZE": "3", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}, (1, 3)),
        ({"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "4"}, (2, 4)),
        ({"PMI_RANK": "1", "PMI_SIZE": "2"}, (1, 2)),
        ({"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "8", "SLURM_STEP_NUM_TASKS": "4"}, (0, 4)),
        ({"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, (0, 1)),
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "1"}, (0, 1)),
    ],
)
def test_the_place_is_found_when_a_pass_starts(data, monkeypatch, variables, place):
    loader = millrace.load(data / "csv", 12, shuffle=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    rank, size = place
    assert (loader.rank, loader.world_size) == place
    assert ids(loader, 1) == [list(range(rank * 12 // size, (rank + 1) * 12 // size))]


def test_jax_gives_the_place_only_once_it_has_joined_others(monkeypatch):
    joined = types.SimpleNamespace(is_initialized=lambda: False)
    jax = types.SimpleNamespace(distributed=joined, process_index=lambda: 2, process_count=lambda: 5)
    monkeypatch.setitem(sys.modules, "jax", jax)
    assert _ranks.find() == (0, 1)
    joined.is_initialized = lambda: True
    assert _ranks.find() == (2, 5)


def test_cores_are_divided_only_if_the_ranks_share_them(monkeypatch):
    monkeypatch.setattr(_ranks.Path, "read_text", lambda _: "max 100000")
    for launchers, share in ((64, 8), (8, 1)):
        monkeypatch.setattr(os, "sched_getaffinity", lambda pid, cores=launchers: set(range(cores if pid else 8)))
        assert _ranks.cores_of_one(8) == share


def test_a_look_moves_nothing_and_a_loop_that_leaves_early_sees_new_data(data):
    loader, other = millrace.load(data / "csv", 10), millrace.load(data / "csv", 10)
    first, second, third = ids(other), ids(other), ids(other)
    assert [ids(loader, 1), ids(loader, 1), ids(loader, 3)] == [first[:1], first[:1], first[:3]]
    state = loader.state_dict()
    assert [ids(loader, 3), ids(loader, 3)] == [second[:3], third[:3]]
    loader.load_state_dict(state)
    assert [ids(loader, 1), ids(loader)] == [first[3:4], first[3:]]
    assert len({tuple(ids(loader, 1)[0]) for _ in range(8)}) > 4


def test_the_state_just_after_iter_is_the_new_passs(data):
    wrapped, resumed = (StatefulDataLoader(millrace.load(data / "csv", 10).torch(), batch_size=None) for _ in "ab")
    ids(wrapped, 3)
    second = iter(wrapped)
    resumed.load_state_dict(wrapped.state_dict())
    assert ids(resumed) == ids(second)


def test_the_last_batch_is_shared_evenly(data):
    last = [ids(millrace.load(data / "csv", 96, rank=rank, world_size=4))[-1] for rank in range(4)]
    assert list(map(len, last)) == [2, 2, 2, 1]


@pytest.mark.parametrize("name", ["csv", "parquet", "gzip", "images"])
def test_a_state_fits_a_copy_of_the_files_and_no_others(data, tmp_path, name):
    def labels(loader):
        return [batch["id" if "id" in batch else "label"].tolist() for batch in loader]

    def staged():
        shutil.rmtree(tmp_path / "staged", ignore_errors=True)
        shutil.copytree(data / name, tmp_path / "staged", copy_function=shutil.copyfile)
        return tmp_path / "staged"

    options = {"image": millrace.Image().center_crop(8, 8)} if name == "images" else {}
    with millrace.load(staged(), 10, **options) as loader:
        whole = labels(loader)
        loader.set_epoch(0)
        list(itertools.islice(loader, 2))
    state = loader.state_dict()
    resumed = millrace.load(staged(), 10, **options)
    resumed.load_state_dict(state)
    assert labels(resumed) == whole[2:]

    changed = max(path for path in staged().rglob("*") if path.is_file())
    content = bytearray(changed.read_bytes())
    content[len(content) // 3] ^= 1
    changed.write_bytes(content)
    with pytest.raises(millrace.DataError, match=changed.name):
        resumed = millrace.load(tmp_path / "staged", 10, **options)
        resumed.load_state_dict(state)
        next(iter(resumed))


def test_a_loader_leaves_nothing_in_the_temporary_folder(data, tmp_path):
    with millrace.load(data / "parquet", 50, jvm_options=[f"-Djava.io.tmpdir={tmp_path}"]) as loader:
        assert len(ids(loader)) == 3
    assert list(tmp_path.iterdir()) == []


def test_the_jvm_is_started_as_the_command_line_is(tmp_path, monkeypatch):
    (tmp_path / "é.csv").write_text("n\n1\n")
    monkeypatch.setenv("LC_ALL", "POSIX")
    monkeypatch.setenv("MILLRACE_OPTS", "-Da=1 -Db=2")

    def started(*options):
        with millrace.load(tmp_path / "é.csv", 1, jvm_options=options) as loader:
            assert loader.peek()["n"].tolist() == [1]
            process = Path(f"/proc/{loader._channel._process.pid}")
            return (process / "cmdline").read_text().split("\0"), (process / "environ").read_text().split("\0")

    command, variables = started("-Dc=two words")
    assert {"-Da=1", "-Db=2", "-Dc=two words", f"-XX:AOTCache={RUNTIME}/start.aot"} <= set(command)
    assert {"LC_ALL=C.UTF-8", "DJL_OFFLINE=true"} <= set(variables)
    assert not any("AOTCache" in word for word in started("-Xshare:off")[0])
