"""Runs a program that reads what a job controls, and so may take any time and print any amount."""

import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

T = TypeVar("T")

RUNNING = set[int]()
"""The pids of these programs, which are our children but no part of a job."""
_MOST_OUTPUT = 64 << 20


def output_of(command: Sequence[str], deadline: float, descriptors: Collection[int] = ()) -> bytes:
    """Return what it has printed by the deadline, on both streams. Raise OSError if it cannot be started."""
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=tuple(descriptors),
        env={},
        cwd="/",
    )
    assert process.stdout is not None
    RUNNING.add(process.pid)
    output, poller = bytearray(), select.poll()
    poller.register(process.stdout, select.POLLIN)
    with process.stdout:
        while len(output) < _MOST_OUTPUT and (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
            if not (data := os.read(process.stdout.fileno(), 1 << 20)):
                break
            output += data
    process.kill()
    within(1.0, process.wait)  # One that reads from a hung mount cannot even be killed.
    RUNNING.discard(process.pid)
    return bytes(output)


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """Return None if it takes longer. It then goes on in a thread that nothing waits for."""
    results: list[T] = []
    thread = threading.Thread(target=lambda: results.append(work()), name="inspection", daemon=True)
    thread.start()
    thread.join(max(0.0, seconds))
    return results[0] if results else None
