"""Running the stages in an evaluation.

Their result is scored for instruments, streams, drums, beats and key alone. So the figures of notes and frames are the
note model's own, the same as in its training run, whatever follows it.
"""

from dataclasses import dataclass, replace

import numpy as np

from amt.data.pieces import Piece
from amt.inference.options import Options
from amt.inference.result import Result
from amt.inference.tape import Tape
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics.performance import can_score_beats, can_score_players
from amt.music.instruments import MOST_PLAYERS
from amt.music.performance import Performance


@dataclass(frozen=True)
class Staging:
    options: Options
    tell_parts: bool = False

    def transcribe(self, transcriber: Transcriber, piece: Piece) -> tuple[Scores, Result, Result | None]:
        """The note model's scores and result, and the stages' result if the piece's labels can score that."""
        options = self._options_for(piece.labels()) if transcriber.stages_for(self.options) else None
        if options is None:
            scores = transcriber.scores(piece.audio())
            return scores, scores.decode(transcriber.decoding), None
        with Tape() as tape:
            scores = transcriber.scores(piece.audio(), tape=tape)
            result = scores.decode(transcriber.decoding)
            return scores, result, transcriber.run_stages(result, tape, options)

    def _options_for(self, reference: Performance) -> Options | None:
        """Beats are found where they can be scored, and then after the other stages, as they are for a user."""
        with_beats = "beats" in self.options.find and can_score_beats(reference)
        find = tuple(name for name in self.options.find if name != "beats" or with_beats)
        if not with_beats and (find == ("notes",) or not can_score_players(reference)):
            return None
        return replace(self.options, find=find, parts=true_programs(reference) if self.tell_parts else None)


NO_STAGES = Staging(Options(find=("notes",)))


def true_programs(reference: Performance) -> tuple[int, ...] | None:
    """One for each player, if the labels name them all and a user could."""
    notes = reference.notes
    _, first = np.unique(notes.player, return_index=True)
    programs = notes.instrument[first].tolist() if notes else [part.instrument for part in reference.parts]
    return tuple(programs) if 0 < len(programs) <= MOST_PLAYERS and all(programs) else None
