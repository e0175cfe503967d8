"""Makes real torchrun jobs hang under `logwatch exec`, with Gloo on loopback, and scores what it says of each.

python -m tests.hangs.harness [KIND]...
"""

import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tests.diagnose.test_torchrun import free_port
from tests.support.daemon import LOGWATCH

JOB = Path(__file__).with_name("job.py")
STALL_AFTER = 3
KINDS = {
    "sleep": "sleep",
    "lock": "lock",
    "event": "lock",
    "queue": "lock",
    "thread_join": "sleep",
    "future": "sleep",
    "loop": "loop",
    "regex": "loop",
    "poll": "sleep",
    "fifo": "file_system",
    "file_lock": "lock",
    "socket": "network",
    "subprocess": "child_process",
    "native": "sleep",
    "stopped": "stopped",
    "loader_worker": "data_loader",
    "loader_loop": "data_loader",
    "loader_in_process": "data_loader",
    "async_wait": "sleep",
    "lock_async_wait": "lock",
    "all_gather": "sleep",
    "ddp": "sleep",
    "uneven_data": "skipped_collective",
    "skipped_collective": "skipped_collective",
    "extra_collective": "skipped_collective",
    "timeout_first": "sleep",
}
"""Each way to hang that has one guilty rank and line, and what it should be called."""
TRAPS = ("two_ranks", "all_but_one", "skipped_send", "skipped_in_group")
"""In these the odd rank out is innocent, or is not alone. To name no rank is the best that stacks allow."""


class Trial(NamedTuple):
    kind: str
    guilty: int
    size: int
    incident: dict
    delay: float
    """Seconds from when the stall was due until its incident."""

    @property
    def has_right_rank(self):
        return self.incident["rank"] == self.guilty

    @property
    def has_right_line(self):
        marks = (line.partition("# hangs:")[2].split() for line in JOB.read_text().splitlines())
        (number,) = (number for number, kinds in enumerate(marks, 1) if self.kind in kinds)
        return (self.incident["location"] or "").startswith(f"{JOB}:{number} in ")

    @property
    def blames_innocent(self):
        others = set(range(self.size)) - {self.guilty}
        guilty = {"two_ranks": {self.guilty, (self.guilty + 1) % self.size}, "all_but_one": others}
        return self.incident["rank"] not in (None, *guilty.get(self.kind, {self.guilty}))


def provoke(folder, kind, guilty, size):
    flags = [] if kind == "timeout_first" else ["--stall-after", str(STALL_AFTER), "--on-stall", "kill"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={size}", "--local-addr=127.0.0.1"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", JOB, kind, str(guilty)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "TMPDIR": str(folder)}
    command = [*LOGWATCH, "exec", "--result", "result", *flags, "--", *torchrun]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    incidents = json.loads((folder / "result").read_text())["incidents"]
    assert [each["category"] for each in incidents] == ["stall" if flags else "collective_timeout"], done.stderr
    due = float((folder / "last_step").read_text()) + STALL_AFTER
    delay = datetime.fromisoformat(incidents[0]["first_seen"]).timestamp() - due
    return Trial(kind, guilty, size, incidents[0], delay if flags else 0.0)


def main():
    trials = []
    for number, kind in enumerate([*KINDS, *TRAPS]):
        if sys.argv[1:] and kind not in sys.argv:
            continue
        size = 4 if kind in TRAPS or number % 5 == 3 else 3
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial := provoke(Path(folder), kind, number % size, size))
        found = trial.incident
        print(f"{kind}: rank {trial.guilty} of {size}; named {found['rank']}, {found['fields'].get('hang')}, ", end="")
        print(f"{Path(found['location'] or '-').name}, after {trial.delay:.1f} s", flush=True)
    scored = [each for each in trials if each.kind in KINDS]
    ranks, lines = sum(each.has_right_rank for each in scored), sum(each.has_right_line for each in scored)
    names = sum(each.incident["fields"].get("hang") == KINDS[each.kind] for each in scored)
    innocent, slowest = sum(each.blames_innocent for each in trials), max(each.delay for each in trials)
    print(f"Of {len(scored)} kinds: {ranks} right ranks, {lines} right lines, {names} rightly described.")
    print(f"Of {len(trials)} with the traps: {innocent} innocent ranks; the slowest answer took {slowest:.1f} s.")
    sys.exit(bool(innocent or ranks < 0.95 * len(scored) or lines < 0.9 * len(scored)))


if __name__ == "__main__":
    main()
