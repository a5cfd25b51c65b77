"""A modern image recipe under Lightning. The engine decodes and crops, and workers run RandAugment and mixup.

python image_recipe.py PHOTOS OUTPUT [EPOCHS]

Start it again, on any number of devices, and it goes on from its last checkpoint.
"""

import sys
from pathlib import Path
from typing import Any

import lightning
import PIL.Image
import torch
from torch import nn
from torchvision.transforms import v2

import millrace

photos, output, epochs = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 10
crop = millrace.Image().random_resized_crop(64, 64, min_area=0.3).random_flip().to_uint8()
rows = millrace.load(photos, 32, image=crop, validation_split=0.2, drop_last=True)
whole = millrace.Image().resize_shorter_side(64).center_crop(64, 64).rescale(1 / 255).channels_first()
validation = millrace.load(photos, 32, image=whole, validation_split=0.2, split="validation", shuffle=False)

rand_augment = v2.Compose([v2.RandAugment(), v2.PILToTensor()])
mixup = v2.MixUp(alpha=0.2, num_classes=len(rows.classes))


def augment(row: dict[str, Any]) -> tuple[Any, Any]:
    return rand_augment(PIL.Image.fromarray(row["image"])), row["label"]


def mix(batch: tuple[Any, Any]) -> Any:
    return mixup(torch.from_numpy(batch[0]) / 255, torch.from_numpy(batch[1]).long())


class Classifier(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        layers = [nn.Conv2d(3, 16, 3, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.AdaptiveAvgPool2d(1)]
        self.network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(32, len(rows.classes)))

    def training_step(self, batch: tuple[Any, Any], _: int) -> Any:
        images, soft_labels = batch
        return nn.functional.cross_entropy(self.network(images), soft_labels)

    def validation_step(self, batch: millrace.Batch, _: int) -> None:
        right = self.network(batch["image"]).argmax(1) == batch["label"]
        self.log("accuracy", right.sum() / max(1, len(right)), batch_size=len(right), sync_dist=True)

    def configure_optimizers(self) -> Any:
        return torch.optim.AdamW(self.parameters(), 0.005)


torch.manual_seed(0)
saver = lightning.pytorch.callbacks.ModelCheckpoint(output, "last", enable_version_counter=False)
trainer = lightning.Trainer(max_epochs=epochs, callbacks=[saver], logger=False)
last = output / "last.ckpt"
batches = rows.map(augment).map_batches(mix).torch()
trainer.fit(Classifier(), batches, validation.torch(), ckpt_path=last if last.exists() else None)
print(f"\naccuracy {trainer.callback_metrics.get('accuracy', torch.nan):.3f}")
