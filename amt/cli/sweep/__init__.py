"""`amt train -m`: many runs, on a grid or by Bayesian search, ranked by their tuned validation scores.

A *setting* is one value for each swept key. It is trained once for each seed and fold, and each run is a *trial*.
`space` reads the command line, a `search` proposes settings, `trials` runs them, and `results` ranks them.
"""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from amt.cli.config import Configs, new_run_dir
from amt.cli.launchers import Local, Slurm
from amt.cli.settings import sweep_settings
from amt.cli.sweep.results import Outcome, report
from amt.cli.sweep.search import GridSearch, OptunaSearch, Search
from amt.cli.sweep.space import FOLD, Setting, Space, fold_of
from amt.cli.sweep.trials import RESULTS, Metrics, Trials
from amt.data.sources import check_folds
from amt.errors import AmtError
from amt.evaluation.markup import markup_files
from amt.evaluation.results_folder import claimed
from amt.files.folders import user_path
from amt.settings import convert
from amt.training.settings import TrainerSettings

Start = Callable[[Setting], Future[Metrics | None]]
"""Queues one trial."""


def sweep(overrides: Sequence[str], configs: Configs, force: bool) -> int:
    space = Space(overrides, configs)
    config = configs.compose("train", space.first_overrides())
    folder = user_path(config["run_dir"] or new_run_dir("sweep"))
    settings, placement = sweep_settings(config)
    _check_folds(space, config["data"].get("folds"))
    metric = settings.metric
    search: Search = (
        GridSearch(space) if settings.search == "grid" else OptunaSearch(space, settings.trials, settings.seed, folder)
    )
    launcher: Local | Slurm
    if placement.name == "slurm":
        launcher = Slurm(placement, settings.parallel)
    else:
        launcher = Local(convert(TrainerSettings, config["trainer"], "trainer"), settings.parallel)
    trials = Trials(folder, space, launcher, metric, force)
    trials.check()
    with claimed(folder, markup_files(folder / RESULTS), "sweep", force):
        print(f"Sweeping in {folder}, {launcher.parallel} at a time", flush=True)
        with _running(trials) as start:
            outcomes = _explore(search, space, start, launcher.parallel, metric)
        report(outcomes, settings, folder)
    if not any(outcome.results for outcome in outcomes):
        return 1
    if all(outcome.merit(metric) is None for outcome in outcomes):
        raise AmtError(
            f"sweep.metric={metric}: no trial has it on the validation split, so the table is not ranked; "
            "it needs labels for it and a model that gives it"
        )
    return 0


def _check_folds(space: Space, count: object) -> None:
    """A trial would refuse a fold that is out of range, but only after the others had been trained."""
    for fold in filter(None, map(fold_of, space.repeats)):
        check_folds(None if count is None else convert(int, count, "data.folds"), convert(int, fold, FOLD))


@contextmanager
def _running(trials: Trials) -> Iterator[Start]:
    """However the block ends, SIGTERM included, the trials that still run are asked to save and stop."""
    pool = ThreadPoolExecutor(trials.launcher.parallel)
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield lambda setting: pool.submit(trials.run, setting)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        trials.launcher.stop()
        signal.signal(signal.SIGTERM, handler)


def _explore(search: Search, space: Space, start: Start, parallel: int, metric: str) -> list[Outcome]:
    """Ask for a setting only once there is room for it, so that the search has heard all that it can by then."""
    outcomes = []
    under_way: list[tuple[Setting, list[Future[Metrics | None]]]] = []
    proposals = iter(search)
    while True:
        unfinished = [job for _, jobs in under_way for job in jobs if not job.done()]
        for setting, jobs in list(under_way):
            if not any(job in unfinished for job in jobs):
                under_way.remove((setting, jobs))
                outcome = Outcome(setting, list(zip(space.repeats, (job.result() for job in jobs), strict=True)))
                search.tell(setting, outcome.merit(metric))
                outcomes.append(outcome)
        proposal = next(proposals, None) if len(unfinished) < parallel else None
        if proposal is not None:
            under_way.append((proposal, [start(proposal | repeat) for repeat in space.repeats]))
        elif unfinished:
            wait(unfinished, return_when=FIRST_COMPLETED)
        else:
            return outcomes
