"""The loggers that need an extra, without their makers' reports on usage and errors."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import MLFlowLogger, WandbLogger

from amt.errors import AmtError


class Wandb(WandbLogger):
    def __init__(self, **settings: Any) -> None:
        _require("wandb")
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        super().__init__(**settings)


class MLflow(MLFlowLogger):
    """Lightning's own falls back on a store of plain files, which MLflow no longer takes."""

    def __init__(self, save_dir: str, tracking_uri: str | None = None, **settings: Any) -> None:
        _require("mlflow")
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        tracking_uri = tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not tracking_uri:
            folder = Path(save_dir).absolute()
            tracking_uri = f"sqlite:///{(folder / 'mlflow.db').as_posix()}"
            settings.setdefault("artifact_location", (folder / "mlflow").as_uri())
        super().__init__(tracking_uri=tracking_uri, **settings)


def _require(extra: str) -> None:
    if find_spec(extra) is None:
        raise AmtError(f'needs the "{extra}" extra: pip install ".[{extra}]"')
