"""Collections of sequences, read from files or generated."""

from pathkern.datasets._generators import make_shifted_sines, make_spirals, make_waveforms
from pathkern.datasets._read import read_dataset, read_split

__all__ = ["make_shifted_sines", "make_spirals", "make_waveforms", "read_dataset", "read_split"]
