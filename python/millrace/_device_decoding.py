"""Decodes, crops and resizes a batch's JPEGs on a device, as `DeviceDecoding` has chosen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torchvision.io import ImageReadMode, decode_jpeg

from millrace import _arrays
from millrace._buffers import Array
from millrace._errors import DataError
from millrace._pass import Shared
from millrace._rows import FILE, ROW

ACTIONS = "__actions__"

_PIXELS, _CROP, _RESIZE, _FLIP = range(4)
# In the order of `Resample.Method`.
_METHODS = (("nearest-exact", False), ("bilinear", False), ("bilinear", True), ("bicubic", False), ("bicubic", True))

# The files that are decoded together take about ten times as much as pixels.
_BYTES_AT_ONCE = 32 << 20


def decoded(shared: Shared, image: str, device: Any, keeps_origins: bool) -> tuple[Any, Shared]:
    """Returns the images as uint8, with the channels last in their shape, and the batch's other columns."""
    named = {field.name: (field, column) for field, column in zip(shared.fields, shared.columns, strict=True)}

    def take(name: str) -> Array:
        is_kept = keeps_origins and name in (FILE, ROW)
        return _arrays.array_of(shared, *(named[name] if is_kept else named.pop(name)), {})[0]

    files, actions = take(image), [row.reshape(-1, 5).tolist() for row in take(ACTIONS)]
    origins = list(zip(take(FILE), take(ROW), strict=True))
    images: list[Any] = [None] * shared.rows
    encoded = []
    for row, own in enumerate(actions):
        if own and own[0][0] == _PIXELS:
            images[row] = torch.from_numpy(files[row]).view(own[0][1:4]).to(device).permute(2, 0, 1)
        else:
            encoded.append(row)
    for rows in _in_parts(encoded, files):
        for row, pixels in zip(rows, _decode(rows, files, origins, device), strict=True):
            images[row] = _apply(pixels, actions[row])
    if len(sizes := {tuple(each.shape[1:]) for each in images}) > 1:
        raise DataError(f"the images of a batch differ in size, as {sorted(sizes)[:2]} do; resize or crop them")
    stacked = torch.stack(images) if images else torch.empty(0, 3, 0, 0, dtype=torch.uint8, device=device)
    rest = shared._replace(fields=[field for field, _ in named.values()], columns=[part for _, part in named.values()])
    return stacked.permute(0, 2, 3, 1), rest


def _in_parts(rows: Sequence[int], files: Array) -> Iterator[list[int]]:
    parts = np.cumsum([len(files[row]) for row in rows], dtype=np.int64) // _BYTES_AT_ONCE
    for part in np.unique(parts):
        yield [rows[at] for at in np.flatnonzero(parts == part).tolist()]


def _decode(rows: Sequence[int], files: Array, origins: Sequence[tuple[bytes, int]], device: Any) -> list[Any]:
    """A GPU refuses some rare kinds of JPEG, and the whole call with them. The CPU then decodes that part."""
    try:
        return list(decode_jpeg([torch.from_numpy(files[row]) for row in rows], ImageReadMode.RGB, device))
    except RuntimeError:
        pass
    images = []
    for row in rows:
        try:
            images.append(decode_jpeg(torch.from_numpy(files[row]), ImageReadMode.RGB).to(device))
        except RuntimeError as failure:
            file, record = origins[row][0].decode(), int(origins[row][1])
            raise DataError(f"{file}, record {record}: the JPEG cannot be decoded: {failure}", file, record) from None
    return images


def _apply(pixels: Any, actions: Sequence[Sequence[int]]) -> Any:
    for action, first, second, third, fourth in actions:
        if action == _CROP:
            pixels = pixels[:, first : first + third, second : second + fourth]
        elif action == _FLIP:
            pixels = pixels.flip(first)
        elif action == _RESIZE:
            mode, antialias = _METHODS[third]
            resized = torch.nn.functional.interpolate(
                pixels[None].float(), (first, second), mode=mode, antialias=antialias
            )
            pixels = (resized.clamp_(0, 255) if mode == "bicubic" else resized).round_().byte()[0]
    return pixels
