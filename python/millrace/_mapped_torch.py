"""Gives the batches of a user's functions as PyTorch tensors."""

from typing import Any

import numpy as np
import torch

from millrace import _cuda, _trees
from millrace._delivery import Delivery, Steps, converted
from millrace._mapped import MappedLoader
from millrace._pass import Pass
from millrace._statistics import Stage
from millrace._torch import TensorView

# PyTorch has few operations on these.
_WIDER = {np.dtype(np.uint16): np.int32, np.dtype(np.uint32): np.int64}


class MappedTorchLoader(TensorView):
    """Arrays of numbers become tensors, wherever they are in dicts, lists and tuples. Other values stay as they are."""

    def __init__(
        self, mapped: MappedLoader, device: Any, pin_memory: bool | None, dtype: Any, memory_format: Any
    ) -> None:
        super().__init__(mapped.loader, device, pin_memory, dtype, memory_format)
        self.mapped = mapped

    def _delivery(self) -> Delivery:
        device = self._target()
        gpu = _cuda.Cuda(device) if device.type == "cuda" else None
        steps = (lambda served: self._on_gpu(served, gpu)) if gpu else lambda served: self._on_host(served, device)
        return Delivery(steps, self.mapped._form())

    def _tensor(self, name: str, value: Any, move: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            if np.ma.is_masked(value):
                raise ValueError(f"{name!r} has missing values, which its tensor cannot hold; give it a default")
            value = np.ma.getdata(value)
            value = torch.from_numpy(np.require(value, _WIDER.get(value.dtype, value.dtype.newbyteorder("=")), "W"))
        if not isinstance(value, torch.Tensor):
            return move(value) if hasattr(value, "to") else value
        value = move(value)
        if self._dtype is not None and value.is_floating_point():
            value = value.to(self._dtype)
        return (
            value.contiguous(memory_format=torch.channels_last) if self._channels_last and value.dim() == 4 else value
        )

    def _on_host(self, served: Pass, device: Any) -> Steps:
        pins = bool(self._pin_memory) and torch.cuda.is_available()

        def move(value: Any) -> Any:
            value = value.pin_memory() if pins and hasattr(value, "pin_memory") else value
            return value if device.type == "cpu" else value.to(device)

        def convert(batch: Any) -> Any:
            return _trees.changed(batch, lambda name, value: self._tensor(name, value, move))

        steps = converted(self.mapped._steps(served), convert, served, Stage("make tensors"))
        return self.mapped._ahead(steps, served)

    def _on_gpu(self, served: Pass, gpu: _cuda.Cuda) -> Steps:
        def convert(batch: Any) -> tuple[Any, list[Any]]:
            moved: list[Any] = []

            def to_gpu(name: str, value: Any) -> Any:
                # Only the trainer's own stream may use an object whose tensors are not known.
                if isinstance(value, np.ndarray | torch.Tensor):
                    value = self._tensor(name, value, gpu.upload)
                    moved.extend([value] if isinstance(value, torch.Tensor) else [])
                return value

            with gpu.working():
                return _trees.changed(batch, to_gpu), moved

        def others(_: str, value: Any) -> Any:
            return value.to(gpu.device) if hasattr(value, "to") and not isinstance(value, torch.Tensor) else value

        def give(steps: Steps) -> Steps:
            try:
                for (batch, moved), position in steps:
                    gpu.give_to_trainer(moved)
                    yield _trees.changed(batch, others), position
            finally:
                steps.close()

        made = self.mapped._steps(served, None if self._pin_memory is False else gpu.pin)
        stage = Stage(f"transfer to {gpu.device}", "Give images as uint8, and normalise them on the GPU.")
        return give(self.mapped._ahead(converted(made, convert, served, stage), served))
