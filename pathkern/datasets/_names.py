"""Column names that say what a column is for, without case, spaces or punctuation."""

LABEL = frozenset(
    {"label", "labels", "class", "classes", "classlabel", "classval", "target", "category"}
)
ID = (
    frozenset({"id", "name"})
    | {
        thing + ending
        for thing in (
            "case",
            "instance",
            "item",
            "recording",
            "sample",
            "series",
            "subject",
            "trial",
        )
        for ending in ("", "id")
    }
    | {"seqid", "sequenceid", "uniqueid"}
)
ROW_NUMBER = frozenset({"index", "idx", "row", "unnamed0"})
TIME = frozenset(
    {
        "t",
        "time",
        "times",
        "timems",
        "timestamp",
        "timestep",
        "timepoint",
        "step",
        "date",
        "datetime",
    }
)
SYMBOLS = frozenset({"sequence", "sequences", "seq"})
# One letter is as likely a class as a name.
HEADER = frozenset(name for name in LABEL | ID | ROW_NUMBER | TIME | SYMBOLS if len(name) > 1)
