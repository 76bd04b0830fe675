"""`NAME.program`: a solo's instrument, as a General MIDI program from 1."""

from amt.errors import AmtError
from amt.formats.base import Format, Source
from amt.formats.text.cells import COMMENT, number, read_rows
from amt.music.performance import Part, Performance


def read_program(source: Source) -> Performance:
    cells = [cell for _, cells in read_rows(source.data) if not COMMENT.match(cells[0]) for cell in cells]
    numbers = [value for value in map(number, cells) if value is not None]
    if len(numbers) != 1 or numbers[0] not in range(1, 129):
        raise AmtError("must hold one General MIDI program from 1 to 128, such as 41 for a violin")
    return Performance(parts=(Part(instrument=int(numbers[0])),))


FORMATS = [Format("program", ".program", read_program, companion=True)]
