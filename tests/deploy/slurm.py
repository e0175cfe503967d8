"""A two-node Slurm cluster with our prolog and epilog, in a network namespace that holds only loopback."""

import contextlib
import os
import socket
from pathlib import Path

from tests.deploy.programs import DEPLOY, need_root, program, run, running
from tests.support.daemon import wait_for

_CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
Prolog={folder}/prolog
Epilog={folder}/epilog
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
ReturnToService=0
NodeName=gpu1 NodeHostname={host} NodeAddr=127.0.0.1 Port=7001 CPUs=32 Gres=gpu:8
NodeName=gpu2 NodeHostname={host} NodeAddr=127.0.0.1 Port=7002 CPUs=32 Gres=gpu:8
PartitionName=train Nodes=gpu1,gpu2 Default=YES
PartitionName=urgent Nodes=gpu1,gpu2 PriorityTier=2
"""


# It stands for a site's own hook, which calls ours. A test may put another script in the place of ours.
_HOOK = """\
#!/bin/sh
script={folder}/{hook}-$SLURM_JOB_ID
[ -e "$script" ] || script='{script}'
PATH={folder}/bin LOGWATCH_TARGET_DIR={folder}/targets-$SLURMD_NODENAME exec "$script"
"""
# The daemon runs outside the namespace, and reaches Slurm through these, which also note each request.
_COMMAND = """\
#!/bin/sh
echo "{name} $*" >>{folder}/requests
exec {nsenter} --net={namespace} {program} "$@"
"""
NODES = ("gpu1", "gpu2")


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


class Slurm:
    def __init__(self, folder, namespace, stack):
        self.folder, self._stack, self._slurmds = folder, stack, {}
        self.targets = {node: folder / f"targets-{node}" for node in NODES}
        self._enter = ["nsenter", f"--net={namespace}", "env", f"SLURM_CONF={folder}/slurm.conf"]

    def run(self, name, *arguments, **options):
        return run(*self._enter, program(name), *arguments, **options)

    def serving(self, name, *arguments):
        log = self.folder / f"{name}{arguments[-1] if name == 'slurmd' else ''}.log"
        return running(log, *self._enter, program(name), *arguments)

    def start_node(self, node):
        self._slurmds[node] = self._stack.enter_context(self.serving("slurmd", "-D", "-N", node))

    def kill_node(self, node):
        """Its jobs' processes live on, but no epilog runs."""
        self._slurmds[node].kill()
        self._slurmds[node].wait()

    def forget_jobs(self, node):
        """slurmd runs no prolog for a job that it remembers, which is why a requeued one waits for two minutes."""
        self.kill_node(node)
        for path in self.folder.glob(f"spool-{node}/cred_state*"):
            path.unlink()
        self.start_node(node)
        wait_for(lambda: "slurmd started" in (self.folder / f"slurmd{node}.log").read_text())

    def requests(self, name, job):
        lines = (self.folder / "requests").read_text().splitlines()
        return [line for line in lines if line.startswith(name) and f"--jobs={job} " in line]

    def submit(self, script, *options, cwd):
        """By default it runs on the first node."""
        options = options if any(option.startswith("--nodelist") for option in options) else ("-wgpu1", *options)
        return self.run("sbatch", "--parsable", *options, "--wrap", script, cwd=cwd).strip()

    def state(self, job):
        return self.run("squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job}").strip()

    def node_state(self):
        return " ".join(sorted(set(self.run("sinfo", "--noheader", "--format=%T").split())))


@contextlib.contextmanager
def slurm_cluster(folder):
    need_root("to run slurmd")
    (folder / "slurm.conf").write_text(_CONFIG.format(folder=folder, host=socket.gethostname().partition(".")[0]))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o400)
    for hook in ("prolog", "epilog"):
        script = DEPLOY / "slurm" / f"logwatch-{hook}"
        write_script(folder / hook, _HOOK.format(folder=folder, hook=hook, script=script))
    for number in range(8):
        (folder / f"gpu-{number}").touch()
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu-[0-7]\n")
    (folder / "bin").mkdir()
    with contextlib.ExitStack() as stack:
        holder = stack.enter_context(running(folder / "unshare.log", "unshare", "--net", "sleep", "infinity"))
        namespace = Path(f"/proc/{holder.pid}/ns/net")
        wait_for(lambda: namespace.readlink() != Path("/proc/self/ns/net").readlink())
        slurm = Slurm(folder, namespace, stack)
        for name in ("scontrol", "squeue", "sinfo", "sacct"):
            places = {"folder": folder, "namespace": namespace, "nsenter": program("nsenter"), "program": program(name)}
            write_script(folder / "bin" / name, _COMMAND.format(name=name, **places))
        slurm.run("ip", "link", "set", "lo", "up")
        # Slurm's look-ups need an address other than 127.0.0.1 to be configured.
        slurm.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        stack.enter_context(
            slurm.serving("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        )
        wait_for((folder / "munge.socket").exists)
        stack.enter_context(slurm.serving("slurmctld", "-D"))
        wait_for(lambda: "Running as primary controller" in (folder / "slurmctld.log").read_text())
        for node in NODES:
            slurm.start_node(node)
        wait_for(lambda: slurm.node_state() == "idle")
        try:
            yield slurm
        finally:
            slurm.run("scancel", "--full", "--signal=KILL", "--user=root")
            wait_for(lambda: not slurm.run("squeue", "--noheader"))
