"""`model.pt`: tensors and plain settings, which load without running code. A checkpoint holds one under `"amt"`."""

import io
import os
import pickle
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.files.atomic import replacing
from amt.models.base import Model
from amt.runtime import registry
from amt.runtime.model_format import FORMAT_VERSION, check_version, learned_by, locate


def build_model(frontend: dict[str, Any], network: dict[str, Any]) -> Model:
    try:
        built = registry.build("frontends", frontend)
        return Model(built, registry.build("models", network, built))
    except (ValueError, TypeError, RuntimeError, ArithmeticError, LookupError) as error:
        raise AmtError(f"the model cannot be built with these settings: {error}") from error


def read_tensors(path: Path) -> Any:
    """Load a torch file without running any code in it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        if "GLOBAL" in str(error):
            raise AmtError(f"{path}: asks to run code when loaded, so it is refused") from error
        raise AmtError(f"{path}: is not an amt model file; it holds more than tensors and plain settings") from error
    except Exception as error:  # torch raises whatever its parsers meet in a damaged file
        kind = "damaged" if zipfile.is_zipfile(path) else "cut off, or is not an amt model file"
        raise AmtError(f"{path}: is {kind}") from error


def write_tensors(path: Path, contents: Any, overwrite: bool = True) -> None:
    buffer = io.BytesIO()  # torch's own writer hides a full disk behind an error about its position
    torch.save(contents, buffer)
    with replacing(path, overwrite) as scratch, open(scratch, "wb") as file:
        file.write(buffer.getbuffer())
        file.flush()
        os.fsync(file.fileno())  # or a node that loses power may keep the new name without its contents


@dataclass(frozen=True)
class ModelFile:
    frontend: dict[str, Any]
    network: dict[str, Any]
    weights: dict[str, Tensor]
    decoding: Decoding | None
    """None until the model has been tuned."""
    source: str = "the model"
    learned: frozenset[str] | None = None
    """The fingerprints of the recordings that it was trained or tuned on. None where the file does not say."""

    @classmethod
    def read(cls, name_or_file: str | Path) -> "ModelFile":
        path = locate(name_or_file)
        if path.suffix.lower() == ".onnx":
            raise AmtError(f"{path}: this needs the model as a .pt or .ckpt file, not as ONNX")
        contents = read_tensors(path)
        if isinstance(contents, dict) and "amt" in contents:
            contents = contents["amt"]
        check_version(path, contents.get("format_version") if isinstance(contents, dict) else None)
        try:
            decoding = Decoding.from_dict(contents["decoding"]) if contents["decoding"] else None
            return cls(
                frontend=dict(contents["frontend"]),
                network=dict(contents["model"]),
                weights=dict(contents["weights"]),
                decoding=decoding,
                source=str(path),
                learned=learned_by(path, contents.get("learned")),
            )
        except (KeyError, TypeError, ValueError, AmtError) as error:
            raise AmtError(f"{path}: is damaged ({type(error).__name__}: {error})") from error

    def to_dict(self) -> dict[str, Any]:
        decoding = self.decoding.to_dict() if self.decoding else None
        return {
            "format_version": FORMAT_VERSION,
            "frontend": self.frontend,
            "model": self.network,
            "weights": self.weights,
            "decoding": decoding,
            "learned": None if self.learned is None else sorted(self.learned),
        }

    def write(self, path: Path, overwrite: bool = True) -> None:
        write_tensors(path, self.to_dict(), overwrite)

    def build(self) -> Model:
        try:
            model = build_model(self.frontend, self.network)
            model.load_state_dict(self.weights)
        except AmtError as error:
            raise AmtError(f"{self.source}: {error}") from error
        except (RuntimeError, TypeError, ValueError) as error:
            raise AmtError(f"{self.source}: its weights do not fit its settings") from error
        return model.eval()

    def tuned_decoding(self) -> Decoding:
        if self.decoding is None:
            raise AmtError(
                f"{self.source}: has not been tuned; "
                f"run: amt evaluate checkpoint={self.source} tune=true data=NAME data.root=FOLDER"
            )
        return self.decoding
