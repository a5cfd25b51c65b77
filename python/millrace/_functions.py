"""A user's functions, and how they make one rank's batch."""

import inspect
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from millrace import _arrays, _collation, _rows, _seeding
from millrace._batch import Counted
from millrace._collation import Allocate, Stack
from millrace._pass import Shared
from millrace._rows import Origin, Provenance, Rows
from millrace._seeding import Seeder, Seeds

STACKING = "stacking"
"""The stage whose failures are of the program, and never of one row's data, so that they are not skipped."""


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


class Failure(NamedTuple):
    """An exception of a user's function, in a form that can go to another process."""

    stage: str
    origin: Origin | None
    is_of_batch: bool
    kind: tuple[str, str]
    """The module and the name of its class."""

    message: str
    traceback: str
    exception: BaseException | None = None

    @classmethod
    def of(cls, exception: BaseException, stage: str, origin: Origin | None, is_of_batch: bool) -> "Failure":
        kind = type(exception).__module__, type(exception).__qualname__
        return cls(
            stage, origin, is_of_batch, kind, str(exception), "".join(traceback.format_exception(exception)), exception
        )


class Made(NamedTuple):
    """What has become of one rank's rows."""

    batch: Any
    rows: int
    """How many are in the batch. With none, there is no batch."""

    failures: Sequence[Failure]
    seconds: float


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
    # The numbers of the data sets whose __getitems__ is of no use.
    _read_singly: set[int] = field(default_factory=set, compare=False)

    @property
    def takes_rows(self) -> bool:
        return bool(self.sources or self.maps or self.collate)

    @property
    def name(self) -> str:
        reading = [f"read {type(source).__name__}" for source in self.sources[:1]]
        return " + ".join([*reading, *(each.name for each in (*self.maps, self.collate, *self.batch_maps) if each)])

    def make(
        self, shared: Shared, whole_world: bool, seeder: Seeder, allocate: Allocate, is_wanted: Callable[[], bool]
    ) -> Made:
        """Returns a rank's batch. `allocate` gives memory that no function of the user's may see."""
        began = time.perf_counter()
        seeder.finds_new_library()
        while True:
            failures: list[Failure] = []
            batch, rows = _Making(self, shared, seeder, failures).run(whole_world, allocate, is_wanted)
            if not seeder.finds_new_library():
                return Made(batch, rows, failures, time.perf_counter() - began)


class _Making:
    """The work on one batch. It knows the stage and the row that it is at, for a failure."""

    def __init__(self, functions: Functions, shared: Shared, seeder: Seeder, failures: list[Failure]) -> None:
        self._functions, self._seeder, self._failures = functions, seeder, failures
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
            for number, function in enumerate(functions.batch_maps if rows else (), 1):
                batch = self._apply(function, batch, number)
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
        read, seeds = self._items() if functions.sources else self._rows()
        stack = Stack(len(seeds), allocate, functions.fills)
        items: list[Any] = []
        count = 0
        for row, own in enumerate(seeds):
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
                self._failures.append(Failure.of(exception, self._stage, self._batch.origin(row), False))
                return None, 0
            count += 1
        if count == 0:
            return None, 0
        if functions.collate:
            return self._apply(functions.collate, items, 0), count
        self._stage = STACKING
        return stack.finish(self._totals(count, whole_world)), count

    def _rows(self) -> tuple[Callable[[int], Any], list[Seeds]]:
        functions = self._functions
        rows = Rows(self._batch, functions.image, functions.has_members)
        return rows.__getitem__, _seeding.seeds_of(self._batch.keys, functions.seed)

    def _items(self) -> tuple[Callable[[int], Any], list[Seeds]]:
        sources, indices = (self._shared.array(column) for column in self._shared.columns[:2])
        places = list(zip(sources.tolist(), indices.tolist(), strict=True))
        fetched: dict[int, Any] = {}
        for number in set(sources.tolist()):
            rows = [row for row, (source, _) in enumerate(places) if source == number]
            fetched.update(zip(rows, self._fetch_together(number, [places[row][1] for row in rows]), strict=False))

        def read(row: int) -> Any:
            source, index = places[row]
            item = fetched.pop(row) if row in fetched else self._functions.sources[source][index]
            if not self._functions.keeps_origins:
                return item
            if not isinstance(item, Mapping):
                raise TypeError(f"origins=True adds keys to a dict, but the item is a {type(item).__name__}")
            return {**item, _rows.FILE: str(source), _rows.ROW: index}

        return read, _seeding.seeds_of(self._batch.keys, self._functions.seed, sources)

    def _fetch_together(self, number: int, indices: list[int]) -> Sequence[Any]:
        """Returns the items from `__getitems__`, or none if each must be read by itself.

        One that draws random numbers would give a row other ones on another number of ranks. One that fails does not
        say for which row.
        """
        source, singly = self._functions.sources[number], self._functions._read_singly
        if number in singly or not callable(getattr(source, "__getitems__", None)):
            return ()
        self._seeder.seed(_seeding.seeds_of_batch(self._batch.keys, 0, 0))
        before = self._seeder.state()
        try:
            items = source.__getitems__(indices)
        except Exception:
            return ()
        if self._seeder.state() == before and isinstance(items, list) and len(items) == len(indices):
            return items
        singly.add(number)
        return ()


def _required(result: Any) -> Any:
    if result is None:
        raise TypeError("the function gave None; it must return its row or its batch")
    return result
