"""The exceptions of the package."""


class DataError(Exception):
    """The data is damaged, cannot be reached, or does not fit what was asked for.

    `file`, `record` (from 0) and `line` (from 1) say where, and are None where that is not known.
    """

    def __init__(self, message: str, file: str | None = None, record: int | None = None, line: int | None = None):
        super().__init__(message)
        self.file, self.record, self.line = file, record, line


class EngineError(RuntimeError):
    """The child process has died, or has failed for a reason other than the data."""
