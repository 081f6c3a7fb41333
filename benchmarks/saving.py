"""The default model as a file: its size, the time to load it, and the time for one prediction.

python benchmarks/saving.py [--no-peer]
"""

import argparse
import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

from common import header, row, timed, walks

import numpy as np

import pathkern as pk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave out aeon's MiniROCKET")
    options = parser.parse_args()
    y = np.arange(300) % 4
    X = walks(300, 30, 6) + np.sin(np.arange(30) * (1 + y[:, None]) / 5)[:, :, None]
    header("300 × 30 × 6, 4 classes", "MB", "ms to save", "ms to load", "ms for one sequence")
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        model = pk.KernelClassifier().fit(X, y)
        saving, _ = timed(lambda: pk.save_model(model, path))
        loading, loaded = timed(lambda: pk.load_model(path))
        one, _ = timed(lambda: loaded.predict(X[:1]))
        row("pathkern", path.stat().st_size / 1e6, 1e3 * saving, 1e3 * loading, 1e3 * one)
        if options.no_peer:
            return
        from aeon.classification.convolution_based import MiniRocketClassifier

        channels_first = np.ascontiguousarray(X.transpose(0, 2, 1))
        peer = MiniRocketClassifier(random_state=0).fit(channels_first, y)
        saving, _ = timed(lambda: path.write_bytes(pickle.dumps(peer)))
        loading, _ = timed(lambda: pickle.loads(path.read_bytes()))
        one, _ = timed(lambda: peer.predict(channels_first[:1]))
        row(
            "MiniROCKET, pickled", path.stat().st_size / 1e6, 1e3 * saving, 1e3 * loading, 1e3 * one
        )


if __name__ == "__main__":
    main()
