#!/usr/bin/env python3
"""Times this checkout beside release 0.1.0, and prints rows of a Markdown table.

    first_release.py DATA_DIR

The release is taken from git, and built under DATA_DIR.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "05b6a08"


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def unpack_release(data: Path) -> Path:
    folder = data / "derived" / RELEASE
    if not (folder / "millrace").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def milliseconds(arguments: list[str], checkout: Path) -> float:
    began = time.perf_counter()
    run(checkout / "millrace", *arguments)
    return 1000 * (time.perf_counter() - began)


def rate(workload: str, data: Path, checkout: Path) -> float:
    return float(json.loads(run(checkout / "dev", "bench", workload, data).splitlines()[-1])["examples_per_second"])


def compare(what: str, measure: Callable[[Path], float], release: Path, rounds: int) -> None:
    """Prints the median of each side, and of the rounds' ratios. The sides take turns."""
    pairs = [(measure(ROOT), measure(release)) for _ in range(rounds)]
    now, then = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(new / old for new, old in pairs)
    print(f"| {what} against 0.1.0's | {now:,.0f} | {then:,.0f} | {ratio:.2f} |")


def main(data: Path) -> None:
    release = unpack_release(data)
    for checkout in (ROOT, release):
        run(checkout / "millrace", "--version")  # The first run builds.
    small = data / "derived" / "small.csv"
    small.write_text("".join((data / "clicks-csv" / "0.csv").read_text().splitlines(keepends=True)[:1000]))
    compare("Milliseconds of `millrace --version`", partial(milliseconds, ["--version"]), release, 9)
    for path, rounds in ((small, 9), (data / "clicks", 3), (data / "clicks-csv", 3)):
        inspect = partial(milliseconds, ["inspect", str(path)])
        compare(f"Milliseconds of `millrace inspect {path.name}`", inspect, release, rounds)
    for workload in ("csv", "images", "files"):
        compare(f"The rate of `{workload}`", partial(rate, workload, data), release, 3)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
