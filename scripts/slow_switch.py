"""slow_switch.py CAPTURE PORT...: passes Ethernet frames between interfaces after a delay, and keeps a copy of each.

Not every kernel has netem. The host behind port N must have N as the last byte of its hardware address.
"""

import contextlib
import select
import socket
import sys
import time
from collections import deque

DELAY_SECONDS = 0.005
MOST_SECONDS = 1200
ALL_PROTOCOLS = 3
LARGE_RECEIVE_BUFFER = 33


def open_port(name: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.setsockopt(socket.SOL_SOCKET, LARGE_RECEIVE_BUFFER, 16 << 20)
    port.bind((name, ALL_PROTOCOLS))
    return port


def main(capture: str, names: list[str]) -> None:
    ports = [open_port(name) for name in names]
    waiting: deque[tuple[float, socket.socket, bytes]] = deque()
    end = time.monotonic() + MOST_SECONDS
    with open(capture, "wb", buffering=0) as copy:
        while (now := time.monotonic()) < end:
            while waiting and waiting[0][0] <= now:
                _, target, frame = waiting.popleft()
                with contextlib.suppress(OSError):  # Its link is cut.
                    target.send(frame)
            for source in select.select(ports, [], [], max(0, waiting[0][0] - now) if waiting else 1)[0]:
                with contextlib.suppress(OSError):
                    frame = source.recv(1 << 16)
                    copy.write(frame)
                    targets = [port for port in ports if port is not source] if frame[0] & 1 else [ports[frame[5]]]
                    waiting.extend((time.monotonic() + DELAY_SECONDS, target, frame) for target in targets)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
