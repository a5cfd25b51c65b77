"""Starts the Java runtime that is in the wheel."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from millrace import _jars, _ranks
from millrace._errors import EngineError

RUNTIME = Path(__file__).with_name("runtime")

SERVER_OPTIONS = (
    # The rows in a lane's window outlive a collection. They are copied once, and have room to die in the old heap.
    "-XX:MaxTenuringThreshold=1",
    "-XX:MinHeapFreeRatio=50",
    "-XX:MaxHeapFreeRatio=80",
    "-Dmillrace.trimHeap=false",
    # The work is in short loops. Inlining all that calls them would keep the compiler busy for many seconds.
    "-XX:FreqInlineSize=80",
    "-XX:InlineSmallCode=1000",
)


def command(main_class: str, options: Sequence[str] = (), class_path: Sequence[str] = ()) -> list[str]:
    """Returns a command whose process becomes the JVM. It runs the scripts that every launcher does."""
    if not (RUNTIME / "java" / "bin" / "java").exists():
        raise EngineError("this copy of millrace has no Java runtime; install the wheel that ./dev wheel builds")
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    if bash is None:
        raise EngineError("millrace starts its Java runtime with bash, which is not installed")
    jars = os.pathsep.join([*_jars.jars_in(RUNTIME), *class_path])
    # With -p, bash reads none of the user's start-up files.
    return [bash, "-p", str(RUNTIME / "wheel-launcher"), jars, *options, "--", main_class]


def below_trainer(command: Sequence[str]) -> list[str]:
    """Returns a command that gives way to the training thread. It still gets a quarter of a core that they share."""
    nice = shutil.which("nice") or shutil.which("nice", path=os.defpath)
    return [nice, "-n", "5", *command] if nice else list(command)


def share_of_machine(ranks: int, cpus: int | None) -> list[str]:
    """Returns the options that give a JVM its share of a machine on which so many ranks run."""
    # The JVM knows a container's quota better than we do, so a lone rank leaves the count to it.
    if ranks == 1 and cpus is None:
        return []
    cores = _ranks.cores_of_one(ranks) if cpus is None else min(cpus, _ranks.cores_of_one(1))
    return [f"-XX:ActiveProcessorCount={cores}", f"-XX:MaxRAMPercentage={25 / ranks:.3f}"]
