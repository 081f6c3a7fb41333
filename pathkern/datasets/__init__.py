"""Collections of sequences, read from files."""

from pathkern.datasets._read import read_dataset, read_split

__all__ = ["read_dataset", "read_split"]
