"""However a log is cut into writes, pauses and restarts, `run` ends with the incidents that `scan` gives."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.diagnose import logs
from tests.diagnose.logs import ECC, ILLEGAL, OOM, PEER_GONE, assertion, interleaved, steps, timeout, traceback
from tests.diagnose.rig import Rig

CAUGHT = "ERROR:root:bad batch\n" + traceback("ValueError: bad sample", top="step")
WITHOUT_STEPS = [
    logs.OPTIONAL_IMPORT,
    logs.LAUNCH,
    logs.TIME_LIMIT,
    logs.chatter(40),
    logs.torchrun_report(2, -11),
    logs.nccl_init(0, 2, per_host=1) + logs.nccl_init(1, 2, per_host=1),
    # These name no host. Only `scan` believes what a job's log says of a host's kernel.
    "NVRM: Xid (PCI:0000:3b:00): 13, Graphics Exception\n" * 3 + "NVRM: Xid (PCI:0000:3b:00): 79, pid=7\n",
    "".join(map(assertion, range(40))),
    timeout(0) + timeout(1) + logs.work(3, 89) + logs.work(0, 90),
    f"{OOM}\n" * 3,
    traceback(OOM, top="step"),
    traceback(ECC, 1),
    traceback("ValueError: bad sample"),
    interleaved(traceback(ILLEGAL, 1), traceback(PEER_GONE, 0)),
    CAUGHT,
]
WITH_STEPS = [
    steps(1, 30),
    steps(31, 700),
    steps(40, 55, "nan"),
    "loss: nan\n" * 12,
    "".join(CAUGHT + steps(step, step) for step in range(701, 708)),
]
PAUSES = {"none": 0, "short": 2, "long enough for a verdict": 70}


def timeless(incident):
    """Without what only a clock can give. An id that was published for half a line is kept for the whole."""
    clock = dict.fromkeys(("first_seen", "last_seen", "closed_at", "last_step"))
    return msgspec.structs.replace(incident, id="", revision=0, **clock)


def results(rig):
    return list(map(timeless, rig.finish().incidents))


def scanned(text):
    return results(Rig(live=False).write(text, ended=True))


def followed(text, cuts, backlog=False):
    """`cuts` maps an offset to the seconds of the pause there, and whether the daemon is killed after it."""
    rig, start = Rig(host="node1"), 0
    for offset, (seconds, killed) in sorted({**cuts, len(text): (2, False)}.items()):
        rig.write(text[start:offset], backlog=backlog)
        if seconds:
            rig.go_quiet(backlog=backlog).wait(seconds, step=2)
        if killed:
            rig.restart()
        start = offset
    # A long pause may raise an alert that the rest of the log withdraws. It then stays on record as recovered.
    alerted, expected = {each.id for each in rig.finish().history if each.status == "failed"}, scanned(text)
    withdrawn = [each for each in rig.incidents if each.id in alerted and each.status == "recovered"]
    return [timeless(each) for each in rig.incidents if each not in withdrawn or timeless(each) in expected]


@st.composite
def cut_logs(draw, pieces, pauses):
    text = "".join(draw(st.lists(st.sampled_from(pieces), min_size=1, max_size=6)))
    text = text.removesuffix("\n") if draw(st.booleans()) else text
    line_ends = [offset + 1 for offset, character in enumerate(text) if character == "\n"] or [1]
    offsets = st.integers(1, len(text)) | st.sampled_from(line_ends)
    return text, draw(st.dictionaries(offsets, st.tuples(st.sampled_from(pauses), st.booleans()), max_size=10))


@given(cut_logs(WITHOUT_STEPS + WITH_STEPS, [0]))
def test_with_writes_of_any_size_and_kills(case):
    text, cuts = case
    assert followed(text, cuts) == scanned(text)


@given(cut_logs(WITHOUT_STEPS, list(PAUSES.values())))
def test_with_pauses(case):
    text, cuts = case
    assert followed(text, cuts) == scanned(text)


@given(cut_logs(WITHOUT_STEPS + WITH_STEPS, list(PAUSES.values())))
def test_with_pauses_and_steps_whose_times_are_unknown(case):
    """Steps that are seen to arrive over time prove that a job lives, which `scan` cannot see."""
    text, cuts = case
    assert followed(text, cuts, backlog=True) == scanned(text)


@pytest.mark.parametrize("seconds", PAUSES.values(), ids=PAUSES)
def test_with_a_pause_at_each_byte_of_torchruns_failure_line(seconds):
    before = steps(1, 3)
    text = before + logs.torchrun_report(2, -11)
    expected = scanned(text)
    assert [(each.rank, each.category) for each in expected] == [(2, "process_crash")]
    for offset in range(len(before), text.index("\n", len(before)) + 2):
        assert followed(text, {offset: (seconds, offset % 2)}) == expected, text[:offset]


@pytest.mark.parametrize("last_line", [OOM, ILLEGAL, "KeyError: 'label'"])
def test_with_no_final_newline(last_line):
    text = traceback(last_line).removesuffix("\n")
    assert [(each.line, each.count) for each in scanned(text)] == [(last_line, 1)]
    assert followed(text, {}) == scanned(text)


def test_scan_does_not_depend_on_the_size_of_its_reads():
    text = "".join(WITHOUT_STEPS + WITH_STEPS + WITHOUT_STEPS)
    for piece in (7, 100, 4096):
        assert results(Rig(live=False).write(text, piece=piece, ended=True)) == scanned(text)
