"""Samples the Python stacks of a job's processes with py-spy, which is told never to pause them."""

import os
import shutil
import stat
import sys
import sysconfig
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from logwatch.model.inspection import JobProcess, StackFrame, ThreadStack
from logwatch.sources.host import processes
from logwatch.sources.host.programs import output_of, within

RANK_VARIABLES = (
    *("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "NODE_RANK"),
    *("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMI_SIZE", "SLURM_PROCID", "SLURM_NTASKS"),
)
NOT_ALLOWED = (
    "Reading the job's stacks is not allowed. To allow it, run `sysctl kernel.yama.ptrace_scope=0`, or give logwatch "
    "CAP_SYS_PTRACE (in a container, SYS_PTRACE), or run `sudo logwatch stacks PID`."
)
_NOT_INSTALLED = "py-spy is not installed beside logwatch, so the job's stacks could not be read: `pip install py-spy`."
_GPU_DEVICES = ("/dev/nvidia", "/dev/kfd")
_AT_ONCE = 4
_PAUSE_SECONDS = 0.5
_BUSY_TICKS = 5
_MOST_PROCESSES = 512
_MOST_THREADS = 64
_MOST_FRAMES = 200
_MOST_SOURCE_BYTES = 2 << 20
_SOURCE_FRAMES = 5
_SOURCE_SECONDS = 1.5


class _SpiedFrame(msgspec.Struct):
    name: str
    filename: str
    line: int


class _SpiedThread(msgspec.Struct):
    frames: list[_SpiedFrame]
    thread_name: str | None = None
    os_thread_id: int | None = None
    owns_gil: bool = False


def describe_processes(pids: Collection[int]) -> list[JobProcess]:
    """All that is known without attaching. A parent comes before its children, so a limit cuts off workers first."""
    statuses = {pid: status for pid in pids if (status := processes.status_of(pid))}
    found = []
    for pid in sorted(statuses, key=lambda pid: (statuses[pid].started, pid))[:_MOST_PROCESSES]:
        environment = processes.environment_of(pid)
        numbers = {name: environment.get(name, "") for name in RANK_VARIABLES}
        found.append(
            JobProcess(
                pid,
                statuses[pid].parent,
                {name: int(text) for name, text in numbers.items() if text.isdecimal() and len(text) < 8},
                age=time.clock_gettime(time.CLOCK_BOOTTIME) - statuses[pid].started / os.sysconf("SC_CLK_TCK"),
                is_python=processes.is_python(pid),
                uses_gpu=any(path.startswith(_GPU_DEVICES) for path in processes.open_files(pid).values()),
                stopped=processes.is_stopped(pid, statuses[pid]),
            )
        )
    return found


class Sampler:
    def __init__(self, deadline: float) -> None:
        folders = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable), os.path.dirname(sys.argv[0])]
        self._program = shutil.which("py-spy", path=os.pathsep.join(filter(os.path.isabs, folders)))
        self._program = self._program or shutil.which("py-spy")
        self._deadline = deadline
        self._sources: dict[tuple[int, str], list[str]] = {}
        self.problem: str | None = None

    def sample(self, found: list[JobProcess], rounds: int) -> list[JobProcess]:
        """Return those that are still there, with their stacks."""
        if self._program is None:
            self.problem = _NOT_INSTALLED
            return found
        samples: dict[int, list[tuple[ThreadStack, ...]]] = {each.pid: [] for each in found if each.is_python}
        work_before = {each.pid: _work_done(each.pid) for each in found}
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for number in range(rounds):
                if not samples or time.monotonic() > self._deadline or (number and not any(samples.values())):
                    break
                time.sleep(_PAUSE_SECONDS if number else 0)
                for pid, threads in zip(samples, pool.map(partial(self._dump, self._program), samples), strict=True):
                    samples[pid] += [threads] if threads else []
        busy = {pid: _has_worked(before, _work_done(pid)) for pid, before in work_before.items()}
        within(_SOURCE_SECONDS, partial(self._read_sources, samples))
        return [
            replace(each, busy=busy[each.pid], samples=self._with_sources(each.pid, samples.get(each.pid, [])))
            for each in found
        ]

    def _dump(self, program: str, pid: int) -> tuple[ThreadStack, ...]:
        """Memory that changes while it is read makes py-spy fail, so it gets a few tries."""
        command = [os.path.abspath(program), "dump", "--nonblocking", "--json", "--pid", str(pid)]
        for _ in range(3):
            if time.monotonic() > self._deadline:
                break
            try:
                output = output_of(command, self._deadline)
            except OSError as error:
                self.problem = f"py-spy could not be started: {error.strerror}."
                break
            with suppress(msgspec.DecodeError, UnicodeError):
                return _threads(pid, msgspec.json.decode(output, type=list[_SpiedThread]))
            if b"permission denied" in output.lower() or b"not permitted" in output:
                self.problem = NOT_ALLOWED
                break
        return ()

    def _read_sources(self, samples: dict[int, list[tuple[ThreadStack, ...]]]) -> None:
        """A call into C has no frame, so only its source line tells `work.wait()` from `lock.acquire()`."""
        for pid, taken in samples.items():
            frames = (
                frame for threads in taken for each in threads if each.is_main for frame in each.frames[:_SOURCE_FRAMES]
            )
            for path in {frame.path for frame in frames if frame.path.endswith(".py")}:
                self._sources[pid, path] = _source_lines(pid, path)

    def _with_sources(self, pid: int, taken: list[tuple[ThreadStack, ...]]) -> tuple[tuple[ThreadStack, ...], ...]:
        def with_source(frame: StackFrame) -> StackFrame:
            lines, index = self._sources.get((pid, frame.path)), frame.line - 1
            if not lines or not 0 <= index < len(lines):
                return frame
            statement, preceding = "\n".join(lines[index : index + 8]), "\n".join(lines[max(0, index - 3) : index])
            return replace(frame, statement=statement[:1000], preceding=preceding[-500:])

        return tuple(
            tuple(replace(each, frames=tuple(map(with_source, each.frames))) for each in threads) for threads in taken
        )


