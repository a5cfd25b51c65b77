"""Classifies sounds from Parquet files in Hugging Face's layout: a `label`, and a struct `audio` with a file's `bytes`.

python audio.py TABLE CLASSES
"""

import io
import sys
from typing import Any

import numpy as np
import soundfile
import torch
from torch import nn

import millrace

WINDOW = 256


def spectrogram(row: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """Decodes a clip, and adds noise that is the same whenever this row comes in this epoch."""
    samples = soundfile.read(io.BytesIO(row["audio.bytes"]), dtype="float32", always_2d=True)[0].mean(1)
    noisy = torch.from_numpy(samples + 0.05 * rng.standard_normal(len(samples), np.float32))
    frames = torch.stft(noisy, WINDOW, window=torch.hann_window(WINDOW), return_complex=True)
    return {"frames": frames.abs().log1p().T, "label": row["label"]}


loader = millrace.load(sys.argv[1], 16, columns=["audio.bytes", "label"], pad={"frames": 0}).map(spectrogram)
torch.manual_seed(0)
network = nn.Linear(WINDOW // 2 + 1, int(sys.argv[2]))
optimizer = torch.optim.Adam(network.parameters(), 0.01)

for epoch in range(5):
    right = []
    for batch in loader.torch():
        scores = network(batch["frames"].sum(1) / batch.lengths["frames"][:, None])
        optimizer.zero_grad()
        nn.functional.cross_entropy(scores, batch["label"]).backward()
        optimizer.step()
        right.append(scores.argmax(1) == batch["label"])
    print(f"epoch {epoch + 1}: accuracy {torch.cat(right).float().mean():.3f}")
