"""Decoding an audio track on a player's clock, and finding the stretches that damage took from it.

Most formats stamp their packets with times, which say how long a hole is. In bare streams such as MP3, FFmpeg only
counts frames, so a hole is measured in bytes: that is exact at a constant bit rate, and a guess at any other.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import av
import numpy as np

from amt.audio.parts import Part, tag_bytes
from amt.errors import AmtError

_LEAST_GAP_S = 0.04  # smaller jumps in time stamps are jitter
_STAMP_STEP_S = 0.002
_MOST_GAP_S = 600  # and larger ones a new clock
_LEAST_SHORTFALL_S = 0.2  # headers differ in whether they count an encoder's padding
_MOST_GUESSED_S = 0.1
_OVERHEAD_BYTES = 1000  # the most that a container puts between two packets
_LEAD_IN_BYTES = 4096  # the most padding and index before a bare stream's sound
_BARE = {"mp3", "aac", "ac3", "eac3"}
_UNSTAMPED = {"avi", "wav"}  # their times too are only counted
_FROM_ZERO = {"flac", "matroska,webm"}  # a first time stamp that is later means that the start is lost
_CHECKSUMMED = {"flac", "wavpack", "ac3", "eac3"}
# FFmpeg's length for these is an estimate or may be a placeholder. For most of them, `Part` knows better.
_UNRELIABLE_LENGTH = {"wav", "w64", "aiff", "au", "caf", "ogg", "asf", "mpeg", "mpegts"}


class Loss(NamedTuple):
    """A stretch of the recording that the file does not hold. Its end is not always known."""

    start_s: float
    stop_s: float | None = None

    def __str__(self) -> str:
        start = f"from {self.start_s:.2f} s"
        return f"{start} on" if self.stop_s is None else f"{start} to {self.stop_s:.2f} s"


class Track:
    """The best audio track of a container, which starts `start_s` into the recording. A pipe has no `part`."""

    def __init__(
        self, container: Any, part: Part | None, name: str, start_s: float, on_loss: Callable[[Loss], object]
    ) -> None:
        self._stream = container.streams.best("audio")
        if self._stream is None:
            raise AmtError(f"{name}: has no audio track")
        if self._stream.codec_context is None:
            raise AmtError(f"{name}: its audio is in an unknown encoding")
        if self._stream.codec_context.name in _CHECKSUMMED:
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._container = container
        self._format = container.format.name
        self._bare = self._format in _BARE
        self._part = part
        self._name = name
        self._on_loss = on_loss
        self._start_s = start_s
        self.time_s = start_s
        """How far the frames so far reach, on the recording's clock."""
        self._due_s = None if container.start_time is None else container.start_time / av.time_base
        """The time stamp that the next frame should have."""
        if part and (part.untimed_pages or (self._format in _FROM_ZERO and container.duration)):
            self._due_s = min(self._due_s or 0.0, 0.0)
        self._other_tracks_s = 0.0
        self._damaged = False
        """Whether a packet failed since the last frame."""
        self._skipped_bytes = 0
        """The bytes since the last frame that were in no good packet and no tag."""
        self._read_to = 0
        """The position in the file after the last good packet or tag."""
        self._sizes: Counter[int] = Counter()
        """How many good packets had each size."""
        self._last_packet: Any = None
        self._decoded_s = 0.0
        self._measured_s = 0.0
        """The length of the holes that were measured in bytes."""

    def frames(self) -> Iterator[tuple[np.ndarray, int]]:
        """Each frame as `[channels, samples]` with its rate, and silence in place of what is missing."""
        for frame in self._decode():
            data = _samples(frame)
            rate = frame.sample_rate
            if missing := round(self._gap_s(frame) * rate):
                rest = 128 if data.dtype == np.uint8 else 0
                for start in range(0, missing, rate):
                    yield np.full((len(data), min(rate, missing - start)), rest, data.dtype), rate
            self.time_s += (missing + data.shape[1]) / rate
            self._decoded_s += data.shape[1] / rate
            self._damaged = False
            self._skipped_bytes = 0
            yield data, rate
        self._check_end()

    def _packets(self) -> Iterator[Any]:
        """Those of every track, since what lies between two of the audio's may be a picture, or damage."""
        try:
            yield from self._container.demux()
        except av.InvalidDataError, av.error.BlockingIOError:  # the second is MPEG-TS's, where it finds no packet
            self._damaged = True

    def _decode(self) -> Iterator[Any]:
        for packet in self._packets():
            if packet.stream is not self._stream:
                if packet.pts is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._other_tracks_s = max(self._other_tracks_s, end_s)
                self._pass(packet.pos, packet.size)
                continue
            position = self._locate(packet) if self._bare and packet.size else packet.pos
            in_tag = self._bare and position is not None and position < self._read_to
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self._damaged |= not in_tag
                frames = None
            if in_tag:
                self._pass(position, packet.size)
            elif self._is_untimed(packet, frames or []):
                self._damaged = True
            elif frames is not None:
                if packet.size:
                    self._pass(position, packet.size)
                    self._sizes[packet.size] += 1
                    self._last_packet = packet
                yield from frames

    def _is_untimed(self, packet: Any, frames: list[Any]) -> bool:
        """Whether damage next to a packet has left its time unknown."""
        if self._format == "flac":
            return len(frames) > 1 or any(frame.pts is None for frame in frames)
        return self._part is not None and packet.pos in self._part.untimed_pages

    def _pass(self, position: int | None, size: int) -> None:
        position = self._read_to if position is None else position
        self._skipped_bytes += max(position - self._read_to, 0)
        self._read_to = max(position + size, self._read_to)

    def _locate(self, packet: Any) -> int:
        """Where a bare stream's packet lies. Tags, as between two joined files, are passed, since they take no time."""
        data = bytes(packet)
        position: int = packet.pos
        if self._part and self._format == "aac":  # FFmpeg's count leaves out the bytes that it skips
            position = self._part.find(data, self._read_to)
        if position > self._read_to or tag_bytes(data):
            while self._part and (size := tag_bytes(self._part.at(self._read_to, 11))):
                self._read_to += size
        if not self._sizes and not self._damaged and (position < self._read_to + _LEAD_IN_BYTES or not self._part):
            self._read_to = max(position, self._read_to)
        return position

    def _gap_s(self, frame: Any) -> float:
        """The silence that belongs before a frame. A recorder that paused leaves a gap too, which is no loss."""
        if self._bare:
            gap_s = self._seconds(self._skipped_bytes) if self._skipped_bytes else 0.0
            self._measured_s += gap_s
        else:
            gap_s = self._stamped_gap_s(frame)
        if gap_s and (self._bare or self._damaged or self._skipped_bytes > _OVERHEAD_BYTES):
            self._on_loss(Loss(self.time_s, self.time_s + gap_s))
        return gap_s

    def _stamped_gap_s(self, frame: Any) -> float:
        stamp_s = frame.time
        if self._due_s is None:
            self._due_s = stamp_s or 0.0
        gap_s: float = 0.0 if stamp_s is None else stamp_s - self._due_s
        if abs(gap_s) <= (_STAMP_STEP_S if self._damaged else _LEAST_GAP_S):
            gap_s = 0.0
        self._due_s += gap_s + frame.samples / frame.sample_rate
        new_clock = not 0 <= gap_s < _MOST_GAP_S
        if self._damaged and self._decoded_s and (new_clock or self._format in _UNSTAMPED):
            raise self._untimed()
        return 0.0 if new_clock else gap_s

    def _seconds(self, byte_count: int) -> float:
        """How long some bytes of a bare stream play, in whole frames."""
        mean_size = sum(size * count for size, count in self._sizes.items()) / self._sizes.total()
        return float(round(byte_count / mean_size) * self._last_packet.duration * self._last_packet.time_base)

    def _has_constant_bit_rate(self) -> bool:
        usual = self._sizes.most_common(1)[0][0]
        return sum(self._sizes[usual + padding] for padding in (-2, -1, 0, 1, 2)) >= 0.98 * self._sizes.total() - 2

    def _shortfall_s(self) -> float:
        """How much more the header promised."""
        if self._format in _UNRELIABLE_LENGTH:
            return 0.0
        played_s = self.time_s - self._start_s
        if self._stream.duration is None:
            return float((self._container.duration or 0) / av.time_base - max(played_s, self._other_tracks_s))
        declared_s = float(self._stream.duration * self._stream.time_base)
        declared_bytes = declared_s * (self._stream.codec_context.bit_rate or 0) / 8
        if self._bare and self._part and declared_bytes <= self._part.size + 1:  # it may be estimated from the size
            return 0.0
        return declared_s - played_s

    def _check_end(self) -> None:
        if not self._decoded_s:
            raise AmtError(f"{self._name}: " + ("is damaged" if self._damaged else "holds no samples"))
        shortfall_s = self._shortfall_s()
        short = shortfall_s > _LEAST_SHORTFALL_S
        if self._measured_s > _MOST_GUESSED_S and not self._has_constant_bit_rate():
            raise self._untimed()
        if short and (self._measured_s or self._format == "avi"):  # what is missing may belong in a hole
            raise self._untimed()
        if short:
            self._on_loss(Loss(self.time_s, self.time_s + shortfall_s))
        elif self._ends_in_damage():
            self._on_loss(Loss(self.time_s))

    def _ends_in_damage(self) -> bool:
        if self._bare and self._part:
            rest = self._part.size - self._read_to
            return self._seconds(rest) > _LEAST_SHORTFALL_S and not tag_bytes(self._part.at(self._read_to, 11))
        if self._format == "mpegts" and self._part and not any(self._part.at(self._part.size - 1024, 1024)):
            return True  # zeros, where each 188 bytes should start with a mark
        return self._damaged or (self._part is not None and self._part.cut_off)

    def _untimed(self) -> AmtError:
        return AmtError(f"{self._name}: is damaged, and the times of what follows the damage cannot be known")


def _samples(frame: Any) -> np.ndarray:
    channels = frame.layout.nb_channels
    if frame.format.name == "s64":  # for which PyAV has no array
        data = np.frombuffer(frame.planes[0], np.int64, frame.samples * channels) / 2.0**63
    else:
        data = frame.to_ndarray()
    return data if frame.format.is_planar else data.reshape(-1, channels).T
