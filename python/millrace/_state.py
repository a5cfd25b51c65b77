"""A loader's position, and the dict in which it is stored."""

import copy
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

VERSION = 3

# These options decide which rows are in which batch. The engine checks the files by itself.
_ORDERING = ("batch_size", "shuffle", "seed", "drop_last", "validation_split", "validation", "class")

# The sources on which this process has resumed a run with other held-out rows than a new run would have, and its rule.
# A loader of the held-out rows has no state of its own to tell it, and must not give rows that the run has trained on.
_SPLIT_RULES: dict[str, str | None] = {}


class Position(NamedTuple):
    """The place after `step` batches of an epoch: `skip` batches after the engine's checkpoint, or after its start."""

    epoch: int
    step: int = 0
    checkpoint: str | None = None
    skip: int = 0
    files: str | None = None
    """The hashes of the files that the place is in."""

    earlier_planner: bool = False
    """Whether the checkpoint is from before the planner had lanes, when the same options gave other stages."""


def _identity(options: Mapping[str, Any]) -> str:
    ordering = [options.get(name) for name in _ORDERING]
    ordering += [options["tokens"]["count"]] if options.get("tokens") else []
    ordering += [options[name] for name in ("filters", "balance") if options.get(name)]
    return hashlib.sha256(json.dumps(ordering).encode()).hexdigest()[:16]


def split_rule_on(sources: Sequence[str]) -> str | None:
    """Returns the rule of a run that this process has resumed on these sources, so that both sides follow it."""
    return next(filter(None, map(_SPLIT_RULES.get, sources)), None)


def stored(position: Position, split_rule: str | None, options: Mapping[str, Any], weights: Any) -> dict[str, Any]:
    run = {"split_rule": split_rule, "steps": options.get("steps"), "weights": copy.deepcopy(weights)}
    return {"version": VERSION, "loader": _identity(options), **position._asdict(), **run}


def opened(state: Mapping[str, Any], options: Mapping[str, Any], sources: Sequence[str]) -> tuple[Position, str | None]:
    """Returns a state's position, and its rule for holding rows out if that is not the usual one."""
    if state.get("version") not in (1, 2, VERSION):
        raise ValueError("this is not the state of a Millrace loader, or a later release wrote it")
    if state["loader"] != _identity(options):
        raise ValueError(
            "the state is of a loader with another batch size, seed, shuffle, choice of rows or last batch"
        )
    rule = "all_paths" if state["version"] == 1 and options.get("validation_split", 1) else state.get("split_rule")
    if options.get("validation_split"):
        _SPLIT_RULES.update(dict.fromkeys(sources, rule))
    place = [state[name] for name in ("epoch", "step", "checkpoint", "skip")]
    earlier = state.get("earlier_planner", state["checkpoint"] is not None)
    return Position(*place)._replace(files=state.get("files"), earlier_planner=earlier), rule
