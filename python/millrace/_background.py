"""Runs a part of a pass on a thread of its own, so that the training thread does not pay for it."""

import atexit
import os
import queue
import threading
from collections.abc import Callable
from typing import Any

from millrace._delivery import Steps

_END = object()
_RUNNING: set[Callable[[], None]] = set()


def in_background(steps: Steps, stop: Callable[[], None], ahead: int) -> Steps:
    """Keeps so many steps ready or in the making. A failure is raised in its batch's place.

    `stop` must make `steps` end soon, even if it waits.
    """
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room: queue.SimpleQueue[bool] = queue.SimpleQueue()
    stopped = threading.Event()

    def work() -> None:
        try:
            while room.get() and not stopped.is_set():
                ready.put(next(steps))
        except StopIteration:
            ready.put(_END)
        except BaseException as failure:
            ready.put(failure)
        finally:
            steps.close()

    def end() -> None:
        if end in _RUNNING:
            _RUNNING.discard(end)
            stopped.set()
            room.put(False)
            stop()
            if thread is not threading.current_thread():
                thread.join()

    def take() -> Any:
        step = ready.get()
        if isinstance(step, BaseException):
            raise step
        room.put(True)
        return step

    for _ in range(ahead):
        room.put(True)
    thread = threading.Thread(target=work, name="millrace-ahead", daemon=True)
    _RUNNING.add(end)
    thread.start()
    try:
        while (step := take()) is not _END:
            yield step
    finally:
        end()


@atexit.register
def _end_all() -> None:
    """Python cannot end a thread that is inside PyTorch without aborting."""
    for end in list(_RUNNING):
        end()


os.register_at_fork(after_in_child=_RUNNING.clear)
