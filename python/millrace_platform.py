"""Fits the wheel to the platform that builds it."""

import platform
import re
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path

_NATIVE = re.compile(r".*\.(so(\.\d+)*|dll|dylib|jnilib|a)")
_SYSTEMS = {"linux": "linux", "darwin": "darwin|osx|mac"}
_MACHINES = {"x86_64": "x86.64|amd64", "aarch64": "aarch.?64|arm64", "arm64": "aarch.?64|arm64"}


def _is_foreign(entry: str) -> bool:
    name, machine = entry.lower(), platform.machine()
    is_own = re.search(_SYSTEMS[sys.platform], name) and re.search(_MACHINES.get(machine, machine), name)
    return bool(_NATIVE.fullmatch(name)) and (not is_own or "musl" in name or "android" in name)


def repack(jar: Path, target: Path) -> None:
    """Copies a jar without other platforms' libraries. It is not compressed, so the wheel compresses it as a whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(jar) as source, zipfile.ZipFile(target, "w") as copy:
        for entry in source.infolist():
            if not _is_foreign(entry.filename):
                copy.writestr(zipfile.ZipInfo(entry.filename, entry.date_time), source.read(entry))


def _binaries(stage: Path) -> Iterator[bytes]:
    for file in filter(Path.is_file, stage.rglob("*")):
        if file.suffix == ".jar":
            with zipfile.ZipFile(file) as jar:
                yield from map(jar.read, filter(_NATIVE.fullmatch, jar.namelist()))
        elif (content := file.read_bytes()).startswith(b"\x7fELF"):
            yield content


def tag(stage: Path) -> str:
    """Returns the wheel's platform. On Linux it names the newest glibc that any library in it asks for."""
    if sys.platform != "linux":
        return sysconfig.get_platform().replace("-", "_").replace(".", "_")
    minor = max(int(found) for binary in _binaries(stage) for found in re.findall(rb"GLIBC_2\.(\d+)", binary))
    return f"manylinux_2_{minor}_{platform.machine()}"
