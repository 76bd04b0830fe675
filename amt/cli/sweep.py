"""`amt train -m`: many runs, on a grid or by Bayesian search, ranked by their tuned validation scores."""

import hashlib
import itertools
import json
import re
import signal
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from amt.atomic import write_text
from amt.cli.config import compose, new_run_dir, quoted
from amt.cli.launchers import Local, Slurm
from amt.errors import AmtError
from amt.evaluation.tables import format_table, write_csv

Setting = dict[str, str]
"""A value for each swept key but the seed."""

_TEST_METRICS = ("frame_accuracy", "note_f1", "note_offset_f1")


def sweep(overrides: Sequence[str], config_dir: str | None) -> int:
    fixed, swept = _parse(overrides)
    seeds = list(swept.pop("seed").sweep_string_iterator()) if "seed" in swept else [None]
    first = {
        key: str(one.value().start) if one.is_interval_sweep() else next(one.sweep_string_iterator())
        for key, one in swept.items()
    }
    config = compose("train", [*fixed, *_as_overrides(first)], config_dir)
    folder, metric = Path(config["run_dir"] or new_run_dir("sweep")).expanduser(), config["sweep"]["metric"]
    if metric not in ("score", "frame_accuracy", "note_score"):
        raise AmtError(f"sweep.metric must be score, frame_accuracy or note_score, not {metric}")
    search = _Optuna(swept, config["sweep"], folder) if config["sweep"]["search"] == "optuna" else _Grid(swept)
    launcher = Slurm(config) if config["launcher"]["name"] == "slurm" else Local(config)
    shared = [
        *(["--config-dir", config_dir] if config_dir else []),
        *(one for one in fixed if not one.startswith("run_dir=")),
    ]

    def run(setting: Setting) -> dict[str, Any] | None:
        trial = folder / _folder_name(setting)
        write_text(trial / "overrides.txt", "\n".join([*shared, *_as_overrides(setting)]) + "\n")
        metrics, label = trial / "metrics.json", " ".join(_as_overrides(setting)) or "the trial"
        printed = launcher.run(
            [*shared, *_as_overrides(setting), "trainer.enable_progress_bar=false", f"run_dir={trial}"], trial
        )
        last = (printed.strip().splitlines() or ["it printed nothing"])[-1]
        if not metrics.exists() or last.startswith("amt: "):
            print(f"{label}: failed, in {trial}: {last.removeprefix('amt: ')}", flush=True)
            return None
        result = json.loads(metrics.read_text())
        print(f"{label}: validation {metric} {result['valid'][metric]:.3f}", flush=True)
        return result

    print(f"Sweeping in {folder}, {launcher.parallel} at a time", flush=True)
    rows, pool = [], ThreadPoolExecutor(launcher.parallel)
    running: list[tuple[Setting, list[Future[Any]]]] = []
    settings = iter(search)
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the trials are stopped too
    try:
        while True:
            while len(busy := [job for _, jobs in running for job in jobs if not job.done()]) < launcher.parallel:
                for setting, jobs in [entry for entry in running if all(job.done() for job in entry[1])]:
                    running.remove((setting, jobs))
                    rows.append(_row(setting, [job.result() for job in jobs], metric))
                    search.tell(setting, rows[-1].get(f"valid_{metric}_mean"))
                if (following := next(settings, None)) is None:
                    break
                running.append(
                    (following, [pool.submit(run, following | ({"seed": seed} if seed else {})) for seed in seeds])
                )
            if not running:
                break
            wait(busy, return_when=FIRST_COMPLETED)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        launcher.stop()
        signal.signal(signal.SIGTERM, handler)
    return _conclude(rows, list(swept), metric, folder)


