"""Deals one pass's batches to the workers, and gives their results in order."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import Any

from millrace._batch import Counted
from millrace._functions import Asked, Made
from millrace._memory import Pin
from millrace._pass import Pass, Shared
from millrace._pool import Job, Pool, Worker
from millrace._state import Position

# A task is of so many batches that it takes about this long, since sending one costs about 0.2 ms.
_TASK_SECONDS = 0.01
_MOST_IN_A_TASK = 64
# A worker has its next task at hand, unless that is so large that it would take more memory than it saves time.
_LARGE_BYTES = 16 << 20
# A worker's own child may keep its connection open after it has died.
_SECONDS_BETWEEN_CHECKS = 1


class Dispatch:
    """One thread feeds the workers from the engine, so that neither has to wait for the other's turn."""

    def __init__(self, served: Pass, pool: Pool, asked: Callable[[], Asked], pin: Pin | None) -> None:
        self._served, self._pool, self._asked, self._pin = served, pool, asked, pin
        # Jobs in order, each with the position after each of its batches, and its totals. The last entry is None
        # or a failure.
        self._order: deque[tuple[Job, list[tuple[Position, Counted]]] | BaseException | None] = deque()
        self._in_a_task = 1
        self._stopped = False
        self._process = os.getpid()
        self._woken, self._wake = (os.fdopen(file, mode, 0) for file, mode in zip(os.pipe(), ("rb", "wb"), strict=True))
        served.on_stop.append(self._stop)

    def _stop(self) -> None:
        self._stopped = True
        # A fork has none of the threads, and must leave the workers to its parent.
        if self._process == os.getpid():
            self._pool.cancel()
            with self._pool.lock:
                self._wake.close()
                self._pool.lock.notify_all()

    def _feed(self) -> None:
        ending: BaseException | None = None
        steps: list[tuple[Shared, Position]] = []
        try:
            try:
                for step in self._served.batches(spared=sys.maxsize):
                    steps.append(step)
                    del step
                    if len(steps) >= self._in_a_task or self._served.ends_group:
                        self._send(steps)
                        steps = []
            finally:
                self._send(steps)
        except BaseException as failure:
            ending = failure
        self._order.append(ending)
        with self._pool.lock:
            if not self._stopped:
                self._wake.write(b".")

    def _send(self, steps: list[tuple[Shared, Position]]) -> None:
        if not steps:
            return
        job = Job([batch for batch, _ in steps], self._pin)
        size = sum(place.used for place in job.batches[0].places)
        with self._pool.lock:
            while not self._stopped and (worker := self._worker_with_room(size)) is None:
                self._pool.lock.wait()
            if self._stopped or worker is None:
                return
            worker.jobs.append(job)
            self._order.append(
                (job, [(position, Counted(batch.global_rows, batch.global_tokens)) for batch, position in steps])
            )
        self._pool.send(worker, job, self._asked())

    def _worker_with_room(self, size: int) -> Worker | None:
        results = self._pool.result_bytes
        depth = 1 if results is None or size + results >= _LARGE_BYTES else 2
        worker = min(self._pool.workers, key=lambda each: len(each.jobs))
        # Some room is left for results that wait for an earlier one. Two workers on large batches keep in step.
        count = len(self._pool.workers)
        waiting = (count + 1) // 2 if depth > 1 else (count - 1) // 2
        return worker if len(worker.jobs) < depth and len(self._order) < depth * count + waiting else None

    def results(self) -> Iterator[tuple[tuple[Made, Counted], Position]]:
        """Gives what each batch has become and its totals, with the position after it."""
        feeder = threading.Thread(target=self._feed, name="millrace-feeder", daemon=True)
        feeder.start()
        try:
            while (head := self._next()) is not None:
                results, places = head
                seconds = sum(made.seconds for made in results) / len(results)
                self._in_a_task = max(1, min(_MOST_IN_A_TASK, int(_TASK_SECONDS / max(seconds, 1e-6))))
                for position, whole in places:
                    yield (results.pop(0), whole), position
        finally:
            self._served.stop()
            if feeder is not threading.current_thread():
                feeder.join()
            self._woken.close()

    def _next(self) -> tuple[list[Made], list[tuple[Position, Counted]]] | None:
        while not self._stopped:
            head = self._order[0] if self._order else ()
            if isinstance(head, BaseException):
                raise head
            if head is None:
                return None
            if head and head[0].results is not None:
                with self._pool.lock:
                    self._order.popleft()
                    self._pool.lock.notify_all()
                return head[0].results, head[1]
            self._collect()
        return None

    def _collect(self) -> None:
        workers: dict[Any, Worker] = {worker.connection: worker for worker in self._pool.workers}
        sources: list[Any] = [self._woken, *workers]
        try:
            ready = wait(sources, _SECONDS_BETWEEN_CHECKS)
        except (OSError, ValueError):
            raise self._pool.death(self._pool.workers[0]) from None
        for source in ready:
            if source in workers:
                self._pool.receive(workers[source])
            else:
                self._woken.read(1)
        for worker in () if ready else self._pool.workers:
            if worker.has_ended():
                raise self._pool.death(worker)
