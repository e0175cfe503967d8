"""Kernel logs: an incident for each GPU, and the blame that they shift."""

import pytest

from logwatch.model.batch import Origin
from tests.diagnose.logs import ILLEGAL, OOM, nccl_init, timeout, torchrun_report, traceback, xid
from tests.diagnose.rig import KMSG, Rig, scan

SYSLOG = Origin("syslog", "syslog")
LOCAL_JOB = Origin("job.log", "job.log", host="node1")
OFF_THE_BUS = "NVRM: Xid (PCI:0000:3b:00): 79, pid=7, GPU has fallen off the bus.\n"
ALL_CLEAR = "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)\n"
JOB = traceback(ILLEGAL, 2) + torchrun_report(2, host="node1.example.com")


def rules(text):
    return [(incident.rule, incident.host, incident.pci) for incident in scan(text)]


def test_each_gpu_and_host_has_its_incident():
    text = xid(79) + xid(79, pci="0000:5c:00") + xid(79, host="node2") + xid(45)
    assert rules(text) == [
        ("xid.79", "node1", "0000:3b:00"),
        ("xid.79", "node1", "0000:5c:00"),
        ("xid.79", "node2", "0000:3b:00"),
    ]


def test_a_burst_takes_its_gravest_xid_for_its_root():
    assert rules(xid(13) + xid(48) + xid(63) + xid(94)) == [("xid.48", "node1", "0000:3b:00")]


def test_the_diagnoser_says_whether_it_has_seen_a_kernels_error():
    assert not Rig().write(JOB).diagnoser.saw_kernel_text
    assert Rig().write(xid(79)).diagnoser.saw_kernel_text


def test_clean_up_alone_is_nothing():
    assert scan(xid(45) * 1000) == []


def test_an_applications_fault_is_a_new_incident_each_time_but_broken_hardware_stays_one():
    assert len(scan(xid(13) + xid(43, "15:06:41") + xid(13, "15:20:00"))) == 2
    assert len(scan(xid(119) + xid(119, "18:00:00"))) == 1


def test_a_boot_in_the_text_ends_it():
    boot = "Jun 15 16:00:00 node1 kernel: Linux version 6.8.0-31 (buildd@host)\n"
    assert len(scan(xid(79) + boot + xid(79, "17:00:00"))) == 2


def test_the_uuid_and_the_lines_without_an_address_go_with_the_gpu():
    uuid = "GPU-509665ad-b600-ac93-3616-d754b23d636d"
    text = f"""\
[ 10.000000] NVRM: GPU at PCI:0000:3b:00: {uuid}
[ 50.000000] pcieport 0000:00:03.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer
[ 50.100000] {OFF_THE_BUS}"""
    (incident,) = scan(text)
    assert (incident.pci, incident.gpu_uuid, incident.count) == ("0000:3b:00", uuid, 2)


def test_a_file_server_that_comes_back_is_recovery():
    text = "[ 1.000000] nfs: server fs1 not responding, still trying\n[ 9.000000] nfs: server fs1 OK\n"
    assert [incident.status for incident in scan(text)] == ["recovered"]


ENDINGS = {
    "a reboot": lambda rig: rig.boot("second"),
    "the all-clear": lambda rig: rig.write(ALL_CLEAR, KMSG),
    "an acknowledgement": lambda rig: rig.diagnoser.acknowledge(rig.only.id, rig.now),
}


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
def test_broken_hardware_stays_open_until(end):
    rig = Rig(host="node1")
    rig.boot("first")
    rig.write(OFF_THE_BUS, KMSG).wait(200_000, step=100).diagnoser.suspend(rig.now)
    rig.drain().restart().boot("first")
    assert (rig.wait(5).only.status, rig.only.closed_at) == ("failed", None)
    end(rig)
    assert rig.drain().only.closed_at is not None
    assert not rig.diagnoser.acknowledge(rig.only.id, rig.now)
    assert len(rig.write(OFF_THE_BUS, KMSG).incidents) == 2


def job_incident(incidents):
    (incident,) = (incident for incident in incidents if incident.source == "job.log")
    return incident


@pytest.mark.parametrize("order", [1, -1])
def test_a_hardware_xid_on_the_same_host_at_the_same_time_takes_the_blame(order):
    incident = job_incident(scan(*[JOB, (xid(79), SYSLOG)][::order]))
    assert (incident.category, incident.blame, incident.severity) == ("illegal_access", "hardware", "critical")
    assert (incident.fields["kernel_rule"], incident.pci) == ("xid.79", "0000:3b:00")


GUESSES = {
    "another host": (JOB, xid(79, host="node2")),
    "another time": (JOB, xid(79, "15:30:00")),
    "another GPU": (
        "".join(nccl_init(rank, 4).replace("node0", "node1") for rank in range(4)) + JOB,
        xid(79, pci="0000:1b:00"),
    ),
    "an application's Xid": (JOB, xid(31)),
    "no host in the job's log": ("2025-06-15 15:06:40 " + ILLEGAL + "\n", xid(79)),
    "no host in the kernel's": (JOB, "[Sun Jun 15 15:06:40 2025] " + OFF_THE_BUS),
    "no time in the job's log": ("node1: " + ILLEGAL + "\n", xid(79)),
    "an error that hardware does not cause": (traceback(OOM, 2) + torchrun_report(2), xid(79)),
    "a timeout on no known GPU": ("node1: " + timeout(1), xid(79, "15:16:40")),
}


@pytest.mark.parametrize(("job", "kernel"), GUESSES.values(), ids=GUESSES)
def test_never_on_a_guess(job, kernel):
    assert job_incident(scan(job, (kernel, SYSLOG))).blame != "hardware"


def test_a_later_xid_revises_a_live_incident_even_across_a_restart():
    rig = Rig(host="node1").write(traceback(ILLEGAL), LOCAL_JOB).wait(3).restart().write(OFF_THE_BUS, KMSG)
    incident = job_incident(rig.incidents)
    assert (incident.blame, incident.revision) == ("hardware", 2)


def test_in_the_daemon_a_users_file_cannot_shift_the_blame():
    rig = Rig(host="node1").write(xid(79), SYSLOG).write(traceback(ILLEGAL), LOCAL_JOB)
    assert job_incident(rig.incidents).blame != "hardware"
