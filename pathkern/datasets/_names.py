"""Column names that say what a column is for, without case, spaces or punctuation."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LABEL = _words("label labels class classes classlabel classval target category")
_THINGS = _words("case instance item recording sample series subject trial")
ID = _words("id name seqid sequenceid uniqueid") | _THINGS | {thing + "id" for thing in _THINGS}
ROW_NUMBER = _words("index idx row unnamed0")
TIME = _words("t time times timems timestamp timestep timepoint step date datetime")
SYMBOLS = _words("sequence sequences seq")
# One letter is as likely a class as a name.
HEADER = frozenset(name for name in LABEL | ID | ROW_NUMBER | TIME | SYMBOLS if len(name) > 1)
