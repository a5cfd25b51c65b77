"""Raises or skips the failures of a user's functions, in the order of their rows."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from millrace._errors import DataError
from millrace._functions import STACKING, Failure

_LOG = logging.getLogger("millrace")


class WorkerTraceback(Exception):
    """The traceback that an exception had in a worker."""


def _describe(failure: Failure) -> str:
    place = f"the batch that begins with {failure.origin}" if failure.is_of_batch else failure.origin
    return f"{place}: in {failure.stage}: {failure.kind[1]}: {failure.message}"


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
            both.args, both.__dict__ = error.args, error.__dict__
            error = both
        except TypeError:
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
