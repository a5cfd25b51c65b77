"""The jars in the wheel. Its build imports this file by itself."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_JAR_TIME = 1_700_000_000


def jars_in(runtime: Path) -> list[str]:
    """Returns the class path. Where the user's cache cannot be written to, the JVM starts without its start cache."""
    try:
        folder = dated_copies(runtime, Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "millrace"))
        # The JVM lets a start cache's jars move only if the whole class path lies under their folder.
        more = folder / "more"
        with suppress(FileExistsError):
            more.symlink_to(runtime / "more")
    except (OSError, RuntimeError):
        folder, more = runtime / "lib", runtime / "more"
    return [str(jar) for place in (folder, more) for jar in sorted(place.glob("*.jar"))]


def dated_copies(runtime: Path, cache: Path) -> Path:
    """Returns a folder of the start cache's jars, dated as when it was made. pip changes dates, and no others fit."""
    jars = sorted((runtime / "lib").glob("*.jar"))
    installed = repr([(jar.name, jar.stat().st_size, jar.stat().st_mtime_ns) for jar in jars])
    folder = cache / "jars" / hashlib.sha256(str(runtime).encode()).hexdigest()[:16]
    own = folder / hashlib.sha256(installed.encode()).hexdigest()[:16]
    own.mkdir(parents=True, exist_ok=True)
    for jar in jars:
        if not (own / jar.name).exists():
            with tempfile.TemporaryDirectory(dir=own) as scratch:
                copy = shutil.copy(jar, scratch)
                os.utime(copy, (_JAR_TIME, _JAR_TIME))
                os.replace(copy, own / jar.name)
    for replaced in set(folder.iterdir()) - {own}:
        shutil.rmtree(replaced, ignore_errors=True)
    return own
