"""Finds out which trainer is iterating a loader. Trainers tell a data set nothing, so the stack is the only witness."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from millrace._ranks import Place

_LIGHTNING = ("lightning.pytorch.", "pytorch_lightning.")


def _callers(*packages: str) -> Iterator[Any]:
    """Gives the `self` of each method on the stack that belongs to one of these packages, innermost first."""
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__", "").startswith(packages):
            yield frame.f_locals.get("self")
        frame = frame.f_back


def refuse_second_division(world_size: int) -> None:
    """Raises if the caller would repeat the batches, or divide them among the ranks again."""
    data = sys.modules.get("torch.utils.data")
    if data and data.get_worker_info() is not None:
        raise RuntimeError(
            "a Millrace loader cannot run in a DataLoader's workers, each of which would repeat the data. "
            "It already uses all cores, so iterate it directly, or pass num_workers=0"
        )
    dividers = {"DataLoaderDispatcher", "IterableDatasetShard"}
    if world_size > 1 and any(type(each).__name__ in dividers for each in _callers("accelerate.data_loader")):
        raise RuntimeError(
            "a Millrace loader gives each rank its own rows, and Accelerate would divide them again, so that most "
            "never come. With Hugging Face's Trainer, use millrace.transformers.Trainer. With Accelerate, iterate "
            "loader.torch(accelerator.device) itself, with no DataLoader around it"
        )


class LightningFit(NamedTuple):
    """What Lightning's training loop knows, and cannot tell a loader that is wrapped or has no length."""

    epoch: int
    fetches_ahead: bool
    resumed_step: int
    """The batches of this epoch that a resumed run has had already."""


def lightning_fit() -> LightningFit | None:
    """Returns the state of the training loop that asks for a batch, if one does."""
    loops = {type(each).__name__: each for each in _callers("lightning.pytorch.loops", "pytorch_lightning.loops")}
    if "_FitLoop" not in loops or "_EvaluationLoop" in loops:
        return None
    fetcher = loops.get("_PrefetchDataFetcher")
    epoch_loop = loops.get("_TrainingEpochLoop")
    return LightningFit(
        loops["_FitLoop"].epoch_progress.current.processed,
        bool(fetcher and fetcher.length is None),
        epoch_loop.batch_progress.current.completed if fetcher and epoch_loop and epoch_loop.restarting else 0,
    )


def _lightning_trainer() -> Any:
    loops = _callers("lightning.pytorch.loops", "pytorch_lightning.loops")
    return next((loop.trainer for loop in loops if hasattr(loop, "trainer")), None)


def lightning_place() -> Place | None:
    """Returns the place that Lightning gives its samplers. The ranks of one tensor-parallel group have the same."""
    trainer = _lightning_trainer() if any(name[:-1] in sys.modules for name in _LIGHTNING) else None
    if trainer is None or getattr(trainer.strategy, "_device_mesh", None) is None:
        return None
    return Place(trainer.distributed_sampler_kwargs["rank"], trainer.distributed_sampler_kwargs["num_replicas"])


def lightning_gpu() -> Any:
    """Returns the GPU that Lightning would move each batch to, if no code of the user's sees the batch before that."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("millrace."):
        frame = frame.f_back
    if not frame or not frame.f_globals.get("__name__", "").startswith(_LIGHTNING):
        return None
    trainer, loops = _lightning_trainer(), _callers("lightning.pytorch.loops", "pytorch_lightning.loops")
    if trainer is None or any(type(loop).__name__ == "_DataLoaderIterDataFetcher" for loop in loops):
        return None
    owners = [owner for owner in (trainer.lightning_module, trainer.datamodule) if owner is not None]
    hooks = [
        getattr(owner, name) for owner in owners for name in ("on_before_batch_transfer", "transfer_batch_to_device")
    ]
    device = trainer.strategy.root_device
    return device if device.type == "cuda" and all(hook.__module__.startswith(_LIGHTNING) for hook in hooks) else None
