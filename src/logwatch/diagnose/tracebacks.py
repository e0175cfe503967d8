"""Follows each process's Python traceback through output in which they interleave."""

from msgspec import Struct

from logwatch.diagnose import firmness
from logwatch.diagnose.frames import Frame, decorated_frame, plain_frame
from logwatch.diagnose.selection import FRAME, HEADER
from logwatch.model.batch import Line
from logwatch.parse.prefixes import tagged_rank
from logwatch.support.lazy import lazy

_MOST_TRACES = 8192
_MOST_WITH_TEXT = 32
_KEPT_LINES = 24
_KEPT_CHARACTERS = 300
_MESSAGE_LINES = 8
_FORGOTTEN_AFTER = 200

_ENTRY_POINTS = ("<module>", "_run_module_as_main")
_CLEAN_UP_FUNCTIONS = ("__del__", "_run_finalizers", "_exitfunc", "_exit_function")
_LINKS = (
    "During handling of the above exception",
    "The above exception was the direct cause",
    "-- Process ",
    "========= Remote Traceback",
)
_WRAPPERS = ("RayTaskError", " ray::", "Exception: An exception occurred in a subprocess", "RemoteTraceback")
_SPAWNED = lazy(r"-- Process (\d{1,6}) terminated with the following error")
_ARROW = lazy(r"-*-> *(\d{1,9}) ")
_QUOTED_SOURCE = lazy(r"(?:-*->| ) *\d+ |[│╭╰]")
_EXCEPTION = lazy(
    r"((?:[A-Za-z_]\w{0,60}\.){0,12}(?:(?:[A-Z_]\w{0,80})?(?:Error|Exception|Interrupt|Exit)(?:\([\w.]{1,80}\))?"
    r"|_?(?:[A-Z]{1,6}[a-z]{2,30}){2,8}|(?<=\.)(?:[A-Z][a-z]\w{0,30}|error|timeout|gaierror)))(?<!Warning)(?::|$)"
)
_GLUED_EXCEPTION = lazy(r"\b([A-Z]\w{0,80}(?:Error|Exception)): ")


class Trace(Struct, omit_defaults=True, gc=False):
    """One traceback, or the latest of a chain."""

    start: int
    """The index of the chain's first line, which identifies it."""
    firmness: int = firmness.PRINTED
    headed: bool = True
    """False where the log begins, or was cut, below the header."""
    lead: str = ""
    """The logger's message that it stands under."""
    from_top: bool = False
    """Its first frame is at a module's top level."""
    in_worker: bool = False
    """It ends a thread or a child process, which need not end the job."""
    frames: int = 0
    location: str | None = None
    exception: str | None = None
    """Its type, once the frames have ended."""
    said: int = 0
    """Lines since then."""
    linked: bool = False
    """The next traceback continues this one."""
    decorated: bool = False
    innermost_first: bool = False
    after_frame: bool = False
    rank: int | None = None
    number: int | None = None
    lines: list[str] | None = None

    def firmness_of(self, error: str, generic: bool) -> int:
        """Of an error at its end."""
        if self.firmness != firmness.LOGGED or not self.lead:
            return self.firmness
        if self.from_top and not self.importing and not firmness.carries_on(self.lead):
            return firmness.PRINTED
        light = (generic or self.importing) and firmness.shrugs_off(self.lead, error, self.importing)
        return firmness.SHRUGGED if light else firmness.LOGGED

    @property
    def importing(self) -> bool:
        return self.exception in ("ImportError", "ModuleNotFoundError")


