"""Makes 0.1.0/unfinished: matrices of 12 by 12, in tiles of 8, stopped before their last tile.

Run it with pathkern 0.1.0 on the path: python make_unfinished.py FOLDER
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np

import pathkern as pk


class Interrupted(Exception):
    pass


def main(folder):
    from pathkern._engine import storage

    rng = np.random.default_rng(0)
    numbers = [rng.normal(size=(n, 2)).cumsum(0).round(3).tolist() for n in rng.integers(9, 14, 12)]
    words = ["".join(rng.choice(list("ACGT"), n)) for n in rng.integers(5, 12, 12)]
    folder.mkdir(parents=True)
    (folder / "data.json").write_text(json.dumps({"numbers": numbers, "words": words}))
    storage.SIDE, write = 8, storage._Store.write

    def write_all_but_the_last(store, places, values):
        if places[0][0].start == 8:
            raise Interrupted
        return write(store, places, values)

    storage._Store.write = write_all_but_the_last
    for name, kernel, X in [
        ("gak.npy", pk.GlobalAlignmentKernel(), numbers),
        ("dtw.zarr", pk.DTWKernel(), numbers),
        ("path32.npy", pk.PathKernel(dtype="float32"), numbers),
        ("words.npy", pk.PathKernel(), words),
        ("windows.npy", pk.WindowPathKernel(), numbers),
    ]:
        np.save(folder / f"{Path(name).stem}-whole.npy", kernel.fit(X)(X))
        with contextlib.suppress(Interrupted):
            kernel(X, out=folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
