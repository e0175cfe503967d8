"""A queue of work in which each owner gets an equal share of the time, however much work it has waiting."""

import heapq
import threading
import time
from collections import deque
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)
Owner = str | None


class FairQueue(Generic[T]):
    """Serves the owner that has used the least time, and each owner's items in order. Threads may share it.

    An owner that comes back after a pause starts level with the others, so time that it did not use is not saved up.
    """

    def __init__(self) -> None:
        self.items: set[T] = set()
        self._queues: dict[Owner, deque[T]] = {}
        self._by_time_used: list[tuple[float, int, Owner]] = []
        """A heap of the owners that have items."""
        self._uncharged: dict[Owner, float] = {}
        """Time that an owner has used since it took its place in the heap."""
        self._level = 0.0
        self._order = count()
        self._lock = threading.Lock()

    def put(self, owner: Owner, item: T, first: bool = False) -> None:
        """Add an item, unless it is waiting already. With `first` it goes before its owner's other items."""
        with self._lock:
            if item in self.items:
                return
            self.items.add(item)
            if owner not in self._queues:
                self._queues[owner] = deque()
                heapq.heappush(self._by_time_used, (self._level, next(self._order), owner))
            (self._queues[owner].appendleft if first else self._queues[owner].append)(item)

    def serve(self, seconds: float) -> Iterator[T]:
        """Yield items for about this long. The time until the next is asked for is charged to the item's owner."""
        now = time.monotonic()
        deadline = now + seconds
        while now <= deadline and (taken := self._take()):
            owner, item = taken
            yield item
            started, now = now, time.monotonic()
            with self._lock:
                self._uncharged[owner] = self._uncharged.get(owner, 0.0) + now - started

    def _take(self) -> tuple[Owner, T] | None:
        with self._lock:
            heap = self._by_time_used
            while heap:
                used, _, owner = heap[0]
                if owner in self._uncharged:
                    heapq.heapreplace(heap, (used + self._uncharged.pop(owner), next(self._order), owner))
                    continue
                self._level, item = used, self._queues[owner].popleft()
                self.items.remove(item)
                if not self._queues[owner]:
                    del self._queues[owner]
                    heapq.heappop(heap)
                return owner, item
            self._uncharged.clear()
            return None
