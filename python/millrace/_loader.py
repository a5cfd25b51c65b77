"""The loader: its passes, and its position."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from millrace import _arrays, _java, _ranks
from millrace._arrays import Batch
from millrace._channel import Channel

if TYPE_CHECKING:
    from millrace._torch import TorchLoader

_STATE_VERSION = 1
# These options decide which rows are in which batch. The engine checks the files by itself.
_ORDERING = ("batch_size", "shuffle", "seed", "drop_last", "validation_split", "validation", "class")
# The rows in a shuffle's window outlive many collections, each of which would copy them.
_FOR_TABLES = ["-XX:MaxTenuringThreshold=1"]
# Batches of images are too large for the young heap, which so holds little.
_FOR_IMAGES = ["-XX:NewSize=64m", "-XX:MaxNewSize=64m"]


class Position(NamedTuple):
    """The place after `step` batches of an epoch: `skip` batches after the engine's checkpoint, or after its start."""

    epoch: int
    step: int = 0
    checkpoint: str | None = None
    skip: int = 0


@dataclass(frozen=True)
class Statistics:
    """What the pipeline has done in its latest pass."""

    bottleneck: str | None
    """The stage that limits the rate, or None if your own loop does."""

    diagnosis: str
    """The same in a sentence, with what to do about it."""

    wait: float
    """The share of the time, from 0 to 1, in which the next batch was not ready."""

    stages: list[str]

    def __str__(self) -> str:
        return "\n".join([*self.stages, self.diagnosis])


@dataclass(frozen=True)
class Settings:
    """What `load` and `from_java` have been given."""

    options: dict[str, Any]
    rank: int
    world_size: int
    pad: Mapping[str, Any]
    jvm_options: Sequence[str]
    class_path: Sequence[str] = ()


class Loader:
    """Gives this rank's rows of each global batch. Each pass is a new epoch. `load` and `from_java` make one.

    One thread uses it at a time. Its child process ends when it is closed or collected, or when Python ends.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._channel: Channel | None = None
        self._position = Position(0)
        self._next = Position(0)
        self._pass = 0
        self._length: int | None = None
        self._classes: list[str] = []
        self._flags: list[str] = []
        self._connect()

    @property
    def rank(self) -> int:
        return self._settings.rank

    @property
    def world_size(self) -> int:
        return self._settings.world_size

    @property
    def epoch(self) -> int:
        """The number, from 0, of the epoch that the next pass gives or goes on with."""
        return self._next.epoch

    @property
    def classes(self) -> list[str]:
        """The name of each label of an image folder, or none."""
        return list(self._classes)

    def _connect(self) -> Channel:
        """Starts a child process, unless one runs. A forked or unpickled loader gets one of its own."""
        if self._channel is None or not self._channel.is_open:
            settings = self._settings
            share = _java.share_of_machine(_ranks.on_this_machine(settings.world_size))
            tuning = _FOR_IMAGES if settings.options.get("image") else _FOR_TABLES
            channel = Channel([*share, *tuning, *settings.jvm_options], settings.class_path)
            try:
                opened = channel.ask("open", options=settings.options, rank=self.rank, world_size=self.world_size)
            except BaseException:
                channel.close()
                raise
            self._classes, self._flags, self._channel, self._pass = opened["classes"], opened["flags"], channel, 0
        return self._channel

    def __iter__(self) -> Iterator[Batch]:
        _ranks.refuse_dataloader_worker()
        return self._batches()

    def _batches(self) -> Iterator[Batch]:
        channel, start = self._connect(), self._next
        self._position, self._next = start, Position(start.epoch + 1)
        channel.forget_replies()
        own = self._pass = channel.send("start", epoch=start.epoch, checkpoint=start.checkpoint, skip=start.skip)
        step, pad, ended = start.step, self._settings.pad, False
        try:
            while (group := channel.receive(own))["kind"] == "batches":
                memory, checkpoint = channel.memory(group["slot"], group["bytes"]), group["checkpoint"]
                for index, (global_rows, columns) in enumerate(group["batches"], 1):
                    batch = Batch({name: _arrays.read(memory, column) for name, column in columns.items()})
                    batch.global_rows = global_rows
                    for name in self._flags:
                        if name in batch:
                            batch[name] = batch[name].astype(bool)
                    if pad:
                        _arrays.pad(batch, pad)
                    step += 1
                    self._position = Position(start.epoch, step, checkpoint, index if checkpoint else step)
                    yield batch
                    if self._pass != own or self._channel is not channel or not channel.is_open:
                        raise RuntimeError("this pass has ended, since the loader was iterated again, closed or forked")
                channel.send("release", id=own, slot=group["slot"])
            self._position, ended = self._next, True
        except KeyboardInterrupt:
            channel.close()
            raise
        finally:
            if not ended and self._pass == own and channel.is_open:
                channel.stop_pass()

    def __len__(self) -> int:
        """Returns the number of steps in an epoch, which is the same on every rank. It may have to count the rows."""
        if self._length is None:
            self._length = int(self._connect().ask("length")["length"])
        if self._length < 0:
            raise TypeError("the number of batches is not known beforehand")
        return self._length

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("a Millrace loader needs no DataLoader; iterate it directly, or iterate loader.torch()")

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. If a loaded state lies within it, the pass goes on from there."""
        if epoch < 0:
            raise ValueError(f"the epoch must be 0 or more, but is {epoch}")
        if epoch != self._next.epoch:
            self._position = self._next = Position(epoch)

    def _identity(self) -> str:
        ordering = [self._settings.options.get(name) for name in _ORDERING]
        return hashlib.sha256(json.dumps(ordering).encode()).hexdigest()[:16]

    def state_dict(self) -> dict[str, Any]:
        """Returns the position after the last batch that was received. It restores any rank, at any world size."""
        return {"version": _STATE_VERSION, "loader": self._identity(), **self._position._asdict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass go on from a position that `state_dict` gave."""
        if state.get("version") != _STATE_VERSION:
            raise ValueError("this is not the state of a Millrace loader, or a later release wrote it")
        if state["loader"] != self._identity():
            raise ValueError("the state is of a loader with another batch size, seed, shuffle, split or last batch")
        self._position = self._next = Position(*(state[name] for name in Position._fields))

    def statistics(self) -> Statistics:
        """Says what each stage has done in the latest pass, and which one limits the rate."""
        channel = self._connect()
        if not self._pass:
            raise RuntimeError("there are no statistics before the first pass")
        reply = channel.ask("statistics")
        return Statistics(reply["bottleneck"], reply["diagnosis"], reply["wait"], reply["stages"])

    def torch(self, device: Any = None, pin_memory: bool | None = None) -> "TorchLoader":
        """Returns this loader as a PyTorch IterableDataset of tensors, on `device` if one is given.

        For a GPU, tensors are pinned, and the next batch is copied while you compute on this one.
        """
        from millrace._torch import TorchLoader

        return TorchLoader(self, device, pin_memory)

    def close(self) -> None:
        """Ends the child process. A later pass starts another."""
        if self._channel is not None:
            self._channel.close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_channel": None}
