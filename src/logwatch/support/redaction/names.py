"""Secrets that are given a telling name: in assignments, flags, JSON, YAML, XML, printed objects and sentences."""

from collections.abc import Callable, Iterator

from logwatch.support.lazy import lazy
from logwatch.support.redaction.values import (
    QUOTE,
    Span,
    could_be_secret,
    is_measurement,
    looks_generated,
    looks_random,
    value_at,
)

_KEYWORDS = ("pass", "pw", "secret", "cred", "token", "key", "auth", "session", "_pat")
_TELLING = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd|(?:_|\b)pw|secret|cred(?:s|entials?)|token|(?:api)?key|auth"
    r"|session(?:_?id)?|_pat)"
)
_NAME_END = lazy(
    rf"{_TELLING}(?:[_-]?(?:\d{{1,3}}|v\d|base(?:64)?|b64|value|data|string|prod|dev)"
    rf"|(?P<tail>(?:_(?!{_TELLING})[a-z]{{1,12}}){{1,3}}))?"
    r"(?![a-z0-9_-])"
)
_ABOUT_A_SECRET = lazy(r"_(?:ids?|hash|sha|digest|commit|rev|revision|name|path|file|dir|url|uri|arn|ref|version)$")
_MAX_NAME = 64
_MAX_REREAD = 256
_NAME = lazy(r"(?:(?:api|access|secret|license|cache|public) )?[a-z0-9_-]*$")

_SIGN = r"(?::{0,3}=>?|[?.+]=|:|%3[ad]|\\u003d|&\#61;)"
# What may stand between a name and its value. It is matched in lower case, with `?` for a table's `│`.
_GAP = lazy(
    rf"""(?x)
        (?P<assigned>
            {QUOTE}?(?:,\ ?|\ |\n[^\n]{{0,40}}?[ ]){QUOTE}?value{QUOTE}?\ ?[:=]\ ?     # "name": NAME, "value": VALUE
          | :\ [|>]-?\n\ {{1,40}}                                                      # a block of text in YAML
          | (?:{QUOTE}\]?|:\ str|\ string)?\ {{0,40}}{_SIGN}(?![=:])[ \t]{{0,40}}
          | \ \.{{3,80}}\                                                              # Megatron's table of arguments
          | >(?=[^<>\n]{{1,512}}</)|>\n\ {{0,40}}(?=[^<>\s]{{1,512}}\s{{1,40}}</)
        )
      | (?P<listed>{QUOTE},\ ?(?=b?{QUOTE}))
      | (?P<spoken>\ {{1,80}}[|?]\ {{1,80}}|==|(?:\ (?:is|was|provided|given|used):?)?[ \t]{{1,8}})"""
)
_VALUE_THEN_NAME = lazy(r"""["']value["']: ?(["'])(.{1,512}?)\1, ?["'](?:name|key)["']: ?["']([\w.-]{1,64})["']""")

# How much a name tells. It is matched in lower case, with `_` between its words.
_HARMLESS = lazy(
    r"(?:(?:^|_)(?:cache|sort|primary|foreign|partition|public|pub|hash|dedup|idempotency|object|s3|rng|prng)_?key"
    r"|(?:^|_)(?:eos|bos|pad|unk|sep|cls|mask|stop|start|end|image|special|per|next|first|last)_token"
    r"|bypass|compass|^oldpwd|^session)$"
)
_ALWAYS_SECRET = lazy(
    r"(?:pass(?:word|wd|phrase|code)|pwd|secret|credentials?"
    r"|(?:api|access|secret|private|account|license|wandb|auth|encryption|signing|master|subscription)_?key"
    r"|(?:api|access|auth|bearer|refresh|session|security|secret|private|hub|hf)_?token"
    r"|(?:db|pg|ssh|user|admin|root|mail|smtp|ftp|sql|redis|proxy|registry)_?(?:pass|pw))(?:_?\w{1,6})?$"
)
_VARIABLE = lazy(r"[A-Z\d_]+(?:PASS|_PW|TOKEN|KEY|_PAT|_AUTH|_CREDS)")
_WORD_BREAK = lazy(r"(?<=[a-z])(?=[A-Z])|[ -]")

