"""Builds the wheel, for pip and for `./dev wheel`: the package, a small Java runtime, the jars and libjpeg-turbo.

It needs JDK 25 and Maven, which it finds as the launcher does.
"""

import base64
import hashlib
import importlib.util
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import millrace_platform

ROOT = Path(__file__).resolve().parent.parent
MODULES = (
    "java.se,jdk.charsets,jdk.httpserver,jdk.incubator.vector,jdk.jfr,jdk.management,jdk.net,jdk.unsupported,jdk.zipfs"
)
JLINK = ["--strip-debug", "--no-header-files", "--no-man-pages"]
METADATA = """Metadata-Version: 2.1
Name: millrace
Version: {version}
Summary: Streams training data into NumPy, PyTorch and JAX: fast, reproducible, and exactly resumable.
License: Apache-2.0, with other licences for the parts that THIRD-PARTY-NOTICES.txt lists
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
Description-Content-Type: text/markdown

{readme}"""
# The jars that a loader's start needs, and that the start cache is therefore made with.
AT_START = re.compile(
    r"millrace-|jackson-core|fastdoubleparser|parquet-format|arrow-format|flatbuffers|slf4j|zstd-jni|snappy|lz4|"
    r"commons-(compress|io)|dec-|xz-|imageio-|common-(image|io|lang)-"
)
# These draw windows or play sound, and need libraries that a manylinux wheel may not.
NOT_HEADLESS = ("libawt_xawt.so", "libjawt.so", "libjsound.so", "libsplashscreen.so")
LARGEST_ON_PYPI = 100_000_000
JPEG_NOTICE = """
The Java runtime in runtime/java is OpenJDK, under the licences in runtime/java/legal.

libjpeg-turbo, if it is in runtime/native, is under the licences beside it. This software is based in part on the work
of the Independent JPEG Group.
"""


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _build_jars() -> tuple[Path, list[Path]]:
    """Returns the JDK, and the jars with our own first."""
    script = 'root=$0; . "$root/scripts/build.sh"; build ecosystems/python; echo "$JAVA_HOME"; echo "$class_path"'
    jdk, class_path = _output("bash", "-c", script, ROOT).splitlines()[-2:]
    return Path(jdk), list(map(Path, class_path.split(":")))


def _turbojpeg() -> Path | None:
    """Returns the prefix of a libjpeg-turbo: the user's, conda-forge's version 3, or the system's."""
    if "MILLRACE_TURBOJPEG" in os.environ:
        return Path(os.environ["MILLRACE_TURBOJPEG"])
    cached = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "millrace", "libjpeg-turbo-3")
    if not cached.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-yq", "-p", cached, "-c", "conda-forge", "libjpeg-turbo>=3,<4"])
    return next((prefix for prefix in (cached, Path("/usr")) if _library_in(prefix)), None)


