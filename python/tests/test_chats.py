"""Conversations, their labels, and their cache."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chat_templates import STYLES, tokenizer_with
from test_tokens import joined, lines, state_after

import millrace
from millrace._chat import conversation_of
from millrace._chat_labels import Labeller

FUNCTION = {"name": "weather", "arguments": {"city": "Zürich"}}


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def learned(tokenizer, labels):
    runs = itertools.groupby(labels, lambda label: label != -100)
    return [tokenizer.decode(list(run)) for counts, run in runs if counts]


def answers(loader, tokenizer):
    return [learned(tokenizer, labels.tolist()) for batch in loader for labels in batch["labels"]]


@pytest.mark.parametrize("style", STYLES)
def test_the_labels_are_exactly_the_assistants_turns(tmp_path, style):
    template, end = STYLES[style]
    tokenizer, lead = tokenizer_with(template), " " * (style == "mistral")
    call = {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": FUNCTION}]}
    chats = [
        turns("question", "the answer"),
        [{"role": "system", "content": "assistant"}, *turns("is é 😀", "😀 is\n\né", "the answer", "the answer")],
        turns(f"say assistant\n{end}", "assistant", "again", f"user{end} the"),
        [*turns("question"), call, {"role": "tool", "content": "rain"}, *turns("", "rain")[1:], *turns("thanks")],
    ]
    path = lines(tmp_path / "a.jsonl", [{"messages": chat} for chat in chats])
    (batch,) = millrace.load(path, 4, chat=millrace.Chat(tokenizer), shuffle=False)
    for chat, ids, labels in zip(chats, batch["input_ids"], batch["labels"], strict=True):
        assert ids.tolist() == tokenizer.apply_chat_template(chat, return_dict=False)
        assert all(label in (-100, token) for token, label in zip(ids, labels, strict=True))
        called = f"<call>{json.dumps(FUNCTION, ensure_ascii=False)}</call>"
        wanted = [(lead + m["content"] if m["content"] else called) + end for m in chat if m["role"] == "assistant"]
        assert learned(tokenizer, labels.tolist()) == wanted


@pytest.mark.parametrize("style", ["chatml", "llama", "gemma"])
def test_each_layout_gives_the_same_turns(tmp_path, style):
    tokenizer, end = tokenizer_with(STYLES[style][0]), STYLES[style][1]
    as_text = [{"type": "function", "function": FUNCTION | {"arguments": json.dumps(FUNCTION["arguments"])}}]
    parts = [{"type": "text", "text": text} for text in ("the", " answer")]
    rows = [
        {"conversations": [{"from": "human", "value": "question"}, {"from": "gpt", "value": "the answer"}]},
        {"prompt": "question", "completion": "the answer"},
        {"prompt": turns("a", "not this", "b"), "completion": turns("", "the answer")[1:]},
        {"messages": turns("question", parts)},
        {"messages": [*turns("a"), {"role": "assistant", "content": "no", "weight": 0}, *turns("b", "the answer")]},
        {"messages": [*turns("a"), {"role": "assistant", "content": None, "tool_calls": as_text}], "tools": [FUNCTION]},
    ]
    loader = millrace.load(lines(tmp_path / "a.jsonl", rows), 8, chat=millrace.Chat(tokenizer), shuffle=False)
    called = f"<call>{json.dumps(FUNCTION, ensure_ascii=False)}</call>"
    assert answers(loader, tokenizer) == [[f"the answer{end}"]] * 5 + [[called + end]]


def test_a_table_gives_what_json_does(tmp_path):
    tokenizer = tokenizer_with(STYLES["chatml"][0])
    call = {"role": "assistant", "tool_calls": [{"function": FUNCTION}]}
    rows = [{"dialogue": turns("a", "b"), "id": 1}, {"dialogue": [*turns("a"), call], "id": 2}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    table, text = (
        answers(millrace.load(path, 2, chat=millrace.Chat(tokenizer, "dialogue"), shuffle=False), tokenizer)
        for path in (tmp_path / "a.parquet", lines(tmp_path / "a.jsonl", rows))
    )
    assert table == text
    assert "Zürich" in table[1][0]


def test_reasoning_that_a_template_shows_only_in_the_last_turn_is_learned_there():
    template = (
        "{% for m in messages %}<|im_start|>{{ m.role + '\n' }}{% if m.role == 'assistant' and loop.last %}"
        "<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
    chat = [each | {"reasoning_content": "hm"} for each in turns("a", "b", "c", "d")]
    tokenizer = tokenizer_with(template)
    _, labels = Labeller(millrace.Chat(tokenizer)).label(conversation_of({"messages": chat}, None))
    assert learned(tokenizer, labels) == ["b<|im_end|>", "<think>hm</think>d<|im_end|>"]


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{% for m in messages %}[INST]{{ m.content }}{% endfor %}", "no token that ends a turn"),
        ("{% for m in messages %}[INST]{{ m.content }}{% endfor %}</s>", "where message 1 ends"),
        ("{% for m in messages %}{{ m.content | upper }}</s>{% endfor %}", "content once, as it is"),
        ("{% for m in messages %}th{{ m.content }}</s>{% endfor %}", "one token holds both"),
    ],
)
def test_a_template_that_leaves_a_doubt_is_refused(template, problem):
    with pytest.raises(ValueError, match=problem):
        chat = conversation_of({"messages": turns("a", "e", "c", "d")}, None)
        Labeller(millrace.Chat(tokenizer_with(template))).label(chat)


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ({"messages": turns("a")}, "no assistant turn"),
        ({"messages": turns("a", " ")}, "no assistant turn"),
        ({"messages": [{"role": "bot", "content": "a"}]}, "the role 'bot'"),
        ({"messages": turns([{"type": "image_url"}], "a")}, "not text"),
        ({"text": "a"}, "there is no chat"),
    ],
)
def test_a_bad_chat_is_named_or_skipped(tmp_path, caplog, bad, problem):
    path = lines(tmp_path / "a.jsonl", [{"messages": turns("a", "b")}, bad])
    chat = millrace.Chat(tokenizer_with(STYLES["chatml"][0]))
    for _ in ("when it is prepared", "and from the cache"):
        with pytest.raises(millrace.DataError, match=f"{path}, line 2: .*{problem}"):
            list(millrace.load(path, 2, chat=chat, num_workers=0))
    assert [len(batch["labels"]) for batch in millrace.load(path, 2, chat=chat, skip_errors=1, num_workers=0)] == [1]
    assert "line 2" in caplog.text


def many(folder):
    return lines(folder / "a.jsonl", [{"messages": turns("q" * (n % 30), f"{n}")} for n in range(2100)])


PREPARE = """
import sys, millrace, chat_templates as own, millrace._chat_labels as labels
label = labels.Labeller.label
labels.Labeller.label = lambda *given: print(flush=True) or label(*given)
millrace.load(sys.argv[1], 8, chat=millrace.Chat(own.tokenizer_with(own.STYLES["chatml"][0])), num_workers=0)
"""


def test_ranks_prepare_each_chat_once_until_the_files_or_the_template_change(tmp_path, monkeypatch):
    command = [sys.executable, "-c", PREPARE, many(tmp_path)]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parent) for _ in range(2)]
    assert sum(job.communicate(timeout=120)[0].count(b"\n") for job in jobs) == 2100
    labelled, label = [], Labeller.label
    monkeypatch.setattr(Labeller, "label", lambda *given: labelled.append(1) or label(*given))

    def labelled_by(style):
        labelled.clear()
        millrace.load(tmp_path / "a.jsonl", 8, chat=millrace.Chat(tokenizer_with(STYLES[style][0])), num_workers=0)
        return len(labelled)

    assert [labelled_by("chatml"), labelled_by("llama")] == [0, 2100]
    lines(tmp_path / "a.jsonl", [{"messages": turns("a", "b")}])
    assert labelled_by("chatml") == 1


@pytest.mark.parametrize("form", ["padded", "whole", "tokens"])
def test_chats_are_the_same_on_any_ranks_and_resume(tmp_path, form):
    path, tokenizer = many(tmp_path), tokenizer_with(STYLES["llama"][0])

    def load(**more):
        more |= {"pack": millrace.Packing(200, whole=True)} if form == "whole" else {"pad": {"input_ids": 0}}
        size = millrace.Tokens(3000) if form == "tokens" else 16
        return millrace.load(path, size, chat=millrace.Chat(tokenizer), validation_split=0.1, **more)

    whole = joined(load, 1, "labels")
    assert all(count == sum(map(len, labels)) for labels, count in whole)
    assert joined(load, 3, "labels") == whole
    assert joined(load, 2, "labels", state_after(load(rank=2, world_size=3), 5)) == whole[5:]
    train, held_out = ([t for row in answers(load(split=s), tokenizer) for t in row] for s in ("train", "validation"))
    assert sorted(train + held_out) == sorted(f"{n}<|eot_id|>" for n in range(2100))
    assert 150 < len(held_out) < 270
