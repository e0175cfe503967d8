"""Gives the job streams of the kind that ours are, with a relay behind each."""

import fcntl
import os
import socket
import subprocess
import sys
import termios
from contextlib import suppress
from typing import NamedTuple

_RELAY = os.path.join(os.path.dirname(__file__), "relay.py")
RELAY_FLAGS = ("-I", "-S", "-")
_PIPE_BYTES = 1 << 20


class JobStream(NamedTuple):
    name: str
    targets: tuple[int, ...]
    """The descriptors of the job that lead here."""
    write_end: int
    copy: socket.socket
    """The job's output can be read from it."""
    relay: subprocess.Popen[bytes]


def open_streams(witness: int) -> list[JobStream]:
    """If ours both lead to one file or terminal, the job gets one stream for both, which keeps its lines in order."""
    if os.path.sameopenfile(1, 2):
        return [_open("output", (1, 2), witness)]
    return [_open("stdout", (1,), witness), _open("stderr", (2,), witness)]


def _open(name: str, targets: tuple[int, ...], witness: int) -> JobStream:
    read_end, write_end = _terminal_like(targets[0]) if os.isatty(targets[0]) else _pipe()
    ours, theirs = socket.socketpair()
    descriptors = read_end, 1, theirs.fileno(), witness
    # The script comes on standard input, so that `pkill -f logwatch` does not find the relay.
    with open(_RELAY, "rb") as script, theirs:
        relay = subprocess.Popen(
            [os.path.realpath(sys.executable), *RELAY_FLAGS, *map(str, descriptors)],
            stdin=script,
            stdout=targets[0],
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
        )
    os.close(read_end)
    return JobStream(name, targets, write_end, ours, relay)


def _pipe() -> tuple[int, int]:
    read_end, write_end = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return read_end, write_end


def _terminal_like(terminal: int) -> tuple[int, int]:
    """The job keeps the real terminal for its input and its signals. This one only carries its output."""
    master, slave = os.openpty()
    settings = termios.tcgetattr(slave)
    settings[1] &= ~termios.OPOST  # The real terminal translates line ends, and that must happen just once.
    termios.tcsetattr(slave, termios.TCSANOW, settings)
    termios.tcsetwinsize(slave, termios.tcgetwinsize(terminal))
    return master, slave
