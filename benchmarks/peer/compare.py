#!/usr/bin/env python3
"""Times workloads beside tf.data, in alternating runs, and prints a Markdown table.

    compare.py DATA_DIR [WORKLOAD ...] [--rounds N] [--plain]

DATA_DIR is made first if it does not exist. A workload such as records-lambda is compared with
the peer's workload of its first word. Each ratio is the median of the rounds' own ratios.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEER = [sys.executable, str(HERE / "tfdata_peer.py")]
DEV = str(HERE.parent.parent / "dev")


def last_json(command):
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{run.stderr}")
    return json.loads(run.stdout.splitlines()[-1])


def peer_rate(data, workload, form, runs):
    return last_json([*PEER, "run", data, workload, "--form", form, "--runs", str(runs)])["best"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("workloads", nargs="*", default=["records", "csv", "images", "files"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain", action="store_true", help="also time one pass of the peer's plain form")
    args = parser.parse_args()
    if not Path(args.data).exists():
        subprocess.run([*PEER, "make", args.data], check=True)
    print("| workload | tf.data plain | tf.data expert | Millrace | × expert | peak MB |")
    print("| --- | --- | --- | --- | --- | --- |", flush=True)
    for base in dict.fromkeys(name.split("-")[0] for name in args.workloads):
        ours = {name: [] for name in args.workloads if name.split("-")[0] == base}
        expert = []
        for _ in range(args.rounds):
            expert.append(peer_rate(args.data, base, "expert", 3))
            for name, runs in ours.items():
                runs.append(last_json([DEV, "bench", name, args.data]))
        plain = f"{peer_rate(args.data, base, 'plain', 1):,}" if args.plain else ""
        for name, runs in ours.items():
            rates = [run["examples_per_second"] for run in runs]
            ratio = statistics.median(rate / peer for rate, peer in zip(rates, expert))
            peak = max(run["peak_rss_mb"] or 0 for run in runs)
            print(f"| {name} | {plain} | {statistics.median(expert):,.0f} | {statistics.median(rates):,.0f} "
                  f"| {ratio:.2f} | {peak} |", flush=True)


if __name__ == "__main__":
    main()
