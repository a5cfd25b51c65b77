"""Walks through a batch of any structure."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from millrace._batch import Batch
from millrace._collation import rebuilt


def changed(batch: Any, change: Callable[[str, Any], Any], name: str = "the batch") -> Any:
    """Applies a function to each value that is no plain dict, list or tuple, and to the name that it is under."""
    if isinstance(batch, Batch):
        return batch._map(lambda key, value: changed(value, change, key))
    if type(batch) is dict or (isinstance(batch, Mapping) and not hasattr(batch, "to")):
        return {key: changed(value, change, str(key)) for key, value in batch.items()}
    if isinstance(batch, list | tuple):
        return rebuilt(batch, [changed(value, change, name) for value in batch])
    if (
        isinstance(batch, np.ndarray)
        and batch.dtype == object
        and batch.ndim == 1
        and len(batch)
        and isinstance(batch[0], np.ndarray)
    ):
        return [change(name, row) for row in batch]
    return change(name, batch)
