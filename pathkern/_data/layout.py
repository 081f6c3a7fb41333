"""What a fitted object remembers of its input's form, to check new input against."""

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences


@immutable
class Layout:
    channels: int
    symbols: bool

    @classmethod
    def of(cls, data: Sequences) -> "Layout":
        return cls(data.channels, data.alphabet is not None)

    @property
    def contents(self) -> str:
        if self.symbols:
            return "symbols"
        return f"numbers in {self.channels} channel{'s' * (self.channels > 1)}"

    def conformed(self, data: Sequences, name: str, source: str = "the fitted data") -> Sequences:
        """`data` in this layout, or an error that says how it differs from `source`."""
        other = Layout.of(data)
        if other.contents != self.contents:
            raise ValueError(f"{name} holds {other.contents}, but {source} holds {self.contents}")
        return data
