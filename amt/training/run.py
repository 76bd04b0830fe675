"""One training run, from a plain config to a tuned model and its test scores."""

import json
import sys
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch

from amt.data.augmentation import Augmentation
from amt.data.batches import Batch, Batches
from amt.data.cache import Cache, cache_folder
from amt.data.sources import Source, training_sources
from amt.data.splits import in_split
from amt.errors import AmtError
from amt.evaluation.eligibility import left_out_message
from amt.evaluation.scoring import model_scores, score_model, summarise
from amt.evaluation.tables import format_scores, format_summary
from amt.evaluation.tuning import Tuner
from amt.files.atomic import write_text
from amt.files.locks import exclusive
from amt.models.base import Model
from amt.models.methods.base import Method
from amt.runtime.model_file import ModelFile, build_model, read_tensors, write_tensors
from amt.runtime.torch_scorer import choose_device, transcriber_for
from amt.settings import call
from amt.training import hardware
from amt.training.fitting import Fitting
from amt.training.run_folder import RunFolder
from amt.training.splits import Splits
from amt.training.validation import Validation

_TEMPLATE_BATCHES = 40


def train(config: dict[str, Any], given: Collection[str] = (), force: bool = False) -> None:
    """`given` are the keys on the command line."""
    hardware.keep_freed_memory()
    run = RunFolder(config)
    run.check_settings(given, force)
    config = run.config
    torch.manual_seed(config["seed"])
    tuner = call(Tuner, "decoder", **config["decoder"])
    model = build_model(config["frontend"], config["model"])
    sources = training_sources(config["data"], config["mix"])
    cache = Cache(cache_folder(config["data"]["cache_dir"]), model.signature.sample_rate)
    run.check_data(sources, cache.notes)
    if run.finished():
        print(f"{run.path} holds a finished run, so there is nothing to do. Raise a limit to train on.")
        return
    begun = ModelFile.read(run.checkpoint) if run.checkpoint.exists() else None
    start = ModelFile.read(config["init_from"]) if config["init_from"] and not begun else None
    if start:
        _inherit(model, start)
    earlier = begun or start
    splits = Splits.of(sources, cache.notes, earlier.learned if earlier else None)
    run.learned = splits.learned
    fitting = None if isinstance(model.network, Method) else Fitting(config, run)
    batches = _batches(config, model, sources, cache)

    leads = fitting is None or fitting.leads
    with exclusive(run.path) if leads else nullcontext():
        if leads:
            run.check_settings(given, force)  # another run may have come and gone meanwhile
            run.check_data(sources, cache.notes)
            run.begin(read_tensors(run.checkpoint)["global_step"] if begun else 0)
            _announce(run, model, splits)
        if fitting is None:
            device = choose_device("cpu" if config["trainer"]["accelerator"] == "cpu" else "auto")
            _fit_templates(model.to(device), batches, device)
            best = ModelFile(config["frontend"], config["model"], model.cpu().state_dict(), None, learned=run.learned)
            write_tensors(run.checkpoint, {"amt": best.to_dict(), "global_step": 0})
        else:
            device = fitting.device
            fitting.fit(model, batches, Validation(splits.valid, cache, config["validation_s"]))
        if leads:
            _finish(run, tuner, splits, device, start)


def _announce(run: RunFolder, model: Model, splits: Splits) -> None:
    size = sum(weight.numel() for weight in model.parameters())
    counts = f"{len(splits.train)} train, {len(splits.valid)} valid, {len(splits.test)} test"
    network = run.config["model"]["name"]
    print(f"Training {network} ({size:,} parameters) on {run.config['data']['name']} ({counts}) in {run.path}")
    if splits.without_notes:
        print(f"{len(splits.without_notes)} training pieces have no notes, such as {splits.without_notes[0]}")
    if splits.seen:
        print(left_out_message(splits.seen, len(splits.seen) + len(splits.test)))
    sys.stdout.flush()


def _inherit(model: Model, start: ModelFile) -> None:
    """Copy in a trained model's weights. The new model may have more layers, but must hold all of the old one's."""
    own = model.state_dict()
    for name, tensor in start.weights.items():
        if name not in own or own[name].shape != tensor.shape:
            raise AmtError(f"{start.source}: its {name} does not fit this model; leave out model= to take the file's")
    model.load_state_dict(start.weights, strict=False)


def _batches(config: dict[str, Any], model: Model, sources: list[Source], cache: Cache) -> Batches:
    augmentation = call(Augmentation, "augment", **config["augment"])
    cache.prepare([piece for source in sources for piece in source.pieces])
    mix = [(in_split(source.pieces, "train"), source.weight) for source in sources]
    shape = config["batch"]["excerpts"], config["batch"]["frames"], model.margin_frames
    return Batches(
        mix, cache, model.signature, augmentation, *shape, config["seed"], new_clips=config["batch"].get("new_clips")
    )


@torch.no_grad()
def _fit_templates(model: Model, batches: Batches, device: torch.device) -> None:
    def example(step: int) -> tuple[torch.Tensor, torch.Tensor]:
        samples, targets = batches.augmented(Batch(*(part.to(device) for part in batches[step])))
        return model.spectrum(samples, model.margin_frames).flatten(0, 1), targets[:, :, 0].flatten(0, 1)

    assert isinstance(model.network, Method)
    model.network.fit(map(example, range(_TEMPLATE_BATCHES)))


def _finish(run: RunFolder, tuner: Tuner, splits: Splits, device: torch.device, start: ModelFile | None) -> None:
    """Tune the best weights on the validation split, save them, and score them on the test split."""
    best, test = ModelFile.read(run.checkpoint), splits.test
    checkpoint, transcriber = read_tensors(run.checkpoint), transcriber_for(best, device)
    transcriber.decoding, valid = tuner.tune(model_scores(transcriber, splits.valid, "Tuning"))
    tuned = replace(best, decoding=transcriber.decoding, learned=splits.learned)
    tuned.write(run.model)
    write_tensors(run.checkpoint, checkpoint | {"amt": tuned.to_dict()})

    summary = summarise(score_model(transcriber, test, run.predictions, run.config["save_scores"]))
    summary |= {"valid": valid, "decoding": transcriber.decoding.to_dict(), "steps": checkpoint["global_step"]}
    summary |= {"split": "test", "seen": splits.seen}
    if start and start.decoding:
        before = score_model(transcriber_for(start, device), test, run.predictions_before)
        summary["before"] = summarise(before)["test"]
    write_text(run.metrics, json.dumps(summary, indent=2) + "\n")

    print(f"\nTest scores after {summary['steps']} steps, with decoding tuned on validation data:")
    print(format_summary(summary))
    if "before" in summary:
        print(f"\n{format_scores({'before': summary['before'], 'after': summary['test']})}")
    print(f"\nThe model is {run.model}; Multi-F0 and notes are in {run.predictions}")
    if run.config["data"]["name"] == "synthetic":
        print("The data was synthetic. For real recordings add data=musicnet, or data=folder data.root=FOLDER.")
