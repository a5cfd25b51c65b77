#!/usr/bin/env python3
"""Python's functions and data sets in Millrace's workers, beside a DataLoader with a worker to a core.

    functions.py DATA_DIR [PART ...] [--rounds N]

    PART
    same      one ImageFolder and its transform, on both sides
    recipe    RandAugment, after a crop that the engine makes, or that Pillow makes in the DataLoader
    nothing   a function that returns its row, on small rows
    soak      20 minutes of short epochs; it fails unless memory, threads and descriptors stay level. Only if named.

It needs what feed.py needs, and that one's data under DATA_DIR, which feeding.py makes.
"""

import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import psutil
from feed import BATCH, forever, timed
from feeding import CORES, arguments, compare, measured, memory_of

import millrace

SOAK_MINUTES = 20


def photographs(root: Path, work: str, side: str) -> Any:
    import PIL.Image
    import torch
    import torchvision
    from torchvision.transforms import v2

    ending = v2.Compose([*([v2.RandAugment()] if work == "recipe" else []), v2.PILToTensor()])
    if (work, side) == ("recipe", "millrace"):
        crop = millrace.Image().random_resized_crop(224, 224).random_flip().to_uint8()
        loader = millrace.load(root / "images", BATCH, image=crop, drop_last=True)
        return loader.map(lambda row: (ending(PIL.Image.fromarray(row["image"])), row["label"])).torch()
    transform = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), ending])
    folder = torchvision.datasets.ImageFolder(root / "images", transform)
    if side == "millrace":
        return millrace.load(folder, BATCH, drop_last=True).torch()
    return torch.utils.data.DataLoader(folder, BATCH, True, num_workers=CORES, drop_last=True, persistent_workers=True)


def run(root: Path, work: str, side: str) -> dict[str, float]:
    if work == "nothing":
        loader = millrace.load(root / "records", 1024).map(lambda row: row, int(side))
        return timed(len(batch["label"]) for batch in forever(loader))
    return timed(len(labels) for _, labels in forever(photographs(root, work, side)))


def command(root: Path, work: str, side: str) -> list[Any]:
    return [sys.executable, __file__, root, "--one", work, side]


def beside(root: Path, work: str, rounds: int) -> None:
    ours, theirs = command(root, work, "millrace"), command(root, work, "DataLoader")
    compare(f"`{work}` | DataLoader", lambda: measured(ours), lambda: measured(theirs), rounds)


def nothing(root: Path, rounds: int) -> None:
    for workers in sorted({1, CORES}):
        rate = statistics.median(measured(command(root, "nothing", str(workers))).rate for _ in range(rounds))
        print(f"| `nothing`, {workers} workers | {rate / workers:,.0f} rows a second for each |", flush=True)


def soak(root: Path) -> None:
    """Batches vary in size, some passes are left early, and states are taken and loaded."""
    crop = millrace.Image().random_resized_crop(96, 96).to_uint8()
    loader = millrace.load(root / "images", 64, image=crop, validation_split=0.1, split="validation")
    mapped = loader.map(lambda row: row["image"][::-1]).map_batches(lambda batch, rng: batch[: rng.integers(1, 65)])
    me, began = psutil.Process(), time.monotonic()
    minutes: dict[int, list[tuple[float, int, int]]] = {}
    while (minute := int(time.monotonic() - began) // 60) < SOAK_MINUTES:
        for step, _ in enumerate(mapped):
            if step == 1:
                tree = [me, *me.children(recursive=True)]
                held = memory_of(me), sum(each.num_threads() for each in tree), sum(each.num_fds() for each in tree)
                minutes.setdefault(minute, []).append(held)
            if step == 2 and loader.epoch % 5 == 0:
                mapped.load_state_dict(mapped.state_dict())
                break
    levels = [[statistics.median(column) for column in zip(*held, strict=True)] for held in minutes.values()]
    for minute, (megabytes, threads, files) in enumerate(levels, 1):
        print(f"| minute {minute} | {megabytes:.0f} MB | {threads:.0f} threads | {files:.0f} descriptors |")
    print(f"{loader.epoch} epochs")
    if any(late > 1.05 * early + 2 for early, late in zip(levels[4], levels[-1], strict=True)):
        sys.exit("something has grown since the fifth minute")


if __name__ == "__main__":
    given = arguments(__doc__, ["same", "recipe", "nothing"])
    if given.one:
        print(json.dumps(run(given.data / "feed", *given.one)), flush=True)
        for child in psutil.Process().children(recursive=True):
            child.kill()
        os._exit(0)
    for part in given.parts:
        if part == "soak":
            soak(given.data / "feed")
        elif part == "nothing":
            nothing(given.data, given.rounds)
        else:
            beside(given.data, part, given.rounds)
