"""The child JVM, with the pipes that lead to it."""

import contextlib
import functools
import json
import logging
import os
import struct
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

from millrace import _java
from millrace._errors import DataError, EngineError
from millrace._memory import Descriptor, Ring, nameless_file

Message = dict[str, Any]

_LOG = logging.getLogger("millrace")
_OPEN: "weakref.WeakSet[Channel]" = weakref.WeakSet()

# In a group of its own, the JVM gets no Ctrl-C, which is for Python to handle. Linux may weigh priorities only within
# a session, so it stays in this one where Python can see to that.
_APART: dict[str, Any] = {"process_group": 0} if sys.version_info >= (3, 11) else {"start_new_session": True}


def _end(process: "subprocess.Popen[bytes]", pipes: Sequence[Any], notices: list[Descriptor], ring: Ring) -> None:
    process.kill()
    process.wait()
    for pipe in pipes:
        pipe.close()
    notices.clear()
    ring.close()


def _notify(pipes: Sequence[Descriptor], notices: Sequence[int]) -> None:
    for pipe in list(pipes):
        with contextlib.suppress(BrokenPipeError):
            os.write(pipe.number, struct.pack(f">{len(notices)}q", *notices))


class Channel:
    """The JVM ends when its standard input does, so it never outlives this process.

    Several threads may wait for replies. One of them reads the pipe, for all.
    """

    def __init__(self, options: Sequence[str], class_path: Sequence[str], reads_files: bool) -> None:
        command = _java.command("dev.millrace.python.Server", options, class_path, reads_files)
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        their_notices, notices = os.pipe()
        memory = nameless_file()
        self._notices = [Descriptor(notices)]
        self.ring = Ring(memory, functools.partial(_notify, self._notices))
        self.dependants: weakref.WeakSet[Any] = weakref.WeakSet()
        """What is closed with it."""

        self._requests, self._replies = os.fdopen(requests, "wb", 0), os.fdopen(replies, "rb", 0)
        passed = [their_replies, their_notices, memory]
        try:
            command += [f"/dev/fd/{file}" for file in passed]
            self._process = _java.below_trainer(
                lambda: subprocess.Popen(command, stdin=their_requests, stdout=2, pass_fds=passed, **_APART)
            )
        finally:
            for file in (their_requests, their_replies, their_notices):
                os.close(file)
        self._ending = weakref.finalize(
            self, _end, self._process, [self._requests, self._replies], self._notices, self.ring
        )
        self._unread = bytearray()
        self._sending = threading.RLock()
        self._arrival = threading.Condition()
        self._is_being_read = False
        # The replies to each request that somebody still waits for.
        self._waiting: dict[int, deque[Message]] = {}
        self._logged: set[str] = set()
        self._last_id = 0
        _OPEN.add(self)

    @property
    def is_open(self) -> bool:
        return self._ending.alive

    def close(self) -> None:
        for dependant in list(self.dependants):
            dependant.close()
        self._ending()

    def notify(self, *notices: int) -> None:
        """Sends numbers of free segments, or the negative number of a request whose next group has been taken."""
        _notify(self._notices, notices)

    def _leave_to_parent(self) -> None:
        """A forked child must not keep the JVM's input open, nor end the JVM."""
        if self._ending.detach():
            self._requests.close()
            self._replies.close()
            self._notices.clear()
            self._process.returncode = 0

    def reserve(self) -> int:
        """Returns the number of a request that is not sent yet, and keeps the replies that come for it."""
        with self._sending:
            self._last_id += 1
            self._waiting[self._last_id] = deque()
            return self._last_id

    def send(self, kind: str, reserved: int | None = None, **fields: Any) -> int:
        """Sends a request, and returns the number that its replies will have."""
        self._require_open()
        with self._sending:
            request = reserved or self.reserve()
            line = json.dumps({"kind": kind, "id": request, **fields}, allow_nan=False).encode() + b"\n"
            try:
                while line:
                    line = line[self._requests.write(line) :]
            except BrokenPipeError:
                raise self._death() from None
        return request

    def receive(self, request: int) -> Message:
        """Waits for the next reply to a request, and raises it if it is an error. A forgotten request has ended."""
        self._require_open()
        with self._arrival:
            while (replies := self._waiting.get(request)) is not None and not replies:
                if self._is_being_read:
                    self._arrival.wait()
                else:
                    self._read_for_all()
            reply: Message = replies.popleft() if replies else {"kind": "end"}
        if reply["kind"] != "error":
            return reply
        if reply["type"] == "data":
            raise DataError(reply["message"], reply.get("file"), reply.get("record"), reply.get("line"))
        raise (ValueError if reply["type"] == "value" else EngineError)(reply["message"])

    def ask(self, kind: str, **fields: Any) -> Message:
        request = self.send(kind, **fields)
        try:
            return self.receive(request)
        finally:
            self.forget(request)

    def stop_pass(self) -> None:
        """Lets the JVM free a pass that was left early. If it has died, the next pass starts another."""
        with contextlib.suppress(EngineError):
            self.forget(self.send("stop"))

    def forget(self, request: int) -> None:
        """Drops the replies to a request, and those that are still to come."""
        if self.is_open:
            with self._arrival:
                for reply in self._waiting.pop(request, ()):
                    self._drop(reply)
                self._arrival.notify_all()

    def _drop(self, reply: Message) -> None:
        for number, *_ in reply.get("segments", ()):
            self.notify(number)

    def _read_for_all(self) -> None:
        self._is_being_read = True
        self._arrival.release()
        try:
            message = self._read()
        finally:
            self._arrival.acquire()
            self._is_being_read = False
            self._arrival.notify_all()
        if message["kind"] == "log":
            if message["message"] not in self._logged:
                self._logged.add(message["message"])
                _LOG.warning("%s", message["message"])
        elif message["to"] in self._waiting:
            self._waiting[message["to"]].append(message)
        else:
            self._drop(message)

    def _read(self) -> Message:
        self._require_open()
        try:
            while (end := self._unread.find(b"\n")) < 0:
                chunk = self._replies.read(1 << 16)
                if not chunk:
                    raise self._death()
                self._unread += chunk
            message: Message = json.loads(self._unread[:end])
            del self._unread[: end + 1]
        except BaseException:
            self.close()  # Ctrl-C may have come between two steps, and lost some bytes.
            raise
        return message

    def _require_open(self) -> None:
        if not self.is_open:
            raise EngineError("the loader was closed or forked during this pass")

    def _death(self) -> EngineError:
        self.close()
        return EngineError(f"Millrace's child process has died, with status {self._process.returncode}")


def _after_fork() -> None:
    for channel in _OPEN:
        channel._leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
