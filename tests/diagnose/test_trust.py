"""Whose word an incident rests on, which run it belongs to, and what a job's text may not say."""

import pytest
from msgspec.structs import replace

from logwatch.model.batch import Origin
from logwatch.sources.layouts import kernel_origin
from tests.diagnose import logs
from tests.diagnose.logs import ECC, ILLEGAL, OOM, steps, timeout, traceback, xid
from tests.diagnose.rig import JOB, KMSG, Rig, failure, scan
from tests.diagnose.scenarios import ERR, OUT, attempt

KERN_LOG = kernel_origin("kern.log", "node1")


def kmsg(code, pci="0000:3b:00"):
    return f"NVRM: Xid (PCI:{pci}): {code}, pid=7, name=python, Ch 00000008\n"


def test_trust_comes_from_the_source():
    assert Rig(host="node1").write(kmsg(79), KMSG).only.trust == "kernel"
    assert Rig(host="node1").write(xid(79)).only.trust == "job"
    assert failure(traceback(OOM)).trust == "job"


def test_a_jobs_error_that_the_kernel_explains_has_the_kernels_trust():
    rig = Rig(host="node1").write(traceback(ILLEGAL, 0), OUT).write(kmsg(79), KMSG)
    job, gpu = rig.incidents
    assert (job.trust, job.action, gpu.trust, gpu.run_id) == ("kernel", "drain_node", "kernel", None)
    assert job.run_id is not None


@pytest.mark.parametrize("origin", [JOB, OUT], ids=["any file", "a file of this host"])
@pytest.mark.parametrize("code", [48, 79])
def test_a_kernel_style_line_in_a_jobs_log_names_no_other_host(origin, code):
    rig = Rig(host="node1").write(xid(code, host="node-99"), origin).wait(20).restart().wait(20).finish()
    assert {(each.host, each.action, each.trust) for each in rig.history} == {(None, "investigate", "job")}
    assert rig.only.fields["claimed_host"] == "node-99"


def test_a_launchers_summary_says_where_a_rank_ran_but_asks_for_no_action_there():
    text = traceback(ECC, 2) + logs.torchrun_report(2, host="node-99")
    elsewhere, here = Rig(host="node1").write(text).only, Rig(host="node-99.example.com").write(text).only
    assert (elsewhere.host, elsewhere.action) == ("node-99", "investigate")
    assert (here.host, here.action, here.trust) == ("node-99.example.com", "reset_gpu", "job")


def test_a_job_cannot_add_to_the_host_or_the_gpu_that_the_kernel_names():
    text = traceback(ILLEGAL, 2) + logs.torchrun_report(2, host="node1.elsewhere.example")
    job, _ = Rig(host="node1").write(text).write(kmsg(79), KMSG).incidents
    assert (job.trust, job.host, job.pci) == ("kernel", "node1", "0000:3b:00")


def test_scan_still_diagnoses_a_saved_kernel_log():
    incident = failure(xid(79, host="node-99"))
    assert (incident.host, incident.action) == ("node-99", "drain_node")


def test_a_log_that_is_declared_a_kernels_speaks_for_each_of_its_hosts():
    rig = Rig(host="node1").boot("first").write(xid(79, host="node-98") + xid(79, host="node-99") + xid(79), KERN_LOG)
    assert {(each.action, each.trust) for each in rig.incidents} == {("drain_node", "kernel")}
    rig.boot("second").write("Jun 15 15:20:00 node-98 kernel: Linux version 5.14.0 (builder@example)\n", KERN_LOG)
    assert {each.host: each.closed_by for each in rig.incidents} == {
        "node1": "repair",
        "node-98": "repair",
        "node-99": None,
    }


@pytest.mark.parametrize("origin", [KMSG, KERN_LOG])
@pytest.mark.parametrize("header", ["", "[ 12.000000] "])
def test_a_process_name_in_a_kernels_line_is_no_host(origin, header):
    line = header + "NVRM: Xid (PCI:0000:3b:00): 79, pid=7, name= n99 kernel: , GPU has fallen off the bus.\n"
    assert Rig(host="node1").write(line, origin).only.host == "node1"


def test_a_jobs_all_clear_does_not_close_the_kernels_incident():
    boot = "Jun 15 15:20:00 node1 kernel: Linux version 5.14.0 (builder@example)\n"
    pretender = Origin("job.log", KMSG.workload, host="node1")
    assert Rig(host="node1").write(kmsg(79), KMSG).write(boot, pretender).only.closed_at is None


