from _typeshed import ReadableBuffer

from logwatch.match.literals import Requirement
from logwatch.match.plan import Plan

KERNELS: tuple[str, ...]
"""The kernels that this processor can run, fastest first."""
UNBOUNDED: int
MOST_INSTRUCTIONS: int

def widest_stride(sets: bytes, literal: str) -> int: ...
def pack_requirements(requirements: list[Requirement]) -> dict[str, bytes]: ...

class Candidates: ...

class Finder:
    revisions: int
    stride: int
    def __init__(self, plan: Plan, kernel: str, patience: float = 1) -> None: ...
    def find(self, block: ReadableBuffer) -> list[tuple[int, int, int]]: ...
