"""Standard MIDI files, in and out.

| Module | Job |
|---|---|
| `container` | bytes to events and back |
| `clock` | ticks to seconds and back |
| `beats` | beats from a tempo map |
| `bars`, `grid` | signatures and a tempo map from beats |
| `channel` | what a synthesiser makes of one channel's messages |
| `system` | the Roland, Yamaha and universal messages that change which keys are drums, or transpose them |
| `concert_pitch` | the recording's A, as the channels' tuning |
| `sound` | how pedals and bends act on notes, for the reader and the writer alike |
| `players`, `lanes`, `ports` | which notes are played together, on how many channels, and on which |
| `reading`, `writing` | the whole file |

We parse the bytes ourselves: mido loses the time of an event that it does not know, and symusic and pretty_midi
hide the ports, system messages and order of events that decide what sounds.
"""

from amt.formats.base import Format
from amt.formats.midi.reading import read_midi
from amt.formats.midi.writing import write_midi

FORMATS = [
    Format(
        "midi",
        ".mid",
        read_midi,
        write_midi,
        other_suffixes=(".midi", ".rmi", ".kar", ".smf"),
        label_suffixes=(".mid", ".midi"),
        label_rank=40,
    )
]
