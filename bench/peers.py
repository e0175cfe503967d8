"""The programs that logwatch is measured against. None is needed to run it."""

import ctypes
import ctypes.util
import re
import subprocess
from pathlib import Path

import hyperscan

from logwatch.support.regex import normalise

Match = tuple[int, int, int]

_TOKEN = re.compile(r"\(\?P<\w+>|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\\.", re.DOTALL)
_WITHIN_LINE = {r"\s": r"[ \t\f]", r"\W": r"[^\w\n]", r"\D": r"[^\d\n]", r"\z": "$", r"\A": "^"}


def portable(pattern: str) -> str:
    """The same pattern for engines that see whole blocks: no class takes a line break, and no group has a name."""

    def rewrite(token: re.Match[str]) -> str:
        text = token[0]
        if text.startswith("[^"):
            return text[:-2] + r"\n-]" if text.endswith("-]") and text[-3] != "\\" else text[:-1] + r"\n]"
        if text.startswith("["):
            return text.replace(r"\s", r" \t\f")
        return "(?:" if text.startswith("(") else _WITHIN_LINE.get(text, text)

    rewritten = _TOKEN.sub(rewrite, normalise(pattern))
    return "".join(chr(byte) if byte < 128 else f"\\x{byte:02x}" for byte in rewritten.encode())


class Hyperscan:
    """Block mode with no start-of-match tracking: its fastest."""

    def __init__(self, patterns: list[str]) -> None:
        self._database = hyperscan.Database()
        expressions = [portable(pattern).encode() for pattern in patterns]
        self._database.compile(expressions, list(range(len(patterns))), flags=hyperscan.HS_FLAG_MULTILINE)

    def scan(self, block: bytes) -> None:
        """What is timed."""
        self.ends(block)

    def ends(self, block: bytes) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = []
        self._database.scan(block, lambda pattern, _start, end, _flags, _context: found.append((end, pattern)))
        return found

    def find(self, block: bytes) -> list[Match]:
        """Not timed: finding the lines is left off its bill."""
        return sorted(
            {(block.rfind(b"\n", 0, end) + 1, block.find(b"\n", end), pattern) for end, pattern in self.ends(block)}
        )


class SystemHyperscan(Hyperscan):
    """PyPI's build has no AVX2, while a distribution's takes the widest vectors that the processor has."""

    LIBRARY = ctypes.util.find_library("hs")
    _OnMatch = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_uint64, ctypes.c_uint64)

    def __init__(self, patterns: list[str]) -> None:
        self._library, count = ctypes.CDLL(self.LIBRARY), len(patterns)
        self._database, self._scratch, error = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        expressions = (ctypes.c_char_p * count)(*(portable(pattern).encode() for pattern in patterns))
        flags = (ctypes.c_uint * count)(*[hyperscan.HS_FLAG_MULTILINE] * count)
        ids, results = (ctypes.c_uint * count)(*range(count)), map(ctypes.byref, (self._database, error))
        assert not self._library.hs_compile_multi(
            expressions, flags, ids, count, hyperscan.HS_MODE_BLOCK, None, *results
        )
        assert not self._library.hs_alloc_scratch(self._database, ctypes.byref(self._scratch))

    def scan(self, block: bytes, on_match: object = None) -> None:
        """Timed with no callback, which through ctypes would cost more than the wheel's does."""
        assert not self._library.hs_scan(self._database, block, len(block), 0, self._scratch, on_match, None)

    def ends(self, block: bytes) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = []
        self.scan(block, self._OnMatch(lambda pattern, _start, end: found.append((end, pattern)) or 0))
        return found


def hyperscans(patterns: list[str]) -> dict[str, Hyperscan]:
    builds = {"Hyperscan from PyPI": Hyperscan(patterns)}
    return builds | ({"Hyperscan of the system": SystemHyperscan(patterns)} if SystemHyperscan.LIBRARY else {})


def fastest_hyperscan(rates: dict[str, float]) -> float:
    return max(rate for name, rate in rates.items() if name.startswith("Hyperscan"))


class PythonRe:
    def __init__(self, patterns: list[str]) -> None:
        self._searches = [re.compile(portable(pattern).encode()).search for pattern in patterns]

    def find(self, block: bytes) -> list[Match]:
        return [
            (line.start(), line.end() - 1, index)
            for line in re.finditer(rb".*\n", block)
            for text in [line[0][:-1]]
            for index, search in enumerate(self._searches)
            if search(text)
        ]


class Ripgrep:
    def __init__(self, patterns: list[str], folder: Path) -> None:
        (folder / "patterns").write_text("".join(f"(?:{portable(pattern)})\n" for pattern in patterns))
        options = (
            "--no-config --text --no-unicode --encoding none --threads 1 --dfa-size-limit 1G --regex-size-limit 1G"
        )
        self.command = ["rg", *options.split(), "--byte-offset", "--no-filename", "--file", str(folder / "patterns")]

    def line_starts(self, path: Path) -> list[int]:
        output = subprocess.run([*self.command, path], capture_output=True, check=False)
        assert output.returncode < 2, output.stderr
        return [int(line.partition(b":")[0]) for line in output.stdout.split(b"\n")[:-1]]


class Mtail:
    def __init__(self, patterns: list[str], folder: Path) -> None:
        # Each is wrapped in a group, since mtail reads a leading quantifier or flag as its own syntax.
        blocks = (
            f"/(?:{normalise(pattern).replace('/', chr(92) + '/')})/ {{\n  matches++\n}}\n" for pattern in patterns
        )
        (folder / "rules.mtail").write_text("counter matches\n" + "".join(blocks))
        limits = ["--max_regexp_length=100000", "--max_recursion_depth=10000"]
        self.command = [
            "mtail",
            "--one_shot",
            *limits,
            "--logtostderr",
            "--progs",
            str(folder / "rules.mtail"),
            "--logs",
        ]

    def match_count(self, path: Path) -> int:
        output = subprocess.run([*self.command, path], capture_output=True, check=True, text=True, errors="replace")
        return int(re.search(r'"Value": (\d+)', output.stdout)[1])
