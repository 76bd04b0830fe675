"""Where each drum stands on the staff, and the shape of its head."""

from amt.notation.engraving.sheet import LETTERS, Head

_KIT = {
    35: ("E4", "", "Bass drum 2"),
    36: ("F4", "", "Bass drum"),
    37: ("C5", "x", "Side stick"),
    38: ("C5", "", "Snare"),
    39: ("B4", "x", "Hand clap"),
    40: ("C5", "", "Electric snare"),
    41: ("G4", "", "Low floor tom"),
    42: ("G5", "x", "Closed hi-hat"),
    43: ("A4", "", "High floor tom"),
    44: ("D4", "x", "Pedal hi-hat"),
    45: ("B4", "", "Low tom"),
    46: ("G5", "circle-x", "Open hi-hat"),
    47: ("D5", "", "Middle tom"),
    48: ("E5", "", "High middle tom"),
    49: ("A5", "x", "Crash cymbal"),
    50: ("F5", "", "High tom"),
    51: ("F5", "x", "Ride cymbal"),
    52: ("B5", "circle-x", "China cymbal"),
    53: ("F5", "diamond", "Ride bell"),
    54: ("D5", "diamond", "Tambourine"),
    55: ("C6", "x", "Splash cymbal"),
    56: ("E5", "diamond", "Cowbell"),
    57: ("B5", "x", "Crash cymbal 2"),
    59: ("E5", "x", "Ride cymbal 2"),
}
"""By General MIDI's key. The places are named as in the treble clef."""
_OTHER = ("B4", "diamond", "Percussion")


def place_drum(head: Head) -> None:
    place, head.shape, _ = _KIT.get(head.key, _OTHER)
    head.step = 7 * int(place[1]) + LETTERS.index(place[0])


def drum_name(key: int) -> str:
    return _KIT.get(key, _OTHER)[2]
