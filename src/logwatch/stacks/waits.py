"""Says what one rank is doing, from its frames, its source, and where the kernel has put it to sleep."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from logwatch.model.inspection import JobProcess, StackFrame, ThreadStack
from logwatch.parse.frames import is_installed
from logwatch.stacks.ranks import Trainer
from logwatch.support.lazy import lazy

WaitKind = Literal[
    "collective", "device", "data_loader", "lock", "sleep", "child_process", "file_system", "network", "loop",
    "stopped", "unknown",
]  # fmt: skip
FOR_OTHERS: tuple[WaitKind, ...] = ("collective", "device")
"""NCCL's collectives return at once, so a rank that waits for its GPU may well be waiting for its peers."""

_COMMUNICATION = lazy(
    r"torch/distributed/(?:distributed_c10d|c10d_logger|rendezvous|_functional_collectives|utils|algorithms/|nn/|fsdp/"
    r"|pipelining/|rpc/|elastic/utils/|optim/)|torch/nn/parallel/distributed|deepspeed/comm/|horovod/|mpi4py/"
)
_BACKWARD = lazy(r"torch/autograd/(?:graph|__init__)\.py")
_STANDARD = lazy(r"/python\d\.\d+t?/(?!site-packages|dist-packages)|^<frozen ")
_LOADER = lazy(r"torch/utils/data/|torchdata/")
_LONG_WORK = lazy(
    r"torch/_inductor/(?:compile_fx|async_compile|codecache)|torch/_dynamo/convert_frame|triton/(?:compiler/|runtime/auto)"
    r"|torch/utils/cpp_extension|jax/_src/compiler|torch/serialization|torch/distributed/checkpoint/|safetensors/"
)
_EVALUATION = lazy(r"eval(?!_frame)|valid|predict|generate|^_?test_(?:step|loop|epoch)")
_BY_LIBRARY: tuple[tuple[WaitKind, tuple[str, ...]], ...] = (
    ("lock", ("filelock/", "file_baton.py")),
    ("child_process", ("/subprocess.py", "multiprocessing/popen_", "multiprocessing/pool.py")),
    ("network", ("/socket.py", "/ssl.py", "/http/client.py")),
    ("lock", ("/threading.py", "/queue.py", "multiprocessing/queues.py", "multiprocessing/synchronize.py")),
)
_BY_KERNEL: tuple[tuple[WaitKind, tuple[str, ...]], ...] = (
    ("sleep", ("nanosleep", "pause", "sigsuspend")),
    ("lock", ("locks_lock", "flock", "setlk")),
    ("file_system", ("pipe_", "fifo", "wait_for_partner", "nfs", "rpc_wait", "fuse", "request_wait_answer", "folio")),
    ("child_process", ("do_wait",)),
)
_SOCKET_WAITS = ("sk_wait", "wait_woken", "unix_stream", "inet_csk", "skb_wait")
_WAITS_FOR_PEERS = lazy(r"\.wait\(|store\.get\(|\bcomm\.\w+\(|\bdist\.\w+\(")
_WAITS_FOR_DEVICE = lazy(r"\.(?:item|cpu|tolist|numpy|synchronize)\(")
_TAKES_LOCK = lazy(r"(?i)\.acquire\(|^\s*with\s[^:]*(?:lock|mutex|sem)")
_POLLS = lazy(r"exists\(|is_?file\(|is_?dir\(|is_completed\(|\.check\(|\.query\(")
_KEYWORD_ARGUMENT = lazy(r"\s*\w+\s*=(?!=)")
_ARGUMENTS_BEFORE_GROUP = {
    **dict.fromkeys(("barrier", "monitored_barrier", "destroy_process_group"), 0),
    **dict.fromkeys(("all_reduce", "all_gather", "all_gather_object", "all_gather_into_tensor", "all_to_all"), 2),
    **dict.fromkeys(("all_gather_single", "reduce_scatter", "reduce_scatter_tensor", "reduce_scatter_single"), 2),
    "all_to_all_single": 4,
}
"""The collectives that no member can finish alone, and how many arguments each may have without one being a group."""
_STARTS_OF_WORKERS = ("_worker_loop", "_bootstrap")


