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
    if torch and isinstance(source, list | tuple) and isinstance(source[0], torch.Dataset):
        raise TypeError("a list is of paths, or of items. Join data sets with ConcatDataset, or weigh them in a dict")
    is_stream = torch is not None and isinstance(source, torch.IterableDataset)
    if is_stream or not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        raise TypeError(
            f"a source is a path, a list of paths, or has __len__ and __getitem__, unlike a {type(source).__name__}"
        )
    return None


def _with_suffix(path: str) -> str:
    """Megatron names a data set by what its two files' names begin with."""
    return f"{path}.bin" if not os.path.exists(path) and os.path.isfile(f"{path}.idx") else path


def _knots(weight: Any) -> list[float]:
    """Returns a weight as the engine takes it: each step of its schedule, followed by its value."""
    pairs = [(0, weight)] if isinstance(weight, numbers.Real) else weight
    if not isinstance(pairs, list | tuple) or not all(isinstance(pair, list | tuple) for pair in pairs):
        raise ValueError("a dict gives each source's weight in a mix. To read one of its values, pass that one")
    if not pairs or not all(len(pair) == 2 and pair[0] == int(pair[0]) and 0 <= pair[1] < math.inf for pair in pairs):
        raise ValueError(f"a weight is a number, not negative, or a list of (step, number), unlike {weight}")
    return [float(number) for pair in pairs for number in pair]


def described(source: Any) -> tuple[list[dict[str, Any]], list[Any]]:
    """Returns the sources as the engine takes them, and the data sets among them, which are all or none."""
    given = list(source) if isinstance(source, Mapping) else [source]
    weights = list(map(_knots, source.values())) if isinstance(source, Mapping) else [_knots(1)]
    if given and not any(any(weight[1::2]) for weight in weights):
        raise ValueError("the weights must be numbers, none negative and not all 0")
    paths = list(map(_paths_in, given))
    if not given or [] in paths or [""] in paths:
        raise ValueError("there is no path to read")
    if None in paths and any(paths):
        raise ValueError("a mix is of paths or of data sets, and cannot have both")
    if None not in paths:
        files = [[_with_suffix(absolute(path)) for path in own or ()] for own in paths]
        names = [", ".join(own or ()) for own in paths]
        return [{"paths": p, "weight": w, "name": n} for p, w, n in zip(files, weights, names, strict=True)], []
    if not all(map(len, given)):
        raise ValueError("a data set has no items")
    return [
        {"paths": [], "length": len(each), "weight": weight, "name": str(number)}
        for number, (each, weight) in enumerate(zip(given, weights, strict=True))
    ], given
