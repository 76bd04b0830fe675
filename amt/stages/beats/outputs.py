"""What the network says of each frame, all as logits:

- `beat`: that a beat falls on it;
- `downbeat`: that the nearest beat starts a bar;
- `period`: over `PERIODS`, how long the beat lasts in which it lies;
- `metre`: over `METRES`, and last that the music has no beat.
"""

import numpy as np

PERIODS = np.geomspace(4, 128, 41)
"""In frames."""
METRES = ((2, 4), (3, 4), (4, 4), (5, 4), (6, 8), (9, 8), (12, 8))
WIDTHS = {"beat": 1, "downbeat": 1, "period": len(PERIODS), "metre": len(METRES) + 1}


def metre_class(numerator: int) -> int | None:
    """The one of `METRES` that sounds the same, as 2/4 does for 2/2."""
    numerators = [top for top, _ in METRES]
    return numerators.index(numerator) if numerator in numerators else None
