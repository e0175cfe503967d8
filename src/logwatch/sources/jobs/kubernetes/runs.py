"""Turns what a pod looks like now into the starts and ends of runs that have not been reported yet.

A pod's status shows its main container's present attempt and the one before, so that is as far back as we can see.
"""

from msgspec.structs import replace

from logwatch.model.batch import Origin
from logwatch.model.observation import JobDetails, JobEnded, JobStarted, RunEnd
from logwatch.sources.jobs.kubernetes import endings
from logwatch.sources.jobs.kubernetes.identity import describe_pod
from logwatch.sources.jobs.kubernetes.notes import PodNote
from logwatch.sources.jobs.kubernetes.pods import Pod, Terminated, seconds


def vanished(note: PodNote) -> list[JobEnded]:
    """The pod has gone while we were not looking, and only its log can say how it ended."""
    end = replace(note.stop, at=None) if note.stop else RunEnd("scheduler")
    return [JobEnded(note.origin, note.details, end)] if note.origin and note.details else []


class PodReading:
    """One look at one pod. `news` is what to report, and `note` what to remember once that is done."""

    def __init__(self, pod: Pod, main: list[str], origin: Origin, note: PodNote, is_deleted: bool) -> None:
        self._pod, self._main, self._origin, self._is_deleted = pod, main, origin, is_deleted
        self._lead = pod.status_of(main[0])
        self.news: list[JobStarted | JobEnded] = []
        self.note = replace(note, stop=_first_stop(note.stop, endings.stop_request(pod)))
        self.may_be_explained = False
        """The kubelet says that it has evicted a pod only a moment after it says that the containers have died."""
        self._read()

    @property
    def is_running(self) -> bool:
        return bool(self.note.details and self._lead.state.running)

    def _read(self) -> None:
        state, last, count = self._lead.state, self._lead.last_state.terminated, self._lead.restart_count
        is_over = self._pod.is_finished or self._is_deleted
        latest = None if state.running else state.terminated or last
        if latest and latest.reason == endings.LOST_CONTAINER:
            # For a lost container the kubelet may raise the count, though nothing has been restarted.
            if self.note.details or not self.note.next_attempt:
                self._end_unfinished(self.note.next_attempt if self.note.details else max(0, count - 1))
                self.may_be_explained = not (is_over or self.note.stop)
        elif last and state.waiting and self._lead.container_id in ("", last.container_id):
            self._end(count, endings.container_end(last, self.note.stop), last)  # It waits for its restart.
        else:
            if last and count:
                self._end(count - 1, endings.container_end(last, None), last)
            if ended := self._deciding_end():
                self._end(count, endings.container_end(ended, self.note.stop), ended)
                self.may_be_explained = not (is_over or self.note.stop)
            elif is_over:
                self._end_unfinished(count)
            elif not (count or state.running or state.terminated) and (
                error := endings.image_error(self._pod, self._main)
            ):
                self._end_for_bad_image(error)
            elif state.running or state.terminated or not self.note.had_bad_image:
                began = state.running or state.terminated
                self._start(count, seconds(began.started_at) if began else None)
        if is_over and self.note.details:
            self._end_unfinished(self.note.next_attempt)

    def _deciding_end(self) -> Terminated | None:
        """Of several main containers that are never restarted, the first to fail decides, or the last to finish."""
        names = self._main if self._pod.spec.restart_policy == "Never" else self._main[:1]
        ends = [ended for name in names if (ended := self._pod.status_of(name).state.terminated)]
        ends.sort(key=lambda ended: seconds(ended.finished_at) or 0.0)
        failure = next((ended for ended in ends if ended.exit_code), None)
        return failure or (ends[-1] if len(ends) == len(names) else None)

    def _end_unfinished(self, attempt: int) -> None:
        """The run is over, though its main container has shown no end of its own."""
        stop = self.note.stop
        if self.note.had_bad_image and not self.note.details:
            return  # It has never got past its image, and has had its verdict.
        if init := endings.failed_init_container(self._pod):
            self._end(attempt, endings.container_end(init, stop), init)
        elif stop:
            self._end(attempt, replace(stop, at=None), None)
        else:
            self._end(attempt, RunEnd("scheduler", "cancelled" if self._is_deleted else None), None)

    def _end_for_bad_image(self, error: RunEnd) -> None:
        if not self.note.had_bad_image:
            self.news.append(JobEnded(*self._describe(0, None), error))
            self.note = replace(self.note, origin=None, details=None, had_bad_image=True)

    def _start(self, attempt: int, started_at: float | None) -> None:
        origin, details = self._describe(attempt, started_at)
        if attempt >= self.note.next_attempt and details != self.note.details:
            self._end_missed(attempt)
            self.news.append(JobStarted(origin, details))
            self.note = replace(self.note, next_attempt=attempt, origin=origin, details=details)

    def _end(self, attempt: int, end: RunEnd, container: Terminated | None) -> None:
        if attempt >= self.note.next_attempt:
            self._end_missed(attempt)
            self.news.append(
                JobEnded(*self._describe(attempt, seconds(container.started_at) if container else None), end)
            )
            self.note = replace(self.note, next_attempt=attempt + 1, origin=None, details=None)

    def _end_missed(self, attempt: int) -> None:
        """The container has been restarted more often than its status can show since we last looked."""
        if attempt > self.note.next_attempt:
            self.news += vanished(replace(self.note, stop=None))

    def _describe(self, attempt: int, started_at: float | None) -> tuple[Origin, JobDetails]:
        origin = self._origin
        # The links in /var/log/containers show no restart count.
        if origin.attempt is not None:
            origin = replace(origin, source=origin.source.removesuffix("0.log") + f"{attempt}.log", attempt=attempt)
        instance = f"{self._pod.metadata.uid}/{attempt}" + "/pulled" * self.note.had_bad_image
        return origin, describe_pod(self._pod, self._main[0], attempt, instance, started_at)


def _first_stop(known: RunEnd | None, shown: RunEnd | None) -> RunEnd | None:
    """Each further request to delete a pod may move its time on, and a deletion follows every eviction."""
    return known if known and (shown is None or shown.outcome in ("cancelled", known.outcome)) else shown
