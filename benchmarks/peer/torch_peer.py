#!/usr/bin/env python3
"""What PyTorch users read with today: pyarrow, Hugging Face streaming, WebDataset and the DataLoader.

    torch_peer.py make DIR              write the data (after the other two peers have made theirs)
    torch_peer.py run DIR NAME FORM     print examples a second

    records-parquet, clicks-parquet     `pyarrow`: by hand, a thread to a core, shuffled in windows of 10,000
                                        `datasets`: streaming with a buffer of 10,000, for 20,000 rows
    clicks-jsonl                        `pyarrow`, as above, on zstd-compressed JSON Lines
    augment                             `folder`: DataLoader, a worker to a core, on class folders
                                        `tar`: the same through WebDataset

Needs pytorch, torchvision, pyarrow, datasets and webdataset.
"""

import json
import os
import statistics
import sys
import tarfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

CORES = len(os.sched_getaffinity(0))


def make(root: Path) -> None:
    rng = np.random.default_rng(0)
    for name in ("records-parquet", "clicks-parquet", "clicks-jsonl", "tar"):
        (root / name).mkdir(exist_ok=True)
    photos = sorted((root / "files").glob("*/*.jpg"), key=lambda path: path.name)
    for shard in range(8):
        x = rng.standard_normal((250_000, 16), dtype=np.float32)
        lists = pa.ListArray.from_arrays(np.arange(0, x.size + 1, 16, dtype=np.int32), x.ravel())
        pq.write_table(
            pa.table({"features": lists, "label": (x[:, :4].sum(1) > 0).astype(np.int64)}),
            root / f"records-parquet/{shard}.parquet",
        )
        options = pa.csv.ConvertOptions(
            column_types={f"i{n}": pa.float32() for n in range(13)}, strings_can_be_null=True
        )
        clicks = pa.csv.read_csv(root / f"clicks-csv/{shard}.csv", convert_options=options)
        pq.write_table(clicks, root / f"clicks-parquet/{shard}.parquet", compression="zstd")
        with pa.output_stream(root / f"clicks-jsonl/{shard}.jsonl.zst") as out:
            out.write("".join(json.dumps(row) + "\n" for row in clicks.to_pylist()).encode())
        with tarfile.open(root / f"tar/{shard}.tar", "w") as tar:
            for photo in photos[shard::8]:
                for suffix, content in ((".cls", photo.parent.name[-1].encode()), (".jpg", photo.read_bytes())):
                    member = tarfile.TarInfo(photo.stem + suffix)
                    member.size = len(content)
                    tar.addfile(member, BytesIO(content))


def array(column: Any) -> Any:
    """Numbers become NumPy arrays. Strings stay in Arrow's buffers, which costs the peer nothing."""
    if pa.types.is_list(column.type):
        return column.flatten().to_numpy().reshape(len(column), -1)
    return column if pa.types.is_string(column.type) else column.to_numpy(zero_copy_only=False)


def by_hand(files: list[Path], batch: int) -> int:
    def read(path: Path) -> int:
        rng, rows = np.random.default_rng(0), 0
        if path.suffix == ".parquet":
            windows = pq.ParquetFile(path).iter_batches(10_000, use_threads=False)
        else:
            windows = pa.json.open_json(pa.input_stream(path), pa.json.ReadOptions(False, 8 << 20))
        for window in windows:
            columns = [array(c) for c in window.take(rng.permutation(len(window))).columns]
            for at in range(0, len(window), batch):
                sliced = [c[at : at + batch] for c in columns]
                rows += len(sliced[0])
        return rows

    with ThreadPoolExecutor(CORES) as pool:
        return sum(pool.map(read, files))


def streaming(files: list[Path], batch: int) -> int:
    import datasets

    rows = datasets.IterableDataset.from_parquet(list(map(str, files))).shuffle(0, buffer_size=10_000).take(20_000)
    return sum(len(b["label"]) for b in rows.with_format("numpy").iter(batch))


def data_loader(root: Path, form: str, batch: int, **options: bool) -> Any:
    import torch
    import torchvision
    import webdataset
    from torchvision.transforms import v2

    steps = v2.Compose(
        [
            v2.RandomResizedCrop(224, antialias=False),
            v2.RandomHorizontalFlip(),
            v2.ToDtype(torch.float32),
            v2.Normalize([123.7, 116.3, 103.5], [58.4, 57.1, 57.4]),
        ]
    )

    def decode(sample: dict[str, bytes]) -> tuple[Any, int]:
        jpeg = torch.frombuffer(bytearray(sample["jpg"]), dtype=torch.uint8)
        return steps(torchvision.io.decode_jpeg(jpeg)), int(sample["cls"])

    if form == "folder":
        data = torchvision.datasets.ImageFolder(root / "files", steps, loader=torchvision.io.decode_image)
    else:
        data = webdataset.WebDataset(list(map(str, (root / "tar").iterdir())), shardshuffle=8).shuffle(1000).map(decode)
    options |= {"shuffle": form == "folder", "persistent_workers": True}
    return torch.utils.data.DataLoader(data, batch, num_workers=CORES, **options)


def loader(root: Path, form: str) -> Callable[[], int]:
    batches = data_loader(root, form, 32)
    return lambda: sum(len(labels) for _, labels in batches)


def rate(root: Path, name: str, form: str) -> float:
    if name == "augment":
        one_pass = loader(root, form)
    else:
        files, batch = sorted((root / name).iterdir()), 64 if "records" in name else 1024
        one_pass = partial({"pyarrow": by_hand, "datasets": streaming}[form], files, batch)
    rates = []
    for _ in range(4):
        start = time.perf_counter()
        rates.append(one_pass() / (time.perf_counter() - start))
    return statistics.median(rates[1:])


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]))
    else:
        print(round(rate(Path(sys.argv[2]), *sys.argv[3:])))
