"""Finds the dumps of PyTorch's flight recorder, asks live ranks for new ones, and has a confined process read them."""

import os
import stat
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress

import msgspec

from logwatch.model.inspection import FlightRecord
from logwatch.sources.host.programs import output_of

MOST_BYTES = 128 << 20
_READER = os.path.join(os.path.dirname(__file__), "dump_reader.py")
_USUAL_NAMES = ("comm_lib_trace_rank_", "nccl_trace_rank_", "comm_traces/rank_")
_AT_ONCE = 128
_DUMP_SECONDS = 3.0


def prefix_in(environment: Mapping[str, str]) -> str | None:
    """The recorder adds the rank to it. Its default is left out, since all of a user's jobs share that."""
    return environment.get("TORCH_FR_DUMP_TEMP_FILE") or environment.get("TORCH_NCCL_DEBUG_INFO_TEMP_FILE")


def prefixes_in(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in _USUAL_NAMES]


def files_with(prefix: str) -> dict[int, str]:
    """By rank."""
    folder, stem = os.path.split(prefix)
    try:
        names = os.listdir(folder or ".")
    except (OSError, ValueError):
        return {}
    ranks = (name.removeprefix(stem) for name in names if name.startswith(stem))
    return {int(rank): prefix + rank for rank in ranks if rank.isdecimal() and len(rank) <= 6}


def ask_for_dumps(pipes: Iterable[str], prefix: str, uid: int | None) -> None:
    """A byte in a rank's pipe makes NCCL's monitor dump within about a second. Wait until they all have."""
    asked, before = 0, time.time() - 0.02  # The times of files come from a coarser clock.
    for pipe in pipes:
        with suppress(OSError, ValueError), ExitStack() as stack:
            stack.callback(os.close, handle := os.open(pipe, os.O_PATH | os.O_NOFOLLOW))
            if stat.S_ISFIFO((status := os.fstat(handle)).st_mode) and status.st_uid == uid:
                stack.callback(os.close, fd := os.open(f"/proc/self/fd/{handle}", os.O_WRONLY | os.O_NONBLOCK))
                asked += os.write(fd, b"1")
    deadline = time.monotonic() + _DUMP_SECONDS
    while asked and time.monotonic() < deadline:
        time.sleep(0.2)
        with suppress(OSError):
            times = (os.lstat(path).st_mtime for path in files_with(prefix).values())
            if sum(before <= written < time.time() - 0.1 for written in times) >= asked:
                return


def read_dumps(
    files: Mapping[int, str], deadline: float, not_before: float = 0.0, uid: int | None = None
) -> tuple[FlightRecord, ...]:
    """Those that are older, another user's, too large or damaged are left out."""
    records, ranks = [], sorted(files)
    for start in range(0, len(ranks), _AT_ONCE):
        with ExitStack() as stack:
            opened = {rank: _open(files[rank], not_before, uid, stack) for rank in ranks[start : start + _AT_ONCE]}
            descriptors = {rank: fd for rank, fd in opened.items() if fd is not None}
            if not descriptors or time.monotonic() > deadline:
                continue
            command = [sys.executable, "-I", "-S", _READER, *(f"{rank}:{fd}" for rank, fd in descriptors.items())]
            with suppress(OSError):
                for line in output_of(command, deadline, descriptors.values()).splitlines():
                    with suppress(msgspec.DecodeError):
                        records.append(msgspec.json.decode(line, type=FlightRecord))
    return tuple(records)


def _open(path: str, not_before: float, uid: int | None, stack: ExitStack) -> int | None:
    with suppress(OSError):
        stack.callback(os.close, handle := os.open(path, os.O_PATH | os.O_NOFOLLOW))
        status = os.fstat(handle)
        is_ours = uid in (None, status.st_uid) and status.st_mtime >= not_before
        if stat.S_ISREG(status.st_mode) and status.st_size <= MOST_BYTES and is_ours:
            stack.callback(os.close, fd := os.open(f"/proc/self/fd/{handle}", os.O_RDONLY))
            return fd
    return None
