"""The types of columns, and the forms that they have in a batch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

_TIMES = ("time", "timestamp", "duration")
_STRINGS = ("decimal", "text", "binary", "uuid", "json")
_STORAGE = {"date": "int32", "bfloat16": "uint16", **dict.fromkeys(_TIMES, "int64")}


@dataclass(frozen=True)
class Field:
    """A column's type as the engine has it, or that of a part of one."""

    name: str
    stored: str
    """The type in the files, as Arrow writes it."""

    kind: str
    size: int
    scale: int
    zone: str
    nulls: str
    """One of "never", "unseen" and "some"."""

    children: tuple["Field", ...]

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Field":
        return cls(**{**described, "children": tuple(map(cls.of, described["children"]))})

    @cached_property
    def is_string(self) -> bool:
        return self.kind in _STRINGS

    @cached_property
    def is_time(self) -> bool:
        """Whether its values count ticks, of which a second has `10 ** scale`."""
        return self.kind in _TIMES

    @cached_property
    def storage(self) -> "np.dtype[Any] | None":
        """The dtype of its buffer, if its values are numbers."""
        if self.is_string or self.kind in ("list", "fixed_list", "struct", "map", "null"):
            return None
        return np.dtype(_STORAGE.get(self.kind, self.kind))

    @cached_property
    def entry(self) -> "Field":
        """The field inside all the fixed lists."""
        return self.children[0].entry if self.kind == "fixed_list" else self

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return (self.size, *self.children[0].shape) if self.kind == "fixed_list" else ()

    @cached_property
    def is_dense(self) -> bool:
        """Whether one array holds all its rows, as numbers or strings."""
        return self.entry.storage is not None or self.entry.is_string

    @cached_property
    def is_ragged(self) -> bool:
        """Whether each row is an array of its own length."""
        return self.kind == "list" and self.children[0].is_dense

    @cached_property
    def is_masked(self) -> bool:
        """Whether its array has a mask, even in a batch that has no null."""
        if self.entry.storage is None or "float" in self.entry.kind:
            return False
        return self.nulls == "some" or (self.kind == "fixed_list" and self.children[0].is_masked)


@dataclass(frozen=True)
class Column:
    """The form that a column has in every batch."""

    type: str
    """The type that it was read from, as Arrow writes it, or that a step has given it."""

    dtype: "np.dtype[Any]"
    """That of its array. The dtype `S` is as wide as each batch needs."""

    shape: tuple[int | None, ...]
    """That of one row. A list that is padded has the length None."""

    masked: bool
    """Whether its array is a `numpy.ma.MaskedArray`."""

    @classmethod
    def _of(cls, field: Field, fixed_width: bool, padded: bool) -> "Column":
        values = field.children[0] if padded and field.is_ragged else field
        if not values.is_dense:
            return cls(field.stored, np.dtype(object), (), False)
        dtype = np.dtype("float32") if values.entry.kind == "bfloat16" else values.entry.storage
        if dtype is None:
            dtype = np.dtype("S" if fixed_width else object)
        if values is field:
            return cls(field.stored, dtype, field.shape, field.is_masked)
        return cls(field.stored, dtype, (None, *values.shape), False)

    def __repr__(self) -> str:
        dtype = "S" if self.dtype.kind == "S" else self.dtype.name
        shape = ", ".join(["rows", *("longest" if length is None else str(length) for length in self.shape)])
        return f"{self.type} as {'masked ' * self.masked}{dtype}[{shape}]"


class Schema(dict[str, Column]):
    """The columns of a loader's batches, by name and in order."""

    @property
    def names(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {column}" for name, column in self.items())


class Forms:
    """What a loader has seen of its batches. A later child process keeps it."""

    def __init__(self, as_objects: Iterable[str], padded: Iterable[str]) -> None:
        self.schema: Schema | None = None
        self.widths = dict.fromkeys(as_objects, 0)
        """The least width of each column's strings, or 0 for objects."""

        self._padded = set(padded)

    def settle(self, fields: Sequence[Field], widths: Sequence[int], form: Mapping[str, Any] | None = None) -> None:
        """Notes a batch's columns. One in another form than the usual tells only the widths of its strings."""
        if not any((form or {}).get(name) for name in ("exact", "rows")):
            self.widths.update({field.name: width for field, width in zip(fields, widths, strict=True)})
        if not form:
            self.schema = Schema(
                {f.name: Column._of(f, self.widths[f.name] > 0, f.name in self._padded) for f in fields}
            )
