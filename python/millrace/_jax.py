"""Gives a loader's batches as JAX's global arrays."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from millrace import _arrays, _image_tail, _trees
from millrace._batch import Batch
from millrace._buffers import Array
from millrace._delivery import Delivery, Steps, converted
from millrace._image_tail import Tail
from millrace._pass import Pass, Shared
from millrace._ranks import Place
from millrace._state import Position
from millrace._statistics import Stage
from millrace._view import View

if TYPE_CHECKING:
    from millrace._loader import Loader
    from millrace._mapped import MappedLoader


@functools.partial(jax.jit, static_argnames=("channels_first", "sharding"))
def _finished(images: Any, table: Any, channels_first: bool, sharding: Any) -> Any:
    """Looks each level up, since XLA would fuse the arithmetic, and so round otherwise than NumPy."""
    if table is not None:
        images = table[images, np.arange(images.shape[-1])]
    return jax.lax.with_sharding_constraint(images.transpose(0, 3, 1, 2) if channels_first else images, sharding)


class JaxLoader(View):
    """Each process reads the rows that its devices hold. Columns that are not numbers stay NumPy arrays of those."""

    def __init__(self, loader: "Loader", sharding: Any, mapped: "MappedLoader | None" = None) -> None:
        super().__init__(loader)
        self._mapped = mapped
        if sharding is None:
            sharding = jax.NamedSharding(
                jax.sharding.Mesh(jax.devices(), ("rows",)), jax.sharding.PartitionSpec("rows")
            )
        if isinstance(sharding, jax.NamedSharding) and any(sharding.spec[1:]):
            raise ValueError(
                f"the sharding is used for every column, so it may divide only the rows, unlike {sharding.spec}"
            )
        if isinstance(sharding, jax.NamedSharding):
            sharding = jax.NamedSharding(sharding.mesh, jax.sharding.PartitionSpec(*sharding.spec[:1]))
        self._sharding = sharding
        # The devices divide so many rows, however they are laid out.
        self._unit = len(sharding.device_set)
        self._parts = self._unit // sharding.shard_shape((self._unit,))[0]
        if loader._settings.options.get("tokens") and self._parts > 1:
            raise ValueError("batches of Tokens differ in their rows, so a sharding cannot divide them; use pack")
        self._require_even(loader._settings.options.get("batch_size", 0), "use a batch size that does")

    def _require_even(self, rows: int, fix: str) -> None:
        if rows % self._parts:
            raise ValueError(f"a batch of {rows} rows does not divide into the sharding's {self._parts} parts; {fix}")

    def _place(self) -> Place:
        """Processes whose devices hold the same rows, as under tensor parallelism, are one rank."""
        indexes = self._sharding.addressable_devices_indices_map((self._unit,)).values()
        rows = sorted({row for (part,) in indexes for row in range(self._unit)[part]})
        if rows[-1] - rows[0] + 1 != len(rows) or rows[0] % len(rows) or self._unit % len(rows):
            raise ValueError("each process's devices must hold neighbouring rows; put the processes first in the mesh")
        return Place(rows[0] // len(rows), self._unit // len(rows))

    def __iter__(self) -> Iterator[Batch]:
        return self.loader._iterate(self._delivery)

    def _delivery(self) -> Delivery:
        if mapped := self._mapped:
            return Delivery(
                lambda served: self._steps(
                    served,
                    mapped._ahead(mapped._steps(served), served),
                    lambda batch: self._of_functions(batch, served),
                ),
                mapped._form(),
                self._place(),
            )
        form, tail = {}, None
        if self.loader._image_column():
            steps, tail = _image_tail.divided(self.loader._image_steps())
            form = {"image": {"column": (self.loader._settings.options["image"] or {}).get("column"), "steps": steps}}
        place = self._place()
        return Delivery(
            lambda served: self._steps(served, served.batches(), lambda shared: self._batch(shared, tail, place)),
            form,
            place,
        )

    def _steps(self, served: Pass, made: Iterable[tuple[Any, Position]], convert: Callable[[Any], Any]) -> Steps:
        """JAX copies in the background, so each batch is begun before the one before it is given out.

        That stays on this thread, since all processes must make their calls in one order.
        """
        stage = Stage("transfer to JAX", "Use fewer, narrower columns.")
        steps = converted(made, convert, served, stage)
        ready = next(steps, None)
        while ready is not None:
            try:
                coming = next(steps, None)
            except Exception:
                yield ready
                raise
            yield ready
            ready = coming

    def _batch(self, shared: Shared, tail: Tail | None, place: Place) -> Batch:
        rows = shared.rows if place.world_size == 1 else shared.global_rows
        self._require_even(rows, "pass drop_last=True, and no skip_errors")
        if shared.rows * place.world_size != rows:
            raise ValueError("skip_errors has left a row out, and a global array needs all of them")
        fills = self.loader._settings.pad
        local = _arrays.batch_of(shared, fills)
        if local.lengths and place.world_size > 1:
            local = _padded_alike(local, fills)
        batch = local._map(lambda name, array: self._global(name, array, rows))
        if tail is not None and (image := self.loader._image_column()):
            table = tail.table(batch[image].shape[-1]) if tail.gives_floats else None
            if table is not None or tail.channels_first:
                batch[image] = _finished(batch[image], table, tail.channels_first, self._sharding)
        return batch

    def _of_functions(self, batch: Any, served: Pass) -> Any:
        def to_jax(name: str, value: Any) -> Any:
            if not isinstance(value, np.ndarray) or value.ndim == 0:
                return value
            rows = len(value) * served.world_size
            if getattr(batch, "global_rows", rows) % served.world_size:
                rows = batch.global_rows
            self._require_even(rows, "pass drop_last=True, and no skip_errors")
            return self._global(name, value, rows)

        return _trees.changed(batch, to_jax)

    def _global(self, name: str, array: Array, rows: int) -> Any:
        if array.dtype.kind in "OS":
            return array
        if np.ma.is_masked(array):
            raise ValueError(f"{name!r} has missing values, which its array cannot hold; give it a default")
        array = np.ma.getdata(array)
        narrow = np.dtype(jax.dtypes.canonicalize_dtype(array.dtype))
        if narrow != array.dtype and narrow.kind in "iu" and (array.astype(narrow) != array).any():
            raise ValueError(f"{name!r} has values that {narrow} cannot hold; set jax_enable_x64, or leave it out")
        return jax.make_array_from_process_local_data(
            self._sharding, array.astype(narrow, copy=False), (rows, *array.shape[1:])
        )


def _padded_alike(batch: Batch, fills: Any) -> Batch:
    """Pads lists to the longest of the global batch."""
    names = [name for name in batch.lengths if batch[name].dtype.kind != "O"]
    widths = np.array([batch[name].shape[1] for name in names], np.int32)
    for name, longest in zip(names, multihost_utils.process_allgather(widths).max(axis=0), strict=True):
        margins = [(0, 0), (0, longest - batch[name].shape[1]), *[(0, 0)] * (batch[name].ndim - 2)]
        batch[name] = np.pad(batch[name], margins, constant_values=fills[name])
    return batch
