"""A user's functions, and how they make one rank's batch."""

import inspect
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from millrace import _arrays, _collation, _emptying, _items, _reach, _rows, _seeding, _trees
from millrace._batch import Batch, Counted
from millrace._collation import Allocate, Stack
from millrace._failures import STACKING, Failure
from millrace._pass import Shared
from millrace._rows import Provenance, Rows
from millrace._seeding import Seeder, Seeds


class Function(NamedTuple):
    call: Callable[..., Any]
    name: str
    takes_rng: bool

    @classmethod
    def of(cls, kind: str, call: Callable[..., Any]) -> "Function":
        if not callable(call):
            raise TypeError(f"{kind} takes a function, but was given a {type(call).__name__}")
        try:
            takes_rng = "rng" in inspect.signature(getattr(call, "forward", call)).parameters
        except (TypeError, ValueError):
            takes_rng = False
        return cls(call, f"{kind}({getattr(call, '__name__', type(call).__name__)})", takes_rng)

    def __call__(self, value: Any, seeder: Seeder) -> Any:
        return self.call(value, rng=seeder.generator()) if self.takes_rng else self.call(value)


class Made(NamedTuple):
    """What has become of one rank's rows."""

    batch: Any
    rows: int
    """How many are in the batch. With none, there is no batch."""

    failures: Sequence[Failure]
    seconds: float
    empty: Any = None
    """If it was asked for: a batch like this one with no rows, or the TypeError that says why there is none."""


class Asked(NamedTuple):
    """What the loader needs of a batch."""

    whole_world: bool
    """Whether there is one rank."""

    empty: bool = False


@dataclass(frozen=True)
class Functions:
    """All that is done after the hand-over."""

    seed: int
    fills: Mapping[str, Any]
    skips_errors: bool
    keeps_origins: bool
    image: str | None = None
    has_members: bool = False
    sources: Sequence[Any] = ()
    """The data sets, if the engine gives only their indices."""

    maps: Sequence[Function] = ()
    collate: Function | None = None
    batch_maps: Sequence[Function] = ()
    # The numbers of the data sets whose __getitems__ draws random numbers.
    _read_singly: set[int] = field(default_factory=set, compare=False)

    @property
    def takes_rows(self) -> bool:
        return bool(self.sources or self.maps or self.collate)

    @property
    def name(self) -> str:
        reading = [f"read {type(source).__name__}" for source in self.sources[:1]]
        return " + ".join([*reading, *(each.name for each in (*self.maps, self.collate, *self.batch_maps) if each)])

    def reached(self) -> _reach.Reached:
        calls = [each.call for each in (*self.maps, self.collate, *self.batch_maps) if each]
        return _reach.reached([*self.sources, *calls])

    def make(
        self, shared: Shared, asked: Asked, seeder: Seeder, allocate: Allocate, is_wanted: Callable[[], bool]
    ) -> Made:
        """Returns a rank's batch. `allocate` gives memory that no function of the user's may see."""
        began = time.perf_counter()
        seeder.finds_new_library()
        while True:
            failures: list[Failure] = []
            batch, rows = _Making(self, shared, seeder, failures).run(asked.whole_world, allocate, is_wanted)
            if not seeder.finds_new_library():
                break
        empty = self._emptied(batch, rows, shared, seeder) if asked.empty and rows else None
        return Made(batch, rows, failures, time.perf_counter() - began, empty)

    def _emptied(self, batch: Any, rows: int, shared: Shared, seeder: Seeder) -> Any:
        longer = None
        if _emptying.is_in_doubt(batch, rows):
            longer, _ = _Making(self, shared, seeder, [], times=2).run(False, np.empty, lambda: True)
        try:
            return _emptying.emptied(batch, rows, longer)
        except TypeError as refusal:
            return refusal


