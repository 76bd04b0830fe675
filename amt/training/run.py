"""One training run, from a plain config to a tuned model and its test scores."""

import json
import logging
import re
import signal
import sys
import warnings
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import EarlyStopping, Timer, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import SLURMEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException

from amt import registry
from amt.atomic import write_text
from amt.complex import ComplexBatchNorm
from amt.data.augmentation import Augmentation
from amt.data.batches import Batches
from amt.data.cache import Cache, cache_folder
from amt.data.pieces import Piece, in_split
from amt.data.sources import training_sources
from amt.decoding import Decoding
from amt.errors import AmtError
from amt.evaluation.scoring import model_scores, score_model, summarise
from amt.evaluation.tables import format_scores, format_summary
from amt.evaluation.tuning import Tuner
from amt.inference.transcriber import Transcriber
from amt.model_file import ModelFile, build_model, read_tensors, write_tensors
from amt.models.base import Model
from amt.torch_scorer import TorchScorer
from amt.training import hardware
from amt.training.checkpoints import AtomicIO, KeepLast
from amt.training.losses import Loss
from amt.training.module import Recipe, Transcription
from amt.training.optimizers import Optimizer
from amt.training.run_folder import LIMITS, RunFolder
from amt.training.validation import Validation

# Lightning's advice that does not apply: loaders are sized and resumed by step number, and scores are already gathered.
_ADVICE = (
    "does not have many workers",
    "resuming from a checkpoint that ended",
    "sync_dist=True",
    "smaller than the logging interval",
    "LeafSpec",
    "GPU available but not used",
)


def train(config: dict[str, Any]) -> None:
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", f".*({'|'.join(_ADVICE)})")
    hardware.keep_freed_memory()
    torch.manual_seed(config["seed"])

    tuner = registry.call(Tuner, "decoder", **config["decoder"])
    loss, optimizer = (
        registry.call(Loss, "loss", **config["loss"]),
        registry.call(Optimizer, "optimizer", **config["optimizer"]),
    )
    augmentation = registry.call(Augmentation, "augment", **config["augment"])
    model = build_model(config["frontend"], config["model"])
    sources = training_sources(config["data"], config["mix"])
    pieces = sources[0].pieces
    run = RunFolder(config, sources)
    run.check()
    if run.finished():
        print(f"{run.path} holds a finished run, so there is nothing to do. Raise a limit to train on.")
        return
    resuming = run.checkpoint.exists()
    start = ModelFile.read(config["init_from"]) if config["init_from"] and not resuming else None
    inherited = _inherit(model, start) if start else ""
    trainer, timer, keeper = _trainer(config, run)
    say = print if trainer.is_global_zero else lambda *_, **__: None

    cache = Cache(cache_folder(config["data"]["cache_dir"]), model.signature.sample_rate)
    cache.prepare([piece for source in sources for piece in source.pieces])
    mix = [(in_split(source.pieces, "train"), source.weight) for source in sources]
    batches = Batches(
        mix,
        cache,
        model.signature,
        augmentation,
        config["batch"]["excerpts"],
        config["batch"]["frames"],
        model.margin_frames,
        config["seed"],
    )
    device = trainer.strategy.root_device
    workers = hardware.workers_for(device, trainer.num_devices) if config["workers"] is None else config["workers"]
    recipe = Recipe(config["frontend"], config["model"], loss, optimizer, config["data"]["epoch_steps"], workers)
    module = Transcription(
        model, recipe, batches, Validation(in_split(pieces, "valid"), cache, config["validation_s"]), timer
    )
    for layer in model.modules():
        if isinstance(layer, ComplexBatchNorm):
            layer.synchronise = config["trainer"]["sync_batchnorm"]
    if config["compile"]:
        model.network.compile(dynamic=False)

    size, counts = (
        sum(weight.numel() for weight in model.parameters()),
        [len(in_split(pieces, split)) for split in ("train", "valid", "test")],
    )
    say(
        f"Training {size:,} parameters{inherited} on {device.type}, "
        f"with {counts[0]} training, {counts[1]} validation and {counts[2]} test pieces, in {run.path}",
        flush=True,
    )
    if resuming:
        say(f"Resuming from {run.checkpoint} at step {read_tensors(run.checkpoint)['global_step']}", flush=True)
    if trainer.is_global_zero:
        run.begin()
    torch.set_flush_denormal(True)  # they arise in decaying states, and a CPU handles them very slowly
    try:
        trainer.fit(module, ckpt_path=run.checkpoint if resuming else None)
    except SIGTERMException:  # which would exit with status 0
        say(f"Stopped at step {trainer.global_step}. To resume, run the same command with run_dir={run.path}")
        sys.exit(128 + signal.SIGTERM)
    keeper.save(trainer)
    torch.set_flush_denormal(False)
    if trainer.is_global_zero:
        _finish(module.best(), run, tuner, pieces, device, trainer.global_step, start)