class Tracebacks(Struct, omit_defaults=True):
    """Those of one file, by speaker."""

    traces: dict[str, Trace] = {}
    last_index: int = 0

    def read(self, line: Line, speaker: str, body: str, recent: list[str]) -> tuple[Trace | None, bool]:
        """Return the trace that the line belongs to, and whether it is a mere part of its stack.

        The line that names the exception is the one for which `trace.exception` is set and `trace.said` is 0.
        """
        # Where ranks interleave, the source lines of them all may come between two frames.
        if line.index - self.last_index > _FORGOTTEN_AFTER + 4 * len(self.traces):
            self.traces.clear()
        trace = self.traces.get(speaker)
        if HEADER in line.signals:
            trace = self._begin(line, speaker, body, recent[-1] if recent else "", trace)
        elif FRAME in line.signals and (frame := plain_frame(body[:800])):
            if trace is None or trace.exception is not None:
                trace = self._resume(line, speaker, trace)
            _add_frame(trace, frame)
        elif trace is None or trace.exception is not None:
            return self._read_outside(line, speaker, body, trace), False
        elif not _read_inside(trace, line, body):
            if trace.exception is not None:
                self.last_index = line.index
                _keep(trace, line.text)
            return trace, False
        self.last_index = line.index
        _keep(trace, line.text)
        return trace, True

    def unfinished(self) -> Trace | None:
        """A traceback that has not come to its exception."""
        for trace in self.traces.values():
            if trace.exception is None and trace.headed and not trace.innermost_first:
                return trace
        return None

    def _add(self, speaker: str, trace: Trace) -> Trace:
        traces = self.traces
        traces.pop(speaker, None)
        if len(traces) >= _MOST_TRACES:
            del traces[next(iter(traces))]
        if trace.lines is None and len(traces) < _MOST_WITH_TEXT:
            trace.lines = []
        traces[speaker] = trace
        return trace

    def _begin(self, line: Line, speaker: str, body: str, previous: str, earlier: Trace | None) -> Trace:
        before, found, _ = line.text.partition("Traceback (most")
        if not found:
            return self._add(speaker, Trace(line.index, innermost_first=True))
        if earlier and (earlier.linked or before.endswith("Original ")):
            return _continue(earlier)
        trace = Trace(line.index, number=line.number, decorated=before.endswith(("   ", "─ ")))
        if before.endswith("]: ") and speaker.endswith("]:") and "[rank" in speaker and body.startswith("Traceback"):
            # Only PyTorch's excepthook prefixes a traceback so; `torchrun --tee` leaves no space.
            trace.firmness = firmness.FATAL
            return self._add(speaker, trace)
        trace.rank = tagged_rank(before) if before and "[rank" not in speaker else None
        lead = previous[:400]
        introduced = firmness.introduced_by(lead, before[-400:])
        if introduced is not None:
            trace.firmness, trace.lead = introduced, lead
        elif trace.decorated:
            trace.firmness = firmness.UNCAUGHT
        return self._add(speaker, trace)

    def _resume(self, line: Line, speaker: str, earlier: Trace | None) -> Trace:
        """Frames with no header: those inside a wrapper's message, or of another process with the same prefix."""
        if earlier is None:
            return self._add(speaker, Trace(line.index, headed=False))
        if earlier.linked:
            return _continue(earlier)
        return self._add(speaker, Trace(line.index, earlier.firmness, headed=False, lead=earlier.lead))

    def _read_outside(self, line: Line, speaker: str, body: str, trace: Trace | None) -> Trace | None:
        if body.startswith(_LINKS):
            trace = trace or self._add(speaker, Trace(line.index, exception=""))
            trace.linked, trace.said, self.last_index = True, 1, line.index
            if spawned := _SPAWNED.match(body):
                trace.rank = int(spawned[1])
            _keep(trace, line.text)
            return trace
        if line.rule and line.rule.role == "generic" and (exception := _EXCEPTION.match(body)):
            # With no frames before it, it still has a message that may run on.
            self.last_index = line.index
            if trace and trace.linked:
                _end(trace, exception[1], body)
                return trace
            level = trace.firmness if trace and trace.said <= _MESSAGE_LINES else firmness.LOGGED
            trace = self._add(speaker, Trace(line.index, level, headed=False, lead=trace.lead if trace else ""))
            trace.lines = None
            _end(trace, exception[1], body)
            return trace
        if trace is None:
            return None
        trace.said += 1
        if trace.said <= _MESSAGE_LINES or trace.linked:
            return trace
        del self.traces[speaker]
        return None


def _continue(trace: Trace) -> Trace:
    trace.exception, trace.said, trace.linked = None, 0, False
    # The first traceback of a chain starts where it was caught; the last one shows whether anything caught that.
    trace.frames = 0
    return trace


def _add_frame(trace: Trace, frame: Frame) -> None:
    if trace.frames == 0 and trace.headed:
        if frame.function in _CLEAN_UP_FUNCTIONS and not trace.innermost_first:
            trace.firmness = firmness.IGNORED
        elif frame.function in ("_bootstrap", "_bootstrap_inner"):
            trace.in_worker = True
        elif frame.function in _ENTRY_POINTS:
            trace.from_top = True
            if trace.firmness == firmness.PRINTED:
                trace.firmness = firmness.UNCAUGHT
    trace.frames += 1
    trace.after_frame = True
    if not frame.installed and not (trace.innermost_first and trace.location):
        trace.location = frame.location


def _read_inside(trace: Trace, line: Line, body: str) -> bool:
    """Read a line between header and exception. True if it is part of the stack."""
    after_frame, trace.after_frame = trace.after_frame, False
    if trace.decorated:
        if frame := decorated_frame(body):
            _add_frame(trace, frame)
            trace.said = int(not frame.installed and ":" not in frame.location)
            return True
        if trace.said and trace.location and (arrow := _ARROW.match(body)):
            trace.location, trace.said = trace.location.replace(" in ", f":{arrow[1]} in ", 1), 0
        if _QUOTED_SOURCE.match(body):
            return True
    if not body or body[0] in " \t":
        return line.rule is None or (after_frame and body.startswith("    ") and line.rule.certainty != "sure")
    # It may come behind a progress bar, or a prefix that we do not know.
    exception = _EXCEPTION.match(body) or (line.rule and _GLUED_EXCEPTION.search(body, 0, 400))
    if exception and not trace.innermost_first:
        _end(trace, exception[1], body)
    return False


def _end(trace: Trace, exception: str, body: str) -> None:
    trace.exception, trace.said = exception, 0
    trace.linked = any(wrapper in body for wrapper in _WRAPPERS)


def _keep(trace: Trace, text: str) -> None:
    lines = trace.lines
    if lines is None or text.rstrip()[-1:] in ("^", "~", ""):
        return
    lines.append(text[:_KEPT_CHARACTERS])
    if len(lines) > _KEPT_LINES:
        # The header stays, and so does the user's own deepest frame with its source line.
        path, _, place = (trace.location or "").partition(" in ")[0].rpartition(":")
        del lines[3 if path and f'{path}", line {place}' in lines[1] else 1]
