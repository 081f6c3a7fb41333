"""Learning a kernel's channel weights, by aligning its Gram matrix with the labels.

One channel of six tells the classes apart, and the others are noise of the same spread. A weight is
1 / σ, and the learnt σ goes straight into `GlobalAlignmentKernel`.
"""

import common

import numpy as np
import torch

from pathkern import GlobalAlignmentKernel, KernelClassifier
from pathkern.torch import log_gak

LENGTH, CHANNELS = 30, 6
options = common.options(__doc__)
rng = np.random.default_rng(0)


def collection(count):
    """Channel 0 has a bump and then a dip, or the reverse, at a random time."""
    y = np.arange(count) % 2
    time = (np.arange(LENGTH) - rng.uniform(8, LENGTH - 8, (count, 1))) / 3
    X = rng.normal(size=(count, LENGTH, CHANNELS))
    X[:, :, 0] = 0.7 * X[:, :, 0] + (2 * y[:, None] - 1) * 2.4 * time * np.exp(-(time**2) / 2)
    return X, y


def centred(matrix):
    return matrix - matrix.mean(0) - matrix.mean(1, keepdim=True) + matrix.mean()


(X, y), (X_test, y_test) = collection(24), collection(200)
steps, same_class = torch.tensor(X), centred(torch.tensor(y[:, None] == y).double())
rows, columns = torch.triu_indices(len(X), len(X), offset=1)
start = np.full(CHANNELS, np.sqrt(CHANNELS * LENGTH))
log_sigma = torch.tensor(np.log(start), requires_grad=True)
optimizer = torch.optim.Adam([log_sigma], lr=0.1)
for _ in range(25 if options.quick else 100):
    upper = torch.zeros_like(same_class)
    upper[rows, columns] = log_gak(steps[rows], steps[columns], log_sigma.exp()).exp()
    gram = centred(upper + upper.T + torch.eye(len(X)))
    alignment = (gram * same_class).sum() / gram.norm() / same_class.norm()
    optimizer.zero_grad()
    (-alignment).backward()
    optimizer.step()

sigma = log_sigma.detach().exp().numpy()
print("Each channel's share of the weight:", (1 / sigma / np.sum(1 / sigma)).round(2))
accuracies = {}
for name, widths in (("equal", start), ("learnt", sigma)):
    model = KernelClassifier(GlobalAlignmentKernel(sigma=widths)).fit(X, y)
    accuracies[name] = model.score(X_test, y_test)
    print(f"Test accuracy with {name} weights: {accuracies[name]:.2f}")
