"""The states of earlier builds still resume. `python test_stored.py FOLDER SAMPLES` wrote the samples with each."""

import gzip
import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import millrace

VERSION_1 = "release-0.2.0.json"
VERSION_2 = "before-lanes.json"
PARQUET = Path(__file__).parents[2] / "formats/parquet/src/test/resources/layouts/snappy.parquet"
SAME_ORDER = [(VERSION_1, name) for name in ("a.csv", "photos", "days", "packed in order", "padded")]
SAME_ORDER += [(VERSION_2, name) for name in ("a.csv", "photos", "days", "parts", "in order", "gzip in order")]
NEW_ORDER = [(VERSION_1, name) for name in ("a.parquet", "parts", "mix", "packed")]
NEW_ORDER += [(VERSION_2, name) for name in ("a.parquet", "a.csv.gz", "mix", "skipping")]


def write_data(folder):
    tables = {"a": 0, "parts/train": 0, "parts/test": 50, "days/1/part": 0, "days/2/part": 50}
    files = {f"{name}.csv": "id,word\n" + "".join(f"{at + i},w{i}\n" for i in range(50)) for name, at in tables.items()}
    files |= {f"photos/{i:02}/a.ppm": f"P3 2 2 255\n{' 9' * 12}\n" for i in range(50)}
    texts = (" ".join(f"w{(i + k) % 50}" for k in range(1 + i % 7)) for i in range(50))
    files["text.jsonl"] = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    model = {"type": "WordLevel", "unk_token": "w0", "vocab": {f"w{i}": i for i in range(50)}}
    files["tokenizer.json"] = json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copy(PARQUET, folder / "a.parquet")
    (folder / "a.csv.gz").write_bytes(gzip.compress(files["a.csv"].encode(), compresslevel=0, mtime=0))
    for name in [*files, "a.parquet", "a.csv.gz"]:
        os.utime(folder / name, (1_700_000_000, 1_700_000_000))


def loader_of(folder, name, **more):
    if name.startswith(("packed", "padded")):
        more |= {"pad": {"tokens": 0}} if name == "padded" else {"pack": millrace.Packing(4, separator=0)}
        tokenizer = millrace.Tokenizer(folder / "tokenizer.json")
        return millrace.load(folder / "text.jsonl", 8, tokenizer=tokenizer, shuffle="in order" not in name, **more)
    path = {"in order": "a.parquet", "gzip in order": "a.csv.gz", "skipping": "a.csv"}.get(name, name)
    source = {folder / "a.csv": 1, folder / "parts/test.csv": 3} if name == "mix" else folder / path
    options = {"image": millrace.Image().resize(3, 3)} if name == "photos" else {"columns": ["id"]}
    options |= {"shuffle": "in order" not in name, "skip_errors": int(name == "skipping")}
    return millrace.load(source, 8, seed=5, validation_split=0.3 * (name == "days"), **options | more)


def ids(batches):
    return [next(batch[name] for name in ("id", "label", "tokens") if name in batch).tolist() for batch in batches]


def resumed(folder, name, samples=VERSION_1):
    sample = json.loads(Path(__file__).with_name(samples).read_text())[name]
    loader = loader_of(folder, name)
    loader.load_state_dict(sample["state"])
    return loader, sample


@pytest.mark.parametrize(("samples", "name"), SAME_ORDER)
def test_a_stored_state_gives_the_batch_that_came_next(tmp_path, samples, name):
    write_data(tmp_path)
    loader, sample = resumed(tmp_path, name, samples)
    loader.load_state_dict(loader.state_dict())
    assert ids(itertools.islice(loader, 1)) == [sample["next"]]


@pytest.mark.parametrize(("samples", "name"), NEW_ORDER)
def test_where_the_order_has_changed_the_epoch_starts_again(tmp_path, samples, name, caplog):
    write_data(tmp_path)
    assert ids(resumed(tmp_path, name, samples)[0]) == ids(loader_of(tmp_path, name))
    assert "starts again" in caplog.text


@pytest.mark.parametrize("samples", [VERSION_1, VERSION_2])
def test_a_stored_state_of_other_data_is_refused(tmp_path, samples):
    write_data(tmp_path)
    (tmp_path / "a.csv").write_text("id,word\n1,w\n")
    with pytest.raises(millrace.DataError, match=r"a\.csv is new or has changed"):
        list(resumed(tmp_path, "a.csv", samples)[0])


def test_a_state_of_this_build_with_other_stages_is_refused_and_not_restarted(tmp_path):
    write_data(tmp_path)
    loader = loader_of(tmp_path, "a.csv")
    next(iter(loader))
    other = loader_of(tmp_path, "skipping")
    other.load_state_dict(loader.state_dict())
    with pytest.raises(millrace.DataError, match="of another pipeline"):
        list(other)


def test_a_resumed_run_is_not_scored_on_rows_that_it_has_trained_on(tmp_path):
    write_data(tmp_path)
    validation = millrace.load(tmp_path / "days/*/*.csv", 8, validation_split=0.3, split="validation")
    of_a_new_run = {row for batch in ids(validation) for row in batch}
    loader, sample = resumed(tmp_path, "days")
    assert of_a_new_run & set(sample["trained"])
    list(loader)
    assert sorted(row for batch in ids(loader) for row in batch) == sample["trained"]
    assert sorted(row for batch in ids(validation) for row in batch) == sorted(set(range(100)) - set(sample["trained"]))


def sample_of(loader):
    batches = iter(loader)
    ids(itertools.islice(batches, 2))
    sample = {"state": loader.state_dict(), "next": ids(batches)[0]}
    return sample | {"trained": sorted(row for batch in ids(loader) for row in batch)}


if __name__ == "__main__":
    data = Path(sys.argv[1])
    write_data(data)
    names = [name for samples, name in SAME_ORDER + NEW_ORDER if samples == sys.argv[2]]
    written = {name: sample_of(loader_of(data, name)) for name in names}
    Path(__file__).with_name(sys.argv[2]).write_text(json.dumps(written) + "\n")
