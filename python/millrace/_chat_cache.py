"""Prepares chats once, as files of tokens in the cache folder. All the ranks that share the folder divide the work."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from millrace import _ranks
from millrace._chat import IGNORED_LABEL, Chat, conversation_of, without_nulls
from millrace._chat_labels import Labeller
from millrace._errors import DataError
from millrace._loader import Loader, Settings
from millrace._rows import FILE, ROW, Origin

VERSION = 1

# It decides the files, and so the order.
_CHATS_IN_A_FILE = 512

_AS_JSON = "__json__"
_OF_THE_FILES = ("split", "validation_split", "validation", "format", "csv", "filters", "versions")


def prepared(settings: Settings, chat: Chat, num_workers: int | None) -> Settings:
    """Returns the settings of a loader that reads the prepared chats."""
    labeller = Labeller(chat)
    sources = [each | _prepare(settings, each, chat, labeller, num_workers) for each in settings.options["sources"]]
    reading: dict[str, Any] = {
        "format": "jsonl",
        "csv": {},
        "filters": [],
        "versions": {},
        "defaults": {},
        "types": {},
    }
    columns = {"columns": ["input_ids", "labels"], "lists": ["input_ids", "labels"]}
    return replace(settings, options=settings.options | reading | columns | {"sources": sources})


def _prepare(
    settings: Settings, source: Mapping[str, Any], chat: Chat, labeller: Labeller, num_workers: int | None
) -> dict[str, Any]:
    reading = {name: settings.options[name] for name in _OF_THE_FILES}
    options = reading | {"sources": [dict(source, weight=[0, 1])], "chat_columns": chat._columns, "origins": True}
    options |= {"batch_size": _CHATS_IN_A_FILE, "seed": 0, "skip_errors": 0}
    with Loader(replace(settings, options=options, place=_ranks.Place(0, 1), pad={})) as raw:
        opened = raw._opened
        root = _root_of(source["paths"])
        key = json.dumps([reading, root, opened["sources"], opened["files"], chat.column, labeller.digest()])
        folder = Path(opened["cache"], f"chats-{VERSION}-{hashlib.sha256(key.encode()).hexdigest()[:32]}")
        work = _Work(folder, root, opened["lines"], chat.column, labeller)
        parts = raw.collate(work.prepare, num_workers)
        while not folder.exists():
            work.finish(list(_names(parts, work, bool(settings.options["skip_errors"]))), source["name"])
    return {"paths": [str(folder)], "prepared_from": work.root}


def _names(parts: Any, work: "_Work", skips_errors: bool) -> Iterator[str]:
    for name, failure in parts:
        if failure and not skips_errors:
            origin, problem = failure
            raise DataError(f"{origin}: {problem}", *origin)
        if work.folder.exists():
            return
        yield name


def _root_of(paths: Sequence[str]) -> str:
    """Returns the folder that all the paths are in. The files name what is below it, so a copy gives the same bytes."""
    shared = os.path.commonprefix(
        [re.split(r"[*?\[{]", os.path.join(p, "") if os.path.isdir(p) else p)[0] for p in paths]
    )
    return shared[: shared.rfind("/") + 1]


@dataclass(frozen=True)
class _Work:
    """Whoever locks a part's byte of the lock file prepares it. The system frees the locks of a process that dies."""

    folder: Path
    root: str
    counts_lines: bool
    column: str | None
    labeller: Labeller

    @property
    def _parts(self) -> Path:
        return self.folder.with_suffix(".parts")

    @contextlib.contextmanager
    def _locked(self, byte: int | None) -> Iterator[None]:
        """Locks one byte unless another has it, or else waits for all."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with open(self.folder.with_suffix(".lock"), "ab") as lock:
            fcntl.lockf(lock, *((fcntl.LOCK_EX,) if byte is None else (fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)))
            yield

    def prepare(self, rows: list[dict[str, Any]]) -> tuple[str, tuple[Origin, str] | None]:
        """Returns the name of some rows' part, and their first failure if it has prepared them itself."""
        name = hashlib.sha256(str(self._origin(rows[0])).encode(errors="replace")).hexdigest()[:24]
        part = self._parts / name
        with contextlib.suppress(BlockingIOError), self._locked(int(name[:15], 16)):
            if not self.folder.exists() and not part.exists():
                lines = list(map(self._line, rows))
                self._parts.mkdir(exist_ok=True)
                with open(part.with_suffix(".new"), "w") as out:
                    out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
                    out.flush()
                    os.fsync(out.fileno())
                part.with_suffix(".new").replace(part)
                failures = ((self._origin(row), line["problem"]) for row, line in zip(rows, lines, strict=True))
                return name, next((failure for failure in failures if failure[1]), None)
        return name, None

    def _origin(self, row: Mapping[str, Any]) -> Origin:
        return Origin(row[FILE], None, int(row[ROW])) if self.counts_lines else Origin(row[FILE], int(row[ROW]), None)

    def _line(self, row: dict[str, Any]) -> dict[str, Any]:
        ids, labels, problem = [0], [IGNORED_LABEL], ""
        try:
            record = json.loads(row[_AS_JSON]) if _AS_JSON in row else without_nulls(row)
            if not isinstance(record, dict):
                raise ValueError("the row is not a JSON object")
            ids, labels = self.labeller.label(conversation_of(record, self.column))
        except MemoryError:
            raise
        except Exception as error:  # A template may raise anything.
            problem = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        _, record_number, line = self._origin(row)
        place = {"source_file": row[FILE].removeprefix(self.root), "source_line": line or 0}
        return {"input_ids": ids, "labels": labels, **place, "source_record": record_number or 0, "problem": problem}

    def finish(self, names: Sequence[str], source: str) -> None:
        """Puts the parts in order under the folder's name, once the other ranks have finished theirs."""
        with self._locked(None):
            if self.folder.exists() or not all((self._parts / name).exists() for name in names):
                return
            if not names:
                raise DataError(f"{source}: there are no chats", source)
            staged = self.folder.with_suffix(".new")
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
            for number, name in enumerate(names):
                (self._parts / name).replace(staged / f"{number:07}.jsonl")
            staged.replace(self.folder)
            shutil.rmtree(self._parts)
