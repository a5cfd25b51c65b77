#!/usr/bin/env python3
"""Measures `millrace train`: its speed beside Keras, its cost on a wide table, and its scores beside scikit-learn.

    training.py DATA_DIR [TABLES_DIR]

DATA_DIR must hold the data of compare.py. TABLES_DIR holds the Adult and Stanford Sentiment tables. Needs TensorFlow,
pandas and scikit-learn.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from first_release import ROOT, run
from sklearn import metrics

ROUNDS = 3
MILLRACE = ROOT / "millrace"
TABLES = {
    "Adult": ("adult_train.csv.gz", "adult_test.csv.gz", "income"),
    "Sentiment": ("sst_binary_train_10k.csv.gz", "sst_binary_test.csv.gz", "label"),
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def train(*arguments: str | Path) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        command = [MILLRACE, "train", *arguments, "--out", out]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def speed(data: Path) -> None:
    rounds = []
    for _ in range(ROUNDS):
        keras = float(run(sys.executable, Path(__file__).with_name("shaped_peer.py"), "run", data, "clicks-train"))
        cost = train(data / "clicks-csv", "--epochs", "10", "--batch-size", "1024")
        rounds.append((keras, 10 * 200_000 / cost.seconds, 10 * 200_000 / cost.seconds / keras, cost.peak_mb))
    keras, ours, ratio, peak = map(statistics.median, zip(*rounds, strict=True))
    print(f"clicks-train: Keras {keras:,.0f} a second, Millrace {ours:,.0f}, ratio {ratio:.2f}, {peak:.0f} MB")


def width(data: Path) -> None:
    tables = [data / "derived" / f"columns-{columns}.csv" for columns in (10, 1000)]
    for table, columns in zip(tables, (10, 1000), strict=True):
        table.parent.mkdir(exist_ok=True)
        values = np.random.default_rng(0).normal(size=(2000, columns)).round(3)
        pd.DataFrame(values).add_prefix("c").assign(label=(values[:, 0] > 0) * 1).to_csv(table, index=False)
    rounds = [[train(table, "--epochs", "2").cpu_seconds for table in tables] for _ in range(ROUNDS)]
    print(f"1,000 columns take {statistics.median(wide / narrow for narrow, wide in rounds):.2f} times the CPU of 10")


def scores(folder: Path) -> None:
    for name, (training, test, label) in TABLES.items():
        with tempfile.TemporaryDirectory() as out:
            run(MILLRACE, "train", folder / training, "--label", label, "--out", out)
            printed = run(MILLRACE, "predict", out, folder / test, "--keep", label, "--output-format", "csv")
            ours = json.loads(run(MILLRACE, "evaluate", out, folder / test, "--json"))
        table = pd.read_csv(io.StringIO(printed), dtype={label: str, "prediction": str})
        positive = table.columns[-1].removeprefix("probability ")
        truth, guess, probability = table[label] == positive, table["prediction"] == positive, table.iloc[:, -1]
        theirs = {
            "auc": metrics.roc_auc_score(truth, probability),
            "pr_auc": metrics.average_precision_score(truth, probability),
            "loss": metrics.log_loss(truth, probability),
            "accuracy": metrics.accuracy_score(truth, guess),
            "precision": metrics.precision_score(truth, guess),
            "recall": metrics.recall_score(truth, guess),
            "f1": metrics.f1_score(truth, guess),
        }
        difference = max(abs(ours[metric] - value) for metric, value in theirs.items())
        print(f"{name}: AUC {theirs['auc']:.3f}; evaluate differs from scikit-learn by at most {difference:.6f}")


if __name__ == "__main__":
    run(MILLRACE, "--version")  # The first run builds.
    speed(Path(sys.argv[1]).resolve())
    width(Path(sys.argv[1]).resolve())
    if len(sys.argv) > 2:
        scores(Path(sys.argv[2]).resolve())
