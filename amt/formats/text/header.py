"""What a table's header says: which column has which role, and in which unit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_HEADINGS = {
    "onset": r"(note)?(onset|start|begin|on)(time)?|time|from",
    "offset": r"(note)?(offset|end|stop|off)(time)?|to",
    "duration": r"(note)?(duration|dur|length)",
    "pitch": r"(midi)?(pitch|note|key)(number|name|midi)?|midi(number)?|freq(uency)?|f0|hz|label",
    "velocity": r"(midi)?vel(ocity)?",
    "instrument": r"instrument|program",
    "part": r"(part|player|track)(name|number)?",
}
_UNIT = r"(in)?(?P<unit>s|secs?|seconds?|ms|milliseconds?|samples?|hz|midi)?"
_MUSICNET_HEADINGS = {"start_time", "end_time", "instrument", "note", "start_beat"}
_MUSICNET_UNITS = {"onset": "44100", "offset": "44100", "pitch": "midi"}


@dataclass
class Layout:
    """By role, such as `onset`: the index of its column, and its unit where the header gives one."""

    columns: dict[str, int] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)


def layout_of(headings: list[str], patterns: Mapping[str, str] = _HEADINGS) -> Layout:
    """Each role, by default of a note, goes to the first heading that names it, whatever its case and punctuation."""
    layout = Layout()
    for index, heading in enumerate(headings):
        name = re.sub(r"[^a-z0-9]", "", heading.lower())
        for role, pattern in patterns.items():
            match = re.fullmatch(f"(?:{pattern}){_UNIT}", name)
            if match and role not in layout.columns:
                layout.columns[role] = index
                if unit := _pitch_unit(name) if role == "pitch" else match["unit"]:
                    layout.units[role] = unit
    if {heading.lower() for heading in headings} >= _MUSICNET_HEADINGS:
        layout.units |= _MUSICNET_UNITS
    return layout


def over_columns(headings: list[str], first_row: list[str]) -> list[str]:
    """The headings that stand over a column. A leading `#` does so over row numbers, and else starts a comment."""
    numbered = first_row[0].rstrip(".").isdigit() and len(first_row) >= len(headings)
    return headings[1:] if headings[0] == "#" and not numbered else headings


def _pitch_unit(name: str) -> str | None:
    if "midi" in name:
        return "midi"
    return "hz" if re.search("hz|freq|f0", name) else None
