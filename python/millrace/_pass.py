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

# Waking a thread costs the training thread more than taking a batch does, so it wakes one only once in a stretch.
_STRETCH_BYTES, _MOST_GROUPS_IN_A_STRETCH = 16 << 20, 4

Placed = list[Any]
"""An array's dtype and shape, the number of its segment, and its offset there."""


class Shared(NamedTuple):
    """A batch as `BatchWriter` describes it."""

    fields: Sequence[Field]
    columns: Sequence[Any]
    segments: Sequence[Bytes]
    rows: int
    global_rows: int
    global_tokens: int | None
    places: Sequence[Segment]
    """Where its segments are in the ring."""

    copies: bool = False
    """Whether its arrays are to be copies, since nothing will keep the segments for them."""

    def array(self, placed: Placed) -> Array:
        dtype, shape, segment, offset = placed
        view: Array = np.ndarray(shape, dtype, self.segments[segment], offset)
        return view.copy() if self.copies else view


class Pass:
    """It is started by one thread, and another may iterate it.

    `on_fields` is told the columns' types, and the widths of their strings, whenever those change.
    """

    def __init__(self, channel: Channel, on_fields: Callable[[Sequence[Field], Sequence[int]], None]) -> None:
        self.channel = channel
        self.stages = [Stage("wait for the engine")]
        """Where Python's time has gone. Those that work on its batches add theirs."""

        self.ends_stretch = True
        """Whether the latest batch is the last of a stretch, which is a large batch or several groups of small ones."""

        self.ends_group = True
        """Whether the next batch needs another message."""

        self.world_size = 1
        self.on_stop: list[Callable[[], None]] = []
        self._on_fields = on_fields
        self._fields: list[Field] = []
        self._columns: Sequence[Any] = ()
        self._request = 0
        self._next: tuple[int, Mapping[str, Any]] = (0, {})
        self._start = Position(0)
        self._has_ended = False

    def start(self, position: Position, request: Mapping[str, Any], before: "Pass | None") -> None:
        """Also tells the engine of the pass that is likely to follow, which it begins as this one ends."""
        reserved, stride, self.world_size = None, 1, request["world_size"]
        if before is not None:
            before.stop()
            if before._next[1] == request:
                reserved = before._next[0]
            else:
                self.channel.forget(before._next[0])
            # A loader of held-out rows may be given the same epoch each time.
            stride = 0 if position == before._start == Position(position.epoch) else 1
        self._next = self.channel.reserve(), {**request, **Position(position.epoch + stride)._asdict()}
        following = {"id": self._next[0], **self._next[1]}
        self._start, self._request = position, self.channel.send("start", reserved, **request, next=following)

    def batches(self, pin: Pin | None = None, spared: int = 0) -> Iterator[tuple[Shared, Position]]:
        """Gives each batch with the position after it."""
        started, stretch = self._receive(), 0
        step = 0 if started.get("restarted") else self._start.step
        while (group := self._receive())["kind"] == "batches":
            self.channel.notify(-self._request)
            checkpoint = group["checkpoint"]
            size = max(_STRETCH_BYTES // _MOST_GROUPS_IN_A_STRETCH, sum(used for *_, used in group["segments"]))
            stretch = size if self.ends_stretch else stretch + size
            for index, batch in enumerate(self.batches_in(group, pin, spared), 1):
                step += 1
                self.ends_group = index == len(group["batches"])
                self.ends_stretch = self.ends_group and stretch >= _STRETCH_BYTES
                yield (
                    batch,
                    Position(self._start.epoch, step, checkpoint, index if checkpoint else step, started["files"]),
                )
            del batch  # Its segments may be used again while the next group is awaited.
        self._has_ended = True

    def _receive(self) -> Message:
        began = time.perf_counter()
        self.channel.ring.give_back()
        try:
            return self.channel.receive(self._request)
        finally:
            self.stages[0].seconds += time.perf_counter() - began

    def batches_in(self, group: Message, pin: Pin | None = None, spared: int = 0) -> Iterator[Shared]:
        places = [Segment(*each) for each in group.get("segments", ())]
        segments = [self.channel.ring.wrap(place, pin, spared) for place in places]
        for batch in group.get("batches", ()):
            if "fields" in batch:
                self._fields = list(map(Field.of, batch["fields"]))
                self._on_fields(self._fields, batch["widths"])
            self._columns = batch.get("columns", self._columns)
            yield Shared(
                self._fields,
                self._columns,
                segments,
                batch["rows"],
                batch["global_rows"],
                batch.get("global_tokens"),
                places,
            )

    def stop(self) -> None:
        """Ends the pass, unless it has ended. A thread that waits for a batch then gets none."""
        self.channel.forget(self._request)
        while self.on_stop:
            self.on_stop.pop()()
        if not self._has_ended and self.channel.is_open:
            self._has_ended = True
            self.channel.stop_pass()
