"""The names of General MIDI's programs, which count from 1. Programs that a score would call alike share a name."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from amt.errors import AmtError

_FAMILIES = (
    "piano piano piano piano piano piano harpsichord clavinet",
    "celesta glockenspiel music_box vibraphone marimba xylophone tubular_bells dulcimer",
    "drawbar_organ percussive_organ rock_organ church_organ reed_organ accordion harmonica bandoneon",
    "guitar guitar guitar guitar guitar guitar guitar guitar",
    "bass bass bass bass bass bass bass bass",
    "violin viola cello double_bass tremolo_strings pizzicato_strings harp timpani",
    "strings slow_strings synth_strings_1 synth_strings_2 voice voice voice orchestra_hit",
    "trumpet trombone tuba trumpet horn brass synth_brass_1 synth_brass_2",
    "saxophone saxophone saxophone saxophone oboe oboe bassoon clarinet",
    "flute flute flute flute bottle shakuhachi whistle ocarina",
    "square_lead sawtooth_lead calliope_lead chiff_lead charang_lead voice_lead fifths_lead bass_and_lead",
    "new_age_pad warm_pad polysynth_pad choir_pad bowed_pad metallic_pad halo_pad sweep_pad",
    "rain soundtrack crystal atmosphere brightness goblins echoes sci_fi",
    "sitar banjo shamisen koto kalimba bagpipe fiddle shanai",
    "tinkle_bell agogo steel_drums woodblock taiko melodic_tom synth_drum reverse_cymbal",
    "fret_noise breath_noise seashore bird telephone helicopter applause gunshot",
)
NAMES = ("", *(name for family in _FAMILIES for name in family.split()))
"""By program. Program 0, which is unknown, has no name."""

_FIRST_ALIKE = np.array([NAMES.index(name) for name in NAMES])


def first_alike(programs: np.ndarray) -> np.ndarray:
    """For each program the first of its name, so that equal numbers mean one instrument."""
    return _FIRST_ALIKE[programs]


_TITLES = {
    5: "electric piano",
    17: "organ",
    28: "electric guitar",
    65: "soprano saxophone",
    67: "tenor saxophone",
    68: "baritone saxophone",
    70: "english horn",
    73: "piccolo",
    75: "recorder",
    76: "pan flute",
    82: "synthesiser",
}
"""Where a part is not called by its program's name."""


def title_of(program: int) -> str:
    """What a part on this program is called, as in `Double bass`."""
    return _TITLES.get(program, NAMES[program].replace("_", " ") or "part").capitalize()


MOST_PLAYERS = 64

_SPOKEN = {
    1: "acoustic piano, acoustic grand, acoustic grand piano, grand piano, grand, upright piano, pianoforte, pno, pf, "
    "keyboard, keys",
    2: "bright piano, bright acoustic piano",
    3: "electric grand, electric grand piano",
    4: "honky-tonk, honky-tonk piano",
    5: "electric piano, electric piano 1, e-piano, rhodes, wurlitzer",
    6: "electric piano 2",
    7: "cembalo, hpd",
    8: "clavi, clav",
    9: "celeste",
    10: "glock",
    12: "vibes",
    15: "chimes, bells",
    17: "hammond, hammond organ, electric organ",
    20: "organ, pipe organ, org",
    21: "harmonium",
    23: "mouth organ, blues harp",
    24: "tango accordion",
    25: "nylon guitar, classical guitar, spanish guitar, acoustic guitar nylon, ukulele, lute",
    26: "guitar, acoustic guitar, steel guitar, acoustic guitar steel, mandolin, gtr, gt, gn",
    27: "jazz guitar, electric guitar jazz",
    28: "electric guitar, clean guitar, electric guitar clean, e-guitar, lead guitar, rhythm guitar",
    29: "muted guitar, electric guitar muted",
    30: "overdriven guitar",
    31: "distortion guitar, distorted guitar",
    32: "guitar harmonics",
    33: "acoustic bass",
    34: "bass, electric bass, bass guitar, finger bass, fingered bass, electric bass finger, e-bass",
    35: "picked bass, electric bass pick",
    36: "fretless bass",
    37: "slap bass, slap bass 1",
    38: "slap bass 2",
    39: "synth bass, synth bass 1",
    40: "synth bass 2",
    41: "violino, vn, vln",
    42: "va, vla",
    43: "violoncello, celli, vc, vlc",
    44: "contrabass, string bass, upright bass, db, cb",
    47: "orchestral harp, hp",
    48: "kettledrums, timp",
    49: "string ensemble, string ensemble 1, string section",
    50: "string ensemble 2",
    53: "vocal, vocals, vox, singer, singing, lead vocal, backing vocal, choir, chorus, choir aahs, soprano, mezzo, "
    "mezzo-soprano, alto, contralto, countertenor, tenor, baritone, bass voice",
    54: "voice oohs",
    55: "synth voice, synth choir",
    57: "cornet, flugelhorn, bugle, tpt, trp",
    58: "bass trombone, tenor trombone, tbn, trb",
    59: "euphonium, sousaphone, tba",
    60: "muted trumpet",
    61: "french horn, hn",
    62: "brass section",
    65: "soprano saxophone, soprano sax",
    66: "saxophone, sax, alto saxophone, alto sax",
    67: "tenor saxophone, tenor sax",
    68: "baritone saxophone, baritone sax, bari sax",
    69: "ob",
    70: "english horn, cor anglais",
    71: "contrabassoon, fagott, bn, bsn",
    72: "bass clarinet, cl",
    73: "piccolo, picc",
    74: "flute, alto flute, fl",
    75: "recorder",
    76: "pan flute, panpipes",
    77: "blown bottle",
    81: "synth, synthesizer, synthesiser, synth lead",
    90: "pad, synth pad",
    112: "shehnai",
}
"""What else musicians call a program. Where several programs share a name, it also says which one that name means."""
_DRUM_KIT = ("drum", "drumkit", "drumset", "kit", "drummer", "percussion")
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}
_COUNTED = re.compile(rf"\s*(\d{{1,9}}|{'|'.join(_COUNTS)})(?:\s*[x*]\s+|\s+|\*)(\D.*)", re.IGNORECASE)
_DESK = re.compile(r"^\s*(?:first|second|1st|2nd)[\s_-]+|(?:\d+|[\s_-]i{1,3}|[\s_-]iv)\s*$", re.IGNORECASE)


