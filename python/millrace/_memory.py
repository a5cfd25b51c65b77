"""The ring of shared segments that batches lie in, and the rules by which a segment is used again."""

import contextlib
import ctypes
import mmap
import os
import select
import sys
import tempfile
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from millrace._errors import EngineError

Bytes = NDArray[np.uint8]

Pin = Callable[[int, int], Callable[[], None]]
"""Pins so many bytes at an address, and returns the function that undoes it."""

# A user may keep so many segments, or at least the fewest, before batches are copied out of theirs.
_FEWEST_KEPT, _MOST_KEPT, _MOST_KEPT_BYTES = 4, 32, 1 << 30
_LARGE_BYTES = 16 << 20
_CLOSE_ON_EXEC = 1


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


class Descriptor:
    """A file that stays open until nothing refers to it, so that no late user finds another under its number."""

    def __init__(self, number: int) -> None:
        self.number = number
        _when_gone(self, os.close, number)


def nameless_file() -> int:
    """Returns memory that no other user can open, that /dev/shm does not limit, and that ends with its holders."""
    if sys.platform == "linux":
        # Some builds of Python, such as conda's, have no os.memfd_create.
        file: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"millrace", _CLOSE_ON_EXEC)
        if file < 0:
            raise OSError(ctypes.get_errno(), "shared memory cannot be made")
        return file
    with tempfile.TemporaryFile() as unnamed:
        return os.dup(unnamed.fileno())


class Ring:
    """Wraps the segments that the engine or a worker has written. Each goes back when its last view has gone.

    A forked process has views too, which the next batch would change under it. So a segment that is in use at a fork is
    given back only after that process has ended.
    """

    def __init__(self, file: int, on_free: Callable[[Sequence[int]], None]) -> None:
        """Takes over the shared memory. `on_free` is told the numbers of segments that may be written again."""
        self._file: Descriptor | None = Descriptor(file)
        self._on_free = on_free
        _RINGS.add(self)
        self._mappings: dict[tuple[int, bool], _Mapping] = {}
        self._kept: dict[int, Segment] = {}
        # For each fork: a pipe that ends with that process, and the segments that it has views of.
        self._forks: list[tuple[Descriptor, dict[int, Segment]]] = []
        self._unused: list[int] = []

    def duplicate(self) -> int:
        """Returns another descriptor of the memory, for a worker."""
        return os.dup(self._open_file().number)

    def _open_file(self) -> Descriptor:
        if (file := self._file) is None:
            raise EngineError("the loader was closed or forked during this pass")
        return file

    def wrap(self, segment: Segment, pin: Pin | None = None, spared: int = 0) -> Bytes:
        """Returns the used bytes of a segment, or a copy of them if the user keeps many.

        The latest `spared` segments are taken to be on their way to the user, and do not count.

        Pinned views have a mapping of their own. A copy to a GPU that the user starts from any other array therefore
        ends before it returns, and cannot be overtaken by the next batch.
        """
        mapping = self._mappings.get((segment.number, pin is not None)) or self._map(segment, pin)
        view = np.frombuffer(mapping, np.uint8, segment.used)
        kept = list(self._kept.values())[: -spared or None]
        if len(kept) >= _MOST_KEPT or (len(kept) >= _FEWEST_KEPT and sum(s.size for s in kept) > _MOST_KEPT_BYTES):
            view = view.copy()
            self._notify(segment.number)
            return view
        self._kept[segment.number] = segment
        # Every array that is made of this one has it as its base.
        _when_gone(view, self._free, segment.number)
        return view

    def _map(self, segment: Segment, pin: Pin | None) -> _Mapping:
        file = self._open_file()
        mapping = _Mapping(file.number, segment.size, offset=segment.offset)
        if pin:
            mapping.unpin = pin(np.frombuffer(mapping, np.uint8).ctypes.data, segment.size)
        self._mappings[segment.number, pin is not None] = mapping
        return mapping

    def _notify(self, *numbers: int) -> None:
        if self._file is not None:
            self._on_free(numbers)

    def _free(self, number: int) -> None:
        """This may run on any thread, and at any moment. The training thread leaves a small segment to another."""
        is_large = self._kept.pop(number).size >= _LARGE_BYTES
        if is_large and not self._forks:
            self._notify(number)
        else:
            self._unused.append(number)

    def give_back(self) -> None:
        """Tells the writer of the segments that have no views left."""
        for ended in [fork for fork in self._forks if _has_ended(fork[0])]:
            self._forks.remove(ended)
        unused = [self._unused.pop() for _ in range(len(self._unused))]
        forked = {number for _, segments in self._forks for number in segments}
        self._unused += forked.intersection(unused)
        if free := [number for number in unused if number not in forked]:
            self._notify(*free)

    def before_fork(self) -> Any:
        """Returns the end of a pipe, which the new process must keep and this one must drop."""
        if not self._kept or self._file is None:
            return None
        ours, theirs = map(Descriptor, os.pipe())
        self._forks.append((ours, dict(self._kept)))
        return theirs

    def leave(self) -> None:
        """Lets go of everything but the views that exist."""
        self._file = None
        self._mappings = {}

    def close(self) -> None:
        """Frees the memory that no view needs, which a single kept batch would hold. The writer must have ended."""
        opened = self._file
        self.leave()
        needed = [*self._kept.values(), *(segment for _, segments in self._forks for segment in segments.values())]
        if opened and needed and hasattr(mmap, "MADV_REMOVE"):
            with contextlib.suppress(OSError), mmap.mmap(opened.number, 0) as whole:
                start = 0
                for offset, used in [*sorted((segment.offset, segment.used) for segment in needed), (len(whole), 0)]:
                    if offset > start:
                        whole.madvise(mmap.MADV_REMOVE, start, offset - start)
                    start = max(start, offset + used + -used % mmap.PAGESIZE)


def _has_ended(pipe: Descriptor) -> bool:
    poll = select.poll()
    poll.register(pipe.number, select.POLLIN)
    return bool(poll.poll(0))


_RINGS: "weakref.WeakSet[Ring]" = weakref.WeakSet()
# The ends of pipes that tell a parent when this process has ended, or that are on their way to a child.
_FOR_PARENTS: list[Any] = []
_FOR_CHILD: list[Any] = []


def _before_fork() -> None:
    _FOR_CHILD.extend(ring.before_fork() for ring in list(_RINGS))


def _in_child() -> None:
    _FOR_PARENTS.extend(_FOR_CHILD)
    _FOR_CHILD.clear()
    for ring in _RINGS:
        ring.leave()


os.register_at_fork(before=_before_fork, after_in_parent=_FOR_CHILD.clear, after_in_child=_in_child)
