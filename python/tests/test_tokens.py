"""Packing, token budgets, tokenised files and mixtures."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers

import millrace


def lines(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def documents(count, first=0, longest=40):
    """Each has the one token `first + its number + 10`."""
    return [[first + n + 10] * size for n, size in enumerate(np.random.default_rng(first).integers(2, longest, count))]


def joined(load, world, column="tokens", state=None):
    ranks = [load(rank=rank, world_size=world) for rank in range(world)]
    for loader in ranks if state else ():
        loader.load_state_dict(state)
    steps = list(zip(*ranks, strict=True))
    assert all(len({share.global_tokens for share in step}) == 1 for step in steps)
    return [
        (
            [[token for token in row if token > 0] for share in step for row in share[column].tolist()],
            step[0].global_tokens,
        )
        for step in steps
    ]


def state_after(loader, steps):
    for _ in zip(range(steps), loader, strict=False):
        pass
    return json.loads(json.dumps(loader.state_dict()))


@pytest.mark.parametrize("form", ["end to end", "whole", "tokens"])
def test_ranks_agree_on_the_batches_and_on_the_labels_that_count(tmp_path, form):
    rows = [
        {"tokens": ids, "labels": [-100 if i % 5 < n % 3 else x for i, x in enumerate(ids)]}
        for n, ids in enumerate(documents(400))
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", row_group_size=50)

    def load(**place):
        if form == "tokens":
            return millrace.load(tmp_path, millrace.Tokens(300), pad={"tokens": 0, "labels": -100}, **place)
        return millrace.load(tmp_path, 4, pack=millrace.Packing(100, separator=1, whole=form == "whole"), **place)

    whole = joined(load, 1, "labels")
    assert all(count == sum(map(len, labels)) for labels, count in whole)
    assert joined(load, 3, "labels") == whole
    assert joined(load, 2, "labels", state_after(load(rank=1, world_size=3), 7)) == whole[7:]
    assert len(load()) == len(whole)
    mapped = load().map(lambda row: row, 0).torch()
    assert [batch.global_tokens for batch in mapped] == [count for _, count in whole]


def tiny_llama(attention="sdpa"):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=64, initializer_range=0.5, attn_implementation=attention, **sizes)
    return transformers.LlamaForCausalLM(config)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_a_packed_batch_gives_the_loss_of_its_documents_one_by_one(tmp_path, attention):
    rng = np.random.default_rng(0)
    texts = [rng.integers(2, 64, size).tolist() for size in rng.integers(2, 20, 30)]
    path = lines(tmp_path / "a.jsonl", [{"input_ids": ids} for ids in texts])
    model = tiny_llama(attention)
    alone = sum(model(ids := torch.tensor([text]), labels=ids).loss * (len(text) - 1) for text in texts)
    loader = millrace.load(path, 100, pack=millrace.Packing(50, column="input_ids", whole=True))
    (batch,) = loader.torch()
    assert batch.global_tokens == sum(map(len, texts)) - len(texts)
    inputs = {name: batch[name] for name in ("input_ids", "position_ids", "labels")}
    assert model(**inputs, use_cache=False).loss.item() == pytest.approx(alone.item() / batch.global_tokens, rel=1e-5)
    model.config.use_cache = True
    arguments = transformers.TrainingArguments(tmp_path, report_to=[], use_cpu=True, use_cache=True)
    scored = millrace.transformers.Trainer(model, arguments, eval_dataset=loader).evaluate()
    assert scored["eval_loss"] == pytest.approx(alone.item() / batch.global_tokens, rel=1e-5)


def test_whole_rows_have_every_list_and_say_where_their_documents_are(tmp_path):
    rows = [{"tokens": [5, 6, 7], "weights": [0.5, 1, 1]}, {"tokens": [8], "weights": [2.0]}]
    path = lines(tmp_path / "a.jsonl", rows)
    (batch,) = millrace.load(
        path, 4, shuffle=False, pack=millrace.Packing(8, separator=1, whole=True), pad={"weights": 9}
    )
    assert {name: column[0].tolist() for name, column in batch.items()} == {
        "tokens": [5, 6, 7, 1, 8, 1, 0, 0],
        "segment_ids": [1, 1, 1, 1, 2, 2, 0, 0],
        "positions": [0, 1, 2, 3, 0, 1, 0, 0],
        "weights": [0.5, 1, 1, 9, 2, 9, 9, 9],
        "labels": [-100, 6, 7, 1, -100, 1, -100, -100],
        "position_ids": [0, 1, 2, 3, 0, 1, 0, 1],
    }
    with pytest.raises(millrace.DataError, match=r"a.jsonl, line 1: the document has 3 tokens, and a row holds 2"):
        list(millrace.load(path, 4, pack=millrace.Packing(2, whole=True)))


def test_a_budget_keeps_other_columns_and_cuts_only_when_asked(tmp_path, tokenizer):
    path = lines(tmp_path / "a.jsonl", [{"text": "a " * n, "id": n, "tags": ["x"] * (n % 3)} for n in range(1, 30)])
    steps = {"tokenizer": millrace.Tokenizer(tokenizer), "pad": {"tokens": 0}}
    batches = list(millrace.load(path, millrace.Tokens(25, overlong="cut"), origins=True, **steps))
    assert all(batch["tokens"].size <= 25 for batch in batches)
    rows = [
        row
        for b in batches
        for row in zip(b["id"], b.lengths["tokens"], b["__row__"], map(len, b["tags"]), strict=True)
    ]
    assert sorted(rows) == [(n, min(n, 25), n, n % 3) for n in range(1, 30)]
    with pytest.raises(millrace.DataError, match="a batch holds 25"):
        list(millrace.load(path, millrace.Tokens(25), **steps))
    sounds = lines(tmp_path / "b.jsonl", [{"wave": [0.5] * n, "marks": [1] * n, "words": [7, 8]} for n in (3, 9)])
    cut = millrace.load(sounds, millrace.Tokens(4, column="wave", overlong="cut"), shuffle=False, lists=["words"])
    assert [[len(batch[name][0]) for name in batch] for batch in cut] == [[3, 3, 2], [4, 4, 2]]


def megatron(prefix, texts):
    sizes = np.array(list(map(len, texts)), "int32")
    np.concatenate(texts).astype("uint16").tofile(f"{prefix}.bin")
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, len(texts), len(texts) + 1)
    arrays = sizes, 2 * (np.cumsum(sizes) - sizes).astype("int64"), np.arange(len(texts) + 1)
    Path(f"{prefix}.idx").write_bytes(header + b"".join(array.tobytes() for array in arrays))


def test_megatrons_files_are_shuffled_globally(tmp_path):
    texts = documents(300, 40_000)
    megatron(tmp_path / "a", texts[:100]), megatron(tmp_path / "b", texts[100:])
    rows = [row.tolist() for batch in millrace.load(tmp_path, 30) for row in batch["tokens"]]
    assert sorted(rows) == texts
    assert len({row[0] // 50 for row in rows[:30]}) >= 6
    for name in ("b", "b.idx", "b.bin"):
        packed = np.concatenate([b["tokens"] for b in millrace.load(tmp_path / name, 8, pack=millrace.Packing(64))])
        assert sorted(packed[packed > 0]) == np.concatenate(texts[100:]).tolist()
    with open(tmp_path / "b.bin", "ab") as longer:
        longer.write(b"..")
    with pytest.raises(millrace.DataError, match=r"b.idx: it is the index of \d+ bytes"):
        list(millrace.load(tmp_path, 8))


def test_a_flat_file_needs_its_type_and_is_cut_into_shuffled_rows(tmp_path):
    tokens = np.arange(60_000, 61_003)
    tokens[::25] = 1
    tokens.astype("uint16").tofile(tmp_path / "train.bin")
    with pytest.raises(millrace.DataError, match="name their type as the format"):
        list(millrace.load(tmp_path, 4, pack=millrace.Packing(10)))

    def load(**more):
        return millrace.load(tmp_path, 8, format="uint16", pack=millrace.Packing(10, separator=1), **more)

    whole = joined(load, 1)
    rows = [row for batch, _ in whole for row in batch]
    assert sorted(rows) == sorted(tokens[at : at + 10].tolist() for at in range(0, 1003, 10)) != rows
    assert (joined(load, 3), sum(count for _, count in whole)) == (whole, 1003)
    assert load(shuffle=False).peek()["segment_ids"][2].tolist() == [1] * 6 + [2] * 4


@pytest.mark.parametrize("pack", [millrace.Packing(20), None])
def test_weights_move_and_may_be_changed_at_each_resume(tmp_path, pack):
    web, code = (
        lines(tmp_path / f"{n}.jsonl", [{"tokens": [n * 10_000 + i] * 20} for i in range(1, 900)]) for n in (0, 1)
    )

    def run(weights, steps, state=None, length=1000):
        loader = millrace.load(dict(zip((web, code), weights, strict=True)), 10, pack=pack, steps=length)
        if state:
            loader.load_state_dict(state)
        rows = [batch["tokens"][:, 0] for _, batch in zip(range(steps), loader, strict=False)]
        return np.concatenate(rows), json.loads(json.dumps(loader.state_dict())), loader.statistics()

    first, state, _ = run([1, [(0, 0), (20, 1)]], 40)
    assert (first[:50] > 10_000).mean() < 0.15 < 0.49 < (first[200:] > 10_000).mean() < 0.51
    second, later, _ = run([1, 3], 40, state)
    again, _, _ = run([1, 3], 10, run([1, 3], 30, state, 500)[1], 60)
    assert again.tolist() == second[300:].tolist()
    third, _, statistics = run([0, 1], 20, later)
    assert [(rows > 10_000).mean() for rows in (second, third)] == [0.75, 1]
    seen = np.concatenate([first, second, third])
    assert len(set(seen)) == 1000
    taken = (seen > 10_000).sum()
    figures = statistics.sources[str(code)]
    assert (figures.share, figures.passes) == pytest.approx((taken / 1000, taken / 899))


def test_tokens_are_counted_ahead_of_time(tmp_path, tokenizer, monkeypatch):
    monkeypatch.setenv("MILLRACE_INDEX_DIR", str(tmp_path / "indexes"))
    path = lines(tmp_path / "data/a.jsonl", [{"text": "a b c " * 50}] * 8000)
    said = subprocess.check_output(["millrace", "index", path, "--tokenizer", tokenizer], text=True)
    assert "counted 1,200,000 tokens" in said
    kept = {file: file.stat().st_mtime_ns for file in (tmp_path / "indexes").iterdir()}
    assert len(millrace.load(path, 10, tokenizer=millrace.Tokenizer(tokenizer), pack=millrace.Packing(1000))) == 120
    now = {file: file.stat().st_mtime_ns for file in (tmp_path / "indexes").iterdir()}
    assert (now.items() >= kept.items(), len(now) - len(kept)) == (True, 1)
