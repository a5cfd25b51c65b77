"""Keeps a `Dataset` class and its random transform, and gains a run that resumes exactly. It uses Accelerate.

python existing_dataset.py PHOTOS CHECKPOINT [EPOCHS]      (or: accelerate launch existing_dataset.py ...)
"""

import sys
from pathlib import Path
from typing import Any

import accelerate
import PIL.Image
import torch
from torch import nn
from torchvision.transforms import v2

import millrace


class Photos(torch.utils.data.Dataset):  # type: ignore[misc]
    """Nothing in this class knows of Millrace."""

    def __init__(self, root: Path) -> None:
        self.files = sorted(root.glob("*/*.jpg"))
        self.classes = sorted({file.parent.name for file in self.files})
        self.transform = v2.Compose([v2.RandomResizedCrop(32), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        file = self.files[index]
        return self.transform(PIL.Image.open(file).convert("RGB")), self.classes.index(file.parent.name)


photos, checkpoint, epochs = Photos(Path(sys.argv[1])), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 5
accelerator = accelerate.Accelerator()
loader = millrace.load(photos, 16, drop_last=True)  # in place of DataLoader(photos, 16 // ranks, shuffle=True, ...)
batches = loader.torch(accelerator.device)

torch.manual_seed(0)
network = nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.BatchNorm1d(12), nn.Linear(12, len(photos.classes)))
model, optimizer = accelerator.prepare(network, torch.optim.Adam(network.parameters(), 0.05))
accelerator.register_for_checkpointing(batches)
if checkpoint.exists():
    accelerator.load_state(checkpoint)

for epoch in range(loader.epoch, epochs):
    for images, labels in batches:
        loss = nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        accelerator.backward(loss)
        optimizer.step()
    accelerator.save_state(checkpoint)
    accelerator.print(f"epoch {epoch + 1}: loss {loss.item():.8f}")
