"""What the examples share: their options, tables and pictures."""

import argparse
from pathlib import Path
from typing import Any


def options(description: str | None, data: bool = False) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a few seconds, with less data")
    parser.add_argument("--out", type=Path, default=Path("figures"), help="folder for the picture")
    if data:
        parser.add_argument(
            "--data", type=Path, help="folder of the UCI tables (default: Iris only)"
        )
    return parser.parse_args()


def save(figure: Any, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=80)
    print("Wrote", folder / f"{name}.png")
