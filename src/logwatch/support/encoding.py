"""Turns the bytes of a file that a person saved into text."""

import codecs
from json import detect_encoding


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Older Windows editors save in Windows-1252, whose accented letters are not valid UTF-8."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("logwatch.cp1252", _as_windows_1252)


def decode_text(data: bytes) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return data.decode(detect_encoding(data), "logwatch.cp1252")
