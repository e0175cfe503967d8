"""The inputs of `scan`: files, folders and standard input, each read once from start to end."""

import glob
import io
import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from logwatch.model.batch import Origin
from logwatch.sources.layouts import describe, printable
from logwatch.support.errors import InputError

STDIN = "-"

# What sits beside logs in a run's folder. A file that is named outright is always read.
_NOT_LOGS = re.compile(
    r"\.(?:pt|pth|ckpt|distcp|safetensors|bin|gguf|onnx|h5|pb|pkl|npy|npz|parquet|arrow|idx|wandb|db|sqlite"
    r"|so|o|pyc|png|jpe?g|gif|pdf|mp4|wav|zip|tar|tar\.gz|tgz|xz|bz2"
    r"|py|ipynb|sh|sbatch|c|cc|cpp|cu|h|md|rst|html|ya?ml|toml|patch)$",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"(\d{1,18})")
_ROTATION = re.compile(r"(.+\.(?:log|out|err))\.(?:(\d{1,3})|(\d{8}[\d-]*))(?:\.gz|\.zst)?")


class Input(NamedTuple):
    path: str
    origin: Origin
    size: int
    rereadable: bool

    def open(self) -> io.FileIO:
        return io.FileIO(0, closefd=False) if self.path == STDIN else io.FileIO(self.path)


def unreadable(path: str, error: OSError) -> InputError:
    return InputError(f"{printable(path)}: {error.strerror or error}")


def _in_order_written(name: str) -> tuple[list[str | int], bool, int, str]:
    """Sorts attempt_2 before attempt_10, and a rotated file before its successor."""
    rotated = _ROTATION.fullmatch(name)
    stem, number, date = rotated.groups("") if rotated else (name, "", "")
    parts: list[str | int] = [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(stem))]
    return parts, not rotated, -int(number or 0), date


def _walk(folder: str, problems: list[InputError]) -> Iterator[tuple[str, os.stat_result]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _in_order_written(entry.name))
    except OSError as error:
        problems.append(unreadable(folder, error))
        return
    for entry in entries:
        if entry.name.startswith((".", "events.out.tfevents")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, problems)
        elif entry.is_file() and not _NOT_LOGS.search(entry.name):
            yield entry.path, entry.stat()


def _expand(path: str, problems: list[InputError]) -> Iterator[tuple[str, os.stat_result]]:
    try:
        status = os.stat(path)
    except OSError as error:
        matches = sorted(glob.glob(path, recursive=True), key=_in_order_written) if glob.has_magic(path) else []
        if not matches:
            raise unreadable(path, error) from None
        for match in matches:
            yield from _expand(match, problems)
        return
    if stat.S_ISDIR(status.st_mode):
        yield from _walk(path, problems)
    else:
        yield path, status


def list_inputs(paths: Iterable[str], problems: list[InputError]) -> list[Input]:
    """A path that does not exist raises InputError; trouble inside a folder is added to `problems`."""
    inputs: dict[object, Input] = {}
    for given in paths:
        if given == STDIN:
            inputs[STDIN] = Input(STDIN, Origin(STDIN, STDIN), 0, False)
            continue
        found = list(_expand(given, problems))
        if not found and not problems:
            problems.append(InputError(f"{printable(given)}: no log files in this folder"))
        for path, status in found:
            origin = describe(path, os.path.abspath(path), status.st_uid)
            inputs.setdefault(
                (status.st_dev, status.st_ino), Input(path, origin, status.st_size, stat.S_ISREG(status.st_mode))
            )
    return list(inputs.values())
