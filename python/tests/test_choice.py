"""`filters` and `balance`."""

import collections
import datetime
import decimal
import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from shares import global_batches, joined, table_of

import millrace

IDS = np.arange(1000)
ROWS = pa.table(
    {
        "id": IDS,
        "year": (2020 + IDS // 200).astype("uint16"),
        "lang": [["en", "de", "é", None][i % 4] for i in IDS],
        "score": pa.array([float("nan") if i % 50 == 0 else i // 100 / 10 for i in IDS], pa.float32()),
        "time": pa.array(IDS * 3_600_000, pa.timestamp("ms")),
        "price": [decimal.Decimal(int(i)) / 4 for i in IDS],
        "label": (IDS % 10 == 0) * 1 + (IDS % 100 == 0),
    }
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("choice")
    pq.write_table(ROWS, root / "a.parquet", row_group_size=100)
    pq.write_to_dataset(ROWS, root / "years", partition_cols=["year"])
    plain = ROWS.select(["id", "year", "lang", "label"])
    pyarrow.feather.write_feather(plain, root / "a.arrow", chunksize=64)
    pyarrow.csv.write_csv(plain, root / "a.csv")
    (root / "a.json").write_text(json.dumps(plain.to_pylist()))
    (root / "a.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, plain.to_pylist())).encode()))
    return root


@pytest.mark.parametrize(
    "filters",
    [
        [("year", ">=", 2023), ("lang", "in", {"en", "é"})],
        [[("year", "<", 2021)], [("lang", "not in", ["en", "de"]), ("id", "!=", 999)]],
        [("lang", "in", [None, "de"]), ("lang", "not in", ["x"])],
        [("score", "!=", 0.5)],
        [("score", "<=", 0.5), ("id", ">", 10.5)],
        [("time", ">", datetime.datetime(1970, 2, 1, 3)), ("price", "<=", decimal.Decimal("200.25"))],
    ],
)
def test_filters_are_pyarrows(files, filters):
    expected = ROWS.filter(pq.filters_to_expression(filters))["id"].to_pylist()
    assert 0 < len(expected) < 1000
    assert table_of(files / "a.parquet", filters=filters, shuffle=False)["id"].to_pylist() == expected


@pytest.mark.parametrize("name", ["years", "a.arrow", "a.csv", "a.json", "a.jsonl.gz"])
def test_filtered_batches_are_full_and_resume_on_other_ranks(files, name):
    options = {"filters": [("year", ">", 2021), ("lang", "==", "de")], "columns": ["id"]}
    unbroken, _ = global_batches(files / name, 16, **options)
    assert sorted(joined(unbroken)) == list(range(401, 1000, 4))
    assert {len(batch) for batch in unbroken[:-1]} == {16}
    _, state = global_batches(files / name, 16, steps=3, **options)
    assert global_batches(files / name, 16, 2, state, **options)[0] == unbroken[3:]


def test_what_statistics_rule_out_is_not_read(tmp_path):
    pq.write_to_dataset(ROWS, tmp_path, partition_cols=["year"], row_group_size=50, use_threads=False)
    next(tmp_path.glob("year=2020/*")).write_bytes(b"not Parquet")
    damaged = next(tmp_path.glob("year=2021/*"))
    damaged.write_bytes(b"PAR1" + b"\xff" * 100 + damaged.read_bytes()[104:])
    assert table_of(tmp_path, filters=[("year", ">", 2020), ("id", ">=", 275)]).num_rows == 725


def test_origins_and_held_out_rows_do_not_depend_on_the_filter(files):
    options = {"validation_split": 0.2, "split": "validation", "origins": True, "column": "__row__"}
    held_out = joined(global_batches(files / "a.parquet", 16, **options)[0])
    some = joined(global_batches(files / "a.parquet", 16, filters=[("lang", "=", "en")], **options)[0])
    assert sorted(some) == sorted(row for row in held_out if row % 4 == 0)


def test_a_filter_that_cannot_be_meant_is_refused(files):
    for filters, kind, words in [
        ([("yaer", "=", 1)], millrace.DataError, "'year'"),
        ([("lang", "=", 1)], ValueError, "cannot be compared with 1"),
        ([("lang", "=", None)], ValueError, "passes no comparison"),
        ([("lang", "like", "e")], ValueError, "operator is one of"),
        ([("year", "=", 1999)], millrace.DataError, "no row passes"),
    ]:
        with pytest.raises(kind, match=words):
            millrace.load(files / "years", 4, filters=filters)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_balance_draws_each_value_equally_and_the_common_rows_take_turns(files, name):
    with millrace.load(files / name, 50, balance="label", columns=["id"]) as loader:
        epochs = [[batch["id"].tolist() for batch in loader] for _ in range(12)]
    labels = ROWS["label"].to_numpy()
    for epoch in epochs:
        assert sorted(np.bincount(labels[joined(epoch)])) == [333, 333, 334]
    times = collections.Counter(joined(epochs[0]))
    assert {times[row] for row in range(0, 1000, 100)} <= {33, 34}
    assert len({row for epoch in epochs for batch in epoch for row in batch}) > 950
    options = {"balance": "label", "columns": ["id"]}
    _, state = global_batches(files / name, 50, steps=3, **options)
    assert global_batches(files / name, 50, 2, state, **options)[0] == epochs[0][3:]


def test_balance_draws_no_held_out_row_and_refuses_a_null(files):
    path = files / "a.parquet"
    held_out = joined(global_batches(path, 50, validation_split=0.3, split="validation")[0])
    drawn = joined(global_batches(path, 50, validation_split=0.3, balance="label")[0])
    assert len(drawn) + len(held_out) == 1000 and not set(drawn) & set(held_out)
    with pytest.raises(millrace.DataError, match="'lang' is missing"):
        global_batches(path, 50, balance="lang")


def test_image_folders_are_filtered_and_balanced(data, tmp_path):
    for name, count in (("cat", 18), ("dog", 2), ("elk", 4)):
        (tmp_path / name).mkdir()
        for number in range(count):
            (tmp_path / name / f"{number}.jpg").write_bytes((data / "images/cat/0.jpg").read_bytes())
    options = {"image": millrace.Image().random_crop(8, 8), "filters": [("label", "<", 2)], "balance": "label"}
    with millrace.load(tmp_path, 20, **options) as loader:
        (batch,) = loader
    assert np.bincount(batch["label"]).tolist() == [10, 10]
    assert len({image.tobytes() for image in batch["image"][batch["label"] == 1]}) > 2