def plain_name(name: str) -> str:
    """Without case, spaces or punctuation, so that names which differ only in those are equal."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


_PROGRAMS = {name.replace("_", " "): NAMES.index(name) for name in NAMES[1:]}
_PROGRAMS |= {name: program for program, names in _SPOKEN.items() for name in names.split(", ")}
_BY_PLAIN_NAME = {plain_name(name): program for name, program in _PROGRAMS.items()}


def program_of(given: int | str) -> int:
    """The General MIDI program that a user means by a number from 1 to 128 or by a name.

    A name may be in any case, in the plural, and numbered as in `Violin II`. An unknown one is refused.
    """
    text = str(given).strip()
    if re.fullmatch(r"[-+]?[\d.]+", text):
        if not re.fullmatch(r"\d{1,3}(\.0*)?", text) or not 1 <= float(text) <= 128:
            raise AmtError(f"an instrument's number must be a General MIDI program from 1 to 128, not {text}")
        return int(float(text))
    if program := program_named(text):
        return program
    if is_drum_kit(text):
        raise AmtError(f"{text!r} cannot play notes; name a pitched instrument, or a General MIDI program")
    nearest = ", ".join(_nearest_names(text))
    raise AmtError(f"there is no instrument {text!r}; the nearest names are {nearest}")


def program_named(name: str) -> int:
    """0 for a name that is not known."""
    return next(filter(None, map(_BY_PLAIN_NAME.get, _spellings(name))), 0)


def means_instrument(name: str, program: int) -> bool:
    """Whether a name without a player's number, such as `sax`, is one for this program or one like it."""
    return program > 0 and NAMES[_BY_PLAIN_NAME.get(plain_name(name), 0)] == NAMES[program]


def is_drum_kit(name: object) -> bool:
    return any(spelling in _DRUM_KIT for spelling in _spellings(str(name)))


def line_up(players: Sequence[int | str]) -> tuple[tuple[int, ...], bool]:
    """The programs of the pitched players that a user lists, and whether drums are among them.

    `2 violins` are two players. After a soprano and an alto or tenor, a `bass` is a singer.
    """
    names = {plain_name(str(player)).removesuffix("s") for player in players}
    is_choir = "soprano" in names and bool(names & {"alto", "tenor"})
    programs: list[int] = []
    has_drums = False
    for player in players:
        count, name = _counted(str(player))
        if is_drum_kit(name):
            has_drums = True
            continue
        program = program_of("voice" if is_choir and "bass" in _spellings(name) else name)
        if len(programs) + count > MOST_PLAYERS:
            raise AmtError(f"there may be at most {MOST_PLAYERS} players")
        programs += [program] * count
    return tuple(programs), has_drums


def _counted(player: str) -> tuple[int, str]:
    match = _COUNTED.fullmatch(player)
    count = match and (_COUNTS.get(match[1].lower()) or int(match[1]))
    return (count, match[2]) if match and count else (1, player)


def _spellings(name: str) -> list[str]:
    """As it is, without a player's number, and each of those in the singular."""
    plain = (plain_name(name), plain_name(_DESK.sub("", name)))
    return [spelling.removesuffix(ending) for spelling in plain for ending in ("", "s", "es")]


def _nearest_names(name: str, count: int = 3) -> list[str]:
    """Each of another program. Abbreviations are not offered."""
    names = [known for known in _PROGRAMS if len(known) > 3]
    nearest: dict[int, str] = {}
    for known in difflib.get_close_matches(name.casefold()[:50], names, n=len(names), cutoff=0):
        nearest.setdefault(_PROGRAMS[known], known)
    return list(nearest.values())[:count]
