"""A table of entities that knows which of them have changed since they were last saved."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Table(Generic[K, T]):
    """The rows are in the order of their last change."""

    def __init__(self) -> None:
        self.rows: OrderedDict[K, T] = OrderedDict()
        self.get = self.rows.get
        self._changed: set[K] = set()
        self._saved: set[K] = set()

    def put(self, key: K, row: T) -> T:
        self.rows[key] = row
        self.touch(key)
        return row

    def load(self, key: K, row: T) -> None:
        """Add a row that is in the state file already."""
        self.rows[key] = row
        self._saved.add(key)

    def touch(self, key: K) -> None:
        if key in self.rows:
            self.rows.move_to_end(key)
            self._changed.add(key)

    def remove(self, key: K) -> None:
        self.rows.pop(key, None)
        if key in self._saved:
            self._changed.add(key)
        else:
            self._changed.discard(key)

    def take_changes(self) -> list[tuple[K, T | None]]:
        """Return the rows to save, with None for each one to delete."""
        changes = [(key, self.rows.get(key)) for key in self._changed]
        for key, row in changes:
            if row is None:
                self._saved.discard(key)
            else:
                self._saved.add(key)
        self._changed.clear()
        return changes
