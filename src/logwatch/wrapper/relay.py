"""Copies one output stream of a job to where it was meant to go, and to the analysis if that keeps up.

This is a script, which runs in a process of its own with the standard library alone. So nothing that the analysis does
can hold the job up, and the job lives on if the rest is killed. It ends when every writer has closed the stream.

Its arguments are four descriptors: the job's stream, its destination, a socket to the analysis, and a pipe on which it
reports the signals that it gets. When the other side shuts the socket down, the job has exited: the relay passes on
what is waiting, closes the socket, and from then on only copies what the job's leftover children write.
"""

import fcntl
import os
import select
import signal
import socket
import sys
import termios
import time
from collections import deque
from contextlib import suppress

_READ_BYTES = 1 << 20
_MOST_WAITING = 32 << 20


class _Copy:
    """The text on its way to the analysis. The oldest is dropped first, because a failure is at the end."""

    def __init__(self, fd: int) -> None:
        self.socket = socket.socket(fileno=fd)
        self.socket.setblocking(False)
        self.waiting: deque[bytes] = deque()
        self._size = 0

    def add(self, data: bytes) -> None:
        self.waiting.append(data)
        self._size += len(data)
        if self._size > _MOST_WAITING:
            while self._size > _MOST_WAITING // 2:
                self._size -= len(self.waiting.popleft())
            self.waiting.appendleft(b"\n")  # Half a line must not run into another.
            self._size += 1

    def send(self) -> None:
        with suppress(OSError):
            while self.waiting:
                sent = self.socket.send(self.waiting[0])
                self._size -= sent
                if rest := self.waiting.popleft()[sent:]:
                    self.waiting.appendleft(rest)

    def close(self) -> None:
        self.socket.setblocking(True)
        self.send()
        self.socket.close()


def _pass_on(source: int, target: int) -> bytes | None:
    """Copy what one read gives, and return it. Return None if the stream is over."""
    try:
        data = os.read(source, _READ_BYTES)
    except BlockingIOError:
        return b""
    except OSError:  # A pseudo-terminal reports its end as an error.
        return None
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(target, rest) :]
        except BlockingIOError:
            _wait({target: select.POLLOUT})
        except BrokenPipeError:
            return None  # The job will get SIGPIPE, as it would have without us.
        except OSError:
            break  # A full disk loses this text, but must not end the job.
    return data or None


def _wait(events: dict[int, int]) -> dict[int, int]:
    poll = select.poll()
    for fd, event in events.items():
        poll.register(fd, event)
    return dict(poll.poll())


def _relay(source: int, target: int, copy: _Copy) -> None:
    fd = copy.socket.fileno()
    # After the job's exit, no more than a pipe can hold is the job's own.
    left_after_exit = 2 * _READ_BYTES
    while left_after_exit > 0:
        ready = _wait({source: select.POLLIN, fd: select.POLLIN | (select.POLLOUT if copy.waiting else 0)})
        if (data := _pass_on(source, target)) is None:
            os.close(source)
            copy.close()
            return
        if data:
            copy.add(data)
        copy.send()
        if ready.get(fd, 0) & ~select.POLLOUT:
            left_after_exit = left_after_exit - len(data) if data else 0
    copy.close()
    while _wait({source: select.POLLIN}) and _pass_on(source, target) is not None:
        pass


def _main(source: int, target: int, analysis: int, witness: int) -> None:
    def report(number: int, _frame: object) -> None:
        with suppress(OSError):
            os.write(witness, b"%d %f\n" % (number, time.monotonic()))

    def resize(*_: object) -> None:
        with suppress(OSError):
            fcntl.ioctl(source, termios.TIOCSWINSZ, fcntl.ioctl(target, termios.TIOCGWINSZ, bytes(8)))

    # The signals that are forwarded to the job are blocked as we start, so that none of them can end us.
    for number in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.signal(number, report)
    signal.signal(signal.SIGWINCH, resize)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    os.set_blocking(source, False)
    _relay(source, target, _Copy(analysis))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
