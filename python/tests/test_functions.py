"""A user's functions: map, collate and map_batches, and their seeding."""

import io
import json
import os
import random
import sys
import tarfile
import time
import types

import numpy as np
import pytest
import torch
from conftest import ROWS
from cuda_stand_in import StandIn
from torchvision.transforms import v2

import millrace

AUGMENT = v2.Compose([v2.RandomResizedCrop(16), v2.RandAugment(), v2.RandomErasing()])
FLIPPED = millrace.Image().random_flip().channels_first()


def augment(row, rng):
    draws = [random.random(), np.random.rand(), torch.rand(1).item(), rng.random()]
    return {"image": AUGMENT(torch.from_numpy(row["image"])), "label": row["label"], "draws": np.array(draws)}


def as_bytes(shares):
    """Returns each global batch, given each rank's list of batches."""
    return [
        {name: b"".join(share[name].tobytes() for share in step) for name in step[0]}
        for step in zip(*shares, strict=True)
    ]


@pytest.mark.parametrize("workers", [0, 1, 4])
def test_random_transforms_give_the_same_global_batches_on_any_ranks_and_workers(data, workers):
    def passes(rank, world, count, state=None):
        with millrace.load(data / "images", 8, image=FLIPPED, rank=rank, world_size=world).map(augment, count) as own:
            if state:
                own.load_state_dict(state)
            return [(batch, own.state_dict()) for _ in range(own.epoch, 2) for batch in own]

    def batches(runs):
        return as_bytes([[batch for batch, _ in run] for run in runs])

    reference = passes(0, 1, 0)
    whole = batches([reference])
    assert len(whole) == 18
    assert batches([passes(0, 1, workers)]) == whole
    three = [passes(rank, 3, workers) for rank in range(3)]
    assert batches(three) == whole
    assert batches([passes(rank, 2, workers, three[2][3][1]) for rank in range(2)]) == whole[4:]
    draws = np.concatenate([batch["draws"] for batch, _ in reference])
    assert len(np.unique(draws)) == draws.size == 2 * 65 * 4


@pytest.mark.parametrize("kind", ["parquet", "gzip", "csv"])
def test_a_rows_draws_are_its_own_in_lanes_and_in_stored_order(data, kind):
    def draws(shuffle, rank, world, seed=0):
        loader = millrace.load(data / kind, 10, shuffle=shuffle, seed=seed, rank=rank, world_size=world)
        mapped = loader.map(lambda row: {"id": row["id"], "draw": random.random()}, 0)
        return [{i: d for batch in mapped for i, d in zip(batch["id"], batch["draw"], strict=True)} for _ in range(2)]

    for shuffle in (True, False):
        first, second = draws(shuffle, 0, 1)
        assert len({*first.values(), *second.values(), *draws(shuffle, 0, 1, 5)[0].values()}) == 3 * ROWS
        assert draws(shuffle, 0, 2)[1] | draws(shuffle, 1, 2)[1] == second


def test_without_workers_the_callers_random_state_stays(data):
    def draw():
        return random.random(), np.random.rand(), torch.rand(1).item()

    def run(batches):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        return [draw() for _ in batches], torch.get_num_threads()

    called = []
    mapped = millrace.load(data / "csv", 50).map(lambda row: called.append(draw()) or row, 0)
    assert run(mapped) == run(range(3))
    assert len(called) == ROWS


def test_a_library_with_generators_of_its_own_is_seeded_too(data, monkeypatch):
    class BasicTransform:
        def __init__(self):
            self.random_generator, self.py_random = np.random.default_rng(), random.Random()

    monkeypatch.setitem(
        sys.modules, "albumentations.core.transforms_interface", types.SimpleNamespace(BasicTransform=BasicTransform)
    )

    def run(workers):
        transform = BasicTransform()
        loader = millrace.load(data / "csv", 200)
        return next(
            iter(loader.map(lambda _: transform.random_generator.random() + transform.py_random.random(), workers))
        )

    assert run(0).tolist() == run(2).tolist()
    assert not hasattr(BasicTransform, "py_random")


@pytest.mark.parametrize("workers", [0, 2])
def test_rows_are_dicts_with_text_and_are_stacked_or_collated(data, workers):
    loader = millrace.load(data / "parquet", 40, shuffle=False)
    longer = loader.map(lambda row: row | {"word": row["word"] + "!", "pair": (1.5, np.ones(2, "int8"))}, workers)
    batch = next(iter(longer))
    assert isinstance(batch, millrace.Batch)
    assert (batch["id"].tolist(), batch["word"][:2], batch.global_rows) == (list(range(40)), ["w0!", "w1!"], 40)
    assert [(part.shape, part.dtype.name) for part in batch["pair"]] == [((40,), "float64"), ((40, 2), "int8")]
    assert isinstance(batch["pair"], tuple)
    assert longer.peek()["word"] == batch["word"]
    counted = longer.collate(lambda rows: [row["word"] for row in rows]).map_batches(len)
    assert (list(counted), len(counted)) == ([40, 40, 23], 3)
    doubled = loader.map_batches(lambda batch: {"id": batch["id"] * 2}, workers)
    assert np.concatenate([batch["id"] for batch in doubled]).tolist() == list(range(0, 2 * ROWS, 2))
    with pytest.raises(ValueError, match="comes before collate"):
        counted.map(len)


def test_integers_that_are_null_in_a_whole_batch_stay_masked(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"n": 1, "s": "a", "l": [1]}\n{"n": null, "s": null}\n')
    _, batch = millrace.load(tmp_path, 1, shuffle=False).map(lambda row: dict.fromkeys(row), 0)
    assert (batch["n"].dtype.kind, batch["n"].mask.tolist(), batch["s"]) == ("i", [True], [None])


