"""Who plays each note: metrics by instrument and by player, without offsets.

Programs that share a name in `amt.music.instruments` count as one instrument.
"""

import numpy as np

from amt.metrics import Metrics, precision_recall_f1, ratio
from amt.metrics.notes import match_notes
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.instruments import NAMES, first_alike
from amt.music.notes import Notes


def recall_by_instrument(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX) -> Metrics:
    """The share of each true instrument's notes that were found, whichever instrument the estimate gives them."""
    return {
        f"note_recall_{name}": ratio(_hits(true, estimate, tolerances), len(true))
        for name, true in _by_instrument(reference).items()
    }


def instrument_metrics(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX) -> Metrics:
    """MIREX's timbre task, where a note also needs the right instrument: over all notes, and for each true one."""
    estimates = _by_instrument(estimate)
    all_hits = 0
    each = {}
    for name, true in _by_instrument(reference).items():
        found = estimates.get(name, Notes())
        hits = _hits(true, found, tolerances)
        all_hits += hits
        each[f"instrument_f1_{name}"] = ratio(2 * hits, len(true) + len(found))
    return precision_recall_f1("instrument", all_hits, len(reference), len(estimate)) | each


def stream_metrics(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX) -> Metrics:
    """A note also needs the right player, under the best one-to-one pairing of players, whatever their instruments."""
    from scipy.optimize import linear_sum_assignment

    true_streams = _by_player(reference)
    found_streams = _by_player(estimate)
    hits = np.array([_hits(true, found, tolerances) for true in true_streams for found in found_streams], dtype=int)
    hits = hits.reshape(len(true_streams), len(found_streams))
    best = int(hits[linear_sum_assignment(hits, maximize=True)].sum())
    return precision_recall_f1("stream", best, len(reference), len(estimate))


def solo_metrics(program: int, estimate: Notes) -> Metrics:
    """For a solo whose notes are not labelled: the share of the notes found that are given to its instrument."""
    named = first_alike(estimate.instrument) == first_alike(np.array(program))
    return {"solo_accuracy": ratio(named.sum(), len(estimate))}


def _by_player(notes: Notes) -> list[Notes]:
    player = notes.player
    return [notes[player == one] for one in np.unique(player)]


def _by_instrument(notes: Notes) -> dict[str, Notes]:
    programs = first_alike(notes.instrument)
    return {NAMES[program]: notes[programs == program] for program in np.unique(programs) if program}


def _hits(reference: Notes, estimate: Notes, tolerances: Tolerances) -> int:
    true, _ = match_notes(reference, estimate, tolerances)
    return len(true)
