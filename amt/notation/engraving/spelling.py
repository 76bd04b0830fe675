"""The names of notes, as places on the line of fifths: F is -1, C is 0 and F♯ is 6, so a pitch's names lie 12 apart.

The local key is followed around the written one, and gives a note a cost for either of its names. Further costs are
for an awkward interval in its chord, and for moving on by a semitone without changing the letter. The weights were
chosen by their agreement with the OpenScore Lieder.
"""

import numpy as np

from amt.viterbi import best_path

_DEGREES = np.arange(-10, 14)
"""In fifths from the tonic."""
_DEGREE_COSTS = np.array(
    [
        #             ♭5   ♭2   ♭6   ♭3   ♭7    4   1  5   2    6    3    7   ♯4   ♯1   ♯5   ♯2   ♯6
        [15, 12, 9, 8, 6.5, 5.5, 4.0, 4.0, 3.3, 0.9, 0, 0, 0.6, 0.9, 0.5, 1.0, 3.0, 4.0, 4.2, 4.6, 6.5, 8, 11, 14],
        [13, 10, 7, 7, 5.5, 3.8, 1.0, 0.5, 2.0, 0.8, 0, 0, 0.7, 2.8, 3.3, 1.3, 3.3, 5.8, 7.0, 8.0, 9.0, 9, 12, 15],
    ]
)
"""In major and in minor."""
_SHIFTS = np.tile(np.arange(-9, 10), 2)
"""The local keys, by the fifths from the written signature to theirs."""
_IS_MINOR = np.repeat([0, 1], 19)
_TONICS = _SHIFTS + 3 * _IS_MINOR
_MODULATION_COSTS = (
    4 * (1 - np.eye(len(_SHIFTS))) + (abs(_SHIFTS[:, None] - _SHIFTS) + abs(_TONICS[:, None] - _TONICS)) / 2
)
_COST_OF_A_SHIFT = 0.1
"""For each fifth and quarter."""
_MOST_SHARPS = 6
_COST_OF_A_REMOTE_KEY = 0.5
"""For each further sharp or flat, and quarter: from A♭ major, one goes to E major rather than to F♭."""
_COST_OF_A_DOUBLE_ACCIDENTAL = 2.0
_COST_OF_KEEPING_THE_LETTER = 3.0
_RESOLVES_WITHIN_QUARTERS = 4
_REPEATS_WITHIN_QUARTERS = 1
_COST_IN_A_CHORD = np.array([0, 0, 0, 0, 0, 0, 0, 0.6, 1.2, 1.8])
"""By an interval's fifths. Those up to the tritone are free."""
_MOST_COST_OF_A_CHORD = 2.0
"""So that a note that leans on its neighbour is named by that, however full the chord."""
_CHORD_NEIGHBOURS = 6
_ROUNDS = 2


def spell(onsets: np.ndarray, pitches: np.ndarray, sharps: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """Onsets are in quarters, and each note has the key that is written where it stands."""
    order = np.lexsort((pitches, onsets))
    onsets, pitches, sharps, minor = (column[order] for column in (onsets, pitches, sharps, minor))
    keys = _local_keys(onsets, pitches, sharps, minor[0])
    tonics = sharps + _TONICS[keys]
    degrees = _both_degrees(7 * pitches - tonics)
    choices = tonics + degrees
    own_costs = _DEGREE_COSTS[_IS_MINOR[keys], degrees - _DEGREES[0]]
    own_costs += _COST_OF_A_DOUBLE_ACCIDENTAL * (abs(alter_of(choices)) > 1)
    names = np.choose(own_costs.argmin(axis=0), choices)
    leading, reached = _semitone_steps(onsets, pitches)
    for _ in range(_ROUNDS):
        costs = own_costs + _chord_costs(choices, names, onsets)
        costs[:, leading] += _COST_OF_KEEPING_THE_LETTER * (abs(choices[:, leading] - names[reached]) != 5)
        names = np.choose(costs.argmin(axis=0), choices)
    return names[_last_repeats(onsets, pitches, sharps)][np.argsort(order)]


def alter_of(names: np.ndarray) -> np.ndarray:
    """Their sharps, where flats count as negative."""
    return (names + 1) // 7


def _both_degrees(fifths: np.ndarray) -> np.ndarray:
    flatter = _DEGREES[0] + (fifths - _DEGREES[0]) % 12
    return np.stack([flatter, flatter + 12])


def _local_keys(onsets: np.ndarray, pitches: np.ndarray, sharps: np.ndarray, starts_in_minor: int) -> np.ndarray:
    """For each note. The key may change with every quarter."""
    _, first_note, quarter = np.unique(np.floor(onsets), return_index=True, return_inverse=True)
    counts = np.zeros((quarter[-1] + 1, 12))
    np.add.at(counts, (quarter, (7 * pitches - sharps) % 12), 1)
    degrees = _both_degrees(np.arange(12)[:, None] - _TONICS)
    costs = np.sqrt(counts) @ _DEGREE_COSTS[_IS_MINOR, degrees - _DEGREES[0]].min(axis=0)
    costs += _COST_OF_A_SHIFT * abs(_SHIFTS)
    written = sharps[first_note, None]
    costs += _COST_OF_A_REMOTE_KEY * (abs(written + _SHIFTS) - np.maximum(abs(written), _MOST_SHARPS)).clip(min=0)
    costs[0] += _MODULATION_COSTS[np.flatnonzero(_SHIFTS == 0)[starts_in_minor]]
    return best_path(-costs, -_MODULATION_COSTS)[quarter]


def _chord_costs(choices: np.ndarray, names: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    costs = np.zeros(choices.shape)
    for distance in range(1, _CHORD_NEIGHBOURS + 1):
        lower = np.flatnonzero(onsets[distance:] == onsets[:-distance])
        for own, other in ((lower, lower + distance), (lower + distance, lower)):
            costs[:, own] += _COST_IN_A_CHORD.take(abs(choices[:, own] - names[other]), mode="clip")
    return costs.clip(max=_MOST_COST_OF_A_CHORD)


def _semitone_steps(onsets: np.ndarray, pitches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The notes that are soon followed by one a semitone away, and the first such note of each."""
    stride = onsets[-1] - onsets[0] + 2 * _RESOLVES_WITHIN_QUARTERS
    places = pitches * stride + onsets
    by_place = np.argsort(places)
    sorted_places = np.append(places[by_place], np.inf)
    targets = np.stack([(pitches + step) * stride + onsets for step in (-1, 1)])
    found = np.searchsorted(sorted_places, targets, side="right")
    waits = sorted_places[found] - targets
    leading = np.flatnonzero(waits.min(axis=0) <= _RESOLVES_WITHIN_QUARTERS)
    return leading, by_place[np.choose(waits.argmin(axis=0), found)[leading]]


def _last_repeats(onsets: np.ndarray, pitches: np.ndarray, sharps: np.ndarray) -> np.ndarray:
    """For each note, the last of its pitch in a quick run of them. They all take that one's name."""
    order = np.lexsort((onsets, pitches))
    goes_on = (np.diff(pitches[order]) == 0) & (np.diff(sharps[order]) == 0)
    goes_on &= np.diff(onsets[order]) <= _REPEATS_WITHIN_QUARTERS
    lasts = np.flatnonzero(np.append(~goes_on, True))
    return order[lasts[np.searchsorted(lasts, np.arange(len(order)))]][np.argsort(order)]
