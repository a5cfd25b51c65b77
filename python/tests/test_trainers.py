"""Lightning, Accelerate and Hugging Face's Trainer, on two processes."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import lightning
import pytest
import torch
import transformers
from torchdata.stateful_dataloader import StatefulDataLoader

import millrace
import millrace.transformers

JOB = Path(__file__).with_name("trainer_job.py")
# The last global batch has one row, so one rank has none.
ROWS, STEPS, EPOCHS = 25, 4, 3


def write_rows(folder):
    rows = ({"id": i, "input_ids": [i, 1, 2], "labels": [i, 1, 2]} for i in range(ROWS))
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "rows.jsonl"


def run_job(trainer, folder):
    write_rows(folder)
    common = {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500", "OMP_NUM_THREADS": "1"}
    # Lightning starts its second process by itself.
    places = [{"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"} for rank in "01"]
    command = [sys.executable, JOB, trainer, folder]
    jobs = [
        subprocess.Popen(command, env=os.environ | common | p) for p in ([{}] if trainer == "lightning" else places)
    ]
    try:
        assert [job.wait(300) for job in jobs] == [-signal.SIGKILL] * len(jobs)
    finally:
        for job in jobs:
            job.kill()
    return [json.loads((folder / f"rank-{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("trainer", ["lightning", "accelerate", "transformers"])
def test_a_run_resumes_with_the_same_weights_and_on_one_process_with_the_same_batches(trainer, tmp_path):
    first, second = run_job(trainer, tmp_path)
    killed = [one + other for one, other in zip(first.pop("killed"), second.pop("killed"), strict=True)]
    subprocess.run([sys.executable, JOB, trainer, tmp_path, "alone"], check=True, timeout=300)
    drawn = millrace.load(tmp_path / "rows.jsonl", 8).map(lambda _: random.randrange(32), 0)
    unbroken = [batch.tolist() for _ in range(EPOCHS) for batch in drawn]
    assert (killed, json.loads((tmp_path / "resumed.json").read_text())) == (unbroken[:7], unbroken[6:])
    batches = [one + other for one, other in zip(first["0"]["seen"], second["0"]["seen"], strict=True)]
    if trainer != "transformers":
        assert first.pop("mesh")["seen"] == second.pop("mesh")["seen"] == batches
    epochs = [[row for batch in batches[at : at + STEPS] for row in batch] for at in range(0, len(batches), STEPS)]
    assert [sorted(epoch) for epoch in epochs] == [list(range(ROWS))] * EPOCHS
    assert epochs[0] != epochs[1]
    assert len(first) >= 3
    for runs in (first, second):
        for name, run in runs.items():
            assert run["seen"] == runs["0"]["seen"][int(name.split()[0]) :], name
            assert run["weights"] == first["0"]["weights"], name
    if trainer == "accelerate":
        assert "with no DataLoader around it" in (tmp_path / "refusal").read_text()
    if trainer == "transformers":
        assert json.loads((tmp_path / "predicted-1").read_text()) == list(range(ROWS))


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.network, self.seen = torch.nn.Linear(1, 1), []

    def training_step(self, batch, _):
        self.seen.append((batch["id"].tolist(), batch.global_rows, batch.lengths["labels"].tolist()))
        return self.network(batch["id"].float()[:, None]).mean()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


@pytest.mark.parametrize("wrapper", [torch.utils.data.DataLoader, StatefulDataLoader])
def test_a_loader_inside_a_dataloader_follows_lightnings_epochs(tmp_path, wrapper):
    def fit(checkpoint=None):
        model = Recorder()
        saver = lightning.pytorch.callbacks.ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, every_n_train_steps=1)
        trainer = lightning.Trainer(max_epochs=2, logger=False, enable_progress_bar=False, callbacks=[saver])
        batches = millrace.load(rows, 8, pad={"labels": 0}).torch()
        trainer.fit(model, wrapper(batches, batch_size=None), ckpt_path=checkpoint)
        return model.seen

    rows = write_rows(tmp_path)
    whole = fit()
    assert whole[0][1:] == (8, [3] * 8)
    for step in (2, 4, 5):
        assert fit(tmp_path / f"step={step}.ckpt") == whole[step:]


def test_hugging_faces_trainer_counts_the_loaders_rows(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=32, **sizes))
    arguments = transformers.TrainingArguments(tmp_path / "out", report_to=[], use_cpu=True)
    loader = millrace.load(write_rows(tmp_path), 10)
    trainer = millrace.transformers.Trainer(model, arguments, train_dataset=loader)
    assert trainer.evaluation_loop(trainer.get_test_dataloader(loader), "", True).num_samples == ROWS
    assert (trainer.num_examples(trainer.get_train_dataloader()), trainer.get_total_train_batch_size(arguments)) == (
        30,
        10,
    )
