"""Delta Lake and Iceberg tables give what their own readers give, and a run keeps to its snapshot."""

import datetime
import http.server
import json
import os
import subprocess
import threading
import zipfile
from pathlib import Path

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from shares import global_batches, joined, rows_by_id, table_of

import millrace

SPARK = Path(__file__).parents[2] / "cli/src/test/resources/tables/spark.zip"
EXPECTED = [name for name in zipfile.ZipFile(SPARK).namelist() if name.startswith("expected/")]

PYICEBERG = """
import sys, pyarrow as pa, pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import DoubleType
root = sys.argv[1]
catalog = SqlCatalog("c", uri=f"sqlite:///{root}/c.db", warehouse=f"file://{root}")
catalog.create_namespace("db")
rows = pa.table({"id": range(300), "lang": ["en", "de", None] * 100, "nest": [{"a": [i]} for i in range(300)]})
table = catalog.create_table("db.t", rows.schema)
pq.write_table(rows[:50], f"{root}/plain.parquet")
table.add_files([f"file://{root}/plain.parquet"])
table.update_spec().add_identity("lang").commit()
table.append(rows[50:])
table.delete("id >= 280")
table.update_schema().rename_column("lang", "language").add_column("score", DoubleType()).commit()
pq.write_table(table.scan().to_arrow(), f"{root}/expected.parquet")
print(table.metadata_location.removeprefix("file://"))
"""


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    root = tmp_path_factory.mktemp("spark tables%")
    zipfile.ZipFile(SPARK).extractall(root)
    return root


def numbered(first, end):
    ids = np.arange(first, end)
    return pa.table({"id": ids, "part": ids % 4, "word": [f"w{i}" for i in ids]})


def own_reading(path):
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path))
    return pa.table(query.execute("select * from t").read_all())


@pytest.mark.parametrize("expected", EXPECTED)
def test_sparks_tables_give_sparks_rows(spark, expected):
    _, kind, name, _ = expected.split("/")
    is_newest = name not in ("vectors", "positions") or (kind, name) == ("iceberg", "vectors")
    version = None if is_newest else Path(expected).stem
    assert rows_by_id(table_of(spark / kind / name, version=version)) == rows_by_id(pq.read_table(spark / expected))


@pytest.mark.parametrize("table", ["delta/mapped", "iceberg/vectors"])
def test_filters_on_a_table_with_deletes_are_pyarrows(spark, table):
    filters = [[("day", "=", datetime.date(2024, 1, 2)), ("id", "<", 300)], [("small", "in", [6, 5000000000])]]
    expected = pq.read_table(next((spark / "expected" / table).iterdir()), filters=filters)
    assert rows_by_id(table_of(spark / table, filters=filters)) == rows_by_id(expected)


def test_what_is_not_supported_is_refused_by_name(spark, tmp_path):
    with pytest.raises(millrace.DataError, match="is ORC"):
        millrace.load(spark / "iceberg/orc", 2)
    with pytest.raises(millrace.DataError, match="'v' has the type variant"):
        millrace.load(spark / "delta/variant", 2)
    assert table_of(spark / "delta/variant", columns=["id"]).num_rows == 3
    deltalake.write_deltalake(tmp_path, numbered(0, 4))
    features = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["warp"], "writerFeatures": ["warp"]}
    (tmp_path / f"_delta_log/{1:020}.json").write_text(json.dumps({"protocol": features}))
    with pytest.raises(millrace.DataError, match="warp"):
        millrace.load(tmp_path, 2)
    with pytest.raises(millrace.DataError, match="Give this folder"):
        millrace.load(tmp_path / "*.parquet", 2)


def test_a_table_of_delta_rs_with_a_checkpoint_and_a_new_column(tmp_path):
    deltalake.write_deltalake(tmp_path, numbered(0, 200), partition_by=["part"])
    deltalake.DeltaTable(tmp_path).delete("id % 7 = 0")
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    more = numbered(200, 250).append_column("vector", pa.array([[0.5, 1.5]] * 50))
    deltalake.write_deltalake(tmp_path, more, mode="append", schema_mode="merge")
    assert rows_by_id(table_of(tmp_path)) == rows_by_id(own_reading(tmp_path))
    assert rows_by_id(table_of(tmp_path, version=0)) == rows_by_id(numbered(0, 200))
    with millrace.load(tmp_path, 8, columns=["id", "part"]) as loader:
        assert loader.versions == {str(tmp_path): "2"}
        assert [type(values) for values in loader.peek().values()] == [np.ndarray] * 2


