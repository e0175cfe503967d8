"""Pattern sets other than the built-in one."""

import random
from pathlib import Path

# Messages of other programs, written without regard to what the prefilter likes: some literals have three bytes.
FOREIGN = [
    r"Failed password for (invalid user )?\w+ from \d+\.\d+\.\d+\.\d+",
    r"pam_unix\(\w+:auth\): authentication failure",
    r'"(GET|POST|PUT) \S+ HTTP/1\.[01]" 5\d\d ',
    r"upstream (timed out|prematurely closed connection)",
    r"(?i)deadlock (detected|found)",
    r"duplicate key value violates unique constraint",
    r"ORA-\d{5}",
    r"SQLSTATE\[\w+\]",
    r"java\.lang\.\w+(Exception|Error)",
    r"GC overhead limit exceeded",
    r"panic: runtime error: .*",
    r"goroutine \d+ \[running\]",
    r"thread '[^']+' panicked at",
    r"\bE(CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND)\b",
    r"x509: certificate (has expired|signed by unknown authority)",
    r"(?i)ssl.*handshake fail(ed|ure)",
    r"Back-off (restarting failed container|pulling image)",
    r"(Liveness|Readiness) probe failed",
    r"EXT4-fs error \(device \w+\)",
    r"blocked for more than \d+ seconds",
    r"soft lockup - CPU#\d+ stuck",
    r"nf_conntrack: table full",
    r"(?i)too many open files",
    r"(?i)permission denied",
    r"No route to host|Network is unreachable",
    r"AKIA[0-9A-Z]{16}",
    r"-----BEGIN (RSA |EC )?PRIVATE KEY-----",
    r"\bFATAL\b",
    r"\b(BUG|Oops):",
    r"\bOOM\b",
    r"exit (code|status) [1-9]\d*",
    r"leader election lost|failed to renew lease",
]

# Each of these once made a whole list many times slower.
AWKWARD = {
    "a short word": r"\bOOM\b",
    "a short word in any case": r"(?i)\bloss[ :=]+(nan|-?inf)\b",
    "one letter and digits": r"\bE\d{4}\b",
    "classes alone": r"[A-Z]{3}-\d+ \w+ed",
    "nothing fixed": r"^\w+\s\S+$",
    "a word that healthy lines print": r"loss: \d{3,}\.\d+",
}

_SUBJECTS = "allocator barrier cache channel device driver engine kernel link lock memory peer queue ring socket stream"
_FAULTS = "aborted corrupted crashed detached exhausted expired failed hung lost mismatched overflowed refused stalled"
_DETAILS = [
    r"at step \d+",
    r"on rank \d+",
    r"\(code -?\d+\)",
    r"after \d+(\.\d+)? ?m?s",
    r"in \w+\(\)",
    "again",
    r".* retry",
]


def lists_in(folder: str | None) -> dict[str, list[str]]:
    """Each file holds one pattern on each line."""
    return {path.stem: path.read_text().splitlines() for path in sorted(Path(folder).iterdir())} if folder else {}


def many(built_in: list[str], count: int) -> list[str]:
    """The built-in patterns, and made-up messages in the everyday words of a training log."""
    rng, made = random.Random(0), {}
    while len(built_in) + len(made) < count:
        subject = " ".join(rng.sample(_SUBJECTS.split(), 2))
        made[f"{rng.choice(['', '', '(?i)'])}{subject} {rng.choice(_FAULTS.split())} {rng.choice(_DETAILS)}"] = None
    return [*built_in, *made]
