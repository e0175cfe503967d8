"""The real logrotate, with writers that are late to reopen their log and inodes that are used again."""

import os
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from logwatch.sources.files import rotation, table
from tests.support.daemon import append

pytestmark = pytest.mark.skipif(not shutil.which("logrotate"), reason="logrotate is not installed")


class RotatedLog:
    def __init__(self, path, home):
        self.path, self.home, self.written = path, home, []
        path.touch()

    def write(self, count, writer=None):
        lines = [f"line {len(self.written) + number}" for number in range(count)]
        self.written += lines
        text = "".join(line + "\n" for line in lines)
        writer.write(text.encode()) if writer else append(self.path, text)

    def writer(self):
        return open(self.path, "ab", buffering=0)

    def rotate(self, directives="create\ncompress", keep=9):
        config = self.home / "logrotate.conf"
        config.write_text(f"{self.path} {{\nrotate {keep}\n{directives}\n}}\n")
        config.chmod(0o600)
        subprocess.run(["logrotate", "--force", "--state", self.home / "status", config], check=True)


@pytest.fixture
def log(logs, tmp_path):
    return RotatedLog(logs / "a.log", tmp_path)


@pytest.mark.parametrize("down", [False, True])
@pytest.mark.parametrize(
    "directives",
    ["create", "copytruncate", "create\ncompress", "copytruncate\ncompress\ndelaycompress", "extension .log"],
)
def test_each_way_of_rotating(follow, log, directives, down):
    log.write(1)
    tailing = follow()
    if down:
        tailing.stop()
    for _ in range(4):
        log.write(1)
        log.rotate(directives)
        log.write(1)
        if not down:
            tailing.settle()
    if down:
        tailing.start()
        tailing.settle()
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


@pytest.mark.parametrize("seconds_late", [0, 2, 100])
@pytest.mark.parametrize("read_before", [False, True])
def test_a_writer_that_goes_on_in_a_file_that_was_compressed(follow, log, seconds_late, read_before):
    tailing = follow()
    for _ in range(2):
        with log.writer() as writer:
            log.write(100, writer)
            tailing.settle(3 * read_before)
            log.rotate()
            tailing.settle(seconds_late)
            log.write(10, writer)
        tailing.settle()
    log.write(80)
    tailing.settle(40)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})
    assert tailing.shared.descriptor_count() == 1, "the deleted files must be let go"
    tailing.stop()
    tailing.start()
    tailing.settle(10)
    assert tailing.lines == log.written


def test_a_writer_that_never_reopens(follow, log):
    tailing = follow()
    with log.writer() as writer:
        for _ in range(3):
            log.write(5, writer)
            log.rotate()
            tailing.settle(40)
        log.write(5, writer)
        tailing.settle()
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


def test_late_lines_that_were_read_before_a_stop_and_are_not_in_the_archive(follow, log, logs):
    log.write(100)
    tailing = follow()
    with log.writer() as writer:
        log.rotate("create")
        subprocess.run(["gzip", "--keep", logs / "a.log.1"], check=True)
        log.write(10, writer)
    tailing.settle()
    tailing.stop()
    os.remove(logs / "a.log.1")
    log.write(5)
    tailing.start()
    tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


def test_compression_that_ends_while_we_look_at_the_folder(follow, log, logs, monkeypatch):
    log.write(100)
    tailing = follow()
    log.rotate("create")
    find_inode = rotation.Rotation._find_inode

    def find_then_compress(*arguments):
        found = find_inode(*arguments)
        if (logs / "a.log.1").exists():
            subprocess.run(["gzip", logs / "a.log.1"], check=True)
        return found

    monkeypatch.setattr(rotation.Rotation, "_find_inode", find_then_compress)
    tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


def test_nfs_renames_an_open_file_instead_of_deleting_it(follow, log, logs):
    log.write(100)
    tailing = follow()
    log.rotate("create")
    subprocess.run(["gzip", "--keep", logs / "a.log.1"], check=True)
    os.rename(logs / "a.log.1", logs / ".nfs00000000000a1b2c00000001")
    tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


@pytest.mark.parametrize("saved_fingerprint", [True, False])
def test_a_new_archive_in_the_inode_of_the_last_one(follow, log, logs, tmp_path, saved_fingerprint):
    log.write(100)
    tailing = follow()
    log.rotate(keep=1)
    log.write(100)
    tailing.settle()
    if not saved_fingerprint:  # as in the state file of an earlier release
        for stream in tailing.engine.streams.by_id.values():
            tailing.engine.streams.move(stream, replace(stream.place, fingerprint=0), stream.cursor)
    tailing.stop()
    log.write(100)
    os.link(logs / "a.log.1.gz", tmp_path / "old inode")
    log.rotate(keep=1)
    shutil.copy2(logs / "a.log.1.gz", tmp_path / "old inode")
    os.replace(tmp_path / "old inode", logs / "a.log.1.gz")
    log.write(50)
    tailing.start()
    tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


@pytest.mark.parametrize("keep", [1, 2])
def test_inodes_as_this_file_system_reuses_them(follow, log, monkeypatch, keep):
    for module in (rotation, table):  # overlayfs and NFS tell no generation numbers
        monkeypatch.setattr(module, "inode_generation", lambda _: 0)
    tailing = follow()
    for count in (0, 50, 0, 50, 50, 0):
        log.write(count)
        tailing.settle()
        tailing.stop()
        log.write(100)
        log.rotate(keep=keep)
        tailing.start()
        tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (log.written, {})


@pytest.mark.parametrize("directives", ["create\ncompress", "copytruncate\ncompress\ndelaycompress", "copytruncate"])
def test_an_archive_that_is_deleted_is_not_found_in_a_shorter_one_that_begins_alike(follow, log, directives):
    def write_generation(lines):
        banner = "the same banner " * 30
        log.written.append(banner)
        append(log.path, banner + "\n")
        log.write(lines)

    tailing = follow()
    for _ in range(3):
        write_generation(200)
        tailing.settle()
        log.rotate(directives, keep=3)
        tailing.settle()
    tailing.stop()
    for lines in (20, 10):
        write_generation(lines)
        log.rotate(directives, keep=3)
    write_generation(5)
    tailing.start()
    tailing.settle(40)
    assert tailing.lines == log.written
