"""The states that release 0.2.0 stored still resume. `python test_stored.py FOLDER` wrote the samples."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import millrace

SAMPLES = Path(__file__).with_name("release-0.2.0.json")
PARQUET = Path(__file__).parents[2] / "formats/parquet/src/test/resources/layouts/snappy.parquet"
NAMES = ["a.csv", "a.parquet"]


def loader_of(folder, name):
    (folder / "a.csv").write_text("id,word\n" + "".join(f"{i},w{i}\n" for i in range(50)))
    shutil.copy(PARQUET, folder / "a.parquet")
    os.utime(folder / name, (1_700_000_000, 1_700_000_000))
    return millrace.load(folder / name, 8, columns=["id"], seed=5)


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_state_gives_the_batch_that_came_next(tmp_path, name):
    sample = json.loads(SAMPLES.read_text())[name]
    loader = loader_of(tmp_path, name)
    loader.load_state_dict(sample["state"])
    assert next(iter(loader))["id"].tolist() == sample["next"]


def sample_of(loader):
    batches = iter(loader)
    next(batches)
    next(batches)
    return {"state": loader.state_dict(), "next": next(batches)["id"].tolist()}


if __name__ == "__main__":
    SAMPLES.write_text(json.dumps({name: sample_of(loader_of(Path(sys.argv[1]), name)) for name in NAMES}) + "\n")
