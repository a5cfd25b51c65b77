"""Divides an image's steps between the engine and a device, so that the image crosses as uint8."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from millrace._buffers import Array
from millrace._errors import DataError

Step = Mapping[str, Any]

_TONES = ("rescale", "normalize")
_RESIZES = ("resize", "resize_shorter_side", "random_resized_crop")
# These give the same result before and after a change of tone.
_NEUTRAL = ("random_flip", "random_flip_vertically", "random_crop", "channels", "exif_rotation", "scaled_decoding")


@dataclass(frozen=True)
class Tail:
    """The steps that a device does."""

    arithmetic: Sequence[tuple[str, Array]]
    """Each operation's name in NumPy and PyTorch, with its float32 operand: one, or one for each channel."""

    gives_floats: bool
    channels_first: bool
    means: int | None = None

    def check(self, channels: int) -> None:
        if self.means not in (None, channels):
            raise DataError(f"normalize has {self.means} means, but the image has {channels} channels")

    def table(self, channels: int) -> Array:
        """Returns the float that each level of each channel gives."""
        self.check(channels)
        values = np.repeat(np.arange(256, dtype=np.float32)[:, None], channels, axis=1)
        for name, operand in self.arithmetic:
            values = getattr(np, name)(values, operand)
        return values


def without_layout(steps: Sequence[Step]) -> tuple[list[Step], Tail]:
    """Leaves a device only the layout, which it can change with no copy."""
    rest = [step for step in steps if step["step"] != "channels_first"]
    return rest, Tail((), False, len(rest) < len(steps))


def divided(steps: Sequence[Step]) -> tuple[list[Step], Tail]:
    """Returns the engine's steps and the device's. The engine keeps those that need it to work on floats."""
    rest, layout = without_layout(steps)
    names = [step["step"] for step in rest]
    first_tone = next((at for at, name in enumerate(names) if name in _TONES), len(names))
    # A jitter gives fractions of a level, which no byte holds.
    rounded = [name for name in names if name in ("color_jitter", "to_uint8")][-1:] != ["color_jitter"]
    if "as_stored" in names or not rounded or not set(names[first_tone:]) <= {*_TONES, *_NEUTRAL}:
        return rest, layout
    floats = False
    arithmetic: list[tuple[str, Any]] = []
    means = None
    for step in rest:
        name = step["step"]
        blends = name in _RESIZES and (step["interpolation"] or "").lower() != "nearest"
        floats = name != "to_uint8" and (floats or blends or name in _TONES)
        if name == "rescale":
            arithmetic += [("multiply", [step["scale"]]), *([("add", [step["offset"]])] if step["offset"] else [])]
        elif name == "normalize":
            arithmetic += [("subtract", step["mean"]), ("divide", step["deviation"])]
            means = len(step["mean"])
    operations = [(name, np.array(operand, np.float32)) for name, operand in arithmetic]
    engine = [*(step for step in rest if step["step"] not in _TONES), {"step": "to_uint8"}]
    return engine, Tail(operations, floats, layout.channels_first, means)