def _library_in(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib*/libturbojpeg.so.0"), *prefix.glob("lib/*/libturbojpeg.so.0")]


def _add_turbojpeg(native: Path) -> None:
    native.mkdir()
    prefix = _turbojpeg()
    patterns = ("libjpeg-turbo/LICENSE.md", "libjpeg-turbo/README.ijg", "libturbojpeg0/copyright")
    licences = [path for pattern in patterns for path in (prefix.glob(f"share/doc/{pattern}") if prefix else [])]
    if prefix is None or not licences:
        print("millrace: no libjpeg-turbo with its licence was found, so JPEG will be slower", file=sys.stderr)
        return
    for file in (_library_in(prefix)[0], *licences):
        shutil.copy(file, native / file.name)


def _add_codecs(native: Path, jars: list[Path]) -> None:
    """Each JVM would unpack these into the temporary folder, and one that is killed would leave them there."""
    machine = platform.machine()
    wanted = {
        f"org/xerial/snappy/native/Linux/{machine}/libsnappyjava.so",
        f"net/jpountz/util/linux/{machine.replace('x86_64', 'amd64')}/liblz4-java.so",
    }
    for jar in jars if sys.platform == "linux" else []:
        with zipfile.ZipFile(jar) as archive:
            for name in wanted.intersection(archive.namelist()):
                (native / Path(name).name).write_bytes(archive.read(name))


def _add_start_cache(runtime: Path, scratch: Path) -> None:
    """Runs some pipelines while the JVM notes its classes and hot methods, so that a loader starts faster."""
    spec = importlib.util.spec_from_file_location("jars", ROOT / "python" / "millrace" / "_jars.py")
    assert spec and spec.loader
    jars = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(jars)
    (scratch / "a.csv").write_text("a,b,c\n" + "1,2.5,x\n" * 5000)
    (scratch / "a.jsonl").write_text('{"a": 1, "b": "x", "c": [2.5]}\n' * 5000)
    # Nothing is resized. That loads the Vector API, whose classes the cache cannot hold.
    steps = [{"step": "random_crop", "height": 24, "width": 24}, {"step": "rescale", "scale": 0.5, "offset": 0}]
    pipelines = [
        (scratch / "a.csv", None),
        (scratch / "a.jsonl", None),
        (ROOT / "formats/parquet/src/test/resources/layouts", None),
        (ROOT / "data/fashion-mnist/test-*", {"steps": [*steps, {"step": "random_flip"}, {"step": "channels_first"}]}),
    ]
    replies, their_replies = os.pipe()
    their_notices, notices = os.pipe()
    (scratch / "memory").touch()
    java = [f"{runtime}/java/bin/java", f"@{runtime}/jvm.options", f"@{runtime}/start-cache.options"]
    java += [f"-Dmillrace.indexDir={scratch}", f"-XX:AOTConfiguration={scratch}/notes"]
    java += ["-cp", os.pathsep.join(sorted(map(str, jars.dated_copies(runtime, scratch).glob("*.jar"))))]
    passed = [their_replies, their_notices]
    serve = [*java, "-XX:AOTMode=record", "dev.millrace.python.Server", *(f"/dev/fd/{file}" for file in passed)]
    serve.append(f"{scratch}/memory")
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=passed) as server:
        os.close(their_replies)
        os.close(their_notices)
        with open(replies) as lines, open(notices, "wb", 0) as freed:
            for request, (path, image) in enumerate(pipelines, 1):
                _rehearse(server, lines, freed, request, path, image)
    create = ["-Xlog:aot=error:stderr", "-XX:AOTMode=create", f"-XX:AOTCache={runtime}/start.aot"]
    _output(*java, *create)


def _rehearse(
    server: "subprocess.Popen[bytes]",
    replies: Iterable[str],
    notices: BinaryIO,
    request: int,
    path: Path,
    image: object,
) -> None:
    def send(kind: str, **fields: object) -> None:
        assert server.stdin
        os.write(server.stdin.fileno(), json.dumps({"kind": kind, "id": request, **fields}).encode() + b"\n")

    options = {"sources": [{"paths": [str(path)], "weight": [0, 1]}], "batch_size": 32, "shuffle": True, "image": image}
    send("open", options=options | {"seed": 0, "validation_split": 0, "skip_errors": 0, "split": "train"})
    send("start", epoch=0, skip=0, rank=0, world_size=1)
    for reply in map(json.loads, replies):
        if reply["kind"] == "error":
            raise RuntimeError(f"the new runtime cannot read {path}: {reply['message']}")
        if reply["kind"] == "end":
            return
        if reply["kind"] == "batches":
            for notice in (-request, *(segment[0] for segment in reply["segments"])):
                notices.write(notice.to_bytes(8, "big", signed=True))
    raise RuntimeError("the new runtime has died")


def _stage(stage: Path, jdk: Path, jars: list[Path], info: Path) -> None:
    shutil.copytree(ROOT / "python" / "millrace", stage / "millrace", ignore=shutil.ignore_patterns("__pycache__"))
    runtime = stage / "millrace" / "runtime"
    for jar in jars:
        millrace_platform.repack(jar, runtime / ("lib" if AT_START.match(jar.name) else "more") / jar.name)
    for name in ("wheel-launcher", "launch.sh", "clouds.txt", "start-java.sh", "jvm.options", "start-cache.options"):
        shutil.copy(ROOT / "scripts" / name, runtime)
    _output(jdk / "bin" / "jlink", "--add-modules", MODULES, *JLINK, "--output", runtime / "java")
    for name in NOT_HEADLESS:
        (runtime / "java" / "lib" / name).unlink(missing_ok=True)
    _add_turbojpeg(runtime / "native")
    _add_codecs(runtime / "native", jars)
    with tempfile.TemporaryDirectory() as scratch:
        _add_start_cache(runtime, Path(scratch))
    info.mkdir()
    shutil.copy(ROOT / "LICENSE", info)
    notices = _output(jdk / "bin" / "java", ROOT / "scripts" / "Notices.java", ROOT / "scripts" / "licences", *jars)
    (info / "THIRD-PARTY-NOTICES.txt").write_text(notices + JPEG_NOTICE)
    (info / "entry_points.txt").write_text("[console_scripts]\nmillrace = millrace.__main__:main\n")


def _zip(stage: Path, info: Path, wheel: Path) -> None:
    record = [f"{info.name}/RECORD,,\n"]
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path for path in stage.rglob("*") if path.is_file()):
            name, content = file.relative_to(stage).as_posix(), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            record.append(f"{name},sha256={digest},{len(content)}\n")
            archive.write(file, name)
        archive.writestr(f"{info.name}/RECORD", "".join(record))


def _version() -> str:
    return (ROOT / "pom.xml").read_text().partition("<version>")[2].partition("<")[0]


def _metadata() -> str:
    return METADATA.format(version=_version(), readme=(ROOT / "README.md").read_text())


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    """Writes the wheel into a folder, and returns its name. pip calls this."""
    jdk, jars = _build_jars()
    with tempfile.TemporaryDirectory() as scratch:
        info = Path(scratch, f"millrace-{_version()}.dist-info")
        _stage(Path(scratch), jdk, jars, info)
        tag = "py3-none-" + millrace_platform.tag(Path(scratch))
        (info / "METADATA").write_text(_metadata())
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: millrace\nRoot-Is-Purelib: false\nTag: {tag}\n")
        wheel = Path(wheel_directory, f"millrace-{_version()}-{tag}.whl")
        wheel.parent.mkdir(parents=True, exist_ok=True)
        _zip(Path(scratch), info, wheel)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    """Writes the files that git tracks into a source archive, and returns its name."""
    name = f"millrace-{_version()}"
    Path(sdist_directory).mkdir(parents=True, exist_ok=True)
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz", compresslevel=6) as archive:
        for file in _output("git", "-C", ROOT, "ls-files", "-z").split("\0")[:-1]:
            archive.add(ROOT / file, f"{name}/{file}", filter=_without_owner)
        entry, content = tarfile.TarInfo(f"{name}/PKG-INFO"), _metadata().encode()
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return f"{name}.tar.gz"


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    built = Path("dist", (build_sdist if sys.argv[1:] == ["source"] else build_wheel)(str(ROOT / "dist")))
    if (ROOT / built).stat().st_size >= LARGEST_ON_PYPI:
        sys.exit(f"{built} is too large for PyPI")
    print(built)
