"""Factorises a table of `user` and `item`, which are strings, and `clicked`. Workers look the IDs up.

python recommender.py TABLE
"""

import sys
from typing import Any

import numpy as np
import torch
from torch import nn

import millrace

table, IDS = sys.argv[1], ("user", "item")

# The number 0 is for an ID that was not seen. The workers share these dicts, which are never pickled.
vocabularies: dict[str, dict[bytes, int]] = {name: {} for name in IDS}
for batch in millrace.load(table, 65_536, columns=IDS, shuffle=False, world_size=1):
    for name, known in vocabularies.items():
        for text in np.unique(batch[name]).tolist():
            known.setdefault(text, len(known) + 1)


def look_up(batch: millrace.Batch) -> dict[str, Any]:
    numbers = {name: np.array([vocabularies[name].get(text, 0) for text in batch[name].tolist()]) for name in IDS}
    return numbers | {"clicked": batch["clicked"].astype(np.float32)}


loader = millrace.load(table, 512, columns=[*IDS, "clicked"]).map_batches(look_up)
torch.manual_seed(0)
factors = nn.ModuleDict({name: nn.Embedding(len(known) + 1, 8) for name, known in vocabularies.items()})
optimizer = torch.optim.Adam(factors.parameters(), 0.05)

for epoch in range(5):
    right = []
    for batch in loader.torch():
        scores = (factors["user"](batch["user"]) * factors["item"](batch["item"])).sum(1)
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, batch["clicked"]).backward()
        optimizer.step()
        right.append((scores > 0) == batch["clicked"])
    print(f"epoch {epoch + 1}: accuracy {torch.cat(right).float().mean():.3f}")
