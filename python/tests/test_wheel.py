"""The wheel is one that PyPI would take."""

import importlib.metadata
import os
import re
import subprocess
import zipfile
from pathlib import Path

import millrace

PACKAGE = Path(millrace.__file__).parent
JARS = sorted(PACKAGE.glob("runtime/*/*.jar"))


def test_it_is_for_one_platform_and_says_which():
    assert re.search(r"Tag: py3-none-manylinux_2_\d+_", importlib.metadata.distribution("millrace").read_text("WHEEL"))
    libraries = [
        name for jar in JARS for name in zipfile.ZipFile(jar).namelist() if re.search(r"\.(so|dll|dylib)$", name)
    ]
    assert libraries and all("linux" in name.lower() for name in libraries)


def test_it_writes_nothing_into_its_own_folder(data):
    def stamps():
        return {file: file.stat().st_ctime_ns for file in (PACKAGE / "runtime").rglob("*")}

    before = stamps()
    assert len(list(millrace.load(data / "csv", 200))) == 1
    assert stamps() == before
    assert all(jar.stat().st_mtime > 1_700_000_000 for jar in JARS)


def test_the_start_cache_fits_the_installed_jars():
    logged = os.environ | {"MILLRACE_OPTS": "-Xlog:class+load"}
    loaded = subprocess.check_output(["millrace", "--version"], env=logged, text=True)
    assert re.search(r"dev\.millrace\.\S+ source: shared objects file", loaded)


def test_each_library_that_is_not_under_apaches_licence_has_a_text():
    notices = importlib.metadata.distribution("millrace").read_text("THIRD-PARTY-NOTICES.txt")
    named, *texts = notices.split("=" * 80 + "\n")
    with_text = {jar for text in texts for jar in text.partition("\n")[0].split(", ")}
    others = {line.partition(":")[0] for line in named.splitlines() if ".jar: " in line and "Apache" not in line}
    assert others and not others - with_text


def test_its_help_lists_only_what_it_can_do():
    def help_of(*command):
        return subprocess.run(["millrace", *command, "--help"], check=True, capture_output=True, text=True).stdout

    assert re.findall(r"(?m)^  (train|evaluate|predict|verify) ", help_of()) == ["verify"]
    assert "--filter" in help_of("verify") and "--workers" not in help_of("verify")
