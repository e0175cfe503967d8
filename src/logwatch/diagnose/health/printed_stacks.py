"""Keeps the stacks that ranks print with faulthandler, and compares them when their run hangs."""

from msgspec.structs import replace

from logwatch.diagnose.entities.finding import PrintedStack
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.store import Store
from logwatch.model.batch import Line
from logwatch.model.inspection import JobProcess, StackFrame, ThreadStack
from logwatch.model.process import Process
from logwatch.parse.prefixes import Prefix
from logwatch.parse.progress import read_progress
from logwatch.support.lazy import lazy

_FRAME = lazy(r' *File "([^"]{1,500})", line (\d{1,9}) in (\S{1,200})$')
"""A traceback has a comma after the line's number, and faulthandler has none."""
_ENDS_OF_OTHER_STACKS = ("_bootstrap", "_run_module_as_main")
_MOST_RANKS = 64
_MOST_FRAMES = 32
_NEAR_LINES = 100
"""For each rank, this many lines may lie between its stack and the timeout that it explains."""


def add_frame(store: Store, run: RunState, log: LogContext, line: Line, prefix: Prefix, body: str) -> None:
    """The main thread's stack is the one that ends in a module. Without a rank to its name, a stack is of no use."""
    origin, stacks = log.origin, run.facts.printed_stacks
    rank = next((each for each in (prefix.rank, origin.rank, prefix.task) if each is not None), None)
    local_rank = origin.local_rank if prefix.local_rank is None else prefix.local_rank
    if (rank is None and local_rank is None) or not (match := _FRAME.match(body)):
        return
    if local_rank is not None and prefix.rank is None and origin.rank is None:
        rank = None  # Slurm's task is then a launcher, and not a rank.
    name = f"{origin.source}\n{prefix.key}"
    if name not in stacks and len(stacks) >= _MOST_RANKS:
        return
    stack = stacks.setdefault(name, PrintedStack(origin.source, rank, local_rank))
    if line.index == stack.index and stack.generation == log.generation:
        return  # It was read before its end had come.
    frame, stack.index, stack.generation = StackFrame(match[1], int(match[2]), match[3]), line.index, log.generation
    frames = stack.unfinished = [*stack.unfinished[: _MOST_FRAMES - 1], frame]
    if frame.function == "<module>" and not frames[0].path.startswith("<frozen importlib"):
        stack.frames, stack.printed_at = frames, store.wall
        explain_by_printed_stacks(store, run)
    if frame.function in ("<module>", *_ENDS_OF_OTHER_STACKS):
        stack.unfinished = []
    store.runs.touch(run.id.key)


def forget_stale_stacks(run: RunState, log: LogContext, line: Line) -> None:
    """A timeout has come. Stacks from well before it, or from before a step, are not of this hang."""
    stacks = run.facts.printed_stacks
    lines_back = next((back for back, text in enumerate(reversed(log.recent), 1) if _shows_step(text)), None)
    oldest = line.index - (lines_back or _NEAR_LINES * len(stacks))
    run.facts.printed_stacks = {
        name: each for name, each in stacks.items() if each.source != log.origin.source or each.index > oldest
    }


def _shows_step(text: str) -> bool:
    return '", line ' not in text and (reading := read_progress(text)) is not None and reading.loss is not None


def explain_by_printed_stacks(store: Store, run: RunState) -> None:
    """One sample with no source shows less than ours do, so it takes two witnesses in a collective to name a rank."""
    incident, stepped_at = run.incident, run.activity.pace.updated if run.activity else None
    if incident is None or incident.root.rule.category not in ("stall", "collective_timeout"):
        return
    stacks = [
        each
        for each in run.facts.printed_stacks.values()
        if each.frames and (each.printed_at is None or each.printed_at >= (stepped_at or 0.0))
    ]
    old = incident.finding
    is_ours = old is not None and old.fields.get("evidence") == "printed_stacks"
    if len(stacks) < 3 or (old and not is_ours and (old.names_process or old.lines)):
        return
    from logwatch.diagnose.health.hangs import explain_stacks, group_ranks
    from logwatch.stacks.ranks import Trainer

    trainers = [
        Trainer(JobProcess(number, samples=((ThreadStack(tuple(each.frames)),),) * 2), [], each.rank, each.local_rank)
        for number, each in enumerate(stacks)
    ]
    groups = group_ranks(trainers)
    finding = explain_stacks(groups, ())
    waits_for_all = len(groups) == 2 and groups[0].wait and groups[0].wait.operation not in ("", "send", "recv")
    if finding and finding.names_process and waits_for_all:
        fields = {name: value for name, value in finding.fields.items() if name != "pid"}
        process = Process(finding.process.rank, finding.process.local_rank)
        at = run.clock(store.now) if store.now else 0.0
        incident.finding = replace(finding, process=process, fields=fields | {"evidence": "printed_stacks"}, at=at)
    elif is_ours:
        incident.finding = None
    store.touch(incident)
