"""Reads the items of a user's data set."""

from collections.abc import Callable, Mapping
from typing import Any


def one(source: Any, index: int) -> Any:
    try:
        return source[index]
    except NotImplementedError:
        if not hasattr(source, "__getitems__"):
            raise
    (item,) = source.__getitems__([index])
    return item


def together(source: Any, indices: Mapping[int, int], random_state: Callable[[], Any]) -> dict[int, Any] | None:
    """Takes indices by their rows, and returns the items that `__getitems__` gives. Any others must be read singly.

    It returns None if that draws random numbers, which would give a row other ones on another number of ranks.
    """
    if not indices or not callable(getattr(source, "__getitems__", None)):
        return {}
    before = random_state()
    try:
        items = source.__getitems__(list(indices.values()))
    except Exception:
        # It does not say for which row it has failed.
        sound = {row: index for row, index in indices.items() if _is_sound(source, index)}
        return together(source, sound, random_state) if len(sound) < len(indices) else {}
    if random_state() != before:
        return None
    has_all = (isinstance(items, list) or hasattr(items, "shape")) and len(items) == len(indices)
    return {row: items[place] for place, row in enumerate(indices)} if has_all and not hasattr(items, "keys") else {}


def _is_sound(source: Any, index: int) -> bool:
    try:
        one(source, index)
    except Exception:
        return False
    return True
