"""A busy node whose every line and failure is known, and a daemon on it that is killed again and again."""

import json
import os
import random
import subprocess
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.deploy.programs import program
from tests.diagnose.logs import LAUNCH, traceback
from tests.support.daemon import DEVICE_ASSERT, Daemon, wait_for
from tests.support.receivers import Reply, Webhook

ROTATIONS = {
    "renamed": "create",
    "compressed": "create\ncompress",
    "copied": "copytruncate",
    "copied-and-compressed": "copytruncate\ncompress\ndelaycompress",
}
ARCHIVES_KEPT = 30
TURNS_FOR_EACH_KILL = 40
CAUGHT = "ERROR:root:bad batch\n" + traceback("ValueError: bad sample", top="step")


class Counts(NamedTuple):
    """A lost line and a repeated one could cancel out in one of these, but not in all."""

    lines: int
    bytes: int
    matches: int
    failures: int


class Outcome(NamedTuple):
    written: Counts
    counted: Counts
    events: Counter[str]
    alerts_lost: int
    alerts_with_two_ids: int
    """A receiver could not tell these from new failures."""
    alerts_sent_again: int
    """These were under way at a kill, and came again with the same id."""

    @property
    def is_exact(self) -> bool:
        return self.counted == self.written and not (self.alerts_lost or self.alerts_with_two_ids)


