"""Makes PyTorch's tensors of a batch in shared memory."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from millrace import _arrays
from millrace._batch import Batch
from millrace._image_tail import Tail
from millrace._pass import Placed, Shared

Wrap = Callable[[Placed], Any]
"""Gives the tensor of an array."""

# PyTorch has few operations on these, so each is read as a signed integer, and then widened and masked.
_WIDER = {"uint16": ("int16", torch.int32, 0xFFFF), "uint32": ("int32", torch.int64, 0xFFFF_FFFF)}


def _numbers_in(column: Any) -> Iterator[Placed]:
    if isinstance(column, list):
        if column[0][0] != "S":
            yield column
    else:
        for part in ("values", "lengths", "items"):
            if part in column:
                yield from _numbers_in(column[part])


def _widened(wrap: Wrap, placed: Placed) -> Any:
    if placed[0] not in _WIDER:
        return wrap(placed)
    signed, wider, bits = _WIDER[placed[0]]
    return wrap([signed, *placed[1:]]).to(wider).bitwise_and_(bits)


def in_place(shared: Shared) -> Wrap:
    """The tensors are views of the shared memory."""
    return lambda placed: torch.from_numpy(shared.array(placed))


def uploaded(shared: Shared, upload: Callable[[Any], Any]) -> Wrap:
    """All the numbers in a segment cross in one transfer.

    Each column is then copied on the device. As views, they could not be saved together, a change of one would upset
    autograd on the others, and a label that is kept would keep them all.
    """
    spans: dict[int, list[tuple[int, int]]] = {}
    for column in shared.columns:
        for dtype, shape, segment, offset in _numbers_in(column):
            spans.setdefault(segment, []).append((offset, offset + math.prod(shape) * np.dtype(dtype).itemsize))
    staged = {
        segment: upload(torch.from_numpy(shared.segments[segment][min(parts)[0] : max(end for _, end in parts)]))
        for segment, parts in spans.items()
    }
    starts = {segment: min(parts)[0] for segment, parts in spans.items()}

    def wrap(placed: Placed) -> Any:
        name, shape, segment, offset = placed
        dtype, start = getattr(torch, name), offset - starts[segment]
        if 0 in shape:
            return staged[segment].new_empty(shape, dtype=dtype)
        tensor = staged[segment][start : start + math.prod(shape) * np.dtype(name).itemsize].view(dtype).view(shape)
        return tensor if len(spans[segment]) == 1 else tensor.clone()

    return wrap


@dataclass(frozen=True)
class Tensors:
    """What the user has asked of a batch's tensors."""

    device: Any
    """Where they are made."""

    fills: Mapping[str, Any]
    image: str | None
    tail: Tail | None
    dtype: Any
    memory_format: Any

    def batch_of(self, shared: Shared, wrap: Wrap) -> Batch:
        """Lists of varying length become lists of tensors. What is not numbers stays as it is in NumPy."""
        columns: dict[str, Any] = {}
        lengths = {}
        for field, column in zip(shared.fields, shared.columns, strict=True):
            name = field.name
            ragged = isinstance(column, dict) and "items" in column and name not in self.fills
            numbers = column["items"] if ragged else column
            if isinstance(numbers, dict) and "mask" in numbers:
                raise ValueError(f"{name!r} has missing values, which its tensor cannot hold; give it a default")
            if ragged:
                sizes = np.diff(shared.array(column["offsets"])).tolist()
                columns[name] = list(self._formed(_widened(wrap, numbers)).split(sizes)) if sizes else []
            elif isinstance(column, dict) and "lengths" in column:
                columns[name], lengths[name] = self._formed(_widened(wrap, column["values"])), wrap(column["lengths"])
            elif isinstance(column, list) and column[0][0] != "S":
                tensor = _widened(wrap, column)
                columns[name] = self.finished(tensor) if name == self.image else self._formed(tensor)
                if name in self.fills:
                    lengths[name] = torch.from_numpy(_arrays.full_lengths(shared, field)).to(self.device)
            else:
                array, own = _arrays.array_of(shared, field, column, self.fills)
                columns[name] = list(array) if field.is_ragged and own is None else array
                if own is not None:
                    lengths[name] = torch.from_numpy(own).to(self.device)
        _arrays.require_padded(columns, lengths, self.fills)
        return Batch._of(columns, shared, lengths)

    def _formed(self, tensor: Any) -> Any:
        if self.dtype is not None and tensor.is_floating_point():
            tensor = tensor.to(self.dtype)
        if self.memory_format is not None and tensor.dim() == 4:
            tensor = tensor.contiguous(memory_format=self.memory_format)
        return tensor

    def finished(self, images: Any) -> Any:
        """Applies the steps that the engine has left. Each operation rounds to float32, as the engine's does."""
        tail = self.tail
        if tail is None:
            return self._formed(images)
        tail.check(images.shape[-1])
        if tail.channels_first:
            images = images.permute(0, 3, 1, 2)
        # The layout changes first, while a pixel is still a byte.
        images = images.contiguous(memory_format=self.memory_format or torch.contiguous_format)
        if not tail.gives_floats:
            return self._formed(images)
        result = torch.empty_like(images, dtype=self.dtype or torch.float32)
        if not tail.arithmetic:
            return result.copy_(images)
        # Only the last operation may round to a narrower type.
        early = result if result.dtype == torch.float32 else None
        for left, (name, operand) in zip(range(len(tail.arithmetic), 0, -1), tail.arithmetic, strict=True):
            each = torch.from_numpy(operand).to(images.device, non_blocking=True)
            each = each.view(-1, 1, 1) if tail.channels_first else each
            images = early = getattr(torch, name)(images, each, out=early if left > 1 else result)
        return result
