"""What each command does. Each imports what only it needs, so that the others start sooner."""

import time
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import pathkern as pk
from pathkern._data.errors import Option, ParameterError
from pathkern._data.inputs import as_sequences
from pathkern.cli import models
from pathkern.cli.models import Predictions
from pathkern.cli.output import Report, require_writable
from pathkern.cli.sources import about, ids_of, read, read_labelled, read_second, reading_options
from pathkern.datasets import Collection
from pathkern.datasets._collection import counted


def fit(options: Namespace, report: Report) -> None:
    from pathkern.saving import save_model

    require_writable(options.output, options.train)
    kernel = models.chosen_kernel(options)
    train = read_labelled(options.train, options, report)
    model = _trained(kernel, train, options, report)
    # How to run is for whoever loads the model to say.
    models.final_step(model).set_params(n_jobs=None, progress=False, device=None)
    save_model(model, options.output, notes=models.notes_on(train.reading))
    report.wrote(options.output)
    _say_how_it_learnt(train, report)
    report.say(f"Saved the model as {options.output}.")
    report.facts["output"] = str(options.output)


def predict(options: Namespace, report: Report) -> None:
    from pathkern.saving import read_model

    require_writable(options.output, options.model, options.data)
    model, notes = read_model(options.model, options.allow_pickle)
    estimator = models.final_step(model)
    if not hasattr(model, "predict"):
        raise ValueError(
            f"{options.model} holds a {type(estimator).__name__}, which cannot predict"
        )
    known = estimator.get_params(deep=False)
    estimator.set_params(**{k: v for k, v in models.running(options).items() if k in known})
    like = models.reading_of(model, notes)
    data = read(
        options.data, report, like=like, labelled=options.labelled, **reading_options(options)
    )
    predictions = _predicted(model, data, options.data, options, report)
    report.write_csv(options.output, predictions.columns(ids_of(data)))


def classify(options: Namespace, report: Report) -> None:
    require_writable(options.output, options.train, options.test)
    kernel = models.chosen_kernel(options)
    train = read_labelled(options.train, options, report)
    test = read_second(options.test, train, options, report)
    model = _trained(kernel, train, options, report)
    report.facts |= {"accuracy": None, "classes": [], "n_test": len(test)}
    columns = _predicted(model, test, options.test, options, report).columns(ids_of(test))
    if options.output:
        report.write_csv(options.output, columns)
    elif test.y is None:
        report.show_rows(columns, zip(*columns.values(), strict=True))
    _say_how_it_learnt(train, report)


def evaluate(options: Namespace, report: Report) -> None:
    from pathkern.cli import scores

    require_writable(options.output, options.data)
    if options.plot:
        from pathkern.cli import figures

        figures.format_of(options.plot)
        require_writable(options.plot, options.data, options.output)
    kernel = models.chosen_kernel(options)
    data = read_labelled(options.data, options, report)
    assert data.y is not None
    folds = scores.folds_of(data.y, data.groups, options.folds, options.seed)
    start, y = time.perf_counter(), data.y
    with about(options.data):
        as_sequences(data.X, allow_gaps=options.impute)  # now, while faults have the file's numbers
        predictions = scores.out_of_fold(lambda: models.ridge(kernel, y, options), data, folds)
    seconds = time.perf_counter() - start
    scores.report_scores(y, predictions, report)
    unit = "sequence" if data.groups is None else "group"
    report.say(
        f"Each {unit} was predicted by a model that had not seen it: "
        f"{len(folds)}-fold cross-validation, in {seconds:.1f} s."
    )
    report.facts |= {"folds": len(folds), "by_group": data.groups is not None, "seconds": seconds}
    if options.output:
        report.write_csv(options.output, predictions.columns(ids_of(data)))
    if options.plot:
        figures.draw(options.plot, y, predictions)


def cluster(options: Namespace, report: Report) -> None:
    require_writable(options.output, options.data)
    kernel = models.chosen_kernel(options)
    data = read(options.data, report, unsupervised=True, **reading_options(options))
    count: Any = "auto" if options.clusters is None else options.clusters
    if count != "auto" and not 0 < count <= len(data):
        raise ValueError(f"-k must be from 1 to {len(data)}, the number of sequences, not {count}")
    k_means = pk.KernelKMeans(count, kernel, options.seed, **models.running(options))
    with about(options.data):
        models.with_preprocessing(k_means, options).fit(data.X)
    ids, labels = ids_of(data), k_means.labels_
    clusters = [
        {"cluster": k, "size": int(np.sum(labels == k)), "most typical": ids[medoid]}
        for k, medoid in enumerate(k_means.medoid_indices_)
    ]
    report.show(clusters)
    report.facts |= {"n_clusters": len(clusters), "clusters": clusters}
    report.facts |= {"ids": ids, "labels": labels.tolist()}
    if count == "auto":
        report.say(
            f"Of the numbers of clusters that were tried, {len(clusters)} fits best; see -k."
        )
    if data.reading.classes:
        from sklearn.metrics import adjusted_rand_score

        report.facts["adjusted_rand_index"] = index = adjusted_rand_score(data.y, labels)
        report.say(
            f"The clusters agree with the file's labels, which were not used, to {index:.4f} "
            "(adjusted Rand index: 0 is chance, and 1 is perfect)."
        )
    report.write_csv(options.output, {"id": ids, "cluster": labels.tolist()})


