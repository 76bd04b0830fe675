"""`NAME.score.html`: the engraved score, in one file that holds no script and loads nothing."""

from dataclasses import replace
from importlib.resources import files
from typing import BinaryIO

from amt.files.naming import one_line
from amt.formats.base import Format, WriteOptions
from amt.formats.html.systems import systems_of
from amt.formats.musicxml import sheet_for
from amt.music.performance import Performance
from amt.notation.engraving.sheet import Sheet

_LONGEST_LABEL = 36


def write_html(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    write_page(sheet_for(performance, options), file)


def write_page(sheet: Sheet, file: BinaryIO) -> None:
    import jinja2

    template = jinja2.Template(files(__name__).joinpath("page.html").read_text(encoding="utf-8"), autoescape=True)
    parts = [replace(part, name=_label(part.name)) for part in sheet.parts]
    for text in template.generate(title=one_line(sheet.title), systems=systems_of(replace(sheet, parts=parts))):
        file.write(text.encode())


def _label(name: str) -> str:
    """A long one would leave no room for the first system."""
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…"


FORMATS = [Format("html", ".score.html", write=write_html, other_suffixes=(".html",))]
