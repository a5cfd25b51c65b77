"""The weights that a run's mix has had. A resume may change them, and every later state then holds them all."""

from collections.abc import Mapping, Sequence
from typing import Any

from millrace._state import Position

History = list[dict[str, Any]]
"""For the start of the run and for each change: its `epoch`, its `step`, and all the sources' `weights`."""


def at_start(options: Mapping[str, Any]) -> History:
    return [{"epoch": 0, "step": 0, "weights": [source["weight"] for source in options.get("sources", ())]}]


def resumed(state: Mapping[str, Any], position: Position, options: Mapping[str, Any]) -> tuple[History, Position]:
    """Returns the history and the position of a run that goes on from a state, with a loader's weights and `steps`."""
    (present,) = at_start(options)
    history: History = [dict(entry) for entry in state.get("weights") or [present]]
    before, steps = state.get("steps"), options.get("steps")
    if len(history[0]["weights"]) != len(present["weights"]) or bool(before) != bool(steps):
        raise ValueError("the state is of a loader with another number of sources, or only one of the two has steps")
    if before and steps and before != steps:
        for entry in history:
            entry["epoch"], entry["step"] = divmod(entry["epoch"] * before + entry["step"], steps)
        epoch, step = divmod(position.epoch * before + position.step, steps)
        position = Position(epoch, step, skip=step, files=position.files)
    if history[-1]["weights"] != present["weights"] and len(present["weights"]) > 1:
        history.append(present | {"epoch": position.epoch, "step": position.step})
    read = numbers_read(history, options)
    if any(any(weight[1::2]) and number not in read for number, weight in enumerate(present["weights"])):
        raise ValueError("a source whose weight was 0 has had no place in this run; give it a schedule from the start")
    return history, position


def numbers_read(history: History, options: Mapping[str, Any]) -> list[int]:
    """Returns the sources that the engine opens. Files whose weight was 0 from the start are in no epoch."""
    return [n for n, weight in enumerate(history[0]["weights"]) if any(weight[1::2]) or options.get("numbered")]


def for_engine(options: Mapping[str, Any], history: History) -> dict[str, Any]:
    """Returns a loader's options with the weights that its run has had."""
    read = numbers_read(history, options)

    def sources(weights: Sequence[Any]) -> list[dict[str, Any]]:
        return [options["sources"][number] | {"weight": weights[number]} for number in read]

    first = sources(history[0]["weights"])
    return dict(options) | {
        "sources": first,
        "reweightings": [change | {"sources": sources(change["weights"])} for change in history[1:]],
        "prepared_from": [source["prepared_from"] for source in first if "prepared_from" in source],
    }
