"""YAML, as people type and save it, to typed structs."""

import codecs
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from logwatch.support.documents import Duration, parse_document, parse_duration, read_document
from logwatch.support.errors import InputError


class Route(Struct, frozen=True):
    name: str
    first: int = 0
    last: int = 9

    def __post_init__(self):
        if self.last < self.first:
            raise ValueError("last must not be below first")


class Settings(Struct, frozen=True):
    title: str = ""
    level: Literal["low", "very_high"] = "low"
    wait: Duration | None = None
    paths: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    routes: tuple[Route, ...] = ()
    port: Annotated[int, Meta(ge=1, le=65535)] = 80
    loud: bool = False
    kmsg: bool | str = False


def parse(text):
    return parse_document(text.encode() if isinstance(text, str) else text, "f.yaml", Settings)


SAMPLE = "title: >-\n  café\n  noir\npaths:\n  - a\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (b"", "cp1252"),
    ],
)
def test_any_encoding_and_line_ending(mark, encoding, ending):
    assert parse(mark + SAMPLE.replace("\n", ending).encode(encoding)) == Settings(title="café noir", paths=("a",))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Settings()),
        ("title:\nroutes:", Settings()),
        ("level: Very-High", Settings(level="very_high")),
        ("paths: one", Settings(paths=("one",))),
        ("title: no", Settings(title="no")),
        ("labels: {version: 1.10, on: 007}", Settings(labels={"version": "1.10", "on": "007"})),
        ("port: '9090'\nloud: Yes", Settings(port=9090, loud=True)),
        ("wait: 1h30m", Settings(wait=5400)),
        ("kmsg: true", Settings(kmsg=True)),
        ("kmsg: /dev/kmsg", Settings(kmsg="/dev/kmsg")),
        ("routes: [&a {name: a, first: 2}, {<<: *a, name: b}]", Settings(routes=(Route("a", 2), Route("b", 2)))),
        ("---\ntitle: a\n---\n", Settings(title="a")),
    ],
)
def test_values_as_typed(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title: a\nprot: 1", r"^f\.yaml:2: unknown key 'prot' \(did you mean 'port'\?\)$"),
        ("zzz: 1", r":1: unknown key 'zzz' \(expected one of title, level"),
        ("port: 1\n\nport: 2", r":3: duplicate key 'port', first given on line 1"),
        ("port: 1\nPort: 2", r":2: duplicate key 'port'"),
        ("port: eighty", r":1: 'port': 'eighty' is not a whole number"),
        ("port: 70000", r":1: 'port': must be at most 65535"),
        ("loud: maybe", r":1: 'loud': 'maybe' is neither true nor false"),
        ("wait: soon", r":1: 'wait': 'soon' is not a duration"),
        ("title: [a]", r":1: 'title' must be a single value, not a list"),
        ("routes:\n  - name: a\n  - first: 1", r":3: 'name' is missing"),
        ("routes:\n  - name: a\n    first: 5\n    last: 1", r":4: last must not be below first"),
        ("paths:\n\t- a", r":2: invalid YAML: .*not tabs"),
        ('port: 1\ntitle: "\\d+"', r":2: invalid YAML: .*single quotes"),
        ("title: 'open\nport: 1\n", r":1: invalid YAML: .*quote is not closed"),
        ("```yaml\nport: 1\n```", r":1: invalid YAML: .*Markdown fence"),
        ("title:\xa0a\nport: 1", r":2: invalid YAML: .*no-break space"),
        ("title: a: b", r":1: invalid YAML: .*quote text that holds ': '"),
        ("paths: *logs", r":1: no anchor is named 'logs'"),
        ("paths: &a [*a]", r":1: no anchor is named 'a'"),
        ("title: !secret x", r":1: text that starts with '!' needs quotes"),
        ("title: a\n---\ntitle: b", r":2: a second document"),
        ("just a sentence", r":1: the file must hold 'key: value' lines"),
        ("title: a\nport: \x01", r":2: holds a control character"),
    ],
)
def test_mistakes_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_hostile_input_is_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
    for text, message in (
        (bomb, "aliases expand to more than"),
        (f"title: &a {'x' * 100_000}\npaths: [{'*a, ' * 1000}]", "aliases expand to more than"),
        ("[" * 40, "nested more than 32 levels"),
        ("[" * 100_000, "nest"),
        (read_document("/dev/zero"), "larger than the limit of 4 MiB"),
    ):
        with pytest.raises(InputError, match=message):
            parse(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30", 30),
        ("0.5", 0.5),
        ("30s", 30),
        ("30 S", 30),
        ("250ms", 0.25),
        ("5 min", 300),
        ("1h 30m", 5400),
        ("7d", 604800),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "s", "-5", "nan", "inf", "5 parsecs", "1h30", "1,5m"])
def test_not_durations(text):
    with pytest.raises(InputError, match="is not a duration"):
        parse_duration(text)
