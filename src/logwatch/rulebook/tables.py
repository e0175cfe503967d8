"""Tables of error codes: a few patterns find the code, and a lookup finds its rule."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from logwatch.rulebook.rule import Examples, Rule, compiled

# A message this long means the same wherever it stands; a shorter one, such as "invalid argument", needs a wrapper.
_UNMISTAKABLE_LENGTH = 25


def _key(spelling: str) -> str:
    """`IllegalAddress`, `ILLEGAL_ADDRESS` and `illegal_address` are one code."""
    return spelling.lower().replace("_", "")


def _alternatives(texts: list[str]) -> str:
    longest_first = sorted(set(texts), key=lambda text: (-len(text), text))
    return re.sub(r"[.()+*?\[\]]", r"\\\g<0>", "|".join(longest_first))


class CodeTable(Struct, frozen=True):
    id: str
    pattern: tuple[str, ...]
    group: str
    rule_ids: dict[str, str | None]
    """By key. None marks a code that is no failure."""
    otherwise: str

    def look_up(self, pattern: str, text: str) -> str | None:
        match = compiled(pattern).search(text)
        if not match:
            return None
        # A pattern that is the code alone has no group, because RE2 finds a group's place far more slowly.
        code = match.group(self.group if "(?P<" in pattern else 0)
        return self.rule_ids.get(_key(code), self.otherwise)


class CodeTableSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table as a pack writes it; rules/README.md has the format."""

    id: str
    title: str
    pattern: tuple[str, ...]
    group: str
    unless: tuple[str, ...] = ()
    otherwise: str
    defaults: dict[str, Any] = {}
    kinds: dict[str, dict[str, Any]]
    examples: Examples
    unlisted: Examples
    rows: str

    def expand(self) -> tuple[CodeTable, list[Rule]]:
        rows = list(self._rows())
        texts = [text for _, kind, *cells in rows if kind != "-" for text in cells if " " in text]
        patterns = tuple(self._fill(pattern, texts) for pattern in self.pattern)
        shared = {"id": "", "title": "", "pattern": patterns, "unless": self.unless, "table": self.id, **self.defaults}
        kinds = {name: msgspec.convert(shared | kind, Rule, strict=False) for name, kind in self.kinds.items()}
        rules = []
        rule_ids: dict[str, str | None] = {}
        for name, kind, text, *spellings in rows:
            rule_id = None if kind == "-" else f"{self.id}.{name}"
            for spelling in (name, text, *spellings):
                rule_ids.setdefault(_key(spelling), rule_id)
            if rule_id:
                words = {"name": name, "NAME": name.upper(), "Name": name.title().replace("_", ""), "text": text}
                examples = Examples(
                    tuple([example.format_map(words) for example in self.examples.match]),
                    tuple([example.format_map(words) for example in self.examples.no_match]),
                )
                title = self.title.format_map(words)
                rules.append(msgspec.structs.replace(kinds[kind], id=rule_id, title=title, examples=examples))
        rules.append(msgspec.structs.replace(kinds["otherwise"], id=self.otherwise, examples=self.unlisted))
        return CodeTable(self.id, patterns, self.group, rule_ids, self.otherwise), rules

    def _rows(self) -> Iterator[list[str]]:
        for row in self.rows.splitlines():
            names, *cells = [cell.strip() for cell in row.split("|")]
            for name in names.split():
                yield [name, *cells]

    @staticmethod
    def _fill(pattern: str, texts: list[str]) -> str:
        if "{long_texts}" in pattern:
            return pattern.replace("{long_texts}", _alternatives([t for t in texts if len(t) >= _UNMISTAKABLE_LENGTH]))
        if "{short_texts}" in pattern:
            return pattern.replace("{short_texts}", _alternatives([t for t in texts if len(t) < _UNMISTAKABLE_LENGTH]))
        return pattern
