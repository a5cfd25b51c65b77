"""A user's own data set in place of a path."""

import collections
import io

import datasets
import h5py
import numpy as np
import PIL.Image
import pytest
import timm
import torch
from conftest import picture

import millrace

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


def test_a_memory_map_and_an_open_file_are_read_by_several_workers(tmp_path):
    values = np.arange(4000, dtype="int32").reshape(1000, 4)
    values.tofile(tmp_path / "raw")
    mapped = np.memmap(tmp_path / "raw", "int32", "r", shape=values.shape)
    assert np.array_equal(np.concatenate(list(millrace.load(mapped, 64, shuffle=False))), values)

    with open(tmp_path / "raw", "rb", 0) as file:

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


def test_what_is_no_data_set_is_refused():
    with pytest.raises(TypeError, match="__len__ and __getitem__"):
        millrace.load(iter([1]), 1)
    with pytest.raises(ValueError, match="columns applies to files"):
        millrace.load(Numbers(3), 1, columns=["a"])
    with pytest.raises(ValueError, match="no items"):
        millrace.load(Numbers(0), 1)
    with pytest.raises(millrace.DataError, match=r"item 1.*shape \(1,\) in one row, and \(2,\) in another"):
        list(millrace.load([np.ones(1), np.ones(2)], 2, shuffle=False, skip_errors=5))