def gram(options: Namespace, report: Report) -> None:
    require_writable(options.output, options.file, options.other)
    kernel = models.chosen_kernel(options)
    if kernel == "auto":
        raise ValueError("gram needs one kernel, not auto: see `pathkern kernels`")
    kernel.n_jobs, kernel.progress = options.jobs, options.progress
    if options.device:
        kernel.require_device(options.device)
        kernel.device = options.device
    rows = read(options.file, report, unsupervised=True, **reading_options(options))
    files = [(options.file, rows)]
    if options.other:
        files.append((options.other, read_second(options.other, rows, options, report)))
    sets = _preprocessed(files, options)
    start = time.perf_counter()
    with about(options.file):
        kernel.fit(sets[0])
    with about(files[-1][0]):
        matrix = kernel(*sets, out=options.output)
    report.wrote(options.output)
    result = {"output": str(options.output), "shape": matrix.shape, "kernel": options.kernel}
    report.facts |= (result := result | {"seconds": time.perf_counter() - start})
    report.show([result])


def compare(options: Namespace, report: Report) -> None:
    from pathkern.cli import baselines

    train = read_labelled(options.train, options, report)
    test = read_second(options.test, train, options, report)
    if train.reading.regression:
        raise ValueError(f"{options.train} has regression targets: use `pathkern evaluate`")
    if test.y is None:
        raise ParameterError(
            f"{options.test} has no labels to score against: see ", Option("label")
        )
    X, X_test = _preprocessed([(options.train, train), (options.test, test)], options)
    split, running = (X, train.y, X_test, test.y), models.running(options)
    results = []
    for name in options.kernels or ["auto", "window_path", "path", "gak", "dtw"]:
        model = pk.KernelClassifier(name if name == "auto" else pk.get_kernel(name), **running)
        groups = {"groups": train.groups} if models.uses_groups(train.groups) else {}
        results.append(baselines.scored(name, model, *split, **groups))
    results.append(baselines.scored("1-NN DTW", pk.NeighborsClassifier(**running), *split))
    if baselines.suits_tslearn(X, X_test) if options.tslearn is None else options.tslearn:
        results += baselines.tslearn_baselines(*split, options.jobs)
    report.facts["results"] = results
    report.show(results)


def kernels(options: Namespace, report: Report) -> None:
    rows = []
    for name in pk.list_kernels():
        kernel = pk.get_kernel(name)
        compares = "vectors" if isinstance(kernel, pk.VectorKernel) else "symbols"
        parameters = kernel.get_params()
        rows.append(
            {
                "name": name,
                "compares": "sequences" if isinstance(kernel, pk.SequenceKernel) else compares,
                "psd": "if its matrix is" if "matrix" in parameters else kernel.is_psd,
                "parameters": " ".join(
                    f"{key}={value}"
                    for key, value in parameters.items()
                    if key not in ("n_jobs", "progress", "device")
                ),
            }
        )
    report.facts["kernels"] = rows
    report.show(rows)


def _trained(kernel: Any, train: Collection, options: Namespace, report: Report) -> Any:
    assert train.y is not None
    start = time.perf_counter()
    with about(options.train):
        model = models.ridge(kernel, train.y, options)
        estimator = models.final_step(models.fitted(model, train.X, train.y, train.groups))
    report.facts |= {
        "loo_r2" if train.reading.regression else "loo_accuracy": estimator.loo_score_,
        "kernel": options.kernel,
        "chosen": estimator.choices_[0]["kernel"],
        "n_train": len(train),
        "seconds": time.perf_counter() - start,
        "backend": "cuda" if options.device == "cuda" else pk.get_backend(),
    }
    return model


def _say_how_it_learnt(train: Collection, report: Report) -> None:
    facts, unit = report.facts, "group" if models.uses_groups(train.groups) else "sequence"
    name, score = ("R2", "loo_r2") if train.reading.regression else ("accuracy", "loo_accuracy")
    report.say(
        f"Trained on {counted(len(train), 'sequence')} in {facts['seconds']:.1f} s.",
        f"With each training {unit} left out in turn, the {name} was {facts[score]:.4f}.",
    )


def _predicted(
    model: Any, data: Collection, path: Path, options: Namespace, report: Report
) -> Predictions:
    """The predictions, which are scored if the file has labels."""
    with about(path):
        predictions = Predictions.of(model, data.X, options.interval)
    report.facts |= {"ids": ids_of(data), "predictions": predictions.values.tolist()}
    if predictions.probabilities is not None:
        by_class = zip(predictions.classes, predictions.probabilities.T.tolist(), strict=True)
        report.facts["probabilities"] = dict(by_class)
    if predictions.bounds:
        report.facts["low"], report.facts["high"] = (side.tolist() for side in predictions.bounds)
    if data.y is None or predictions.values.size != len(data):
        return predictions
    if predictions.classes or data.reading.regression:
        from pathkern.cli.scores import report_scores

        report_scores(data.y, predictions, report)
    if predictions.classes and (unseen := sorted({*data.reading.classes} - {*predictions.classes})):
        warnings.warn(f"{path} has labels that training lacks: {unseen[:5]}", stacklevel=1)
    return predictions


def _preprocessed(files: list[tuple[Path, Collection]], options: Namespace) -> list[Any]:
    """Each file's sequences, after the steps fitted on the first."""
    steps, sets = models.preprocessing(options), list[Any]()
    for path, data in files:
        X = data.X
        with about(path):
            for step in steps:
                X = step.transform(X) if sets else step.fit_transform(X)
            as_sequences(X)
        sets.append(X)
    return sets
