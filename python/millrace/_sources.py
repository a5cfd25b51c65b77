"""Reads what `load` is given as its source: paths, or data sets of the user's own."""

import math
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any

PathName = str | os.PathLike[str]


def absolute(path: PathName) -> str:
    """A later child process may start in another folder."""
    text = os.path.expanduser(path)
    return text if "://" in text or not text else os.path.join(os.getcwd(), text)


def _paths_in(source: Any) -> list[str] | None:
    """Returns None for a data set."""
    if isinstance(source, str | os.PathLike):
        return [os.fspath(source)]
    if isinstance(source, list | tuple | set | frozenset) and all(
        isinstance(item, str | os.PathLike) for item in source
    ):
        return list(map(os.fspath, source))
    torch = sys.modules.get("torch.utils.data")
    is_stream = torch is not None and isinstance(source, torch.IterableDataset)
    if is_stream or not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        raise TypeError(
            f"a source is a path, a list of paths, or has __len__ and __getitem__, unlike a {type(source).__name__}"
        )
    return None


def _weighted(source: Any) -> list[tuple[Any, float]]:
    if not isinstance(source, Mapping):
        return [(source, 1.0)]
    if not all(isinstance(weight, numbers.Real) for weight in source.values()):
        raise ValueError(
            f"a dict gives each source's weight in a mix. To read one of {list(source)[:8]}, pass that one"
        )
    weights = list(map(float, source.values()))
    if source and (not all(0 <= weight < math.inf for weight in weights) or not any(weights)):
        raise ValueError(f"the weights must be numbers, none negative and not all 0, but are {weights}")
    return [(each, weight) for each, weight in zip(source, weights, strict=True) if weight]


def described(source: Any) -> tuple[list[dict[str, Any]], list[Any]]:
    """Returns the sources as the engine takes them, and the data sets among them, which are all or none."""
    weighted = _weighted(source)
    paths = [_paths_in(each) for each, _ in weighted]
    if not weighted or [] in paths or [""] in paths:
        raise ValueError("there is no path to read")
    if None not in paths:
        return [
            {"paths": list(map(absolute, own or ())), "weight": weight}
            for own, (_, weight) in zip(paths, weighted, strict=True)
        ], []
    if any(paths):
        raise ValueError("a mix is of paths or of data sets, and cannot have both")
    if not all(len(each) for each, _ in weighted):
        raise ValueError("a data set has no items")
    return [{"paths": [], "length": len(each), "weight": weight} for each, weight in weighted], [
        each for each, _ in weighted
    ]
