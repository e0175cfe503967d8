"""Asks NCCL's RAS service how far each rank has come. One answer covers the whole job, on all its nodes."""

import ipaddress
import socket
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import msgspec

from logwatch.model.inspection import CommunicatorStatus
from logwatch.sources.host.processes import environment_of, open_files, read_proc

_DEFAULT_PORT = "28028"
_LISTENING = "0A"
_MOST_BYTES = 32 << 20
_PAUSE_SECONDS = 0.5


class _RasRank(msgspec.Struct):
    rank: int
    collective_counts: dict[str, int] = {}


class _RasAbsence(msgspec.Struct):
    unresponsive: bool = False
    considered_dead: bool = False


class _RasMissingRank(msgspec.Struct):
    rank: int
    status: _RasAbsence


class _RasCommunicator(msgspec.Struct):
    size: int
    ranks: list[_RasRank] = []
    missing_ranks: list[_RasMissingRank] = []


class _RasReport(msgspec.Struct):
    communicators: list[_RasCommunicator]


def own_address(pids: Collection[int]) -> tuple[str, int] | None:
    """Jobs on one node share the default port, so it counts only if one of these processes is what listens on it."""
    for pid in pids:
        sockets = {name for name in open_files(pid).values() if name.startswith("socket:")}
        port = environment_of(pid).get("NCCL_RAS_ADDR", _DEFAULT_PORT).rpartition(":")[2]
        if not (sockets and port.isdecimal() and len(port) <= 5):
            continue
        # These are the tables of our own network, so a pod's localhost is never mistaken for ours.
        for table in ("tcp", "tcp6"):
            for row in map(str.split, read_proc("self", f"net/{table}").splitlines()[1:]):
                host, _, number = row[1].partition(":")
                if row[3] == _LISTENING and int(number, 16) == int(port) and f"socket:[{row[9]}]" in sockets:
                    return _address(host), int(port)
    return None


def _address(digits: str) -> str:
    """The kernel prints an address as 32-bit words in the machine's byte order."""
    words = (int(digits[start : start + 8], 16).to_bytes(4, sys.byteorder) for start in range(0, len(digits), 8))
    address = ipaddress.ip_address(b"".join(words))
    return ("127.0.0.1" if address.version == 4 else "::1") if address.is_unspecified else str(address)


def ask_ras(address: tuple[str, int], deadline: float) -> tuple[CommunicatorStatus, ...]:
    """The counts of a healthy job also differ at any one moment, so only those that stand still are returned."""
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        first = _status(address, deadline)
        time.sleep(_PAUSE_SECONDS)
        if first == _status(address, deadline):
            return first
    return ()


def _status(address: tuple[str, int], deadline: float) -> tuple[CommunicatorStatus, ...]:
    def receive(connection: socket.socket) -> bytes:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        connection.settimeout(left)
        return connection.recv(1 << 20)

    answer = bytearray()
    with socket.create_connection(address, timeout=1.0) as connection:
        for command in (b"CLIENT PROTOCOL 2\n", b"TIMEOUT 2\n", b"SET FORMAT json\n"):
            connection.sendall(command)
            if not receive(connection).startswith((b"SERVER PROTOCOL", b"OK")):
                return ()  # Before 2.28.7 it has only a report for people to read.
        connection.sendall(b"STATUS\n")
        while len(answer) < _MOST_BYTES and (data := receive(connection)):
            answer += data
    return tuple(
        CommunicatorStatus(
            each.size,
            {rank.rank: sum(rank.collective_counts.values()) for rank in each.ranks},
            tuple(rank.rank for rank in each.missing_ranks if rank.status.unresponsive or rank.status.considered_dead),
        )
        for each in msgspec.json.decode(answer[max(0, answer.find(b"{")) :], type=_RasReport).communicators
    )