class Wait(Struct, frozen=True):
    kind: WaitKind
    frames: tuple[StackFrame, ...] = ()
    """The main thread's frames in the user's code, the innermost first."""
    operation: str = ""
    """The collective, where a frame shows it."""
    needs_all_ranks: bool = False
    """It is a collective of the whole job that no rank can finish without all the others."""
    polls: bool = False
    """It seems to poll for something that another rank is to do."""
    behind: StackFrame | None = None
    """Where the worker or thread is for which it waits."""

    @property
    def frame(self) -> StackFrame | None:
        return self.behind or (self.frames[0] if self.frames else None)

    @property
    def place(self) -> tuple[object, ...]:
        """Ranks whose stacks are equal have the same."""
        return self.kind, self.operation, tuple(map(location_of, self.frames))


def location_of(frame: StackFrame) -> str:
    return f"{frame.path}:{frame.line} in {frame.function}"


def user_frames(frames: Sequence[StackFrame]) -> tuple[StackFrame, ...]:
    """A forked worker still has its parent's frames, below the one that started it."""
    own = takewhile(lambda frame: frame.function not in _STARTS_OF_WORKERS or not is_installed(frame.path), frames)
    return tuple(frame for frame in own if not is_installed(frame.path) and not _COMMUNICATION.search(frame.path))


def waits_in_samples(trainer: Trainer) -> list[Wait]:
    """What its main thread was doing at each sample."""
    return [wait_of(threads[0], trainer.process.uses_gpu) for threads in trainer.process.samples]


def steady_wait(trainer: Trainer, usual_places: frozenset[str] = frozenset()) -> Wait | None:
    """What it did throughout, or None if it moves on or could not be read.

    Threads at `usual_places` are also found in ranks that are only waiting, so they are not what this one waits for.
    """
    process, waits = trainer.process, waits_in_samples(trainer)
    if process.stopped:
        return Wait("stopped", waits[-1].frames if waits else ())
    if len(waits) < 2:
        return None
    wait = waits[-1]
    if any(each.place != wait.place for each in waits):
        if any(each.kind in FOR_OTHERS for each in waits):
            return None
        is_loading = all(each.kind == "data_loader" for each in waits)
        kind: WaitKind = "data_loader" if is_loading else "loop" if process.busy else waits[0].kind
        wait = replace(wait, kind=kind, polls=any(each.polls for each in waits))
    if wait.kind in ("data_loader", "child_process"):
        return _through_workers(trainer, wait)
    return _through_threads(process, wait, usual_places)


def thread_places(process: JobProcess) -> frozenset[str]:
    """Where its other threads are in the user's code."""
    stacks = (user_frames(thread.frames) for threads in process.samples for thread in threads[1:])
    return frozenset(location_of(frames[0]) for frames in stacks if frames)


def does_long_work(trainer: Trainer) -> bool:
    """Whether it is seen to be getting on with compiling, saving or evaluating."""
    stacks = [threads[0].frames for threads in trainer.process.samples]
    if not stacks or not any(each.busy for each in (trainer.process, *trainer.workers)):
        return False
    if any(_LONG_WORK.search(frame.path) for frame in stacks[-1]):
        return True
    evaluates = all(any(_EVALUATION.search(frame.function) for frame in frames) for frames in stacks)
    return evaluates and any("torch/nn/modules/" in frame.path for frames in stacks for frame in frames)


def wait_of(thread: ThreadStack, uses_gpu: bool) -> Wait:
    frames, own = thread.frames, user_frames(thread.frames)
    inner = list(takewhile(lambda frame: frame not in own[:1], frames))
    libraries = [frame for frame in inner if not _STANDARD.search(frame.path)]
    if libraries and _COMMUNICATION.search(libraries[0].path):
        return _in_collective(frames, own)
    if libraries and _BACKWARD.search(libraries[0].path):
        return Wait("collective", own, "backward")  # DDP and FSDP wait for their gradients there.
    if any(_LOADER.search(frame.path) for frame in frames):
        return Wait("data_loader", own)
    line = frames[0].statement.partition("\n")[0] if frames else ""
    kind = _by_names(_BY_LIBRARY, [frame.path for frame in inner[:4]]) or _in_native_call(thread, line, uses_gpu)
    polls = bool(own) and bool(_POLLS.search(own[0].preceding + own[0].statement.partition("\n")[0]))
    return Wait(kind, own, polls=polls)


def _by_names(table: Sequence[tuple[WaitKind, tuple[str, ...]]], texts: Sequence[str]) -> WaitKind | None:
    return next((kind for kind, names in table if any(name in text for name in names for text in texts)), None)


