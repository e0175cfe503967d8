"""Link loops, absurd times and very many target files, met by the real daemon."""

import json
import os
import time
from datetime import datetime

import pytest

from logwatch import scan
from logwatch.sources.files.tailer import WATCHES_PER_BATCH
from tests.support import framing
from tests.support.daemon import DEVICE_ASSERT, append, wait_for

ABSURD = ["9999-12-31T23:59:59.999999999Z", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "1970-01-01T00:00:00Z"]
XID = "NVRM: Xid (PCI:0000:91:00): 79, pid=1, name=python, GPU has fallen off the bus.\n"


def write_dated_errors(logs, times):
    for number, stamp in enumerate(times):
        for frame in (framing.cri, framing.docker):
            for name, text in (("job", DEVICE_ASSERT), ("kernel", XID)):
                records = b"".join(frame(text.encode())).replace(framing.TIME.encode(), stamp.encode())
                append(logs / f"{name}-{frame.__name__}-{number}.log", records)
    return 4 * len(times)


def test_scan_takes_an_absurd_time_for_none(logs):
    count = write_dated_errors(logs, ABSURD)
    assert [each.first_seen for each in scan(logs)] == [None] * count


def test_a_record_with_an_absurd_or_future_time_is_dated_as_it_is_read(run, logs):
    daemon, started = run(logs), int(time.time())
    count = write_dated_errors(logs, [*ABSURD, "2150-01-01T00:00:00Z"])
    for incident in daemon.wait_incidents(count):
        assert started <= datetime.fromisoformat(incident["first_seen"]).timestamp() <= time.time()
    assert daemon.stop() == 0
    assert daemon.start().metric("logwatch_failures_total") == count
    assert "Traceback" not in daemon.log


@pytest.mark.parametrize("pattern", ["", "**/*.log", "*/*.log"])
def test_a_link_loop_in_a_watched_folder(run, logs, pattern):
    (logs / "run").mkdir()
    for link, target in (("run/a.log", "a.log"), ("loop", "loop"), ("run/up", ".."), ("run/here", ".")):
        os.symlink(target, logs / link)
    daemon = run(logs / pattern)
    append(logs / "run" / "job.log", DEVICE_ASSERT)
    assert [each["source"] for each in daemon.wait_incidents(1)] == [str(logs / "run" / "job.log")]
    wait_for(lambda: "a.log: Too many levels of symbolic links" in daemon.log)


def test_more_target_files_than_start_in_one_batch_resume_in_place(run, logs, tmp_path):
    jobs = range(2 * WATCHES_PER_BATCH + 1)
    for job in jobs:
        append(logs / f"{job}.txt", "before\n")
        append(tmp_path / "targets" / f"{job}.json", json.dumps({"job_id": job, "logs": f"{logs}/{job}.txt"}))
    daemon = run("--from-start", config="target_dir: targets")
    daemon.wait_metric("logwatch_lines_total", len(jobs))
    daemon.stop()
    for job in jobs:
        append(logs / f"{job}.txt", "after\n")
    daemon.start().wait_metric("logwatch_lines_total", 2 * len(jobs))
    assert daemon.metric("logwatch_bytes_total") == len("before\nafter\n") * len(jobs)
    assert (daemon.metric("logwatch_sources"), daemon.metric("logwatch_gaps_total")) == (len(jobs), 0)
