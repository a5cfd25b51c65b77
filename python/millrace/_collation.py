"""Stacks items as PyTorch's default collator does, but into NumPy arrays, and makes batches of no rows."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from millrace._batch import Batch, Totals
from millrace._buffers import Array

Allocate = Callable[[tuple[int, ...], Any], Array]
"""Returns an array of a shape and a dtype, with any content."""

NUMBERS = (int, float, complex, np.number, np.bool_)
TEXTS = (str, bytes)
_SOME_NONE = "is None in one row, and not in another"


def is_tensor(value: Any) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("torch"), "Tensor", ()))


def rebuilt(like: Any, parts: Sequence[Any]) -> Any:
    """Returns a list or a tuple of the kind of `like`."""
    return type(like)(*parts) if hasattr(like, "_fields") else tuple(parts) if isinstance(like, tuple) else list(parts)


class Stack:
    """Takes one item after another. Each array goes into its batch at once, while it is in the cache.

    `room` is the most items, and `fills` has the value to pad with for some keys of a dict.
    """

    def __init__(self, room: int, allocate: Allocate, fills: Mapping[str, Any], name: str = "the item") -> None:
        self._room, self._allocate, self._fills, self._name = room, allocate, fills, name
        self._first: Any = None
        self._children: dict[Any, Stack] = {}
        self._array: Array | None = None
        self._values: list[Any] = []
        self._count = 0
        # A bound method would be a cycle, and keep the batch's memory until the next collection.
        self._adder: Callable[[Stack, Any], None] = Stack._add_first

    def add(self, item: Any) -> None:
        self._adder(self, item)

    def _add_value(self, item: Any) -> None:
        self._values.append(item)

    def _add_first(self, item: Any) -> None:
        keys: Any = None
        if isinstance(item, Mapping):
            keys, self._adder = list(item), Stack._add_mapping
        elif isinstance(item, Sequence) and not isinstance(item, TEXTS):
            keys, self._adder = range(len(item)), Stack._add_sequence
        elif isinstance(item, np.ndarray) or is_tensor(item):
            self._adder = Stack._add_array
        else:
            self._adder = Stack._add_value
        if keys is not None:
            self._first = {} if isinstance(item, Mapping) else rebuilt(item, [None] * len(item))
            for key in keys:
                child = self._children[key] = Stack(self._room, self._allocate, {}, f"{self._name}[{key!r}]")
                if key in self._fills:
                    child._adder = Stack._add_value
        self.add(item)

    def _add_mapping(self, item: Any) -> None:
        if not isinstance(item, Mapping) or item.keys() != self._children.keys():
            raise self._refusal(f"has the keys {list(self._children)} in one row, and not in another")
        for key, child in self._children.items():
            child.add(item[key])

    def _add_sequence(self, item: Any) -> None:
        if not isinstance(item, Sequence) or isinstance(item, TEXTS) or len(item) != len(self._children):
            raise self._refusal(f"is a sequence of {len(self._children)} in one row, and not in another")
        for child, value in zip(self._children.values(), item, strict=True):
            child.add(value)

    def _add_array(self, item: Any) -> None:
        if type(item) is np.ndarray:
            array = item
        elif is_tensor(item):
            if str(item.dtype).startswith(("torch.bfloat16", "torch.float8")):
                self._values.append(item)  # NumPy has no such types.
                return
            array = item.detach().numpy()
        elif item is None or np.ma.is_masked(item):
            raise self._refusal(_SOME_NONE if item is None else "has missing values; fill them")
        else:
            array = np.asarray(item)
        if self._array is None:
            shape, plain = (self._room, *array.shape), array.dtype.kind in "biufc"
            self._array = self._allocate(shape, array.dtype) if plain else np.empty(shape, object)
        elif array.shape != self._array.shape[1:]:
            raise self._refusal(f"has the shape {self._array.shape[1:]} in one row, and {array.shape} in another")
        elif array.dtype != self._array.dtype and self._array.dtype != object:
            self._array = self._array.astype(self._common(array.dtype, self._array.dtype), copy=False)
        self._array[self._count] = array
        self._count += 1

    def _common(self, *dtypes: Any) -> Any:
        """As in PyTorch, integers do not make floats wider."""
        floats = [dtype for dtype in dtypes if np.dtype(dtype).kind in "fc"]
        common = np.result_type(*(floats or dtypes))
        if common.kind == "f" and not floats:
            raise self._refusal("is uint64 in one row, and signed in another")
        return common

    def _refusal(self, problem: str) -> ValueError:
        return ValueError(
            f"{self._name} {problem}, so the rows cannot be stacked. Use pad, or a function of your own in collate"
        )

    def finish(self, whole: Totals) -> Any:
        """Returns the batch of one item or more. A dict becomes a `Batch`."""
        if not isinstance(self._first, dict):
            return self._stacked()
        for name in self._fills.keys() - self._children.keys():
            raise ValueError(f"there is no column {name!r} to pad; there are {list(self._children)}")
        lists = {name: list(map(np.asarray, self._children[name]._values)) for name in self._fills}
        lengths = {name: np.array(list(map(len, rows)), np.int64) for name, rows in lists.items()}
        columns = {
            key: _padded(lists[key], self._fills[key]) if key in lists else child._stacked()
            for key, child in self._children.items()
        }
        return with_totals(columns, whole, lengths)

    def _stacked(self) -> Any:
        if isinstance(self._first, dict):
            return {key: child._stacked() for key, child in self._children.items()}
        if self._first is not None:
            return rebuilt(self._first, [child._stacked() for child in self._children.values()])
        if self._array is not None and not self._values:
            return self._array[: self._count]
        if is_tensor(self._values[0]) and self._array is None:
            return sys.modules["torch"].stack(self._values)
        kinds = set(map(type, self._values)) - {type(None)}
        if all(issubclass(kind, TEXTS) for kind in kinds):
            return self._values
        for kind in kinds:
            if self._array is not None or not issubclass(kind, NUMBERS):
                raise self._unfit(kind)
        present = self._numbers([value for value in self._values if value is not None], kinds)
        return present if len(present) == len(self._values) else _with_nulls(present, self._values)

    def _unfit(self, kind: type) -> ValueError:
        if self._values[0] is None and (hasattr(kind, "shape") or issubclass(kind, Mapping | Sequence)):
            return self._refusal(_SOME_NONE)
        if kind.__module__.startswith("PIL."):
            return ValueError(f"{self._name} is a PIL image. Make it an array first, as torchvision's ToImage does")
        return self._refusal(f"is a {kind.__name__}, and no array, number, text, dict or sequence in every row")

    def _numbers(self, values: list[Any], kinds: set[type]) -> Array:
        array = np.array(values)
        if array.dtype.kind in "fO" and all(issubclass(kind, int | np.integer) for kind in kinds):
            # NumPy makes floats of integers that do not all fit int64, and so changes them.
            whole = list(map(int, values))
            for dtype in (np.int64, np.uint64):
                if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
                    return np.array(whole, dtype)
            raise self._refusal("has integers that no one type of 64 bits holds")
        floats = [kind for kind in kinds if issubclass(kind, np.floating)]
        return array.astype(self._common(*floats), copy=False) if floats and array.dtype.kind == "f" else array


def _with_nulls(present: Array, values: list[Any]) -> Array:
    """A null is NaN among floats, and masked among other numbers, as in a batch of the engine's."""
    nulls = np.array([value is None for value in values])
    array = np.full(len(values), np.nan if present.dtype.kind == "f" else 0, present.dtype)
    array[~nulls] = present
    return array if present.dtype.kind == "f" else np.ma.MaskedArray(array, nulls)


def _padded(rows: Sequence[Array], fill: Any) -> Array:
    full = [row for row in rows if len(row)] or [np.asarray([fill])]
    dtype = np.result_type(*{row.dtype for row in full})
    padded = np.full(
        (len(rows), max(map(len, rows)), *full[0].shape[1:]), fill, object if dtype.kind in "SU" else dtype
    )
    for place, row in zip(padded, rows, strict=True):
        if len(row):
            place[: len(row)] = row
    return padded


def with_totals(batch: Any, whole: Totals, lengths: Mapping[str, Any] | None = None) -> Any:
    """Tells a batch its `global_rows` and `global_tokens`, if it is of a kind that can have them."""
    if type(batch) in (dict, Batch) and all(isinstance(key, str) for key in batch):
        return Batch._of(batch, whole, getattr(batch, "lengths", {}) if lengths is None else lengths)
    if isinstance(batch, Mapping) and hasattr(batch, "__dict__"):
        vars(batch).update(global_rows=whole.global_rows, global_tokens=whole.global_tokens)
    return batch
