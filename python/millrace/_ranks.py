"""Finds this process's place in a distributed job, without importing PyTorch or JAX."""

import contextlib
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

# Each launcher's variables for the rank and the world size.
_TORCHRUN = ("RANK", "WORLD_SIZE")
_MPI = (("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), ("PMI_RANK", "PMI_SIZE"))
_SLURM = (("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"), ("SLURM_PROCID", "SLURM_NTASKS"))

_LOCAL_SIZES = (
    "LOCAL_WORLD_SIZE",
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
    "SLURM_STEP_TASKS_PER_NODE",
    "SLURM_NTASKS_PER_NODE",
)
_LOCAL_RANKS = (b"LOCAL_RANK=", b"OMPI_COMM_WORLD_RANK=", b"PMI_RANK=", b"SLURM_STEP_ID=")
_MOST_WRAPPERS = 8


class Place(NamedTuple):
    rank: int
    world_size: int


def given(rank: int | None, world_size: int | None) -> Place | None:
    """Returns the place that the user has named, or None if it is to be found."""
    if rank is None and world_size in (None, 1):
        return None if world_size is None else Place(0, 1)
    if rank is None or world_size is None or not 0 <= rank < world_size:
        raise ValueError(f"give both rank and world_size, with 0 <= rank < world_size, not {rank} and {world_size}")
    return Place(rank, world_size)


def find() -> Place:
    """Returns the place as it is known now. A trainer may start its processes long after a loader was made."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return _in_accelerates_mesh() or Place(distributed.get_rank(), distributed.get_world_size())
    jax = sys.modules.get("jax")
    if jax and _has_joined_others(jax.distributed):
        return Place(jax.process_index(), jax.process_count())
    for rank, size in (_TORCHRUN, *_MPI, *(_SLURM if _is_slurm_task() else ())):
        if rank in os.environ and size in os.environ:
            return Place(int(os.environ[rank]), int(os.environ[size]))
    return Place(0, 1)


def _in_accelerates_mesh() -> Place | None:
    """Only the data-parallel dimensions of a device mesh divide the rows. Along the others, ranks need the same."""
    state = getattr(sys.modules.get("accelerate.state"), "AcceleratorState", None)
    mesh = state and state._shared_state.get("device_mesh")
    if mesh is None:
        return None
    rank, size = 0, 1
    for name in ("dp_replicate", "dp_shard"):
        if name in mesh.mesh_dim_names:
            rank, size = rank * mesh[name].size() + mesh[name].get_local_rank(), size * mesh[name].size()
    return Place(rank, size)


def _has_joined_others(distributed: object) -> bool:
    """Asking JAX for its process before that would start its devices, after which it could join no others."""
    return bool(getattr(distributed, "is_initialized", bool)())


def _is_slurm_task() -> bool:
    """A batch script and an interactive shell have the job's variables too, but run only once."""
    if "SLURM_PTY_PORT" in os.environ:
        return False
    return "SLURM_STEP_NUM_TASKS" in os.environ or not (
        os.environ.get("SLURM_PROCID") == "0" and ("SLURM_JOB_ID" in os.environ or "SLURM_JOBID" in os.environ)
    )


def on_this_machine(world_size: int) -> int:
    """Returns how many ranks share this machine. If no launcher says, each GPU has one, or else all are here."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        world_size = max(world_size, distributed.get_world_size())  # In a mesh, several processes are one rank.
    for name in _LOCAL_SIZES:
        # Slurm writes 8(x4) for four machines with eight each.
        if count := re.match(r"\d+", os.environ.get(name, "")):
            return max(1, int(count[0]) if name == "LOCAL_WORLD_SIZE" else min(int(count[0]), world_size))
    jax = sys.modules.get("jax")
    if jax and _has_joined_others(jax.distributed) and jax.local_device_count() > 1:
        return 1
    torch = sys.modules.get("torch")
    gpus = torch.cuda.device_count() if torch and world_size > 1 else 0
    return min(world_size, gpus or world_size)


def cores_of_one(ranks: int) -> int:
    """Returns one rank's share of the cores that the launcher has. A rank that is bound to some keeps those."""
    if not hasattr(os, "sched_getaffinity"):
        return -(-(os.cpu_count() or 1) // ranks)
    own = os.sched_getaffinity(0)
    shared = len(own)
    with contextlib.suppress(OSError):
        shared = len(own | os.sched_getaffinity(_launcher()))
    with contextlib.suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        shared = min(shared, -(-int(quota) // int(period)))
    return min(len(own), -(-shared // ranks))


def _launcher() -> int:
    """Returns the nearest ancestor that is no rank. A rank may be started through scripts."""
    process = os.getppid()
    with contextlib.suppress(OSError):
        for _ in range(_MOST_WRAPPERS):
            variables = Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
            if not any(variable.startswith(_LOCAL_RANKS) for variable in variables):
                break
            process = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
    return process
