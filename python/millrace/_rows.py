"""A batch in shared memory as the rows that a user's function is given."""

import io
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from millrace import _arrays
from millrace._buffers import Array, Buffers
from millrace._pass import Shared
from millrace._schema import Field

FILE, ROW = "__file__", "__row__"
_IS_LINE, _KEY, _SHAPE = "__is_line__", "__random_key__", "__shape__"

_MEMBERS: dict[str, Callable[[Any], Any]] = {
    "json": json.loads,
    "npy": lambda content: np.load(io.BytesIO(content), allow_pickle=False),
    "txt": lambda content: content if isinstance(content, str) else content.decode(),
}


class Origin(NamedTuple):
    file: str | None
    record: int | None
    line: int | None

    def __str__(self) -> str:
        if self.file is None:
            return f"item {self.record}"
        return f"{self.file}, record {self.record}" if self.line is None else f"{self.file}, line {self.line}"


class Provenance:
    """Where a batch's rows came from, and their random keys. The engine sends these as further columns."""

    def __init__(self, shared: Shared, keeps_origins: bool) -> None:
        self._shared = shared
        self._named = {field.name: (field, part) for field, part in zip(shared.fields, shared.columns, strict=True)}
        hidden = {_IS_LINE, _KEY, _SHAPE, *(() if keeps_origins else (FILE, ROW))}
        own = [pair for name, pair in self._named.items() if name not in hidden]
        self.columns = shared._replace(fields=[field for field, _ in own], columns=[part for _, part in own])
        self.keys = self._array(_KEY)
        self.shapes = self._array(_SHAPE).tolist() if _SHAPE in self._named else None

    def _array(self, name: str) -> Array:
        return _arrays.array_of(self._shared, *self._named[name], {})[0]

    def origin(self, row: int) -> Origin:
        file, number = self._array(FILE)[row].decode() or None, int(self._array(ROW)[row])
        return Origin(file, None, number) if self._array(_IS_LINE)[row] else Origin(file, number, None)


class Rows:
    """Each row is a dict, with NumPy's scalars for numbers, `str` for text, and None for a null that is no float.

    Its arrays are copies, so a function may keep them.
    """

    def __init__(self, batch: Provenance, image: str | None, has_members: bool) -> None:
        shared = batch.columns
        self._names = [field.name for field in shared.fields]
        self._columns = [_values(shared, *pair) for pair in zip(shared.fields, shared.columns, strict=True)]
        self._finishers: list[tuple[str, Callable[[Any, int], Any]]] = []
        shapes = batch.shapes
        for field in shared.fields:
            decode = _MEMBERS.get(field.name.rpartition(".")[2].lower()) if has_members and field.is_string else None
            decode = decode or (json.loads if field.kind == "json" else None)
            if decode:
                self._finishers.append((field.name, lambda value, _, decode=decode: decode(value)))  # type: ignore[misc]
            elif field.name == image and shapes is not None:
                self._finishers.append((field.name, lambda value, row: value.reshape(shapes[row]).copy()))
            elif field.kind in ("list", "fixed_list"):
                self._finishers.append((field.name, lambda value, _: value.copy()))

    def __getitem__(self, row: int) -> dict[str, Any]:
        values = dict(zip(self._names, [column[row] for column in self._columns], strict=False))
        for name, finish in self._finishers:
            if values[name] is not None:
                values[name] = finish(values[name], row)
        return values


def _values(shared: Shared, field: Field, column: Any) -> Sequence[Any] | Array:
    if isinstance(column, list):
        return shared.array(column)
    if "arrow" in column:
        plain = _arrays.plain(Buffers(field, shared.segments[0], column["arrow"]), as_text=True)
        return [[] if row is None else row for row in plain] if field.kind == "list" else plain
    array = _arrays.array_of(shared, field, column, {})[0]
    return [None if value is np.ma.masked else value for value in array]
