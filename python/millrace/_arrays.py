"""Gives columns their forms in NumPy."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from millrace._batch import Batch
from millrace._buffers import Array, Buffers
from millrace._pass import Shared
from millrace._schema import Field


def batch_of(shared: Shared, fills: Mapping[str, Any]) -> Batch:
    """Returns a batch, in which the lists that have a value in `fills` are padded with it."""
    arrays, lengths = {}, {}
    segments = shared.segments
    for field, column in zip(shared.fields, shared.columns, strict=True):
        if type(column) is list and not field.is_masked and field.name not in fills and not shared.copies:
            # The commonest form is spared two calls, which are most of its cost.
            dtype, shape, segment, offset = column
            arrays[field.name] = np.ndarray(shape, dtype, segments[segment], offset)
            continue
        arrays[field.name], own = array_of(shared, field, column, fills)
        if own is not None:
            lengths[field.name] = own
    require_padded(arrays, lengths, fills)
    return Batch._of(arrays, shared, lengths)


def require_padded(columns: Mapping[str, Any], lengths: Mapping[str, Any], fills: Mapping[str, Any]) -> None:
    for name in fills.keys() - lengths.keys():
        raise ValueError(f"there is no column {name!r} to pad; there are {list(columns)}")


def array_of(shared: Shared, field: Field, column: Any, fills: Mapping[str, Any]) -> tuple[Array, Array | None]:
    """Returns a column, and the lengths of its lists if they are padded. Only objects are made here."""
    if isinstance(column, list):
        values = shared.array(column)
        array = _masked(values, np.zeros(values.shape, bool)) if field.is_masked else values
    elif "mask" in column:
        array = _masked(shared.array(column["values"]), shared.array(column["mask"]))
    elif "lengths" in column:
        return shared.array(column["values"]), shared.array(column["lengths"])
    elif "items" in column:
        if field.name in fills:
            raise ValueError(f"the lists in {field.name!r} hold numbers, so {fills[field.name]!r} cannot pad them")
        array = _ragged(shared, column["items"], shared.array(column["offsets"]))
    elif field.name in fills and field.is_ragged:
        return _padded_objects(Buffers(field, shared.segments[0], column["arrow"]), fills[field.name])
    else:
        array = _as_objects(Buffers(field, shared.segments[0], column["arrow"]))
    return array, full_lengths(shared, field) if field.name in fills else None


def full_lengths(shared: Shared, field: Field) -> Array:
    """Returns the lengths of a column that is to be padded, and whose lists have one length."""
    if not (field.is_dense and field.shape):
        raise ValueError(f"the column {field.name!r} is no list of numbers or strings, so it cannot be padded")
    return np.full(shared.rows, field.size, np.int64)


def _ragged(shared: Shared, items: Any, offsets: Array) -> Array:
    spans = list(itertools.pairwise(offsets.tolist()))
    if isinstance(items, list):
        values = shared.array(items)
        return _objects([values[start:end] for start, end in spans])
    values, nulls = shared.array(items["values"]), shared.array(items["mask"])
    rows = [(values[start:end], nulls[start:end]) for start, end in spans]
    return _objects([_masked(row, mask) if mask.any() else row for row, mask in rows])


def _as_objects(column: Buffers) -> Array:
    field = column.field
    if field.is_dense:
        return _strings(column, b"")
    if field.is_ragged:
        values = _strings(column.children()[0], None)
        return _objects([values[start:end] for start, end in itertools.pairwise(column.offsets().tolist())])
    rows = plain(column)
    return _objects([[] if row is None else row for row in rows] if field.kind == "list" else rows)


def _strings(column: Buffers, null_text: bytes | None) -> Array:
    """Returns strings or decimals, or fixed lists of them, in one array."""
    field, nulls = column.field, column.nulls()
    if field.kind == "fixed_list":
        values = _strings(column.children()[0], None).reshape(column.length, *field.shape)
    else:
        values = _objects(column.decimals() if field.kind == "decimal" else column.strings())
    if nulls is not None:
        values[nulls] = None if field.kind == "decimal" else null_text
    return values


def _masked(values: Array, nulls: Array) -> Array:
    return np.ma.MaskedArray(values, nulls, fill_value=np.int64(-1).astype(values.dtype))


def _objects(items: Sequence[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def plain(column: Buffers, as_text: bool = False) -> list[Any]:
    """Returns each row as Python's own lists, dicts, numbers and bytes, or None. Text may come as `str`."""
    field = column.field
    rows: list[Any]
    if field.storage is not None:
        rows = column.numbers().tolist()
        rows = [ticks * 10**6 // 10**field.scale for ticks in rows] if field.is_time else rows
    elif field.is_string:
        if as_text and field.kind == "text":
            rows = [row.decode(errors="surrogateescape") for row in column.strings()]
        else:
            rows = column.decimals() if field.kind == "decimal" else column.strings()
    elif field.kind == "struct":
        parts = [(child.field.name, plain(child, as_text)) for child in column.children()]
        rows = [{name: values[row] for name, values in parts} for row in range(column.length)]
    elif field.kind == "null":
        rows = [None] * column.length
    else:
        (items,) = column.children()
        flat = _entries(items.children(), as_text) if field.kind == "map" else plain(items, as_text)
        rows = [flat[start:end] for start, end in itertools.pairwise(column.offsets().tolist())]
        # A dict cannot have nested keys, so such a map stays a list of pairs.
        if field.kind == "map" and not items.field.children[0].children:
            rows = list(map(dict, rows))
    nulls = column.nulls()
    return rows if nulls is None else [None if null else row for row, null in zip(rows, nulls.tolist(), strict=True)]


def _entries(pair: Sequence[Buffers], as_text: bool) -> list[Any]:
    return list(zip(plain(pair[0], as_text=True), plain(pair[1], as_text), strict=True))


def _padded_objects(column: Buffers, fill: Any) -> tuple[Array, Array]:
    """Returns lists of strings that are padded to the longest of the batch, and their lengths."""
    values = _strings(column.children()[0], None)
    lengths = np.diff(column.offsets()).astype(np.int64)
    longest = lengths.max(initial=0)
    padded = np.full(
        (column.length, longest, *values.shape[1:]), fill.encode() if isinstance(fill, str) else fill, object
    )
    padded[np.arange(longest) < lengths[:, None]] = values
    return padded, lengths
