"""The system-exclusive messages that change what a key sounds: Roland's GS, Yamaha's XG and the universal ones.

Each is turned into a setting of some of its port's channels.
"""

from collections.abc import Iterable, Iterator

# Statuses of our own, which no file can hold, for the messages that carry the settings to a channel.
DRUMS = 0x10
"""1 for drums, or 0 for pitched notes."""
PART_SHIFT = 0x20
MASTER_SHIFT = 0x30
"""In semitones, as the part's shift is."""
MASTER_CENTS = 0x40

_ROLAND = 0x41
_YAMAHA = 0x43
_EVERY_CHANNEL = range(16)
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)

Setting = tuple[int, Iterable[int], int]
"""Its status, its channels and its value."""


def settings(message: bytes) -> Iterator[Setting]:
    """What a message sets, which is mostly nothing that concerns us."""
    match list(message[:12]):
        case [0x41, _, 0x42, 0x12, 0x40, block, address, value, *rest]:
            yield from _gs_settings(block, address, [value, *rest])
        case [0x43, _, 0x4C, 0x08, channel, 0x07, mode, *_] if channel < 16:
            yield DRUMS, [channel], int(mode > 0)
        case [0x43, _, 0x4C, 0x08, channel, 0x08, shift, *_] if channel < 16:
            yield PART_SHIFT, [channel], shift - 64
        case [0x43, _, 0x4C, 0x00, 0x00, 0x06, shift, *_]:
            yield MASTER_SHIFT, _EVERY_CHANNEL, shift - 64
        case [0x43, _, 0x4C, 0x00, 0x00, 0x00, *nibbles] if len(nibbles) > 4:
            yield MASTER_CENTS, _EVERY_CHANNEL, _master_cents(nibbles)
        case [0x7F, _, 0x04, 0x03, low, high, *_]:
            yield MASTER_CENTS, _EVERY_CHANNEL, round((high * 128 + low - 8192) / 81.92)
        case [0x7F, _, 0x04, 0x04, _, shift, *_]:
            yield MASTER_SHIFT, _EVERY_CHANNEL, shift - 64


def _gs_settings(block: int, address: int, values: list[int]) -> Iterator[Setting]:
    if block >> 4 == 1 and address == 0x15:
        yield DRUMS, [_GS_CHANNELS[block & 15]], int(values[0] > 0)
    elif block >> 4 == 1 and address == 0x16:
        yield PART_SHIFT, [_GS_CHANNELS[block & 15]], values[0] - 64
    elif block == 0 and address == 0x05:
        yield MASTER_SHIFT, _EVERY_CHANNEL, values[0] - 64
    elif block == 0 and address == 0x00 and len(values) > 4:
        yield MASTER_CENTS, _EVERY_CHANNEL, _master_cents(values)


def _master_cents(nibbles: list[int]) -> int:
    """From four hexadecimal digits, in tenths of a cent around 0x400."""
    tenths = sum((nibble & 15) << shift for nibble, shift in zip(nibbles[1:], (8, 4, 0), strict=False)) - 0x400
    return round(tenths / 10)


def drum_banks(messages: Iterable[bytes]) -> tuple[int, ...]:
    """The banks that hold drum kits: General MIDI 2's, and XG's except on a Roland, where they hold pitched sounds."""
    makers = {message[0] for message in messages if message}
    return (120,) if _ROLAND in makers and _YAMAHA not in makers else (120, 126, 127)
