"""Generated input for the native code. Each case has its own seed, so a failure can be run again alone."""

import random
import sys
import time
from itertools import count
from pathlib import Path

from logwatch import _match
from logwatch.decode._decode import READ_BYTES, Decoder
from logwatch.diagnose import Diagnoser, Settings
from logwatch.model.batch import Origin
from logwatch.model.clock import Moment
from logwatch.parse.signals import selection_for
from logwatch.pipeline import Stream, Workspace, compile_classifier
from logwatch.rulebook import load_rulebook
from logwatch.state.diagnosis import StoredDiagnosis
from tests.match.finders import finders, with_long_lines
from tests.support.framing import cri, docker
from tests.support.patterns import random_case, reference

RULEBOOK = load_rulebook()
CLASSIFIERS = {kernel: compile_classifier(RULEBOOK, selection_for(RULEBOOK), kernel) for kernel in _match.KERNELS}
EXAMPLE = (Path(__file__).parent.parent / "examples" / "slurm-4217.out").read_bytes().splitlines(keepends=True)
MESSAGES = [example for rule in RULEBOOK for example in rule.examples.match]
SHARDS = [
    *(b"\n", b"\r", b"\r\n", b"\0", b"\x1b", b"\x1b[", b"\x1b[31m", b"\x1b]8;;", b"\x07", b"\x1b(", b"\xef\xbb\xbf"),
    *(b"\\", b'"', b"\\u", b"\\ud83d", b"\\ude00", b'{"log":"', b'","stream":"stdout"', b"}", b"\xc5\xbf", b"\xff"),
    *(b"2026-01-02T03:04:05Z", b" stdout ", b" stderr P ", b"F:", b"block: [", b"]", b"9" * 30, b"[rank7]: "),
]


def mutate(rng: random.Random, data: bytes) -> bytes:
    mutated = bytearray(data)
    for _ in range(rng.choice([0, 3, 40])):
        at = rng.choice([0, len(mutated), rng.randint(0, len(mutated)), rng.randint(0, len(mutated))])
        shard = rng.choice(SHARDS) if rng.random() < 0.9 else rng.randbytes(rng.randrange(20))
        mutated[at : at + rng.choice([0, 0, 1, 30])] = (
            shard * rng.choices([1, 9, 300_000 // len(shard or b"x")], [300, 30, 1])[0]
        )
    return bytes(mutated)


def fuzz_matcher(rng: random.Random) -> None:
    patterns, block = random_case(rng, rng.randint(1, 6), rng.randrange(60))
    block = with_long_lines(rng, block) if rng.random() < 0.3 else block
    expected = reference(patterns, block)
    for kernel in _match.KERNELS:
        for finder in finders(rng, patterns, kernel):
            assert finder.find(block) == expected, patterns


def fuzz_pipeline(rng: random.Random) -> None:
    lines = rng.choices(
        EXAMPLE + [example.encode() + b"\n" for example in rng.sample(MESSAGES, 9)], k=rng.randrange(80)
    )
    data = mutate(rng, b"".join(lines))
    if frame := rng.choice([None, cri, docker]):
        records = frame(data, "stdout", rng.choice([40, 16384, 1 << 20])) + frame(b"".join(lines), "stderr", 90)
        data = mutate(rng, b"".join(rng.sample(records, len(records)) if rng.random() < 0.3 else records))
    kernel = rng.choice(_match.KERNELS)
    classifier, workspace, diagnoser = CLASSIFIERS[kernel], Workspace(kernel), Diagnoser(RULEBOOK, Settings())
    stream, at, now = Stream(1, Origin("fuzz", "fuzz")), 0, rng.choice([None, Moment(1e9, 0)])
    while at < len(data):
        size = min(len(data) - at, rng.choice([1, 17, 900, READ_BYTES, READ_BYTES]))
        workspace.block.space[:size], at = data[at : at + size], at + size
        stream.prepare(classifier, workspace, size)
        now = now and Moment(now.wall + 9, now.watched + 9)
        diagnoser.observe(stream.batch(classifier, workspace, size, with_latest=True), now)
        if rng.random() < 0.2:
            diagnoser.observe(stream.quiet_batch(classifier, workspace), now)
            stream.decoder = Decoder(stream.decoder.state())
    stream.prepare(classifier, workspace, 0, ended=True)
    diagnoser.observe(stream.batch(classifier, workspace, 0, ended=True), now)
    diagnoser.finish(now)
    for incident in diagnoser.drain():
        incident.to_json()
    StoredDiagnosis(diagnoser).unsaved()


def main() -> None:
    built, seconds, first_seed = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
    assert _match.__file__.startswith(built), "this is not the sanitised build"
    deadline = time.monotonic() + seconds
    for seed in count(first_seed):
        Path(built, "seed").write_text(str(seed))  # a sanitizer ends the process without a word from Python
        fuzz_matcher(random.Random(seed))
        fuzz_pipeline(random.Random(seed))
        if time.monotonic() > deadline:
            break
    print(f"fuzz: no fault in seeds {first_seed} to {seed}")


if __name__ == "__main__":
    main()
