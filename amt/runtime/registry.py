"""The names by which configs and model files call frontends, networks, heads, data sets and tasks.

A name is never an import path, so a model file cannot choose code to run. It is looked for in this order:

1. the tables below, which fix the built-in names whatever their modules are called;
2. the folders of the user's own code, for a class or function of that name (`Linear` or `linear` for `linear`);
3. the checkout, for a file of that name that defines it, such as `amt/models/linear.py`;
4. other packages' entry points, in the groups `amt.frontends`, `amt.models`, `amt.heads`, `amt.data` and `amt.tasks`.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any

from amt.errors import AmtError
from amt.runtime import own_code
from amt.settings import call


@dataclass(frozen=True)
class Kind:
    noun: str
    base: str | None
    """The class that each must derive from, or None where each is a function."""
    packages: tuple[str, ...]
    """Where a file may be dropped in."""
    built_in: Mapping[str, str]


KINDS = {
    "frontends": Kind(
        noun="frontend",
        base="amt.frontends.base:Frontend",
        packages=("amt.frontends",),
        built_in={
            "cfp": "amt.frontends.cfp:CFP",
            "cqt": "amt.frontends.cqt:CQT",
            "cues": "amt.frontends.cues:Cues",
            "fft": "amt.frontends.fft:FFT",
            "gammatone": "amt.frontends.gammatone:Gammatone",
            "hcqt": "amt.frontends.hcqt:HCQT",
            "matrix_fft": "amt.frontends.matrix_fft:MatrixFFT",
            "mel": "amt.frontends.mel:Mel",
            "multi_fft": "amt.frontends.multi_fft:MultiFFT",
            "nnaudio_cqt": "amt.frontends.nnaudio_cqt:NnAudioCQT",
            "torchaudio_mel": "amt.frontends.torchaudio_mel:TorchaudioMel",
        },
    ),
    "models": Kind(
        noun="model",
        base="amt.models.base:Network",
        packages=("amt.models", "amt.models.networks", "amt.models.methods"),
        built_in={
            "blstm": "amt.models.networks.blstm:BLSTM",
            "convlstm": "amt.models.networks.convlstm:ConvLSTM",
            "cqt_cnn": "amt.models.networks.cqt_cnn:CqtCnn",
            "deepcomplex": "amt.models.networks.deepcomplex:DeepComplex",
            "deepreal": "amt.models.networks.deepreal:DeepReal",
            "harmonic": "amt.models.networks.harmonic:Harmonic",
            "onsets_frames": "amt.models.networks.onsets_frames:OnsetsFrames",
            "tdnn": "amt.models.networks.tdnn:TDNN",
            "thk": "amt.models.networks.thk:THK",
            "parts": "amt.models.networks.parts:PartNetwork",
            "drums": "amt.models.networks.drums:DrumNetwork",
            "beats": "amt.models.networks.beats:BeatNetwork",
            "cfp": "amt.models.methods.cfp:CFP",
            "dmd": "amt.models.methods.dmd:DMD",
            "esacf": "amt.models.methods.esacf:ESACF",
            "klapuri": "amt.models.methods.klapuri:Klapuri",
            "nmf": "amt.models.methods.nmf:NMF",
            "pebsi_lite": "amt.models.methods.pebsi_lite:PebsiLite",
            "plca": "amt.models.methods.plca:PLCA",
            "subharmonic": "amt.models.methods.subharmonic:Subharmonic",
        },
    ),
    "heads": Kind(
        noun="head",
        base="amt.models.heads:Head",
        packages=("amt.models",),
        built_in={
            "frame": "amt.models.heads:Frame",
            "onset": "amt.models.heads:Onset",
            "offset": "amt.models.heads:Offset",
            "velocity": "amt.models.heads:Velocity",
        },
    ),
    "data": Kind(
        noun="data set",
        base=None,
        packages=("amt.data", "amt.data.sets"),
        built_in={
            "bach10": "amt.data.sets.bach10:bach10",
            "folder": "amt.data.sets.folder:folder",
            "guitarset": "amt.data.sets.guitarset:guitarset",
            "maestro": "amt.data.sets.maestro:maestro",
            "maps": "amt.data.sets.maps:maps",
            "musicnet": "amt.data.sets.musicnet:musicnet",
            "rendered": "amt.data.sets.rendered:rendered",
            "slakh": "amt.data.sets.slakh:slakh",
            "synthetic": "amt.data.sets.synthetic:synthetic",
            "urmp": "amt.data.sets.urmp:urmp",
        },
    ),
    "tasks": Kind(
        noun="task",
        base="amt.training.tasks.base:Task",
        packages=("amt.training.tasks",),
        built_in={
            "notes": "amt.training.tasks.notes:NoteTask",
            "parts": "amt.training.tasks.parts:PartTask",
            "drums": "amt.training.tasks.drums:DrumTask",
            "beats": "amt.training.tasks.beats:BeatTask",
        },
    ),
}


def lookup(kind_name: str, name: str, beside: type | None = None) -> Callable[..., Any]:
    """`beside` is a class whose own file is searched too, as a network's is for its heads."""
    kind = KINDS[kind_name]
    if name in kind.built_in:
        return pkgutil.resolve_name(kind.built_in[name])
    for module in _candidates(kind, name, beside):
        for attribute, value in vars(module).items():
            if own_code.is_called(attribute, name) and _is_meant(value, kind, module):
                return value
    for entry in entry_points(group=f"amt.{kind_name}", name=name):
        return entry.load()
    raise AmtError(
        f"there is no {kind.noun} named {name!r} in amt, which has {', '.join(kind.built_in)}; "
        "for one of your own, add --code FOLDER or install its package"
    )


def build(kind_name: str, spec: Mapping[str, Any], *arguments: Any, key: str | None = None) -> Any:
    """Call what `spec["name"]` names, with the other keys as its settings. `key` is where the config holds them."""
    settings = dict(spec)
    function = lookup(kind_name, str(settings.pop("name", None)))
    return call(function, key or KINDS[kind_name].noun, *arguments, **settings)


def _candidates(kind: Kind, name: str, beside: type | None) -> Iterator[ModuleType]:
    if beside and (module := inspect.getmodule(beside)):
        yield module
    yield from own_code.modules_defining(name)
    for package in map(importlib.import_module, kind.packages):
        if any(module.name == name for module in pkgutil.iter_modules(package.__path__)):
            yield importlib.import_module(f"{package.__name__}.{name}")


def _is_meant(value: Any, kind: Kind, module: ModuleType) -> bool:
    """Whether a module's attribute is of the kind, and is its own. Shared bases say that they are `abstract`."""
    if getattr(value, "__module__", None) != module.__name__:
        return False
    if kind.base is None:
        return inspect.isfunction(value)
    base = pkgutil.resolve_name(kind.base)
    return inspect.isclass(value) and issubclass(value, base) and not vars(value).get("abstract")
