"""A sheet as one SVG picture for each system, drawn by verovio. The browser breaks the pages, so any paper fits.

Verovio holds about 8 kB for each note, so it is given a long piece in excerpts. Each has the bars before and after
it too, on systems of their own that are thrown away, so that ties and lines run on across the joins.
"""

import io
import re
from collections.abc import Iterator
from importlib.resources import files

from amt.errors import AmtError
from amt.formats.html.keys import has_own_keys, with_own_keys
from amt.formats.musicxml.writing import write_sheet
from amt.notation.engraving.excerpts import excerpt
from amt.notation.engraving.sheet import Sheet

_STAFF_BARS_AT_ONCE = 400
_FEWEST_BARS_AT_ONCE = 50
_PAGE_WIDTH = 2000
"""In verovio's units, of which a staff is 72 high. On A4 that is 6.7 mm."""
_WIDTH_FOR_A_STAFF = 80
"""For each after the third, so that a large group is printed smaller."""
_WIDTH_OF_SIGNATURES = 350
_WIDTH_OF_A_NOTE = 36
_OPTIONS = {
    "inputFrom": "musicxml",
    "header": "none",
    "footer": "none",
    "breaksSmartSb": 0,
    "systemMaxPerPage": 1,
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "pageMarginLeft": 30,
    "pageMarginRight": 5,
    "pageMarginTop": 20,
    "pageMarginBottom": 30,
    "spacingBracketGroup": 10,
    "minLastJustification": 0.5,
    "condense": "none",
    "octaveAlternativeSymbols": True,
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
    count = len(sheet.measures)
    staves = sum(len(part.staves) for part in sheet.parts)
    usual_width = _PAGE_WIDTH + _WIDTH_FOR_A_STAFF * max(staves - 3, 0)
    widths = [max(_least_width(sheet, bar), usual_width) for bar in range(count)]
    at_once = max(_STAFF_BARS_AT_ONCE // staves, _FEWEST_BARS_AT_ONCE)
    done = 0
    while done < count:
        limit = min(done + at_once, count)
        stop = next((bar for bar in range(done, limit) if widths[bar] != widths[done]), limit)
        systems = _systems(sheet, done, stop, widths[done])
        if stop == limit < count and len(systems) > 1:
            systems.pop()  # it need not be full, and is drawn again with what follows
        bars = sum(len(_BAR.findall(system)) for system in systems)
        if not bars:
            raise AmtError(f"verovio could not engrave bar {sheet.measures[done].number} or one after it")
        done += bars
        yield from systems


def _least_width(sheet: Sheet, bar: int) -> int:
    """Of a line that holds this bar. A wider page than the usual is scaled down by the browser."""
    columns: dict[int, int] = {}
    for symbol in (one for part in sheet.parts for staff in part.staves for voice in staff.bars[bar] for one in voice):
        signs = 1 + len(symbol.graces) + any(head.has_accidental for head in symbol.heads) / 2
        columns[symbol.start] = max(columns.get(symbol.start, 0), round(signs * _WIDTH_OF_A_NOTE))
    return _WIDTH_OF_SIGNATURES + sum(columns.values())


def _systems(sheet: Sheet, first: int, stop: int, page_width: int) -> list[str]:
    import verovio

    has_bar_before = first > 0
    has_bar_after = stop < len(sheet.measures)
    start = first - has_bar_before
    system_starts = [1] * has_bar_before + [stop - start] * has_bar_after
    musicxml = io.BytesIO()
    bars = excerpt(sheet, start, stop + 1)
    write_sheet(bars, musicxml, system_starts)
    verovio.enableLog(verovio.LOG_ERROR)  # a tightly set line is nothing that a user can mend
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files(verovio) / "data"))  # its default holds only in the thread that imported it
    toolkit.setOptions(_OPTIONS | {"pageWidth": page_width, "breaks": "smart" if system_starts else "auto"})
    toolkit.loadData(musicxml.getvalue().decode())
    if has_own_keys(bars):
        mei = with_own_keys(toolkit.getMEI(), bars)
        toolkit.setInputFrom("mei")
        toolkit.loadData(mei)
    pages = (toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount()))
    systems = [page for page in pages if _BAR.search(page)]
    return systems[has_bar_before : len(systems) - has_bar_after]
