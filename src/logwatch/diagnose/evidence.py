"""An error line: as it goes by, and as an incident keeps it."""

from msgspec import Struct

from logwatch.diagnose.firmness import LOGGED
from logwatch.diagnose.place import NOWHERE, Place
from logwatch.diagnose.stamps import Stamp
from logwatch.diagnose.tracebacks import Trace
from logwatch.model.batch import Line, Origin
from logwatch.model.incident import Action, Blame, Role, Severity
from logwatch.parse.prefixes import NOBODY, Speaker, default_group_rank, nccl_process, tagged_rank
from logwatch.rulebook import Rule
from logwatch.support.lazy import lazy

_CONTEXT_LINES = 8
_STATED_RANK = lazy(
    r"(?i)(?:^|: |- |\] )rank ?[:=]? ?(\d{1,6})(?:[:,]| (?:failed|crashed|died|raised|encountered|got|has|hit)\b)"
    r"|\b(?:on|in) (?:global )?rank[ :=]{1,2}(\d{1,6})\b"
)
_GPU_INDEX = lazy(r"\bGPU (\d{1,3})(?:;| has a total)")


class Diagnosis(Struct, frozen=True):
    """What a rule says, copied so that a stored incident outlives any change to the rules."""

    id: str
    category: str
    role: Role
    priority: int
    title: str
    advice: str
    severity: Severity
    blame: Blame
    action: Action
    builtin_advice: bool = True


class Sighting(Struct, gc=False):
    """An error line as it goes by. A storm makes a million, so it holds only what is already to hand."""

    line: Line
    rule: Rule
    origin: Origin
    speaker: Speaker = NOBODY
    firmness: int = LOGGED
    trace: Trace | None = None
    rank: int | None = None


class Evidence(Struct, omit_defaults=True):
    """The sighting that an incident takes for its root."""

    rule: Diagnosis
    origin: Origin
    text: str
    firmness: int = LOGGED
    index: int = 0
    number: int | None = None
    speaker: str = ""
    place: Place = NOWHERE
    chain: int | None = None
    """Identifies the chain of tracebacks that it is part of."""
    importing: bool = False
    location: str | None = None
    fields: dict[str, str] = {}
    context: list[str] = []
    stamps: list[Stamp] = []
    """When it happened: its own time, else the nearest before and after."""
    dated: bool = False
    """No more stamps are wanted."""


def diagnosis_of(rule: Rule) -> Diagnosis:
    return Diagnosis(*(getattr(rule, name) for name in Diagnosis.__struct_fields__))


def evidence_of(sighting: Sighting, recent: list[str]) -> Evidence:
    line, trace = sighting.line, sighting.trace
    fields = sighting.rule.fields(line.text)
    context = list(trace.lines) if trace and trace.lines else recent[-_CONTEXT_LINES:]
    if trace and trace.frames and not trace.lines:
        context = []  # Too many ranks interleave: the lines before it are other ranks'.
    if not context or not line.text.startswith(context[-1]):
        context.append(line.text)
    context[-1] = line.text
    return Evidence(
        diagnosis_of(sighting.rule),
        sighting.origin,
        line.text,
        firmness=sighting.firmness,
        index=line.index,
        number=line.number,
        speaker=sighting.speaker.key,
        place=place_of(sighting, fields),
        chain=trace.start if trace else None,
        importing=bool(trace and trace.importing),
        location=trace.location if trace else None,
        fields=fields,
        context=context,
    )


def place_of(sighting: Sighting, fields: dict[str, str]) -> Place:
    """Of the process that printed the line."""
    text, speaker, origin = sighting.line.text, sighting.speaker, sighting.origin
    host, pid, device = nccl_process(text) or (None, None, None)
    gpu = _GPU_INDEX.search(text)
    return Place(
        rank=_first(sighting.rank, _number(fields.get("rank")), default_group_rank(text), _stated_rank(sighting)),
        local_rank=_first(speaker.local_rank, origin.local_rank, _number(fields.get("local_rank"))),
        task=speaker.task,
        host=origin.host or fields.get("host") or fields.get("node") or host or speaker.host,
        pid=pid,
        gpu=_first(_number(fields.get("gpu")), int(gpu[1]) if gpu else None, device),
        pci=fields.get("pci"),
    )


def _stated_rank(sighting: Sighting) -> int | None:
    """A logger's tag, or else the message's words, unless it is a symptom's, which name peers."""
    text = sighting.line.text
    rank = tagged_rank(text)
    if rank is None and sighting.rule.role != "symptom" and (match := _STATED_RANK.search(text)):
        return int(match[match.lastindex or 0])
    return rank


def _first(*values: int | None) -> int | None:
    return next((value for value in values if value is not None), None)


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None
