"""One training run, from a plain config to a tuned model and its test scores."""

import json
from dataclasses import replace
from typing import Any

import torch

from amt import registry
from amt.atomic import write_text
from amt.data.augmentation import Augmentation
from amt.data.batches import Batch, Batches
from amt.data.cache import Cache, cache_folder
from amt.data.pieces import SPLITS, Piece, in_split
from amt.data.sources import Source, training_sources
from amt.errors import AmtError
from amt.evaluation.scoring import model_scores, score_model, summarise
from amt.evaluation.tables import format_scores, format_summary
from amt.evaluation.tuning import Tuner
from amt.model_file import ModelFile, build_model, read_tensors, write_tensors
from amt.models.base import Model
from amt.models.method import Method
from amt.torch_scorer import choose_device, transcriber_for
from amt.training import hardware
from amt.training.fitting import Fitting
from amt.training.run_folder import RunFolder
from amt.training.validation import Validation

_TEMPLATE_BATCHES = 40


def train(config: dict[str, Any]) -> None:
    hardware.keep_freed_memory()
    torch.manual_seed(config["seed"])
    tuner = registry.call(Tuner, "decoder", **config["decoder"])
    model = build_model(config["frontend"], config["model"])
    sources = training_sources(config["data"], config["mix"])
    pieces, run = sources[0].pieces, RunFolder(config, sources)
    run.check()
    if run.finished():
        print(f"{run.path} holds a finished run, so there is nothing to do. Raise a limit to train on.")
        return
    if run.checkpoint.exists() and (begun := ModelFile.read(run.checkpoint)).network != config["model"]:
        config["model"] = begun.network  # it predates one of the keys, whose value in code it was trained with
        model = build_model(config["frontend"], config["model"])
    start = ModelFile.read(config["init_from"]) if config["init_from"] and not run.checkpoint.exists() else None
    if start:
        _inherit(model, start)

    fitting = None if isinstance(model.network, Method) else Fitting(config, run)
    batches = _batches(config, model, sources)
    if fitting is None or fitting.leads:
        size = sum(weight.numel() for weight in model.parameters())
        counts = ", ".join(f"{len(in_split(pieces, split))} {split}" for split in SPLITS)
        print(
            f"Training {config['model']['name']} ({size:,} parameters) "
            f"on {config['data']['name']} ({counts}) in {run.path}",
            flush=True,
        )
        run.begin()
    if fitting is None:
        device = choose_device("cpu" if config["trainer"]["accelerator"] == "cpu" else "auto")
        _fit_templates(model.to(device), batches, device)
        best = ModelFile(config["frontend"], config["model"], model.cpu().state_dict(), None)
        write_tensors(run.checkpoint, {"amt": best.to_dict(), "global_step": 0})
    else:
        device = fitting.device
        fitting.fit(model, batches, Validation(in_split(pieces, "valid"), batches.cache, config["validation_s"]))
    if fitting is None or fitting.leads:
        _finish(run, tuner, pieces, device, start)


def _inherit(model: Model, start: ModelFile) -> None:
    """Copy in a trained model's weights. The new model may have more layers, but must hold all of the old one's."""
    own = model.state_dict()
    for name, tensor in start.weights.items():
        if name not in own or own[name].shape != tensor.shape:
            raise AmtError(f"{start.source}: its {name} does not fit this model; leave out model= to take the file's")
    model.load_state_dict(start.weights, strict=False)


def _batches(config: dict[str, Any], model: Model, sources: list[Source]) -> Batches:
    augmentation = registry.call(Augmentation, "augment", **config["augment"])
    cache = Cache(cache_folder(config["data"]["cache_dir"]), model.signature.sample_rate)
    cache.prepare([piece for source in sources for piece in source.pieces])
    mix = [(in_split(source.pieces, "train"), source.weight) for source in sources]
    shape = config["batch"]["excerpts"], config["batch"]["frames"], model.margin_frames
    return Batches(
        mix, cache, model.signature, augmentation, *shape, config["seed"], new_clips=config["batch"]["new_clips"]
    )


@torch.no_grad()
def _fit_templates(model: Model, batches: Batches, device: torch.device) -> None:
    def example(step: int) -> tuple[torch.Tensor, torch.Tensor]:
        samples, targets = batches.augmented(Batch(*(part.to(device) for part in batches[step])))
        return model.spectrum(samples, model.margin_frames).flatten(0, 1), targets[:, :, 0].flatten(0, 1)

    assert isinstance(model.network, Method)
    model.network.fit(map(example, range(_TEMPLATE_BATCHES)))


def _finish(run: RunFolder, tuner: Tuner, pieces: list[Piece], device: torch.device, start: ModelFile | None) -> None:
    """Tune the best weights on the validation split, save them, and score them on the test split."""
    best, test = ModelFile.read(run.checkpoint), in_split(pieces, "test")
    checkpoint, transcriber = read_tensors(run.checkpoint), transcriber_for(best, device)
    transcriber.decoding, valid = tuner.tune(model_scores(transcriber, in_split(pieces, "valid"), "Tuning"))
    tuned = replace(best, decoding=transcriber.decoding)
    tuned.write(run.model)
    write_tensors(run.checkpoint, checkpoint | {"amt": tuned.to_dict()})

    summary = summarise(score_model(transcriber, test, run.path / "predictions", run.config["save_scores"]))
    summary |= {"valid": valid, "decoding": transcriber.decoding.to_dict(), "steps": checkpoint["global_step"]}
    if start and start.decoding:
        before = score_model(transcriber_for(start, device), test, run.path / "predictions_before")
        summary["before"] = summarise(before)["test"]
    write_text(run.metrics, json.dumps(summary, indent=2) + "\n")

    print(f"\nTest scores after {summary['steps']} steps, with decoding tuned on validation data:")
    print(format_summary(summary))
    if "before" in summary:
        print(f"\n{format_scores({'before': summary['before'], 'after': summary['test']})}")
    print(f"\nThe model is {run.model}; Multi-F0 and notes are in {run.path / 'predictions'}")
    if run.config["data"]["name"] == "synthetic":
        print("The data was synthetic. For real recordings add data=musicnet, or data=folder data.root=FOLDER.")
