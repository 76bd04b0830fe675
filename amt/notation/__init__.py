"""From a performance with beats to written music."""

from fractions import Fraction

from amt.music.performance import Performance
from amt.music.score import Score
from amt.notation.divisions import SHORTEST
from amt.notation.layout import laid_out
from amt.notation.players import players_of
from amt.notation.timeline import timeline_of

_SHORTEST_IN_FREE_TIME = Fraction(1, 4)


def score_of(performance: Performance, shortest: Fraction | None = None, title: str = "") -> Score:
    """The simplest score that explains the playing. Without beats it is in free time.

    No value is shorter than `shortest`, in quarters, unless the beat itself is.
    """
    timeline = timeline_of(performance)
    shortest = max(shortest or SHORTEST, _SHORTEST_IN_FREE_TIME if timeline.is_free else SHORTEST)
    return laid_out(players_of(performance, timeline, shortest), timeline, performance.keys, title)
