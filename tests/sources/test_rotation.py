"""One test for each way in which tailers are known to lose or repeat text."""

import gzip
import os
import shutil

import pytest

from tests.support.daemon import append

FILLER = "".join(f"filler line {number}\n" for number in range(100))
CRI = "2026-01-01T00:00:00.000000001Z stderr "


def test_text_written_to_the_old_file_after_its_rename(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow()
    os.rename(logs / "a.log", logs / "a.log.1")
    tailing.settle(60)
    append(logs / "a.log.1", "two\n")
    append(logs / "a.log", "three\n")
    tailing.settle(10)
    assert tailing.lines_of("a.log") == ["one", "two", "three"]


def test_a_renamed_file_that_still_matches_is_not_read_twice(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow()
    (logs / "done").mkdir()
    os.rename(logs / "a.log", logs / "done" / "b.log")
    append(logs / "done" / "b.log", "two\n")
    tailing.settle()
    assert tailing.lines == ["one", "two"]


def test_a_folder_renamed_while_down(follow, logs):
    append(logs / "run" / "a.log", "one\n")
    tailing = follow()
    tailing.stop()
    append(logs / "run" / "a.log", "two\n")
    os.rename(logs / "run", logs / "finished")
    tailing.start()
    tailing.settle(10)
    assert tailing.lines == ["one", "two"]


def test_a_line_that_copytruncate_cuts_in_two(follow, logs):
    append(logs / "a.log", "one\nCUDA er")
    tailing = follow()
    shutil.copyfile(logs / "a.log", logs / "a.log.1")
    os.truncate(logs / "a.log", 0)
    append(logs / "a.log", "ror\n")
    tailing.settle()
    assert tailing.lines == ["one", "CUDA error"]


def test_a_copy_that_we_see_before_the_truncation_and_read_past(follow, logs):
    append(logs / "a.log", FILLER)
    tailing = follow("a.log*")
    shutil.copyfile(logs / "a.log", logs / "a.log.1")
    append(logs / "a.log", "between the copy and the truncation\n")
    tailing.settle()
    os.truncate(logs / "a.log", 0)
    append(logs / "a.log", "after\n")
    tailing.settle()
    assert tailing.lines == [*FILLER.splitlines(), "between the copy and the truncation", "after"]


def test_a_writer_that_keeps_its_offset_after_truncation(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow()
    with open(logs / "a.log", "wb") as file:
        file.seek(50_000_000)
        file.write(b"two\n")
    tailing.settle(10)
    assert tailing.lines == ["one", "two"]


@pytest.mark.parametrize("down", [False, True])
@pytest.mark.parametrize("first_line", ["banner", "BANNER"])
def test_a_requeue_that_outgrows_the_old_size(follow, logs, down, first_line):
    """The new run differs from the old at its start alone, or at the old end alone."""
    old = f"banner\n{FILLER}end a\n"
    new = f"{first_line}\n{FILLER}end {'a' if first_line == 'BANNER' else 'b'}\nmore\n"
    append(logs / "a.log", old)
    tailing = follow()
    if down:
        tailing.stop()
    (logs / "a.log").write_text(new)
    if down:
        tailing.start()
    tailing.settle()
    assert tailing.lines == (old + new).splitlines()
    assert [batch.lines[0].text for batch in tailing.batches if batch.rewritten] == [first_line]
    assert tailing.gaps() == {"truncated": 1}


@pytest.mark.parametrize("down", [False, True])
def test_delete_and_recreate(follow, logs, down):
    append(logs / "a.log", "banner\nfirst run\n")
    tailing = follow()
    if down:
        tailing.stop()
    os.remove(logs / "a.log")
    append(logs / "a.log", "banner\nsecond run\n")
    if down:
        tailing.start()
    tailing.settle()
    assert tailing.lines == ["banner", "first run", "banner", "second run"]
    assert sum(batch.rewritten for batch in tailing.batches) == 1


def test_a_recreated_file_with_the_very_same_text(follow, logs):
    append(logs / "a.log", "same\n")
    tailing = follow()
    os.remove(logs / "a.log")
    append(logs / "a.log", "same\n")
    tailing.settle()
    assert tailing.lines == ["same", "same"]


def test_a_reused_inode_inherits_no_position(follow, logs):
    append(logs / "a.log", "first job\n")
    tailing = follow()
    tailing.stop()
    os.rename(logs / "a.log", logs / "b.log")
    (logs / "b.log").write_text("second job, same inode\n")
    tailing.start()
    tailing.settle()
    assert tailing.lines_of("b.log") == ["second job, same inode"]


def test_ranks_with_identical_text(follow, logs):
    tailing = follow()
    for rank in range(4):
        append(logs / f"rank.{rank}.log", FILLER)
    tailing.settle()
    assert [tailing.lines_of(f"rank.{rank}.log") for rank in range(4)] == [FILLER.splitlines()] * 4


def test_a_twin_that_is_named_like_a_copy_is_read_in_the_end(follow, logs):
    append(logs / "a.log", FILLER)
    tailing = follow("a.log*")
    append(logs / "a.log.1", FILLER)
    os.utime(logs / "a.log.1", (1e9, 1e9))
    tailing.settle()
    assert tailing.lines_of("a.log.1") == FILLER.splitlines()


def test_a_relative_that_the_glob_leaves_out_is_not_read(follow, logs):
    append(logs / "a.log.2", "from last week\n")
    os.utime(logs / "a.log.2", (1e9, 1e9))
    append(logs / "a.log", "one\n")
    tailing = follow()
    append(logs / "a.log.bak", "a user's notes\n")
    tailing.settle()
    os.remove(logs / "a.log.bak")
    os.rename(logs / "a.log", logs / "a.log.1")
    append(logs / "a.log", "two\n")
    tailing.settle()
    assert tailing.lines == ["one", "two"]


def test_a_device_number_that_changes(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow()
    (stream,) = tailing.engine.streams.by_id.values()
    place = stream.place
    moved = type(place)(place.name, place.path, place.family, place.device + 1, place.inode + 1)
    tailing.engine.streams.move(stream, moved, stream.cursor)
    tailing.stop()
    append(logs / "a.log", "two\n")
    tailing.start()
    tailing.settle()
    assert tailing.lines == ["one", "two"]


def test_a_link_that_is_swapped_and_swapped_back(follow, logs):
    def point_at(name):
        os.symlink(name, logs / "next")
        os.replace(logs / "next", logs / "current.log")

    append(logs / "a.txt", "a1\n")
    append(logs / "b.txt", "b1\n")
    point_at("a.txt")
    tailing = follow()
    append(logs / "a.txt", "a2\n")
    point_at("b.txt")
    tailing.settle()
    point_at("a.txt")
    append(logs / "a.txt", "a3\n")
    tailing.settle()
    assert tailing.lines_of("current.log") in (["a1", "a2", "b1", "a3"], ["a1", "b1", "a2", "a3"])


def test_two_names_for_one_file(follow, logs):
    append(logs / "a.log", "one\n")
    os.link(logs / "a.log", logs / "b.log")
    os.symlink("a.log", logs / "c.log")
    tailing = follow()
    append(logs / "b.log", "two\n")
    tailing.settle()
    assert tailing.lines == ["one", "two"]


def test_kubelet_rotation_in_the_middle_of_a_line(follow, logs):
    folder = logs / "team_train-0_1234" / "main"
    append(folder / "0.log", f"{CRI}F one\n")
    tailing = follow()
    os.rename(folder / "0.log", folder / "0.log.20260101-000000")
    tailing.settle()
    append(folder / "0.log.20260101-000000", f"{CRI}P cut \n")
    append(folder / "0.log", f"{CRI}F in two\n")
    tailing.settle()
    # At the next rotation the kubelet compresses the old file, which gives it a new time and frees its inode.
    (folder / "0.log.20260101-000000.gz").write_bytes(gzip.compress((folder / "0.log.20260101-000000").read_bytes()))
    os.remove(folder / "0.log.20260101-000000")
    os.rename(folder / "0.log", folder / "0.log.20260101-000100")
    append(folder / "0.log", f"{CRI}F three\n")
    tailing.settle()
    assert tailing.lines == ["one", "cut in two", "three"]


def test_a_failed_kubelet_rotation_is_renamed_back(follow, logs):
    append(logs / "0.log", "one\n")
    tailing = follow()
    os.rename(logs / "0.log", logs / "0.log.20260101-000000")
    tailing.settle()
    os.rename(logs / "0.log.20260101-000000", logs / "0.log")
    append(logs / "0.log", "two\n")
    tailing.settle()
    assert tailing.lines == ["one", "two"]


def test_a_log_that_began_and_was_rotated_while_down(follow, logs):
    tailing = follow()
    tailing.stop()
    append(logs / "a.log.1", "one\n")
    append(logs / "a.log", "two\n")
    tailing.start()
    tailing.settle()
    assert tailing.lines_of("a.log") == ["one", "two"]


def test_a_damaged_archive_is_read_as_far_as_it_goes(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow()
    tailing.stop()
    (logs / "a.log.1.gz").write_bytes(gzip.compress(b"one\n" + FILLER.encode() * 50)[:-30])
    os.remove(logs / "a.log")
    tailing.start()
    tailing.settle()
    assert tailing.lines[:101] == ["one", *FILLER.splitlines()]
    assert tailing.gaps() == {"corrupt": 1}


def test_a_deleted_file_is_drained_and_then_let_go(follow, logs):
    with open(logs / "a.log", "wb", buffering=0) as writer:
        tailing = follow()
        os.remove(logs / "a.log")
        for second in range(60):
            writer.write(b"second %d\n" % second)
            tailing.settle(1)
    assert tailing.lines[:25] == [f"second {second}" for second in range(25)]
    assert len(tailing.lines) < 40
    assert (tailing.shared.descriptor_count(), tailing.shared.file_count()) == (0, 0)
    assert tailing.gaps() == {"deleted": 1}


def test_a_file_deleted_while_down_is_counted_as_a_gap(follow, logs):
    append(logs / "a.log", "one\nunfinished")
    tailing = follow()
    tailing.stop()
    os.remove(logs / "a.log")
    tailing.start()
    tailing.settle(10)
    assert (tailing.lines, tailing.gaps()) == (["one", "unfinished"], {"deleted": 1})


def test_an_ordinary_deletion_is_no_gap(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow(max_descriptors=0)
    os.remove(logs / "a.log")
    tailing.settle(10)
    assert (tailing.shared.file_count(), tailing.gaps()) == (0, {})
