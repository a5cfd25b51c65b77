"""Where a pass's time has gone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# A loop that waits less than this is itself the limit.
_NEGLIGIBLE_WAIT = 0.05


@dataclass
class Stage:
    """Some work that Python does for each batch."""

    name: str
    advice: str = ""
    parallelism: int = 1
    seconds: float = 0.0


@dataclass(frozen=True)
class Source:
    """What one source of a mix has given to all the ranks, since the run began."""

    share: float
    """Its part of the rows or, with `pack` or `Tokens`, of the tokens."""

    passes: float
    """How many times it has been read through. For a large text with `steps`, it is an estimate."""


@dataclass(frozen=True)
class Statistics:
    """What the pipeline has done in its latest pass."""

    bottleneck: str | None
    """The stage that limits the rate, or None if your own loop does."""

    diagnosis: str
    """The same in a sentence, with what to do about it."""

    wait: float
    """The share of the time, from 0 to 1, that your loop has spent in getting its batches."""

    stages: list[str]

    sources: dict[str, Source]
    """Those of a mix, or of a loader with `steps`, by the paths that were given."""

    def __str__(self) -> str:
        sources = [
            f"{name}: {each.share:.1%} of the mix, {each.passes:.2f} passes" for name, each in self.sources.items()
        ]
        return "\n".join([*self.stages, *sources, f"Your loop waited for {self.wait:.1%} of the time.", self.diagnosis])


def statistics_of(
    engine: Mapping[str, Any], stages: Sequence[Stage], wait: float, sources: dict[str, Source]
) -> Statistics:
    """Joins the engine's figures with those of Python's stages, of which the first is the wait for the engine."""
    lines = [*engine["stages"], *(f"{stage.name}: busy {stage.seconds:.2f} s" for stage in stages[1:])]
    if wait < _NEGLIGIBLE_WAIT:
        return Statistics(None, "The pipeline keeps up: its consumer is the bottleneck.", wait, lines, sources)
    slowest = max(stages, key=lambda stage: stage.seconds / stage.parallelism)
    if slowest is not stages[0]:
        return Statistics(slowest.name, f"The bottleneck is {slowest.name}. {slowest.advice}", wait, lines, sources)
    if engine["bottleneck"] is None:
        return Statistics("hand over", "The bottleneck is hand over. Use larger batches.", wait, lines, sources)
    return Statistics(engine["bottleneck"], engine["diagnosis"], wait, lines, sources)
