"""Makes models-format-N.zip: a model file of every kind, with its outputs as its notes.

Run it from tests/, once for each format that is released: python -m stored.make_models
"""

import copy
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pathkern as pk
from pathkern._data.state import FORMAT
from pathkern.saving.encoding import Encoder
from stored import every_kind
from stored.cases import outputs

# The default's parts differ by the kind of data. For other models, one kind has them all.
ON_EVERY_KIND = ("KernelClassifier", "KernelKMeans")


def compressible(model):
    """A copy whose large arrays repeat their first numbers, so that the archive is small.

    It is no good as a model, but it has the same parts, and its outputs depend on each.
    """
    model, encoder = copy.deepcopy(model), Encoder()
    encoder.encode(model, "model")
    for array in encoder.arrays:
        if array.dtype.kind == "f" and array.size > 400:
            array.flat = array.ravel()[:: array.size // 61][:61]
    return model


def main():
    target = Path(__file__).with_name(f"models-format-{FORMAT}.zip")
    with TemporaryDirectory() as folder, zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
        for name, unfitted in every_kind.cases().items():
            models = every_kind.fitted(unfitted)
            for kind, model in models if name in ON_EVERY_KIND else models[:1]:
                path, stored = Path(folder, f"{kind}-{name}"), compressible(model)
                pk.save_model(stored, path, notes=outputs(stored, kind))
                archive.write(path, path.name)


if __name__ == "__main__":
    main()
