#!/usr/bin/env python3
"""Times Parquet, JSON Lines and WebDataset beside what PyTorch users read them with, and prints a Markdown table.

    formats.py DATA_DIR [WORKLOAD ...]

DATA_DIR must hold the data of compare.py. Needs what torch_peer.py needs.
"""

import json
import statistics
import sys
from pathlib import Path

from first_release import ROOT, run

ROUNDS = 3
PEER = Path(__file__).with_name("torch_peer.py")
# The workload and the form of the peer, for each of ours.
PEERS = {
    "records-parquet": ("records-parquet", "pyarrow"),
    "clicks-parquet": ("clicks-parquet", "pyarrow"),
    "clicks-parquet-blocks": ("clicks-parquet", "pyarrow"),
    "clicks-jsonl": ("clicks-jsonl", "pyarrow"),
    "augment-tar": ("augment", "tar"),
}


def bench(workload: str, data: Path) -> dict[str, float]:
    return dict(json.loads(run(ROOT / "dev", "bench", workload, data).splitlines()[-1]))


def print_row(workload: str, peer: str, rounds: list[tuple[float, dict[str, float]]]) -> None:
    theirs = statistics.median(rate for rate, _ in rounds)
    ours = statistics.median(result["examples_per_second"] for _, result in rounds)
    ratio = statistics.median(result["examples_per_second"] / rate for rate, result in rounds)
    peak = max(result["peak_rss_mb"] for _, result in rounds)
    print(f"| `{workload}` | {peer} | {theirs:,.0f} | {ours:,.0f} | {ratio:.2f} | {peak:.0f} |", flush=True)


def main(data: Path, workloads: list[str]) -> None:
    if not (data / "tar").exists():
        run(sys.executable, PEER, "make", data)
    print("| workload | peer | its rate | Millrace | ratio | peak MB |\n" + "| --- " * 6 + "|")
    for workload in workloads:
        name, form = PEERS[workload]
        rounds = [
            (float(run(sys.executable, PEER, "run", data, name, form)), bench(workload, data)) for _ in range(ROUNDS)
        ]
        print_row(workload, "WebDataset" if form == "tar" else form, rounds)
        if form == "tar":
            rounds = [(bench(name, data)["examples_per_second"], bench(workload, data)) for _ in range(ROUNDS)]
            print_row(workload, "Millrace, from TFRecord", rounds)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(PEERS))
