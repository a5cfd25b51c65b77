"""Starts the Java runtime that is in the wheel."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from millrace import _jars, _ranks
from millrace._errors import EngineError

_P = TypeVar("_P")

RUNTIME = Path(__file__).with_name("runtime")

_FOR_NUMBERS = (
    *("-XX:-UseG1GC", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UseTransparentHugePages"),
    *("-XX:NewSize=2m", "-XX:MaxNewSize=2m", "-Xmx256m", "-XX:CICompilerCount=1", "-XX:TrimNativeHeapInterval=3000"),
    "-Xshare:off",  # The start cache would add 15 MB, and save 0.2 s.
)
_HEAP_SIZES = re.compile(r"-Xm[sx]|HeapSize|RAM")
_OPTION_VARIABLES = ("MILLRACE_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


def command(
    main_class: str, options: Sequence[str] = (), class_path: Sequence[str] = (), reads_files: bool = True
) -> list[str]:
    """Returns a command whose process becomes the JVM. It runs the scripts that every launcher does.

    Each jar takes memory and a descriptor, so one that reads no files goes without most.
    """
    if not (RUNTIME / "java" / "bin" / "java").exists():
        raise EngineError("this copy of millrace has no Java runtime; install the wheel that ./dev wheel builds")
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    if bash is None:
        raise EngineError("millrace starts its Java runtime with bash, which is not installed")
    own = _jars.jars_in(RUNTIME) if reads_files else [str(RUNTIME / "lib" / "*")]
    jars = os.pathsep.join([*own, *class_path])
    # With -p, bash reads none of the user's start-up files.
    return [bash, "-p", str(RUNTIME / "wheel-launcher"), jars, *options, "--", main_class]


def give_way() -> None:
    """Puts the calling thread below the training thread, from which it then takes no core when it wakes.

    It still gets a quarter of a core that they share.
    """
    with contextlib.suppress(OSError, AttributeError):
        os.nice(5)
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def below_trainer(start: Callable[[], _P]) -> _P:
    """Starts a process that gives way. On Linux it inherits that from the thread that starts it."""
    if sys.platform != "linux":
        return start()

    def lowered() -> _P:
        give_way()
        return start()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lowered).result()


def share_of_machine(ranks: int, cpus: int | None) -> list[str]:
    """Returns the options that give a JVM its share of a machine on which so many ranks run."""
    # The JVM knows a container's quota better than we do, so a lone rank leaves the count to it.
    if ranks == 1 and cpus is None:
        return []
    cores = _ranks.cores_of_one(ranks) if cpus is None else min(cpus, _ranks.cores_of_one(1))
    return [f"-XX:ActiveProcessorCount={cores}", f"-XX:MaxRAMPercentage={25 / ranks:.3f}"]


def heap_options(ranks: int, cpus: int | None, options: Mapping[str, Any], given: Sequence[str]) -> list[str]:
    """Returns the options for the heap of a JVM that serves a loader, unless the user has sized that.

    The rows in a lane's window outlive a collection, and die soon after. They are copied only once, and the heap keeps
    room for them. One that is just large enough would be marked, shrunk and grown again many times a second.
    """
    flags = ["-XX:MaxTenuringThreshold=1", "-Dmillrace.trimHeap=false", "-XX:TrimNativeHeapInterval=15000"]
    if _HEAP_SIZES.search(" ".join([*given, *(os.environ.get(name, "") for name in _OPTION_VARIABLES)])):
        return flags
    cores = min(64, cpus or _ranks.cores_of_one(ranks))
    if options.get("numbered"):
        # It only shuffles numbers, so it is as small as a JVM can be.
        return [*flags, *_FOR_NUMBERS]
    # The largest heap is a quarter of the rank's share of the memory.
    most = _machine_bytes() // ranks // 8 >> 20
    if options.get("image"):
        # Images are written straight into shared memory, and leave little garbage.
        young = 16 + 8 * cores
        return [*flags, f"-XX:NewSize={young}m", f"-XX:MaxNewSize={young}m", f"-Xms{min(young + 96, most)}m"]
    return [*flags, f"-Xms{min(384 + 128 * cores, most)}m"]


def _machine_bytes() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            memory = min(memory, int(Path(limit).read_text()))
    return memory
