"""The life of one worker process, which runs a user's functions."""

import contextlib
import fcntl
import gc
import io
import mmap
import os
import pickle
import signal
import stat
import sys
import traceback
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

import numpy as np

from millrace import _java
from millrace._failures import STACKING, Failure
from millrace._functions import Asked, Functions, Made
from millrace._memory import Segment
from millrace._pass import Shared
from millrace._reach import Reached
from millrace._results import Packed, Packer
from millrace._seeding import Seeder

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
)


class Task(NamedTuple):
    """Some batches. In place of its memory, each has the places of its segments in the engine's ring."""

    generation: int
    asked: Asked
    batches: Sequence[Shared]
    spare: Sequence[Segment]


class Files(NamedTuple):
    """What a worker inherits."""

    connection: Connection
    lifeline: int
    inputs: int
    results: int
    generation: memoryview
    """The number of the pass whose tasks are still wanted."""


def run(functions: Functions, files: Files, first_offset: int, parent: int) -> NoReturn:
    status = 1
    try:
        _prepare(files, parent)
        objects = functions.reached()
        _reopen_files(objects)
        _serve(functions, Seeder(objects), files, first_offset)
        status = 0
    except BaseException as ending:
        traceback.print_exc()
        status = ending.code if isinstance(ending, SystemExit) and isinstance(ending.code, int) else 1
    finally:
        os._exit(status)


def _prepare(files: Files, parent: int) -> None:
    # The parent's garbage may hold tensors on a GPU, which this process must not free.
    gc.freeze()
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGIO, signal.SIGCHLD, signal.SIGUSR1, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The kernel ends this process when the parent's end of the pipe closes, even in a call that never returns.
    fcntl.fcntl(files.lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(files.lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if os.getppid() != parent:
        os._exit(1)
    _java.give_way()
    _keep_to_one_thread()
    if "jax" in sys.modules:
        # A fork has none of JAX's threads, so a computation would wait for ever. This makes it an error.
        sys.modules["jax"].config.update("jax_transfer_guard", "disallow_explicit")


def _reopen_files(objects: Reached) -> None:
    """A data set's open file has one offset for all forks, so each would move it under the others' reads.

    One that can also be written may be a log, unless it is binary and the functions refer to it.
    """
    binary = [each for _, each in objects if type(each) in (io.BufferedRandom, io.FileIO) and not each.closed]
    referred = {each.fileno() for each in binary if each.readable()}
    for name in os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else ():
        with contextlib.suppress(OSError):
            file = int(name)
            flags = fcntl.fcntl(file, fcntl.F_GETFL)
            if stat.S_ISREG(os.fstat(file).st_mode) and (flags & os.O_ACCMODE == os.O_RDONLY or file in referred):
                own = os.open(f"/proc/self/fd/{file}", flags & (os.O_ACCMODE | os.O_APPEND | os.O_DIRECT))
                os.lseek(own, os.lseek(file, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, file, os.get_inheritable(file))
                os.close(own)


def _keep_to_one_thread() -> None:
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"), TOKENIZERS_PARALLELISM="false")
    for module, function, count in (
        ("torch", "set_num_threads", 1),
        ("cv2", "setNumThreads", 0),
        ("pyarrow", "set_cpu_count", 1),
    ):
        if module in sys.modules:
            getattr(sys.modules[module], function)(count)
    with contextlib.suppress(ImportError):
        import threadpoolctl

        threadpoolctl.threadpool_limits(1)
    # LLVM's OpenMP removes this file only at an ordinary exit.
    with contextlib.suppress(OSError):
        os.unlink(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")


def _serve(functions: Functions, seeder: Seeder, files: Files, end: int) -> None:
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            task: Task = files.connection.recv()
            packer = Packer(files.results, task.spare, end)
            files.connection.send(_packed(packer, _make(functions, files, task, seeder, packer)))
            end = packer.end
            del packer
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()


def _make(functions: Functions, files: Files, task: Task, seeder: Seeder, packer: Packer) -> list[Made]:
    def is_wanted() -> bool:
        return bool(files.generation[0] == task.generation)

    places = {place for batch in task.batches for place in batch.places}
    memory = {place: _mapped(files.inputs, place) for place in places}
    results, asked = [], task.asked
    for batch in task.batches:
        shared = batch._replace(segments=[memory[place] for place in batch.places])
        made = functions.make(shared, asked, seeder, packer.allocate, is_wanted)
        asked = asked._replace(empty=asked.empty and not made.rows)
        results.append(made._replace(failures=[failure._replace(exception=None) for failure in made.failures]))
    return results


def _mapped(file: int, place: Segment) -> Any:
    return np.frombuffer(mmap.mmap(file, place.size, offset=place.offset), np.uint8, place.used)


def _packed(packer: Packer, results: list[Made]) -> Packed:
    try:
        return packer.pack(results)
    except (pickle.PicklingError, TypeError, AttributeError) as exception:
        failure = Failure.of(exception, STACKING, None, True)._replace(exception=None)
        return packer.pack([Made(None, 0, [failure], 0.0)] * len(results))
