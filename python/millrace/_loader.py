"""The loader: its passes, and its position."""

import contextlib
import functools
import json
import numbers
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

from millrace import _arrays, _callers, _java, _ranks, _state, _versions, _weights
from millrace._background import in_background
from millrace._batch import Batch
from millrace._channel import Channel, Message
from millrace._delivery import Delivery, Steps, converted, wrapping
from millrace._errors import DataError
from millrace._pass import Pass, Shared
from millrace._schema import Field, Forms, Schema
from millrace._state import Position
from millrace._statistics import Source, Statistics, statistics_of

if TYPE_CHECKING:
    from millrace._arrow import ArrowLoader
    from millrace._jax import JaxLoader
    from millrace._mapped import MappedLoader
    from millrace._torch import TorchLoader

# A pass that is left after one batch is a look, and does not count. More looks in a row than this are a loop.
_MOST_LOOKS = 3

# `repr` names no more paths or columns than this.
_MOST_NAMES = 8


@dataclass(frozen=True)
class Settings:
    """What `load` and `from_java` have been given."""

    options: dict[str, Any]
    place: _ranks.Place | None
    pad: Mapping[str, Any]
    cpus: int | None
    jvm_options: Sequence[str]
    class_path: Sequence[str] = ()


class Loader:
    """Gives this rank's rows of each global batch. Each pass is a new epoch. `load` and `from_java` make one.

    One thread uses it at a time. Its child process ends when it is closed or collected, or when Python ends.
    """

    batch_sampler = None
    """Lightning looks for this on whatever has a `sampler`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._channel: Channel | None = None
        self._share_of_machine: list[str] = []
        self._opened: Message = {}
        self._position = Position(0)
        self._next = Position(0)
        self._split_rule: str | None = None
        self._pass: Pass | None = None
        # The seconds that the latest pass has kept its caller waiting, when it began, and when it ended.
        self._waited, self._began, self._ended = 0.0, 0.0, 0.0
        self._looks = 0
        self._weights = _weights.at_start(settings.options)
        # By the rule for holding rows out.
        self._lengths: dict[str | None, int] = {}
        # The hashes of the files with those of their contents, by the hashes without.
        self._complete_hashes: dict[str, str] = {}
        # The place after the last batch of a pass that is still going on.
        self._running: Position | None = None
        self._forms = self._new_forms()
        self._versions: _versions.Versions = settings.options.get("versions", {})
        self._connect()
        # By this name the ranks agree on the versions, unless they have done so.
        is_named = self._versions.keys() == settings.options.get("versions", {}).keys()
        self._unagreed = None if is_named else _versions.in_job(self._versions)

    @property
    def rank(self) -> int:
        return self._place().rank

    @property
    def world_size(self) -> int:
        return self._place().world_size

    @property
    def epoch(self) -> int:
        """The number, from 0, of the epoch that the next pass gives or goes on with."""
        return self._next.epoch

    @property
    def classes(self) -> list[str]:
        """The name of each label of an image folder or of Hugging Face's Arrow files, or none."""
        return list(self._opened["classes"])

    @property
    def versions(self) -> dict[str, str]:
        """The version that it reads of each table or data set on the Hub, by its path."""
        return dict(self._versions)

    @property
    def schema(self) -> Schema:
        """The form that each column has in every batch. If no batch has come yet, it reads one."""
        if self._forms.schema is None and self._upcoming({}) is None:
            self._forms.settle(list(map(Field.of, self._opened["fields"])), [0] * len(self._opened["fields"]))
        return Schema(self._forms.schema or {})

    @property
    def sampler(self) -> "Loader":
        """This loader. Lightning calls `set_epoch` only on a sampler."""
        return self

    def _new_forms(self) -> Forms:
        types = self._settings.options.get("types", {})
        return Forms((name for name in types if types[name] == "object"), self._settings.pad)

    def _place(self) -> _ranks.Place:
        return self._settings.place or _callers.lightning_place() or _ranks.find()

    def _on_first_rank(self) -> "Loader":
        """Returns a new loader of the first rank's rows."""
        options = self._settings.options | {"versions": self._versions}
        return Loader(replace(self._settings, options=options, place=_ranks.Place(0, self.world_size)))

    def _rule(self) -> str | None:
        return self._split_rule or _state.split_rule_on(self._opened["sources"])

    def _connect(self) -> Channel:
        """Starts a child process, unless one runs. A forked or unpickled loader gets one of its own."""
        if self._channel is None or not self._channel.is_open:
            settings = self._settings
            self._share_of_machine = self._share()
            heap = _java.heap_options(
                _ranks.on_this_machine(self.world_size),
                settings.cpus,
                settings.options,
                settings.jvm_options,
            )
            flags = [*heap, *self._share_of_machine, *settings.jvm_options]
            channel = Channel(flags, settings.class_path, not settings.options.get("numbered"))
            try:
                options = _weights.for_engine(settings.options, self._weights) | {"versions": self._versions}
                self._opened = channel.ask("open", options=options, widths=self._forms.widths, pads=_pads(settings.pad))
            except BaseException:
                channel.close()
                raise
            self._channel, self._pass = channel, None
            self._versions = dict(zip(self._opened["tables"], self._opened["versions"], strict=True))
        return self._channel

    def _agree(self) -> None:
        """A table may have changed while the ranks opened it."""
        if self._unagreed and (versions := _versions.agreed(self._unagreed, self._versions)):
            self._unagreed = None
            self._reopen(versions, self._weights)

    def _reopen(self, versions: _versions.Versions, weights: _weights.History) -> None:
        if (versions, weights) != (self._versions, self._weights):
            self._forms = self._forms if versions == self._versions else self._new_forms()
            self._versions, self._weights, self._lengths = versions, weights, {}
            self.close()
            self._connect()

    def _share(self) -> list[str]:
        return _java.share_of_machine(_ranks.on_this_machine(self.world_size), self._settings.cpus)

    def _image_column(self) -> str | None:
        return self._opened["image"] and str(self._opened["image"])

    def _image_steps(self) -> list[Mapping[str, Any]]:
        return list((self._settings.options.get("image") or {}).get("steps", ()))

    def __iter__(self) -> Iterator[Batch]:
        return self._iterate(lambda: Delivery(self._arrays))

    def _arrays(self, served: Pass) -> Steps:
        """Batches of images are few and large, so making them ahead would only take memory."""
        pad = self._settings.pad
        steps = converted(served.batches(), lambda shared: _arrays.batch_of(shared, pad), served, wrapping())
        return steps if self._image_column() else in_background(steps, served)

    def _iterate(self, delivery: Callable[[], Delivery]) -> Iterator[Any]:
        _callers.refuse_second_division(self.world_size)
        self._position = self._next
        return self._give(delivery)

    def _give(self, delivery: Callable[[], Delivery]) -> Iterator[Any]:
        """Moves the position as batches are given out. Trainers set the epoch after `iter`, so it is read only now."""
        fit = _callers.lightning_fit()
        if fit and fit.epoch > self._next.epoch:
            self.set_epoch(fit.epoch)
        if fit and fit.resumed_step and self._next == Position(fit.epoch):
            self._next = Position(fit.epoch, fit.resumed_step, skip=fit.resumed_step)
        received = self._position = self._next
        following = Position(received.epoch + 1)
        self._looks += 1
        for given, (batch, position) in enumerate(self._steps(received, delivery()), 1):
            if given == 2 or self._looks > _MOST_LOOKS:
                self._next = following
            if given == 2:
                self._looks = 0
            self._position, received = received if fit and fit.fetches_ahead else position, position
            self._running = position
            try:
                yield batch
            finally:
                # A later pass may have begun, and has its own place.
                self._running = None if self._running is position else self._running
        self._position = self._next = following
        self._looks = 0

    def _steps(self, start: Position, delivery: Delivery) -> Steps:
        asked = time.perf_counter()
        if self._share_of_machine != self._share():
            self.close()
        self._agree()
        channel = self._connect()
        before = self._pass
        served = self._pass = Pass(channel, functools.partial(self._forms.settle, form=delivery.form))
        self._waited, self._began, self._ended = 0.0, asked, 0.0
        served.start(start, {**self._request(start, delivery.place), "form": delivery.form}, before)
        steps = delivery.steps(served)
        try:
            for step in steps:
                self._waited += time.perf_counter() - asked
                yield step
                asked = time.perf_counter()
                if self._pass is not served or not channel.is_open:
                    raise RuntimeError("this pass has ended, since the loader was iterated again, closed or forked")
        except KeyboardInterrupt:
            channel.close()
            raise
        finally:
            if self._pass is served:
                self._ended = time.perf_counter()
            served.stop()
            steps.close()

    def _request(self, position: Position, place: _ranks.Place | None = None) -> dict[str, Any]:
        return {**position._asdict(), **(place or self._place())._asdict(), "split_rule": self._rule()}

    def peek(self) -> Batch:
        """Returns the next batch, of the pass that is going on or else of the next one. It moves no position."""
        shared = self._upcoming({})
        if shared is None:
            raise ValueError("the loader has no batch to give")
        return _arrays.batch_of(shared, self._settings.pad)

    def _upcoming(self, form: Mapping[str, Any]) -> Shared | None:
        position, channel = self._running or self._next, self._connect()
        look = Pass(channel, functools.partial(self._forms.settle, form=form))
        for start in (position, Position(position.epoch + 1)):
            for shared in look.batches_in(channel.ask("peek", **self._request(start), form=form)):
                return shared
        return None

    def __len__(self) -> int:
        """Returns the number of steps in an epoch, which is the same on every rank. It may have to count the rows."""
        self._agree()
        rule = self._rule()
        if rule not in self._lengths:
            self._lengths[rule] = int(self._connect().ask("length", **self._request(Position(0)))["length"])
        length = self._lengths[rule]
        if length < 0:
            raise TypeError("the number of batches is not known beforehand")
        return length

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("a Millrace loader needs no DataLoader; iterate it directly, or iterate loader.torch()")

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. If a loaded state lies within it, the pass goes on from there."""
        if epoch < 0:
            raise ValueError(f"the epoch must be 0 or more, but is {epoch}")
        if epoch != self._next.epoch:
            self._next = Position(epoch)
        self._position, self._looks, self._running = self._next, 0, None

    def state_dict(self) -> dict[str, Any]:
        """Returns the position after the last batch that was received. It restores any rank, at any world size.

        The first call within an epoch reads up to 1 GiB of the files, so that a copy of them is known again.
        """
        position = self._position
        if position.files:
            position = position._replace(files=self._with_contents(position.files))
        versions = [version for _, version in sorted(self._versions.items())]
        return _state.stored(position, self._rule(), self._settings.options, self._weights) | {"versions": versions}

    def _with_contents(self, files: str) -> str:
        if files not in self._complete_hashes:
            was_open = self._channel is not None and self._channel.is_open
            # If the files are gone, the state fits only their very versions.
            with contextlib.suppress(DataError):
                self._complete_hashes[files] = self._connect().ask("files", files=files)["files"]
            if not was_open:
                self.close()
        return self._complete_hashes.get(files, files)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from a position that `state_dict` gave.

        Tables are read at the versions that the state was taken on. If this loader has other weights, they hold from
        there on. Its `steps` may differ too.
        """
        position, self._split_rule = _state.opened(state, self._settings.options, self._opened["sources"])
        weights, self._next = _weights.resumed(state, position, self._settings.options)
        versions = _versions.resumed(state, self._versions, self._settings.options.get("versions", {}))
        self._unagreed = None
        self._reopen(versions, weights)
        # The sources that are read may be others now.
        _state.opened(state, self._settings.options, self._opened["sources"])
        self._position, self._looks, self._running = self._next, 0, None

    def statistics(self) -> Statistics:
        """Says what each stage has done in the latest pass, and which one limits the rate."""
        channel = self._connect()
        if self._pass is None:
            raise RuntimeError("there are no statistics before the first pass")
        elapsed = (self._ended or time.perf_counter()) - self._began
        wait = min(1.0, self._waited / elapsed)
        return statistics_of(channel.ask("statistics"), self._pass.stages, wait, self._progress())

    def _progress(self) -> dict[str, Source]:
        options = self._settings.options
        names = [options["sources"][number]["name"] for number in _weights.numbers_read(self._weights, options)]
        if len(names) < 2 and not options.get("steps"):
            return {}
        reply = self._connect().ask("progress", **self._request(self._running or self._position))
        return {name: Source(*figures) for name, figures in zip(names, reply["sources"], strict=True)}

    def torch(
        self,
        device: Any = None,
        pin_memory: bool | None = None,
        *,
        dtype: Any = None,
        memory_format: Any = None,
        decode_on_device: bool = False,
    ) -> "TorchLoader":
        """Returns this loader as a PyTorch IterableDataset of tensors.

        Args:
            device: where the tensors are. For a GPU, a thread copies the next batch while you compute on this one.
                By default it is the CPU or, under Lightning, the trainer's GPU.
            pin_memory: whether tensors that stay on the CPU are pinned. For a GPU, False leaves the ring unpinned.
            dtype: the type of all floating-point tensors, such as `torch.bfloat16`.
            memory_format: that of tensors with four dimensions, such as `torch.channels_last`.
            decode_on_device: whether JPEGs are decoded and resized on the device, which spares the cores.
        """
        from millrace._torch import TorchLoader

        return TorchLoader(self, device, pin_memory, dtype, memory_format, decode_on_device)

    def jax(self, sharding: Any = None) -> "JaxLoader":
        """Gives JAX's global arrays. `sharding` divides the rows, by default among all devices."""
        from millrace._jax import JaxLoader

        return JaxLoader(self, sharding)

    def _mapped(self, sources: Sequence[Any] = (), num_workers: int | None = None) -> "MappedLoader":
        from millrace._functions import Functions
        from millrace._mapped import MappedLoader

        options, members = self._settings.options, self._opened["members"]
        skips, origins = bool(options.get("skip_errors")), bool(options.get("origins"))
        functions = Functions(
            options.get("seed", 0), self._settings.pad, skips, origins, self._image_column(), members, sources
        )
        return MappedLoader(self, functions, num_workers)

    def map(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Returns this loader with a function applied to each row, in worker processes and in order.

        A row is a dict, with `str` for text. Before each call, `random`, `numpy.random` and `torch` are seeded from the
        row's key, so the batches are the same with any number of ranks and workers. A function with a parameter called
        `rng` also gets a `numpy.random.Generator`. By default there is a worker to a core, and with 0 there is none.
        """
        return self._mapped().map(function, num_workers)

    def collate(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Returns this loader with each batch made by a function, which takes a list of this rank's rows."""
        return self._mapped().collate(function, num_workers)

    def map_batches(self, function: Callable[..., Any], num_workers: int | None = None) -> "MappedLoader":
        """Returns this loader with a function applied to each of this rank's batches."""
        return self._mapped().map_batches(function, num_workers)

    def arrow(self) -> "ArrowLoader":
        """Returns this loader as one of `pyarrow.RecordBatch`es, with types and nulls as stored, and no padding."""
        from millrace._arrow import ArrowLoader

        return ArrowLoader(self)

    def __repr__(self) -> str:
        options, position = self._settings.options, self._running or self._next
        paths = [path for source in options.get("sources", []) for path in source["paths"]] or [
            options.get("class", "a data set")
        ]
        parts = [_some(list(map(repr, paths)))]
        parts += [f"{name}={options[name]!r}" for name in ("split", "batch_size", "shuffle", "seed") if name in options]
        parts += [f"rank {self.rank} of {self.world_size}", f"at step {position.step} of epoch {position.epoch}"]
        if self._forms.schema is not None:
            types = {name: column.type for name, column in self._forms.schema.items()}
        else:
            types = {field["name"]: field["stored"] for field in self._opened["fields"]}
        columns = _some([f"{name}: {kind}" for name, kind in types.items()])
        return f"<millrace.Loader of {', '.join(parts)}{columns and '; '}{columns}>"

    def close(self) -> None:
        """Ends the child process. A later pass starts another."""
        if self._channel is not None:
            self._channel.close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_channel": None, "_running": None, "_pass": None}


def _pads(fills: Mapping[str, Any]) -> dict[str, int | str]:
    """Returns the numbers that the engine pads with. A float goes as text, since JSON has no NaN."""
    plain = {name: fill.item() if hasattr(fill, "item") else fill for name, fill in fills.items()}
    return {
        name: int(fill) if isinstance(fill, numbers.Integral) else json.dumps(float(fill))
        for name, fill in plain.items()
        if isinstance(fill, numbers.Real)
    }


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
