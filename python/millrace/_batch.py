"""The dict that a loader gives."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol


class Totals(Protocol):
    """Whatever knows the size of a global batch."""

    @property
    def global_rows(self) -> int: ...

    @property
    def global_tokens(self) -> int | None: ...


class Counted(NamedTuple):
    global_rows: int
    global_tokens: int | None


class _FirstKey(str):
    """Carries a batch's attributes through the trainers, which make a new dict of a batch's type from its items."""

    global_rows: int
    global_tokens: int | None
    lengths: Mapping[str, Any]


class Batch(dict[str, Any]):
    """This rank's rows of one global batch: an array for each column."""

    global_rows: int = 0
    """The number of rows that all ranks together have in this step.

    On several ranks, it also counts those that `skip_errors` has left out, since no rank sees another's.
    """

    global_tokens: int | None = None
    """The number of tokens that count on all ranks together, in a batch of `pack`, `Tokens` or `chat`.

    Those are the `labels` that are not -100 or, where there are no labels, the tokens that are not padding.
    """

    lengths: Mapping[str, Any] = {}
    """For each column that was padded, the length of each row before that."""

    def __init__(self, *items: Any, **named: Any) -> None:
        super().__init__(*items, **named)
        if isinstance(first := next(iter(self), None), _FirstKey):
            self.global_rows, self.global_tokens, self.lengths = first.global_rows, first.global_tokens, first.lengths

    @classmethod
    def _of(cls, columns: Mapping[str, Any], whole: Totals, lengths: Mapping[str, Any]) -> "Batch":
        first = _FirstKey(next(iter(columns), ""))
        first.global_rows, first.global_tokens, first.lengths = whole.global_rows, whole.global_tokens, lengths
        # A dict keeps the key that it got first.
        return cls({first: None, **columns} if columns else {})

    def _map(self, change: Callable[[str, Any], Any]) -> "Batch":
        columns = {name: change(name, value) for name, value in self.items()}
        return self._of(columns, self, {name: change(name, value) for name, value in self.lengths.items()})

    def _map_tensors(self, change: Callable[[Any], Any]) -> "Batch":
        def changed(name: str, value: Any) -> Any:
            if isinstance(value, list):
                return [changed(name, row) for row in value]
            return change(value) if hasattr(value, "to") else value

        return self._map(changed)

    def to(self, device: Any, non_blocking: bool = False) -> "Batch":
        """Returns the batch with its tensors, and its `lengths`, on a device. Lightning and Accelerate call this."""
        return self._map_tensors(lambda tensor: tensor.to(device, non_blocking=non_blocking))
