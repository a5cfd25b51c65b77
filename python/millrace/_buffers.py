"""Reads the buffers that `ArrowBuffers` has put into shared memory. They have Arrow's layout."""

import itertools
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from millrace._schema import Field

Array = NDArray[Any]


class Buffers:
    """One column of one batch. Its arrays are views of the memory."""

    __slots__ = ("_children", "_memory", "_offsets", "_validity", "_values", "field", "length")

    def __init__(self, field: Field, memory: NDArray[np.uint8], described: list[Any]) -> None:
        self.field, self._memory = field, memory
        self.length, self._validity, self._values, self._offsets, *self._children = described

    def _array(self, offset: int, count: int, dtype: Any) -> Array:
        return np.ndarray(count, dtype, self._memory, offset)

    def children(self) -> list["Buffers"]:
        parts = zip(self.field.children, self._children, strict=True)
        return [Buffers(field, self._memory, described) for field, described in parts]

    def validity(self) -> Array | None:
        """Returns a bit for each row that is set unless the row is null, or None if no row is."""
        return None if self._validity < 0 else self._array(self._validity, (self.length + 7) // 8, np.uint8)

    def nulls(self) -> Array | None:
        """Returns whether each row is null, or None if no row is."""
        bits = self.validity()
        return None if bits is None else np.unpackbits(~bits, count=self.length, bitorder="little").view(bool)

    def offsets(self) -> Array:
        """Returns where each string, list or map starts, and then where the last one ends."""
        if self.field.kind == "fixed_list":
            return np.arange(self.length + 1) * self.field.size
        return self._array(self._offsets, self.length + 1, np.int32)

    def numbers(self) -> Array:
        """Returns the values, in which a null is 0. NumPy has no bfloat16, and float32 holds each one exactly."""
        values = self._array(self._values, self.length, self.field.storage)
        return (values.astype(np.uint32) << 16).view(np.float32) if self.field.kind == "bfloat16" else values

    def content(self, size: int) -> Array:
        """Returns the first bytes of the strings, which lie end to end."""
        return self._array(self._values, size, np.uint8)

    def strings(self) -> list[bytes]:
        ends = self.offsets().tolist()
        memory = self.content(ends[-1]).data
        return [memory[start:end].tobytes() for start, end in itertools.pairwise(ends)]

    def unscaled(self) -> list[int]:
        """Returns the digits of each decimal, as an integer."""
        return [int.from_bytes(digits, "big", signed=True) for digits in self.strings()]

    def decimals(self) -> list[Decimal]:
        return [Decimal(f"{digits}E{-self.field.scale}") for digits in self.unscaled()]
