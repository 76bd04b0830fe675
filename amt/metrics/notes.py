"""Note metrics (thesis 4.3). Onsets match within 50 ms; offsets, where they count, within 20% of the note or 50 ms."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from amt.metrics import ratio
from amt.music.grid import spans
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz

TOLERANCE_S = 0.05
_OFFSET_RATIO = 0.2
_DECIMALS = 4  # mir_eval rounds distances, so that exactly 50 ms is a hit


def candidates(reference: Notes, estimate: Notes, offsets: bool) -> tuple[np.ndarray, np.ndarray]:
    """The index pairs that are allowed to match."""
    reach = TOLERANCE_S + 10.0**-_DECIMALS
    true, found = spans(*(np.searchsorted(estimate.onset_s, reference.onset_s + side) for side in (-reach, reach)))
    close = np.abs(reference.pitch[true] - estimate.pitch[found]) <= 0.5
    true, found = true[close], found[close]
    close = np.abs(reference.onset_s[true] - estimate.onset_s[found]).round(_DECIMALS) <= TOLERANCE_S
    if offsets:
        tolerance = np.maximum(_OFFSET_RATIO * reference.duration_s[true], TOLERANCE_S)
        close &= np.abs(reference.offset_s[true] - estimate.offset_s[found]).round(_DECIMALS) <= tolerance
    return true[close], found[close]


def match_notes(reference: Notes, estimate: Notes, offsets: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The indices of a largest one-to-one matching.

    Nearly all candidates have no rival. The few knots that remain go to mir_eval, so that ties break its way.
    """
    true, found = candidates(reference, estimate, offsets)
    alone = (np.bincount(true)[true] == 1) & (np.bincount(found)[found] == 1)
    pairs = [np.stack([true[alone], found[alone]], axis=1)]
    if not alone.all():
        from mir_eval import transcription

        true, found, size = true[~alone], found[~alone], len(reference) + len(estimate)
        graph = coo_array((np.ones(len(true)), (true, found + len(reference))), shape=(size, size))
        knot = connected_components(graph, directed=False)[1][true]
        order = np.argsort(knot, kind="stable")
        # Several knots share a call, but few enough that its quadratic cost stays small.
        for edges in np.split(order, np.unique(np.searchsorted(knot[order], knot[order][100::100]))):
            if len(edges):
                rows, columns = np.unique(true[edges]), np.unique(found[edges])
                sides = [*_for_mir_eval(reference, rows), *_for_mir_eval(estimate, columns)]
                matched = transcription.match_notes(*sides, offset_ratio=_OFFSET_RATIO if offsets else None)
                row, column = np.array(matched, dtype=int).reshape(-1, 2).T
                pairs.append(np.stack([rows[row], columns[column]], axis=1))
    true, found = np.concatenate(pairs).T
    return true, found


def _for_mir_eval(notes: Notes, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([notes.onset_s[rows], notes.offset_s[rows]], axis=1), midi_to_hz(notes.pitch[rows])


def note_metrics(reference: Notes, estimate: Notes) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for prefix, offsets in (("note", False), ("note_offset", True)):
        true, found = match_notes(reference, estimate, offsets)
        onsets_s = np.stack([reference.onset_s[true], estimate.onset_s[found]])
        offsets_s = np.stack([reference.offset_s[true], estimate.offset_s[found]])
        overlap = (offsets_s.min(axis=0) - onsets_s.max(axis=0)) / (offsets_s.max(axis=0) - onsets_s.min(axis=0))
        metrics |= {
            f"{prefix}_precision": ratio(len(true), len(estimate)),
            f"{prefix}_recall": ratio(len(true), len(reference)),
            f"{prefix}_f1": ratio(2 * len(true), len(reference) + len(estimate)),
            f"{prefix}_overlap": ratio(overlap.sum(), len(true)),
        }
    return metrics
