"""How a band is made to sound on a record: each player's channel, and then the whole mix."""

import numpy as np

from amt.music.notes import Notes
from amt.synthesis import instruments
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.performing.fonts import Preset
from amt.synthesis.performing.take import Player, Take
from amt.synthesis.rendering.amplifier import amplified
from amt.synthesis.rendering.effects import brightened, compressed, echoed, reverberated, ringing, saturated, shelved
from amt.synthesis.rendering.envelopes import add_at
from amt.synthesis.rendering.filters import burst

_BASSES = (instruments.BASS, instruments.SYNTH_BASS)


def is_a_band(take: Take) -> bool:
    """Drums, or a bass with others."""
    playing = [player.instrument for player in take.players]
    return instruments.DRUMS in playing or (len(playing) > 1 and any(bass in playing for bass in _BASSES))


def on_its_channel(rng: Rng, player: Player, track: np.ndarray) -> np.ndarray:
    """The track has unit power."""
    if player.instrument is instruments.DRUMS:
        return _drums(rng, track)
    if player.instrument in _BASSES:
        return _bass(rng, track)
    if player.instrument.family == "voice":
        return _voice(rng, track)
    if player.instrument.family == "guitar":
        return _guitar(rng, player, track)
    return brightened(rng, track, slope_db=rng.uniform(-10, -3), low_cut_hz=log_uniform(rng, 30, 150))


def mastered(rng: Rng, mix: np.ndarray) -> np.ndarray:
    if rng.random() < 0.5:
        mix = reverberated(rng, mix, lasts_s=log_uniform(rng, 0.4, 2.0), level_db=rng.uniform(-22, -9))
    if rng.random() < 0.6:
        mix = compressed(rng, mix, depth_db=rng.uniform(2, 9))
    return saturated(mix, drive=log_uniform(rng, 0.3, 2.0))


def _drums(rng: Rng, track: np.ndarray) -> np.ndarray:
    if rng.random() < 0.5:  # the toms ring along with the other drums
        track = ringing(track, hz=log_uniform(rng, 60, 220), lasts_s=rng.uniform(0.3, 1.5), gain=rng.uniform(1, 4))
    track = shelved(track, corner_hz=log_uniform(rng, 700, 4000), treble_db=rng.uniform(-10, 2))
    if rng.random() < 0.75:
        track = reverberated(rng, track, lasts_s=log_uniform(rng, 0.15, 1.3), level_db=rng.uniform(-20, -1))
    if rng.random() < 0.6:
        track = compressed(rng, track, depth_db=rng.uniform(3, 20))
    return saturated(track, drive=log_uniform(rng, 0.3, 4.0))


def _bass(rng: Rng, track: np.ndarray) -> np.ndarray:
    if rng.random() < 0.6:
        track = compressed(rng, track, depth_db=rng.uniform(4, 14))
    track = saturated(track, drive=log_uniform(rng, 0.3, 5.0))
    return shelved(track, corner_hz=log_uniform(rng, 80, 250), treble_db=rng.uniform(-18, 0))


def _voice(rng: Rng, track: np.ndarray) -> np.ndarray:
    track = compressed(rng, track, depth_db=rng.uniform(4, 14))
    track = brightened(rng, track, slope_db=rng.uniform(-7, -1.5), low_cut_hz=log_uniform(rng, 60, 160))
    if rng.random() < 0.2:
        track = echoed(rng, track)
    return reverberated(rng, track, lasts_s=log_uniform(rng, 0.5, 2.2), level_db=rng.uniform(-22, -7))


def _guitar(rng: Rng, player: Player, track: np.ndarray) -> np.ndarray:
    if player.instrument is instruments.DISTORTED_GUITAR:
        distorted_already = isinstance(player.source, Preset)
        drive = log_uniform(rng, 0.7, 4) if distorted_already else log_uniform(rng, 2, 30)
        return amplified(rng, track + _scrapes(rng, player.notes, len(track)), player.notes, drive)
    track = brightened(rng, track, slope_db=rng.uniform(-7, -0.5), low_cut_hz=log_uniform(rng, 50, 200))
    track = track + _scrapes(rng, player.notes, len(track))
    if player.instrument is instruments.ELECTRIC_GUITAR:
        return amplified(rng, track, player.notes, drive=log_uniform(rng, 0.2, 1.5))
    return compressed(rng, track, depth_db=rng.uniform(0, 12))


def _scrapes(rng: Rng, notes: Notes, samples: int) -> np.ndarray:
    """A plectrum on each string. Strummed in time, it is what sounds most like a hi-hat and is not one."""
    centre_hz = log_uniform(rng, 1500, 7000)
    scrapes = [burst(rng, log_uniform(rng, 0.003, 0.03), centre_hz * rng.uniform(0.7, 1.3)) for _ in range(6)]
    level = log_uniform(rng, 0.02, 0.5)
    track = np.zeros(samples, dtype=np.float32)
    for note in notes:
        add_at(track, note.onset_s - 0.01, level * rng.uniform(0.3, 1) * note.velocity / 80 * pick(rng, scrapes))
    return track
