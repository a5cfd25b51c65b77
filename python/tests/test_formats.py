"""Arrow, NumPy and JSON arrays give what their own readers give."""

import datetime
import decimal
import gzip
import json

import datasets
import numpy as np
import pyarrow as pa
import pytest
from shares import global_batches, joined, rows_by_id, table_of

import millrace


def every_type(rows):
    def some(make, kind=None):
        return pa.array([None if i % 7 == 3 else make(i) for i in range(rows)], kind)

    return pa.table(
        {
            "id": range(rows),
            "flag": some(lambda i: i % 3 == 0),
            "small": some(lambda i: i % 100, pa.uint8()),
            "text": some(lambda i: "é" * (i % 9), pa.large_string()),
            "view": some(lambda i: "v" * (i % 30), pa.string_view()),
            "fixed": some(lambda i: i.to_bytes(3), pa.binary(3)),
            "coded": some(lambda i: f"c{i % 5}").dictionary_encode(),
            "day": some(lambda i: datetime.date(2020, 1, 1 + i % 28), pa.date64()),
            "clock": some(lambda i: datetime.time(i % 24), pa.time32("s")),
            "moment": some(lambda i: i, pa.timestamp("ms", "UTC")),
            "price": some(lambda i: decimal.Decimal(i - 50) / 4, pa.decimal128(30, 2)),
            "lists": some(lambda i: [[j, None] for j in range(i % 3)]),
            "pair": some(lambda i: [i, 0.5], pa.list_(pa.float32(), 2)),
            "nest": some(lambda i: {"a": i, "b": [{"c": str(i)}]}),
            "map": some(lambda i: [("k", i)], pa.map_(pa.string(), pa.int32())),
        }
    )


