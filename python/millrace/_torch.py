"""Gives a loader's batches as PyTorch tensors."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from millrace._arrays import Batch
from millrace._loader import Loader


class TorchLoader(torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Numbers become tensors, and lists of varying length lists of tensors. Strings stay NumPy arrays."""

    def __init__(self, loader: Loader, device: Any, pin_memory: bool | None) -> None:
        self.loader = loader
        self._device = torch.device(device or "cpu")
        self._on_gpu = self._device.type == "cuda"
        self._pins = self._on_gpu if pin_memory is None else pin_memory and torch.cuda.is_available()
        # The state after the last batch that was given out, while the loader is one batch further.
        self._state: dict[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.loader)

    def set_epoch(self, epoch: int) -> None:
        self._state = None
        self.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        return dict(self._state or self.loader.state_dict())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._state = None
        self.loader.load_state_dict(state)

    def __iter__(self) -> Iterator[Batch]:
        self._state = None
        batches = iter(self.loader)
        return self._copied_ahead(batches) if self._on_gpu else map(self._converted, batches)

    def _copied_ahead(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Starts each batch's copy on a stream of its own, before the batch before it is given out."""
        stream = torch.cuda.Stream(self._device)

        def start() -> Batch | Exception | None:
            try:
                with torch.cuda.stream(stream):
                    return self._converted(next(batches))
            except StopIteration:
                return None
            except Exception as failure:
                return failure  # It is raised in its batch's place.

        coming = start()
        while isinstance(coming, Batch):
            batch, self._state = coming, self.loader.state_dict()
            computing = torch.cuda.current_stream(self._device)
            computing.wait_stream(stream)
            for value in [*batch.values(), *batch.lengths.values()]:
                for tensor in value if isinstance(value, list) else [value]:
                    if isinstance(tensor, torch.Tensor) and tensor.is_cuda:
                        tensor.record_stream(computing)
            coming = start()
            yield batch
        if coming is not None:
            raise coming
        self._state = None

    def _converted(self, arrays: Batch) -> Batch:
        batch = Batch({name: self._tensor(name, array) for name, array in arrays.items()})
        batch.global_rows = arrays.global_rows
        batch.lengths = {name: self._tensor(name, array) for name, array in arrays.lengths.items()}
        return batch

    def _tensor(self, name: str, array: Any) -> Any:
        if isinstance(array, np.ma.MaskedArray):
            raise ValueError(f"{name!r} has missing values, which its tensor cannot hold; give it a default")
        if array.dtype.kind == "O" and array.size and isinstance(array.flat[0], np.ndarray):
            return [self._tensor(name, row) for row in array]
        if array.dtype.kind in "OS":
            return array
        tensor = torch.from_numpy(array)
        return (tensor.pin_memory() if self._pins else tensor).to(self._device, non_blocking=self._pins)
