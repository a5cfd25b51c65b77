"""Finds this process's place in a distributed job, without importing PyTorch."""

import os
import sys

_LOCAL_SIZES = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE")


def find(rank: int | None, world_size: int | None) -> tuple[int, int]:
    """Returns the given rank and world size, or else those of torch.distributed, of torchrun, or of a lone process."""
    if rank is None and world_size in (None, 1):
        distributed = sys.modules.get("torch.distributed")
        if world_size is None and distributed and distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        if world_size is None and "RANK" in os.environ and "WORLD_SIZE" in os.environ:
            return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        return 0, 1
    if rank is None or world_size is None or not 0 <= rank < world_size:
        raise ValueError(f"give both rank and world_size, with 0 <= rank < world_size, not {rank} and {world_size}")
    return rank, world_size


def on_this_machine(world_size: int) -> int:
    """Returns how many ranks share this machine. If no launcher says, each GPU has one, or else all are here."""
    for name in _LOCAL_SIZES:
        if os.environ.get(name, "").isdigit():
            return max(1, int(os.environ[name]))
    torch = sys.modules.get("torch")
    gpus = torch.cuda.device_count() if torch and world_size > 1 else 0
    return min(world_size, gpus or world_size)


def refuse_dataloader_worker() -> None:
    data = sys.modules.get("torch.utils.data")
    if data and data.get_worker_info() is not None:
        raise RuntimeError(
            "a Millrace loader cannot run in a DataLoader's workers, each of which would repeat the data. "
            "It already uses all cores, so iterate it directly, or pass num_workers=0"
        )