class BusyNode(threading.Thread):
    """Its jobs write in pieces that end mid-line, crash, catch errors and have their logs rotated."""

    def __init__(self, home: Path, hook: Webhook, seed: int) -> None:
        super().__init__(daemon=True)
        self._home, self._logs, self._hook, self._random = home, home / "logs", hook, random.Random(seed)
        self.stopping = threading.Event()
        self.counts: Counter[str] = Counter()
        self.events: Counter[str] = Counter()
        self.turns = threading.Semaphore(0)
        """The node does as much for each kill however slow the machine is."""
        self.may_rotate = threading.Semaphore(ARCHIVES_KEPT // 2)
        """Text that is rotated out of existence before any daemon has run could not be read by anyone."""
        self._files = {name: self._open(name) for name in ROTATIONS}
        self._one_off: dict[int, Path] = {}

    def run(self) -> None:
        weights = {self._train: 880, self._crash: 50, self._rotate: 50, self._switch_receiver: 12}
        weights |= {self._fail_together: 2, self._catch_errors: 2}
        while not self.stopping.wait(0.02):
            if self.turns.acquire(blocking=False):
                self._random.choices(list(weights), list(weights.values()))[0]()
        self._hook.outage = None
        for fd in self._files.values():
            os.close(fd)

    def _open(self, name: str) -> int:
        return os.open(self._logs / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def _write(self, fd: int, text: str, matches: int = 0) -> None:
        data = text.encode()
        cut = self._random.randrange(len(data))
        os.write(fd, data[:cut])
        time.sleep(0.001)
        os.write(fd, data[cut:])
        self.counts.update(lines=text.count("\n"), bytes=len(data), matches=matches)

    def _steps(self, count: int) -> str:
        return "".join(f"step {self.counts['lines'] + n} loss {self._random.random()}\n" for n in range(count))

    def _failure(self) -> str:
        """Each has its number in its message, by which its alert is known."""
        self.counts["failures"] += 1
        return LAUNCH + traceback(f"{DEVICE_ASSERT.strip()} #{self.counts['failures']}", rank=0)

    def _train(self) -> None:
        self._write(self._random.choice(list(self._files.values())), self._steps(self._random.randrange(1, 60)))

    def _crash(self) -> None:
        self._write(self._random.choice(list(self._files.values())), self._failure() + LAUNCH, matches=1)

    def _rotate(self) -> None:
        if not self.may_rotate.acquire(blocking=False):
            return
        name, config = self._random.choice(list(ROTATIONS)), self._home / "logrotate.conf"
        self._write(self._files[name], self._steps(20))
        config.write_text(f"{self._logs}/{name}.log {{\nrotate {ARCHIVES_KEPT}\n{ROTATIONS[name]}\n}}\n")
        config.chmod(0o600)
        subprocess.run([program("logrotate"), "--force", "--state", self._home / "rotated", config], check=True)
        if name == "renamed":  # Like a real program, it is late to notice.
            self._write(self._files[name], self._steps(5))
        os.close(self._files[name])
        self._files[name] = self._open(name)
        self.events["rotations"] += 1

    def _switch_receiver(self) -> None:
        self._hook.outage = None if self._hook.outage or self._random.random() < 0.5 else Reply(503)
        self.events["outages"] += bool(self._hook.outage)

    def _fail_together(self) -> None:
        """The logs of earlier such jobs are deleted once their alerts have come."""
        for number in self._one_off.keys() & alerted_ids(self._hook).keys():
            self._one_off.pop(number).unlink()
        for _ in range(30):
            text, number = self._failure(), self.counts["failures"]
            self._write_whole_job(f"job{number}", text, matches=1)
            self._one_off[number] = self._logs / f"job{number}.log"
        self.events["floods"] += 1

    def _catch_errors(self) -> None:
        text = "".join(f"{CAUGHT}step {step} loss 2.5\n" for step in range(1, 201))
        self._write_whole_job(f"careless{self.counts['lines']}", text, matches=200)
        self.events["floods"] += 1

    def _write_whole_job(self, name: str, text: str, matches: int) -> None:
        self._write(fd := self._open(name), text, matches)
        os.close(fd)


def alerted_ids(hook: Webhook) -> dict[int, list[str]]:
    """For each failure's number, the incident id of each alert that has announced it."""
    ids = defaultdict(list)
    for event in hook.received:
        if event["event"] == "failed":
            number = event["incident"]["line"].rpartition("#")[2]
            ids[int(number) if number.isdigit() else 0].append(event["id"])
    return ids


def kill_repeatedly(home: Path, kills: int, seed: int) -> Outcome:
    (home / "logs").mkdir()
    chance = random.Random(seed)
    with Webhook() as hook:
        receivers = [{"type": "webhook", "name": "hook", "url_file": hook.url_file(home)}]
        (home / "config.yaml").write_text(json.dumps({"alerts": {"receivers": receivers}}))
        with Daemon(home / "daemon", home / "logs" / "*.log", "--config", home / "config.yaml") as daemon:
            node = BusyNode(home, hook, seed)
            node.start()
            for kill in range(1, kills + 1):
                node.turns.release(TURNS_FOR_EACH_KILL)
                time.sleep(chance.uniform(0, 3 if chance.random() < 0.05 else 0.5))
                if kill % 100 == 0:  # A daemon forgets a deleted log only after it has looked for it for some seconds.
                    daemon.kill()
                    daemon.start()
                    time.sleep(8)
                daemon.kill()
                if chance.random() < 0.5:
                    daemon.launch()  # The next kill may come in the middle of its start-up.
                    continue
                daemon.start()
                node.may_rotate = threading.Semaphore(ARCHIVES_KEPT // 4)
            node.stopping.set()
            node.join()
            daemon.kill()
            written = Counts(**{name: node.counts[name] for name in Counts._fields})
            counted = _when_all_is_sent(daemon.start(), written)
        ids = alerted_ids(hook)
    return Outcome(
        written,
        counted,
        node.events,
        alerts_lost=len(set(range(1, written.failures + 1)) - ids.keys()),
        alerts_with_two_ids=sum(len(set(each)) > 1 for each in ids.values()),
        alerts_sent_again=sum(len(each) - 1 for each in ids.values()),
    )


def _when_all_is_sent(daemon: Daemon, written: Counts) -> Counts:
    """If bytes were lost, the wait for them ends, and the counts then show it."""
    deadline = time.monotonic() + 30
    wait_for(lambda: daemon.metric("logwatch_bytes_total") >= written.bytes or time.monotonic() > deadline, timeout=60)
    assert daemon.stop() == 0, daemon.log
    daemon.start()
    wait_for(lambda: daemon.metric("logwatch_alerts_queued") == 0, "the outbox to empty", timeout=300)
    return Counts(*(int(daemon.metric(f"logwatch_{name}_total")) for name in Counts._fields))
