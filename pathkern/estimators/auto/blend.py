"""`kernel="auto"`: one model for numbers, and another for symbols."""

from pathkern._data.sequences import Sequences
from pathkern._schedule.tiles import Workers
from pathkern.estimators.auto.numbers import numbers_model
from pathkern.estimators.auto.symbols import symbols_model
from pathkern.estimators.predictors import Model
from pathkern.estimators.solvers.problem import Problem


def auto_model(
    data: Sequences, problem: Problem, n_components: int | None, workers: Workers
) -> Model:
    model_for = numbers_model if data.alphabet is None else symbols_model
    return model_for(data, problem, n_components, workers)