def _in_native_call(thread: ThreadStack, line: str, uses_gpu: bool) -> WaitKind:
    if not thread.holds_gil and _WAITS_FOR_PEERS.search(line):
        return "collective"
    if uses_gpu and (_WAITS_FOR_DEVICE.search(line) or (thread.frames and "torch/cuda/" in thread.frames[0].path)):
        return "device"
    if kind := _by_names(_BY_KERNEL, [thread.kernel_function]):
        return kind
    if _TAKES_LOCK.search(line) and thread.state != "R":
        return "lock"
    if "sleep(" in line:
        return "sleep"
    if uses_gpu:
        # CUDA spins while it waits, and any use of a tensor's value may do so. Python's own code holds the GIL.
        return "loop" if thread.holds_gil and line.lstrip().startswith(("while", "for", "pass")) else "device"
    if thread.state == "R" or thread.holds_gil:
        return "loop"
    if any(name in thread.kernel_function for name in _SOCKET_WAITS) or ".recv(" in line:
        return "network"
    return "file_system" if thread.state == "D" else "unknown"


def _in_collective(frames: Sequence[StackFrame], own: tuple[StackFrame, ...]) -> Wait:
    start = next(index for index, frame in enumerate(frames) if _COMMUNICATION.search(frame.path))
    inside = list(takewhile(lambda frame: _COMMUNICATION.search(frame.path), frames[start:]))
    operation = next((frame.function for frame in reversed(inside) if frame.function != "wrapper"), "")
    caller = next(iter(frames[start + len(inside) :]), None)
    most = _ARGUMENTS_BEFORE_GROUP.get(operation)
    is_whole = caller is not None and most is not None and _names_no_group(caller.statement, operation, most)
    return Wait("collective", own, operation, needs_all_ranks=is_whole)


def _names_no_group(statement: str, operation: str, most_positional: int) -> bool:
    """Whether the source shows the whole call, with no process group among its arguments."""
    _, found, rest = statement.partition(f"{operation}(")
    arguments, depth = [""], 0
    for character in rest if found else "":
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            given = [each.strip() for each in arguments if each.strip()]
            positional = sum(not _KEYWORD_ARGUMENT.match(each) for each in given)
            return positional <= most_positional and not any(each.startswith(("group", "*")) for each in given)
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return False


def _stuck_frame(samples: Sequence[Sequence[StackFrame]]) -> StackFrame | None:
    """The innermost of the user's frames, if it is in the same function each time."""
    stacks = [user_frames(frames) for frames in samples]
    if len(stacks) < 2 or not all(stacks) or len({(each[0].path, each[0].function) for each in stacks}) > 1:
        return None
    return stacks[-1][0]


def _through_workers(trainer: Trainer, wait: Wait) -> Wait:
    """An idle worker has no frame in the user's code. If the others all stand at one line, that is the one."""
    frames = (_stuck_frame([threads[0].frames for threads in worker.samples]) for worker in trainer.workers)
    stuck = {location_of(frame): frame for frame in frames if frame}
    if wait.kind == "child_process":
        # A script may only start the real trainer, which then may be waiting for its peers.
        inner = (steady_wait(Trainer(worker, [])) for worker in trainer.workers if worker.samples)
        if waiting := next((each for each in inner if each and each.kind in FOR_OTHERS), None):
            return waiting
    return replace(wait, behind=stuck.popitem()[1]) if len(stuck) == 1 else wait


def _through_threads(process: JobProcess, wait: Wait, usual_places: frozenset[str]) -> Wait:
    """Follow a wait for another thread's result, for the GIL, or for the thread in which a GPU's backward pass runs."""
    main = process.samples[-1][0]
    inner = [frame.function for frame in main.frames[:4] if _STANDARD.search(frame.path)]
    awaits_thread = wait.kind == "lock" and bool({"join", "result", "get", "_shutdown"}.intersection(inner))
    found = []
    for thread in process.samples[-1][1:]:
        seen = [each for threads in process.samples for each in threads[1:] if each.name == thread.name]
        frame = _stuck_frame([each.frames for each in seen])
        if frame is None or location_of(frame) in usual_places:
            continue
        own = wait_of(thread, process.uses_gpu)
        if wait.kind == "unknown" and all(each.holds_gil for each in seen):
            return replace(wait, kind="loop", behind=frame)
        is_autograd = wait.operation == "backward" and (not thread.name or thread.name.startswith("Dummy"))
        if is_autograd and own.kind not in (*FOR_OTHERS, "unknown"):
            return replace(wait, kind=own.kind, operation="", behind=frame)
        if awaits_thread:
            found.append((own, frame))
    if len(found) != 1:
        return wait
    own, frame = found[0]
    return replace(own, frames=wait.frames, behind=frame, kind="lock" if own.kind == "unknown" else own.kind)
