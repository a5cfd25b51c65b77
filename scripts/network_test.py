#!/usr/bin/env python3
"""Trains on three workers, each in a network namespace of its own, over a network that misbehaves.

Names resolve late, packets are delayed, a link is cut, and a worker is killed. The weights must be those of one
worker, and a capture of the traffic must hold none of them. It needs root, iproute2 and ethtool.
"""

import array
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKERS = range(3)
HUB = f"millrace-{os.getpid()}"
STEPS = 120
MOST_SECONDS = 300
MOST_RESTARTS = 30
ENVIRONMENT = dict(os.environ, NO_GCE_CHECK="true", AWS_EC2_METADATA_DISABLED="true")


def inside(namespace: str, command: str) -> None:
    subprocess.run(["ip", "netns", "exec", namespace, *command.split()], check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def network() -> Iterator[None]:
    """Links each worker's namespace to a fourth one, for the switch. None has a way out."""
    with contextlib.ExitStack() as made:
        for name in (HUB, *(f"{HUB}-{worker}" for worker in WORKERS)):
            subprocess.run(["ip", "netns", "add", name], check=True)
            made.callback(subprocess.run, ["ip", "netns", "delete", name])
        for worker in WORKERS:
            own = f"{HUB}-{worker}"
            inside(HUB, f"ip link add port{worker} type veth peer name eth0 netns {own}")
            inside(HUB, f"ip link set port{worker} mtu 9000 up")
            inside(own, f"ip address add 192.0.2.{worker + 1}/24 dev eth0")
            inside(own, f"ip link set eth0 address 02:00:00:00:00:0{worker} mtu 9000 up")
            inside(own, "ip link set lo up")
            inside(own, "ethtool --offload eth0 tx off gso off")
        yield


@contextlib.contextmanager
def switch(capture: Path) -> Iterator[None]:
    program = [sys.executable, str(ROOT / "scripts/slow_switch.py"), str(capture), *(f"port{each}" for each in WORKERS)]
    with subprocess.Popen(["ip", "netns", "exec", HUB, *program]) as process:
        try:
            yield
        finally:
            process.terminate()


def train(out: Path, steps: int) -> list[str]:
    data = str(ROOT / "data/fashion-mnist/train-*")
    options = f"--model mlp --steps {steps} --batch-size 48 --checkpoint-every 20 --worker-timeout 5"
    return [str(ROOT / "millrace"), "train", data, *options.split(), "--out", str(out)]


class Job:
    """Starts a worker again whenever it fails, as Kubernetes does."""

    def __init__(self, folder: Path, steps: int, tls: str) -> None:
        self.folder, self.steps, self.tls = folder, steps, tls
        self.restarts = 0
        self.processes = [self.start(worker) for worker in WORKERS]

    def start(self, worker: int) -> "subprocess.Popen[bytes]":
        variables = {
            "MILLRACE_WORKER_ADDRESSES": ",".join(f"worker-{each}.job:7000" for each in WORKERS),
            "MILLRACE_WORKER_INDEX": str(worker),
            "MILLRACE_JOB_SECRET": "a secret for the tests",
            "MILLRACE_WORKER_TLS": self.tls,
            "MILLRACE_INDEX_DIR": str(self.folder / f"indexes-{worker}"),
            "MILLRACE_OPTS": f"-Djdk.net.hosts.file={self.folder}/hosts -Dsun.net.inetaddr.negative.ttl=1",
        }
        command = ["ip", "netns", "exec", f"{HUB}-{worker}", *train(self.folder / "run", self.steps)]
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, env={**ENVIRONMENT, **variables}, stdout=log, stderr=log)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + MOST_SECONDS
        while not condition():
            if time.monotonic() > deadline or self.restarts > MOST_RESTARTS:
                sys.exit(f"the job does not get on:\n{self.log()}")
            for worker, process in enumerate(self.processes):
                if process.poll():
                    self.restarts += 1
                    self.processes[worker] = self.start(worker)
            time.sleep(0.02)

    def has_ended(self) -> bool:
        return all(process.poll() == 0 for process in self.processes)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()


def newest_checkpoint(folder: Path) -> bytes:
    return max(folder.glob("run/checkpoints/step-*"), key=lambda file: int(file.name[5:])).read_bytes()


def pieces_seen(checkpoint: bytes, captured: Path) -> int:
    """Counts how many of 50 pieces from the first third of a checkpoint, which is weights, are in a capture."""
    traffic = captured.read_bytes()
    starts = (len(checkpoint) // 160 * piece for piece in range(1, 51))
    return sum(checkpoint[start : start + 16] in traffic for start in starts)


def weights(out: Path) -> "array.array[float]":
    return array.array("f", (out / "saved_model/variables/variables.data-00000-of-00001").read_bytes())


def troubled_run(folder: Path) -> list[bytes]:
    """Returns the checkpoints from which the job has resumed, and which the chief has so sent to the others."""
    sent = []
    with contextlib.closing(Job(folder, STEPS, "")) as job:
        job.until(lambda: job.log().count("It keeps trying") == len(WORKERS))
        (folder / "hosts").write_text("".join(f"192.0.2.{each + 1} worker-{each}.job\n" for each in WORKERS))

        job.until((folder / "run/checkpoints/step-20").exists)
        inside(HUB, "ip link set port1 down")
        job.until(lambda: job.restarts >= len(WORKERS))
        sent.append(newest_checkpoint(folder))
        inside(HUB, "ip link set port1 up")

        job.until((folder / "run/checkpoints/step-80").exists)
        job.processes[2].kill()
        job.until(lambda: job.restarts >= 2 * len(WORKERS))
        sent.append(newest_checkpoint(folder))
        job.until(job.has_ended)
        if not all(words in job.log() for words in ("frozen or cut off", "is gone", "resuming after step")):
            sys.exit(f"a fault was not met, or not named:\n{job.log()}")
    return sent


def main(folder: Path) -> None:
    alone = {"MILLRACE_INDEX_DIR": str(folder / "indexes")}
    subprocess.run(train(folder / "alone", STEPS), env={**ENVIRONMENT, **alone}, check=True, capture_output=True)
    (folder / "hosts").touch()
    with network():
        with switch(folder / "encrypted"):
            sent = troubled_run(folder)
        difference = max(abs(a - b) for a, b in zip(weights(folder / "alone"), weights(folder / "run"), strict=True))
        # The same search must find the weights when TLS is off.
        last = newest_checkpoint(folder)
        with switch(folder / "plain"), contextlib.closing(Job(folder, STEPS + 20, "false")) as job:
            job.until(job.has_ended)
    hidden = sum(pieces_seen(checkpoint, folder / "encrypted") for checkpoint in sent)
    shown = pieces_seen(last, folder / "plain")
    megabytes = (folder / "encrypted").stat().st_size / 1e6
    print(f"the weights differ from one worker's by at most {difference:.1e}")
    print(f"{megabytes:.0f} MB of traffic hold {hidden} of 100 pieces of the weights; without TLS, {shown} of 50")
    if not difference < 1e-3 or hidden > 0 or shown < 25 or megabytes < 10:
        sys.exit("the network test has failed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
