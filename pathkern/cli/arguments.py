"""The command line's grammar."""

import argparse
import ast
import shlex
import sys
from pathlib import Path
from typing import Any, NoReturn

from pathkern import __version__
from pathkern._data.errors import Option, Parameter, ParameterError
from pathkern.cli.output import one_line

KERNEL_OPTIONS = {
    "sigma": "the bandwidth; one for each channel as 1,2,3",
    "c_hv": "path: the weight of a horizontal or vertical step",
    "c_d": "path: the weight of a diagonal step",
    "ground": "path: the ground kernel's name",
    "inversion_invariant": "path: true or false",
    "method": "path: auto, direct or features",
    "cost": "gak, dtw: the name of the kernel that gives the cost",
    "local": "gak: cuturi or plain",
    "triangular": "gak: the order of the triangular window",
    "sakoe_chiba_radius": "dtw: the band's radius",
    "itakura_max_slope": "dtw: the parallelogram's slope",
    "order": "Chebyshev, polynomial: the order",
    "gamma": "modified_chebyshev: the Gaussian's rate",
    "normalize": "true or false",
    "dtype": "float64 or float32",
}
READER_OPTIONS = {
    "label": ("COLUMN", "the labels, or none"),
    "id_column": ("COLUMNS", "what names each sequence, or tells the sequences of rows apart"),
    "time_column": ("COLUMNS", "what orders the steps, if each row is a step"),
    "group_column": ("COLUMN", "the subject or recording; tuning and scoring leave out whole ones"),
    "ignore": ("COLUMNS", "what to leave out"),
    "keep": ("COLUMNS", "what is values, though it looks like an id, a time or a property"),
    "layout": ("NAME", "wide, long or recording; for arrays, channels_first or channels_last"),
    "step_order": ("NAME", "time, to sort the steps by their times, or file"),
    "separator": ("MARK", "one character, tab or space"),
    "decimal": ("MARK", "the decimal mark: . or ,"),
    "encoding": ("NAME", "such as cp1252 or utf-16 (default: utf-8)"),
}
_FORMATS = "CSV, TSV, Parquet, .ts, ARFF, FASTA, .npy or .npz"
_EXAMPLES = """examples:
  pathkern evaluate train.csv
  pathkern fit train.csv -o gestures.model
  pathkern predict gestures.model new.csv -o predictions.csv"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pathkern: error: {one_line(message)} (see {self.prog} --help)\n")


def _value(text: str) -> Any:
    """A number, a list, true, false or none; anything else is text."""
    words = {"true": True, "false": False, "none": None}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.replace("-", "_"), _value(value)


def option_name(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def in_option_terms(error: Exception) -> str:
    """The error's message, with its advice spelled as options rather than as Python keywords."""

    def spelled(option: Parameter) -> str:
        if not isinstance(option, Option):
            return option.name
        if isinstance(option.value, bool):
            return option_name(option.name if option.value else f"no_{option.name}")
        value = "" if option.value is None else f" {shlex.quote(str(option.value))}"
        return option_name(option.name) + value

    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return error.spelled(spelled) if isinstance(error, ParameterError) else str(error)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pathkern",
        description="Learn from time series and symbol sequences with fast, exact kernels.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pathkern {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, **files: str) -> argparse.ArgumentParser:
        """A command with these positional arguments, and a usage line that fits on one line."""
        usage = " ".join([f"pathkern {name}", *map(str.upper, files), "[options]"])
        description = f"{summary[0].upper()}{summary[1:]}."
        sub = commands.add_parser(name, help=summary, description=description, usage=usage)
        for file, meaning in files.items():
            sub.add_argument(file, type=Path, metavar=file.upper(), help=meaning)
        return sub

    def output(sub: argparse.ArgumentParser, meaning: str, *aliases: str, **more: Any) -> None:
        more.setdefault("metavar", "FILE")
        sub.add_argument("-o", "--output", *aliases, type=Path, help=meaning, **more)

    labelled, new = f"labelled sequences: {_FORMATS}", "new sequences, with or without labels"
    fit = command("fit", "train a model, and save it", train=labelled)
    fit.usage = "pathkern fit TRAIN -o MODEL [options]"
    output(fit, "the model file to write", required=True, metavar="MODEL")

    model = "a file from `pathkern fit` or save_model"
    predict = command("predict", "apply a saved model to new sequences", model=model, data=new)
    output(predict, "write the predictions here, as CSV (default: print them)")
    predict.add_argument(
        "--allow-pickle", action="store_true", help="open a pickle too, which can run any code"
    )

    evaluate = command("evaluate", "score a model by cross-validation", data=labelled)
    evaluate.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5")
    evaluate.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the errors, as .png, .svg or .pdf"
    )
    output(evaluate, "write each sequence's prediction from the fold that left it out, as CSV")

    classify = command("classify", "fit and predict in one", train=labelled, test=new)
    output(classify, "write the predictions here, as CSV", "--predictions")

    cluster = command("cluster", "find groups of similar sequences", data=f"sequences: {_FORMATS}")
    cluster.add_argument(
        "-k", "--clusters", type=int, metavar="N", help="how many (default: what fits best)"
    )
    output(cluster, "write each sequence's cluster here, as CSV (default: print them)")

    compare = command("compare", "score kernels side by side", train=labelled, test="likewise")
    compare.add_argument(
        "--kernels", nargs="+", metavar="NAME", help="default: the sequence kernels"
    )
    compare.add_argument(
        "--tslearn",
        action=argparse.BooleanOptionalAction,
        help="run tslearn's baselines (default: if it is installed, and the data is small)",
    )

    rows = "the rows, on which the kernel is fitted"
    gram = command("gram", "write a kernel matrix; a large one resumes if interrupted", file=rows)
    gram.usage = "pathkern gram FILE [OTHER] -o MATRIX [options]"
    gram.add_argument(
        "other", type=Path, nargs="?", metavar="OTHER", help="the columns (default: FILE again)"
    )
    output(gram, "a .npy or .zarr name", required=True, metavar="MATRIX")

    for sub in (fit, evaluate, classify):
        sub.add_argument("--regression", action="store_true", help="the labels are quantities")
    for sub in (predict, classify):
        sub.add_argument(
            "--interval",
            type=float,
            metavar="P",
            help="regression: add bounds that hold this often",
        )
    for sub in (evaluate, cluster):
        sub.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    kernels = command("kernels", "list the kernels and their parameters")
    for sub in (fit, predict, evaluate, classify, cluster, compare, gram, kernels):
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        if sub is kernels:
            continue
        _add_reading_options(sub, has_new_file=sub in (predict, classify, compare, gram))
        if sub is not predict:
            _add_preprocessing_options(sub)
        _add_running_options(sub)
        if sub not in (predict, compare):
            _add_kernel_options(sub, "path" if sub is gram else "auto")
    return parser


