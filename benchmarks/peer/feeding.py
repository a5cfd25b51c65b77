#!/usr/bin/env python3
"""Measures how well a trainer is fed, and prints rows of Markdown tables.

    feeding.py DATA_DIR [PART ...] [--rounds N]

    PART
    rates        images beside the tuned DataLoader, and Parquet beside pyarrow, with each side's memory
    thread       the training thread's CPU time for a ready batch, and the engine's while it is ahead
    accelerator  how busy a simulated accelerator is, which asks for 85% of the loader's top rate
    serial       the CPU time of each thread that works for all rows
    java         the Java pipelines beside tf.data, and `train` beside Keras; needs MILLRACE_PYTHON, with TensorFlow
    gpu          ResNet-50, and the gain from 16 cores; needs those and a GPU, and is not run unless it is named

It needs what feed.py needs, and makes that one's data under DATA_DIR. `serial` needs a JDK's `jfr`, in JAVA_HOME.
"""

import argparse
import collections
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import millrace

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
WARM_SECONDS = 8
CROP = millrace.Image().random_resized_crop(224, 224).random_flip()
IMAGES = {
    "uint8": CROP.to_uint8().channels_first(),
    "float32": CROP.normalize([123.7, 116.3, 103.5], [58.4, 57.1, 57.4]).channels_first(),
}


class Result(NamedTuple):
    rate: float
    peak_mb: float


def arguments(usage: str | None, parts: Sequence[str] = ()) -> argparse.Namespace:
    """Reads a benchmark's command line. With `--one`, it has been started to measure one side of one workload."""
    parser = argparse.ArgumentParser(usage=usage)
    parser.add_argument("data", type=Path)
    if parts:
        parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    return parser.parse_args()


def kilobytes(path: str, name: str) -> int:
    return next(int(line.split()[1]) for line in Path(path).read_text().splitlines() if line.startswith(f"{name}:"))


def memory_of(root: psutil.Process) -> float:
    """Returns the megabytes of a process and all below it, and of the machine's shared memory. Each page counts once.

    A batch that waits in shared memory is in no process's own figure.
    """
    try:
        files = [f"/proc/{each.pid}/smaps_rollup" for each in [root, *root.children(recursive=True)]]
        own = sum(kilobytes(file, "Pss") - kilobytes(file, "Pss_Shmem") for file in files)
        return (own + kilobytes("/proc/meminfo", "Shmem")) / 1024
    except (psutil.Error, OSError, StopIteration):
        return 0


def feed(data: Path, work: str, side: str, cores: int = CORES) -> Result:
    return measured([sys.executable, HERE / "feed.py", "run", data / "feed", work, side, str(cores)])


def measured(command: list[Any]) -> Result:
    peak, others = 0.0, kilobytes("/proc/meminfo", "Shmem") / 1024
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            peak = max(peak, memory_of(process) - others)
            time.sleep(1)
        return Result(json.loads(process.communicate()[0])["rate"], peak)


def compare(name: str, ours: Callable[[], Result], theirs: Callable[[], Result], rounds: int) -> None:
    pairs = [(theirs(), ours()) for _ in range(rounds)]
    figures = [(peer.rate, own.rate, own.rate / peer.rate, peer.peak_mb, own.peak_mb) for peer, own in pairs]
    medians = map(statistics.median, zip(*figures, strict=True))
    print("| {} | {:,.0f} | {:,.0f} | {:.2f} | {:,.0f} | {:,.0f} |".format(name, *medians), flush=True)


def beside(data: Path, work: str, ours: tuple[str, int], theirs: tuple[str, int], rounds: int) -> None:
    name = f"`{work}`, {ours[0]} on {ours[1]} cores | {theirs[0]} on {theirs[1]}"
    compare(name, lambda: feed(data, work, *ours), lambda: feed(data, work, *theirs), rounds)


def rates(data: Path, rounds: int) -> None:
    print("| workload | beside | its rate | the loader | ratio | its MB | the loader's |")
    beside(data, "images", ("millrace-uint8", CORES), ("tuned", CORES), rounds)
    for work in ("clicks", "records"):
        beside(data, work, ("millrace", CORES), ("pyarrow", CORES), rounds)


def gpu(data: Path, rounds: int) -> None:
    beside(data, "resnet50", ("millrace", 8), ("resident", 8), rounds)
    for work, side in (("images", "millrace-uint8"), ("clicks", "millrace")):
        beside(data, work, (side, 16), (side, 1), rounds)


def loader_of(data: Path, work: str, **more: Any) -> Any:
    if work in IMAGES:
        return millrace.load(data / "feed" / "images", 256, image=IMAGES[work], drop_last=True, **more)
    return millrace.load(data / "feed" / work, 8192, drop_last=True, **more)


def forever(batches: Iterable[Any]) -> Iterator[Any]:
    while True:
        yield from batches


def take_for(seconds: float, batches: Iterator[Any]) -> float:
    """Returns the batches a second."""
    began = time.perf_counter()
    count = sum(1 for _ in itertools.takewhile(lambda _: time.perf_counter() - began < seconds, batches)) + 1
    return count / (time.perf_counter() - began)


