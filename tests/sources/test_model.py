"""Random writes, rotations, crashes and restarts, against a list of what was written."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from logwatch.sources.files import follower
from tests.support.daemon import append

BANNER = "the same banner on every rank " * 30


class Disk:
    """Reuses a deleted file's inode, generation number and all, unless the daemon could have had it open."""

    def __init__(self, folder):
        self.folder, self.daemon_is_down, self.freed = folder, False, []
        folder.mkdir()

    def remove(self, path):
        if self.daemon_is_down:
            self.freed.append(Path(path).rename(self.folder / str(os.stat(path).st_ino)))
        else:
            os.remove(path)

    def create(self, path, content=b""):
        if self.freed and self.daemon_is_down:
            self.freed.pop().rename(path)
        Path(path).write_bytes(content)


class Log:
    def __init__(self, path, rng, disk):
        self.path, self.rng, self.disk = path, rng, disk
        self.style = rng.choice(["rename", "rename", "dated", "copytruncate"])
        self.compress = rng.choice([None, "delayed", "at once"])
        self.written, self.archives = [], []
        self.rotations = self.archives_read = 0
        self.write(BANNER)

    def write(self, text=None, writer=None):
        lines = [text] if text else [self._line(number) for number in range(self.rng.choice([1, 1, 3, 200]))]
        self.written += lines
        data = "".join(line + "\n" for line in lines).encode()
        writer.write(data) if writer else append(self.path, data)

    def _line(self, number):
        return f"{self.path.name} line {len(self.written) + number} " + "x" * self.rng.randrange(60)

    def rotate(self):
        self.rotations += 1
        if self.archives_read and self.rng.random() < 0.7:
            self.archives_read -= 1
            self.disk.remove(self.archives.pop())
        if self.style == "dated":
            newest = f"{self.path}.20260101-{self.rotations:06}"
        else:
            for age, old in reversed(list(enumerate(self.archives))):
                self.archives[age] = f"{self.path}.{age + 2}" + ".gz" * old.endswith(".gz")
                os.rename(old, self.archives[age])
            newest = f"{self.path}.1"
        if self.compress == "delayed" and self.archives:
            self._compress_newest()
        self.archives.insert(0, newest)
        if self.style == "copytruncate":
            self.disk.create(newest, self.path.read_bytes())
            os.truncate(self.path, 0)
        else:
            os.rename(self.path, newest)
            self.disk.create(self.path)
        if self.compress == "at once":
            self._compress_newest()

    def _compress_newest(self):
        plain = self.archives[0]
        self.disk.create(plain + ".gz", gzip.compress(Path(plain).read_bytes()))
        shutil.copystat(plain, plain + ".gz")
        self.disk.remove(plain)
        self.archives[0] += ".gz"


def read_and_commit(tailing, files):
    tailing.settle()
    tailing.commit()
    for file in files:
        file.archives_read = len(file.archives)


def rotate_under_a_late_writer(tailing, file, rng):
    """Its late lines may be in a deleted file alone, so the daemon has to be running, and to have that file open."""
    tailing.settle()
    with open(file.path, "ab", buffering=0) as writer:
        file.rotate()
        for _ in range(rng.randrange(3)):
            tailing.turn(rng.choice([0, 0.3, 2]))
        file.write(writer=writer)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", 40))))
def test_every_line_is_read_once_and_in_order(follow, logs, tmp_path, monkeypatch, seed):
    if seed % 2:  # A busy daemon gets through a single file in a turn.
        monkeypatch.setattr(follower, "SLICE_SECONDS", 0.0)
    rng, disk = random.Random(seed), Disk(tmp_path / "freed")
    files = [Log(logs / f"rank{rank}.log", rng, disk) for rank in range(3)]
    descriptors = rng.choice([0, 100, 100])
    tailing = follow(rng.choice(["*.log", "*.log*"]), max_descriptors=descriptors)
    for _ in range(70):
        step = rng.choices(["write", "rotate", "turn", "commit", "power", "late"], [5, 2, 5, 2, 1, 1])[0]
        file = rng.choice(files)
        if step == "write":
            file.write()
        elif step == "rotate":
            file.rotate()
            file.write()
        elif step == "power":
            tailing.start() if disk.daemon_is_down else tailing.crash()
            disk.daemon_is_down = not disk.daemon_is_down
        elif disk.daemon_is_down:
            continue
        elif step == "late":
            if descriptors:
                rotate_under_a_late_writer(tailing, file, rng)
            read_and_commit(tailing, files)
        else:
            tailing.turn(rng.choice([0, 0.3, 2])) if step == "turn" else tailing.commit()
    if disk.daemon_is_down:
        tailing.start()
    tailing.settle(10)
    for file in files:
        assert tailing.lines_of(file.path.name) == file.written, (file.style, file.compress)
    assert len(tailing.lines) == sum(len(file.written) for file in files)
    assert tailing.gaps() == {}
