"""Carries a worker's batches to the main process. Their arrays lie in shared memory, and only the rest is pickled."""

import io
import math
import mmap
import pickle
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from millrace._batch import Batch
from millrace._buffers import Array
from millrace._memory import Bytes, Segment

STRIPE = 1 << 38
"""Each worker makes its new segments in so many bytes of a sparse file, and may then be given any of the others'."""

_GRAIN = 1 << 16
_ALIGNMENT = 64
_MOST_WASTE = 8
# A smaller array is pickled, a larger one is copied into the result's segment, and a large batch is stacked in its own.
_LEAST_SHARED, _LEAST_OF_ITS_OWN = 1 << 12, 1 << 20


class Packed(NamedTuple):
    """Some results on their way."""

    pickled: bytes | None
    """None if it is the last of the buffers."""

    segments: list[Segment]
    buffers: list[tuple[int, int, int]]
    """For each: which of the segments it is in, and where it starts and ends there."""

    unused: list[Segment]
    is_plain: bool
    """Whether it holds no object of a class that is not known here."""


def fits(segment: Segment, size: int) -> bool:
    return size <= segment.size <= _MOST_WASTE * max(size, _GRAIN)


def _tensor(array: Array, dtype: Any, kind: type, attributes: dict[str, Any]) -> Any:
    import torch

    tensor = torch.from_numpy(array).view(dtype)
    if kind is not torch.Tensor:
        tensor = tensor.as_subclass(kind)
    tensor.__dict__.update(attributes)
    return tensor


class _Pickler(pickle.Pickler):
    is_plain = True

    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor) and value.layout == torch.strided and not value.is_nested:
            # NumPy lacks some of PyTorch's types, so the values go as integers of their width.
            bits = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}.get(
                value.element_size(), value.dtype
            )
            plain = value.detach().as_subclass(torch.Tensor).resolve_conj().contiguous()
            return _tensor, (plain.view(bits).numpy(), value.dtype, type(value), vars(value))
        if type(value) is np.memmap or (type(value) is np.ndarray and not value.flags.forc):
            return np.ascontiguousarray(value).__reduce_ex__(5)
        known = isinstance(value, np.ndarray | np.generic | np.dtype | Batch | str | tuple) or callable(value)
        self.is_plain &= known or type(value).__module__ in ("torch", "millrace._functions")
        return NotImplemented


class Packer:
    """Packs one task's results, in a worker. A segment is mapped only while it is written."""

    def __init__(self, file: int, spare: Sequence[Segment], end: int) -> None:
        """Takes the shared file, the segments that are free, and the offset for a new one."""
        self._file, self._spare, self.end = file, list(spare), end
        self._taken: list[tuple[Segment, Bytes]] = []

    def _take(self, size: int) -> Bytes:
        segment = min((each for each in self._spare if fits(each, size)), key=lambda each: each.size, default=None)
        if segment:
            self._spare.remove(segment)
        else:
            # With four sizes to each doubling, batches that vary soon find segments that fit.
            step = max(_GRAIN, 1 << max(0, size.bit_length() - 3))
            segment = Segment(self.end // _GRAIN, self.end, max(1, -(-size // step)) * step, 0)
            self.end += segment.size
        flags = mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0)
        memory = np.frombuffer(mmap.mmap(self._file, max(1, size), flags, offset=segment.offset), np.uint8, size)
        self._taken.append((segment._replace(used=size), memory))
        return memory

    def allocate(self, shape: tuple[int, ...], dtype: Any) -> Array:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return np.ndarray(shape, dtype, self._take(size)) if size >= _LEAST_OF_ITS_OWN else np.empty(shape, dtype)

    def pack(self, results: Any) -> Packed:
        large: list[Bytes] = []

        def is_pickled(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _LEAST_SHARED:
                return True
            large.append(np.frombuffer(buffer.raw(), np.uint8))
            return False

        stream = io.BytesIO()
        pickler = _Pickler(stream, 5, buffer_callback=is_pickled)
        pickler.dump(results)
        # A message that fits the pipe never makes a worker wait.
        pickled = stream.getvalue() if stream.tell() < 4 * _LEAST_SHARED else None
        if pickled is None:
            large.append(np.frombuffer(stream.getbuffer(), np.uint8))
        buffers = self._place(large)
        return Packed(pickled, [segment for segment, _ in self._taken], buffers, self._spare, pickler.is_plain)

    def _place(self, arrays: Sequence[Bytes]) -> list[tuple[int, int, int]]:
        own = [(memory.ctypes.data, len(memory)) for _, memory in self._taken]
        places, copies, end = [], [], 0
        for array in arrays:
            address = array.ctypes.data
            number = next((n for n, (start, size) in enumerate(own) if start <= address < start + size), len(own))
            if number < len(own):
                start = address - own[number][0]
            else:
                start = -(-end // _ALIGNMENT) * _ALIGNMENT
                end = start + len(array)
                copies.append((start, array))
            places.append((number, start, start + len(array)))
        if copies:
            memory = self._take(end)
            for start, array in copies:
                memory[start : start + len(array)] = array
        return places


def unpacked(packed: Packed, segments: Sequence[Bytes]) -> Any:
    buffers = [segments[number][start:end] for number, start, end in packed.buffers]
    return pickle.loads(packed.pickled or buffers.pop().data, buffers=buffers)
