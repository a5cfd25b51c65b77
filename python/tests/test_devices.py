"""Batches on a GPU and in JAX. Each test of a GPU runs with CUDA stood in for, and on a real one if there is any."""

import io
import itertools
import os
import subprocess
import sys
import threading

import lightning
import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from cuda_stand_in import StandIn

import millrace

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
CROP = millrace.Image().random_resized_crop(200, 160).random_flip()
RECIPES = {
    "normalised": CROP.rescale(1 / 255).normalize(MEAN, DEVIATION).channels_first(),
    "shifted and then flipped": millrace.Image().resize(64, 48).rescale(2 / 255, -1).random_flip_vertically(),
    "whole levels": millrace.Image().resize_shorter_side(60, interpolation="bicubic").center_crop(51, 56),
    "bytes": CROP.to_uint8().channels_first(),
    "nearest": millrace.Image().resize(32, 32, interpolation="nearest").channels_first(),
    "grey": millrace.Image().channels(1).random_crop(90, 90).normalize([100], [50]).channels_first(),
    "scaled first": millrace.Image().rescale(1 / 255).resize(32, 32).channels_first(),
    "jittered": CROP.color_jitter(0.3, 0.3).rescale(1 / 255).channels_first(),
}
CROSS_AS_FLOATS = ("scaled first", "jittered")


