"""What FFmpeg overlooks in a file's bytes: headers with a false length, chained Ogg streams and lost Ogg pages."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

_TAG = re.compile(rb"ID3[\x02-\x04]|TAG|APETAGEX|LYRICSBEGIN")
_CHUNK_NAME = re.compile(rb"[\w ()]{4}")
_TRAILER = re.compile(rb"LIST.{4}(?:INFO|adtl)|id3 .{4}ID3|ID3 .{4}ID3", re.DOTALL)
_TRAILER_BYTES = 1 << 20
_PADDING_BYTES = 512
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass
class Part:
    """The bytes of a file from `start` to `stop`, for FFmpeg to read as a file of their own."""

    file: BinaryIO
    start: int
    stop: int
    corrections: dict[int, bytes] = field(default_factory=dict)
    """What to read instead of the file's bytes, by position."""
    untimed_pages: set[int] = field(default_factory=set)
    """Where an Ogg page follows lost ones. FFmpeg gives it their time, and is right again from the next page."""
    cut_off: bool = False
    _position: int = 0

    @property
    def name(self) -> str:
        """FFmpeg takes the suffix as a hint of the format."""
        return str(getattr(self.file, "name", "")).encode(errors="replace").decode()

    @property
    def size(self) -> int:
        return self.stop - self.start

    def at(self, position: int, count: int) -> bytes:
        if not 0 <= position < self.size:
            return b""
        self.file.seek(self.start + position)
        return self.file.read(min(count, self.size - position))

    def find(self, data: bytes, position: int) -> int:
        """Where `data` next occurs, or else the end."""
        count = 2 * len(data)
        while position < self.size:
            if (found := self.at(position, count).find(data)) >= 0:
                return position + found
            position += count - len(data)
            count = max(count, io.DEFAULT_BUFFER_SIZE)
        return self.size

    def read(self, count: int) -> bytes:
        data = bytearray(self.at(self._position, count))
        for position, correction in self.corrections.items():
            for index, byte in enumerate(correction, position - self._position):
                if 0 <= index < len(data):
                    data[index] = byte
        self._position += len(data)
        return bytes(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


def split(file: BinaryIO) -> Iterator[Part]:
    """The parts of a seekable file that play one after another. Only Ogg has more than one."""
    whole = Part(file, file.tell(), file.seek(0, io.SEEK_END))
    magic = whole.at(0, 4)
    if magic == b"OggS":
        yield from _ogg_streams(whole)
        return
    if length := _find_length(whole, magic):
        _correct_length(whole, length)
    yield whole


def tag_bytes(data: bytes) -> int:
    """The length of the tag that starts `data`, or 0. APE and lyrics tags last to the end of the file."""
    if not _TAG.match(data):
        return 0
    if data.startswith(b"ID3"):
        return 10 + sum(byte << 7 * place for place, byte in enumerate(data[9:5:-1]))
    return 128 if data.startswith(b"TAG") else 1 << 40


class _Chunks(NamedTuple):
    """How a format lays out its chunks, each of which is a name, a size and content."""

    first: int
    name_bytes: int
    size_format: str
    alignment: int
    size_counts_header: bool = False


_CHUNKS = {
    b"RIFF": _Chunks(12, 4, "<I", 2),
    b"RF64": _Chunks(12, 4, "<I", 2),
    b"RIFX": _Chunks(12, 4, ">I", 2),
    b"FORM": _Chunks(12, 4, ">I", 2),
    b"caff": _Chunks(8, 4, ">Q", 1),
    b"riff": _Chunks(40, 16, "<Q", 8, size_counts_header=True),
}


class _Length(NamedTuple):
    """The header's field that gives the sound's length, in bytes from `origin`."""

    position: int
    format: str
    origin: int


def _number(part: Part, position: int, format: str) -> int:
    size = struct.calcsize(format)
    return int(struct.unpack(format, part.at(position, size).ljust(size, b"\0"))[0])


def _find_length(part: Part, magic: bytes) -> _Length | None:
    if magic == b".snd":
        return _Length(8, ">I", _number(part, 4, ">I"))
    if magic not in _CHUNKS:
        return None
    chunks = _CHUNKS[magic]
    position = chunks.first
    while _CHUNK_NAME.fullmatch(name := part.at(position, 4)):
        size_at = position + chunks.name_bytes
        origin = position if chunks.size_counts_header else size_at + struct.calcsize(chunks.size_format)
        if name in (b"data", b"SSND"):
            return _Length(28, "<Q", origin) if magic == b"RF64" else _Length(size_at, chunks.size_format, origin)
        position = max(origin + _number(part, size_at, chunks.size_format), size_at)
        position += -position % chunks.alignment
    return None


def _correct_length(part: Part, length: _Length) -> None:
    """An interrupted recorder leaves too small a length, a pipe a placeholder, and a cut-off copy too great a one."""
    declared = _number(part, length.position, length.format)
    end = length.origin + declared
    largest = 256 ** struct.calcsize(length.format) - 1
    placeholder = any(abs(declared - value) <= 1 << 24 for value in (largest, largest // 2))
    if end > part.size and not placeholder:
        part.cut_off = end > part.size + 1
    elif end > part.size or not declared or not _sound_ends_at(part, end):
        part.stop = part.start + _trailer_position(part, length.origin)
        part.corrections[length.position] = struct.pack(length.format, min(part.size - length.origin, largest))
        if part.at(0, 4) == b"FORM":  # in AIFF alone, FFmpeg heeds the whole file's length too
            part.corrections[4] = struct.pack(">I", min(part.size - 8, largest // 2))


def _sound_ends_at(part: Part, end: int) -> bool:
    """Whether no more than padding, a tag or another chunk follows. Not all writers align their chunks."""
    if part.size - end <= _PADDING_BYTES:
        return True
    chunks = _CHUNKS.get(part.at(0, 4), _CHUNKS[b"FORM"])
    for position in (end, end + -end % chunks.alignment):
        head = part.at(position, 12)
        fits = _number(part, position + chunks.name_bytes, chunks.size_format) <= part.size - position
        if _TRAILER.match(head) or _TAG.match(head) or (_CHUNK_NAME.match(head) and fits):
            return True
    return False


def _trailer_position(part: Part, origin: int) -> int:
    """Where the chunks of tags after the sound begin, or else the end."""
    start = max(part.size - _TRAILER_BYTES, origin)
    found = _TRAILER.search(part.at(start, _TRAILER_BYTES))
    return start + found.start() if found else max(part.size, origin)


def _ogg_streams(whole: Part) -> Iterator[Part]:
    """Chained streams may differ in codec, rate and channels, so each needs a decoder of its own."""
    stream = Part(whole.file, whole.start, whole.stop)
    due = 0
    ended = False
    in_headers = True
    for position, page in _ogg_pages(whole):
        begins = bool(page[5] & 2)
        if begins and not in_headers:
            stream.stop = whole.start + position
            stream.cut_off = position > due and not ended
            yield stream
            stream = Part(whole.file, stream.stop, whole.stop)
        elif position > due:
            stream.untimed_pages.add(whole.start + position - stream.start)
        due = position + len(page)
        ended = bool(page[5] & 4)
        in_headers = begins
    stream.cut_off = whole.size > due and not ended
    yield stream


def _ogg_pages(part: Part) -> Iterator[tuple[int, bytes]]:
    """Each intact page and its position."""
    position = 0
    while len(head := part.at(position, 27 + 255)) >= 27:
        segments = head[27 : 27 + head[26]]
        page = part.at(position, 27 + len(segments) + sum(segments)) if head.startswith(b"OggS") else b""
        if page and _is_intact(page):
            yield position, page
            position += len(page)
        else:
            found = head.find(b"OggS", 1)
            position += found if found > 0 else len(head) - 3


def _is_intact(page: bytes) -> bool:
    """Ogg's checksum is zlib's, with the bits in the other order and without the inversions."""
    unsigned = (page[:22] + bytes(4) + page[26:]).translate(_BITS_REVERSED)
    checksum = zlib.crc32(unsigned, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return checksum.to_bytes(4, "big").translate(_BITS_REVERSED) == page[22:26]
