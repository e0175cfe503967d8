"""When to look at each run or device again, so that a tick costs nothing for those that are idle."""

import heapq
import math
from itertools import count

from logwatch.diagnose.entities.incident import Subject


class Alarms:
    """Each subject has at most one alarm. It may ring early: its owner works out what is due, and sets it again."""

    def __init__(self) -> None:
        self._times: dict[Subject, float] = {}
        self._heap: list[tuple[float, int, Subject]] = []
        self._order = count()

    def set(self, subject: Subject, when: float) -> None:
        """Ring no later than `when`."""
        if when < self._times.get(subject, math.inf):
            self._times[subject] = when
            heapq.heappush(self._heap, (when, next(self._order), subject))
            if len(self._heap) > 2 * len(self._times) + 64:
                self._heap = sorted((time, next(self._order), each) for each, time in self._times.items())

    def cancel(self, subject: Subject) -> None:
        self._times.pop(subject, None)

    def ringing(self, now: float) -> list[Subject]:
        subjects = []
        while self._heap and self._heap[0][0] <= now:
            when, _, subject = heapq.heappop(self._heap)
            if self._times.get(subject) == when:
                del self._times[subject]
                subjects.append(subject)
        return subjects