class _Making:
    """The work on one batch. It knows the stage and the row that it is at, for a failure."""

    def __init__(
        self, functions: Functions, shared: Shared, seeder: Seeder, failures: list[Failure], times: int = 1
    ) -> None:
        """Each row is taken so many times."""
        self._functions, self._seeder, self._failures, self._times = functions, seeder, failures, times
        self._batch = Provenance(shared, functions.keeps_origins)
        self._shared = self._batch.columns
        self._stage = "reading"

    def run(self, whole_world: bool, allocate: Allocate, is_wanted: Callable[[], bool]) -> tuple[Any, int]:
        functions, shared = self._functions, self._shared
        if shared.rows == 0:
            return None, 0
        try:
            if functions.takes_rows:
                batch, rows = self._collated(whole_world, np.empty if functions.batch_maps else allocate, is_wanted)
            else:
                batch, rows = _arrays.batch_of(shared._replace(copies=True), functions.fills), shared.rows
                if self._times > 1:
                    batch = batch._map(lambda _, column: column.repeat(self._times, 0))
            for number, function in enumerate(functions.batch_maps if rows else (), 1):
                batch = self._apply(function, _for(function, batch), number)
            return _collation.with_totals(batch, self._totals(rows, whole_world)), rows
        except Exception as exception:
            self._failures.append(Failure.of(exception, self._stage, self._batch.origin(0), True))
            return None, 0

    def _totals(self, rows: int, whole_world: bool) -> Counted:
        return Counted(rows if whole_world else self._shared.global_rows, self._shared.global_tokens)

    def _apply(self, function: Function, value: Any, number: int) -> Any:
        self._stage = function.name
        self._seeder.seed(_seeding.seeds_of_batch(self._batch.keys, self._functions.seed, number))
        return _required(function(value, self._seeder))

    def _collated(self, whole_world: bool, allocate: Allocate, is_wanted: Callable[[], bool]) -> tuple[Any, int]:
        functions, seeder = self._functions, self._seeder
        readers = [self._items() if functions.sources else self._rows() for _ in range(self._times)]
        stack = Stack(self._shared.rows * self._times, allocate, functions.fills)
        items: list[Any] = []
        count = 0
        for read, row, own in ((read, *each) for read, seeds in readers for each in enumerate(seeds)):
            if not is_wanted():
                return None, 0
            seeder.seed(own)
            try:
                self._stage = "reading"
                item = read(row)
                for function in functions.maps:
                    self._stage = function.name
                    item = _required(function(item, seeder))
            except Exception as exception:
                self._failures.append(Failure.of(exception, self._stage, self._batch.origin(row), False))
                if functions.skips_errors:
                    continue
                return None, 0
            self._stage = STACKING
            try:
                (items.append if functions.collate else stack.add)(item)
            except ValueError as exception:
                if functions._read_singly:
                    exception.args = (f"{exception}. Items are read singly, as __getitems__ draws random numbers",)
                self._failures.append(Failure.of(exception, self._stage, self._batch.origin(row), False))
                return None, 0
            count += 1
        if count == 0:
            return None, 0
        if functions.collate:
            return self._apply(functions.collate, items, 0), count
        self._stage = STACKING
        return self._with_masks(stack.finish(self._totals(count, whole_world))), count

    def _with_masks(self, batch: Any) -> Any:
        """Only the engine knows that a column which is None in every row is one of numbers."""
        if isinstance(batch, Batch) and not self._functions.sources:
            for own, column in zip(self._shared.fields, self._shared.columns, strict=True):
                if isinstance(values := batch.get(own.name), list) and all(value is None for value in values):
                    given = _arrays.array_of(self._shared, own, column, {})[0]
                    if np.ma.isMaskedArray(given):
                        batch[own.name] = np.ma.MaskedArray(np.zeros(len(values), given.dtype), True)
        return batch

    def _rows(self) -> tuple[Callable[[int], Any], list[Seeds]]:
        functions = self._functions
        rows = Rows(self._batch, functions.image, functions.has_members)
        return rows.__getitem__, _seeding.seeds_of(self._batch.keys, functions.seed)

    def _items(self) -> tuple[Callable[[int], Any], list[Seeds]]:
        sources, indices = (self._shared.array(column) for column in self._shared.columns[:2])
        places = list(zip(sources.tolist(), indices.tolist(), strict=True))
        fetched: dict[int, Any] = {}
        for number in set(sources.tolist()):
            wanted = {row: index for row, (source, index) in enumerate(places) if source == number}
            fetched |= self._fetch_together(number, wanted)

        def read(row: int) -> Any:
            source, index = places[row]
            item = fetched.pop(row) if row in fetched else _items.one(self._functions.sources[source], index)
            if not self._functions.keeps_origins:
                return item
            if not isinstance(item, Mapping):
                raise TypeError(f"origins=True adds keys to a dict, but the item is a {type(item).__name__}")
            return {**item, _rows.FILE: str(source), _rows.ROW: index}

        return read, _seeding.seeds_of(self._batch.keys, self._functions.seed, sources)

    def _fetch_together(self, number: int, indices: Mapping[int, int]) -> dict[int, Any]:
        if number in self._functions._read_singly:
            return {}
        self._seeder.seed(_seeding.seeds_of_batch(self._batch.keys, 0, 0))
        items = _items.together(self._functions.sources[number], indices, self._seeder.state)
        if items is None:
            self._functions._read_singly.add(number)
        return items or {}


def _for(function: Function, batch: Any) -> Any:
    """A PyTorch module gets tensors. Torchvision's transforms would pass arrays through, unchanged."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(function.call, torch.nn.Module):
        return batch

    def tensor(_: str, value: Any) -> Any:
        return torch.as_tensor(value) if type(value) is np.ndarray and value.dtype.kind in "biufc" else value

    return _trees.changed(batch, tensor)


def _required(result: Any) -> Any:
    if result is None:
        raise TypeError("the function gave None; it must return its row or its batch")
    return result
