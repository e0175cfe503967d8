"""One kind of record of one outbox."""

import logging
from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from logwatch.outputs.delivery.records import TIME_FIELDS

log = logging.getLogger(__name__)

R = TypeVar("R", bound=msgspec.Struct)


class RecordTable(MutableMapping[str, R]):
    """A dict of records that remembers which of them have changed since they were saved."""

    def __init__(self, model: type[R]) -> None:
        self._model = model
        self._items: dict[str, R] = {}
        self._changed: set[str] = set()

    def __getitem__(self, key: str) -> R:
        return self._items[key]

    def __setitem__(self, key: str, value: R) -> None:
        self._items[key] = value
        self._changed.add(key)

    def __delitem__(self, key: str) -> None:
        del self._items[key]
        self._changed.add(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    # The inherited views look each key up in Python, which is slow for a table that is scanned whole.
    def items(self) -> ItemsView[str, R]:
        return self._items.items()

    def values(self) -> ValuesView[R]:
        return self._items.values()

    def load(self, key: str, data: bytes, now: float) -> None:
        try:
            record = msgspec.json.decode(data, type=self._model)
        except (msgspec.DecodeError, UnicodeError) as error:
            log.warning("dropping a stored alert that cannot be read: %s", error)
            self._changed.add(key)
            return
        # If the clock has been set back since the record was saved, the alert must not wait for it to catch up.
        future = {name: now for name in TIME_FIELDS if (getattr(record, name, None) or 0) > now}
        self._items[key] = replace(record, **future)

    def unsaved(self) -> Iterator[tuple[str, bytes | None]]:
        changed, self._changed = self._changed, set()
        return ((key, msgspec.json.encode(self[key]) if key in self._items else None) for key in changed)
