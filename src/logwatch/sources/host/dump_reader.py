"""Reads flight-recorder dumps, which are pickles that a job has written, and prints a short summary of each as JSON.

It runs as a program of its own, with arguments such as `3:7` for rank 3's dump on descriptor 7. Before it reads a byte
it gives up its privileges and limits its memory, time and files. It imports nothing of logwatch.
"""

import ctypes
import json
import os
import pickle
import resource
import sys
from contextlib import suppress
from typing import Any, NoReturn

_MOST_MEMORY = 1 << 30
_MOST_CPU_SECONDS = 60
_NOBODY = 65534
_SET_NO_NEW_PRIVILEGES = 38
_CAPABILITY_VERSION = 0x20080522
_MOST_GROUPS = 64
_BEFORE, _AFTER = 8, 24
_MOST_FRAMES = 40


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a dump holds only plain values")


def confine() -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if os.geteuid() == 0:
        with suppress(OSError):  # A container may lack the capability, or the user.
            os.setgroups([])
            os.setgid(_NOBODY)
            os.setuid(_NOBODY)
    header, capabilities = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capset(header, capabilities)
    if libc.capget(header, capabilities) == 0 and any(capabilities):
        sys.exit("cannot give up capabilities")
    limits = {resource.RLIMIT_AS: _MOST_MEMORY, resource.RLIMIT_CPU: _MOST_CPU_SECONDS}
    limits |= dict.fromkeys((resource.RLIMIT_FSIZE, resource.RLIMIT_CORE, resource.RLIMIT_NOFILE), 0)
    for kind, most in limits.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)


def _text(value: object, most: int) -> str:
    return value[-most:].encode(errors="replace").decode() if isinstance(value, str) else ""


def _is_finished(entry: dict[str, Any]) -> bool:
    """Gloo leaves every state as `scheduled`, and retires an entry once it is done."""
    is_gloo = _text(entry.get("profiling_name"), 100).startswith("gloo")
    return entry.get("state") == "completed" or (is_gloo and bool(entry.get("retired")))


def _number(entry: dict[str, Any]) -> int:
    return int(entry["collective_seq_id"] if "collective_seq_id" in entry else entry["seq_id"])


def _collective(entry: dict[str, Any]) -> dict[str, object]:
    sizes = [[int(size) for size in tensor[:16]] for tensor in (entry.get("input_sizes") or ())[:8]]
    types = [_text(name, 20) for name in (entry.get("input_dtypes") or ())[:8]]
    frames = [
        {"path": _text(frame["filename"], 500), "line": int(frame["line"]), "function": _text(frame["name"], 200)}
        for frame in (entry.get("frames") or ())[:_MOST_FRAMES]
    ]
    return {
        "number": _number(entry),
        "operation": _text(entry.get("profiling_name"), 100).rpartition(":")[2],
        "shapes": " ".join([*map(str, sizes), *types])[:300],
        "finished": _is_finished(entry),
        "frames": frames,
    }


def _group(name: str, entries: list[dict[str, Any]], configs: dict[str, Any]) -> dict[str, object]:
    first = next((index for index, entry in enumerate(entries) if not _is_finished(entry)), len(entries))
    members = (configs.get(name) or {}).get("ranks") or []
    return {
        "name": name,
        "members": [int(rank) for rank in (json.loads(members) if isinstance(members, str) else members)],
        "last_number": max(map(_number, entries), default=0),
        "collectives": [_collective(entry) for entry in entries[max(0, first - _BEFORE) : first + _AFTER]],
    }


def summarise(rank: int, dump: dict[str, Any]) -> dict[str, object]:
    groups: dict[str, list[dict[str, Any]]] = {}
    waits_for_peer = False
    for entry in dump["entries"]:
        operation = _text(entry.get("profiling_name"), 100)
        if entry.get("is_p2p") or "send" in operation or "recv" in operation:
            waits_for_peer |= not _is_finished(entry)
        else:
            groups.setdefault(_text(entry["process_group"][0], 100), []).append(entry)
    configs = dump.get("pg_config") or {}
    summaries = [_group(name, entries, configs) for name, entries in list(groups.items())[:_MOST_GROUPS]]
    return {"rank": rank, "groups": summaries, "waits_for_peer": waits_for_peer}


def main(arguments: list[str]) -> None:
    confine()
    for argument in arguments:
        rank, descriptor = map(int, argument.split(":"))
        # A damaged dump can raise nearly anything, and the others are still worth reading.
        with suppress(Exception), open(descriptor, "rb") as file:
            print(json.dumps(summarise(rank, _PlainUnpickler(file).load())), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
