"""How a component gets its state into the state file without doing I/O itself."""

from collections.abc import Mapping
from typing import Protocol


class Durable(Protocol):
    """State as JSON records under keys of the component's choosing.

    Stored records must open in every later release: give each new field a default, and never rename one.
    """

    def restore(self, records: Mapping[str, bytes]) -> None:
        """Load every committed record. Called once, before anything else."""

    def unsaved(self) -> dict[str, bytes | None]:
        """Return the records that changed since the last call; None deletes one."""
