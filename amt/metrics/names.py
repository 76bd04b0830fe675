"""The name of every score in `metrics.json`, so that a setting can be checked before any has been computed."""

from amt.metrics.events import drum_metric_name
from amt.music.events import DRUMS
from amt.music.instruments import NAMES

_RATES = ("precision", "recall", "f1")
_ERRORS = ("substitution_error", "miss_error", "false_alarm_error", "total_error")
_OF_FRAMES = [f"{kind}_{rate}" for kind in ("frame", "chroma") for rate in (*_RATES, "accuracy", *_ERRORS)]
_POOLED = [*_OF_FRAMES, "average_precision"]

METRIC_NAMES = frozenset(
    [
        *_POOLED,
        *(f"pooled_{name}" for name in _POOLED),
        *(f"note{kind}_{rate}" for kind in ("", "_offset", "_offset_velocity") for rate in (*_RATES, "overlap")),
        *(f"{kind}_{rate}" for kind in ("instrument", "stream", "beat", "downbeat", "drum") for rate in _RATES),
        *(f"{kind}_{instrument}" for kind in ("note_recall", "instrument_f1") for instrument in NAMES[1:]),
        *map(drum_metric_name, DRUMS),
        "solo_accuracy",
        "key_score",
        "key_accuracy",
    ]
)


def lower_is_better(name: str) -> bool:
    return name.endswith("_error")
