"""Incidents and runs for the outputs to show."""

from msgspec.structs import replace

from logwatch.model.incident import Incident
from logwatch.model.run import Run

HOSTILE = (
    "<!channel> <@U123> <http://127.0.0.1/|click> ``` `x` *b* "
    "\x1b[2J\x1b]0;t\x07 \x9b1m \u202e \r\n <script>x()</script> &lt;"
)

_ERROR = "[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
_OOM = Incident(
    id="a1",
    revision=1,
    status="failed",
    first_seen="2026-03-02T10:00:00.000Z",
    last_seen="2026-03-02T10:00:01.000Z",
    category="gpu_oom",
    rule="cuda.out_of_memory",
    role="cause",
    title="The GPU ran out of memory",
    advice="Lower the batch size, or turn on activation checkpointing.",
    severity="warning",
    blame="capacity",
    action="resize",
    run_id="5d1e0c7a",
    workload="slurm/4242",
    job_id="4242",
    owner="vision",
    rank=2,
    ranks=(0, 1, 2, 3),
    host="node-17",
    gpu=2,
    line=_ERROR,
    source="/scratch/slurm-4242.out",
    line_number=812,
    location="train.py:88 in step",
    last_step=1200,
    context=(
        "Traceback (most recent call last):",
        '  File "train.py", line 88, in step',
        "    loss.backward()",
        _ERROR,
    ),
    count=31,
)


def oom(**changes):
    return replace(_OOM, **changes)


def xid(**changes):
    broken = Incident(
        id="x1",
        revision=1,
        status="failed",
        first_seen="2026-03-02T10:00:00.000Z",
        category="gpu_hardware",
        rule="xid.79",
        role="cause",
        title="Xid 79: the GPU has fallen off the bus",
        advice="Drain the node.",
        severity="critical",
        blame="hardware",
        action="drain_node",
        trust="kernel",
        workload="node/node-17",
        host="node-17",
        pci="0000:3b:00",
        line="NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.",
        source="/dev/kmsg",
    )
    return replace(broken, **changes)


def timeout(**changes):
    symptom = oom(
        category="collective_timeout",
        rule="nccl.timeout",
        role="symptom",
        title="A collective timed out",
        blame="unknown",
        rank=None,
    )
    return replace(symptom, **changes)


def everywhere(words, **changes):
    """With `words` in every field that a log or its path can fill."""
    names = ("title", "advice", "workload", "job_id", "owner", "host", "pci", "line", "source", "location")
    filled = dict.fromkeys(names, words) | {"context": (words + ".",), "fields": {"x": words}, "labels": {words: words}}
    return oom(**(filled | changes))


def failed_run(**changes):
    run = Run(
        id="5d1e0c7a",
        workload="slurm/4242",
        job_id="4242",
        name="bert",
        owner="vision",
        hosts=("node-17", "node-18"),
        gpus=16,
        started_at="2026-03-02T08:00:00.000Z",
        ended_at="2026-03-02T10:00:02.000Z",
        outcome="failed",
        outcome_source="scheduler",
        exit_code=1,
        last_step=1200,
        total_steps=5000,
        steps_per_second=0.2,
        last_checkpoint_step=1000,
        gpu_hours=32.0,
        lost_gpu_hours=4.5,
        incidents=(oom(),),
    )
    return replace(run, **changes)
