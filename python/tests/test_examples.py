"""The examples that run on one process. Each must learn its task."""

import io
import json
import runpy
import sys
import tarfile
from pathlib import Path

import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
import transformers
from chat_templates import STYLES, tokenizer_with

EXAMPLES = Path(__file__).parents[2] / "examples/python"


@pytest.fixture
def last_figure(monkeypatch, capsys):
    def run(example, *arguments):
        monkeypatch.setattr(sys, "argv", [example, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / example), run_name="__main__")
        return float(capsys.readouterr().out.split()[-1])

    return run


def test_the_language_model_learns(last_figure, tmp_path, tokenizer):
    (tmp_path / "a.jsonl").write_text('{"text": "a b c"}\n' * 3000)
    assert last_figure("language_model.py", tmp_path / "a.jsonl", tokenizer, 5, 1) < 0.1


def test_jax_learns_from_parquet(last_figure, tmp_path):
    features = np.random.default_rng(0).normal(size=(5000, 4)).astype("float32")
    pq.write_table(pa.table({"features": list(features), "label": (features[:, 0] > 0) * 1}), tmp_path / "a.parquet")
    assert last_figure("jax_parquet.py", tmp_path) > 0.95


def test_the_image_recipe_learns(last_figure, data, tmp_path):
    assert last_figure("image_recipe.py", data / "images", tmp_path, 40) > 0.9


def test_boxes_follow_their_images(last_figure, tmp_path):
    rng = np.random.default_rng(0)
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for key in range(160):
            pixels = rng.integers(0, 80, (90 + key % 7, 120, 3), dtype="uint8")
            boxes = [[x, y, x + 35, y + 30] for x, y in rng.integers(0, 55, (key % 3, 2)).tolist()]
            for left, top, right, bottom in boxes:
                pixels[top:bottom, left:right] += 150
            PIL.Image.fromarray(pixels).save(picture := io.BytesIO(), "JPEG")
            notes = json.dumps({"boxes": boxes, "labels": [1] * len(boxes)}).encode()
            for suffix, content in (("jpg", picture.getvalue()), ("json", notes)):
                member = tarfile.TarInfo(f"{key}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    assert last_figure("detection.py", tmp_path) > 0.85


def test_sounds_are_told_apart(last_figure, tmp_path):
    def clip(number):
        tone = np.sin(np.arange(2000 + 10 * number) * (0.2 + 0.3 * (number % 3))) / 2
        soundfile.write(out := io.BytesIO(), tone, 16_000, format="FLAC")
        return {"audio": {"bytes": out.getvalue(), "path": f"{number}.flac"}, "label": number % 3}

    pq.write_table(pa.Table.from_pylist([clip(number) for number in range(90)]), tmp_path / "a.parquet")
    assert last_figure("audio.py", tmp_path, 3) > 0.95


def test_the_recommender_learns(last_figure, tmp_path):
    users, items = np.random.default_rng(0).integers(0, 100, (2, 20_000))
    columns = {"user": [f"u{n}" for n in users], "item": [f"i{n}" for n in items], "clicked": users % 2 == items % 2}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert last_figure("recommender.py", tmp_path) > 0.95


def test_an_existing_dataset_resumes_with_the_same_loss(last_figure, data, tmp_path):
    whole = last_figure("existing_dataset.py", data / "images", tmp_path / "whole", 5)
    assert last_figure("existing_dataset.py", data / "images", tmp_path / "broken", 2) > whole
    assert last_figure("existing_dataset.py", data / "images", tmp_path / "broken", 5) == whole < 0.1


def test_pre_training_on_a_mixture_learns_and_resumes(last_figure, tmp_path, tokenizer):
    for name, text in (("web", "a b " * 9), ("code", "c " * 14)):
        (tmp_path / f"{name}.jsonl").write_text((json.dumps({"text": text}) + "\n") * 300)
    arguments = tmp_path / "web.jsonl", tmp_path / "code.jsonl", tokenizer, 5, 1
    whole = last_figure("pretrain_mixture.py", *arguments, tmp_path / "whole.pt", 80)
    assert last_figure("pretrain_mixture.py", *arguments, tmp_path / "broken.pt", 20) > whole
    assert last_figure("pretrain_mixture.py", *arguments, tmp_path / "broken.pt", 80) == whole < 0.3


def test_fine_tuning_learns_the_answers(last_figure, tmp_path):
    tokenizer = tokenizer_with(STYLES["chatml"][0])
    tokenizer.save_pretrained(tmp_path / "model")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(
        tmp_path / "model"
    )
    questions = np.random.default_rng(0).integers(10**9, size=600)
    chats = [{"prompt": str(question), "completion": "the answer is assistant"} for question in questions]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(chat) + "\n" for chat in chats))
    # The questions are random, so this loss shows that they are not learned.
    assert last_figure("finetune_chats.py", tmp_path / "model", tmp_path / "a.jsonl", tmp_path / "run", 0.02) < 0.1
