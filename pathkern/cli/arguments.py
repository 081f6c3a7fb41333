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
    "label": "the column of labels: a name, a number from 0 (-1 is the last), or none",
    "ignore": "columns to leave out, separated by commas, or none",
    "id_column": "the column that names the sequence, in a long table",
    "time_column": "the column that orders the steps, in a long table",
    "separator": "one character, tab or space",
    "decimal": "the decimal mark: . or ,",
}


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

    return error.spelled(spelled) if isinstance(error, ParameterError) else str(error)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pathkern",
        description="Classify time series and symbol sequences with fast, exact kernels.",
        epilog="For example: pathkern classify GunPoint_TRAIN.tsv GunPoint_TEST.tsv",
    )
    parser.add_argument("--version", action="version", version=f"pathkern {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    classify = command("classify", "train on one file, and predict or score another")
    gram = command("gram", "write a kernel matrix; a large one resumes if it is interrupted")
    compare = command("compare", "score several kernels side by side")
    command("kernels", "list the kernels and their parameters")

    for sub in (classify, compare):
        sub.add_argument("train", type=Path, help="labelled sequences: .tsv, .csv, .ts, .arff, ...")
        sub.add_argument("test", type=Path, help="the sequences to classify")
    classify.add_argument("-o", "--predictions", type=Path, metavar="FILE", help="write a CSV")
    compare.add_argument(
        "--kernels", nargs="+", metavar="NAME", help="default: the sequence kernels"
    )
    compare.add_argument(
        "--tslearn",
        action=argparse.BooleanOptionalAction,
        help="run tslearn's baselines (default: if it is installed, and the data is small)",
    )
    gram.add_argument("file", type=Path, help="the rows, on which the kernel is fitted")
    gram.add_argument("other", type=Path, nargs="?", help="the columns (default: the rows again)")
    gram.add_argument("-o", "--output", type=Path, required=True, help="a .npy or .zarr name")
    _add_kernel_options(classify, "auto")
    _add_kernel_options(gram, "path")
    for sub in (classify, gram, compare):
        _add_data_options(sub)
    return parser


def _add_kernel_options(parser: argparse.ArgumentParser, default: str) -> None:
    group = parser.add_argument_group("kernel")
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


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    either = argparse.BooleanOptionalAction
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="threads (default: all cores)"
    )
    parser.add_argument(
        "--device", choices=("cpu", "cuda"), help="cuda is an NVIDIA GPU (default: cpu)"
    )
    parser.add_argument(
        "--progress", action=either, default=sys.stderr.isatty(), help="default: at a terminal"
    )
    group = parser.add_argument_group("preprocessing")
    group.add_argument("--impute", action="store_true", help="fill gaps by interpolation")
    group.add_argument("--resample", action="store_true", help="bring all to the median length")
    group.add_argument("--z-normalize", action="store_true", help="give each mean 0, deviation 1")
    group = parser.add_argument_group("reading", "Needed only where a file is ambiguous.")
    group.add_argument("--header", action=either, help="whether the first row names the columns")
    for name, meaning in READER_OPTIONS.items():
        group.add_argument(option_name(name), metavar="X", help=meaning)