@pytest.mark.parametrize(
    ("writer", "compression"), [(pa.ipc.new_file, None), (pa.ipc.new_file, "lz4"), (pa.ipc.new_stream, "zstd")]
)
def test_arrow_gives_pyarrows_values(tmp_path, writer, compression):
    rows = every_type(500)
    with writer(tmp_path / "a.arrow", rows.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
        out.write_table(rows, 203)
    assert rows_by_id(table_of(tmp_path)) == rows.to_pylist()
    unbroken, _ = global_batches(tmp_path, 30, columns=["id", "nest.b.c"])
    _, state = global_batches(tmp_path, 30, steps=5, columns=["id", "nest.b.c"])
    assert global_batches(tmp_path, 30, 2, state, columns=["id", "nest.b.c"])[0] == unbroken[5:]


def write_arrow(path, rows):
    with pa.ipc.new_stream(path, rows.schema) as out:
        out.write_table(rows, 300)


def test_short_strings_of_every_length_keep_their_rows_in_a_shuffle(tmp_path):
    rng = np.random.default_rng(0)
    lengths = {f"up to {most}": rng.integers(most + 1, size=2000) for most in (0, 3, 8, 9, 16, 17, 24, 25)}
    words = {name: [bytes(rng.integers(1, 256, n, np.uint8)) for n in own] for name, own in lengths.items()}
    odd = {"nulls": [word or None for word in words["up to 9"]], "zeros": [b"\0a\0"[: i % 4] for i in range(2000)]}
    rows = pa.table({"id": range(2000), **words, **odd})
    write_arrow(tmp_path / "a.arrow", rows)
    assert rows_by_id(table_of(tmp_path)) == rows.to_pylist()
    for batch in millrace.load(tmp_path, 300):
        assert batch["up to 9"].dtype.kind == batch["up to 3"].dtype.kind == "S"
        for name, own in (words | {"zeros": odd["zeros"]}).items():
            assert batch[name].tolist() == [own[i] for i in batch["id"]]


def test_what_lies_under_arrows_nulls_does_not_show(tmp_path):
    valid = pa.array([True, False, True]).buffers()[1]
    stored = [pa.array([7, 8, 9], kind) for kind in (pa.int64(), pa.int16())] + [pa.array(["a", "b", "c"])]
    columns = [pa.Array.from_buffers(each.type, 3, [valid, *each.buffers()[1:]]) for each in stored]
    write_arrow(tmp_path / "a.arrow", pa.table(columns, ["long", "short", "text"]))
    (batch,) = millrace.load(tmp_path, 3, shuffle=False, defaults={"long": 0, "short": 0, "text": ""})
    assert [column.tolist() for column in batch.values()] == [[7, 0, 9], [7, 0, 9], [b"a", b"", b"c"]]


def test_a_streams_dictionary_may_grow_or_be_replaced_and_its_end_must_be_there(tmp_path):
    words = [["a"], ["a", "b"], ["c"]]
    batches = [pa.record_batch({"word": pa.array(some).dictionary_encode()}) for some in words]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(tmp_path / "a.arrow", batches[0].schema, options=options) as out:
        for batch in batches:
            out.write_batch(batch)
    assert table_of(tmp_path, shuffle=False)["word"].to_pylist() == joined(words)
    (tmp_path / "a.arrow").write_bytes((tmp_path / "a.arrow").read_bytes()[:-8])
    with pytest.raises(millrace.DataError, match=r"a\.arrow.*cut short"):
        millrace.load(tmp_path, 2)


def test_a_saved_data_set_has_its_parts_and_classes_and_none_of_its_caches(tmp_path):
    def part(ids):
        rows = {"id": ids, "label": [i % 2 for i in ids], "vector": [[i, 0.5] for i in ids]}
        return datasets.Dataset.from_dict(rows).cast_column("label", datasets.ClassLabel(names=["no", "yes"]))

    parts = datasets.DatasetDict(train=part(range(90)), test=part(range(90, 100)))
    parts.save_to_disk(tmp_path, num_shards={"train": 3, "test": 1})
    datasets.load_from_disk(tmp_path).map(lambda row: {"id": -1})
    assert rows_by_id(table_of(tmp_path)) == parts["train"].to_list()
    assert rows_by_id(table_of(tmp_path / "test")) == rows_by_id(table_of(tmp_path, split="test"))
    with millrace.load(tmp_path, 4, split="test") as loader:
        assert (loader.classes, len(loader), loader.peek()["vector"].shape) == (["no", "yes"], 3, (4, 2))
    next(tmp_path.glob("train/data-00002*")).unlink()
    with pytest.raises(millrace.DataError, match="is missing"):
        millrace.load(tmp_path, 4)


def test_arrays_are_columns_in_shards_and_are_shuffled_globally(tmp_path):
    x = np.random.default_rng(0).random((400, 2, 3)).astype(">f4")
    for shard, rows in enumerate(np.split(np.arange(400), [150])):
        np.save(tmp_path / f"x_train_{shard}.npy", np.asfortranarray(x[rows]) if shard else x[rows])
        np.save(tmp_path / f"id_train_{shard}.npy", rows)
    np.save(tmp_path / "id_test.npy", [-1])
    np.save(tmp_path / "x_test.npy", x[:1])
    with millrace.load(tmp_path, 64) as loader:
        batches = list(loader)
        assert not any("lanes" in stage for stage in loader.statistics().stages)
    assert sorted(np.concatenate([batch["id"] for batch in batches])) == list(range(400))
    assert all(np.array_equal(batch["x"], x[batch["id"]]) for batch in batches)
    assert global_batches(tmp_path, 64, 3)[0] == [batch["id"].tolist() for batch in batches]


def test_a_structured_array_and_a_flat_one_of_tokens(tmp_path):
    kind = np.dtype([("id", "u1"), ("word", "U3"), ("pair", "f8", 2), ("day", "M8[D]")], align=True)
    np.save(tmp_path / "a.npy", np.array([(1, "é", [1, 2], "2020-02-03"), (2, "abc", [3, 4], "NaT")], kind))
    assert rows_by_id(table_of(tmp_path / "a.npy")) == [
        {"id": 1, "word": "é", "pair": [1, 2], "day": datetime.date(2020, 2, 3)},
        {"id": 2, "word": "abc", "pair": [3, 4], "day": None},
    ]
    np.save(tmp_path / "b.npy", np.arange(16, dtype="uint16"))
    options = {"format": "uint16", "pack": millrace.Packing(8), "shuffle": False, "column": "tokens"}
    assert global_batches(tmp_path / "b.npy", 2, **options)[0] == [np.arange(16).reshape(2, 8).tolist()]
    with pytest.raises(millrace.DataError, match="columns of the same rows"):
        millrace.load(tmp_path, 2)
    np.save(tmp_path / "c.npy", np.array([{}]))
    with pytest.raises(millrace.DataError, match="pickled"):
        millrace.load(tmp_path / "c.npy", 2)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda rows: json.dumps(rows).encode(),
        lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig") + b"\n",
        lambda rows: gzip.compress(json.dumps(rows).encode()),
    ],
)
def test_a_json_array_gives_its_elements(tmp_path, spelled):
    rows = [{"id": i, "text": '],\\"{é' * (i % 400), "lists": [[i], []]} for i in range(900)]
    (tmp_path / "a.json").write_bytes(spelled(rows))
    assert rows_by_id(table_of(tmp_path)) == rows
    unbroken, _ = global_batches(tmp_path, 50, shuffle=False)
    _, state = global_batches(tmp_path, 50, steps=11, shuffle=False)
    assert global_batches(tmp_path, 50, 1, state, shuffle=False)[0] == unbroken[11:]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[{"id": 1}, {"id": 2},', "cut short"),
        ("", "is empty"),
        ('[{"id": 1}, 2]', "element is not a JSON object"),
        ('[{"id": 1} {"id": 2}]', "comma is missing"),
        ('[{"id": 1}]\n[{"id": 2}]', "more follows"),
    ],
)
def test_a_damaged_json_array_is_an_error(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(millrace.DataError, match=rf"a\.json.*{words}"):
        table_of(tmp_path)