def _threads(pid: int, spied: list[_SpiedThread]) -> tuple[ThreadStack, ...]:
    """py-spy lists the newest thread first. Before Python 3.11 it cannot give the kernel's id without a pause."""
    main = next((each for each in spied if each.os_thread_id == pid), None)
    main = main or next((each for each in spied if each.thread_name == "MainThread"), spied[-1] if spied else None)
    threads = []
    for thread in sorted(spied, key=lambda each: each is not main)[:_MOST_THREADS]:
        task = f"task/{pid if thread is main else thread.os_thread_id}"
        status = processes.status_of(pid, f"{task}/stat")
        frames = (
            StackFrame(each.filename[-500:], each.line, each.name.rpartition(".")[2][:200])
            for each in thread.frames[:_MOST_FRAMES]
        )
        name, state = (thread.thread_name or "")[:100], status.state if status else ""
        kernel_function = processes.read_proc(pid, f"{task}/wchan")
        threads.append(ThreadStack(tuple(frames), name, thread is main, thread.owns_gil, state, kernel_function))
    return tuple(threads)


def _work_done(pid: int) -> tuple[int, int]:
    """Its CPU time in ticks, and the bytes that it has written."""
    status, written = processes.status_of(pid), processes.read_proc(pid, "io").partition("wchar:")[2].split(maxsplit=1)
    return status.cpu_ticks if status else 0, int(written[0]) if written else 0


def _has_worked(before: tuple[int, int], after: tuple[int, int]) -> bool:
    return after[0] - before[0] >= _BUSY_TICKS or after[1] - before[1] >= 1 << 16


def _source_lines(pid: int, path: str) -> list[str]:
    """The job names the file, so it is opened only if it is a plain one that the job's user could read."""
    with suppress(OSError, ValueError):
        handle = os.open(f"/proc/{pid}/root{path}" if path.startswith("/") else f"/proc/{pid}/cwd/{path}", os.O_PATH)
        try:
            status = os.fstat(handle)
            may_read = status.st_mode & stat.S_IROTH or processes.uid_of(pid) in (0, status.st_uid, os.getuid())
            if stat.S_ISREG(status.st_mode) and may_read and 0 < status.st_size <= _MOST_SOURCE_BYTES:
                with open(f"/proc/self/fd/{handle}", encoding="utf-8", errors="replace") as file:
                    return file.read(_MOST_SOURCE_BYTES).split("\n")
        finally:
            os.close(handle)
    return []
