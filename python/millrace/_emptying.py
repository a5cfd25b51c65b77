"""Makes the batch of a rank that has no rows in a step, from one that has some."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from millrace._batch import Batch
from millrace._collation import NUMBERS, TEXTS, is_tensor, rebuilt


def _parts(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()


def _is_as_long(value: Any, rows: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == rows


def _has_column(value: Any, rows: int) -> bool:
    return any(
        getattr(part, "shape", ())[:1] == (rows,) or _is_as_long(part, rows) or _has_column(part, rows)
        for part in _parts(value)
    )


def _can_be_sliced(tensor: Any) -> bool:
    return str(tensor.layout) == "torch.strided" and not tensor.is_nested


def is_in_doubt(batch: Any, rows: int) -> bool:
    """Returns whether it has a sequence that may hold rows or columns, as `[images, labels]` of two rows does."""
    if _is_as_long(batch, rows):
        return _has_column(batch, rows)
    return any(is_in_doubt(part, rows) for part in _parts(batch))


def emptied(batch: Any, rows: int, longer: Any = None) -> Any:
    """Returns a batch like one of so many rows, with none. What has no rows of its own stays.

    Where there is doubt, `longer` is one of more rows, in which only the sequences of rows have grown.
    """

    def part(key: Any, value: Any) -> Any:
        try:
            other = longer[key]
        except (LookupError, TypeError):
            other = None
        return emptied(value, rows, other)

    if isinstance(batch, Batch):
        return batch._map(part)
    if isinstance(batch, Mapping):
        return {key: part(key, value) for key, value in batch.items()}
    if isinstance(batch, np.ndarray) or (is_tensor(batch) and _can_be_sliced(batch)):
        return batch if batch.ndim == 0 else batch[:0].clone() if is_tensor(batch) else batch[:0].copy()
    if isinstance(batch, list | tuple):
        are_rows = len(batch) == rows and not hasattr(batch, "_fields") and not _is_as_long(longer, rows)
        return rebuilt(batch, [] if are_rows else [part(*each) for each in enumerate(batch)])
    if batch is None or isinstance(batch, NUMBERS + TEXTS):
        return batch
    raise TypeError(
        f"this rank has no rows in this step, and there is no empty {type(batch).__name__}; pass drop_last=True"
    )
