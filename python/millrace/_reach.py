"""Finds what a user's functions and data sets refer to: attributes, closures and the globals that they name."""

import contextlib
import dis
import functools
import inspect
import types
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from millrace._collation import is_tensor

# A longer list or dict is taken for data, and anything deeper for a library's own business.
_MOST_ENTRIES, _DEEPEST = 64, 8
_ENTRY_POINTS = ("__getitem__", "__getitems__", "__call__", "forward")
_PLAIN = (str, bytes, int, float, type(None))

Reached = Sequence[tuple[str, Any]]
"""Objects, each with the way to it, which is the same in every process."""


def reached(roots: Iterable[Any]) -> Reached:
    found: list[tuple[str, Any]] = []
    seen: set[int] = set()
    waiting = deque((str(number), root, 0) for number, root in enumerate(roots))
    while waiting:
        path, value, depth = waiting.popleft()
        found.append((path, value))
        if depth < _DEEPEST and not issubclass(type(value), _PLAIN) and id(value) not in seen:
            seen.add(id(value))
            waiting.extend((f"{path}.{name}", part, depth + 1) for name, part in _parts(value))
    return found


def fingerprint(objects: Reached) -> list[Any]:
    """Returns what changes when one of them is assigned to. It keeps none alive, and only samples lists and arrays."""
    return [(path, _summary(value)) for path, value in objects]


def _summary(value: Any) -> Any:
    kind = type(value)
    if issubclass(kind, float | np.generic):
        return repr(value)
    if issubclass(kind, _PLAIN):
        return value
    if kind is list:
        return id(value), len(value), list(map(id, value[:: len(value) // _MOST_ENTRIES + 1]))
    if kind is np.ndarray:
        return id(value), value.flat[:: value.size // _MOST_ENTRIES + 1].tobytes()
    if is_tensor(value):
        # It counts the changes in place, unless it is lazy or was made for inference.
        with contextlib.suppress(RuntimeError, ValueError):
            return id(value), value._version
    return id(value), len(value) if kind in (dict, set) else None


def _parts(value: Any) -> Iterator[tuple[object, Any]]:
    """It runs no code of the object's own, such as `__getattr__`."""
    kind = type(value)
    if issubclass(kind, dict) and dict.__len__(value) <= _MOST_ENTRIES:
        yield from ((key, part) for key, part in list(dict.items(value)) if type(key) in (str, int))
    elif kind in (list, tuple) and len(value) <= _MOST_ENTRIES:
        yield from enumerate(value)
    elif kind is types.FunctionType:
        yield from _variables(value)
    elif kind is types.MethodType:
        yield from (("self", value.__self__), ("function", value.__func__))
    elif kind is functools.partial:
        yield from (("function", value.func), ("args", value.args), ("keywords", value.keywords))
    elif not issubclass(kind, type | types.ModuleType) and not str(kind.__module__).startswith("millrace."):
        try:
            yield from list(object.__getattribute__(value, "__dict__").items())
        except AttributeError:
            return
        yield from ((name, inspect.getattr_static(kind, name, None)) for name in _ENTRY_POINTS)


def _variables(function: types.FunctionType) -> Iterator[tuple[object, Any]]:
    """Another module's function is not followed, so that no library's own state is reached."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            yield name, None
    yield "defaults", function.__defaults__
    for name in _names(function.__code__):
        value = function.__globals__.get(name)
        if value is not None and (type(value) is not types.FunctionType or value.__globals__ is function.__globals__):
            yield name, value


def _names(code: types.CodeType) -> Iterator[str]:
    yield from dict.fromkeys(step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names(inner)
