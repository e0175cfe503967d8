"""Where a printed value ends, and whether it could be a secret."""

from logwatch.support.lazy import lazy

MASK = "[redacted]"
Span = tuple[int, int]

QUOTE = r"""(?:\\{0,7}["'`]|&quot;|&\#(?:39|x27|34);|%2[27])"""
"""Plain, or as JSON, HTML or a URL escapes it."""
NEXT_ARGUMENT = rf"(?:[ \t]{{1,8}}|{QUOTE}, ?(?=b?{QUOTE}))"
"""What parts two arguments of a command, in a shell or in a printed list."""

_OPENING_QUOTE = lazy(rf"(?:SecretStr\(|[bru])?({QUOTE})")
_UNQUOTED = lazy(
    r"""(?x)(?:
        [^\s"'`\\,;&%<]
      | \\(?![nrt"'\\]|u00)                                         # a backslash that starts no escape
      | [,;&](?![\s"'\\]|$|amp;|quot;|\#\w{2,3};|[\w.-]{1,40}[=:])  # a separator with no field after it
      | %(?!2[0267]|0[AaDd])
      | <(?!/|br)
    )*"""
)
_MAX_QUOTED = 4096
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}

_PLACEHOLDER = lazy(
    r"""(?x)
        (?i:none|null|nil|true|false|yes|no|on|off|unset|required|optional|\(null\))
      | \$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\{.*|\(.*) | \{[\w.\[\]{} ]*\} | %\(?\w*\)?s | <[^<>]*>? | \[[A-Z]+\]
      | \[redacted.* | [*x.\#_|>-]+ | [\[({]+[\])}]*"""
)
_PATH = lazy(r"(?:~|\.\.?)?/(?:[a-z_.][a-z\d_.-]*|Users)(?:/[\w.@=+~/-]*)?|[\w./-]+\.(?:json|ya?ml|pem|key|txt|pt|py)")
_MEASUREMENT = lazy(r"[-+]?\d[\d,]{0,11}(?:\.\d+)?(?:[eE][-+]?\d{1,3})?(?:[a-zA-Zµ%]{1,5}(?:/[a-z]{1,8})?)?")
_CASE_CHANGE = lazy(r"[a-z][A-Z]")
_WORDS = lazy(r"(?:(?:[A-Z]?[a-z]{2,16}|[A-Z]{1,8}(?![a-z]))){1,4}\d{0,4}[a-z]?|\d+")
_PIECE = lazy(r"[A-Za-z\d]+")
_UUID = lazy(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


def value_at(text: str, start: int) -> tuple[Span, bool]:
    """Return the value that starts here, without its quotes, and whether it had any."""
    if opening := _OPENING_QUOTE.match(text, start):
        start, quote = opening.end(), opening[1]
        end = text.find(quote, start, start + _MAX_QUOTED)
        while end > start and text[end - 1] == "\\" and len(quote) == 1:
            end = text.find(quote, end + 1, start + _MAX_QUOTED)
        if end >= 0 and text.find("\n", start, end) < 0:
            return (start, end), True
    unquoted = _UNQUOTED.match(text, start)
    assert unquoted is not None
    return (start, start + len(_without_punctuation(unquoted[0]))), opening is not None


def _without_punctuation(value: str) -> str:
    """Leave out a full stop, and brackets that were opened before the value."""
    for _ in range(8):
        last = value[-1:]
        unopened = last in _BRACKETS and value.count(last) > value.count(_BRACKETS[last])
        if not (unopened or last in (".", ":")):
            break
        value = value[:-1]
    return value


def could_be_secret(value: str) -> bool:
    """False for what stands in for a secret: nothing, `None`, `$NAME`, stars, or the path of a file that holds it."""
    return bool(value) and not (_PLACEHOLDER.fullmatch(value) or _PATH.fullmatch(value))


def is_measurement(value: str) -> bool:
    return _MEASUREMENT.fullmatch(value) is not None


def looks_generated(value: str) -> bool:
    """Letters mixed with digits, or cases mixed more than words mix them."""
    if len(value) < 8 or " " in value or value[0] in "<[({" or is_measurement(value):
        return False
    if any(map(str.isdigit, value)):
        return len(value) >= 16 or sum(map(str.isalpha, value)) > 1
    return len(_CASE_CHANGE.findall(value)) * 6 >= len(value) or (len(value) >= 24 and value.isalpha())


def looks_random(value: str) -> bool:
    """Long, and not made of words and numbers as `model.layers.0.conv2d` is."""
    if len(value) < 16 or not looks_generated(value):
        return False
    pieces = _PIECE.findall(value)
    return bool(_UUID.search(value)) or any(len(piece) >= 10 and not _WORDS.fullmatch(piece) for piece in pieces)
