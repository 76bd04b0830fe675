"""The styles with one player to a line: who plays, what each is given, and the mixtures that clips are drawn from."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT
from omegaconf import OmegaConf
from sounds import write_bank, write_font

from amt.data.sets.rendered import rendered
from amt.errors import AmtError
from amt.music.events import Beats
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.timbres import INDEX, TIMBRES, timbre_of
from amt.synthesis import instruments
from amt.synthesis.composing import line_ups
from amt.synthesis.composing.arranging import IDIOMS, arranged
from amt.synthesis.composing.composition import Composition
from amt.synthesis.composing.repertoire import POP_TRACKS
from amt.synthesis.composing.styles import STYLES
from amt.synthesis.composing.voicing import playable, single_lines
from amt.synthesis.studio import Studio

BY_NAME = {one.name: one for one in instruments.ALL}


def walk(centre, note_s=0.5, program=0, part=0):
    """Half a minute of steps near a pitch."""
    onset_s = np.arange(0, 30, note_s)
    pitch = centre + np.random.default_rng(centre).integers(-3, 4, len(onset_s))
    return Notes.from_columns(onset_s, onset_s + note_s, pitch, instrument=program, part=part)


def score_of(*lines, names=None):
    notes = Notes.join(line.replace(part=number) for number, line in enumerate(lines, 1))
    return Performance(notes, parts=tuple(Part(name) for name in names or [""] * len(lines)))


CHORDS = Notes.join(walk(centre, 1.0, 1) for centre in (43, 55, 64))
BEATS = Beats.from_columns(np.arange(60) / 2, np.arange(60) % 4 + 1)
SCORES = [
    score_of(walk(79, 0.05, 41), Notes.join([walk(62, 1.0, 41), walk(70, 1.0, 41)]), walk(48, program=43)),
    score_of(walk(74, program=41), CHORDS),
    score_of(walk(67, program=54), CHORDS),
    replace(score_of(walk(72, program=1), walk(84, 2.0, 1), CHORDS, names=POP_TRACKS), beats=BEATS),
]


def composed(style, count, scores=SCORES):
    return [STYLES[style](np.random.default_rng(seed), 6.0, scores) for seed in range(count)]


@pytest.mark.parametrize("scores", [SCORES, []], ids=["from scores", "generated"])
@pytest.mark.parametrize("style", ["solo", "chorale", "ensemble", "sonata", "art_song", "pop_song"])
def test_each_wind_and_singer_has_one_note_at_a_time_within_the_instruments_range(style, scores):
    studio = Studio({style: 1}, 4.0, scores=scores)
    lines = 0
    for seed in range(12):
        labels = studio.labels((seed,))
        for number, part in enumerate(labels.parts, 1):
            notes = labels.notes[labels.notes.part == number]
            timbre = TIMBRES[timbre_of(np.array(part.instrument))]
            if timbre.plays == "line" and studio.take((seed,)).players[number - 1].instrument.name in IDIOMS:
                lines += 1
                assert timbre.lowest <= notes.pitch.min() and notes.pitch.max() <= timbre.highest
                assert (notes.offset_s[:-1] - notes.onset_s[1:] < 0.05).all()
    assert lines > 2


def test_every_orchestral_instrument_has_solos():
    soloists = Counter(line_ups.line_up(np.random.default_rng(seed), line_ups.SOLOISTS)[0] for seed in range(1000))
    assert set(soloists) == set(instruments.ORCHESTRA)
    heard = Counter(timbre_of(np.array([one.programs[0] for one in soloists.elements()])).tolist())
    assert set(heard) == set(range(INDEX["violin"], INDEX["tuba"] + 1))
    assert max(heard.values()) < 4 * min(heard.values())


@pytest.mark.parametrize("choices", [line_ups.ENSEMBLES, line_ups.CHOIRS, line_ups.WITH_PIANO])
def test_every_line_up_names_instruments_that_lines_can_be_written_for(choices):
    rng = np.random.default_rng(0)
    for names in choices:
        players = [player for _ in range(10) for player in line_ups.line_up(rng, {names: 1})]
        assert len(players) == 10 * len(names.split()) <= 60
        assert all(player.name in IDIOMS for player in players)


def test_ensembles_have_two_to_six_players_and_some_double_an_instrument():
    groups = [[part.instrument for part in music.parts] for music in composed("chorale", 40)]
    assert {2, 3, 4, 5} <= set(map(len, groups)) <= {2, 3, 4, 5, 6}
    assert 5 < sum(len(set(group)) < len(group) for group in groups) < 30


def test_a_sonata_has_its_piano_and_a_pop_song_a_singer_over_many_backings():
    assert all(music.parts[-1].instrument is instruments.PIANO for music in composed("sonata", 10))
    songs = composed("pop_song", 40)
    assert sum(song.parts[0].instrument in instruments.VOICES for song in songs) > 32
    assert min(len(song.parts) for song in songs) == 1
    backing = {part.instrument for song in songs for part in song.parts[1:]}
    assert {instruments.PIANO, instruments.ACOUSTIC_GUITAR, instruments.BASS, instruments.DRUMS} <= backing


def test_high_lines_go_to_high_instruments_and_the_harmony_is_kept():
    lines = [walk(48), walk(76), walk(62)]
    players = [BY_NAME[name] for name in ("horn", "tuba", "flute")]
    for seed in range(10):
        parts = arranged(np.random.default_rng(seed), lines, players, Composition([])).parts
        assert [part.instrument for part in parts] == players
        moves = [part.notes.pitch - lines[index].pitch for part, index in zip(parts, (2, 0, 1), strict=True)]
        assert len(set(np.concatenate(moves) % 12)) == 1


def test_a_player_without_a_line_gets_one_in_the_harmony():
    lines = [walk(76), walk(48)]
    players = [BY_NAME[name] for name in ("violin", "viola", "cello")]
    for seed in range(5):
        violin, viola, cello = (
            part.notes for part in arranged(np.random.default_rng(seed), lines, players, Composition([])).parts
        )
        assert len(viola) > 20
        for note in viola:
            others = Notes.join([violin, cello]).between(note.onset_s - 0.01, note.onset_s + 0.01)
            assert note.pitch % 12 in others.pitch % 12


def test_two_violins_on_one_track_are_divided_and_a_few_double_stops_are_not():
    first = walk(79, 0.5, 41)
    second = walk(64, 1.0, 41)
    assert single_lines(Notes.join([first, second, CHORDS])) == [second, first]
    assert len(single_lines(Notes.join([first, second[:3]]))) == 1


def test_a_line_is_thinned_to_what_its_player_can_play():
    line = Notes([(0, 1, 60), (0, 1, 67), (0.8, 0.86, 71), (0.86, 2, 69), (2, 2.1, 65), (2.1, 2.2, 64)])
    assert playable(line, quickest_s=0.15, most_at_once=1) == Notes([(0, 0.86, 67), (0.86, 2, 69), (2, 2.2, 65)])
    assert playable(line, quickest_s=0.05, most_at_once=2).pitch.tolist() == line.pitch.tolist()


def training_clips(styles, count, **settings):
    pieces = rendered(styles, {"train": count, "valid": 0, "test": 0}, 2.0, [], [], **settings)
    return [(piece.group, piece.audio_key) for piece in pieces]


def test_draw_gives_other_weights_to_the_same_clips():
    styles = {"piano": 2, "solo": 1, "chorale": 1}
    whole = training_clips(styles, 40)
    drawn = training_clips(styles, 40, draw={"solo": 3, "piano": 1})
    assert Counter(style for style, _ in whole) == {"piano": 20, "solo": 10, "chorale": 10}
    assert Counter(style for style, _ in drawn) == {"solo": 30, "piano": 10}
    assert set(drawn) < set(whole) and len(set(drawn)) == 20
    assert training_clips(styles, 8) == whole[:8]


@pytest.mark.parametrize("draw", [{"guitar": 1}, {"piano": 0}, {}])
def test_draw_needs_a_style_that_is_rendered(draw):
    with pytest.raises(AmtError, match="draw needs weights for some of piano, not"):
        training_clips({"piano": 1, "guitar": 0}, 1, draw=draw)


def test_an_optional_font_is_played_where_the_samples_hold_it(tmp_path):
    write_bank(tmp_path / "piano/sines")
    settings = {"samples": tmp_path, "optional_fonts": ["extra"]}
    assert "extra" not in training_clips({"piano": 1}, 1, **settings)[0][1]
    write_font(tmp_path / "extra.sf2", {1: 1})
    assert "extra.sf2" in training_clips({"piano": 1}, 1, **settings)[0][1]


def test_the_default_mixture_has_every_style_so_that_any_recipe_can_draw_from_it():
    styles = OmegaConf.load(ROOT / "conf/data/rendered.yaml").styles
    assert {style for style, weight in styles.items() if weight} == set(STYLES)
