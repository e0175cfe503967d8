import csv
import gzip
import io
import os
import subprocess
import sys
import time

import pytest
import zstandard

from logwatch.model.clock import rfc3339
from tests.outputs.samples import HOSTILE, oom, timeout, xid

DAY = 86400


def report(*arguments, stdin=None, status=0):
    command = [sys.executable, "-m", "logwatch", "report", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def counts(*arguments):
    rows = list(csv.reader(io.StringIO(report(*arguments, "--format", "csv").stdout)))
    return [(name, int(failures)) for name, failures, *_ in rows[1:]]


def lines(*incidents):
    return "".join(incident.to_json().decode() + "\n" for incident in incidents)


def log(path, *incidents):
    path.parent.mkdir(exist_ok=True)
    path.write_text(lines(*incidents))
    return path


@pytest.fixture
def fleet(tmp_path):
    log(tmp_path / "a" / "incidents.jsonl.1", timeout(), oom(id="b"), oom(id="c", job_id="7", host=None, owner="nlp"))
    log(
        tmp_path / "a" / "incidents.jsonl",
        oom(revision=2),
        oom(id="b", revision=2, status="recovered"),
        oom(id="p", status="pending"),
    )
    log(tmp_path / "b" / "incidents.jsonl", timeout(), xid(host="node-3", gpu_uuid="GPU-1"))
    log(tmp_path / "c" / "other", xid(id="x2", host="node-3", pci="00000000:3B:00.0"), oom(id="u", gpu_uuid="GPU-1"))
    (tmp_path / "b" / "state.db").write_bytes(b"SQLite format 3\0\xff" * 100)
    return tmp_path


def test_the_table_counts_each_incident_once_as_it_last_stood(fleet):
    assert report(fleet, "--since", "all", "--by", "host").stdout == (
        "HOST         FAILURES  CRITICAL  JOBS  RECOVERED  TOP CATEGORY  TOP BLAME  LAST FAILURE\n"
        "node-3              2         2     0          0  gpu_hardware  hardware   2026-03-02T10:00:00Z\n"
        "node-17             2         0     1          1  gpu_oom       capacity   2026-03-02T10:00:00Z\n"
        "(not shown)         1         0     1          0  gpu_oom       capacity   2026-03-02T10:00:00Z\n"
    )


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("category", [("gpu_oom", 3), ("gpu_hardware", 2)]),
        ("owner", [("vision", 2), ("nlp", 1), ("(not shown)", 2)]),
        ("GPU", [("node-3 0000:3b:00", 3), ("(not shown)", 2)]),
    ],
)
def test_groupings(fleet, by, expected):
    assert counts(fleet, "--since", "all", "--by", by) == expected


def test_a_file_brings_its_rotated_copies(fleet):
    assert counts(fleet / "a" / "incidents.jsonl", "--since", "all") == [("gpu_oom", 2)]


def test_a_config_names_the_log(fleet):
    (fleet / "config.yaml").write_text("incident_log: a/incidents.jsonl")
    assert counts("--config", fleet / "config.yaml", "--since", "all") == [("gpu_oom", 2)]


def test_since(tmp_path):
    ages = (0.1, 6, 8)
    path = log(tmp_path / "log", *(oom(id=str(age), first_seen=rfc3339(time.time() - age * DAY)) for age in ages))
    assert counts(path) == [("gpu_oom", 2)]
    assert counts(path, "--since", "12h") == [("gpu_oom", 1)]
    assert counts(path, "--since", "2001-01-01") == [("gpu_oom", 3)]
    assert report(path, "--since", "1m").stdout.startswith("No incidents since 20")


def test_the_output_of_scan_has_no_times_and_is_counted_with_a_warning():
    result = report("-", stdin=lines(oom(first_seen=None)))
    assert "gpu_oom" in result.stdout
    assert "1 incident without a time" in result.stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\n\n").rstrip().encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"[{','.join(text.splitlines())}]".encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: zstandard.compress(text.encode()),
    ],
    ids=["BOM and CRLF", "UTF-16", "blank lines", "CR", "from the API", "gzip", "zstd"],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, save):
    (tmp_path / "log").write_bytes(save(lines(oom(), xid())))
    assert counts(tmp_path / "log", "--since", "all") == [("gpu_hardware", 1), ("gpu_oom", 1)]


@pytest.mark.parametrize("stamp", ["9999-12-31T23:59:59-14:00", "9999-12-31T23:59:59.999999Z"])
def test_absurd_times_break_no_report(stamp):
    assert "gpu_oom" in report("-", stdin=lines(oom(first_seen=stamp))).stdout
    assert "No incidents since" in report("-", "--since", stamp, stdin=lines(oom())).stdout


def test_one_job_id_under_two_owners_is_two_jobs():
    table = report("-", "--since", "all", "--format", "csv", stdin=lines(oom(), oom(id="b", owner="speech"))).stdout
    assert table.splitlines()[1].startswith('"gpu_oom",2,0,2,')


def test_a_torn_line_is_reported_and_the_rest_counted():
    result = report("-", "--since", "all", stdin='{"id": "to\n' + lines(oom()))
    assert "skipped 1 of 2 lines" in result.stderr
    assert "gpu_oom" in result.stdout


def test_cells_stay_text(tmp_path):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "0042", "1e5", "3-4"]
    path = log(tmp_path / "log", *(oom(id=owner, owner=owner) for owner in [*risky, 'a;=1,"b"', HOSTILE]))
    names = [name for name, _ in counts(path, "--since", "all", "--by", "owner")]
    assert sum(name.startswith("'") for name in names) == len(risky)
    assert 'a;=1,"b"' in names
    assert all(line.isprintable() for line in report(path, "--since", "all", "--by", "owner").stdout.split("\n"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing"], "cannot read"),
        (["train.log"], "train.log is not an incident log"),
        (["train.log.gz"], "cannot read"),
        (["empty"], "holds no incident log"),
        (["train.log", "--since", "last week"], "--since takes"),
        (["train.log", "--since", "2026-13-01"], "--since takes"),
        (["--config", os.devnull], "name an incident log"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "train.log").write_text("step 1 loss 2\n")
    (tmp_path / "train.log.gz").write_bytes(gzip.compress(lines(oom()).encode())[:-20])
    [line] = report(*arguments, status=2).stderr.splitlines()
    assert complaint in line
