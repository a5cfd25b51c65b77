"""One pass of the engine, as batches that lie in shared memory."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from millrace._buffers import Array
from millrace._channel import Channel, Message
from millrace._memory import Bytes, Pin, Segment
from millrace._schema import Field
from millrace._state import Position
from millrace._statistics import Stage

Placed = list[Any]
"""An array's dtype and shape, the number of its segment, and its offset there."""


class Shared(NamedTuple):
    """A batch as `BatchWriter` describes it."""

    fields: Sequence[Field]
    columns: Sequence[Any]
    segments: Sequence[Bytes]
    rows: int
    global_rows: int

    def array(self, placed: Placed) -> Array:
        dtype, shape, segment, offset = placed
        return np.ndarray(shape, dtype, self.segments[segment], offset)


class Pass:
    """It is started by one thread, and another may iterate it.

    `on_fields` is told the columns' types, and the widths of their strings, whenever those change.
    """

    def __init__(self, channel: Channel, on_fields: Callable[[Sequence[Field], Sequence[int]], None]) -> None:
        self.channel = channel
        self.stages = [Stage("wait for the engine")]
        """Where Python's time has gone. Those that work on its batches add theirs."""

        self._on_fields = on_fields
        self._fields: list[Field] = []
        self._request = 0
        self._start = Position(0)
        self._has_ended = False

    def start(self, position: Position, request: Mapping[str, Any]) -> None:
        self._start, self._request = position, self.channel.send("start", **request)

    def batches(self, pin: Pin | None = None) -> Iterator[tuple[Shared, Position]]:
        """Gives each batch with the position after it."""
        started = self._receive()
        step = 0 if started.get("restarted") else self._start.step
        while (group := self._receive())["kind"] == "batches":
            self.channel.ring.notify(-self._request)
            checkpoint = group["checkpoint"]
            for index, batch in enumerate(self.batches_in(group, pin), 1):
                step += 1
                yield (
                    batch,
                    Position(self._start.epoch, step, checkpoint, index if checkpoint else step, started["files"]),
                )
            del batch  # Its segments may be used again while the next group is awaited.
        self._has_ended = True

    def _receive(self) -> Message:
        began = time.perf_counter()
        try:
            return self.channel.receive(self._request)
        finally:
            self.stages[0].seconds += time.perf_counter() - began

    def batches_in(self, group: Message, pin: Pin | None = None) -> Iterator[Shared]:
        segments = [self.channel.ring.wrap(Segment(*each), pin) for each in group.get("segments", ())]
        for batch in group.get("batches", ()):
            if "fields" in batch:
                self._fields = list(map(Field.of, batch["fields"]))
                self._on_fields(self._fields, batch["widths"])
            yield Shared(self._fields, batch["columns"], segments, batch["rows"], batch["global_rows"])

    def stop(self) -> None:
        """Ends the pass, unless it has ended. A thread that waits for a batch then gets none."""
        self.channel.forget(self._request)
        if not self._has_ended and self.channel.is_open:
            self._has_ended = True
            self.channel.stop_pass()
