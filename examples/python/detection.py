"""Detection on WebDataset shards, with boxes that follow each image's random crop and flip.

python detection.py SHARDS

Each sample has a `.jpg`, and a `.json` with `boxes` (left, top, right and bottom, in pixels) and their `labels`.
"""

import sys
from typing import Any

import torch
from torch import nn
from torchvision import tv_tensors
from torchvision.transforms import v2

import millrace

SIZE, CELL = 64, 8
transform = v2.Compose(
    [
        v2.RandomResizedCrop(SIZE, scale=(0.5, 1)),
        v2.RandomHorizontalFlip(),
        v2.ClampBoundingBoxes(),
        v2.SanitizeBoundingBoxes(),
        v2.ToDtype(torch.float32, scale=True),
    ]
)


def augment(row: dict[str, Any]) -> Any:
    image = tv_tensors.Image(row["jpg"])
    corners = torch.tensor(row["json"]["boxes"], dtype=torch.float32).view(-1, 4)
    boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=image.shape[1:])
    return transform(image, {"boxes": boxes, "labels": torch.tensor(row["json"]["labels"], dtype=torch.int64)})


def collate(rows: list[Any]) -> tuple[Any, list[Any]]:
    """Images have different numbers of boxes, so the targets stay a list, as torchvision's detectors take them."""
    return torch.stack([image for image, _ in rows]), [target for _, target in rows]


def covered_cells(boxes: Any) -> Any:
    """Returns whether the middle of each cell of the grid lies in a box."""
    middles = torch.arange(CELL / 2, SIZE, CELL)
    left, top, right, bottom = boxes.as_subclass(torch.Tensor).T[..., None, None]
    return ((left <= middles) & (middles < right) & (top <= middles[:, None]) & (middles[:, None] < bottom)).any(0)


loader = millrace.load(sys.argv[1], 16, image=millrace.Image().channels_first()).map(augment).collate(collate)
torch.manual_seed(0)
network = nn.Sequential(nn.Conv2d(3, 16, CELL, CELL), nn.BatchNorm2d(16), nn.ReLU(), nn.Conv2d(16, 1, 1))
optimizer = torch.optim.Adam(network.parameters(), 0.01)

for epoch in range(8):
    both = either = 0
    for images, targets in loader.torch():
        truth = torch.stack([covered_cells(target["boxes"]) for target in targets])
        scores = network(images)[:, 0]
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, truth.float()).backward()
        optimizer.step()
        both, either = both + ((scores > 0) & truth).sum(), either + ((scores > 0) | truth).sum()
    print(f"epoch {epoch + 1}: intersection over union {both / either:.3f}")
