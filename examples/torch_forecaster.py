"""A forecaster trained with soft-DTW, beside the same network trained with squared error.

Each series steps up at a time that its past tells only roughly. Squared error hedges with a ramp,
which no real series resembles; soft-DTW forgives a small delay, and so forecasts a step.
"""

import common

import matplotlib.pyplot as plt
import numpy as np
import torch

from pathkern.metrics import dtw
from pathkern.torch import SoftDTWLoss

PAST, FUTURE = 20, 24
options = common.options(__doc__)
rng = np.random.default_rng(0)


def series(count):
    """A spike in the past gives the step's height, and its time to within five steps."""
    height, spike = rng.uniform(0.5, 1.5, (count, 1)), rng.integers(5, 15, (count, 1))
    past = height * (np.arange(PAST) == spike)
    future = height * (np.arange(FUTURE) >= spike + rng.integers(-3, 8, (count, 1)))
    return (torch.tensor(z + rng.normal(0, 0.02, z.shape)).float() for z in (past, future))


def trained(loss, past, future):
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(PAST, 64), torch.nn.ReLU(), torch.nn.Linear(64, FUTURE)
    )
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(300 if options.quick else 2000):
        batch = torch.randint(len(past), (64,))
        optimizer.zero_grad()
        loss(network(past[batch])[:, :, None], future[batch, :, None]).mean().backward()
        optimizer.step()
    return network


losses = {"squared error": torch.nn.MSELoss(), "soft-DTW": SoftDTWLoss(gamma=0.01, normalize=True)}
training, (past, future) = tuple(series(2000)), series(200)
figure, axes = plt.subplots(1, 3, figsize=(11, 3), layout="constrained", sharey=True)
for ax, truth in zip(axes, future, strict=False):
    ax.plot(truth, "k:", label="what happened")
distances = {}
for name, loss in losses.items():
    forecasts = trained(loss, *training)(past).detach().numpy()
    distances[name] = np.mean([dtw(*pair) for pair in zip(forecasts, future.numpy(), strict=True)])
    error = np.square(forecasts - future.numpy()).mean()
    print(f"Trained with {name}: DTW {distances[name]:.2f}, mean squared error {error:.3f}")
    for ax, forecast in zip(axes, forecasts, strict=False):
        ax.plot(forecast, label=name)
axes[0].legend()
common.save(figure, options.out, "torch_forecaster")
