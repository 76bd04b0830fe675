"""A sheet as one SVG picture for each system, drawn by verovio. The browser breaks the pages, so any paper fits.

Verovio holds about 8 kB for each note, so it is given a long piece in excerpts. Each but the first begins with a bar
that has been drawn already, on a system of its own that is thrown away. So ties and lines run on across the joins.
"""

import io
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from amt.errors import AmtError
from amt.formats.musicxml.writing import write_sheet
from amt.notation.engraving.excerpts import excerpt
from amt.notation.engraving.sheet import Sheet

_STAFF_BARS_AT_ONCE = 400
_FEWEST_BARS_AT_ONCE = 50
_OPTIONS = {
    "inputFrom": "musicxml",
    "header": "none",
    "footer": "none",
    "breaksSmartSb": 0,
    "systemMaxPerPage": 1,
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "pageWidth": 2000,
    "pageMarginLeft": 30,
    "pageMarginRight": 5,
    "pageMarginTop": 20,
    "pageMarginBottom": 30,
    "spacingStaff": 10,
    "spacingBraceGroup": 10,
    "spacingBracketGroup": 10,
    "minLastJustification": 0.5,
    "condense": "none",
    "svgViewBox": True,
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
    "svgHtml5": True,
    "xmlIdSeed": 1,
}
_BAR = re.compile(r'<g [^>]*class="measure"')
_DATA_ATTRIBUTES = re.compile(r'(?<=<g)(?: data-[\w-]+="[^"]*")+')
_DEFINITION = re.compile(r'<g id="[^"]*"><path [^>]*/></g>|<style[^<]*</style>')


def systems_of(sheet: Sheet) -> Iterator[str]:
    """They belong in one page: a glyph or a style is defined only in the first that needs it."""
    defined: set[str] = set()

    def if_new(definition: re.Match[str]) -> str:
        is_new = definition[0] not in defined
        defined.add(definition[0])
        return definition[0] if is_new else ""

    for system in _drawn(sheet):
        if own_id := re.match(r'<svg [^>]*\bid="(\w+)"', system):
            system = system.replace(f' id="{own_id[1]}"', "", 1).replace(f"#{own_id[1]} ", "svg ")
        yield _DEFINITION.sub(if_new, _DATA_ATTRIBUTES.sub("", system))


def _drawn(sheet: Sheet) -> Iterator[str]:
    at_once = max(_STAFF_BARS_AT_ONCE // sum(len(part.staves) for part in sheet.parts), _FEWEST_BARS_AT_ONCE)
    done = 0
    while done < len(sheet.measures):
        has_lead_in = done > 0
        stop = done + at_once
        toolkit = _loaded(excerpt(sheet, done - has_lead_in, stop), has_lead_in)
        pages = list(range(1 + has_lead_in, toolkit.getPageCount() + 1))
        if stop < len(sheet.measures) and len(pages) > 1:
            pages.pop()  # it is not full, and is drawn again with what follows
        systems = [toolkit.renderToSVG(page) for page in pages]
        bars = sum(len(_BAR.findall(system)) for system in systems)
        if not bars:
            raise AmtError(f"verovio could not engrave bar {sheet.measures[done].number} or one after it")
        done += bars
        yield from systems


def _loaded(sheet: Sheet, has_lead_in: bool) -> Any:
    import verovio

    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files(verovio) / "data"))  # its default holds only in the thread that imported it
    toolkit.setOptions(_OPTIONS | {"breaks": "smart" if has_lead_in else "auto"})
    musicxml = io.BytesIO()
    write_sheet(sheet, musicxml, system_starts=[1] if has_lead_in else [])
    toolkit.loadData(musicxml.getvalue().decode())
    return toolkit
