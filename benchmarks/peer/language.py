#!/usr/bin/env python3
"""Tokens a second for language models, as rows of a Markdown table.

    language.py DATA_DIR [--rounds N]

It needs what feed.py needs, and that one's data under DATA_DIR, which feeding.py makes. Each run has an empty folder of
indexes, so no count is cached.
"""

import json
import os
import struct
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import feed
import numpy as np
from feeding import arguments, compare, measured

import millrace

LENGTH, ROWS, ENDLESS = 2048, 32, 10**6


def write_tokens(root: Path) -> None:
    """Writes 200 million tokens as Megatron does, in documents of about 1,000. The `.bin` alone is a flat file."""
    rng = np.random.default_rng(0)
    sizes = rng.geometric(1 / 1000, 200_000).astype(np.int32)
    rng.integers(1, 50_000, sizes.sum(), np.uint16).tofile(root / "tokens.bin")
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, len(sizes), len(sizes) + 1)
    arrays = sizes, 2 * (np.cumsum(sizes) - sizes), np.arange(len(sizes) + 1)
    (root / "tokens.idx").write_bytes(header + b"".join(array.tobytes() for array in arrays))


def new_text(root: Path, side: str) -> dict[str, float]:
    """Times the second half of one file, whose documents come once. The first half is the warm-up."""
    from tokenizers import Tokenizer

    path = root / "text" / "0.jsonl"
    if side == "tokenizers":
        texts = [json.loads(line)["text"] for line in path.read_text().splitlines()]
        tokenizer = Tokenizer.from_file(str(root / "tokenizer.json"))
        halves = texts[: len(texts) // 2], texts[len(texts) // 2 :]
        counts = (sum(map(len, tokenizer.encode_batch_fast(half))) for half in halves)
        next(counts)
    else:
        loader = millrace.load(path, 16, tokenizer=millrace.Tokenizer(root / "tokenizer.json"), pad={"tokens": 0})
        counts = (int(batch.lengths["tokens"].sum()) for batch in loader)
        for _ in range(len(loader) // 2):
            next(counts)
    began = time.perf_counter()
    return {"rate": sum(counts) / (time.perf_counter() - began)}


def run(root: Path, work: str, side: str) -> dict[str, float]:
    if work == "new":
        return new_text(root, side)
    if side == "tokenizers":
        return feed.timed(feed.tokens(root))
    if side == "memmap":
        tokens, rng = np.memmap(root / "tokens.bin", np.uint16, "r"), np.random.default_rng(0)
        starts = iter(lambda: rng.integers(len(tokens) - LENGTH, size=ROWS).tolist(), None)
        return feed.timed(np.stack([tokens[at : at + LENGTH] for at in some]).astype(np.int64).size for some in starts)
    world = int(side)
    options: dict[str, Any] = {"pack": millrace.Packing(LENGTH, separator=0), "rank": world - 1, "world_size": world}
    if work in ("megatron", "uint16"):
        loader = millrace.load(root / "tokens.bin", ROWS, format=work, **options)
    else:
        options |= {
            "tokenizer": millrace.Tokenizer(root / "tokenizer.json"),
            "steps": ENDLESS if work == "steps" else None,
        }
        loader = millrace.load(root / "text", ROWS * world, **options)
    return feed.timed(batch["tokens"].size for batch in feed.forever(loader))


def beside(name: str, data: Path, work: str, ours: str, theirs: str, rounds: int) -> None:
    def measure(side: str) -> Any:
        with tempfile.TemporaryDirectory() as indexes:
            os.environ.update(MILLRACE_INDEX_DIR=indexes, LOCAL_WORLD_SIZE="1")
            return measured([sys.executable, __file__, data, "--one", work, side])

    compare(name, lambda: measure(ours), lambda: measure(theirs), rounds)


if __name__ == "__main__":
    given = arguments(__doc__)
    if given.one:
        print(json.dumps(run(given.data / "feed", *given.one)), flush=True)
        os._exit(0)
    if not (given.data / "feed" / "tokens.idx").exists():
        write_tokens(given.data / "feed")
    beside("`text`, a lone rank | `tokenizers`", given.data, "text", "1", "tokenizers", given.rounds)
    beside("text that comes once | `tokenizers`", given.data, "new", "1", "tokenizers", given.rounds)
    beside("`text`, one rank of 8 | a lone rank", given.data, "text", "8", "1", given.rounds)
    beside("the same with `steps` | a lone rank", given.data, "steps", "8", "1", given.rounds)
    for kind in ("megatron", "uint16"):
        beside(f"`{kind}` | slices of a memmap", given.data, kind, "1", "memmap", given.rounds)
