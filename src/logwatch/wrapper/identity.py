"""Says whose job a command is, and where it runs, from its environment."""

import os
import uuid
from collections.abc import Mapping, Sequence

from logwatch.model.batch import Origin
from logwatch.model.observation import JobDetails
from logwatch.sources.layouts import printable, user_name

_REMOTE_LAUNCHERS = ("srun", "mpirun", "mpiexec", "horovodrun", "deepspeed", "ssh", "pdsh", "ray", "kubectl")
_VISIBLE_GPUS = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


def describe_job(
    command: Sequence[str], environment: Mapping[str, str], host: str, attempt: int, started_at: float
) -> tuple[Origin, JobDetails]:
    name, job_id = name_of(command), _slurm_job(environment)
    is_local = _is_local(command, environment)
    origin = Origin(
        source="output",
        workload=f"slurm/{job_id}" if job_id else f"exec/{name}",
        job_id=job_id,
        owner=user_name(os.getuid()),
        host=host if is_local else None,
    )
    gpus = _gpus(environment) if is_local else None
    return origin, JobDetails(uuid.uuid4().hex, name, attempt=attempt, gpus=gpus, started_at=started_at)


def name_of(command: Sequence[str]) -> str:
    """The script, or else the program. Other arguments are left out, since they may hold secrets."""
    scripts = (word for word in command if word.endswith((".py", ".sh")) and not any(each in word for each in " =\n"))
    return printable(os.path.basename(next(scripts, command[0])))[:200]


def _slurm_job(environment: Mapping[str, str]) -> str | None:
    array, task = environment.get("SLURM_ARRAY_JOB_ID"), environment.get("SLURM_ARRAY_TASK_ID")
    job_id = f"{array}_{task}" if array and task else environment.get("SLURM_JOB_ID")
    return printable(job_id) if job_id else None


def _is_local(command: Sequence[str], environment: Mapping[str, str]) -> bool:
    """Whether all that it prints comes from this host. A batch script with several nodes may use any of them."""
    in_batch_script = "SLURM_STEP_ID" not in environment and environment.get("SLURM_JOB_NUM_NODES", "1") != "1"
    return not in_batch_script and os.path.basename(command[0]) not in _REMOTE_LAUNCHERS


def _gpus(environment: Mapping[str, str]) -> int | None:
    """Several tasks on a node may all see the same GPUs, so then the number says nothing about this one."""
    if "SLURM_STEP_ID" in environment and environment.get("SLURM_NTASKS") != environment.get("SLURM_NNODES"):
        return None
    listed = next((environment[name] for name in _VISIBLE_GPUS if name in environment), None)
    return None if listed is None else sum(bool(each) and each != "-1" for each in listed.split(","))