def test_an_empty_share_keeps_the_columns_that_a_function_makes_of_a_batch(data):
    loader = millrace.load(data / "csv", 6, rank=2, world_size=3).map_batches(lambda b: [b["id"], b["id"] + 1], 1)
    assert [column.shape for column in list(loader)[-1]] == [(0,), (0,)]


def test_lists_that_a_function_makes_are_padded(data):
    loader = millrace.load(data / "csv", 3, shuffle=False, pad={"ids": -1})
    batch = next(iter(loader.map(lambda row: {"ids": list(range(row["id"]))}, 1)))
    assert (batch["ids"].tolist(), batch.lengths["ids"].tolist()) == ([[-1, -1], [0, -1], [0, 1]], [0, 1, 2])


def test_large_results_lie_in_shared_memory_and_are_safe_to_keep(data):
    mapped = millrace.load(data / "csv", 2).map(lambda row: (row["id"], torch.full([1 << 17], row["id"] * 1.0)), 2)
    first = next(iter(mapped))[1]
    while isinstance(first, np.ndarray | memoryview):
        first = first.obj if isinstance(first, memoryview) else first.base
    assert type(first).__name__ == "_Mapping"
    kept = list(mapped.torch())
    mapped.close()
    assert all((values == ids[:, None]).all() for ids, values in kept)
    assert sorted(torch.cat([ids for ids, _ in kept]).tolist()) == list(range(ROWS))


def test_workers_last_across_epochs_and_keep_to_one_thread(data):
    mapped = millrace.load(data / "csv", 4).map(lambda _: (os.getpid(), torch.get_num_threads()), 2)
    epochs = [{tuple(row) for batch in mapped for row in np.stack(batch, 1).tolist()} for _ in range(3)]
    assert len(set.union(*epochs)) == 2
    assert all(process != os.getpid() and threads == 1 for process, threads in epochs[0])


def test_a_pass_that_is_left_leaves_nothing_in_the_next(data):
    mapped = millrace.load(data / "csv", 4).map(lambda row: time.sleep(0.001) or row["id"], 2)
    for _ in zip(range(3), mapped, strict=False):
        pass
    plain = millrace.load(data / "csv", 4)
    plain.set_epoch(1)
    assert [batch.tolist() for batch in mapped] == [batch["id"].tolist() for batch in plain]


def test_a_share_with_no_rows_is_an_empty_batch_even_at_a_resume(data):
    def load():
        loader = millrace.load(data / "csv", 51, rank=1, world_size=2)
        return loader.map(lambda row: {"x": np.zeros(3, "float32"), "word": row["word"]}, 1)

    mapped, resumed = load(), load()
    steps = [(batch, mapped.state_dict()) for batch in mapped]
    resumed.load_state_dict(steps[1][1])
    for batch in (steps[2][0], *resumed):
        assert (batch["x"].shape, batch["word"], batch.global_rows) == ((0, 3), [], 1)


@pytest.mark.parametrize(("kind", "first"), [("parquet", 0), ("csv", 2), ("gzip", 0), ("jsonl", 1)])
def test_origins_name_each_rows_file_and_place(data, kind, first):
    loader = millrace.load(data / kind, 16, origins=True, rank=1, world_size=2)
    stored = millrace.load(data / kind, 200, origins=True, shuffle=False).peek()
    places = dict(zip(zip(stored["__file__"], stored["__row__"], strict=True), stored["id"], strict=True))
    assert len(places) == ROWS
    assert stored["__row__"][:2].tolist() == [first, first + 1]
    assert stored["__file__"][0].decode().startswith(str(data / kind))
    for batch in loader:
        assert [places[p] for p in zip(batch["__file__"], batch["__row__"], strict=True)] == batch["id"].tolist()
    found = loader.map(lambda row: places[row["__file__"].encode(), row["__row__"]] == row["id"], 0)
    assert all(batch.all() for batch in found)


def test_a_shards_members_come_decoded(tmp_path):
    array = io.BytesIO()
    np.save(array, np.arange(4))
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for key in "ab":
            members = {"json": json.dumps({"boxes": [key]}).encode(), "npy": array.getvalue(), "txt": "é".encode()}
            for suffix, content in members.items():
                member = tarfile.TarInfo(f"{key}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    (rows,) = millrace.load(tmp_path / "a.tar", 2, shuffle=False).collate(list, 1)
    assert [(row["json"], row["npy"].tolist(), row["txt"]) for row in rows] == [
        ({"boxes": [key]}, [0, 1, 2, 3], "é") for key in "ab"
    ]


def test_statistics_name_a_slow_function(data):
    def slow(row):
        time.sleep(0.01)
        return row

    mapped = millrace.load(data / "csv", 8).map(slow, 1)
    for _ in range(2):
        list(mapped)
    assert mapped.statistics().bottleneck == "map(slow)"


def test_results_go_to_a_gpu_and_to_jax(data, monkeypatch):
    def load():
        loader = millrace.load(data / "csv", 16, drop_last=True)
        return loader.map(lambda row: {"x": np.full((3, 80, 80), row["id"], "float32"), "word": row["word"]}, 2)

    plain = list(load())
    for batch, same in zip(plain, load().jax(), strict=True):
        assert np.array_equal(batch["x"], same["x"])
    cuda = None if torch.cuda.is_available() else StandIn(monkeypatch)
    moved = list(load().torch("cuda", dtype=torch.float16, memory_format=torch.channels_last))
    for batch, same in zip(plain, moved, strict=True):
        assert (same["x"].dtype, same["x"].stride(1), same["word"]) == (torch.float16, 1, batch["word"])
        assert np.array_equal(batch["x"], same["x"].cpu())
    assert cuda is None or [pinned for _, pinned, _ in cuda.transfers] == [True] * len(plain)
