"""`model.pt`: tensors, and the plain settings that rebuild their model. A checkpoint holds one under `"amt"`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from amt.decoding import Decoding
from amt.errors import AmtError
from amt.models.base import Model
from amt.runtime import migrations, registry
from amt.runtime.shipped import locate
from amt.runtime.tensor_files import read_tensors, write_tensors
from amt.settings import Spec


def build_model(frontend_spec: Spec, network_spec: Spec) -> Model:
    try:
        frontend = registry.build("frontends", frontend_spec)
        network = registry.build("models", network_spec, frontend)
    except (ValueError, TypeError, RuntimeError, ArithmeticError, LookupError) as error:
        raise AmtError(f"the model cannot be built with these settings: {error}") from error
    heads = [registry.lookup("heads", name, beside=type(network))(name) for name in network.heads]
    return Model(frontend, network, heads)


@dataclass(frozen=True)
class ModelFile:
    frontend: Spec
    network: Spec
    weights: dict[str, Tensor]
    decoding: Decoding | None = None
    """None until the model has been tuned."""
    learned: frozenset[str] | None = None
    """The fingerprints of the recordings that it was trained or tuned on. None where the file does not say."""
    task: str = "notes"
    source: str = "the model"
    """What messages call it."""

    @classmethod
    def read(cls, name_or_file: str | Path) -> ModelFile:
        path = locate(name_or_file)
        if path.suffix.lower() == ".onnx":
            raise AmtError(f"{path}: this needs the model as a .pt or .ckpt file, not as ONNX")
        return cls.from_dict(read_tensors(path), path)

    @classmethod
    def from_dict(cls, stored: Any, path: Path) -> ModelFile:
        """From the contents of a model file or of a checkpoint."""
        if isinstance(stored, dict) and "amt" in stored:
            stored = stored["amt"]
        try:
            contents = migrations.model_contents(path, stored)
            return cls(
                frontend=dict(contents["frontend"]),
                network=dict(contents["network"]),
                weights=dict(contents["weights"]),
                decoding=contents["decoding"] and Decoding.from_dict(contents["decoding"]),
                learned=None if contents["learned"] is None else frozenset(contents["learned"]),
                task=contents["task"],
                source=str(path),
            )
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise AmtError(f"{path}: is damaged ({type(error).__name__}: {error})") from error

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": migrations.FORMAT_VERSION,
            "task": self.task,
            "frontend": self.frontend,
            "network": self.network,
            "weights": self.weights,
            "decoding": self.decoding and self.decoding.to_dict(),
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
        """A stage has its thresholds in its weights, so it needs none."""
        if self.decoding is None and self.task == "notes":
            raise AmtError(
                f"{self.source}: has not been tuned; "
                f"run: amt evaluate checkpoint={self.source} tune=true data=NAME data.root=FOLDER"
            )
        return self.decoding or Decoding()
