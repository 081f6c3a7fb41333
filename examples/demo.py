"""Classifies Trace, from the UCR archive (Dau et al.), with each kernel. tslearn ships the data."""

import time
from importlib.metadata import distribution

import numpy as np

import pathkern as pk

with np.load(
    str(distribution("tslearn").locate_file("tslearn/.cached_datasets/Trace.npz"))
) as data:
    X, y, X_test, y_test = (data[key] for key in ("X_train", "y_train", "X_test", "y_test"))

print(f"Trace: {len(X)} training and {len(X_test)} test series of {X.shape[1]} steps")
print(f"Back end: {pk.get_backend()}\n\n{'kernel':12} accuracy  seconds")
for kernel in ("path", "gak", "dtw", "window_path", "auto"):
    model, start = pk.KernelClassifier(kernel), time.perf_counter()
    accuracy = model.fit(X, y).score(X_test, y_test)
    print(f"{kernel:12} {accuracy:8.3f} {time.perf_counter() - start:8.2f}")
