"""Sorts a sweep's runs into those that ended alike, and finds the ones that are worth resubmitting."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from logwatch.model.incident import Incident
from logwatch.model.run import Run
from logwatch.outputs import run_text, text
from logwatch.outputs.grouping import error_text

_COMPARED_CHARACTERS = 1000
_ARRAY_TASK = re.compile(r"([0-9]{1,18})_([0-9]{1,9})")
# Sizes, addresses and indices differ between runs with one error. Letters stay, so `h5py` is not `boto3`.
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)*(?: (?:[KMGT]i?B|bytes)\b)?")


class Ending(NamedTuple):
    """Runs with one outcome and one error."""

    runs: list[Run]

    @property
    def outcome(self) -> str:
        return self.runs[0].outcome

    @property
    def root(self) -> Incident | None:
        return run_text.root_of(self.runs[0])

    @property
    def advice(self) -> str:
        return text.remedy(self.root) if self.root else ""


def endings(runs: Iterable[Run]) -> list[Ending]:
    """Group the runs that did not succeed. Failures come first, the commonest at the top."""
    alike: dict[Hashable, Ending] = {}
    for run in runs:
        if run.outcome != "succeeded":
            root = run_text.root_of(run)
            alike.setdefault((run.outcome, root and _error_key(root)), Ending([])).runs.append(run)
    return sorted(alike.values(), key=lambda each: (each.outcome not in run_text.FAILURES, -len(each.runs)))


def _error_key(root: Incident) -> Hashable:
    if root.category == "scheduler":  # Its lines differ only in the job, the node and the time.
        return root.rule, root.advice
    words = error_text(root)[:_COMPARED_CHARACTERS]
    if not text.is_reported(root):  # There, the number is the exit status, which is all that we know.
        words = _NUMBER.sub("#", words.replace(root.host, "#") if root.host else words)
    return root.rule, root.blame, root.action, root.location, words


def last_attempts(runs: Iterable[Run]) -> list[Run]:
    last: dict[Hashable, Run] = {}
    for run in runs:
        if run.attempt >= last.setdefault((run.owner, run.workload), run).attempt:
            last[run.owner, run.workload] = run
    return list(last.values())


def split_arrays(runs: Sequence[Run]) -> tuple[dict[str, str], list[Run]]:
    """Return each Slurm array's tasks as `sbatch --array` takes them, and the other runs.

    The lists and job ids are made of digits alone, so no file name can put anything else into a command.
    """
    tasks: dict[str, list[int]] = {}
    others = []
    for run in runs:
        if task := _ARRAY_TASK.fullmatch(run.job_id or ""):
            tasks.setdefault(task[1], []).append(int(task[2]))
        else:
            others.append(run)
    return {job: text.rank_ranges(each, len(each)).replace(" ", "") for job, each in tasks.items()}, others
