#!/usr/bin/env python3
"""Times the Python loader beside PyTorch's DataLoader and beside the Java pipeline, and prints a Markdown table.

    python_loader.py DATA_DIR          on the CPU
    python_loader.py DATA_DIR gpu      ResNet-50 on a GPU, with 4, 8 and 16 cores

DATA_DIR must hold the data of formats.py. Needs what torch_peer.py needs, and the wheel installed.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from first_release import ROOT

import millrace

ROUNDS = 3
WARM_UP_SECONDS = 5
GPU_BATCH = 256
PEER = [sys.executable, Path(__file__).with_name("torch_peer.py"), "run"]
IMAGE = millrace.Image().random_resized_crop(224, 224).random_flip()
AUGMENT = IMAGE.normalize([123.7, 116.3, 103.5], [58.4, 57.1, 57.4]).channels_first()


class Result(NamedTuple):
    rate: float
    first_seconds: float
    peak_mb: float


def own_rate(path: Path) -> None:
    """Prints the median rate of three passes after a warm-up, and the time to the first batch."""
    began = time.perf_counter()
    images = "parquet" not in path.name
    loader = millrace.load(path, 32 if images else 1024, image=AUGMENT if images else None)
    next(iter(loader))
    first = time.perf_counter() - began
    rates: list[float] = []
    while len(rates) < ROUNDS:
        start = time.perf_counter()
        rows = sum(batch.global_rows for batch in loader)
        if start - began > WARM_UP_SECONDS:
            rates.append(rows / (time.perf_counter() - start))
    print(json.dumps({"examples_per_second": statistics.median(rates), "first_seconds": first}))


def memory_of(pid: int) -> float:
    """Returns the megabytes of a process and all below it. Pages that they share count once."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = [
            child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
    return own + sum(memory_of(int(child)) for child in children)


def measure(*command: str | Path) -> Result:
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid))
            time.sleep(0.5)
        printed = json.loads(process.communicate()[0].splitlines()[-1])
    if isinstance(printed, dict):
        return Result(printed["examples_per_second"], printed.get("first_seconds", 0), peak)
    return Result(printed, 0, peak)


def on_cpu(data: Path) -> None:
    own: list[Any] = [sys.executable, __file__, data, "own"]
    pairs: dict[str, tuple[list[Any], list[Any]]] = {
        "`augment` from folders | DataLoader": ([*own, "files"], [*PEER, data, "augment", "folder"]),
        "`augment` from tar | WebDataset": ([*own, "tar"], [*PEER, data, "augment", "tar"]),
        "`records-parquet` | Java": ([*own, "records-parquet"], [ROOT / "dev", "bench", "records-parquet-1024", data]),
        "`clicks-parquet` | Java": ([*own, "clicks-parquet"], [ROOT / "dev", "bench", "clicks-parquet", data]),
    }
    print("| workload | beside | its rate | the loader | ratio | its MB | the loader's | first batch, s |")
    print("| --- " * 8 + "|")
    for name, (ours, theirs) in pairs.items():
        rounds = [(measure(*theirs), measure(*ours)) for _ in range(ROUNDS)]
        figures = [(b.rate, a.rate, a.rate / b.rate, b.peak_mb, a.peak_mb, a.first_seconds) for b, a in rounds]
        medians = map(statistics.median, zip(*figures, strict=True))
        print("| {} | {:,.0f} | {:,.0f} | {:.2f} | {:.0f} | {:.0f} | {:.2f} |".format(name, *medians), flush=True)


def train_resnet(data: Path, side: str) -> None:
    """Prints the images a second, and the share of the time that the GPU is idle, as a row's cells."""
    import torch
    import torchvision
    from torch_peer import data_loader

    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9)
    batches: Callable[[], Iterable[Any]]
    if side == "millrace":
        loader = millrace.load(data / "files", GPU_BATCH, image=AUGMENT, drop_last=True).torch("cuda")
        batches = lambda: ((batch["image"], batch["label"]) for batch in loader)  # noqa: E731
    else:
        peer = data_loader(data, "folder", GPU_BATCH, pin_memory=True, drop_last=True)
        batches = lambda: ([part.cuda(non_blocking=True) for part in batch] for batch in peer)  # noqa: E731
    for epochs in (2, 5):  # The first round is the warm-up.
        steps, began = [], time.perf_counter()
        for images, labels in (batch for _ in range(epochs) for batch in batches()):
            steps.append([torch.cuda.Event(enable_timing=True) for _ in range(2)])
            steps[-1][0].record()
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            steps[-1][1].record()
        torch.cuda.synchronize()
        seconds = time.perf_counter() - began
    busy = sum(start.elapsed_time(end) for start, end in steps) / 1000
    print(f"{len(steps) * GPU_BATCH / seconds:,.0f} | {1 - busy / seconds:.0%}")


def on_gpu(data: Path) -> None:
    cores = sorted(os.sched_getaffinity(0))
    print("| cores | loader | images a second | GPU idle |\n" + "| --- " * 4 + "|")
    for count in (count for count in (4, 8, 16) if count <= len(cores)):
        os.sched_setaffinity(0, cores[:count])
        for side in ("DataLoader", "millrace"):
            cells = subprocess.check_output([sys.executable, __file__, data, "resnet", side], text=True).strip()
            print(f"| {count} | {side} | {cells} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [folder]:
            on_cpu(Path(folder).resolve())
        case [folder, "gpu"]:
            on_gpu(Path(folder).resolve())
        case [folder, "own", name]:
            own_rate(Path(folder, name))
        case [folder, "resnet", side]:
            train_resnet(Path(folder), side)
        case _:
            sys.exit(__doc__)
