"""Key and time signatures, and their names as people type them."""

import re
import unicodedata
from typing import Any, NamedTuple

from amt.errors import AmtError

type Metre = tuple[int, int]
"""Numerator and denominator."""

COMMON_TIME = (4, 4)

_FIFTHS = "FCGDAEB"
_KEY = re.compile(
    r"(?P<letter>[A-G])[ _-]?(?:(?P<sharp>[#♯]|sharp)|(?P<flat>[b♭]|flat))?[ :_-]*(?P<mode>maj(?:or)?|min(?:or)?|m)?",
    re.IGNORECASE,
)
_METRE = re.compile(r"([0-9]{1,3}) ?[/:\N{FRACTION SLASH}] ?([0-9]{1,3})")
_METRE_SIGNS = {
    **dict.fromkeys(("c", "common", "common time"), COMMON_TIME),
    **dict.fromkeys(("c|", "¢", "cut", "cut time", "alla breve"), (2, 2)),
}
_NUMERATORS = range(2, 25)
_DENOMINATORS = (1, 2, 4, 8, 16)


class Key(NamedTuple):
    sharps: int
    """In the signature, where flats count as negative."""
    minor: bool = False

    @classmethod
    def spelled(cls, letter: str, accidental: int, minor: bool) -> Key:
        """One that no signature spells, as D# major, becomes its twin."""
        sharps = _FIFTHS.index(letter.upper()) - 1 + 7 * accidental - 3 * minor
        return cls(sharps if abs(sharps) <= 7 else (sharps + 5) % 12 - 5, minor)

    @property
    def tonic(self) -> int:
        """As a pitch class, where C is 0."""
        return (7 * self.sharps + 9 * self.minor) % 12

    @property
    def name(self) -> str:
        """Such as `Eb major`."""
        accidental, letter = divmod(self.sharps + 1 + 3 * self.minor, 7)
        return f"{_FIFTHS[letter]}{('b', '', '#')[accidental + 1]} {'minor' if self.minor else 'major'}"


def key_named(name: str) -> Key | None:
    """`Eb major`, `Eb:maj`, `E-flat major` and `Eb` are one key, and `c#m` is a minor one.

    A small letter without a mode is no key, since some write that for minor.
    """
    match = _KEY.fullmatch(" ".join(name.split()))
    if not match or (match["letter"].islower() and not match["mode"]):
        return None
    minor = match["mode"] == "m" or (match["mode"] or "").lower().startswith("min")
    return Key.spelled(match["letter"], bool(match["sharp"]) - bool(match["flat"]), minor)


def key_of(given: Any) -> Key:
    """As a user gives it."""
    key = given if isinstance(given, Key) else key_named(str(given))
    if key is None:
        raise AmtError(f"{given!r:.40} is not a key; give a tonic and major or minor, as in 'Eb major' or 'F# minor'")
    return key


def metre_of(given: Any) -> Metre:
    """As a user gives it: `3/4`, `C`, or a pair of numbers."""
    text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if text in _METRE_SIGNS:
        return _METRE_SIGNS[text]
    match = _METRE.fullmatch(text)
    if not match or int(match[1]) not in _NUMERATORS or int(match[2]) not in _DENOMINATORS:
        raise AmtError(f"{given!r:.40} is not a metre; give 2 to 24 over 1, 2, 4, 8 or 16, as in 3/4 or 6/8")
    return int(match[1]), int(match[2])


def beats_in_bar(numerator: int) -> int:
    """In compound time a beat is three units: 6/8 has two."""
    return numerator // 3 if numerator > 3 and numerator % 3 == 0 else numerator
