"""The random generators that a user's objects keep for themselves, which no global seed reaches."""

import random
import sys
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from millrace._reach import Reached


class Own(NamedTuple):
    """One generator, of any library."""

    salt: int
    seed: Callable[[int], object]
    state: Callable[[], Any]
    restore: Callable[[Any], object]


def among(objects: Reached) -> list[Own]:
    """Leaves out the shared ones, and those of albumentations, which `Seeder` has a faster way with."""
    torch = sys.modules.get("torch")
    others = [random.seed.__self__, np.random.rand.__self__, torch and torch.default_generator]  # type: ignore[attr-defined]
    for _, value in objects:
        if str(type(value).__module__).startswith("albumentations."):
            others += getattr(value, "__dict__", {}).values()
    seen, found = set(map(id, others)), []
    for path, value in objects:
        if id(value) not in seen and (own := _own(zlib.crc32(ascii(path).encode()), value, torch)):
            seen.add(id(value))
            found.append(own)
    return found


def _own(salt: int, value: Any, torch: Any) -> Own | None:
    kind = type(value)
    if kind is random.Random:
        return Own(salt, value.seed, value.getstate, value.setstate)
    if kind is np.random.RandomState and value.get_state(False)["bit_generator"] == "MT19937":
        return Own(salt, lambda seed: value.seed(divmod(seed, 1 << 32)), value.get_state, value.set_state)
    if kind is np.random.Generator:
        bits = value.bit_generator

        def restore(state: Any) -> None:
            bits.state = state

        return Own(salt, lambda seed: restore(type(bits)(seed).state), lambda: bits.state, restore)
    if torch and kind is torch.Generator and value.device.type == "cpu":
        return Own(
            salt,
            value.manual_seed,
            lambda: value.get_state().tolist(),
            lambda state: value.set_state(torch.tensor(state, dtype=torch.uint8)),
        )
    return None
