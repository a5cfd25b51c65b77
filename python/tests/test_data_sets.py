"""A user's own data set in place of a path."""

import collections
import concurrent.futures
import errno
import io
import json
import os
import random
import sys
import xml.etree.ElementTree

import datasets
import h5py
import numpy as np
import PIL.Image
import pytest
import timm
import torch
from conftest import picture
from torch.utils.data import default_collate
from torchvision.transforms import v2

import millrace
from millrace._collation import Stack

Pair = collections.namedtuple("Pair", "left right")


class Numbers(torch.utils.data.Dataset):
    def __init__(self, count, first=0):
        self.count, self.first = count, first

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.first + index, torch.rand(2)


def ids(loader):
    return [batch[0].tolist() for batch in loader]


def test_items_are_shuffled_divided_and_resumed_like_rows():
    def run(rank, world, workers, state=None):
        loader = millrace.load(Numbers(50), 8, rank=rank, world_size=world, num_workers=workers)
        if state:
            loader.load_state_dict(state)
        return [(np.column_stack(b).tolist(), loader.state_dict()) for _ in range(loader.epoch, 2) for b in loader]

    def joined(runs):
        return [[row for share, _ in step for row in share] for step in zip(*runs, strict=True)]

    whole, three = joined([run(0, 1, 0)]), [run(rank, 3, 2) for rank in range(3)]
    first, second = ([row[0] for batch in epoch for row in batch] for epoch in (whole[:7], whole[7:]))
    assert sorted(first) == sorted(second) == list(range(50))
    assert sorted(first) != first != second
    assert joined(three) == whole
    assert joined([run(rank, 2, 1, three[0][8][1]) for rank in range(2)]) == whole[9:]


def test_a_state_does_not_fit_a_data_set_of_another_length():
    loader, longer = millrace.load(Numbers(50), 8, num_workers=0), millrace.load(Numbers(60), 8, num_workers=0)
    next(iter(loader))
    longer.load_state_dict(loader.state_dict())
    with pytest.raises((ValueError, millrace.DataError), match=r"differ|another|changed"):
        next(iter(longer))


def test_a_data_set_that_has_grown_is_refused():
    data = Numbers(5)
    loader = millrace.load(data, 8, num_workers=0)
    data.count += 1
    with pytest.raises(ValueError, match="had 5 items, and now has 6"):
        list(loader)


