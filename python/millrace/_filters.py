"""Describes `filters` to the engine."""

import datetime
import decimal
import json
import numbers
import uuid
from collections.abc import Collection, Sequence
from typing import Any

_USAGE = 'filters is a list of conditions such as ("year", ">=", 2024), or a list of such lists, any of which may hold'


def described(filters: Sequence[Any] | None) -> list[dict[str, Any]]:
    """Returns the alternatives, each with all its conditions."""
    if filters is None:
        return []
    if not isinstance(filters, list | tuple):
        raise TypeError(_USAGE)
    if not filters:
        return []
    alternatives = [[filters]] if _is_condition(filters) else [filters] if _is_condition(filters[0]) else filters
    if not all(isinstance(each, list | tuple) and each and all(map(_is_condition, each)) for each in alternatives):
        raise ValueError(_USAGE)
    return [{"all": [_condition(*condition) for condition in each]} for each in alternatives]


def _is_condition(given: object) -> bool:
    return isinstance(given, list | tuple) and len(given) == 3 and all(isinstance(part, str) for part in given[:2])


def _condition(column: str, operator: str, value: Any) -> dict[str, Any]:
    value = _plain(value)
    is_many = isinstance(value, Collection) and not isinstance(value, str | bytes)
    if is_many != (operator in ("in", "not in")):
        raise ValueError(f"in the filter on {column!r}, 'in' and 'not in' take a list, and other operators one value")
    if value is None:
        raise ValueError(f"a null passes no comparison; write ({column!r}, 'in', [None]), or 'not in'")
    values = list(map(_plain, value)) if is_many else [value]
    # A set has another order in each process.
    literals = sorted((_literal(each) for each in values if each is not None), key=json.dumps)
    return {"column": column, "operator": operator, "values": literals, "null": len(literals) < len(values)}


def _plain(value: Any) -> Any:
    """NumPy gives a time in nanoseconds as a plain number."""
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        value = value.astype(str)
    return value.tolist() if hasattr(value, "tolist") else value


def _literal(value: Any) -> dict[str, str]:
    """The engine reads a text in the type of its column."""
    match value:
        case bool():
            return {"type": "bool", "text": json.dumps(value)}
        case numbers.Integral() | decimal.Decimal():
            return {"type": "number", "text": str(value)}
        case float():
            return {"type": "float", "text": json.dumps(value)}
        case bytes():
            return {"type": "bytes", "text": value.hex()}
        case datetime.date() | datetime.time():
            return {"type": "text", "text": value.isoformat()}
        case datetime.timedelta():
            return {"type": "text", "text": f"PT{value.total_seconds():f}S"}
        case str() | uuid.UUID():
            return {"type": "text", "text": str(value)}
    raise TypeError(f"a filter cannot compare a column with a {type(value).__name__}")
