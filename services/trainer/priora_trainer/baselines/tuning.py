"""Choosing a classifier's parameters with Optuna."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from priora.baselines import CLASSIFIERS
from priora.baselines.catalogue import Span


def tune(
    classifier: str,
    fixed: Mapping[str, Any],
    score: Callable[[Mapping[str, Any]], float],
    trials: int,
    seed: int,
) -> dict[str, Any]:
    """The parameters of highest score. The defaults are the first trial, and win a tie."""
    import optuna  # slow to import, and most studies do not tune

    spec = CLASSIFIERS[classifier]
    space = {name: each for name, each in spec.space.items() if name not in fixed}
    if not space or trials < 2:
        return dict(fixed)

    @cache
    def cached_score(**parameters: Any) -> float:
        return score({**fixed, **parameters})

    def suggest(trial: optuna.Trial, name: str) -> Any:
        span = space[name]
        if not isinstance(span, Span):
            return trial.suggest_categorical(name, span)
        if isinstance(span.low, int):
            return trial.suggest_int(name, span.low, int(span.high), log=span.log)
        return trial.suggest_float(name, span.low, span.high, log=span.log)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed)
    search = optuna.create_study(direction="maximize", sampler=sampler)
    search.optimize(
        lambda trial: cached_score(**{name: suggest(trial, name) for name in space}), trials - 1
    )
    return {**fixed, **(search.best_params if search.best_value > cached_score() else {})}
