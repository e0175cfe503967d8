import errno
import os

import pytest

from logwatch.sources.files import log_file
from logwatch.sources.globs import Glob
from tests.support.daemon import append


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/l/**/*.log", "/l/a.log", True),
        ("/l/**/*.log", "/l/x/y/a.log", True),
        ("/l/**/*.log", "/l/.git/a.log", False),
        ("/l/**/*.log", "/logs/a.log", False),
        ("/l/*/a.log", "/l/x/y/a.log", False),
        ("/l/**", "/l/x/a", True),
        ("/l/**/attempt_?/**/std*.log", "/l/r/attempt_0/3/stderr.log", True),
        ("/l/run[1].log", "/l/run[1].log", True),
        ("/l/run[1].log", "/l/run1.log", True),
        ("/l/.hidden.log", "/l/.hidden.log", True),
        ("/*.log", "/a.log", True),
    ],
)
def test_glob(pattern, path, matches):
    assert Glob(pattern).matches(path) == matches


def test_old_files_are_read_from_their_end_and_new_ones_from_their_start(follow, logs):
    append(logs / "old.log", "before\n")
    tailing = follow(from_end=True)
    append(logs / "old.log", "after\n")
    append(logs / "deep" / "er" / "new.log", "first\n")
    tailing.settle()
    numbered = {line.text: line.number for batch in tailing.batches for line in batch.lines}
    assert numbered == {"after": None, "first": 1}


def test_a_root_that_does_not_exist_yet(follow, logs):
    tailing = follow("not/yet/*.log")
    append(logs / "not" / "yet" / "a.log", "one\n")
    tailing.catch_up() if tailing.inotify else tailing.settle()
    assert tailing.lines == ["one"]


def test_a_file_given_by_name_is_found_again_long_after_its_deletion(follow, logs):
    append(logs / "a.log", "one\n")
    tailing = follow("a.log")
    os.remove(logs / "a.log")
    tailing.settle(60)
    append(logs / "a.log", "two\n")
    tailing.settle(60)
    assert tailing.lines == ["one", "two"]


def test_an_unfinished_line_survives_a_crash(follow, logs):
    append(logs / "a.log", "one\r\ntw")
    tailing = follow()
    tailing.crash()
    append(logs / "a.log", "o\r\n")
    tailing.start()
    tailing.settle()
    assert [(line.number, line.text) for batch in tailing.batches for line in batch.lines] == [(1, "one"), (2, "two")]


def test_a_failure_with_no_final_newline_is_counted_once(follow, logs):
    append(logs / "a.log", "RuntimeError: CUDA error: device-side assert triggered")
    tailing = follow()
    assert [line.text[-9:] for batch in tailing.batches for line in batch.unfinished or ()] == ["triggered"]
    tailing.stop()
    append(logs / "a.log", " at step 7\nnext\n")
    tailing.start()
    tailing.settle()
    assert [text[-9:] for text in tailing.lines] == ["at step 7", "next"]
    assert tailing.engine.tally.counters["matches"] == {"device_assert": 1}


def test_a_name_that_is_not_utf8(follow, logs):
    path = logs / os.fsdecode(b"caf\xe9.log")
    append(path, "one\n")
    tailing = follow()
    tailing.stop()
    append(path, "two\n")
    tailing.start()
    tailing.settle()
    assert tailing.lines_of("caf\\xe9.log") == ["one", "two"]


def test_excludes(follow, logs):
    for name in ("a.log", "debug.log", "wandb/run/b.log", "x/c.log"):
        append(logs / name, name + "\n")
    assert sorted(follow(exclude=("debug.log", "**/wandb")).lines) == ["a.log", "x/c.log"]


def test_an_old_file_is_left_alone_until_it_is_written_again(follow, logs):
    append(logs / "a.log", "last year's failure\n")
    os.utime(logs / "a.log", (1e9, 1e9))
    tailing = follow(max_age=3600)
    assert tailing.shared.file_count() == 0
    append(logs / "a.log", "today\n")
    tailing.settle()
    assert tailing.lines == ["today"]


def test_a_flood_does_not_starve_other_files(follow, logs):
    append(logs / "flood.log", b"")
    append(logs / "quiet.log", b"")
    tailing = follow()
    append(logs / "flood.log", (b"x" * 999 + b"\n") * 100_000)
    tailing.turn(1)
    append(logs / "quiet.log", "fatal\n")
    tailing.turn(1)
    assert tailing.lines_of("quiet.log") == ["fatal"]
    assert 0 < len(tailing.lines_of("flood.log")) < 100_000


def test_several_backlogs_are_each_read_whole_and_in_order(follow, logs):
    lines = [f"{number:0999}" for number in range(8000)]
    for name in "abc":
        append(logs / f"{name}.log", "\n".join(lines) + "\n")
    tailing = follow()
    assert [tailing.lines_of(f"{name}.log") == lines for name in "abc"] == [True] * 3


def test_past_the_file_limit_new_files_wait(follow, logs):
    append(logs / "a.log", "a\n")
    tailing = follow(max_files=1)
    append(logs / "b.log", "b\n")
    tailing.settle()
    assert "max_files" in tailing.problems()["b.log"]
    os.remove(logs / "a.log")
    tailing.settle(10)
    assert (tailing.lines, tailing.problems()) == (["a", "b"], {})


@pytest.mark.parametrize("number", [errno.ESTALE, errno.EIO])
def test_a_failing_read_is_retried_slowly_and_resumes_in_place(follow, logs, monkeypatch, caplog, number):
    append(logs / "a.log", "one\n")
    tailing, attempts = follow(), []

    def fail(*_):
        attempts.append(tailing.now)
        raise OSError(number, os.strerror(number))

    with monkeypatch.context() as patch:
        patch.setattr(os, "preadv", fail)
        append(logs / "a.log", "two\n")
        for _ in range(200):
            tailing.turn(0.05)
        assert tailing.problems() == {"a.log": os.strerror(number)}
    tailing.settle()
    assert (tailing.lines, tailing.problems()) == (["one", "two"], {})
    assert len(attempts) <= 12
    assert caplog.text.count("cannot read") == 1


def test_nuls_that_turn_into_data(follow, logs):
    tailing = follow()
    append(logs / "a.log", b"one\n" + bytes(20) + b"three\n")
    tailing.turn(1)
    tailing.turn(1)
    with open(logs / "a.log", "r+b") as file:
        file.seek(4)
        file.write(b"two, twenty bytes..\n")
    tailing.settle()
    assert tailing.lines == ["one", "two, twenty bytes..", "three"]


def test_nuls_that_stay_are_passed_over(follow, logs):
    append(logs / "a.log", (b"one" + bytes(5000) + b"\n") * 20 + b"t\0wo\n")
    tailing = follow()
    tailing.settle(log_file.NUL_WAIT)
    assert tailing.lines == ["one"] * 20 + ["two"]
