"""The `pathkern` command. Nothing heavy loads until the arguments have been read."""

import os
import sys
import warnings
from collections.abc import Sequence

from pathkern.cli.arguments import build_parser, in_option_terms
from pathkern.cli.output import Report, one_line


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            from pathkern.cli import commands

            getattr(commands, options.command)(options, report := Report(options.json))
            report.print()
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        _complain("error", in_option_terms(error))
        return 1
    except KeyboardInterrupt:
        _complain("error", "interrupted")
        return 130
    return 0


def _complain(kind: str, message: object) -> None:
    print(f"pathkern: {kind}: {one_line(message)}", file=sys.stderr)
