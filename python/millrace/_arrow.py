"""Gives a loader's batches as pyarrow's record batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from millrace._background import in_background
from millrace._buffers import Buffers
from millrace._delivery import Delivery, Steps, converted, wrapping
from millrace._errors import DataError
from millrace._pass import Pass, Shared
from millrace._schema import Field
from millrace._view import View

_UNITS = ("s", "ms", "us", "ns")
_ALIASES = {"date": "date32", "text": "string", "json": "string", "bfloat16": "float32"}
_DIGITS_IN_128_BITS = 38
_UUID_BYTES = 16


class ArrowLoader(View):
    """Structs stay whole, each type is as it is stored, and nulls are nulls."""

    def __iter__(self) -> Iterator[Any]:
        return self.loader._iterate(lambda: Delivery(_steps, {"exact": True}))


def _steps(served: Pass) -> Steps:
    return in_background(converted(served.batches(), _record_batch, served, wrapping()), served)


def _record_batch(shared: Shared) -> Any:
    described = zip(shared.fields, shared.columns, strict=True)
    columns = [Buffers(field, shared.segments[0], column["arrow"]) for field, column in described]
    arrays = list(map(_array, columns))
    return pa.RecordBatch.from_arrays(arrays, schema=pa.schema([_field(column.field) for column in columns]))


def _field(field: Field) -> Any:
    return pa.field(field.name, _type(field), nullable=field.nulls != "never" or field.kind == "null")


def _type(field: Field) -> Any:
    # Releases of pyarrow before 19 lack one or both of these extension types.
    extension = {"uuid": "uuid", "json": "json_"}.get(field.kind, "")
    return getattr(pa, extension)() if hasattr(pa, extension) else _storage_type(field)


def _storage_type(field: Field) -> Any:
    match field.kind:
        case "list" | "fixed_list":
            return pa.list_(_field(field.children[0]), field.size if field.kind == "fixed_list" else -1)
        case "struct":
            return pa.struct(map(_field, field.children))
        case "map":
            key, value = map(_field, field.children[0].children)
            return pa.map_(key.with_nullable(False), value)
        case "decimal":
            return (pa.decimal128 if field.size <= _DIGITS_IN_128_BITS else pa.decimal256)(field.size, field.scale)
        case "time":
            return (pa.time32 if field.scale < 6 else pa.time64)(_UNITS[field.scale // 3])
        case "timestamp":
            return pa.timestamp(_UNITS[field.scale // 3], field.zone or None)
        case "duration":
            return pa.duration(_UNITS[field.scale // 3])
        case "binary" | "uuid":
            return pa.binary(_UUID_BYTES if field.kind == "uuid" else field.size or -1)
    return pa.type_for_alias(_ALIASES.get(field.kind, field.kind))


def _array(column: Buffers) -> Any:
    field, own = column.field, _storage_type(column.field)
    if field.kind == "null":
        return pa.nulls(column.length)
    if pa.types.is_fixed_size_binary(own) and field.kind != "decimal":
        array = pa.array(column.strings(), own, mask=column.nulls())
    else:
        buffers = [None if part is None else pa.py_buffer(part) for part in (column.validity(), *_buffers(column, own))]
        array = pa.Array.from_buffers(own, column.length, buffers, children=_children(column, own))
    if pa.types.is_string(own):
        try:
            array.validate(full=True)
        except pa.ArrowInvalid:
            raise DataError(f"{field.name!r} holds bytes that are not UTF-8, so Arrow cannot give it as text") from None
    whole = _type(field)
    return array if whole == own else pa.ExtensionArray.from_storage(whole, array)


def _buffers(column: Buffers, own: Any) -> list[Any]:
    """Returns Arrow's buffers after the validity."""
    field = column.field
    if field.kind == "decimal":
        return [b"".join(digits.to_bytes(own.byte_width, "little", signed=True) for digits in column.unscaled())]
    if field.is_string:
        offsets = column.offsets()
        return [offsets, column.content(int(offsets[-1]))]
    if field.kind == "bool":
        return [np.packbits(column.numbers(), bitorder="little")]
    if field.storage is not None:
        return [column.numbers().astype(np.int32) if pa.types.is_time32(own) else column.numbers()]
    return [column.offsets()] if field.kind in ("list", "map") else []


def _children(column: Buffers, own: Any) -> list[Any] | None:
    if column.field.kind == "map":
        pair = list(map(_array, column.children()[0].children()))
        return [pa.StructArray.from_arrays(pair, fields=[own.key_field, own.item_field])]
    return list(map(_array, column.children())) or None
