"""The worker processes of one loader. They last across epochs."""

import contextlib
import mmap
import os
import signal
import sys
import threading
import time
import warnings
import weakref
from collections import Counter, deque
from collections.abc import Sequence
from multiprocessing.connection import Connection, Pipe
from typing import Any

from millrace import _results, _worker
from millrace._channel import Channel
from millrace._errors import EngineError
from millrace._functions import Asked, Functions, Made
from millrace._memory import Pin, Ring, Segment, nameless_file
from millrace._pass import Shared

_POOLS: "weakref.WeakSet[Pool]" = weakref.WeakSet()

# A loop that waits for batches lets go of one as it gets the next. A short wait for that spares a new segment, and
# takes no longer than the system would to clear one.
_BYTES_FOR_A_SECONDS_WAIT, _PAUSE_SECONDS = 2e9, 0.0005


class Job:
    """A task as the main process sees it. It keeps its batches, so that the engine leaves their memory alone."""

    def __init__(self, batches: Sequence[Shared], pin: Pin | None) -> None:
        self.batches, self.pin = batches, pin
        self.results: list[Made] | None = None


class Worker:
    def __init__(self, process: int, connection: Connection, lifeline: int) -> None:
        self.process, self.connection, self.lifeline = process, connection, lifeline
        self.jobs: deque[Job] = deque()
        self.status: int | None = None

    def has_ended(self, waits: bool = False) -> bool:
        if self.status is None:
            try:
                ended, status = os.waitpid(self.process, 0 if waits else os.WNOHANG)
                self.status = os.waitstatus_to_exitcode(status) if ended else None
            except ChildProcessError:
                self.status = 0
        return self.status is not None

    def kill(self) -> None:
        if not self.has_ended():
            os.kill(self.process, signal.SIGKILL)

    def let_go(self) -> None:
        self.connection.close()
        os.close(self.lifeline)


def _end(workers: Sequence[Worker], ring: Ring) -> None:
    for worker in workers:
        worker.kill()
    for worker in workers:
        worker.has_ended(waits=True)
        worker.let_go()
        worker.jobs.clear()
    ring.close()


