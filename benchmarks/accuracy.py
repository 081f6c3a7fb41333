"""Accuracy and time on an archive's default splits, beside peers and published results.

    python benchmarks/accuracy.py DATA/ucr --published DATA/published/ucr_accuracy.csv

The folder holds one folder a set, with NAME_TRAIN and NAME_TEST files.
"""

import argparse
from pathlib import Path
from typing import Any

import common

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from aeon.classification.convolution_based import MiniRocketClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from tslearn.svm import TimeSeriesSVC
from tslearn.utils import to_time_series_dataset

import pathkern as pk
from pathkern.metrics import sigma_gak
from pathkern.preprocessing import Imputer, Resampler, from_aeon


def run(model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[float, float]:
    seconds, predicted = common.once(lambda: model.fit(X, y).predict(X_test))
    return float(np.mean(predicted == y_test)), seconds


def minirocket(X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[float, float]:
    """It needs one length, so ragged sets are resampled for it."""
    resampler = Resampler().fit(X)
    X, X_test = (np.array(from_aeon(np.atleast_3d(resampler.transform(Z)))) for Z in (X, X_test))
    model = MiniRocketClassifier(random_state=0)
    few = np.unique(y, return_index=True)[1]
    model.fit(X[few], y[few]).predict(X[:1])  # compiles
    return run(model, X, y, X_test, y_test)


def tslearn_svm(X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[float, float]:
    X, X_test = np.split(to_time_series_dataset([*X, *X_test]), [len(X)])
    TimeSeriesSVC(random_state=0).fit(X[:4, :5], [0, 1, 0, 1])  # compiles
    return run(TimeSeriesSVC(random_state=0), X, y, X_test, y_test)


def measure(split: list[Any], wanted: list[str], most_cells: float) -> dict[str, Any]:
    X, _, X_test, _ = split
    flat = pk.WindowPathKernel(segments=1)
    tslearn_kernel = pk.GlobalAlignmentKernel(sigma_gak(X, random_state=0))
    models = {
        "default": pk.KernelClassifier(),
        "window_path": pk.KernelClassifier("window_path"),
        "flat": pk.KernelClassifier(flat),
        "gak_svc": pk.KernelSVC("gak"),
        # tslearn's default model on our engine, for the sets on which tslearn takes too long.
        "gak_c1": make_pipeline(tslearn_kernel, SVC(kernel="precomputed")),
        "1nn_dtw": pk.NeighborsClassifier(),
    }
    results = {name: run(model, *split) for name, model in models.items() if name in wanted}
    if "minirocket" in wanted:
        results["minirocket"] = minirocket(*split)
    steps = sum(map(len, X))
    if "tslearn" in wanted and steps * (steps / 2 + sum(map(len, X_test))) <= most_cells:
        results["tslearn"] = tslearn_svm(*split)
    return results


def resplit(split: list[Any], seed: int) -> list[Any]:
    X, y, X_test, y_test = split
    labels = np.r_[y, y_test]
    parts = train_test_split(
        [*X, *X_test], labels, train_size=len(y), stratify=labels, random_state=seed
    )
    return [parts[0], parts[2], parts[1], parts[3]]


def main() -> None:
    everything = [
        "default",
        "window_path",
        "flat",
        "minirocket",
        "gak_svc",
        "gak_c1",
        "tslearn",
        "1nn_dtw",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--published", type=Path, help="a CSV of accuracies, with a set in each row"
    )
    parser.add_argument(
        "--models", nargs="+", choices=everything, default=["default", "minirocket"]
    )
    parser.add_argument("--tslearn-cells", type=float, default=3e9, help="skip tslearn above this")
    parser.add_argument("--resamples", type=int, default=0, help="average over reshuffled splits")
    parser.add_argument("--picture", type=Path, default=Path("figures/accuracy.png"))
    options = parser.parse_args()

    pk.KernelClassifier().fit(common.walks(8, 64), [0, 1] * 4)  # imports, as MiniROCKET compiles
    records = []
    for name, X, y, X_test, y_test in common.splits(options.folder):
        split = [Imputer().fit_transform(X), y, Imputer().fit_transform(X_test), y_test]
        for part in [resplit(split, seed) for seed in range(options.resamples)] or [split]:
            for model, result in measure(part, options.models, options.tslearn_cells).items():
                records.append((name, model, *result))
    table = pd.DataFrame(records, columns=["set", "model", "accuracy", "seconds"])
    accuracy, seconds = (table.pivot_table(v, "set", "model") for v in ("accuracy", "seconds"))
    if options.published:
        accuracy = accuracy.join(pd.read_csv(options.published, index_col=0).add_suffix("*"))
    print("Accuracy (* is published)", accuracy.round(3).to_string(), sep="\n")
    print("\nSeconds to fit and predict", seconds.round(2).to_string(), sep="\n")

    ours = options.models[0]
    common.header("Model", "Sets", "Mean", f"{ours} there", "Its wins", "Its losses", "s", "Its s")
    for model, values in accuracy.dropna(axis=1, how="all").items():
        gaps, sets = (accuracy[ours] - values).dropna(), values.dropna().index
        times = [seconds.loc[sets, k].sum() if k in seconds else "" for k in (model, ours)]
        means = f"{values.mean():.4f}", f"{accuracy.loc[sets, ours].mean():.4f}"
        common.row(str(model), len(sets), *means, (gaps > 1e-4).sum(), (gaps < -1e-4).sum(), *times)
    draw(accuracy, ours, options.picture)


def draw(accuracy: pd.DataFrame, ours: str, path: Path) -> None:
    names = {
        "minirocket": "MiniROCKET",
        "MR-Hydra*": "MultiROCKET-Hydra",
        "HC2*": "HIVE-COTE 2",
    }
    rivals = [model for model in names if model in accuracy and accuracy[model].notna().any()]
    if not rivals:
        return
    figure, axes = plt.subplots(1, len(rivals), figsize=(3.4 * len(rivals), 3.5), squeeze=False)
    for ax, rival in zip(axes[0], rivals, strict=True):
        low = min(accuracy[rival].min(), accuracy[ours].min()) - 0.03
        ax.plot([low, 1], [low, 1], color="0.7", linewidth=1)
        ax.scatter(accuracy[rival], accuracy[ours], s=18)
        ax.set(xlabel=f"{names[rival]}: mean {accuracy[rival].mean():.3f}", aspect="equal")
    axes[0, 0].set_ylabel(f"pathkern {ours}: mean {accuracy[ours].mean():.3f}")
    figure.tight_layout()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()
