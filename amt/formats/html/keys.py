"""Verovio reads a change of key from the first part of a MusicXML file only, and gives it to every staff.

That is wrong for drums and transposing instruments, so it is mended in MEI, which is verovio's own format.
"""

from xml.etree.ElementTree import SubElement, fromstring, tostring

from amt.notation.engraving.sheet import Sheet

_NAMESPACE = ' xmlns="http://www.music-encoding.org/ns/mei"'


def has_own_keys(sheet: Sheet) -> bool:
    """Whether the key changes, and not alike in all parts."""
    return bool(_changes(sheet)) and any(part.sharps != sheet.parts[0].sharps for part in sheet.parts)


def with_own_keys(mei: str, sheet: Sheet) -> str:
    root = fromstring(mei.replace(_NAMESPACE, "", 1))
    part_of_staff = [part for part in sheet.parts for _ in part.staves]
    for bar, definition in zip(_changes(sheet), root.findall(".//section/scoreDef[keySig]"), strict=True):
        definition[:] = [child for child in definition if child.tag != "keySig"]
        group = SubElement(definition, "staffGrp")
        for number, part in enumerate(part_of_staff, 1):
            if (sharps := part.sharps[bar]) != part.sharps[bar - 1]:
                signature = f"{abs(sharps)}{'s' if sharps > 0 else 'f'}" if sharps else "0"
                SubElement(SubElement(group, "staffDef", n=str(number)), "keySig", sig=signature)
    return tostring(root, encoding="unicode")


def _changes(sheet: Sheet) -> list[int]:
    sharps = [measure.bar.sharps for measure in sheet.measures]
    return [bar for bar in range(1, len(sharps)) if sharps[bar] != sharps[bar - 1]]