def _trainer(config: dict[str, Any], run: RunFolder) -> tuple[lightning.Trainer, Timer, KeepLast]:
    settings = dict(config["trainer"])
    if all(settings[key] in (None, -1) for key in LIMITS):
        settings |= config["data"]["default_limit"]
    limit = settings.pop("max_time")
    if not isinstance(limit, dict | None) and not re.fullmatch(r"\d+:\d\d:\d\d:\d\d", str(limit)):
        raise AmtError(f"trainer.max_time must be days:hours:minutes:seconds, such as 00:00:30:00, not {limit}")
    settings |= {key: -1 for key in ("max_steps", "max_epochs") if settings[key] is None}
    settings["precision"] = settings["precision"] or hardware.precision_for(settings["accelerator"])
    if settings["accelerator"] == "cpu" or not torch.cuda.is_available():
        settings["sync_batchnorm"] = (
            False  # torch's real batch norm synchronises on GPUs only; the complex one does anywhere
        )
    timer, keeper = Timer(limit, verbose=False), KeepLast(run.checkpoint, config["checkpoint_interval_s"])
    callbacks: list[lightning.Callback] = [timer, keeper]
    if settings["enable_progress_bar"]:
        callbacks.append(TQDMProgressBar(refresh_rate=1 if sys.stdout.isatty() else 100))
    if config["patience"] is not None:
        callbacks.append(
            EarlyStopping("valid/score", mode="max", patience=config["patience"], check_on_train_epoch_end=False)
        )
    # Slurm's requeueing would write checkpoints of its own; here SIGTERM saves, and the same command resumes.
    plugins = [AtomicIO(), *([SLURMEnvironment(auto_requeue=False)] if SLURMEnvironment.detect() else [])]
    fixed = {
        "num_sanity_val_steps": 0,
        "enable_model_summary": False,
        "use_distributed_sampler": False,
        "inference_mode": False,
    }
    logger = TensorBoardLogger(run.path, name="tensorboard", version="", default_hp_metric=False)
    try:
        trainer = registry.call(
            lightning.Trainer,
            "trainer",
            **{**fixed, "logger": logger, **settings},
            default_root_dir=run.path,
            callbacks=callbacks,
            plugins=plugins,
        )
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise AmtError(f"trainer: {str(error).splitlines()[0]}") from error
    return trainer, timer, keeper


def _inherit(model: Model, start: ModelFile) -> str:
    """Copy in a trained model's weights. The new model may have more layers, but must hold all of the old one's."""
    own = model.state_dict()
    for name, tensor in start.weights.items():
        if name not in own or own[name].shape != tensor.shape:
            raise AmtError(
                f"{start.source}: its weight {name} does not fit this model; leave out model= to take the file's"
            )
    model.load_state_dict(start.weights, strict=False)
    return f" from {start.source}"


def _finish(
    best: ModelFile,
    run: RunFolder,
    tuner: Tuner,
    pieces: list[Piece],
    device: torch.device,
    steps: int,
    start: ModelFile | None,
) -> None:
    """Tune the best weights on the validation split, save them, and score them on the test split."""
    config, test = run.config, in_split(pieces, "test")
    transcriber = Transcriber(TorchScorer(best.build().to(device), device), Decoding())
    transcriber.decoding, valid = tuner.tune(model_scores(transcriber, in_split(pieces, "valid"), "Tuning"))
    tuned = ModelFile(best.frontend, best.network, best.weights, transcriber.decoding)
    tuned.write(run.model)
    write_tensors(run.checkpoint, read_tensors(run.checkpoint) | {"amt": tuned.to_dict()})

    summary = summarise(score_model(transcriber, test, run.path / "predictions", config["save_scores"]))
    summary |= {"valid": valid, "decoding": transcriber.decoding.to_dict(), "steps": steps}
    print(f"\nTest scores after {steps} steps, with decoding tuned on validation data:\n{format_summary(summary)}")
    if start and start.decoding:
        before = Transcriber(TorchScorer(start.build().to(device), device), start.decoding)
        summary["before"] = summarise(score_model(before, test, run.path / "predictions_before"))["test"]
        print(f"\n{format_scores({'before': summary['before'], 'after': summary['test']})}")
    write_text(run.metrics, json.dumps(summary, indent=2) + "\n")
    print(f"\nThe model is {run.model}; Multi-F0 and notes are in {run.path / 'predictions'}")
    if config["data"]["name"] == "synthetic":
        print(
            "The data was synthetic. To train on real recordings, "
            "add data=musicnet, or data=maps or data=folder with data.root=FOLDER."
        )
