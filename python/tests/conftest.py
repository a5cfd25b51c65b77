import io
import json
import socket
import subprocess
import tarfile

import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 103


def picture(number):
    noise = np.random.default_rng(number).integers(0, 100, (40 + number % 3, 48, 3))
    out = io.BytesIO()
    PIL.Image.fromarray((noise + 150 * (number % 2)).astype("uint8")).save(out, "JPEG")
    return out.getvalue()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder for each format. In all but the images, 103 rows have an `id`, in three files."""
    root = tmp_path_factory.mktemp("data")
    for name in ("csv", "jsonl", "parquet", "tar", "images/cat", "images/dog"):
        (root / name).mkdir(parents=True)
    for part, ids in enumerate(np.array_split(np.arange(ROWS), 3)):
        (root / f"csv/{part}.csv").write_text("id,word\n" + "".join(f"{i},w{i}\n" for i in ids))
        lines = [json.dumps({"id": int(i), "word": f"w{i}"}) + "\n" for i in ids]
        (root / f"jsonl/{part}.jsonl").write_text("".join(lines))
        table = pa.table({"id": ids, "word": [f"w{i}" for i in ids]})
        pq.write_table(table, root / f"parquet/{part}.parquet", row_group_size=10)
        with tarfile.open(root / f"tar/{part}.tar", "w") as tar:
            for i in ids:
                for suffix, content in (("cls", str(i).encode()), ("jpg", picture(i))):
                    member = tarfile.TarInfo(f"{i}.{suffix}")
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
    for i in range(65):
        (root / f"images/{['cat', 'dog'][i % 2]}/{i}.jpg").write_bytes(picture(i))
    for name, compression in (("tfrecord", "none"), ("gzip", "gzip")):
        command = ["convert", root / "csv", "--out", root / name, "--shards", "3", "--compression", compression]
        subprocess.run(["millrace", *command], check=True, capture_output=True)
    return root


@pytest.fixture
def tokenizer(tmp_path):
    model = {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0, "end": 1, "a": 2, "b": 3, "c": 4}}
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}))
    return path


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
