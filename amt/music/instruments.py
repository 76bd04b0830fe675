"""The names of General MIDI's programs, which count from 1. Programs that a score would call alike share a name."""

import numpy as np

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