def test_a_data_set_is_split_and_mixed():
    parts = [millrace.load(Numbers(200), 64, validation_split=0.25, split=s, num_workers=0) for s in ("train", "val")]
    train, held_out = (np.concatenate(ids(part)).tolist() for part in parts)
    assert sorted(train + held_out) == list(range(200))
    assert 30 < len(held_out) < 70
    assert [len(part) for part in parts] == [-(-len(train) // 64), -(-len(held_out) // 64)]
    mixed = ids(millrace.load({Numbers(100): 3, Numbers(100, 1000): 1}, 40, num_workers=1))
    assert [sum(row >= 1000 for row in batch) for batch in mixed] == [10] * 5


def test_items_are_stacked_as_pytorch_stacks_them():
    items = [
        ({"x": torch.full([2], i), "name": f"n{i}"}, Pair(i / 2, i > 1), [np.float32(i), np.arange(3, dtype="int16")])
        for i in range(4)
    ]
    (ours,) = millrace.load(items, 4, shuffle=False, num_workers=1).torch()
    theirs = torch.utils.data.default_collate(items)
    assert ours[0].pop("name") == theirs[0].pop("name")
    torch.testing.assert_close(list(ours), list(theirs))
    assert (type(ours), type(ours[1])) == (tuple, Pair)


@pytest.mark.parametrize("mode", ["rb", "r+b"])
def test_a_memory_map_and_an_open_file_are_read_by_several_workers(tmp_path, mode):
    values = np.arange(4000, dtype="int32").reshape(1000, 4)
    values.tofile(tmp_path / "raw")
    mapped = np.memmap(tmp_path / "raw", "int32", "r", shape=values.shape)
    assert np.array_equal(np.concatenate(list(millrace.load(mapped, 64, shuffle=False))), values)

    with open(tmp_path / "raw", mode, 0) as file:

        class Seeking(Numbers):
            def __getitem__(self, index):
                file.seek(16 * index)
                torch.ones(2000).sum()
                return np.frombuffer(file.read(16), "int32")

        batches = list(millrace.load(Seeking(1000), 8, shuffle=False, num_workers=4))
    assert np.array_equal(np.concatenate(batches), values)


def test_hugging_faces_data_set_and_hdf5_give_their_items(tmp_path):
    rows = datasets.Dataset.from_dict({"id": range(40), "text": [f"t{i}" for i in range(40)]})
    batches = list(millrace.load(rows, 16, num_workers=2))
    pairs = sorted(pair for batch in batches for pair in zip(batch["id"], batch["text"], strict=True))
    assert pairs == [(i, f"t{i}") for i in range(40)]
    values = np.arange(3000.0).reshape(300, 10)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=(7, 10), compression="gzip")
    with h5py.File(tmp_path / "a.h5") as file:
        assert np.array_equal(np.concatenate(list(millrace.load(file["x"], 8, shuffle=False, num_workers=3))), values)


def test_timms_recipe_is_reproducible():
    transform = timm.data.create_transform(32, is_training=True, auto_augment="rand-m9-mstd0.5", re_prob=0.5)
    pictures = [PIL.Image.open(io.BytesIO(picture(number))).convert("RGB") for number in range(16)]
    whole, half = (millrace.load(pictures, 16, rank=n - 1, world_size=n).map(transform, n).peek() for n in (1, 2))
    (again,) = millrace.load(pictures, 16).map(transform, 2)
    assert whole[8:].tobytes() == half.tobytes() == again[8:].tobytes()


def test_getitems_is_used_unless_it_draws_random_numbers():
    class Together(Numbers):
        def __getitem__(self, index):
            return index, 1, torch.rand(1).item() * self.first

        def __getitems__(self, indices):
            return [self[i] if self.first else (i, len(indices), 0.0) for i in indices]

    assert next(iter(millrace.load(Together(20), 5, num_workers=1)))[1].tolist() == [5] * 5
    whole, half = (next(iter(millrace.load(Together(20, 1), 8, rank=n - 1, world_size=n))) for n in (1, 2))
    assert whole[2][4:].tolist() == half[2].tolist()


def test_getitems_alone_serves_and_one_bad_row_leaves_the_others_together():
    class Padding(torch.utils.data.Dataset):
        def __init__(self, draws):
            self.draws = draws

        def __len__(self):
            return 4

        def __getitems__(self, indices):
            assert 1 not in indices
            return torch.full([len(indices), max(indices) + 1], random.random() if self.draws else 1.0)

    assert next(iter(millrace.load(Padding(False), 4, shuffle=False, skip_errors=1))).shape == (3, 4)
    assert [batch.size for batch in millrace.load(Padding(True), 1, shuffle=False, skip_errors=1)] == [1, 0, 3, 4]
    with pytest.raises(millrace.DataError, match="read singly, as __getitems__ draws random numbers"):
        list(millrace.load(Padding(True), 4, shuffle=False, skip_errors=1))


NOISE = np.random.default_rng(0)


def test_generators_of_the_users_own_are_seeded_from_the_row():
    class Drawing(Numbers):
        def __init__(self):
            super().__init__(12)
            self.own = [np.random.default_rng(), np.random.RandomState(), random.Random(), torch.Generator()]

        def __getitem__(self, index):
            return np.array([*(own.random() for own in self.own[:3]), torch.rand((), generator=self.own[3])])

    def run(world, workers):
        loaders = [millrace.load(Drawing(), 6, rank=rank, world_size=world) for rank in range(world)]
        mapped = [loader.map(lambda item: np.append(item, NOISE.random()), workers) for loader in loaders]
        return np.concatenate([share for _ in range(2) for step in zip(*mapped, strict=True) for share in step])

    before, whole = NOISE.bit_generator.state, run(1, 0)
    assert NOISE.bit_generator.state == before
    assert len(set(whole.flat)) == whole.size
    assert np.array_equal(whole, run(2, 2))


@pytest.mark.parametrize(
    "change",
    [
        lambda data: setattr(data, "first", 1),
        lambda data: data.steps[0].update(add=1),
        lambda data: data.listed.reverse(),
        lambda data: data.array.fill(1),
        lambda data: data.tensor.fill_(1),
    ],
)
def test_a_change_between_epochs_reaches_the_workers(change):
    class Changing(Numbers):
        def __getitem__(self, index):
            return self.first + self.steps[0]["add"] + self.listed[0] + self.array[0] + int(self.tensor), os.getpid()

    data = Changing(2)
    data.steps, data.listed, data.array, data.tensor = [{"add": 0}], [0] * 99 + [1], np.zeros(999), torch.zeros(())
    data.others = [torch.nn.LazyLinear(1), float("nan"), np.zeros((0, 2)), data]
    loader = millrace.load(data, 2, num_workers=1)
    ((_, first),), ((before, second),) = list(loader), list(loader)
    change(data)
    ((after, _),) = list(loader)
    assert (before.tolist(), after.tolist(), first[0]) == ([0, 0], [1, 1], second[0])
    assert not os.path.exists(f"/proc/{first[0]}")


def test_a_peek_leaves_nothing_for_the_workers_to_inherit():
    class Threaded(Numbers):
        pool = None

        def __getitem__(self, index):
            self.pool = self.pool or concurrent.futures.ThreadPoolExecutor(1)
            return self.pool.submit(int, index).result(timeout=20)

    loader = millrace.load(Threaded(4), 4)
    assert loader.peek().tolist() == next(iter(loader)).tolist()


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize(
    ("collate", "expected"),
    [
        (None, ((0, 3, 2), (0,), [])),
        (default_collate, [(0, 3, 2), (0,), ()]),
        (lambda items: tuple(zip(*items, strict=True)), ((), (), ())),
        (lambda items: [image for image, _, _ in items], []),
        (list, []),
    ],
)
def test_an_empty_share_keeps_its_columns_however_few_rows_the_others_have(rows, collate, expected):
    def shapes(value):
        return tuple(value.shape) if hasattr(value, "shape") else type(value)(map(shapes, value))

    loader = millrace.load([(torch.ones(3, 2), 1, "name")] * (2 * rows + 1), 2 * rows, rank=1, world_size=2)
    assert shapes(list(loader.collate(collate, rows % 2) if collate else loader)[-1]) == expected


def test_a_batch_that_cannot_be_emptied_fails_only_at_an_empty_share():
    batches = iter(millrace.load(range(5), 4, rank=1, world_size=2).collate(lambda _: torch.eye(2).to_sparse(), 1))
    assert next(batches).to_dense().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(TypeError, match="no empty Tensor; pass drop_last"):
        next(batches)


def test_a_transform_of_torchvisions_is_given_tensors_of_a_batch():
    loader = millrace.load([(torch.ones(3, 1, 1), 1)] * 2, 2)
    ((images, labels),) = loader.map_batches(v2.Normalize([0.5] * 3, [0.1] * 3)).map_batches(v2.MixUp(num_classes=2))
    torch.testing.assert_close(images, torch.full([2, 3, 1, 1], 5.0))
    assert labels.shape == (2, 2)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([12345678901234567, 2**63 + 1], np.array([12345678901234567, 2**63 + 1], "uint64")),
        ([np.uint64(2**62 + 1), -1], np.array([2**62 + 1, -1])),
        ([0, np.float32(0.5)], np.array([0, 0.5], "float32")),
        ([torch.tensor(1), torch.tensor(0.5)], np.array([1, 0.5], "float32")),
        ([torch.tensor(0.5), torch.tensor(1)], np.array([0.5, 1], "float32")),
        ([-1, 2**63], "no one type of 64 bits"),
        ([np.ones(1, "uint64"), np.ones(1, "int8")], "uint64 in one row"),
        ([None, np.ones(2)], "None in one row"),
        ([np.ones(2), None], "None in one row"),
        ([PIL.Image.new("L", (1, 1))] * 2, "is a PIL image. Make it an array"),
    ],
)
def test_stacking_changes_no_number(items, expected):
    def stacked():
        stack = Stack(2, np.empty, {})
        for item in items:
            stack.add(item)
        return stack.finish(None)

    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            stacked()
    else:
        assert (stacked().tolist(), stacked().dtype) == (expected.tolist(), expected.dtype)


