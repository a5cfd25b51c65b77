"""PyTorch's DataLoader and torchrun."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from torchdata.stateful_dataloader import StatefulDataLoader

import millrace

EXAMPLES = Path(__file__).parents[2] / "examples/python"


def test_a_stateful_dataloader_resumes_it(data):
    def wrapped():
        return StatefulDataLoader(millrace.load(data / "csv", 10).torch(), batch_size=None)

    first, resumed = wrapped(), wrapped()
    batches = iter(first)
    assert (next(batches)["id"].dtype, len(first)) == (torch.int64, 11)
    resumed.load_state_dict(first.state_dict())
    rest = [(batch["id"].tolist(), batch.global_rows) for batch in batches]
    assert [(batch["id"].tolist(), batch.global_rows) for batch in resumed] == rest
    assert len(rest) == 10


def test_a_dataloader_with_workers_is_refused(data):
    with pytest.raises(RuntimeError, match="would repeat the data"):
        list(torch.utils.data.DataLoader(millrace.load(data / "csv", 10).torch(), batch_size=None, num_workers=2))


def torchrun(photos, checkpoint):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    place = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", *place, EXAMPLES / "classify_images.py", photos]
    return subprocess.Popen([*command, checkpoint, "30"], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})


def test_a_killed_torchrun_job_ends_with_the_weights_of_an_unbroken_one(data, tmp_path):
    whole, broken = tmp_path / "whole.pt", tmp_path / "broken.pt"
    assert torchrun(data / "images", whole).wait(180) == 0
    job = torchrun(data / "images", broken)
    deadline = time.monotonic() + 120
    while not broken.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    for rank in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
        os.kill(int(rank), signal.SIGKILL)
    assert job.wait(60) != 0
    assert torch.load(broken)["loader"]["epoch"] < 29
    assert torchrun(data / "images", broken).wait(180) == 0
    torch.testing.assert_close(torch.load(broken)["network"], torch.load(whole)["network"], rtol=0, atol=0)