def engine_seconds() -> float:
    return float(sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children()))


def thread(data: Path, rounds: int) -> None:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(f"| batch | the training thread's ms, for {device} | the idle engine's cores |")
    for work in (*IMAGES, "clicks"):
        with loader_of(data, work) as loader:
            batches = forever(loader.torch(device))
            step = 1 / take_for(WARM_SECONDS, batches)
            costs = []
            for _ in range(5 * rounds):
                time.sleep(max(0.1, 1.5 * step))
                began = time.thread_time()
                batch = next(batches)  # noqa: F841 (the cost includes letting go of the one before)
                costs.append(time.thread_time() - began)
            time.sleep(3)
            before = engine_seconds()
            time.sleep(3)
            print(
                f"| {work} | {statistics.median(costs) * 1000:.2f} | {(engine_seconds() - before) / 3:.3f} |",
                flush=True,
            )


def accelerator(data: Path, rounds: int) -> None:
    """As in MLPerf Storage, a step is a sleep, and the first step's wait does not count."""
    print("| workload | step, ms | share of three epochs in which the accelerator is busy |")
    for work in ("uint8", "clicks", "records"):
        with loader_of(data, work) as loader:
            take_for(WARM_SECONDS, forever(loader))
            shares, steps = [], []
            for _ in range(rounds):
                step = 1 / (0.85 * take_for(5, forever(loader)))
                busy, began = 0.0, None
                for _ in itertools.chain.from_iterable(itertools.repeat(loader, 3)):
                    start = time.perf_counter()
                    began = began or start
                    time.sleep(step)
                    busy += time.perf_counter() - start
                shares.append(busy / (time.perf_counter() - (began or 0)))
                steps.append(step * 1000)
            print(f"| {work} | {statistics.median(steps):.2f} | {statistics.median(shares):.3f} |", flush=True)


def serial(data: Path, rounds: int) -> None:
    """Flight Recorder names a virtual thread's samples by what it runs. Tasks and lanes are many, and are left out."""
    print("| workload | the share of all CPU time in each thread that works for all rows |")
    for work in ("uint8", "clicks", "records"):
        with tempfile.TemporaryDirectory() as scratch:
            events = "jdk.CPUTimeSample#enabled=true,jdk.CPUTimeSample#throttle=4ms"
            recording = f"-XX:StartFlightRecording:delay=12s,duration=8s,filename={scratch}/a.jfr,{events}"
            options = [recording, "-XX:FlightRecorderOptions:stackdepth=256", "-Xlog:jfr+startup=off"]
            with loader_of(data, work, jvm_options=options) as loader:
                batches = forever(loader)
                take_for(12, batches)
                own, engine = time.thread_time(), engine_seconds()
                take_for(8, batches)
                own, engine = time.thread_time() - own, engine_seconds() - engine
                take_for(4, batches)
            command = [
                f"{os.environ['JAVA_HOME']}/bin/jfr",
                "print",
                "--events",
                "jdk.CPUTimeSample",
                "--stack-depth",
                "256",
            ]
            samples = subprocess.check_output([*command, f"{scratch}/a.jfr"], text=True).split("jdk.CPUTimeSample {")[
                1:
            ]
        counts = collections.Counter(filter(None, map(serial_thread_of, samples)))
        shares = {name: count / len(samples) * engine / (own + engine) for name, count in counts.items()}
        shares["Python"] = own / (own + engine)
        print(f"| {work} | {', '.join(f'{name} {share:.1%}' for name, share in sorted(shares.items()))} |", flush=True)


def serial_thread_of(sample: str) -> str | None:
    frames = [line.strip() for line in sample.splitlines()]
    for below, frame in itertools.pairwise(frames):
        if "AsyncCursor.nextJob" in frame and "Plan" in below:
            return "the feeder of " + below.split("(")[0].split(".")[-2].split("$")[0]
    roots = {"ServedPass.run": "the sender", "Replies.write": "the pipe's writer", "Server.follow": "notices"}
    roots["AsyncCursor.feed"] = "other feeding"
    return next((name for root, name in roots.items() if root in sample), None)


def java(data: Path, rounds: int) -> None:
    workloads = ["images", "files", "clicks-gzip", "clicks-csv", "augment", "--default-flags", "--rounds", str(rounds)]
    subprocess.run([HERE.parents[1] / "dev", "compare", data, *workloads], check=True)
    subprocess.run([os.environ["MILLRACE_PYTHON"], HERE / "training.py", data], check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rates, thread, accelerator, serial, java, gpu)}
    given = arguments(__doc__, [name for name in parts if name != "gpu"])
    if not (given.data / "feed").exists():
        subprocess.run(
            [sys.executable, HERE / "feed.py", "make", given.data / "feed", str(max(2, CORES) / 16)], check=True
        )
    for name in given.parts:
        parts[name](given.data.resolve(), given.rounds)
