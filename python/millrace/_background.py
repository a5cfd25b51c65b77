"""Runs a part of a pass on a thread of its own, so that the training thread does not pay for it."""

import atexit
import os
import queue
import threading
from collections.abc import Callable
from typing import Any

from millrace._delivery import Steps
from millrace._pass import Pass

# One stretch is ready while the next is made.
_STRETCHES_AHEAD = 2
_END = object()
_RUNNING: dict[threading.Event, Callable[[], None]] = {}


def in_background(steps: Steps, served: Pass, singly: bool = False) -> Steps:
    """Makes a pass's steps ahead of time, in stretches or else singly. A failure is raised in its batch's place."""
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room: queue.SimpleQueue[bool] = queue.SimpleQueue()
    stopped = threading.Event()

    def work() -> None:
        try:
            while room.get() and not stopped.is_set():
                ends_stretch = False
                while not ends_stretch:
                    ready.put((next(steps), ends_stretch := singly or served.ends_stretch))
        except StopIteration:
            ready.put((_END, False))
        except BaseException as failure:
            ready.put((failure, False))
        finally:
            steps.close()

    def end() -> None:
        # It must not name itself, since such a cycle would keep the engine of a dropped loader alive.
        if _RUNNING.pop(stopped, None):
            stopped.set()
            room.put(False)
            served.stop()
            if thread is not threading.current_thread():
                thread.join()

    for _ in range(_STRETCHES_AHEAD):
        room.put(True)
    thread = threading.Thread(target=work, name="millrace-ahead", daemon=True)
    _RUNNING[stopped] = end
    thread.start()
    try:
        while True:
            step, ends_stretch = ready.get()
            if step is _END:
                return
            if isinstance(step, BaseException):
                raise step
            if ends_stretch:
                room.put(True)
            yield step
    finally:
        end()


@atexit.register
def _end_all() -> None:
    """Python cannot end a thread that is inside PyTorch without aborting."""
    for end in list(_RUNNING.values()):
        end()


os.register_at_fork(after_in_child=_RUNNING.clear)
