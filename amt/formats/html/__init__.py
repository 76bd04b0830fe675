"""`NAME.score.html`: the engraved score, in one file that holds no script and loads nothing."""

from importlib.resources import files
from typing import BinaryIO

from amt.files.naming import one_line
from amt.formats.base import Format, WriteOptions
from amt.formats.html.systems import systems_of
from amt.formats.musicxml import sheet_for
from amt.music.performance import Performance
from amt.notation.engraving.sheet import Sheet


def write_html(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    write_page(sheet_for(performance, options), file)


def write_page(sheet: Sheet, file: BinaryIO) -> None:
    import jinja2

    template = jinja2.Template(files(__name__).joinpath("page.html").read_text(encoding="utf-8"), autoescape=True)
    for text in template.generate(title=one_line(sheet.title), systems=systems_of(sheet)):
        file.write(text.encode())


FORMATS = [Format("html", ".score.html", write=write_html, other_suffixes=(".html",))]
