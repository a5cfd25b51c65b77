"""Stands in for CUDA's calls, and checks the rules that a GPU would punish with wrong values."""

import contextlib
import threading
import types

import torch


class StandIn:
    def __init__(self, monkeypatch):
        self.pinned = {}
        self.pins = 0
        # For each copy from the host: its bytes, whether they were pinned, and its thread.
        self.transfers = []
        self.recorded = set()
        self._in_flight = []
        runtime = types.SimpleNamespace(cudaHostRegister=self._register, cudaHostUnregister=self.pinned.pop)
        event = types.SimpleNamespace(record=lambda _: None, synchronize=self._synchronize)
        calls = {
            "cudart": lambda: runtime,
            "current_device": lambda: 0,
            "set_device": lambda _: None,
            "device": contextlib.nullcontext,
            "Stream": lambda *_, **__: "beside",
            "stream": contextlib.nullcontext,
            "current_stream": lambda _: "trainer's",
            "Event": lambda blocking: event,
        }
        for name, call in calls.items():
            monkeypatch.setattr(torch.cuda, name, call)
        monkeypatch.setattr("millrace._cuda._STREAMS", {})
        real = torch.Tensor.to

        def to(tensor, *where, **more):
            return self._upload(tensor) if getattr(where[0], "type", "") == "cuda" else real(tensor, *where, **more)

        monkeypatch.setattr(torch.Tensor, "to", to)
        monkeypatch.setattr(
            torch.Tensor, "record_stream", lambda t, _: self.recorded.add(t.untyped_storage().data_ptr())
        )

    def _register(self, address, size, flags):
        assert address not in self.pinned
        self.pinned[address] = size
        self.pins += 1
        return 0

    def _upload(self, host):
        start = host.data_ptr()
        pinned = any(at <= start and start + host.nbytes <= at + size for at, size in list(self.pinned.items()))
        self.transfers.append((host.nbytes, pinned, threading.current_thread()))
        self._in_flight.append((host, host.clone()))
        return host.clone()

    def _synchronize(self):
        in_flight, self._in_flight = self._in_flight, []
        assert all(host.numpy().tobytes() == then.numpy().tobytes() for host, then in in_flight)
