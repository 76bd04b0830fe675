"""Choosing the settings to try."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from amt.cli.sweep.space import Setting, Space, combinations
from amt.errors import AmtError
from amt.files.atomic import write_text

_DRAWS_PER_TRIAL = 20  # a small space may hold fewer settings than were asked for


class Search(Protocol):
    def __iter__(self) -> Iterator[Setting]: ...

    def tell(self, setting: Setting, score: float | None) -> None:
        """Hear how a setting did. Higher is better, and None means that none of its trials gave a score."""


class GridSearch:
    def __init__(self, space: Space) -> None:
        self._settings = combinations(space.swept)

    def __iter__(self) -> Iterator[Setting]:
        return iter(self._settings)

    def tell(self, setting: Setting, score: float | None) -> None:
        """A grid learns nothing."""


class OptunaSearch:
    """Optuna's TPE sampler. Its proposals are kept in the sweep's folder, and replayed when the sweep is run again."""

    def __init__(self, space: Space, count: int, seed: int, folder: Path) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._count = count
        self._path = folder / "proposals.json"
        self._distributions = {key: _distribution(key, values) for key, values in space.swept.items()}
        self._proposals = self._earlier_proposals()
        self._asked: dict[str, Any] = {}
        sampler = optuna.samplers.TPESampler(seed=seed + len(self._proposals), n_startup_trials=min(count // 3 + 1, 10))
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        for proposal in self._proposals:
            self._study.enqueue_trial(proposal)

    def __iter__(self) -> Iterator[Setting]:
        for _ in range(_DRAWS_PER_TRIAL * self._count):
            trial = self._study.ask(self._distributions)
            setting = {key: _as_text(value) for key, value in trial.params.items()}
            if str(setting) not in self._asked:
                self._asked[str(setting)] = trial
                self._keep(trial.params)
                yield setting
            if len(self._asked) == self._count:
                return

    def tell(self, setting: Setting, score: float | None) -> None:
        import optuna

        trial = self._asked[str(setting)]
        if score is None:  # which the sampler ranks last, so that it steers away
            self._study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            self._study.tell(trial, score)

    def _earlier_proposals(self) -> list[dict[str, Any]]:
        if not self._path.exists():
            return []
        try:
            proposals = json.loads(self._path.read_bytes())
            for proposal in proposals:
                for key in proposal.keys() | self._distributions.keys():
                    self._distributions[key].to_internal_repr(proposal[key])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise AmtError(f"{self._path}: holds a search over other keys or values; choose another run_dir") from error
        return proposals

    def _keep(self, proposal: dict[str, Any]) -> None:
        if proposal not in self._proposals:
            self._proposals.append(proposal)
            write_text(self._path, json.dumps(self._proposals, indent=2))


def _distribution(key: str, values: Any) -> Any:
    from optuna import distributions

    if isinstance(values, list):
        return distributions.CategoricalDistribution(values)
    kind = distributions.IntDistribution if isinstance(values.start, int) else distributions.FloatDistribution
    try:
        return kind(values.start, values.end, log="log" in values.tags)
    except ValueError as error:
        raise AmtError(f"{key}: {error}") from error


def _as_text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