def _add_reading_options(parser: argparse.ArgumentParser, has_new_file: bool) -> None:
    either = argparse.BooleanOptionalAction
    group = parser.add_argument_group(
        "reading",
        "Most files need none of these, and an ambiguous one says which to pass. A column is a "
        "name, or a number from 0 (-1 is the last). Separate several with commas.",
    )
    for name, (metavar, meaning) in READER_OPTIONS.items():
        action = _Joined if metavar == "COLUMNS" else "store"
        group.add_argument(option_name(name), action=action, metavar=metavar, help=meaning)
    group.add_argument("--header", action=either, help="whether the first row names the columns")
    if has_new_file:
        group.add_argument("--labelled", action=either, help="whether the second file has labels")


class _Joined(argparse.Action):
    """`--ignore a --ignore b` means `--ignore a,b`."""

    def __call__(self, parser: Any, options: Any, value: Any, option_string: Any = None) -> None:
        earlier = getattr(options, self.dest)
        setattr(options, self.dest, value if earlier is None else f"{earlier},{value}")


def _add_preprocessing_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("preprocessing")
    group.add_argument("--impute", action="store_true", help="fill gaps by interpolation")
    group.add_argument("--resample", action="store_true", help="bring all to the median length")
    group.add_argument("--z-normalize", action="store_true", help="give each mean 0, deviation 1")


def _add_running_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)"
    )
    group.add_argument(
        "--device", choices=("cpu", "cuda"), help="cuda is an NVIDIA GPU (default: cpu)"
    )
    group.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        default=sys.stderr.isatty(),
        help="draw a progress bar (default: at a terminal)",
    )


def _add_kernel_options(parser: argparse.ArgumentParser, default: str) -> None:
    about = "The default chooses for itself. Parameters need a named kernel." * (default == "auto")
    group = parser.add_argument_group("kernel", about or None)
    group.add_argument(
        "--kernel",
        default=default,
        metavar="NAME",
        help=f"see `pathkern kernels` (default: {default})",
    )
    for name, meaning in KERNEL_OPTIONS.items():
        group.add_argument(
            option_name(name), type=_value, default=argparse.SUPPRESS, metavar="X", help=meaning
        )
    group.add_argument(
        "-p", "--param", type=_assignment, action="append", default=[], metavar="NAME=VALUE",
        help="any parameter of the kernel",
    )  # fmt: skip
