"""Time the readers beside pandas.read_csv and aeon's .ts reader, on generated files.

Run: python benchmarks/readers.py [wide] [long] [memory] [ts] [--megabytes 100] [--repeats 3]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np
import pandas as pd

from pathkern.datasets import read_collection

DISTINCT_ROWS = 200
RNG = np.random.default_rng(0)

# Linux carries ru_maxrss over from the parent process, but not VmHWM.
PEAK = """
import re, pandas, pathkern.datasets
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
{}({!r})
print((peak() - before) / 1000)
"""


def write(path: Path, header: str, rows: Iterable[str], megabytes: float) -> Path:
    with path.open("w") as file:
        size = file.write(header)
        for row in rows:
            size += file.write(row + "\n")
            if size >= megabytes * 1e6:
                break
    return path


def channel(length: int, digits: int, separator: str) -> str:
    return separator.join(f"{value:.{digits}g}" for value in RNG.normal(size=length))


def report(title: str, ours: float, theirs: float, unit: str) -> None:
    print(f"{title:52}{ours:8.2f} {unit:2}{theirs:8.2f} {unit:2}{ours / theirs:7.2f}", flush=True)


def compare(title: str, path: Path, other: Callable[[str], object], repeats: int) -> None:
    best = [np.inf, np.inf]
    for _ in range(repeats):
        for i, reader in enumerate((read_collection, other)):
            start = time.perf_counter()
            reader(str(path))
            best[i] = min(best[i], time.perf_counter() - start)
    report(title, *best, "s")


def wide(folder: Path, megabytes: float, repeats: int) -> None:
    # The UCR archive has 8 digits; pandas writes up to 17.
    for length, digits in ((24, 8), (150, 8), (1000, 8), (150, 17), (150, 3)):
        rows = [f"{i % 3}\t" + channel(length, digits, "\t") for i in range(DISTINCT_ROWS)]
        path = write(folder / "data.tsv", "", cycle(rows), megabytes)
        title = f"pandas: .tsv, {length} steps, {digits} digits"
        compare(title, path, partial(pd.read_csv, sep="\t", header=None), repeats)


def long_table(folder: Path, megabytes: float, dated: bool = False) -> Path:
    """Half the size: an id, a time, three channels and a label, for sequences of 100 steps."""
    steps = [channel(3, 6, ",") for _ in range(997)]
    times = [f"2024-03-01 09:{t // 60:02}:{t % 60:02}" if dated else t for t in range(100)]
    labels = ("walk", "run", "sit")
    rows = (
        f"s{i // 100},{times[i % 100]},{steps[i % 997]},{labels[i // 100 % 3]}" for i in count()
    )
    return write(folder / "long.csv", "id,time,x,y,z,label\n", rows, megabytes / 2)


def long(folder: Path, megabytes: float, repeats: int) -> None:
    compare("pandas: long table", long_table(folder, megabytes), pd.read_csv, repeats)
    path = long_table(folder, megabytes, dated=True)
    compare("pandas: long table, with dates", path, pd.read_csv, repeats)


def memory(folder: Path, megabytes: float, repeats: int) -> None:
    path = str(long_table(folder, megabytes))
    peaks = [
        float(subprocess.check_output([sys.executable, "-c", PEAK.format(reader, path)]))
        for reader in ("pathkern.datasets.read_collection", "pandas.read_csv")
    ]
    report("pandas: long table, growth of the peak memory", *peaks, "MB")


def ts(folder: Path, megabytes: float, repeats: int) -> None:
    from aeon.datasets import load_from_ts_file

    for channels, shortest, longest in ((1, 500, 500), (6, 100, 100), (12, 7, 29)):
        header = (
            f"@problemName Timing\n@timeStamps false\n@univariate {channels == 1}\n"
            f"@equalLength {shortest == longest}\n@classLabel true 0 1 2\n@data\n"
        )
        rows = [
            ":".join([*(channel(length, 8, ",") for _ in range(channels)), str(i % 3)])
            for i, length in enumerate(RNG.integers(shortest, longest + 1, DISTINCT_ROWS))
        ]
        path = write(folder / "data.ts", header, cycle(rows), megabytes / 5)
        title = f"aeon: .ts, {channels} channels, {shortest} to {longest} steps"
        compare(title, path, load_from_ts_file, repeats)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (wide, long, memory, ts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--megabytes", type=float, default=100, help="of a .tsv; a .ts is a fifth")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{'':52}{'pathkern':>11}{'other':>11}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as name:
        for part in arguments.parts or parts:
            parts[part](Path(name), arguments.megabytes, arguments.repeats)
