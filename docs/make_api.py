"""Writes api.md from the docstrings: `make api`."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

MODULES = ["estimators", "kernels", "metrics", "datasets", "preprocessing", "plot", "distributed"]
INTRODUCTION = """# API

Generated from the docstrings by `make api`; their examples run as tests. Kernels, estimators,
`read_dataset` and `get_backend` are also names of `pathkern` itself.
"""


def signature(name: str, thing: Any) -> str:
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def described(thing: Any) -> str:
    """The summary as text, and the rest as it was laid out."""
    summary, _, rest = inspect.cleandoc(thing.__doc__).partition("\n\n")
    return re.sub(r"\s+", " ", summary) + (f"\n\n```text\n{rest}\n```" if rest else "")


def entry(name: str, thing: Any) -> str:
    parts = [f"### {name}", f"`{signature(name, thing)}`", described(thing)]
    for method, function in vars(thing).items() if inspect.isclass(thing) else ():
        public = method == "__call__" or not method.startswith("_")
        if public and inspect.isfunction(function) and function.__doc__:
            parts.append(f"`.{signature(method, function)}`: {described(function)}")
    return "\n\n".join(parts)


def page() -> str:
    parts = [INTRODUCTION.rstrip()]
    for name in MODULES:
        module = import_module(f"pathkern.{name}")
        parts += [f"## pathkern.{name}", described(module)]
        parts += [entry(member, getattr(module, member)) for member in module.__all__]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page())
