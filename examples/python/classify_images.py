"""Trains an image classifier on any number of processes. Kill it and start it again, and it goes on where it was.

torchrun --nproc-per-node 2 classify_images.py PHOTOS CHECKPOINT [EPOCHS]
"""

import os
import sys
from pathlib import Path

import torch
from torch import distributed, nn

import millrace

photos, checkpoint = sys.argv[1], Path(sys.argv[2])
epochs = int(sys.argv[3]) if len(sys.argv) > 3 else 5
on_gpu = torch.cuda.is_available()
device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if on_gpu else "cpu")
distributed.init_process_group("nccl" if on_gpu else "gloo")

image = millrace.Image().random_resized_crop(64, 64, min_area=0.5).random_flip().rescale(1 / 255).channels_first()
loader = millrace.load(photos, batch_size=32, image=image)
batches = loader.torch(device)

torch.manual_seed(0)
layers = [nn.Conv2d(3, 16, 3, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
network = nn.Sequential(*layers, nn.Linear(32, len(loader.classes))).to(device)
optimizer = torch.optim.Adam(network.parameters(), 0.01)
if checkpoint.exists():
    saved = torch.load(checkpoint, map_location=device)
    network.load_state_dict(saved["network"])
    optimizer.load_state_dict(saved["optimizer"])
    batches.load_state_dict(saved["loader"])
model = nn.parallel.DistributedDataParallel(network)

for epoch in range(loader.epoch, epochs):
    for batch in batches:
        # Shares may differ in size, or be empty, and DDP averages over the ranks. This gives the global batch's mean.
        total = nn.functional.cross_entropy(model(batch["image"]), batch["label"], reduction="sum")
        loss = total * loader.world_size / batch.global_rows
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        # A real job would save every few minutes. One rank's state is enough for all.
        if loader.rank == 0:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"loader": batches.state_dict()}, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
    if loader.rank == 0:
        print(f"epoch {epoch + 1} is done", flush=True)
distributed.destroy_process_group()
