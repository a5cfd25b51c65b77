"""All the calls that Millrace makes to CUDA."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

_PORTABLE = 1


class Cuda:
    """One GPU, and a stream on it beside the trainer's. It is made on the training thread."""

    def __init__(self, device: Any) -> None:
        # A new thread would take "cuda" for the first GPU.
        self.device = torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index)
        # The allocator keeps memory by stream, so all passes share one. Its few kernels go before the trainer's many.
        if self.device not in _STREAMS:
            _STREAMS[self.device] = torch.cuda.Stream(self.device, priority=-1)
        self._stream = _STREAMS[self.device]

    def pin(self, address: int, size: int) -> Callable[[], None]:
        """Pins memory, and returns the function that undoes it. If the system refuses, copies from it are slower."""
        runtime, process = torch.cuda.cudart(), os.getpid()
        torch.cuda.set_device(self.device)
        if int(runtime.cudaHostRegister(address, size, _PORTABLE)) != 0:
            with contextlib.suppress(RuntimeError):
                torch.zeros(1, device=self.device).add_(1)  # The next kernel reports the error, and so clears it.
            return lambda: None

        on_this_gpu = torch.cuda.device(self.device)

        def unpin() -> None:
            if os.getpid() == process:
                with on_this_gpu:
                    runtime.cudaHostUnregister(address)

        return unpin

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Puts the work within on the stream, and then sleeps until it is done."""
        torch.cuda.set_device(self.device)
        try:
            with torch.cuda.stream(self._stream):
                yield
        finally:
            done = torch.cuda.Event(blocking=True)
            done.record(self._stream)
            done.synchronize()

    def upload(self, host: Any) -> Any:
        """Starts a copy. `host` must stay as it is until `working` has ended."""
        return host.to(self.device, non_blocking=True)

    def give_to_trainer(self, tensors: Iterable[Any]) -> None:
        """Keeps the allocator from using their memory again before the calling thread's stream has done with it."""
        stream = torch.cuda.current_stream(self.device)
        for tensor in tensors:
            tensor.record_stream(stream)


_STREAMS: dict[Any, Any] = {}