_SOURCE_CODE = lazy(
    r"(?:args|self|cfg|conf|config|opts?|os|settings|\w{1,20}_(?:args|arguments|config))\.[A-Za-z_]"
    r"|[a-z_][a-z_.]{2,60}[(\[]|(?:[a-z]{1,20}_){0,4}(?:password|passwd|secret|credentials?|token|key)[,)]"
)
_SENTENCE = lazy(r"(?i)(?:no|not|the|an?|is|to|invalid|incorrect|missing|unable|failed|cannot|could|permission) [a-z]")


def _test_for(name: str, tail: str | None) -> Callable[[str], bool] | None:
    """What a value must look like to be a secret under this name. The vaguer the name, the more it takes.

    `tail` holds any words after the telling one, as in `API_KEY_BACKUP` and `key_padding_mask`.
    """
    if tail:
        return None if _ABOUT_A_SECRET.search(tail) else looks_random
    if name == "PWD":
        return _is_no_folder
    words = _WORD_BREAK.sub("_", name).lower().strip("_")
    if _HARMLESS.search(words):
        return None
    if _ALWAYS_SECRET.search(words):
        return _is_no_count
    if _VARIABLE.fullmatch(name):
        return _is_no_word if name.endswith("KEY") else _is_no_measurement
    return looks_random if "key" in words or "session" in words else looks_generated


def _is_no_folder(value: str) -> bool:
    return not value.startswith("/")


def _is_no_count(value: str) -> bool:
    return not (value.isdigit() and len(value) < 4)


def _is_no_measurement(value: str) -> bool:
    return not is_measurement(value) or (value.isdigit() and len(value) >= 6)


def _is_no_word(value: str) -> bool:
    """`LABEL_KEY=input_ids` and `DATA_KEY=train/part-0.bin` name entries."""
    is_one_piece = len(value) >= 6 and not {*value} & {*"_./"}
    return looks_random(value) or (is_one_piece and (len(value) >= 20 or not value.isalpha()))


def is_secret(name: str, value: str) -> bool:
    """For a name and a value that are already apart."""
    lowered = name.lower()
    if not any(keyword in lowered for keyword in _KEYWORDS):
        return False
    end = next((end for end in _NAME_END.finditer(lowered) if end.end() == len(lowered)), None)
    test = _test_for(name, end["tail"]) if end else None
    return test is not None and could_be_secret(value) and test(value)


def find(text: str, lowered: str) -> Iterator[Span]:
    if not any(keyword in lowered for keyword in _KEYWORDS):
        return
    position = judged_to = 0
    while end := _NAME_END.search(lowered, position):
        position = end.end()
        gap = _GAP.match(lowered, position)
        # A value that is no secret may hold a name of its own, but reading it again and again would not be linear.
        if gap is None or gap.end() < judged_to - _MAX_REREAD:
            continue
        found = _NAME.search(lowered, max(0, position - _MAX_NAME), position)
        assert found is not None
        name = text[found.start() : position]
        if text.endswith("://", 0, found.start()):
            continue  # It is the user in a URL, as in `https://oauth2:PASSWORD@host`, and the host must stay.
        if test := _test_for(name, end["tail"]):
            (start, stop), quoted = value_at(text, gap.end())
            judged_to = max(judged_to, stop)
            if gap.lastgroup != "assigned":
                test = _weakened(test, name, gap.lastgroup, text[max(0, found.start() - 3) : found.start()], quoted)
            if _is_value(text, start, stop, quoted, name) and test(text[start:stop]):
                yield start, stop
                position = stop
    if "value" in lowered:
        yield from (pair.span(2) for pair in _VALUE_THEN_NAME.finditer(text) if is_secret(pair[3], pair[2]))


def _weakened(
    test: Callable[[str], bool], name: str, gap: str | None, before: str, quoted: bool
) -> Callable[[str], bool]:
    """After a space or a comma there may be just the next word, unless the name is a flag or starts a pair."""
    if name.startswith("-") or (gap == "listed" and "(" in before):
        return test
    if test is _is_no_count and gap == "spoken" and quoted and name.lower() == "password":
        return test
    return looks_generated if test is _is_no_count and name.lower() != "secret" else looks_random


def _is_value(text: str, start: int, stop: int, quoted: bool, name: str) -> bool:
    value = text[start:stop]
    if not could_be_secret(value):
        return False
    if name.startswith("-") and (value.startswith("--") or value == name.lstrip("-").upper().replace("-", "_")):
        return False  # the next flag, or a usage message
    if quoted:
        return True
    return not (value.startswith(("{", "[", "(")) or _SOURCE_CODE.match(text, start) or _SENTENCE.match(text, start))
