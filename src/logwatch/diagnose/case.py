"""The working state of one incident."""

import hashlib

from msgspec import Struct, field

from logwatch.diagnose.aftermath import Aftermath
from logwatch.diagnose.evidence import Evidence
from logwatch.diagnose.firmness import FATAL, SHRUGGED, UNCAUGHT
from logwatch.diagnose.launchers import Launchers
from logwatch.diagnose.peers import Peers
from logwatch.diagnose.place import Place
from logwatch.diagnose.stamps import Stamp
from logwatch.model.incident import Action, Status

LASTING_NAN = 10
"""Steps. Mixed precision can give a few at the start, and then settle."""


class Fault(Struct, frozen=True, omit_defaults=True):
    """A hardware error in a host's kernel log."""

    stamp: Stamp
    rule: str
    title: str
    advice: str
    action: Action
    text: str
    pci: str | None = None
    gpu_uuid: str | None = None


class Case(Struct, omit_defaults=True):
    id: str
    key: str
    """What it is the present incident of: a run of a workload, or a device."""
    root: Evidence
    onset: int
    """Orders incidents."""
    status: Status = "pending"
    firmness: int = 0
    """The highest among its errors."""
    count: int = 0
    ranks: set[int] = set()
    last_step: int | None = None

    first_seen: float | None = None
    last_seen: float | None = None
    closed_at: float | None = None
    closed: bool = False
    error_at: float = 0.0
    """When its latest error came, on its workload's timer."""
    lapsed: bool = False
    """Time or the signs of a rerun have closed it: only a symptom can still join."""
    moves: int = 0
    """How often the job has been seen to move since that error."""

    witness: Place | None = None
    """The first process to print an error of its own, for a root that names none."""
    location: str | None = None
    """Likewise, the first frame."""
    crashed: set[int] = set()
    """Ranks that have printed an uncaught exception."""
    buried: set[int] = set()
    """Those of them that had done so before a launcher's report."""
    bad_losses: int = 0
    """For a root that is a NaN in a progress line: at how many steps it was seen."""
    world_size: int | None = None
    launchers: Launchers = field(default_factory=Launchers)
    peers: Peers = field(default_factory=Peers)
    aftermath: Aftermath = field(default_factory=Aftermath)

    kernel: bool = False
    """Its lines are a kernel's."""
    last_index: int = 0
    last_clock: float | None = None
    """For a kernel's lines: the time on the latest, in seconds from any start."""
    gpu_uuid: str | None = None
    fault: Fault | None = None
    culprit: tuple[Place, str | None] | None = None
    """Fixed once the case is over, since later lines may be about another run."""

    muted: bool = False
    """It is published only if it fails."""
    revision: int = 0
    published: str = ""
    """A digest of what readers were last told."""
    published_count: int = 0

    @property
    def plainly_fatal(self) -> bool:
        """Optional imports are often tried at a module's top level, so their tracebacks only look uncaught."""
        return self.firmness >= UNCAUGHT and not self.root.importing and not self.aftermath.handled

    @property
    def shrugged_off(self) -> bool:
        """The program has said that it copes."""
        return self.firmness <= SHRUGGED or self.aftermath.handled

    @property
    def stalled(self) -> bool:
        """The job is silent, and nothing says that it has died."""
        return self.root.rule.category == "stall" and self.firmness < FATAL

    @property
    def held_open(self) -> bool:
        """Broken hardware stays broken when its log goes quiet."""
        return self.kernel and self.root.rule.category == "gpu_hardware"


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=8).hexdigest()
