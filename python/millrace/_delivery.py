"""How a pass's batches reach the user: in which form they cross, and what is made of them."""

import time
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from millrace._pass import Pass
from millrace._ranks import Place
from millrace._state import Position
from millrace._statistics import Stage

Steps = Generator[tuple[Any, Position], None, None]
"""Batches, each with the position after it."""

_A = TypeVar("_A")


@dataclass(frozen=True)
class Delivery:
    steps: Callable[[Pass], Steps]

    form: Mapping[str, Any] = field(default_factory=dict)
    """What the engine is to do otherwise than the loader's options say. See `Pipeline.inForm`."""

    place: Place | None = None
    """The rows to take, if they are not those of the loader's rank."""


def converted(steps: Iterable[tuple[_A, Position]], convert: Callable[[_A], Any], served: Pass, stage: Stage) -> Steps:
    """Applies a function to each batch, and counts its time as a stage of the pass."""
    served.stages.append(stage)

    def timed(step: tuple[_A, Position]) -> tuple[Any, Position]:
        began = time.perf_counter()
        batch = convert(step[0])
        stage.seconds += time.perf_counter() - began
        return batch, step[1]

    # Unlike a loop's variable, `map` keeps no batch alive while it waits for the next.
    yield from map(timed, steps)


def wrapping() -> Stage:
    return Stage("wrap in Python", "Long strings and nested values become Python's objects; leave them out of columns.")