class Pool:
    """Workers are forks, so they have the user's lambdas, closures and data sets with no pickling and no copy."""

    def __init__(self, functions: Functions, count: int, channel: Channel) -> None:
        self.workers: list[Worker] = []
        self.channel = channel
        self.lock = threading.Condition()
        """Guards the workers' jobs, and is told when one has ended."""

        self.result_bytes: int | None = None
        """The shared memory that the latest task has filled."""

        self._generation = memoryview(mmap.mmap(-1, 8)).cast("q")
        results = nameless_file()
        os.ftruncate(results, count * _results.STRIPE)
        # The segments that there are, the numbers of those that are free, and the sizes that the latest task used.
        self._segments: dict[int, Segment] = {}
        self._free: list[int] = []
        self._sizes: list[int] = []
        # For each size of segment, the most that one task has used.
        self._most: Counter[int] = Counter()
        self._ring = Ring(os.dup(results), self._free.extend)
        self._ending = weakref.finalize(self, _end, self.workers, self._ring)
        _POOLS.add(self)
        channel.dependants.add(self)
        inputs = channel.ring.duplicate()
        try:
            for _ in range(count):
                self._fork(functions, inputs, results)
        except BaseException:
            self.close()
            raise
        finally:
            os.close(inputs)
            os.close(results)

    def _fork(self, functions: Functions, inputs: int, results: int) -> None:
        ours, theirs = Pipe()
        their_lifeline, lifeline = os.pipe()
        parent, offset = os.getpid(), len(self.workers) * _results.STRIPE
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        with warnings.catch_warnings():
            # A worker uses none of the locks that this process's threads may hold.
            warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
            warnings.filterwarnings("ignore", ".* JAX is multithreaded", RuntimeWarning)
            process = os.fork()
        if process == 0:
            ours.close()
            os.close(lifeline)
            _worker.run(
                functions, _worker.Files(theirs, their_lifeline, inputs, results, self._generation), offset, parent
            )
        theirs.close()
        os.close(their_lifeline)
        self.workers.append(Worker(process, ours, lifeline))

    @property
    def is_open(self) -> bool:
        return self._ending.alive

    def close(self) -> None:
        self._ending()

    def _leave_to_parent(self) -> None:
        if self._ending.detach():
            for worker in self.workers:
                worker.let_go()

    def cancel(self) -> None:
        """Makes the workers hurry through the tasks that they have."""
        self._generation[0] += 1

    def send(self, worker: Worker, job: Job, asked: Asked) -> None:
        """Sends a job that has been added to the worker's."""
        spare = self._spare()
        batches = [batch._replace(segments=()) for batch in job.batches]
        try:
            worker.connection.send(_worker.Task(self._generation[0], asked, batches, spare))
        except OSError:
            raise self.death(worker) from None

    def _spare(self) -> list[Segment]:
        """Takes free segments for results like the latest, and for any others that have come.

        A worker makes a segment whenever it is given none that fits, so with fewer they would grow without end.
        """
        self._ring.give_back()
        spare = list(filter(None, map(self._free_segment, self._sizes)))
        missing = self._most - Counter(segment.size for segment in spare)
        for segment in [self._segments[number] for number in self._free[::-1]] if missing else ():
            if missing[segment.size] > 0:
                missing[segment.size] -= 1
                self._free.remove(segment.number)
                spare.append(segment)
        return spare

    def _free_segment(self, size: int) -> Segment | None:
        """Takes the one that was freed last, so that those in use stay few."""
        deadline = time.monotonic() + size / _BYTES_FOR_A_SECONDS_WAIT
        while (number := next((n for n in self._free[::-1] if _results.fits(self._segments[n], size)), None)) is None:
            if deadline - time.monotonic() < _PAUSE_SECONDS:
                return None
            time.sleep(_PAUSE_SECONDS)
            self._ring.give_back()
        self._free.remove(number)
        return self._segments[number]

    def receive(self, worker: Worker) -> None:
        """Reads a reply that has come, and gives its results to the worker's oldest job."""
        try:
            packed: _results.Packed = worker.connection.recv()
        except (EOFError, OSError):
            raise self.death(worker) from None
        self._segments.update({segment.number: segment for segment in packed.segments})
        self._sizes = [segment.used for segment in packed.segments] or self._sizes
        self._most = self._most | Counter(segment.size for segment in packed.segments)
        self.result_bytes = sum(segment.used for segment in packed.segments)
        self._free.extend(segment.number for segment in packed.unused)
        job = worker.jobs[0]
        # An object that is not known could hide a pinned tensor, whose copy would then outlast it.
        pin = job.pin if packed.is_plain else None
        spared = 2 * len(self.workers) * len(packed.segments)
        results: Any = _results.unpacked(packed, [self._ring.wrap(segment, pin, spared) for segment in packed.segments])
        with self.lock:
            job.batches, job.results = (), results
            worker.jobs.popleft()
            self.lock.notify_all()

    def make(self, batch: Shared, asked: Asked) -> Made:
        """Waits for a single batch, from a pool that does nothing else."""
        worker, job = self.workers[0], Job([batch], None)
        worker.jobs.append(job)
        self.send(worker, job, asked)
        while job.results is None:
            self.receive(worker)
        return job.results[0]

    def death(self, worker: Worker) -> EngineError:
        if not self.is_open:
            return EngineError("the loader was closed or forked during this pass")
        self.close()
        hint = ", as when the system is out of memory" if worker.status == -signal.SIGKILL else ""
        return EngineError(
            f"a worker process has died, with status {worker.status}{hint}. "
            "With num_workers=0, functions run in this process"
        )


def _after_fork() -> None:
    for pool in _POOLS:
        pool._leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