@pytest.fixture(params=["stand-in", *(["real"] if torch.cuda.is_available() else [])])
def cuda(request, monkeypatch):
    return StandIn(monkeypatch) if request.param == "stand-in" else None


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Smooth pictures of several sizes, of which some are grey and some are PNG."""
    root, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for i in range(100):
        small = PIL.Image.fromarray(rng.integers(0, 256, (6, 8, 3), dtype="uint8"))
        picture = small.resize((200 + i % 7, 150 + i % 5), PIL.Image.BICUBIC).convert("L" if i % 17 == 0 else "RGB")
        (root / f"c{i % 3}").mkdir(exist_ok=True)
        picture.save(root / f"c{i % 3}" / f"{i}.{'png' if i % 13 == 0 else 'jpg'}", quality=95, subsampling=0)
    return root


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path, rows = tmp_path_factory.mktemp("table") / "a.parquet", range(300)
    columns = {
        "id": list(rows),
        "word": [f"w{i}" for i in rows],
        "price": pa.array([None if i % 9 == 0 else i / 7 for i in rows], pa.float32()),
        "flag": [i % 2 == 0 for i in rows],
        "count": pa.array([2**32 - 1 - i for i in rows], pa.uint32()),
        "vector": [[i, -i, 0.5] for i in rows],
        "tokens": [list(range(i % 5)) for i in rows],
        "clicks": [[i] * (i % 3) for i in rows],
    }
    pq.write_table(pa.table(columns), path)
    return path


def on_host(value):
    return (
        [row.tolist() for row in value]
        if isinstance(value, list) or value.dtype == object
        else np.asarray(value.tolist())
    )


@pytest.mark.parametrize("name", RECIPES)
def test_kept_images_on_a_gpu_are_numpys(photos, cuda, name):
    loader = millrace.load(photos, 16, image=RECIPES[name])
    expected = [*loader, *loader]
    loader.set_epoch(0)
    batches = loader.torch("cuda")
    kept = [*batches, *batches]
    assert len(kept) == len(expected) == 14
    for batch, wanted in zip(kept, expected, strict=True):
        assert batch["image"].is_contiguous()
        assert cuda or batch["image"].is_cuda
        np.testing.assert_array_equal(batch["image"].cpu().numpy(), wanted["image"], strict=True)
        assert batch["label"].tolist() == wanted["label"].tolist()
    if cuda:
        sent = sum(size for size, _, _ in cuda.transfers)
        values = sum(batch["image"].size for batch in expected)
        assert sent // values == (4 if name in CROSS_AS_FLOATS else 1)
    assert loader.schema["image"].dtype == expected[0]["image"].dtype


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_bfloat16_and_channels_last_are_those_of_a_conversion(photos, cuda, device):
    loader = millrace.load(photos, 16, image=RECIPES["normalised"])
    expected = [torch.tensor(batch["image"]).bfloat16() for batch in loader]
    loader.set_epoch(0)
    batches = list(loader.torch(device, dtype=torch.bfloat16, memory_format=torch.channels_last))
    for batch, wanted in zip(batches, expected, strict=True):
        assert batch["image"].is_contiguous(memory_format=torch.channels_last)
        assert batch["label"].dtype == torch.int64
        torch.testing.assert_close(batch["image"].cpu(), wanted, rtol=0, atol=0)


def test_a_table_crosses_in_one_transfer_from_pinned_memory_on_another_thread(table, cuda):
    loader = millrace.load(table, 32, pad={"tokens": -1})
    expected = list(loader)
    loader.set_epoch(0)
    kept = list(loader.torch("cuda"))
    for batch, wanted in zip(kept, expected, strict=True):
        assert list(batch) == list(wanted)
        for name in wanted:
            np.testing.assert_equal(on_host(batch[name]), on_host(wanted[name]), name)
        assert batch.lengths["tokens"].tolist() == wanted.lengths["tokens"].tolist()
    torch.save({name: value for name, value in kept[0].items() if name != "word"}, io.BytesIO())
    if cuda:
        assert [(pinned, thread.name) for _, pinned, thread in cuda.transfers] == [(True, "millrace-ahead")] * len(kept)
        assert {
            batch[name].untyped_storage().data_ptr() for batch in kept for name in ("id", "vector")
        } <= cuda.recorded


def test_segments_are_pinned_once_and_unpinned_at_the_end(photos, monkeypatch):
    cuda = StandIn(monkeypatch)
    with millrace.load(photos, 16, image=RECIPES["bytes"], drop_last=True) as loader:
        steps = sum(1 for _ in range(20) for _ in loader.torch("cuda"))
        assert 0 < cuda.pins < steps / 3
        assert "transfer to cuda:0" in str(loader.statistics())
    assert cuda.pinned == {}


def test_a_position_is_that_of_the_batches_given_out_and_fits_every_view(photos, cuda):
    loader, resumed = (millrace.load(photos, 16, image=RECIPES["normalised"]) for _ in "ab")
    batches = iter(loader.torch("cuda"))
    taken = list(itertools.islice(batches, 2))
    assert len(loader) == 7 and loader.peek()["label"].shape == (16,)
    state = loader.state_dict()
    assert state["step"] == len(taken)
    resumed.load_state_dict(state)
    for batch, wanted in zip(batches, resumed, strict=True):
        np.testing.assert_array_equal(batch["image"].cpu().numpy(), wanted["image"])


def test_a_pass_that_is_left_ends_its_thread_and_a_failure_keeps_its_place(tmp_path, cuda):
    (tmp_path / "a.jsonl").write_text('{"n": 1}\n' * 5000 + '{"n": \n')
    batches = millrace.load(tmp_path / "a.jsonl", 100, shuffle=False, sample_rows=10).torch("cuda")
    next(iter(batches))
    assert "millrace-ahead" not in [thread.name for thread in threading.enumerate()]
    given = []
    with pytest.raises(millrace.DataError, match="line 5001"):
        given.extend(batches)
    assert len(given) == 50


@pytest.mark.parametrize("name", ["normalised", "shifted and then flipped", "whole levels"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_device_decodes_the_same_crops_and_resumes_exactly(photos, cuda, name, device):
    def loader():
        return millrace.load(photos, 16, image=RECIPES[name])

    expected, decoding, resumed = list(loader()), *(loader().torch(device, decode_on_device=True) for _ in "ab")
    batches = []
    for batch in decoding:
        batches.append(batch)
        if len(batches) == 3:
            resumed.load_state_dict(decoding.state_dict())
    level = {"normalised": 1 / 255 / min(DEVIATION), "shifted and then flipped": 2 / 255, "whole levels": 1}[name]
    for batch, wanted in zip(batches, expected, strict=True):
        assert list(batch) == ["image", "label"] and batch["label"].tolist() == wanted["label"].tolist()
        levels = np.abs(batch["image"].cpu().numpy() - wanted["image"]) / level
        assert levels.mean() < 1 and np.quantile(levels, 0.999) < 4.5
    assert all(torch.equal(one["image"], other["image"]) for one, other in zip(batches[3:], resumed, strict=True))


def test_what_a_device_cannot_do_is_refused(photos):
    with pytest.raises(ValueError, match="crops, resizes and flips"):
        millrace.load(photos, 4, image=RECIPES["jittered"]).torch("cpu", decode_on_device=True)
    with pytest.raises(ValueError, match="channels_first"):
        millrace.load(photos, 4, image=CROP).torch(memory_format=torch.channels_last)


class Seeing(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def training_step(self, batch):
        return self.weight.sum() * batch["image"].mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


class Hooked(Seeing):
    def on_before_batch_transfer(self, batch, dataloader_idx):
        assert not batch["image"].is_cuda
        return batch


@pytest.mark.parametrize("model", [Seeing, Hooked])
def test_lightning_gets_its_batches_on_its_gpu_unless_a_hook_wants_them_first(photos, cuda, model, monkeypatch):
    loader = millrace.load(photos, 16, image=RECIPES["normalised"])
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    trainer = lightning.Trainer(accelerator="cpu" if cuda else "gpu", devices=1, max_epochs=2, **quiet)
    if cuda:
        # Only Millrace is told of a GPU.
        def root_device(strategy):
            return torch.device("cuda" if sys._getframe(1).f_code.co_name == "lightning_gpu" else "cpu")

        monkeypatch.setattr(type(trainer.strategy), "root_device", property(root_device))
    trainer.fit(model(), loader.torch())
    assert trainer.global_step == 14
    assert ("transfer to cuda:0" in str(loader.statistics())) == (model is Seeing)


JAX_JOB = """
import sys, jax, numpy as np, millrace, pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec
photos, table, odd = sys.argv[1:]
sharding = NamedSharding(Mesh(np.reshape(jax.devices(), (2, 2)), ("data", "model")), PartitionSpec("data"))
image = millrace.Image().random_resized_crop(40, 32).rescale(1 / 255).normalize([0.4] * 3, [0.23] * 3).channels_first()
rows = millrace.load(table, 32, columns=["id", "price", "tokens"], pad={"tokens": 0})
for loader in millrace.load(photos, 16, image=image), rows:
    expected = list(loader)
    loader.set_epoch(0)
    for batch, wanted in zip(list(loader.jax(sharding)), expected, strict=True):
        for name in wanted:
            assert batch[name].sharding.is_equivalent_to(sharding, batch[name].ndim), name
            np.testing.assert_array_equal(batch[name], wanted[name])
