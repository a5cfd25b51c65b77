#!/usr/bin/env python3
"""Runs the benchmarks beside tf.data and Keras, and prints Markdown tables.

    compare.py DATA_DIR [NAME ...] [--rounds N] [--plain] [--default-flags]

With no names it runs everything. DATA_DIR is made first if need be. A workload such as
records-lambda is compared with the peer's workload whose name it starts with, in alternating runs, and each
ratio is the median of the rounds' own ratios. With --default-flags, Millrace also runs as a user's
program would, with none of the launcher's JVM flags.
"""

import argparse
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PEER = [sys.executable, HERE / "tfdata_peer.py"]
SHAPED = [sys.executable, HERE / "shaped_peer.py"]
KERAS = [sys.executable, HERE / "keras_peer.py"]
BENCH = [ROOT / "dev", "bench"]
SHAPED_PEERS = ["clicks-csv", "clicks-gzip", "clicks", "tokens", "augment"]
WORKLOADS = ["clicks", "clicks-lambda", "clicks-global", "clicks-one-file", "clicks-csv", "clicks-csv-one-file",
             "clicks-gzip", "tokens", "augment",
             "records", "records-lambda", "records-one-file", "records-tiny-files", "records-tenfold",
             "records-global", "csv", "csv-lambda", "images", "images-lambda", "images-cached", "files", "files-lambda"]
CHECKS = ["tuner", "accelerator", "scaling", "shortcuts", "libraries", "training", "convolution",
          "resume", "remote", "workers", "serial", "growth", "release"]


def output(*command, **variables):
    run = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | variables)
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stderr}")
    return run.stdout.strip()


def last_json(*command):
    return json.loads(output(*command).splitlines()[-1])


def seconds(*command):
    start = time.perf_counter()
    output(*command)
    return time.perf_counter() - start


def peer_rate(data, workload, form, runs):
    if workload in SHAPED_PEERS:
        return int(output(*SHAPED, "run", data, workload))
    return last_json(*PEER, "run", data, workload, "--form", form, "--runs", str(runs))["best"]


def peer_of(name):
    return next((peer for peer in SHAPED_PEERS if name.startswith(peer)), name.split("-")[0])


def workloads(args, names):
    print("| workload | tf.data plain | tf.data expert | Millrace | × expert | first pass × expert | peak MB "
          "| × expert with default flags |\n" + "| --- " * 8 + "|")
    for base in dict.fromkeys(map(peer_of, names)):
        ours = {name: [] for name in names if peer_of(name) == base}
        unflagged = {name: [] for name in ours}
        expert = []
        for _ in range(args.rounds):
            expert.append(peer_rate(args.data, base, "expert", 3))
            for name, runs in ours.items():
                runs.append(last_json(*BENCH, name, args.data))
                if args.default_flags:
                    unflagged[name].append(last_json(*BENCH, "--default-flags", name, args.data))

        def ratio(runs, figure):
            return f"{statistics.median(run[figure] / peer for run, peer in zip(runs, expert)):.2f}" if runs else ""

        plain = f"{peer_rate(args.data, base, 'plain', 1):,}" if args.plain and base not in SHAPED_PEERS else ""
        for name, runs in ours.items():
            rate = statistics.median(run["examples_per_second"] for run in runs)
            peak = max(run["peak_rss_mb"] or 0 for run in runs)
            print(f"| `{name}` | {plain} | {statistics.median(expert):,.0f} | {rate:,.0f} "
                  f"| {ratio(runs, 'examples_per_second')} | {ratio(runs, 'first_pass')} | {peak} "
                  f"| {ratio(unflagged[name], 'examples_per_second')} |")


def row(what, ours, other, digits=0):
    return f"| {what} | {ours:,.{digits}f} | {other:,.{digits}f} | {ours / other:.2f} |"


def on_each_core(data, together):
    """Returns the rates that two one-core processes print for the convolutional model."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        addresses = [f"127.0.0.1:{server.getsockname()[1]}" for server in (one, other)]
    secret = secrets.token_hex()

    def rate(core):
        config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": core}} if together else {}
        return float(output("taskset", "-c", str(core), *BENCH, "convolution", data,
                            TF_CONFIG=json.dumps(config), MILLRACE_JOB_SECRET=secret))

    with ThreadPoolExecutor() as threads:
        return list(threads.map(rate, (0, 1)))


def median_pair(rounds, pair):
    return sorted((pair() for _ in range(rounds)), key=lambda rates: rates[0] / rates[1])[rounds // 2]


def check(name, data, rounds):
    if name == "workers":
        return row("Two one-core workers against two independent one-core runs, convolutional model",
                   *median_pair(rounds, lambda: (on_each_core(data, True)[0], sum(on_each_core(data, False)))))
    if name == "release":
        return output(sys.executable, HERE / "first_release.py", data)
    if name == "scaling":
        gains = [last_json("taskset", "-c", "0,1", *BENCH, workload, data)["examples_per_second"]
                 / last_json("taskset", "-c", "0", *BENCH, workload, data)["examples_per_second"]
                 for workload in ("images", "images-bare")]
        return row("Gain from one core to two: `images` against a bare decoding loop", *gains, 2)
    if name == "convolution":
        return row("A convolution step against Keras'",
                   *median_pair(rounds, lambda: (float(output(*BENCH, name, data)), float(output(*KERAS, name)))))
    if name == "training":
        fashion = f"{data}/fashion"
        output(ROOT / "millrace", "--version")
        with tempfile.TemporaryDirectory() as out:
            ours = seconds(ROOT / "millrace", "train", f"{fashion}/train-*", "--model", "mlp", "--epochs", "5",
                           "--batch-size", "128", "--out", out)
            accuracy = float(output(*KERAS, "score", fashion, f"{out}/saved_model"))
        return row(f"Seconds of `millrace train` on Fashion-MNIST (accuracy {accuracy:.3f}) against Keras' `fit`",
                   ours, seconds(*KERAS, "fit", fashion), 1)
    return output(*BENCH, name, data)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("names", nargs="*", default=WORKLOADS + CHECKS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain", action="store_true", help="also time one pass of the peer's plain form")
    parser.add_argument("--default-flags", action="store_true", help="also time Millrace with the JVM's default flags")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if not Path(args.data, "records").exists():
        output(*PEER, "make", args.data)
    if not Path(args.data, "tokens").exists():
        output(*SHAPED, "make", args.data)
    if names := [name for name in args.names if name not in CHECKS]:
        workloads(args, names)
    if names := [name for name in args.names if name in CHECKS]:
        if {"libraries", "training"} & set(names) and not Path(args.data, "fashion").exists():
            output(sys.executable, ROOT / "scripts/make_fashion_mnist.py", f"{args.data}/fashion")
        print("\n| comparison | Millrace | other | ratio |\n" + "| --- " * 4 + "|")
        for name in names:
            print(check(name, args.data, args.rounds))


if __name__ == "__main__":
    main()
