"""Saving and loading a model."""

import os
from typing import Any

from pathkern import __version__
from pathkern._data.errors import Option, ParameterError
from pathkern._schedule.files import local_path, written_whole
from pathkern.saving import container
from pathkern.saving.encoding import Decoder, Encoder, is_model


def save_model(model: Any, path: str | os.PathLike[str], *, notes: Any = None) -> None:
    """Write a kernel, estimator or transformer, or a `Pipeline` of them, whole or not at all.

    A kernel of your own must be registered, and is saved by that name. A Python function cannot be
    saved. `notes` is plain data to keep beside the model, which `saving.read_model` returns.

    >>> from tempfile import TemporaryDirectory
    >>> from pathkern import NeighborsClassifier
    >>> model = NeighborsClassifier().fit(["GATTACA", "CCCGG"], ["a", "b"])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/genes.pathkern")
    ...     load_model(f"{folder}/genes.pathkern").predict(["GATACA"]).tolist()
    ['a']
    """
    if not is_model(model):
        raise TypeError(
            "model must be a kernel, estimator or transformer of pathkern's, or a Pipeline of "
            f"them, not {type(model).__name__}"
            + ". Save its best_estimator_"
            * hasattr(model, "best_estimator_")
        )
    target, encoder = local_path(path, "path"), Encoder()
    roots = {"model": encoder.encode(model, "model"), "notes": encoder.encode(notes, "notes")}
    document = {"written_by": __version__, **roots, "objects": encoder.objects}
    with written_whole(target) as file:
        container.write(file, document, encoder.arrays)


def load_model(path: str | os.PathLike[str], allow_pickle: bool = False) -> Any:
    """The model that `save_model` wrote. No code from the file is run.

    With `allow_pickle`, it also opens pickles and joblib files, and migrates those of version
    0.1.0. A pickle can run any code, so allow that only for a file that you trust.
    """
    return read_model(path, allow_pickle)[0]


def read_model(path: str | os.PathLike[str], allow_pickle: bool = False) -> tuple[Any, Any]:
    """As `load_model`, but returns the model and its notes, which are None if it has none."""
    source = local_path(path, "path")
    with source.open("rb") as file:
        try:
            if container.begins(file):
                document, arrays = container.read(file)
                return Decoder(arrays).decode_document(document)
            if not allow_pickle:
                raise ParameterError(
                    "It is not a pathkern model file. If it is a pickle or a joblib file, and you "
                    "trust it to run code, pass ",
                    Option("allow_pickle", True),
                )
            from pathkern.saving.release_pickles import load_pickle

            return load_pickle(file), None
        except ValueError as error:
            reason = error.args if isinstance(error, ParameterError) else str(error)
            raise ParameterError(f"Cannot load {source}. ", reason) from error.__cause__
