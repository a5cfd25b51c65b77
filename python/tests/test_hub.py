"""`hf://`, on a loopback server that answers as the Hub's own client expects."""

import collections
import http.server
import io
import json
import threading
import time
import urllib.parse

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from shares import global_batches, joined

import millrace

PATH = "hf://datasets/team/rows"


def parquet(ids):
    out = io.BytesIO()
    pq.write_table(pa.table({"id": ids}), out)
    return out.getvalue()


COMMITS = {
    "a" * 40: {
        "README.md": b"# Rows",
        "data/test-00000-of-00001.parquet": parquet([-1]),
        "data/train-00000-of-00002.parquet": parquet(range(50)),
        "data/train-00001-of-00002.parquet": parquet(range(50, 100)),
    },
    "b" * 40: {"data é/train.parquet": parquet(range(7))},
}


class Hub(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        hub, (path, _, query) = self.server, self.path.partition("?")
        parts = list(map(urllib.parse.unquote, path.split("/")[1:]))
        if parts[0] == "content":
            hub.seen["token elsewhere"] += "Authorization" in self.headers
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            return self.answer(206, COMMITS[parts[1]]["/".join(parts[2:])][first : last + 1])
        if self.headers["Authorization"] != "Bearer hf_secret":
            return self.answer(401, X_Error_Code="RepoNotFound")
        if time.monotonic() < hub.busy_until:
            hub.seen["too early"] += 1
            return self.answer(429, RateLimit='"api";r=0;t=2')
        if parts[0] == "datasets":
            return self.answer(302, Location=f"http://localhost:{hub.server_port}/content/{path.split('/', 5)[5]}")
        if parts[4] == "revision":
            commit = {"main": hub.main, "refs/convert/parquet": "b" * 40}.get(parts[5])
            found = json.dumps({"sha": commit}).encode()
            return self.answer(200, found) if commit else self.answer(404, X_Error_Code="RevisionNotFound")
        hub.seen["pages"] += 1
        files = [
            {"type": "file", "path": name, "size": len(content), "oid": str(hash(content))}
            for name, content in COMMITS[parts[5]].items()
        ]
        if "cursor" in query:
            return self.answer(200, json.dumps(files[2:]).encode())
        link = f'<http://127.0.0.1:{hub.server_port}{self.path}&cursor=1>; rel="next"'
        return self.answer(200, json.dumps([{"type": "directory", "path": "data"}, *files[:2]]).encode(), Link=link)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.main, server.busy_until, server.seen = "a" * 40, 0, collections.Counter()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "token").write_text("hf_secret\n")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MILLRACE_INDEX_DIR", str(tmp_path / "indexes"))
        yield server
        server.shutdown()


def test_a_run_keeps_to_its_commit_which_is_listed_once(hub):
    unbroken, _ = global_batches(PATH, 10, 2)
    assert sorted(joined(unbroken)) == list(range(100))
    assert +hub.seen == {"pages": 2}
    _, state = global_batches(PATH, 10, steps=4)
    hub.main = "b" * 40
    assert global_batches(PATH, 10, 1, state)[0] == unbroken[4:]
    assert global_batches(PATH, 10, split="test", version="a" * 40)[0] == [[-1]]


def test_it_waits_as_long_as_a_rate_limit_asks(hub):
    hub.busy_until = time.monotonic() + 3
    assert len(global_batches(f"{PATH}@refs/convert/parquet/data é/*.parquet", 7)[0]) == 1
    assert hub.seen["too early"] in (1, 2)


def test_refusals_name_their_cause_and_no_token(hub, monkeypatch):
    with pytest.raises(millrace.DataError, match="no such revision"):
        millrace.load(f"{PATH}@v9", 2)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(millrace.DataError, match="or it is private") as refusal:
        millrace.load(PATH, 2)
    assert "hf_wrong" not in str(refusal.value)
