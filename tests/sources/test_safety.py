import os
import struct

import pytest

from logwatch.model.batch import Origin
from logwatch.sources.files.safety import RefusedError, could_read, resolve_root
from tests.support.daemon import append

NOBODY = 65534
CONTAINER = "c" * 64

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="giving a file to another user takes root")


def test_links_out_of_the_tree_are_not_followed(follow, logs, tmp_path):
    append(tmp_path / "private" / "secret.log", "secret\n")
    os.symlink(tmp_path / "private" / "secret.log", logs / "file.log")
    os.symlink(tmp_path / "private", logs / "folder")
    os.symlink(logs, logs / "loop")
    tailing = follow("**/*.log")
    assert (tailing.lines, tailing.problems()) == ([], {"file.log": "a link that leads out of the watched folders"})


def test_a_linked_folder_counts_only_inside_the_tree(follow, logs, tmp_path):
    append(tmp_path / "private" / "a.log", "secret\n")
    append(logs / "runs" / "7" / "a.log", "fine\n")
    os.symlink(tmp_path / "private", logs / "stolen")
    os.symlink("runs/7", logs / "latest")
    assert follow("*/a.log").lines == ["fine"]


@pytest.mark.parametrize("name", ["a.log", "a.log.1"])
def test_a_link_put_in_place_of_a_followed_file_or_its_relative(follow, logs, tmp_path, name):
    append(tmp_path / "secret", "one\nsecret\n")
    append(logs / "a.log", "one\n")
    tailing = follow(max_descriptors=0)
    os.remove(logs / "a.log")
    os.symlink(tmp_path / "secret", logs / name)
    tailing.settle(10)
    assert tailing.lines == ["one"]


def test_only_regular_files_are_opened(follow, logs):
    os.mkfifo(logs / "pipe.log")
    os.symlink("/dev/zero", logs / "zero.log")
    append(logs / "folder.log" / "a.log", "one\n")
    tailing = follow()
    assert (tailing.lines, tailing.problems()) == (
        ["one"],
        dict.fromkeys(["pipe.log", "zero.log"], "not a regular file"),
    )


def test_the_kubelets_links_are_followed(follow, logs):
    real = logs / "pods" / "team_train-0_1234" / "main" / "0.log"
    append(real, "2026-01-01T00:00:00Z stdout F one\n")
    (logs / "containers").mkdir()
    os.symlink(real, logs / "containers" / f"train-0_team_main-{CONTAINER}.log")
    tailing = follow("containers/*.log")
    assert (tailing.lines, tailing.batches[0].origin.workload) == (["one"], "k8s/team/train-0")


def test_our_own_container_is_never_read(follow, logs):
    append(logs / "monitoring_gpu-logwatch-x7k2p_1234" / "logwatch" / "0.log", "2026-01-01T00:00:00Z stderr F one\n")
    assert follow().lines == []


@as_root
@pytest.mark.parametrize(("link_owner", "lines"), [(0, ["text"]), (NOBODY, [])])
def test_a_link_named_outright_must_be_the_operators(follow, logs, tmp_path, link_owner, lines):
    append(tmp_path / "elsewhere", "text\n")
    os.symlink(tmp_path / "elsewhere", logs / "a.log")
    os.lchown(logs / "a.log", link_owner, link_owner)
    assert follow("a.log").lines == lines


@as_root
def test_a_users_link_as_the_root_must_lead_to_their_own_folder(logs, tmp_path):
    os.symlink(logs, tmp_path / "link")
    os.lchown(tmp_path / "link", NOBODY, NOBODY)
    with pytest.raises(RefusedError):
        resolve_root(str(tmp_path / "link"))
    os.chown(logs, NOBODY, NOBODY)
    assert resolve_root(str(tmp_path / "link")) == str(logs)


def test_a_jobs_log_is_read_only_if_its_owner_could(follow, logs):
    append(logs / "a.log", "private\n")
    (logs / "a.log").chmod(0o600)
    tailing = follow("a.log", job=Origin("", "slurm/1"), reader_uid=os.geteuid() + 1)
    assert (tailing.lines, tailing.problems()) == ([], {"a.log": "the job's owner could not read it"})


@pytest.mark.parametrize(
    ("folder_mode", "file_mode", "acl_bits", "expected"),
    [(0o755, 0o644, None, True), (0o700, 0o644, None, False), (0o755, 0o640, None, False),
     (0o755, 0o644, 0, False), (0o755, 0o640, 4, True)],
)  # fmt: skip
def test_could_read(public_folder, folder_mode, file_mode, acl_bits, expected):
    path, stranger = public_folder / "a.log", 54321
    path.touch()
    path.chmod(file_mode)
    public_folder.chmod(folder_mode)
    if acl_bits is not None:
        entries = [(1, 6, 0), (2, acl_bits, stranger), (4, 4, 0), (16, 4, 0), (32, file_mode & 7, 0)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
        try:
            os.setxattr(path, "system.posix_acl_access", acl)
        except OSError:
            pytest.skip("this file system has no ACLs")
    assert could_read(stranger, str(path), path.stat()) == expected
