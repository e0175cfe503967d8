"""Replays healthy logs at their own pace on a simulated clock, to count false alarms and time true ones.

    python bench/stall_replay.py FOLDER [--verbose]

Each log is replayed whole, where any incident is a false alarm, and cut off after a quarter, a half and three quarters
of its progress lines, where a stall is due. It is also replayed with its second half three times as slow, where a
slowdown is due. The writer is alive throughout.
Logs that show no times are left out.
"""

import argparse
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import groupby, pairwise
from pathlib import Path

from logwatch.diagnose import Diagnoser, Settings
from logwatch.model.batch import Origin
from logwatch.model.clock import Moment
from logwatch.model.observation import WriterSeen
from logwatch.parse.progress import read_progress
from logwatch.parse.signals import selection_for
from logwatch.parse.stamps import stamp_in
from logwatch.pipeline import Stream, Workspace, compile_classifier
from logwatch.rulebook import load_rulebook

CUTS = (0.25, 0.5, 0.75)
FEWEST_STEPS = 12
SLOWER = 3
LONGEST_WAIT = 7200
WATCHDOG_SECONDS = 600
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

Clock = Callable[[str], float | None]


def reads(pattern: str, seconds: Callable[..., float]) -> Clock:
    regex = re.compile(pattern)
    return lambda text: seconds(*match.groups()) if (match := regex.search(text)) else None


def from_stamp(text: str) -> float | None:
    stamp = stamp_in(text)
    return stamp.seconds if stamp else None


def from_clock_face(clock: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(clock.split(":"))))


def from_date(text: str) -> float:
    return datetime.strptime(text, "%m/%d/%Y %H:%M:%S").replace(tzinfo=UTC).timestamp()


CLOCKS: tuple[Clock, ...] = (
    from_stamp,
    reads(r'"time_ms": (\d{13})', lambda ms: int(ms) / 1000),
    reads(r"(\d\d/\d\d/20\d\d \d\d:\d\d:\d\d)", from_date),
    reads(r"\[(?:\d\d/\d\d/\d\d )?(\d\d:\d\d:\d\d)[\].]", from_clock_face),
    reads(r"\| *\d+/\d+ \[([\d:]+)<", from_clock_face),
    reads(r"train_time:(\d+)ms", lambda ms: int(ms) / 1000),
    reads(r"(?:train_time|total time): ([\d.]+)m\b", lambda minutes: float(minutes) * 60),
)
DURATIONS: tuple[Clock, ...] = (
    reads(r"elapsed time per iteration \(ms\): ([\d.]+)", lambda ms: float(ms) / 1000),
    reads(r"(?:timing_s/step|train/time\(s\)):([\d.]+)", float),
    reads(r"\bdt: ([\d.]+)ms", lambda ms: float(ms) / 1000),
)


def elapsed_by_clock(texts: list[str], clock: Clock) -> dict[int, float]:
    """A clock that goes back has started again, or belongs to a rank that lags a little."""
    elapsed, total, last = {}, 0.0, None
    for number, text in enumerate(texts):
        if (now := clock(text)) is None:
            continue
        if last is None or now >= last or last - now > 60:
            total, last = total + (max(0.0, now - last) if last is not None else 0.0), now
        elapsed[number] = total
    return elapsed


def elapsed_by_duration(texts: list[str], duration: Clock) -> dict[int, float]:
    elapsed, total, last_step = {}, 0.0, 0
    for number, text in enumerate(texts):
        if (seconds := duration(text)) is not None and (reading := read_progress(text)) and reading.step is not None:
            total, last_step = total + seconds * max(0, reading.step - last_step), reading.step
            elapsed[number] = total
    return elapsed


def timetable(texts: list[str], steps: list[int]) -> list[float] | None:
    """When each line was written, by whichever clock dates the most progress lines.

    Undated progress lines are spread evenly between dated ones; any other line comes with the one before it.
    """
    is_step = set(steps)
    candidates = [elapsed_by_clock(texts, clock) for clock in CLOCKS]
    candidates += [elapsed_by_duration(texts, duration) for duration in DURATIONS]
    dated = max(candidates, key=lambda elapsed: (len(is_step & elapsed.keys()), len(elapsed)))
    if len(is_step & dated.keys()) < FEWEST_STEPS:
        return None
    for start, end in pairwise(list(dated)):
        between = [number for number in range(start + 1, end) if number in is_step]
        for place, number in enumerate(between, 1):
            dated[number] = dated[start] + (dated[end] - dated[start]) * place / (len(between) + (end in is_step))
    times, now = [], 0.0
    for number in range(len(texts)):
        now = dated.get(number, now)
        times.append(now)
    return times


