"""Seeds the random numbers that a user's function may draw, from the key of a row or of a batch."""

import contextlib
import pickle
import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from millrace import _generators
from millrace._buffers import Array
from millrace._reach import Reached

Seeds = list[int]
"""One for `random`, `numpy.random`, PyTorch, and the generators that are made here."""

_STREAMS = 4
_ALBUMENTATIONS = (
    ("albumentations.core.transforms_interface", "BasicTransform"),
    ("albumentations.core.composition", "BaseCompose"),
)


def _scrambled(values: Array) -> Array:
    """SplitMix64's mixer. It decides what users' functions draw, so it must never change."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def seeds_of(keys: Array, seed: int, salts: Array | int = 0) -> list[Seeds]:
    """NumPy and PyTorch have the same generator, so with one seed they would draw the same numbers."""
    base = _scrambled(np.array([seed % 2**64], np.uint64)) + np.asarray(salts).astype(np.uint64)
    own = _scrambled(keys.view(np.uint64) ^ _scrambled(base))
    seeds: list[Seeds] = _scrambled(own[:, None] + _scrambled(np.arange(_STREAMS, dtype=np.uint64))).tolist()
    return seeds


def seeds_of_batch(keys: Array, seed: int, step: int) -> Seeds:
    """Takes the keys of a rank's rows, and the number of the function among those that are given batches."""
    return seeds_of(np.bitwise_xor.reduce(keys, keepdims=True), seed, -1 - step)[0]


class Seeder:
    """Seeds the generators that all code shares, and those among some objects. Only one thread may draw meanwhile."""

    def __init__(self, objects: Reached) -> None:
        self._own = _generators.among(objects)
        self._torch: Any = None
        self._modules = 0
        self._seeds: Seeds = [0] * _STREAMS
        self._generator: np.random.Generator | None = None
        self._patched: list[type] = []

    def seed(self, seeds: Seeds) -> None:
        self._seeds, self._generator = seeds, None
        random.seed(seeds[0])
        np.random.seed(seeds[1] >> 32)
        if self._torch is not None:
            self._torch.manual_seed(seeds[2] >> 1)
        for own in self._own:
            own.seed(seeds[3] ^ own.salt)

    def generator(self) -> np.random.Generator:
        """Returns the present row's own generator, which is made on first use."""
        if self._generator is None:
            self._generator = np.random.Generator(np.random.PCG64(self._seeds[3]))
        return self._generator

    def finds_new_library(self) -> bool:
        """Returns whether one that draws has been imported since the last call. What it drew so far was not seeded."""
        if len(sys.modules) == self._modules:
            return False
        self._modules = len(sys.modules)
        known = self._torch, len(self._patched)
        self._torch = getattr(sys.modules.get("torch"), "default_generator", None)
        for module, name in _ALBUMENTATIONS:
            owner = getattr(sys.modules.get(module), name, None)
            if owner is not None and owner not in self._patched:
                self._lend_generators(owner)
        return known[0] is not self._torch or known[1] != len(self._patched)

    def _lend_generators(self, owner: type) -> None:
        """Albumentations' transforms keep generators of their own, which no global seed reaches."""

        def lent(name: str, get: Any) -> property:
            return property(lambda _: get(), lambda transform, value: vars(transform).__setitem__(name, value))

        for name, get in (("random_generator", self.generator), ("py_random", lambda: random)):
            setattr(owner, name, lent(name, get))
        self._patched.append(owner)

    def state(self) -> tuple[Any, ...]:
        """Returns something that changes with every draw."""
        _, words, *rest = np.random.get_state()
        of_torch = None if self._torch is None else self._torch.get_state().numpy().tobytes()
        own = pickle.dumps([each.state() for each in self._own])
        return random.getstate(), np.asarray(words).tobytes(), rest, of_torch, own, self._generator is None

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Lets functions run in the caller as they would in a worker, and then leaves the caller as it was."""
        self._modules = 0
        self.finds_new_library()
        torch, generator = sys.modules.get("torch"), self._torch
        python, numpy, states = random.getstate(), np.random.get_state(), [own.state() for own in self._own]
        before = (generator.get_state(), torch.get_num_threads()) if torch else None
        try:
            if torch:
                # The last bits of a sum depend on the number of threads.
                torch.set_num_threads(1)
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)
            for own, state in zip(self._own, states, strict=True):
                own.restore(state)
            if torch and before:
                generator.set_state(before[0])
                torch.set_num_threads(before[1])
            while self._patched:
                owner = self._patched.pop()
                delattr(owner, "random_generator")
                delattr(owner, "py_random")