def test_one_job_id_under_two_owners_is_two_runs():
    other = replace(OUT, source="/home/eve/slurm-7.out", owner="eve")
    rig = Rig().write(traceback(ECC, 0), other).write(timeout(0), OUT).write(traceback(OOM, 1), ERR)
    assert [(each.owner, each.category) for each in rig.incidents] == [("eve", "gpu_hardware"), ("alice", "gpu_oom")]
    assert len({each.run_id for each in rig.incidents}) == 2


def test_a_runs_id_is_the_same_on_every_host_and_in_scan():
    text = steps(1, 3) + OOM + "\n" + steps(4, 9) + traceback(ILLEGAL, 0)
    found = [
        *scan(text),
        *Rig(host="a").write(text).incidents,
        *Rig(host="b").write(text, piece=9, restarts=True).incidents,
    ]
    assert (len(found), len({each.run_id for each in found})) == (6, 1)


def test_each_attempt_and_each_job_at_one_path_is_a_run_of_its_own():
    rig = Rig().write(traceback(OOM, 1), attempt(0)).write(traceback(OOM, 1), attempt(1))
    rig.write("first job\n" + traceback(OOM, 1)).truncate().write("second job\n" + traceback(OOM, 1))
    assert len({each.run_id for each in rig.incidents}) == 4


@pytest.mark.parametrize("codes", [(48, 79), (79, 48)])
@pytest.mark.parametrize("job_first", [False, True])
def test_a_job_that_dies_with_two_faults_gets_the_worse_ones_action(codes, job_first):
    writes = [("".join(map(kmsg, codes)), KMSG), (traceback(ILLEGAL, 0), OUT)]
    rig = Rig(host="node1")
    for write in reversed(writes) if job_first else writes:
        rig.write(*write)
    assert [each.action for each in rig.incidents] == ["drain_node", "drain_node"]


def test_a_worse_fault_revises_the_job_and_the_gpu():
    rig = Rig(host="node1").write(kmsg(48), KMSG).write(traceback(ILLEGAL, 0), OUT)
    assert [(each.revision, each.action) for each in rig.incidents] == [(1, "reset_gpu")] * 2
    assert [(each.revision, each.action) for each in rig.write(kmsg(79), KMSG).incidents] == [(2, "drain_node")] * 2


@pytest.mark.parametrize("between", ["acknowledge", "stop", "restart"])
def test_a_new_fault_in_a_failed_jobs_log_is_an_open_incident(between):
    rig = getattr(Rig().write(traceback(OOM, 0)), between)().restart().write(traceback(ECC, 1))
    assert [each.category for each in rig.incidents if not each.closed_at] == ["gpu_hardware"]
    assert [each.category for each in rig.incidents if each.closed_at] == ["gpu_oom"] * (between == "acknowledge")


@pytest.mark.parametrize(("error", "rank"), [(ECC, 0), (ECC, 1), (OOM, 0)])
def test_the_same_fault_or_death_after_an_ack_is_an_open_incident(error, rank):
    rig = Rig().write(traceback(error, 0)).acknowledge().write(traceback(error, rank))
    assert [each.closed_by for each in rig.incidents] == ["ack", None]


def test_a_jobs_text_about_a_failed_node_asks_for_no_drain():
    line = "slurmstepd: error: *** JOB 12 ON node15 CANCELLED AT 2025-06-15T15:06:40 DUE TO NODE FAILURE ***\n"
    assert (Rig(host="node1").write(line).only.action, failure(line).action) == ("investigate", "drain_node")


def test_the_rest_of_an_acknowledged_cascade_opens_nothing():
    rig = Rig().write(traceback(OOM, 0)).acknowledge().write(traceback(OOM, 1) + timeout(2) + logs.torchrun_report(0))
    assert rig.only.closed_by == "ack"


SITE_RULE = "rules: [{{id: site.licence, category: licence, pattern: 'licence server lost'{}}}]"


@pytest.mark.parametrize(
    "text",
    [f"licence server lost\n{ECC}\n", f"{ECC}\nlicence server lost\n", f"licence server lost: {ECC}\n"],
    ids=["before", "after", "on the same line"],
)
def test_a_site_rule_does_not_hide_broken_hardware(text):
    assert Rig(rules=SITE_RULE.format("")).write(text).only.category == "gpu_hardware"


def test_a_site_rule_outranks_other_errors_and_hardware_too_if_it_says_so():
    assert Rig(rules=SITE_RULE.format("")).write(f"{ILLEGAL}\nlicence server lost\n").only.rule == "site.licence"
    insisting = Rig(rules=SITE_RULE.format(", priority: 100"))
    assert insisting.write(f"licence server lost\n{ECC}\n").only.rule == "site.licence"