class Replay:
    rulebook = load_rulebook()
    classifier = compile_classifier(rulebook, selection_for(rulebook))
    workspace = Workspace()

    def __init__(self) -> None:
        self.diagnoser = Diagnoser(self.rulebook, Settings())
        self.stream = Stream(0, Origin("job.log", "job"))
        self.second = 0

    def write(self, lines: list[bytes], times: list[float]) -> Iterator[str]:
        """Yield a description of each failure that is raised meanwhile."""
        for second, group in groupby(zip(lines, times, strict=True), key=lambda pair: int(pair[1])):
            yield from self.wait_until(second)
            data, space = b"".join(line for line, _ in group), self.workspace.block.space
            for start in range(0, len(data), len(space)):
                piece = data[start : start + len(space)]
                space[: len(piece)] = piece
                self.stream.prepare(self.classifier, self.workspace, len(piece))
                batch = self.stream.batch(self.classifier, self.workspace, len(piece), with_latest=True)
                self.diagnoser.observe(batch, Moment(self.second, self.second))

    def wait_until(self, second: int) -> Iterator[str]:
        while self.second < second:
            self.second += 1
            now = Moment(self.second, self.second)
            self.diagnoser.tick(now, ())
            for workload in self.diagnoser.writers_wanted():
                self.diagnoser.observe(WriterSeen(workload, "alive"), now)
            for incident in self.diagnoser.drain():
                if incident.status == "failed" and incident.closed_at is None:
                    yield f"{incident.rule} {incident.fields} at {self.second} s after: {incident.line[-150:]}"


def time_to_detect(lines: list[bytes], times: list[float]) -> int | None:
    replay = Replay()
    for _ in replay.write(lines, times):
        pass
    stopped = replay.second
    return replay.second - stopped if next(replay.wait_until(stopped + LONGEST_WAIT), None) else None


def time_to_notice_slowdown(lines: list[bytes], times: list[float], start: int) -> float | None:
    slowed = [at + max(0.0, at - times[start]) * (SLOWER - 1) for at in times]
    replay = Replay()
    for alarm in replay.write(lines, slowed):
        if alarm.startswith("progress.slowed") and replay.second > times[start]:
            return replay.second - times[start]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds healthy logs, named *.log")
    parser.add_argument("--verbose", action="store_true", help="list each false alarm and each slow detection")
    parser.add_argument("--whole-only", action="store_true", help="only count false alarms")
    args = parser.parse_args()
    paths = sorted(args.folder.rglob("*.log"))
    if not paths:
        parser.error(f"no *.log under {args.folder}")
    timed, hours, false_alarms, delays, slow_delays = 0, 0.0, Counter[str](), [], []
    for path in paths:
        lines = path.read_bytes().splitlines(keepends=True)
        texts = [ESCAPES.sub("", line.decode(errors="replace")) for line in lines]
        readings = enumerate(map(read_progress, texts))
        steps = [number for number, reading in readings if reading and not reading.auxiliary]
        if (times := timetable(texts, steps)) is None:
            continue
        timed, hours = timed + 1, hours + times[-1] / 3600
        alarms = list(Replay().write(lines, times))
        notes = [f"false alarm: {alarm}" for alarm in alarms]
        false_alarms.update(alarm.partition(" ")[0] for alarm in alarms)
        if not args.whole_only:
            slow_delays.append(time_to_notice_slowdown(lines, times, steps[len(steps) // 2]))
        for cut in () if args.whole_only else CUTS:
            end = steps[int(len(steps) * cut)] + 1
            delays.append(delay := time_to_detect(lines[:end], times[:end]))
            if delay is None or delay >= WATCHDOG_SECONDS:
                notes.append(f"cut at {cut:.0%}, found after {delay} s: {texts[end - 1].strip()[-150:]}")
        if args.verbose:
            print("".join(f"{path.name}: {note}\n" for note in notes), end="")
    found = sorted(delay for delay in delays if delay is not None)
    print(f"{timed} of {len(paths)} logs show progress and its times: {hours:.0f} hours")
    print(
        f"{false_alarms.total()} false alarms", *(f"{rule}: {times}" for rule, times in false_alarms.items()), sep=", "
    )
    if noticed := [delay for delay in slow_delays if delay is not None]:
        print(f"{len(noticed)} of {len(slow_delays)} slowed runs raised a slowdown, ", end="")
        print(f"after a median of {statistics.median(noticed):.0f} s")
    print(f"{len(found)} of {len(delays)} cut-off runs raised a stall")
    if found:
        early = sum(delay < WATCHDOG_SECONDS for delay in found)
        print(f"{early} within {WATCHDOG_SECONDS} s; median {statistics.median(found):.0f} s, ", end="")
        print(f"90th percentile {found[len(found) * 9 // 10]} s, longest {found[-1]} s")


if __name__ == "__main__":
    main()
