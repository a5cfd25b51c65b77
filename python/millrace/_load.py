"""The two ways to make a loader."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from millrace import _chat_cache, _filters, _ranks, _sources, _versions
from millrace._chat import IGNORED_LABEL, Chat
from millrace._loader import Loader, Settings
from millrace._sources import PathName
from millrace._steps import Image, Packing, Tokenizer, Tokens

_ONLY_FOR_FILES = (
    "columns",
    "image",
    "tokenizer",
    "pack",
    "tokens",
    "classes",
    "filters",
    "balance",
    "versions",
    "defaults",
    "types",
    "lists",
    "nullable",
    "format",
    "csv",
)


def load(
    source: Any,
    batch_size: int | Tokens,
    *,
    shuffle: bool = True,
    seed: int = 0,
    columns: Sequence[str] | None = None,
    rank: int | None = None,
    world_size: int | None = None,
    image: Image | None = None,
    tokenizer: Tokenizer | None = None,
    chat: Chat | None = None,
    pack: Packing | None = None,
    steps: int | None = None,
    pad: Mapping[str, Any] | None = None,
    validation_split: float = 0.0,
    split: str = "train",
    filters: Sequence[Any] | None = None,
    balance: str | None = None,
    version: int | str | Mapping[Any, int | str] | None = None,
    classes: Sequence[str] | Mapping[str, int] | None = None,
    skip_errors: int = 0,
    drop_last: bool = False,
    stop_at_first: bool = False,
    defaults: Mapping[str, int | float | str] | None = None,
    types: Mapping[str, str] | None = None,
    lists: Sequence[str] = (),
    nullable: Sequence[str] = (),
    format: str | None = None,
    csv: Mapping[str, Any] | None = None,
    sample_rows: int | None = None,
    origins: bool = False,
    num_workers: int | None = None,
    cpus: int | None = None,
    jvm_options: Sequence[str] = (),
) -> Any:
    """Returns a `Loader` of files or of a Delta Lake or Iceberg table, on a disk, in a bucket or on the Hub.

    Of an object with `__len__` and `__getitem__`, it returns a `MappedLoader`, which reads the items in workers.

    Args:
        source: a file, a folder or a glob; a list of them, which are read as one; or a weight for each, to mix them.
            The weights hold in every part of the epoch, which has as many rows as the sources together.
            A weight such as [(0, 0.2), (5000, 1)] moves linearly between those steps.
        batch_size: the size of the global batch, which the ranks divide among themselves, or its `Tokens`.
        steps: the number of batches in an epoch. All are full, and the data is repeated as needed.
        chat: gives `input_ids` and `labels` of conversations. They are prepared now, unless that has been done before.
        shuffle: whether to use the best shuffle that the data allows, or else the stored order.
        columns: those to read. By default, all.
        rank, world_size: by default those of torch.distributed, JAX, torchrun, MPI or Slurm, when a pass starts.
        pad: for each list column that is to be padded to the batch's longest, the value to pad with.
            With `pack`, it is what such a list has at the separators and in the padding.
        split: the part to read of a folder that has parts, such as "train" and "test".
        validation_split: the share of the training part's rows that is held out, and that split="validation" reads.
        filters: conditions that a row must meet, as in pyarrow: [("year", ">=", 2024), ("lang", "in", ["en", "de"])].
        balance: a column each of whose values is drawn equally often.
        version: of a table or of a data set on the Hub, or in a mix a dict of them. By default the newest.
        classes: the classes of an image folder, in the order of their numbers, such as another loader's.
        skip_errors: how many bad records each rank may pass over in an epoch. Each is logged, and its batch is short.
        stop_at_first: whether a mix ends when one source does, so that no row comes twice in an epoch.
        defaults: for some columns, the value that stands in for a missing one.
        types: for some columns of a table, their type, such as "float32", "int8", "decimal" or "bytes".
            With "object", a column of strings is an array of objects, however short the first ones are.
        lists: columns that are lists of varying length, although the first rows have one value, or one length.
        nullable: columns of integers or booleans that have nulls, although the first rows have none.
        format, csv, sample_rows: how to read the files, where that is not found by itself.
        origins: whether to add `__file__`, and `__row__`: a row's number from 0, or in a text file its line from 1.
        num_workers: how many processes read a data set of your own, or prepare chats. By default one to a core.
        cpus: how many cores this rank's loader may keep busy. By default, the ranks on a machine divide them.
    """
    if not isinstance(split, str) or not split or not 0 <= validation_split < 1:
        raise ValueError("split must be a name such as 'train', and validation_split from 0 to below 1")
    held_out = validation_split > 0 and split in ("validation", "valid", "val")
    if skip_errors < 0 or isinstance(skip_errors, bool):
        raise ValueError("skip_errors is the number of bad records that may be skipped")
    if steps is not None and (steps < 1 or steps != int(steps)):
        raise ValueError(f"steps must be a whole number, 1 or more, but is {steps}")
    if chat and (tokenizer or image or columns):
        raise ValueError("chat reads and tokenises its own columns, so it takes no tokenizer, image or columns")
    if pack and pack.overlong != "error" and not pack.whole:
        raise ValueError("overlong applies to whole documents; others go on in the next row")
    sources, data_sets = _sources.described(source)
    tokens = _budget(batch_size, pad, chat) if isinstance(batch_size, Tokens) else None
    pack = replace(pack, column="input_ids") if pack and chat else pack
    pad = {"labels": IGNORED_LABEL, **pad} if chat and pad and not pack else pad
    options = {
        "sources": sources,
        "numbered": bool(data_sets),
        "origins": bool(origins),
        "batch_size": 1 if isinstance(batch_size, Tokens) else int(batch_size),
        "tokens": tokens,
        "steps": steps and int(steps),
        "shuffle": bool(shuffle),
        "seed": int(seed),
        "columns": None if columns is None else _texts(columns),
        "image": image and asdict(image),
        "tokenizer": tokenizer and asdict(tokenizer) | {"path": _sources.absolute(tokenizer.path)},
        "pack": pack and asdict(pack),
        "fills": dict(pad or {}) if pack else {},
        "padded": [] if pack else list(pad or {}),
        "split": split,
        "validation_split": float(validation_split) if held_out or split == "train" else 0.0,
        "validation": held_out,
        "classes": _classes(classes),
        "filters": _filters.described(filters),
        "balance": balance,
        "versions": _versions.described(version, sources),
        "skip_errors": int(skip_errors),
        "drop_last": bool(drop_last),
        "stop_at_first": bool(stop_at_first),
        "defaults": dict(defaults or {}),
        "types": dict(types or {}),
        "lists": _texts(lists),
        "nullable": _texts(nullable),
        "format": format,
        "csv": dict(csv or {}),
        "sample_rows": sample_rows,
    }
    place, fills = _ranks.given(rank, world_size), {} if pack else dict(pad or {})
    if data_sets:
        _refuse_options_of_files(options | {"tokenizer": tokenizer or chat})
    elif num_workers is not None and not chat:
        raise ValueError(
            "files are read by the engine, on all cores; num_workers is for map, and for a data set of your own"
        )
    settings = Settings(options, place, fills, _cpus(cpus), _texts(jvm_options))
    loader = Loader(_chat_cache.prepared(settings, chat, num_workers) if chat else settings)
    return loader._mapped(data_sets, num_workers) if data_sets else loader


def _budget(tokens: Tokens, pad: Mapping[str, Any] | None, chat: Chat | None) -> dict[str, Any]:
    if tokens.count < 1:
        raise ValueError(f"the number of tokens must be 1 or more, but is {tokens.count}")
    column = "input_ids" if chat else tokens.column or next(iter(pad or ()), None)
    return {"count": int(tokens.count), "column": column, "overlong": tokens.overlong}


def _refuse_options_of_files(options: Mapping[str, Any]) -> None:
    for name in _ONLY_FOR_FILES:
        if options[name]:
            raise ValueError(f"{name} applies to files, and not to a data set of your own; use map")
    if options["split"] != "train" and not options["validation"]:
        raise ValueError("a data set has no parts; pass the part itself, or use validation_split")


def from_java(
    class_name: str,
    class_path: Sequence[PathName] = (),
    args: Sequence[str] = (),
    *,
    rank: int | None = None,
    world_size: int | None = None,
    pad: Mapping[str, Any] | None = None,
    cpus: int | None = None,
    jvm_options: Sequence[str] = (),
) -> Loader:
    """Returns a loader of a pipeline that is written in Java.

    The class has one public static method that returns the global batches, a `Dataset<Batch<Row>>`. It takes `args`
    as a `String[]`, or takes nothing. Millrace's own jars are on the class path already.
    """
    options = {"class": class_name, "args": _texts(args)}
    place = _ranks.given(rank, world_size)
    jars = list(map(_sources.absolute, _texts(class_path)))
    return Loader(Settings(options, place, dict(pad or {}), _cpus(cpus), _texts(jvm_options), jars))


def _cpus(cpus: int | None) -> int | None:
    if cpus is not None and (cpus < 1 or cpus != int(cpus)):
        raise ValueError(f"cpus must be a whole number, 1 or more, but is {cpus}")
    return cpus and int(cpus)


def _texts(items: Any) -> list[str]:
    return [os.fspath(items)] if isinstance(items, str | os.PathLike) else list(map(str, items))


def _classes(classes: Sequence[str] | Mapping[str, int] | None) -> list[str]:
    if isinstance(classes, Mapping):
        if sorted(classes.values()) != list(range(len(classes))):
            raise ValueError("the numbers of the classes must be 0, 1 and so on, each once")
        return sorted(map(str, classes), key=classes.__getitem__)
    return [] if classes is None else _texts(classes)
