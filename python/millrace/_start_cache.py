"""The JVM's ahead-of-time cache, which the wheel's build makes. The JVM starts without it if it does not fit."""

import contextlib
import os
from pathlib import Path

NAME = "start.aot"

# Machine code stays out of the cache, since JDK 25 would run it on a processor that lacks its instructions.
FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTAdapterCaching", "-Xlog:aot*=off,cds*=off"]

_JAR_TIME = 1_700_000_000


def jars_in(runtime: Path) -> list[str]:
    """Returns the jars. The cache fits only if they have the times that they had then, which pip does not keep."""
    jars = sorted(map(str, (runtime / "lib").glob("*.jar")))
    with contextlib.suppress(OSError):
        for jar in jars:
            if os.stat(jar).st_mtime != _JAR_TIME:
                os.utime(jar, (_JAR_TIME, _JAR_TIME))
    return jars