with pytest.raises(ValueError, match="drop_last"):
    list(millrace.load(odd, 4).jax())
with pytest.raises(ValueError, match="does not divide"):
    millrace.load(table, 7).jax(sharding)
"""

TWO_PROCESSES = """
import sys, jax
jax.distributed.initialize(sys.argv[2], 2, int(sys.argv[3]), coordinator_bind_address=sys.argv[2])
import numpy as np, millrace
from jax.experimental.multihost_utils import process_allgather
options = {"columns": ["id", "tokens"], "pad": {"tokens": 9}}
whole = millrace.load(sys.argv[1], 4, rank=0, world_size=1, **options)
for batch, wanted in zip(millrace.load(sys.argv[1], 4, **options).jax(), whole, strict=True):
    for name in wanted:
        np.testing.assert_array_equal(process_allgather(batch[name], tiled=True), wanted[name])
"""


def test_jax_gets_global_arrays_with_numpys_values(photos, table, data):
    devices = {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": "--xla_force_host_platform_device_count=4"}
    subprocess.run(
        [sys.executable, "-c", JAX_JOB, photos, table, data / "parquet"],
        env=os.environ | devices,
        check=True,
        timeout=180,
    )


def test_two_jax_processes_hold_one_global_batch(table, free_port):
    command = [sys.executable, "-c", TWO_PROCESSES, table, f"127.0.0.1:{free_port}"]
    local = {"JAX_PLATFORMS": "cpu", "GLOO_SOCKET_IFNAME": "lo"}
    jobs = [subprocess.Popen([*command, process], env=os.environ | local) for process in "01"]
    try:
        assert [job.wait(180) for job in jobs] == [0, 0]
    finally:
        for job in jobs:
            job.kill()


def test_jax_refuses_to_cut_a_large_integer(tmp_path):
    pq.write_table(pa.table({"id": [2**40, 1]}), tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="jax_enable_x64"):
        list(millrace.load(tmp_path / "a.parquet", 2).jax())
