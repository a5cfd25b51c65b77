"""The ring of shared segments that batches lie in, and the rules by which a segment is used again."""

import contextlib
import mmap
import os
import select
import struct
import tempfile
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

Pin = Callable[[int, int], Callable[[], None]]
"""Pins so many bytes at an address, and returns the function that undoes it."""

# A user may keep so many segments, or at least the fewest, before batches are copied out of theirs.
_FEWEST_KEPT, _MOST_KEPT, _MOST_KEPT_BYTES = 4, 32, 1 << 30
_LARGE_BYTES = 16 << 20


class Segment(NamedTuple):
    number: int
    offset: int
    size: int
    used: int


class _Mapping(mmap.mmap):
    """One segment in this process. It lives as long as any array in it."""

    unpin: Callable[[], None] | None = None

    def __del__(self) -> None:
        if self.unpin:
            self.unpin()


def _when_gone(watched: object, function: Callable[[int], None], number: int) -> None:
    """It is not called as Python ends, when a view may still be in use."""
    finalizer: Any = weakref.finalize(watched, function, number)
    finalizer.atexit = False


class _Descriptor:
    """A file that stays open until nothing refers to it, so that no late user finds another under its number."""

    def __init__(self, number: int) -> None:
        self.number = number
        _when_gone(self, os.close, number)


def nameless_file() -> int:
    """Returns memory that no other user can open, that /dev/shm does not limit, and that ends with its holders."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("millrace")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


class Ring:
    """Wraps the engine's segments with no copy, and gives each back when the last view of it has gone.

    A forked process has views too, which the engine would change under it. So a segment that is in use at a fork is
    given back only after that process has ended.
    """

    def __init__(self, file: int, notices: int) -> None:
        """Takes over the shared memory, and the pipe on which the engine hears of free segments."""
        self._open: tuple[_Descriptor, _Descriptor] | None = (_Descriptor(file), _Descriptor(notices))
        self._mappings: dict[tuple[int, bool], _Mapping] = {}
        self._kept: dict[int, Segment] = {}
        # For each fork: a pipe that ends with that process, and the segments that it has views of.
        self._forks: list[tuple[_Descriptor, dict[int, Segment]]] = []
        self._unused: list[int] = []

    def wrap(self, segment: Segment, pin: Pin | None = None) -> Bytes:
        """Returns the used bytes of a segment, or a copy of them if the user keeps many.

        Pinned views have a mapping of their own. A copy to a GPU that the user starts from any other array therefore
        ends before it returns, and cannot be overtaken by the next batch.
        """
        mapping = self._mappings.get((segment.number, pin is not None)) or self._map(segment, pin)
        view = np.frombuffer(mapping, np.uint8, segment.used)
        kept = list(self._kept.values())
        if len(kept) >= _MOST_KEPT or (len(kept) >= _FEWEST_KEPT and sum(s.size for s in kept) > _MOST_KEPT_BYTES):
            view = view.copy()
            self.notify(segment.number)
            return view
        self._kept[segment.number] = segment
        # Every array that is made of this one has it as its base.
        _when_gone(view, self._free, segment.number)
        return view

    def _map(self, segment: Segment, pin: Pin | None) -> _Mapping:
        opened = self._open
        if opened is None:
            raise ValueError("the loader was closed during this pass")
        mapping = _Mapping(opened[0].number, segment.size, offset=segment.offset)
        if pin:
            mapping.unpin = pin(np.frombuffer(mapping, np.uint8).ctypes.data, segment.size)
        self._mappings[segment.number, pin is not None] = mapping
        return mapping

    def notify(self, *notices: int) -> None:
        """Sends numbers of free segments, or the negative number of a request whose next group has been taken."""
        if opened := self._open:
            with contextlib.suppress(BrokenPipeError):
                os.write(opened[1].number, struct.pack(f">{len(notices)}q", *notices))

    def _free(self, number: int) -> None:
        """This may run on any thread, and at any moment. The training thread leaves a small segment to another."""
        is_large = self._kept.pop(number).size >= _LARGE_BYTES
        if is_large and not self._forks:
            self.notify(number)
        else:
            self._unused.append(number)

    def give_back(self) -> None:
        """Tells the engine of the segments that have no views left."""
        for ended in [fork for fork in self._forks if _has_ended(fork[0])]:
            self._forks.remove(ended)
        unused = [self._unused.pop() for _ in range(len(self._unused))]
        forked = {number for _, segments in self._forks for number in segments}
        self._unused += forked.intersection(unused)
        if free := [number for number in unused if number not in forked]:
            self.notify(*free)

    def before_fork(self) -> Any:
        """Returns the end of a pipe, which the new process must keep and this one must drop."""
        if not self._kept:
            return None
        ours, theirs = map(_Descriptor, os.pipe())
        self._forks.append((ours, dict(self._kept)))
        return theirs

    def leave(self) -> None:
        """Lets go of everything but the views that exist."""
        self._open = None
        self._mappings = {}

    def close(self) -> None:
        """Frees the memory that no view needs, which a single kept batch would hold. The engine must have ended."""
        opened = self._open
        self.leave()
        needed = [*self._kept.values(), *(segment for _, segments in self._forks for segment in segments.values())]
        if opened and needed and hasattr(mmap, "MADV_REMOVE"):
            with contextlib.suppress(OSError), mmap.mmap(opened[0].number, 0) as whole:
                start = 0
                for offset, size in [*sorted((segment.offset, segment.size) for segment in needed), (len(whole), 0)]:
                    if offset > start:
                        whole.madvise(mmap.MADV_REMOVE, start, offset - start)
                    start = offset + size


def _has_ended(pipe: _Descriptor) -> bool:
    poll = select.poll()
    poll.register(pipe.number, select.POLLIN)
    return bool(poll.poll(0))
