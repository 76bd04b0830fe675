"""Note metrics (thesis 4.3). A note needs the right pitch and onset, and then its offset, and then its velocity."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from amt.metrics import Metrics, precision_recall_f1, ratio
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.grid import spans
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz

Pairs = tuple[np.ndarray, np.ndarray]
"""Indices into the reference's notes, and into the estimate's."""

_DECIMALS = 4  # mir_eval rounds distances, so that exactly 50 ms is a hit
_ROUNDING_CENTS = 1e-8  # what a pitch may lose on its way to Hz and back
_PAIRS_PER_CALL = 100


def note_metrics(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX) -> Metrics:
    metrics: Metrics = {}
    for prefix, offsets in (("note", False), ("note_offset", True)):
        pairs = match_notes(reference, estimate, tolerances, offsets)
        metrics |= _metrics(prefix, reference, estimate, pairs)
    return metrics


def velocity_metrics(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX) -> Metrics:
    """As in Onsets and Frames: true velocities are scaled to span 0 to 1, and the estimate's are fitted to them."""
    true, found = match_notes(reference, estimate, tolerances, offsets=True)
    right = np.zeros(len(true), dtype=bool)
    if len(true) and estimate.velocity.any():
        wanted = (reference.velocity[true] - reference.velocity.min()) / max(np.ptp(reference.velocity), 1)
        given = np.stack([estimate.velocity[found], np.ones(len(found))], axis=1)
        slope, intercept = np.linalg.lstsq(given, wanted)[0]
        right = np.abs(slope * estimate.velocity[found] + intercept - wanted) < tolerances.velocity
    return _metrics("note_offset_velocity", reference, estimate, (true[right], found[right]))


def match_notes(reference: Notes, estimate: Notes, tolerances: Tolerances = MIREX, offsets: bool = False) -> Pairs:
    """A largest one-to-one matching.

    Nearly all candidates have no rival. The few knots that remain go to mir_eval, so that ties break its way.
    """
    true, found = _candidates(reference, estimate, tolerances, offsets)
    alone = (np.bincount(true)[true] == 1) & (np.bincount(found)[found] == 1)
    pairs = [(true[alone], found[alone])]
    for knot in _knots(true[~alone], found[~alone]):
        pairs.append(_match_by_mir_eval(reference, estimate, knot, tolerances, offsets))
    true, found = np.concatenate(pairs, axis=1)
    return true, found


def _candidates(reference: Notes, estimate: Notes, tolerances: Tolerances, offsets: bool) -> Pairs:
    """The pairs that are allowed to match."""
    reach_s = tolerances.onset_s + 10.0**-_DECIMALS
    first = np.searchsorted(estimate.onset_s, reference.onset_s - reach_s)
    last = np.searchsorted(estimate.onset_s, reference.onset_s + reach_s)
    true, found = spans(first, last)
    close = np.abs(reference.pitch[true] - estimate.pitch[found]) <= tolerances.semitones
    true = true[close]
    found = found[close]
    close = np.abs(reference.onset_s[true] - estimate.onset_s[found]).round(_DECIMALS) <= tolerances.onset_s
    if offsets:
        allowed_s = np.maximum(tolerances.offset_ratio * reference.duration_s[true], tolerances.offset_s)
        close &= np.abs(reference.offset_s[true] - estimate.offset_s[found]).round(_DECIMALS) <= allowed_s
    return true[close], found[close]


def _knots(true: np.ndarray, found: np.ndarray) -> Iterator[Pairs]:
    """The notes of rival pairs, a few whole knots at a time, so that mir_eval's quadratic cost stays small."""
    if not len(true):
        return
    found_node = true.max() + 1 + found
    nodes = found_node.max() + 1
    graph = coo_array((np.ones(len(true)), (true, found_node)), shape=(nodes, nodes))
    knot = connected_components(graph, directed=False)[1][true]
    order = np.argsort(knot, kind="stable")
    cuts = np.searchsorted(knot[order], knot[order][_PAIRS_PER_CALL::_PAIRS_PER_CALL])
    for edges in np.split(order, np.unique(cuts[cuts > 0])):
        yield np.unique(true[edges]), np.unique(found[edges])


def _match_by_mir_eval(reference: Notes, estimate: Notes, knot: Pairs, tolerances: Tolerances, offsets: bool) -> Pairs:
    from mir_eval import transcription

    true, found = knot
    matched = transcription.match_notes(
        *_intervals_and_hz(reference, true),
        *_intervals_and_hz(estimate, found),
        onset_tolerance=tolerances.onset_s,
        pitch_tolerance=tolerances.pitch_cents + _ROUNDING_CENTS,
        offset_ratio=tolerances.offset_ratio if offsets else None,
        offset_min_tolerance=tolerances.offset_s,
    )
    rows, columns = np.array(matched, dtype=int).reshape(-1, 2).T
    return true[rows], found[columns]


def _intervals_and_hz(notes: Notes, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([notes.onset_s[rows], notes.offset_s[rows]], axis=1), midi_to_hz(notes.pitch[rows])


def _metrics(prefix: str, reference: Notes, estimate: Notes, pairs: Pairs) -> Metrics:
    true, found = pairs
    onsets_s = np.stack([reference.onset_s[true], estimate.onset_s[found]])
    offsets_s = np.stack([reference.offset_s[true], estimate.offset_s[found]])
    overlap = (offsets_s.min(axis=0) - onsets_s.max(axis=0)) / (offsets_s.max(axis=0) - onsets_s.min(axis=0))
    metrics = precision_recall_f1(prefix, len(true), len(reference), len(estimate))
    return metrics | {f"{prefix}_overlap": ratio(overlap.sum(), len(true))}