def test_a_table_of_many_files_is_read_by_its_logs_counts(tmp_path):
    ids = np.arange(900)
    deltalake.write_deltalake(tmp_path, pa.table({"id": ids, "part": ids % 300}), partition_by=["part"])
    batches, _ = global_batches(tmp_path, 64)
    assert sorted(joined(batches)) == ids.tolist()
    assert sorted(table_of(tmp_path, filters=[("id", ">", 310)])["id"].to_pylist()) == list(range(311, 900))


def test_a_partition_called_split_gives_the_parts(tmp_path):
    rows = pa.table({"id": range(9), "split": ["train", "test", "train"] * 3})
    deltalake.write_deltalake(tmp_path, rows, partition_by=["split"])
    assert table_of(tmp_path).num_rows == 6
    assert sorted(table_of(tmp_path, split="test")["id"].to_pylist()) == [1, 4, 7]
    with pytest.raises(millrace.DataError, match="no part 'dev'"):
        millrace.load(tmp_path, 2, split="dev")


def test_a_run_keeps_to_its_snapshot_while_the_table_changes(tmp_path):
    for first in range(0, 600, 200):
        deltalake.write_deltalake(tmp_path, numbered(first, first + 200), mode="append", partition_by=["part"])
    unbroken, _ = global_batches(tmp_path, 24)
    before, state = global_batches(tmp_path, 24, 3, steps=7)
    deltalake.write_deltalake(tmp_path, numbered(600, 700), mode="append")
    table = deltalake.DeltaTable(tmp_path)
    table.delete("id % 5 = 0")
    table.optimize.compact()
    after, end = global_batches(tmp_path, 24, 2, state)
    assert before + after == unbroken
    assert sorted(joined(global_batches(tmp_path, 24, 1, end)[0])) == list(range(600))
    newer, _ = global_batches(tmp_path, 24, 1, end, version=table.version())
    assert sorted(joined(newer)) == [i for i in range(700) if i % 5]
    with pytest.raises(ValueError, match="only between epochs"):
        global_batches(tmp_path, 24, 1, state, version=table.version())
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    with pytest.raises(millrace.DataError, match=r"version 2 of the table needs this file.*vacuumed"):
        global_batches(tmp_path, 24, 1, state)


def test_ranks_that_opened_different_versions_agree_on_one(tmp_path):
    import torch.distributed as distributed

    deltalake.write_deltalake(tmp_path / "t", numbered(0, 40))
    deltalake.write_deltalake(tmp_path / "t", numbered(40, 80), mode="append")
    distributed.init_process_group("gloo", init_method=f"file://{tmp_path}/meet", rank=0, world_size=1)
    try:
        with millrace.load(tmp_path / "t", 8) as loader:
            earlier_rank = json.dumps({str(tmp_path / "t"): "0"})
            distributed.distributed_c10d._get_default_store().set(loader._unagreed, earlier_rank)
            assert len(loader) == 5
    finally:
        distributed.destroy_process_group()


@pytest.mark.skipif("MILLRACE_PYICEBERG" not in os.environ, reason="it names a Python that has pyiceberg")
def test_a_table_of_pyiceberg_by_its_folder_its_metadata_and_a_catalog(tmp_path, monkeypatch):
    command = [os.environ["MILLRACE_PYICEBERG"], "-c", PYICEBERG, tmp_path]
    metadata = Path(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())
    expected = rows_by_id(pq.read_table(tmp_path / "expected.parquet"))
    assert len(expected) == 280
    assert rows_by_id(table_of(metadata.parents[1])) == rows_by_id(table_of(metadata)) == expected

    class Catalog(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answers = {
                "/api/v1/config": {"defaults": {}, "overrides": {}},
                "/api/v1/namespaces/db/tables/t": {"metadata": json.loads(metadata.read_text())},
            }
            allowed = self.headers["Authorization"] == "Bearer secret"
            self.send_response(200 if allowed else 401)
            self.end_headers()
            self.wfile.write(json.dumps(answers[self.path.partition("?")[0]] if allowed else {}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Catalog) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"iceberg+http://127.0.0.1:{server.server_port}/api/db.t"
        with pytest.raises(millrace.DataError, match="Not authorized"):
            millrace.load(address, 2)
        monkeypatch.setenv("ICEBERG_TOKEN", "secret")
        assert rows_by_id(table_of(address)) == expected
        server.shutdown()
