"""Slakh2100 and BabySlakh: `TrackNNNNN/mix.flac` beside `metadata.yaml` and one `MIDI/SNN.mid` for each stem.

The labels are the stems' own files, from which the audio was rendered, and not `all_src.mid`, which also holds
parts that were left out.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import yaml

from amt.data.pieces import SPLITS, Piece, existing_root, file_key, file_piece, notes_of, split_by_folder
from amt.errors import AmtError, first_line
from amt.files.folders import find_audio
from amt.formats import read_bytes, read_performance
from amt.music.events import Hits
from amt.music.performance import Part, Performance

# The basses' files are an octave above what sounds (slakh-generation's midi_rules/pitch.json), except on this
# patch, as YourMT3's preprocessing has it.
_BASS_AT_PITCH = "scarbee_jay_bass_slap_both.nkm"


@dataclass(frozen=True)
class _Stem:
    midi: Path
    name: str
    semitones: int
    """From the file's pitches to those that sound."""


def slakh(root: str | Path | None = None) -> list[Piece]:
    """With the published splits, where the tracks lie in such folders, and without the `omitted` ones."""
    folder = existing_root(root, "slakh")
    mixes = [path for path in find_audio(folder) if path.stem == "mix"]
    tracks = {path.parent: path for path in mixes if "omitted" not in path.relative_to(folder).parts}
    if not tracks:
        raise AmtError(f"{folder}: holds no Slakh tracks (TrackNNNNN/mix.flac beside metadata.yaml)")
    pieces = [_piece(mix, split_by_folder(mix, folder)) for mix in tracks.values()]
    if not any(piece.split for piece in pieces):
        return pieces
    # The first release has some songs in several splits. Each stays in the last of train, valid and test.
    last_split = {piece.work: split for split in SPLITS for piece in pieces if piece.split == split}
    if loose := [piece for piece in pieces if not piece.split]:
        raise AmtError(f"{loose[0].audio()}: is outside the train, validation and test folders")
    return [piece for piece in pieces if piece.split == last_split[piece.work]]


def _piece(mix: Path, split: str | None) -> Piece:
    song, stems = _read_metadata(mix.with_name("metadata.yaml"))
    if missing := [stem.midi for stem in stems if not stem.midi.is_file()]:
        raise AmtError(f"{missing[0]}: is missing, though its stem is in the mix")
    piece = file_piece(mix, [stem.midi for stem in stems], split, "slakh", song)
    performance = partial(_read_stems, stems)
    return replace(
        piece,
        name=mix.absolute().parent.name,
        performance=performance,
        notes=notes_of(performance),
        notes_key=" ".join([repr(stems), *map(file_key, piece.label_files)]),
    )


def _read_metadata(path: Path) -> tuple[str, list[_Stem]]:
    """The song, and the stems in its mix. BabySlakh calls none of them rendered, but has each one's loudness."""
    stems = []
    try:
        metadata = yaml.load(read_bytes(path), yaml.CSafeLoader)
        for key, stem in sorted(metadata["stems"].items()):
            if stem.get("audio_rendered") or "integrated_loudness" in stem:
                is_too_high = stem.get("inst_class") == "Bass" and stem.get("plugin_name") != _BASS_AT_PITCH
                name = str(stem.get("midi_program_name", key))
                stems.append(_Stem(path.parent / "MIDI" / f"{key}.mid", name, -12 if is_too_high else 0))
        return str(metadata.get("UUID", path.absolute().parent.name)), stems
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise AmtError(f"{path}: is not Slakh's metadata ({type(error).__name__}: {first_line(error)})") from error


def _read_stems(stems: list[_Stem]) -> Performance:
    """Every stem repeats the song's tempo map. Its key signature is left out, being often a sequencer's default."""
    played = list(map(_read_stem, stems))
    longest = max(played, key=lambda one: len(one.beats or ()))
    mix = Performance.join(played)
    return replace(
        mix, drums=mix.drums or Hits(), beats=longest.beats, tempos=longest.tempos, metres=longest.metres, keys=None
    )


def _read_stem(stem: _Stem) -> Performance:
    performance = read_performance(stem.midi)
    parts = tuple(Part(stem.name, part.instrument) for part in performance.parts)
    return replace(performance, notes=performance.notes.transposed(stem.semitones), parts=parts)
