"""trainer_job.py TRAINER FOLDER: one of two processes. It trains unbroken, and then again from several checkpoints.

Each rank writes what it saw and its final weights, for each run, into FOLDER. A last run, of rows that a function
draws, is killed. With `alone` as a third argument, one process resumes that run.
"""

import json
import os
import random
import signal
import sys
from pathlib import Path

import numpy as np
import torch
from torch import distributed

import millrace

name, folder = sys.argv[1], Path(sys.argv[2])
EPOCHS, STEPS, BATCH = 3, 4, 8
ALONE, KILLED_AFTER = sys.argv[3:] == ["alone"], 7
runs = {}

# The TCP store would listen on every interface, so the ranks meet through a file.
join = distributed.init_process_group


def join_through_a_file(*_, rank=None, world_size=2, **__):
    rank = int(os.environ["RANK"]) if rank is None else rank
    join("gloo", f"file://{folder}/store", rank=rank, world_size=world_size)


distributed.init_process_group = join_through_a_file


def load(**options):
    return millrace.load(folder / "rows.jsonl", BATCH, **options)


def drawn(row):
    ids = np.array([random.randrange(32), 1, 2])
    return {"id": ids[0], "input_ids": ids, "labels": ids}


def training_rows(run):
    return load().map(drawn, 1) if run in ("killed", "resumed") else load()


def see(run, seen, ids):
    if run == "killed" and len(seen) == KILLED_AFTER:
        (folder / f"rank-{distributed.get_rank()}.json").write_text(json.dumps(runs | {"killed": seen}))
        distributed.barrier()
        os.kill(os.getpid(), signal.SIGKILL)
    seen.append(ids)


def loss_of(network, batch):
    return (network(batch["id"].float()[:, None] / 30) - 1).square().sum() * 2 / batch.global_rows


def note(run, seen, network):
    runs[run] = {"seen": seen, "weights": [weight.tolist() for weight in network.parameters()]}


def lightning():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self, run):
            super().__init__()
            self.network, self.run, self.seen = torch.nn.Linear(1, 1), run, []

        def training_step(self, batch, _):
            see(self.run, self.seen, batch["id"].tolist())
            return loss_of(self.network, batch)

        def validation_step(self, batch, _):
            self.log("loss", loss_of(self.network, batch), sync_dist=True, batch_size=1)

        def configure_model(self):
            pass

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.1)

    def fit(run, callbacks=(), checkpoint=None, **more):
        torch.manual_seed(0)
        model, loader = Model(run), training_rows(run)
        if "LOCAL_RANK" not in os.environ and not ALONE:
            next(iter(loader))
        more |= {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        more |= {"accelerator": "cpu", "devices": 1 if ALONE else 2, "default_root_dir": folder}
        trainer = lightning.Trainer(max_epochs=EPOCHS, callbacks=list(callbacks), **more)
        trainer.fit(model, loader.torch(), load(shuffle=False).torch(), ckpt_path=checkpoint)
        note(run, model.seen, model)

    if ALONE:
        return fit("resumed", checkpoint=folder / "killed/step=6.ckpt")
    saver = lightning.pytorch.callbacks.ModelCheckpoint
    by_steps = saver(folder / "steps", "{step}", save_top_k=-1, every_n_train_steps=2)
    by_epochs = saver(folder / "epochs", "{step}", save_top_k=-1)
    scored = saver(folder / "scored", "{step}", monitor="loss", save_top_k=-1, save_on_train_epoch_end=False)
    fit("0", [by_steps, by_epochs, scored])
    for run, step in (("steps", 6), ("steps", 8), ("epochs", 4), ("scored", 4)):
        fit(f"{step} {run}", checkpoint=folder / run / f"step={step}.ckpt")
    mesh = lightning.pytorch.strategies.ModelParallelStrategy(data_parallel_size=1, tensor_parallel_size=2)
    fit("mesh", strategy=mesh, enable_checkpointing=False)
    fit("killed", [saver(folder / "killed", "{step}", save_top_k=-1, every_n_train_steps=2)])


def accelerate():
    import accelerate
    from torch.distributed.device_mesh import init_device_mesh

    def fit(run, checkpoint=None):
        torch.manual_seed(0)
        accelerator, network, seen = accelerate.Accelerator(cpu=True), torch.nn.Linear(1, 1), []
        loader, optimizer = training_rows(run), torch.optim.Adam(network.parameters(), 0.1)
        model, optimizer, batches = accelerator.prepare(network, optimizer, loader.torch(accelerator.device))
        accelerator.register_for_checkpointing(batches)
        if checkpoint:
            accelerator.load_state(folder / checkpoint)
        for _ in range(loader.epoch, EPOCHS):
            for batch in batches:
                see(run, seen, batch["id"].tolist())
                optimizer.zero_grad()
                accelerator.backward(loss_of(model, batch))
                optimizer.step()
                if not checkpoint:
                    accelerator.save_state(folder / f"{run}-{len(seen)}")
        accelerator.wait_for_everyone()
        note(run, seen, network)
        return accelerator

    if ALONE:
        return fit("resumed", "killed-6")
    fit("0"), fit("6", "0-6")
    accelerator = fit("8", "0-8")
    wrapped = accelerator.prepare(torch.utils.data.DataLoader(load().torch(), batch_size=None))
    if distributed.get_rank() == 0:
        try:
            next(iter(wrapped))
        except RuntimeError as refusal:
            (folder / "refusal").write_text(str(refusal))
    # Accelerate makes its mesh only for GPUs.
    accelerator.state.device_mesh = init_device_mesh("cpu", (1, 2), mesh_dim_names=("dp_shard", "tp"))
    loader = load()
    runs["mesh"] = {"seen": [batch["id"].tolist() for _ in range(EPOCHS) for batch in loader]}
    accelerator.state.device_mesh = None
    fit("killed")


def transformers():
    import transformers

    # On several CPU processes the trainer loads its optimiser to "cpu:0", which torch.load does not know.
    torch.serialization.register_package(0, lambda _: None, lambda kept, place: kept if place == "cpu:0" else None)

    class Trainer(millrace.transformers.Trainer):
        def training_step(self, model, inputs, *rest):
            see(self.run, self.seen, inputs["input_ids"][:, 0].tolist() if (inputs["labels"] >= 0).any() else [])
            return super().training_step(model, inputs, *rest)

    def fit(run, checkpoint=None):
        torch.manual_seed(0)
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=32, **sizes))
        quiet = {"report_to": [], "disable_tqdm": True, "use_cpu": True, "ddp_backend": None if ALONE else "gloo"}
        arguments = transformers.TrainingArguments(
            folder / run, num_train_epochs=EPOCHS, save_steps=2, learning_rate=0.01, **quiet
        )
        trainer = Trainer(model, arguments, train_dataset=training_rows(run))
        trainer.run, trainer.seen = run, []
        trainer.train(checkpoint and str(folder / checkpoint))
        note(run, trainer.seen, model)
        return trainer

    if ALONE:
        return fit("resumed", "killed/checkpoint-6")
    fit("0"), fit("6", "0/checkpoint-6")
    labels = fit("8", "0/checkpoint-8").predict(load(shuffle=False)).label_ids
    (folder / f"predicted-{distributed.get_rank()}").write_text(json.dumps(labels[:, 0].tolist()))
    fit("killed")


{"lightning": lightning, "accelerate": accelerate, "transformers": transformers}[name]()
(folder / "resumed.json").write_text(json.dumps(runs["resumed"]["seen"]))
