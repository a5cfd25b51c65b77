#!/usr/bin/env python3
"""Delta Lake, Iceberg, Arrow and filters, as rows of a Markdown table.

    tables.py DATA_DIR [--rounds N]

It needs feed.py's data under DATA_DIR, which feeding.py makes, and deltalake and datasets. MILLRACE_PYICEBERG names a
Python that has pyiceberg.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import datasets
import deltalake
import feed
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from feeding import arguments, compare, measured

import millrace

MANY_FILES, PARTITIONS = 100_000, 20

ICEBERG = """
import sys, pathlib, pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
root = pathlib.Path(sys.argv[1])
catalog = SqlCatalog("c", uri=f"sqlite:///{root}/c.db", warehouse=f"file://{root}")
catalog.create_namespace("iceberg")
for name in ("clicks", "many"):
    files = sorted((root / name).glob("*/*.parquet" if name == "many" else "*.parquet"))
    table = catalog.create_table(f"iceberg.{name}", pq.read_schema(files[0]), f"file://{root}/iceberg/{name}")
    table.add_files([f"file://{file}" for file in (files[:1] if name == "many" else files)])
    first = next(iter(table.scan().plan_files())).file
    names = ("record_count", "file_size_in_bytes", "value_counts", "null_value_counts", "lower_bounds", "upper_bounds")
    same = {name: getattr(first, name) for name in names}
    same |= {"content": DataFileContent.DATA, "file_format": FileFormat.PARQUET, "partition": Record()}
    for start in range(1, len(files) if name == "many" else 0, 10_000):
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for file in files[start : start + 10_000]:
                append.append_data_file(DataFile.from_args(file_path=f"file://{file}", **same))
"""


def link(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    os.link(file, target)


def write_many(rows: Any, table: Path) -> None:
    """Writes a Delta table whose files are copies of its first, with statistics and a checkpoint."""
    deltalake.write_deltalake(table, rows)
    actions = map(json.loads, (table / f"_delta_log/{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    names = [f"{number // 1000}/{number}.parquet" for number in range(MANY_FILES)]
    for number, name in enumerate(names):
        if number % 1000:
            link(table / names[number - 1], table / name)
        else:
            (table / name).parent.mkdir()
            (table / name).write_bytes((table / added["path"]).read_bytes())
    lines = [json.dumps({"add": added | {"path": name}}) + "\n" for name in names]
    (table / f"_delta_log/{1:020}.json").write_text("".join(lines))
    deltalake.DeltaTable(table).create_checkpoint()


def write(clicks: Path, root: Path) -> None:
    files = sorted(clicks.glob("*.parquet"))
    for file in files:
        link(file, root / "clicks" / file.name)
    for partition in range(PARTITIONS):
        for file in files[:4]:
            link(file, root / "days" / f"day={partition}" / file.name)
    deltalake.convert_to_deltalake(root / "clicks")
    days = deltalake.Schema([deltalake.Field("day", "long")])
    deltalake.convert_to_deltalake(root / "days", partition_by=days, partition_strategy="hive")
    rows = pa.concat_tables(map(pq.read_table, files))
    write_many(rows[:1000], root / "many")
    datasets.Dataset(rows).save_to_disk(root / "saved", num_shards=len(files))
    subprocess.run([os.environ["MILLRACE_PYICEBERG"], "-c", ICEBERG, root], check=True)


def run(path: str, side: str) -> dict[str, float]:
    if side == "datasets":
        shuffled = datasets.load_from_disk(path).shuffle(0).with_format("arrow")
        return feed.timed(len(batch) for _ in iter(int, 1) for batch in shuffled.iter(feed.TABLE_BATCH))
    return feed.timed(len(batch["label"]) for batch in feed.forever(millrace.load(path, feed.TABLE_BATCH)))


def first_batch(path: Path) -> float:
    began = time.perf_counter()
    with millrace.load(path, feed.TABLE_BATCH) as loader:
        next(iter(loader))
        return time.perf_counter() - began


def bytes_read(path: Path, **options: Any) -> int:
    """Returns all that the engine has read by the end of one epoch, with its own jars."""
    with millrace.load(path, feed.TABLE_BATCH, **options) as loader:
        for _ in loader:
            pass
        return sum(child.io_counters().read_chars for child in psutil.Process().children())


def main(data: Path, rounds: int) -> None:
    plain, root = data / "feed" / "clicks", data / "tables"
    if not root.exists():
        write(plain, root)

    def beside(name: str, path: Path, peer: Path, side: str) -> None:
        ours, theirs = ([sys.executable, __file__, data, "--one", *own] for own in ([path, "millrace"], [peer, side]))
        compare(name, lambda: measured(ours), lambda: measured(theirs), rounds)

    beside("Delta Lake | its plain files", root / "clicks", plain, "millrace")
    beside("Iceberg | its plain files", root / "iceberg/clicks", plain, "millrace")
    beside("Arrow | Parquet", root / "saved", plain, "millrace")
    beside("Arrow | `datasets`, shuffled", root / "saved", root / "saved", "datasets")
    for name, path in (("Delta Lake", root / "many"), ("Iceberg", root / "iceberg/many")):
        seconds = statistics.median(first_batch(path) for _ in range(rounds))
        print(f"| {name}, {MANY_FILES:,} files | the first batch after {seconds:.1f} s |", flush=True)
    share = bytes_read(root / "days", filters=[("day", "=", 3)]) / bytes_read(root / "days")
    print(f"| one partition in {PARTITIONS} | {share:.3f} of the bytes |")


if __name__ == "__main__":
    given = arguments(__doc__)
    if given.one:
        print(json.dumps(run(*given.one)), flush=True)
        os._exit(0)
    main(given.data.absolute(), given.rounds)
