"""From a file's bytes to its tree of elements."""

import io
import lzma
import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from amt.errors import AmtError

MAX_UNPACKED_BYTES = 200_000_000
MAX_TAGS = 10_000_000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, KeyError, ValueError, RuntimeError)
"""What the standard library raises on a damaged or encrypted archive."""


def score_element(data: bytes) -> Element:
    root = _parse(_unpacked(data) if data.startswith(b"PK") else data)
    if root.tag == "score-timewise":
        raise AmtError("is timewise MusicXML, and only the partwise kind is read")
    if root.tag != "score-partwise":
        raise AmtError(f"is XML of another kind: it begins with <{root.tag:.40}>, not <score-partwise>")
    return root


def _unpacked(data: bytes) -> bytes:
    """An `.mxl` file is a zip archive whose table of contents names the score first."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            score = _parse(_member(archive, "META-INF/container.xml")).find(".//rootfile")
            return _member(archive, "" if score is None else score.get("full-path", ""))
    except ZIP_ERRORS as error:
        raise AmtError(f"is not compressed MusicXML, or is cut off ({error!s:.100})") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a limit
        raise AmtError("is compressed by a method that MusicXML does not allow")
    if member.file_size > MAX_UNPACKED_BYTES:
        raise AmtError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _parse(data: bytes) -> Element:
    if data.count(b"<") > MAX_TAGS:
        raise AmtError(f"has more than the limit of {MAX_TAGS:,} XML tags")
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise AmtError(f"is not XML, or is cut off ({error})") from error
    return builder.close()


def _refuse_declarations(name: str, system_id: str | None, public_id: str | None, has_declarations: bool) -> None:
    """Entities that expand to each other can fill any memory, and no score needs them."""
    if has_declarations:
        raise AmtError("declares entities or other markup of its own, which MusicXML does not")
