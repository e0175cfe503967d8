"""Turns on PyTorch's flight recorder for one attempt, wherever the user has not set it up or turned it off."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress

_SIZES = (b"TORCH_FR_BUFFER_SIZE", b"TORCH_NCCL_TRACE_BUFFER_SIZE")
_FILES = (b"TORCH_FR_DUMP_TEMP_FILE", b"TORCH_NCCL_DEBUG_INFO_TEMP_FILE")
_DUMP_ON_TIMEOUT = (b"TORCH_NCCL_DUMP_ON_TIMEOUT",)
_PIPES = (b"TORCH_NCCL_DEBUG_INFO_PIPE_FILE",)
"""Of two names for one setting, the newer comes first."""
_NEW_NAMES_SINCE = (2, 9)
_ENTRIES = b"2000"
"""This has been PyTorch's own default since it turned the recorder on."""


class Recorder:
    def __init__(self, command: Sequence[str], environment: Mapping[bytes, bytes]) -> None:
        self.variables: dict[bytes, bytes] = {}
        """What to add to the job's environment."""
        self.folder: bytes | None = None
        users_prefix = next(filter(None, map(environment.get, _FILES)), None)
        self.prefix = None if users_prefix is None else os.fsdecode(users_prefix)
        if any(environment.get(name) == b"0" for name in _SIZES):
            return
        wanted: dict[tuple[bytes, ...], bytes] = {_SIZES: _ENTRIES, _DUMP_ON_TIMEOUT: b"1"}
        if users_prefix is None:
            with suppress(OSError):
                name = b"logwatch-" + os.urandom(6).hex().encode()
                os.mkdir(folder := os.path.abspath(os.path.join(environment.get(b"TMPDIR") or b"/tmp", name)), 0o700)
                self.folder, wanted[_FILES] = folder, folder + b"/nccl_trace_rank_"
                self.prefix = os.fsdecode(wanted[_FILES])
        # A rank that cannot make its pipe aborts, and any other command may start ranks that cannot see our folder.
        if self.folder and _is_torchrun(command):
            wanted[_PIPES] = self.folder + b"/dump_"
        # Each rank of a new PyTorch prints a warning if it finds an old name.
        spellings = 1 if _has_new_pytorch(command[0]) else 2
        for names, value in wanted.items():
            if not any(name in environment for name in names):
                self.variables |= dict.fromkeys(names[:spellings], value)

    @property
    def has_pipes(self) -> bool:
        return _PIPES[0] in self.variables

    def clean_up(self, keep_dumps: bool) -> str | None:
        """Return the folder if it stays."""
        if self.folder is None:
            return None
        with suppress(OSError):
            for name in os.listdir(self.folder):
                if name.endswith(b".pipe") or not keep_dumps:
                    os.remove(os.path.join(self.folder, name))
            os.rmdir(self.folder)
        return os.fsdecode(self.folder) if os.path.isdir(self.folder) else None


def _is_torchrun(command: Sequence[str]) -> bool:
    is_module = os.path.basename(command[0]).startswith("python") and tuple(command[1:3]) == (
        "-m",
        "torch.distributed.run",
    )
    runs_python = not {"--no-python", "--no_python"}.intersection(command)
    return (is_module or os.path.basename(command[0]) == "torchrun") and runs_python


def _has_new_pytorch(program: str) -> bool:
    """Only for Python and torchrun do we know which installation the job will use."""
    if not os.path.basename(program).startswith(("python", "torchrun")) or not (path := shutil.which(program)):
        return False
    library = os.path.join(os.path.dirname(os.path.dirname(path)), "lib")
    with suppress(OSError, ValueError):
        for name in filter(lambda name: name.startswith("python3"), os.listdir(library)):
            with open(os.path.join(library, name, "site-packages", "torch", "version.py")) as file:
                version = file.read(4096).partition("__version__ = '")[2].split(".")[:2]
                return tuple(map(int, version)) >= _NEW_NAMES_SINCE
    return False
