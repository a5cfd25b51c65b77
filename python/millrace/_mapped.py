"""A loader whose rows or batches go through functions of the user's."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from millrace import _collation, _ranks, _reach
from millrace._background import in_background
from millrace._batch import Counted, Totals
from millrace._delivery import Delivery, Steps
from millrace._dispatch import Dispatch
from millrace._failures import Skipping
from millrace._functions import Asked, Function, Functions, Made
from millrace._memory import Pin
from millrace._pass import Pass, Shared
from millrace._pool import Pool
from millrace._seeding import Seeder
from millrace._state import Position
from millrace._statistics import Stage, Statistics
from millrace._view import View

if TYPE_CHECKING:
    from millrace._jax import JaxLoader
    from millrace._loader import Loader
    from millrace._mapped_torch import MappedTorchLoader

# More forks than this cost more memory and time than they are likely to repay.
_MOST_WORKERS_UNASKED = 32


class MappedLoader(View):
    """Gives this rank's batches after its functions. It shares the position of the loader that it was made from.

    Before each call, `random`, `numpy.random` and `torch` are seeded from the row's key, or the batch's. A function
    with a parameter called `rng` also gets a `numpy.random.Generator`.
    """

    batch_sampler = None

    def __init__(self, loader: "Loader", functions: Functions, num_workers: int | None = None) -> None:
        super().__init__(loader)
        if num_workers is not None and (num_workers < 0 or num_workers != int(num_workers)):
            raise ValueError(f"num_workers must be a whole number, 0 or more, but is {num_workers}")
        self._functions, self._num_workers = functions, num_workers
        self._pool: Pool | None = None
        # What the functions referred to when the workers were forked.
        self._forked_with: list[Any] = []
        # A batch with no rows, which is made like the first that had some.
        self._empty: Any = None

    def _with(self, num_workers: int | None, **changes: Any) -> "MappedLoader":
        count = self._num_workers if num_workers is None else num_workers
        return MappedLoader(self.loader, replace(self._functions, **changes), count)

    def map(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Applies a function to each row, in so many processes: by default one to a core, and with 0 in the caller."""
        if self._functions.collate or self._functions.batch_maps:
            raise ValueError("map takes rows, so it comes before collate and map_batches")
        return self._with(num_workers, maps=(*self._functions.maps, Function.of("map", function)))

    def collate(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Makes this rank's batch with a function that takes a list of its rows. By default they are stacked."""
        if self._functions.collate or self._functions.batch_maps:
            raise ValueError("collate takes rows, so it comes once, and before map_batches")
        return self._with(num_workers, collate=Function.of("collate", function))

    def map_batches(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Applies a function to each of this rank's batches."""
        return self._with(num_workers, batch_maps=(*self._functions.batch_maps, Function.of("map_batches", function)))

    def __iter__(self) -> Iterator[Any]:
        return self.loader._iterate(
            lambda: Delivery(lambda served: self._ahead(self._steps(served), served), self._form())
        )

    def _form(self) -> dict[str, Any]:
        return {"keys": True, "rows": self._functions.takes_rows}

    def _ahead(self, steps: Steps, served: Pass) -> Steps:
        """Without workers, all stays on the caller's thread."""
        return in_background(steps, served, singly=True) if self._workers() else steps

    def _workers(self) -> int:
        if self._num_workers is not None:
            return int(self._num_workers)
        cores = self.loader._settings.cpus or _ranks.cores_of_one(_ranks.on_this_machine(self.world_size))
        return min(cores, _MOST_WORKERS_UNASKED)

    def _steps(self, served: Pass, pin: Pin | None = None) -> Steps:
        """It starts the workers at once, on the caller's thread, and the rest when it is iterated."""
        self._check_lengths()
        count, alone = self._workers(), served.world_size == 1
        advice = f"It runs in {count} worker processes. Let the engine decode and crop, or add cores."
        stage = Stage(self._functions.name, advice if count else "Raise num_workers from 0.", max(1, count))
        served.stages.append(stage)

        def asked() -> Asked:
            return Asked(alone, self._empty is None and (not alone or self._functions.skips_errors))

        if count == 0:
            return self._finished(self._made_here(served, asked), stage)
        return self._finished(Dispatch(served, self._workers_for(served, count), asked, pin).results(), stage)

    def _check_lengths(self) -> None:
        for number, source in enumerate(self._functions.sources):
            if len(source) != (first := self.loader._settings.options["sources"][number]["length"]):
                raise ValueError(f"the data set had {first} items, and now has {len(source)}; call load again")

    def _workers_for(self, served: Pass, count: int) -> Pool:
        """A fork sees no later change, as by a data set's `set_epoch`, so after one there are new workers."""
        pool, present = self._pool, _reach.fingerprint(self._functions.reached())
        if pool and pool.is_open and pool.channel is served.channel and present == self._forked_with:
            return pool
        if pool:
            pool.close()
        self._pool, self._forked_with = Pool(self._functions, count, served.channel), present
        return self._pool

    def _made_here(self, served: Pass, asked: Callable[[], Asked]) -> Iterator[tuple[tuple[Made, Totals], Position]]:
        seeder = Seeder(self._functions.reached())
        for batch, position in served.batches():
            yield (self._here(batch, asked(), seeder), batch), position

    def _here(self, shared: Shared, asked: Asked, seeder: Seeder) -> Made:
        with seeder.borrowed():
            return self._functions.make(shared, asked, seeder, np.empty, lambda: True)

    def _finished(self, results: Iterable[tuple[tuple[Made, Totals], Position]], stage: Stage) -> Steps:
        skipping = Skipping(self.loader._settings.options.get("skip_errors", 0))

        def finish(step: tuple[tuple[Made, Totals], Position]) -> tuple[Any, Position]:
            (made, whole), position = step
            stage.seconds += made.seconds
            skipping.check(made.failures)
            if made.rows == 0:
                return self._without_rows(whole), position
            self._empty = made.empty if self._empty is None else self._empty
            return made.batch, position

        try:
            yield from map(finish, results)
        finally:
            getattr(results, "close", bool)()

    def _without_rows(self, whole: Totals) -> Any:
        """No function is called for a share with no rows. A run may resume at such a step, with no batch before it."""
        if self._empty is None:
            with self._on_first_rank() as first:
                self._empty = first._example().empty
        if isinstance(self._empty, TypeError):
            raise self._empty
        return _collation.with_totals(self._empty, Counted(0, None) if self.world_size == 1 else whole)

    def _example(self) -> Made:
        """Returns the first batch that has rows."""

        def steps(served: Pass) -> Steps:
            return ((made, position) for (made, _), position in self._made_here(served, lambda: Asked(False, True)))

        for made in self.loader._iterate(lambda: Delivery(steps, self._form())):
            if made.rows:
                return made  # type: ignore[no-any-return]
        raise ValueError("the loader has no batch to give")

    def _on_first_rank(self) -> "MappedLoader":
        return MappedLoader(self.loader._on_first_rank(), self._functions, 0)

    def peek(self) -> Any:
        """Returns the next batch, and moves no position. It has a worker of its own, so it leaves no trace here."""
        shared = self.loader._upcoming(self._form())
        if shared is None:
            raise ValueError("the loader has no batch to give")
        asked = Asked(self.world_size == 1)
        if self._workers():
            with contextlib.closing(Pool(self._functions, 1, self.loader._connect())) as pool:
                made = pool.make(shared, asked)
        else:
            made = self._here(shared, asked, Seeder(self._functions.reached()))
        Skipping(self.loader._settings.options.get("skip_errors", 0)).check(made.failures)
        return made.batch if made.rows else self._without_rows(shared)

    def torch(
        self, device: Any = None, pin_memory: bool | None = None, *, dtype: Any = None, memory_format: Any = None
    ) -> "MappedTorchLoader":
        """Returns this loader as a PyTorch IterableDataset, whose arrays of numbers are tensors. See `Loader.torch`."""
        from millrace._mapped_torch import MappedTorchLoader

        return MappedTorchLoader(self, device, pin_memory, dtype, memory_format)

    def jax(self, sharding: Any = None) -> "JaxLoader":
        """Gives JAX's global arrays. See `Loader.jax`."""
        from millrace._jax import JaxLoader

        return JaxLoader(self.loader, sharding, self)

    @property
    def rank(self) -> int:
        return self.loader.rank

    @property
    def world_size(self) -> int:
        return self.loader.world_size

    @property
    def epoch(self) -> int:
        return self.loader.epoch

    @property
    def classes(self) -> list[str]:
        return self.loader.classes

    @property
    def sampler(self) -> "Loader":
        """The loader. Lightning calls `set_epoch` only on a sampler."""
        return self.loader

    def statistics(self) -> Statistics:
        return self.loader.statistics()

    def close(self) -> None:
        """Ends the workers and the engine. A later pass starts others."""
        self.loader.close()

    def __bool__(self) -> bool:
        return True

    def __enter__(self) -> "MappedLoader":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pool": None}
