"""Time read_dataset beside pandas.read_csv and aeon's .ts reader, on generated files.

Run: python benchmarks/readers.py [--megabytes 100] [--repeats 3]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from aeon.datasets import load_from_ts_file

from pathkern.datasets import read_dataset

DISTINCT_ROWS = 200


def write(path: Path, header: str, rows: list[str], megabytes: float) -> None:
    with path.open("w") as file:
        size = file.write(header)
        for row in cycle(rows):
            size += file.write(row + "\n")
            if size >= megabytes * 1e6:
                return


def channel(rng: np.random.Generator, length: int, digits: int, separator: str) -> str:
    return separator.join(f"{value:.{digits}g}" for value in rng.normal(size=length))


def compare(title: str, path: Path, other: Callable[[str], object], repeats: int) -> None:
    best = [np.inf, np.inf]
    for _ in range(repeats):
        for i, reader in enumerate((read_dataset, other)):
            start = time.perf_counter()
            reader(str(path))
            best[i] = min(best[i], time.perf_counter() - start)
    print(f"{title:52}{best[0]:8.2f} s{best[1]:8.2f} s{best[0] / best[1]:8.2f}", flush=True)


def main(folder: Path, megabytes: float, repeats: int) -> None:
    rng = np.random.default_rng(0)
    print(f"{'':52}{'pathkern':>10}{'other':>10}{'ratio':>8}")

    # The UCR archive has 8 digits; pandas writes up to 17.
    for length, digits in ((24, 8), (150, 8), (1000, 8), (150, 17), (1000, 17)):
        rows = [f"{i % 3}\t" + channel(rng, length, digits, "\t") for i in range(DISTINCT_ROWS)]
        write(path := folder / "data.tsv", "", rows, megabytes)
        title = f"pandas: .tsv, {length} steps, {digits} digits"
        compare(title, path, partial(pd.read_csv, sep="\t", header=None), repeats)

    for channels, shortest, longest in ((1, 500, 500), (6, 100, 100), (12, 7, 29)):
        header = (
            f"@problemName Timing\n@timeStamps false\n@univariate {channels == 1}\n"
            f"@equalLength {shortest == longest}\n@classLabel true 0 1 2\n@data\n"
        )
        rows = [
            ":".join([*(channel(rng, length, 8, ",") for _ in range(channels)), str(i % 3)])
            for i, length in enumerate(rng.integers(shortest, longest + 1, DISTINCT_ROWS))
        ]
        write(path := folder / "data.ts", header, rows, megabytes / 5)
        title = f"aeon: .ts, {channels} channels, {shortest} to {longest} steps"
        compare(title, path, load_from_ts_file, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100, help="of a .tsv; a .ts is a fifth")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), arguments.megabytes, arguments.repeats)
