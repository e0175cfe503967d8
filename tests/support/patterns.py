"""Random RE2 patterns, each with a way to write text that comes close to matching it."""

import re

from logwatch.support.regex import compile_pattern

WORDS = [
    "cuda",
    "Error",
    "rank",
    "loss",
    "nan",
    "Xid",
    "killed",
    "socket",
    "out of ",
    " memory",
    ": ",
    "é",
    "显存",
    "a",
    "7",
]
CLASSES = {
    r"\d": "059",
    r"\w": "aZ_4",
    r"\s": " \t",
    r"\S": "xé",
    r"\W": " -é",
    r"\D": "x显",
    ".": "q.é显\udcff",
    "[a-c]": "abc",
    "[sk]": "sk",
    "[]x]": "]x",
    "[^ ]": "xé\udcfe",
    r"[^\W]": "aK",
    "[Ee]": "Ee",
    "[^[:^ascii:]]": "a ",
    r"[^\x00-\x7f]": "é\u212a",
    r"[\d.-]": "1.-",
    "[[:upper:]]": "AZ",
    "[^[:^upper:]]": "AZ",
    "[éÉx]": "éÉx",
    r"[\x{212a}]": "k\u212a",
    r"[^\pL]": "1 ",
    r"\pL": "aé显",
    r"\p{Han}": "显",
    r"\x41": "A",
    r"\101": "A",
    r"\x{e9}": "é",
    r"\x{fffd}": "\udcff\ufffd",
    r"\C": "x\udcff",
    r"\t": "\t",
    r"\0": "\0",
    r"\.": ".",
    "{": "{",
}
REPEATS = {
    "?": (0, 1),
    "*": (0, 3),
    "+": (1, 4),
    "{2}": (2, 2),
    "{0}": (0, 0),
    "{1,2}": (1, 2),
    "{2,}": (2, 5),
    "+?": (1, 3),
}
GAPS = [".*", ".*", ".*", ".*?", ".+", ".{2,}", ".{0,12}", r"[^\n]*", "[^é]*", "[^:]*"]
NOISE = ["\n", "\r", "\r\n", " ", "x", "_", "\0", "\udcc3", "\u017f", "\u212a", "0.25 "]


def _item(rng, depth):
    """Return a piece of pattern and a function that writes a text for it."""
    roll = rng.random()
    if roll < 0.5:
        word = "".join(rng.choices(WORDS, k=rng.randint(1, 3)))
        return (rf"\Q{word}\E" if rng.random() < 0.1 else word), lambda: word
    if roll < 0.57:
        return rng.choice(GAPS), lambda: "".join(rng.choices(WORDS, k=rng.randrange(3)))
    if roll < 0.68:
        source = rng.choice(list(CLASSES))
        if source != "{" and rng.random() < 0.5:
            return _repeated(rng, source, lambda: rng.choice(CLASSES[source]))
        return source, lambda: rng.choice(CLASSES[source])
    if roll < 0.72:
        word = rng.choice(WORDS)
        source, last = _repeated(rng, word, lambda: word[-1])
        return source, lambda: word[:-1] + last()
    if roll < 0.8 or depth > 2:
        return rng.choice(["^", "$", r"\b", r"\b", r"\B", r"\A", r"\z", "(?i)", "(?-i)"]), lambda: ""
    branches = [_sequence(rng, depth + 1) for _ in range(rng.randint(1, 4))]
    source = rng.choice(["(", "(?:", "(?i:", "(?-i:"]) + "|".join(source for source, _ in branches) + ")"

    def write():
        return rng.choice(branches)[1]()

    return _repeated(rng, source, write) if rng.random() < 0.4 else (source, write)


def _repeated(rng, source, write):
    repeat = rng.choice(list(REPEATS))
    return source + repeat, lambda: "".join(write() for _ in range(rng.randint(*REPEATS[repeat])))


def _sequence(rng, depth):
    items = [_item(rng, depth) for _ in range(rng.randint(0 if depth else 1, 3 if depth else 6))]
    return "".join(source for source, _ in items), lambda: "".join(write() for _, write in items)


def random_case(rng, pattern_count, line_count):
    """Return patterns, and a block in which they match, nearly match, and straddle line breaks."""
    made = [_sequence(rng, 0) for _ in range(pattern_count)]
    patterns = [("(?i)" if rng.random() < 0.2 else "") + source for source, _ in made]
    lines = []
    for _ in range(line_count):
        text = rng.choice(made)[1]()
        if text and rng.random() < 0.3:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *NOISE]) + text[at + rng.randint(0, 1) :]
        if rng.random() < 0.2:
            text = rng.choice([text.upper(), text.replace("k", "\u212a"), text.replace("s", "\u017f")])
        before, after = ("".join(rng.choices(NOISE + WORDS, k=rng.choice([0, 0, 1, 9]))) for _ in "ab")
        line = (before + text + after + rng.choice(["\n", "\n", "\r\n", "\r"])).encode(errors="surrogateescape")
        lines.append(rng.randbytes(rng.randrange(40)) if rng.random() < 0.1 else line)
    return patterns, b"".join(lines)[: rng.choice([None, -1])]


def line_spans(block):
    return [line.span(1) for line in re.finditer(rb"([^\r\n]*)(?:\r\n|\r|\n|\Z)", block) if line.start() < len(block)]


def reference(patterns, block):
    """Every pattern on every line."""
    regexes = [compile_pattern(pattern) for pattern in patterns]
    return [
        (start, end, index)
        for start, end in line_spans(block)
        for index, regex in enumerate(regexes)
        if regex.contains(block[start:end].decode(errors="replace"))
    ]
