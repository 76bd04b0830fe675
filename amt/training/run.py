"""One training run of any task, from its settings to a tuned model and its test scores."""

import json
from contextlib import nullcontext

import torch

from amt.files.atomic import write_text
from amt.files.locks import exclusive
from amt.runtime import registry
from amt.runtime.model_file import ModelFile
from amt.runtime.tensor_files import read_tensors, write_tensors
from amt.runtime.torch_scorer import choose_device
from amt.training import hardware
from amt.training.fitting import Fitting
from amt.training.inheriting import inherit
from amt.training.run_folder import RunFolder
from amt.training.settings import TrainSettings
from amt.training.tasks.base import Task


def train(settings: TrainSettings, run: RunFolder) -> None:
    hardware.keep_freed_memory()
    torch.manual_seed(settings.seed)
    task: Task = registry.lookup("tasks", settings.task)(settings)
    run.check_data(task.identity())
    if run.finished():
        print(f"{run.path} holds a finished run, so there is nothing to do. Raise a limit to train on.")
        return
    fitting = Fitting(settings, task, run) if task.by_gradient else None
    earlier = None
    if run.checkpoint.exists():
        earlier = ModelFile.read(run.checkpoint)
    elif settings.init_from:
        earlier = run.start = ModelFile.read(settings.init_from)
        inherit(task.model, earlier)
    description = task.prepare(frozenset((earlier and earlier.learned) or ()))

    leads = fitting is None or fitting.leads
    with exclusive(run.path) if leads else nullcontext():
        if leads:
            run.begin(task.splits())
            size = sum(weight.numel() for weight in task.model.parameters())
            print(
                f"Training {settings.model['name']} ({size:,} parameters) in {run.path}",
                "\n".join(description),
                flush=True,
            )
        if fitting:
            fitting.fit()
        device = fitting.device if fitting else _fit_directly(task, run)
        if leads:
            _conclude(task, run, device)


def _fit_directly(task: Task, run: RunFolder) -> torch.device:
    device = choose_device("cpu" if task.settings.trainer.accelerator == "cpu" else "auto")
    task.fit_directly(device)
    write_tensors(run.checkpoint, {"amt": task.model_file(task.model.cpu().state_dict()).to_dict(), "global_step": 0})
    return device


def _conclude(task: Task, run: RunFolder, device: torch.device) -> None:
    """`metrics.json` comes last, as it marks the run as finished."""
    checkpoint = read_tensors(run.checkpoint)
    tuned, metrics = task.conclude(ModelFile.from_dict(checkpoint, run.checkpoint), run, device)
    tuned.write(run.model)
    write_tensors(run.checkpoint, checkpoint | {"amt": tuned.to_dict()})
    steps = checkpoint["global_step"]
    write_text(run.metrics, json.dumps(metrics | {"steps": steps}, indent=2) + "\n")
    print(f"The model is {run.model}, after {steps} steps")
