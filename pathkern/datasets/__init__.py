"""Collections of sequences, read from files and DataFrames, or generated."""

from pathkern.datasets._collection import Collection
from pathkern.datasets._generators import make_shifted_sines, make_spirals, make_waveforms
from pathkern.datasets._read import read_collection, read_dataset, read_split

__all__ = [
    "Collection",
    "make_shifted_sines",
    "make_spirals",
    "make_waveforms",
    "read_collection",
    "read_dataset",
    "read_split",
]
