"""`make soak`: kills the daemon amid writes, rotation, outages and floods, then churns short-lived files past it."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.soak_model import kill_repeatedly
from tests.support.daemon import DEVICE_ASSERT, Daemon, append, wait_for


def churn(home: Path, files: int, wave: int = 500) -> list[tuple[int, float, int]]:
    """Return files so far, resident MB and open descriptors, at each tenth of the way."""
    readings = []
    with Daemon(home / "daemon", home / "logs" / "**" / "*.log") as daemon:
        for done in range(wave, files + 1, wave):
            paths = [home / "logs" / f"job{number}" / "train.log" for number in range(done - wave, done)]
            for number, path in enumerate(paths):
                append(path, "step 1 loss 2.0\n" if number % 50 else DEVICE_ASSERT)
            daemon.wait_metric("logwatch_lines_total", done)
            for path in paths:
                path.unlink()
                path.parent.rmdir()
            if done % (files // 10) == 0:
                wait_for(lambda: daemon.metric("logwatch_sources") == 0)
                memory = daemon.metric("process_resident_memory_bytes") / 1e6
                readings.append((done, memory, int(daemon.metric("process_open_fds"))))
    return readings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=2000)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        outcome = kill_repeatedly(Path(home), options.kills, options.seed)
    print(f"{options.kills} kills,", ", ".join(f"{count} {name}" for name, count in outcome.events.items()))
    print(f"  written {outcome.written}\n  counted {outcome.counted}")
    print(
        f"  alerts: {outcome.alerts_lost} lost, {outcome.alerts_with_two_ids} under a second id,",
        f"{outcome.alerts_sent_again} sent again under the same id",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as home:
        readings = churn(Path(home), options.files)
    for files, memory, descriptors in readings:
        print(f"{files:>7} files: {memory:5.1f} MB, {descriptors} descriptors")
    (_, early_memory, early_descriptors), (_, memory, descriptors) = readings[2], readings[-1]
    flat = memory < 1.1 * early_memory and descriptors <= early_descriptors + 2
    return 0 if flat and outcome.is_exact else 1


if __name__ == "__main__":
    sys.exit(main())
