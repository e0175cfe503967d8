"""One owner's flood of text or of files costs that owner alone."""

import json
import os
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import pytest

from logwatch.sources import fair_queue
from logwatch.sources.fair_queue import FairQueue
from logwatch.sources.files import follower
from logwatch.sources.files.limits import excess_files, has_room_for
from logwatch.sources.jobs import targets
from tests.support.daemon import append

BY_NAME = {"path_pattern": r"/(?P<owner>[a-z]+)-\d+\.log"}


def write(logs, owner, count, text="line\n"):
    for number in range(count):
        append(logs / f"{owner}-{number}.log", text)


def followed(tailing):
    return dict(tailing.shared.file_counts())


def turns_until(tailing, condition):
    """Long steps of the made-up clock keep polls and walks due, so that only the queues can delay anything."""
    for _ in range(10_000):
        if condition():
            return
        tailing.turn(60)
    raise AssertionError("the condition never came true")


@pytest.fixture
def one_item_a_turn(monkeypatch):
    """Give each queue time for a single item in a turn, so that turns count the work that goes first."""
    return lambda: monkeypatch.setattr(follower, "SLICE_SECONDS", 0.0)


def test_owners_get_equal_time_whatever_their_items_cost(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(fair_queue, "time", clock)
    queue, costs, used = FairQueue(), {"dear": 10, "cheap": 1, "late": 2}, Counter()

    def add(owner):
        for number in range(1000):
            queue.put(owner, (owner, number))

    def serve(slices):
        used.clear()
        for _ in range(slices):
            for owner, _ in queue.serve(5):
                clock.now += costs[owner]
                used[owner] += costs[owner]

    add("dear")
    add("cheap")
    serve(100)
    assert max(used.values()) - min(used.values()) <= 10 < min(used["dear"], used["cheap"])
    add("late")
    serve(100)
    assert max(used.values()) - min(used.values()) <= 20 < min(used[owner] for owner in costs)


def test_an_owners_items_keep_their_order_and_wait_only_once():
    queue = FairQueue()
    for item in "abca":
        queue.put("alice", item)
    queue.put("alice", "urgent", first=True)
    assert list(islice(queue.serve(1000), 9)) == ["urgent", "a", "b", "c"]


@pytest.mark.parametrize(
    ("counts", "excess", "may_add"),
    [
        ({"a": 10}, {}, {"b"}),
        ({"a": 10, "b": 2}, {"a": 2}, {"b"}),
        ({"a": 9, "b": 8, "c": 2}, {"a": 5, "b": 4}, set()),
        ({"a": 5, "b": 5}, {}, set()),
    ],
)
def test_shares_of_a_limit_of_ten(counts, excess, may_add):
    assert excess_files(counts, 10) == excess
    assert {owner for owner in "ab" if has_room_for(owner, counts, 10)} == may_add


def test_a_new_file_does_not_wait_behind_anothers_many_new_files(follow, logs, one_item_a_turn):
    tailing = follow(**BY_NAME)
    one_item_a_turn()
    write(logs, "hog", 500)
    tailing.turn(100)
    turns_until(tailing, lambda: len(tailing.follower.admission.waiting) > 400)
    write(logs, "alice", 1)
    tailing.turn(100)
    turns_until(tailing, lambda: tailing.lines_of("alice-0.log"))
    assert followed(tailing)["hog"] < 100


@pytest.mark.parametrize("hogs_text", ["line\n", ("x" * 999 + "\n") * 2200], ids=["many files", "floods"])
def test_text_does_not_wait_behind_anothers_text(follow, logs, one_item_a_turn, hogs_text):
    count = 500 if len(hogs_text) < 10 else 30
    write(logs, "hog", count, "")
    write(logs, "alice", 1, "")
    tailing = follow(**BY_NAME)
    one_item_a_turn()
    write(logs, "hog", count, hogs_text)
    tailing.turn(100)
    write(logs, "alice", 1, hogs_text + "last\n")
    tailing.turn(100)
    turns_until(tailing, lambda: tailing.lines_of("alice-0.log")[-1:] == ["last"])
    assert len(tailing.lines) < count * hogs_text.count("\n") / 2


def test_a_rotation_does_not_wait_behind_anothers_many_rotations(follow, logs, one_item_a_turn):
    write(logs, "hog", 300)
    write(logs, "alice", 1)
    tailing = follow(**BY_NAME)
    one_item_a_turn()
    for owner, count in (("hog", 300), ("alice", 1)):
        for number in range(count):
            os.rename(logs / f"{owner}-{number}.log", logs / f"{owner}-{number}.log.1")
        write(logs, owner, count, "new\n")
        tailing.turn(100)
    turns_until(tailing, lambda: tailing.lines_of("alice-0.log") == ["line", "new"])
    assert sum(file.place.rotated for file in tailing.follower.table.by_stream.values()) < 150
    tailing.settle()
    assert Counter(tailing.lines) == {"line": 301, "new": 301}


def test_at_the_limit_the_owner_with_the_most_gives_way_and_loses_no_position(follow, logs):
    write(logs, "hog", 30)
    tailing = follow(max_files=20, **BY_NAME)
    assert (followed(tailing), tailing.gaps()) == ({"hog": 20}, {"file_limit": 10})
    write(logs, "alice", 4)
    tailing.settle(10)
    assert (followed(tailing), tailing.gaps()) == ({"hog": 16, "alice": 4}, {"file_limit": 14})
    write(logs, "hog", 30, "more\n")
    tailing.settle(10)
    assert (followed(tailing), tailing.gaps()) == ({"hog": 16, "alice": 4}, {"file_limit": 14})
    assert {name[:3] for name in tailing.problems()} == {"hog"}
    tailing.shared.max_files = 100
    tailing.settle(10)
    assert (Counter(tailing.lines), tailing.problems()) == ({"line": 34, "more": 30}, {})


def test_the_idlest_log_gives_way_with_all_its_generations(follow, logs):
    write(logs, "hog", 3)
    tailing = follow(max_files=4, **BY_NAME)
    os.rename(logs / "hog-1.log", logs / "hog-1.log.1")
    append(logs / "hog-1.log", "rotated\n")
    tailing.settle()
    for number in (0, 2):
        append(logs / f"hog-{number}.log", "busy\n")
    tailing.settle()
    write(logs, "alice", 1)
    tailing.settle(10)
    assert set(tailing.problems()) <= {"hog-1.log"}
    append(logs / "hog-1.log", "later\n")
    tailing.settle(10)
    assert (tailing.lines_of("hog-1.log"), tailing.gaps()) == (["line", "rotated", "later"], {"file_limit": 1})


def test_an_owner_with_few_files_keeps_them_open(follow, logs):
    write(logs, "hog", 30)
    tailing = follow(max_descriptors=10, **BY_NAME)
    write(logs, "alice", 1)
    tailing.settle()
    write(logs, "alice", 1, "just before it was deleted\n")
    os.remove(logs / "alice-0.log")
    assert tailing.shared.descriptor_count() == 10
    tailing.settle()
    assert tailing.lines_of("alice-0.log") == ["line", "just before it was deleted"]


def test_an_owner_with_few_files_is_polled_as_often_as_ever(follow, logs, monkeypatch):
    monkeypatch.setattr(follower, "POLLS_PER_SECOND", 2)
    write(logs, "hog", 200)
    write(logs, "alice", 1)
    tailing = follow(**BY_NAME)
    tailing.settle(300)
    for number in range(5):
        write(logs, "alice", 1)
        tailing.settle(2)
        assert len(tailing.lines_of("alice-0.log")) == number + 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_one_users_target_files_do_not_displace_anothers(tmp_path, monkeypatch):
    monkeypatch.setattr(targets, "MAX_TARGETS", 5)
    for name, uid in [*((f"a{number}", 54321) for number in range(9)), ("z", 54322)]:
        append(tmp_path / f"{name}.json", json.dumps({"job_id": name, "logs": "/a"}))
        os.chown(tmp_path / f"{name}.json", uid, -1)
    folder = targets.TargetFolder(str(tmp_path), "node")
    assert [watch.job.job_id for watch in folder.read()] == ["a0", "a1", "a2", "a3", "z"]
    assert "more than 5" in folder.problems[str(tmp_path)]
