"""Undoes compression and wide encodings, recognised by content."""

import codecs
import io
import zlib
from collections.abc import Iterator
from json import detect_encoding
from typing import Protocol

_CHUNK = 64 * 1024
_UNSUPPORTED = {b"\xfd7zXZ\0": "xz", b"BZh9": "bzip2", b"PK\3\4": "zip", b"\x04\x22\x4d\x18": "lz4"}


class Readable(Protocol):
    def readinto(self, buffer: memoryview, /) -> int | None: ...


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        while not self._rest:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class _Rewound:
    """Gives back the bytes that were read to recognise the format, without ever seeking: pipes cannot."""

    def __init__(self, start: bytes, rest: Readable) -> None:
        self._start = start
        self._rest = rest

    def readinto(self, buffer: memoryview, /) -> int | None:
        if not self._start:
            return self._rest.readinto(buffer)
        size = min(len(buffer), len(self._start))
        buffer[:size], self._start = self._start[:size], self._start[size:]
        return size + (self._rest.readinto(buffer[size:]) or 0 if size < len(buffer) else 0)


def read_up_to(stream: Readable, size: int) -> bytes:
    buffer, filled = memoryview(bytearray(size)), 0
    while filled < size and (count := stream.readinto(buffer[filled:])):
        filled += count
    return bytes(buffer[:filled])


def _gunzip(stream: Readable) -> Iterator[bytes]:
    member = None
    while data := read_up_to(stream, _CHUNK):
        while data:
            if member is None:
                if not (data := data.lstrip(b"\0")):  # padding after a member
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                yield member.decompress(data, 4 * _CHUNK)
            except zlib.error as error:
                raise OSError(f"corrupt gzip data ({error})") from None
            data, member = (member.unused_data, None) if member.eof else (member.unconsumed_tail, member)
    if member is not None:
        yield member.flush()
        if not member.eof:
            raise OSError("the gzip data is cut short")


def _unzstd(stream: Readable) -> Iterator[bytes]:
    import zstandard

    decompressor, frame = zstandard.ZstdDecompressor(), None
    while chunk := read_up_to(stream, _CHUNK):
        # Output cannot be capped, only input: 256 bytes give at most 8 MB.
        for start in range(0, len(chunk), 256):
            data = chunk[start : start + 256]
            while data:
                frame = frame or decompressor.decompressobj()
                try:
                    yield frame.decompress(data)
                except zstandard.ZstdError as error:
                    raise OSError(f"corrupt zstd data ({error})") from None
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame is not None:
        raise OSError("the zstd data is cut short")


def _transcode(stream: Readable, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while data := read_up_to(stream, _CHUNK):
        yield decoder.decode(data).encode()
    yield decoder.decode(b"", final=True).encode()


def _sniff(stream: Readable) -> tuple[bytes, Readable]:
    start = read_up_to(stream, 64)
    return start, _Rewound(start, stream)


def _decompress(start: bytes, stream: Readable) -> Readable | None:
    if start.startswith(b"\x1f\x8b"):
        return _Chunks(_gunzip(stream))
    if start.startswith(b"\x28\xb5\x2f\xfd") or start[1:4] == b"\x2a\x4d\x18":
        return _Chunks(_unzstd(stream))
    for magic, name in _UNSUPPORTED.items():
        if start.startswith(magic):
            raise OSError(f"{name} data; unpack it first (gzip and zstd are read as they are)")
    return None


def decompressed(fd: int) -> Readable:
    """A file as it was before compression. Damage raises OSError once all that precedes it has been read."""
    file = io.FileIO(fd, closefd=False)
    file.seek(0)
    start, stream = _sniff(file)
    return _decompress(start, stream) or stream


def as_utf8(stream: Readable) -> Readable:
    start, stream = _sniff(stream)
    if (unpacked := _decompress(start, stream)) is not None:
        start, stream = _sniff(unpacked)
    encoding = detect_encoding(start)
    # A UTF-8 log may start with binary junk, or with the NULs that truncation leaves, and must be read as it is.
    wide = encoding in ("utf-16", "utf-32") or (encoding.startswith("utf-16") and start.count(0) > len(start) / 3)
    return _Chunks(_transcode(stream, encoding)) if wide else stream