def test_an_exception_keeps_its_attributes_and_an_exit_its_status():
    def failure(function):
        with pytest.raises((millrace.DataError, millrace.EngineError)) as caught:
            list(millrace.load(range(1), 1).map(function, 1))
        return caught

    missing = failure(lambda _: os.stat("no such file")).value
    assert (missing.errno, missing.filename, missing.record) == (errno.ENOENT, "no such file", 0)
    assert failure(lambda _: json.loads("\n?")).value.lineno == 2
    assert "item 0: in map" in failure(lambda _: xml.etree.ElementTree.fromstring("<")).value.msg
    assert failure(lambda _: sys.exit(3)).match("status 3")


def test_what_is_no_data_set_is_refused():
    with pytest.raises(TypeError, match="ConcatDataset"):
        millrace.load([Numbers(1), Numbers(2)], 1)
    with pytest.raises(TypeError, match="__len__ and __getitem__"):
        millrace.load(iter([1]), 1)
    with pytest.raises(ValueError, match="columns applies to files"):
        millrace.load(Numbers(3), 1, columns=["a"])
    with pytest.raises(ValueError, match="no items"):
        millrace.load(Numbers(0), 1)
    with pytest.raises(millrace.DataError, match=r"item 1.*shape \(1,\) in one row, and \(2,\) in another"):
        list(millrace.load([np.ones(1), np.ones(2)], 2, shuffle=False, skip_errors=5))
