"""Who plays each note.

hearing    the model's answers for every note
evidence   those answers as chances
line_up    the players of the whole piece
affinity   how well each note suits each of them
paths      who takes which, given that most play one note at a time
dealing    all of that, with unisons and stray notes, as each player's notes
singers    their bends, and a lone singer's notes set right by the voice's own pitch
"""

from dataclasses import replace

from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.stages.parts.dealing import deal
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.hearing import hear
from amt.stages.parts.line_up import heard_line_up, lacks_a_player, told_line_up
from amt.stages.parts.singers import with_singers

_MOST_MORE_SEATS = 16


class PartStage:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def __call__(self, performance: Performance, tape: Tape, options: Options) -> Performance:
        told = options.parts or ()
        if not performance.notes:
            return replace(performance, parts=tuple(Part(instrument=program) for program in told))
        evidence = Evidence.of(performance.notes, hear(self.scorer, performance, tape))
        return with_singers(with_parts(performance, evidence, told), evidence, tape, options)


def with_parts(performance: Performance, evidence: Evidence, told: tuple[int, ...]) -> Performance:
    """A player who was told has a part even without notes."""
    dealt = _to_those_told(evidence, told) if told else _to_those_heard(evidence)
    numbered = (notes.replace(instrument=program, part=part) for part, (program, notes) in enumerate(dealt, 1))
    return replace(
        performance, notes=Notes.join(numbered), parts=tuple(Part(instrument=program) for program, _ in dealt)
    )


def _to_those_told(evidence: Evidence, told: tuple[int, ...]) -> list[tuple[int, Notes]]:
    return list(zip(told, deal(evidence, told_line_up(evidence, told)), strict=True))


def _to_those_heard(evidence: Evidence) -> list[tuple[int, Notes]]:
    """Where too few are heard to play all the notes, more are seated, so that no line of the music is lost."""
    for more_seats in range(_MOST_MORE_SEATS + 1):
        players = heard_line_up(evidence, more_seats)
        dealt = deal(evidence, players)
        if not lacks_a_player(evidence, Notes.join(dealt)):
            break
    return [(player.program, notes) for player, notes in zip(players, dealt, strict=True) if notes]
