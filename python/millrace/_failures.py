"""Carries, raises or skips the failures of a user's functions, in the order of their rows."""

import logging
import sys
import traceback
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from millrace._errors import DataError
from millrace._rows import Origin

STACKING = "stacking"
"""The stage whose failures are of the program, and never of one row's data, so that they are not skipped."""

_LOG = logging.getLogger("millrace")
# Python's own exceptions keep these outside their `__dict__`.
_BUILT_IN = ("errno", "strerror", "filename", "filename2", "name", "path")


class Failure(NamedTuple):
    """An exception of a user's function, in a form that can go to another process."""

    stage: str
    origin: Origin | None
    is_of_batch: bool
    kind: tuple[str, str]
    """The module and the name of its class."""

    message: str
    attributes: Mapping[str, Any]
    """Those that are numbers or text."""

    traceback: str
    exception: BaseException | None = None

    @classmethod
    def of(cls, exception: BaseException, stage: str, origin: Origin | None, is_of_batch: bool) -> "Failure":
        kind = type(exception).__module__, type(exception).__qualname__
        named = {name: getattr(exception, name, None) for name in _BUILT_IN} | vars(exception)
        plain = {name: value for name, value in named.items() if type(value) in (bool, int, float, str)}
        lines = "".join(traceback.format_exception(exception))
        return cls(stage, origin, is_of_batch, kind, str(exception), plain, lines, exception)


class WorkerTraceback(Exception):
    """The traceback that an exception had in a worker."""


def _describe(failure: Failure) -> str:
    place = f"the batch that begins with {failure.origin}" if failure.is_of_batch else failure.origin
    return f"{place if failure.origin else 'a batch'}: in {failure.stage}: {failure.kind[1]}: {failure.message}"


def _error(failure: Failure, more: str = "") -> DataError:
    """It is also of the exception's own class, where Python allows, so that either `except` clause catches it."""
    arguments = _describe(failure) + more, *(failure.origin or ())
    own = getattr(sys.modules.get(failure.kind[0]), failure.kind[1], None)
    error = DataError(*arguments)
    if isinstance(own, type) and issubclass(own, Exception) and not issubclass(own, StopIteration | DataError):
        try:
            plain = {
                "__str__": Exception.__str__,
                "__reduce__": lambda _: (DataError, arguments),
                "__module__": "millrace",
            }
            kind = type(f"DataError({own.__name__})", (DataError, own), plain)
            both: Any = Exception.__new__(kind) if not issubclass(own, OSError) else own.__new__(kind)
            # A SyntaxError is printed by its msg.
            message = {"msg": arguments[0]} if issubclass(own, SyntaxError) else {}
            for name, value in {**failure.attributes, **message, **vars(error), "args": error.args}.items():
                setattr(both, name, value)
            error = both
        except (TypeError, AttributeError):
            pass
    error.__cause__ = failure.exception or WorkerTraceback("\n" + failure.traceback)
    return error


class Skipping:
    """Counts the failures of one pass."""

    def __init__(self, most: int) -> None:
        self._most, self._count = most, 0

    def check(self, failures: Iterable[Failure]) -> None:
        for failure in failures:
            self._count += 1
            if not self._most or failure.stage == STACKING:
                raise _error(failure)
            if self._count > self._most:
                raise _error(failure, f"; that is more than the {self._most} errors that may be skipped")
            _LOG.warning("skipped %s", _describe(failure))