def _parse(overrides: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    fixed, swept, parser = [], {}, OverridesParser.create()
    for override in overrides:
        key, _, value = override.partition("=")
        several = "," in value and key != "run_dir" and not Path(value[:255]).exists()
        try:
            parsed = parser.parse_override(override if several and value.isascii() else quoted(override))
        except HydraException as error:
            raise AmtError(f"cannot read {override!r}; write KEY=VALUE, with odd characters in quotes") from error
        if parsed.is_sweep_override():
            swept[key] = parsed
        else:
            fixed.append(override)
    return fixed, swept


def _as_overrides(setting: Setting) -> list[str]:
    return [f"{key}={value}" for key, value in setting.items()]


def _folder_name(setting: Setting) -> str:
    """From the values, so that a sweep that is run again, or widened, finds the trials that are done."""
    text = " ".join(_as_overrides(setting))
    return f"{re.sub(r'[^A-Za-z0-9.-]+', '_', text)[:80] or 'trial'}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


class _Grid:
    def __init__(self, swept: dict[str, Any]) -> None:
        if interval := next((key for key, one in swept.items() if one.is_interval_sweep()), None):
            raise AmtError(f"{interval}: an interval needs sweep=optuna")
        self._values = {key: list(dict.fromkeys(one.sweep_string_iterator())) for key, one in swept.items()}

    def __iter__(self) -> Iterator[Setting]:
        return (dict(zip(self._values, values, strict=True)) for values in itertools.product(*self._values.values()))

    def tell(self, setting: Setting, score: float | None) -> None:
        pass


class _Optuna:
    """Optuna's TPE sampler. Its proposals are kept in the sweep's folder, and replayed when the sweep is run again."""

    def __init__(self, swept: dict[str, Any], config: dict[str, Any], folder: Path) -> None:
        import optuna
        from optuna import distributions

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._count, self._path = config["trials"], folder / "proposals.json"
        self._proposals = json.loads(self._path.read_text()) if self._path.exists() else []
        sampler = optuna.samplers.TPESampler(
            seed=config["seed"] + len(self._proposals), n_startup_trials=min(self._count // 3 + 1, 10)
        )
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        self._space: dict[str, Any] = {}
        self._open: dict[str, Any] = {}
        for key, one in swept.items():
            if one.is_interval_sweep():
                span = one.value()
                kind = distributions.IntDistribution if isinstance(span.start, int) else distributions.FloatDistribution
                self._space[key] = kind(span.start, span.end, log="log" in span.tags)
            else:
                self._space[key] = distributions.CategoricalDistribution(list(one.sweep_string_iterator()))
        if any(set(proposal) != set(swept) for proposal in self._proposals):
            raise AmtError(f"{folder}: holds a search over other keys; choose another run_dir")
        for proposal in self._proposals:
            self._study.enqueue_trial(proposal)

    def __iter__(self) -> Iterator[Setting]:
        for _ in range(20 * self._count):  # a small space may hold fewer settings than were asked for
            trial = self._study.ask(self._space)
            setting = {
                key: f"{value:.4g}" if isinstance(value, float) else str(value) for key, value in trial.params.items()
            }
            if _folder_name(setting) not in self._open:
                self._open[_folder_name(setting)] = trial
                self._proposals += [trial.params] * (trial.params not in self._proposals)
                write_text(self._path, json.dumps(self._proposals, indent=2))
                yield setting
            if len(self._open) >= self._count:
                return

    def tell(self, setting: Setting, score: float | None) -> None:
        self._study.tell(self._open[_folder_name(setting)], score or 0.0)  # a failure steers the search away


def _row(setting: Setting, results: list[dict[str, Any] | None], metric: str) -> dict[str, Any]:
    done = [result for result in results if result]
    row: dict[str, Any] = {**setting, "seeds": len(done), "failed": len(results) - len(done)}
    for split, name in (("valid", metric), *(("test", name) for name in _TEST_METRICS)) if done else ():
        values = [result[split][name] for result in done]
        row[f"{split}_{name}_mean"] = statistics.mean(values)
        row[f"{split}_{name}_std"] = statistics.stdev(values) if len(values) > 1 else ""
    return row


def _conclude(rows: list[dict[str, Any]], keys: list[str], metric: str, folder: Path) -> int:
    rows.sort(key=lambda row: -row.get(f"valid_{metric}_mean", -1))
    write_csv(folder / "results.csv", [{"rank": rank, **row} for rank, row in enumerate(rows, 1)])
    columns = [f"valid_{metric}", *(f"test_{name}" for name in _TEST_METRICS)]

    def cell(row: dict[str, Any], column: str) -> str:
        mean, deviation = row.get(f"{column}_mean"), row.get(f"{column}_std", "")
        return "failed" if mean is None else f"{mean:.3f}" + (f" +- {deviation:.3f}" if deviation != "" else "")

    lines = (
        [rank, *(row[key] for key in keys), row["seeds"], *(cell(row, column) for column in columns)]
        for rank, row in enumerate(rows, 1)
    )
    print(f"\n{format_table(['rank', *keys, 'seeds', *columns], lines)}\n\nThe table is {folder / 'results.csv'}")
    return int(not any(row["seeds"] for row in rows))
