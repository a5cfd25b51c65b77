"""The versions of tables, which all the ranks of a run and all its resumes must read alike."""

import collections
import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from millrace import _sources

Versions = dict[str, str]
"""By a table's path."""

# How many loaders this process has made of each set of tables. Every rank makes them in the same order.
_MADE: collections.Counter[str] = collections.Counter()


def described(version: Any, sources: Sequence[Mapping[str, Any]]) -> Versions:
    """Reads the `version` of `load`."""
    paths = [path for source in sources for path in source["paths"]]
    if not isinstance(version, Mapping):
        return {} if version is None else dict.fromkeys(paths or [""], str(version))
    named = {_sources.absolute(path): str(own) for path, own in version.items()}
    if not named.keys() <= set(paths):
        raise ValueError(f"version names {sorted(named.keys() - set(paths))}, which the loader does not read")
    return named


def in_job(versions: Versions) -> str:
    """Returns the name by which the other ranks know the loader that has just opened these tables."""
    tables = json.dumps(sorted(versions))
    _MADE[tables] += 1
    return f"millrace/{_MADE[tables]}/{tables}"


def agreed(name: str, own: Versions) -> Versions | None:
    """Returns what the first rank to ask has read, or None if the ranks have not met. No rank waits for another."""
    distributed = sys.modules.get("torch.distributed")
    if not (distributed and distributed.is_available() and distributed.is_initialized()):
        return None
    return dict(json.loads(distributed.distributed_c10d._get_default_store().compare_set(name, "", json.dumps(own))))


def resumed(state: Mapping[str, Any], present: Versions, named: Versions) -> Versions:
    """Returns the versions on which a run goes on. A state has them in the order of their paths, which may move."""
    stored = state.get("versions", [])
    if len(stored) != len(present):
        return present  # The engine says that the data differs.
    before = dict(zip(sorted(present), stored, strict=True))
    changed = {path: present[path] for path in named if present[path] != before[path]}
    if changed and state["step"] > 0:
        raise ValueError(f"the state lies within an epoch of the versions {before}; change them only between epochs")
    return before | changed
