"""`pathkern.torch`. Run it with `make test-torch`."""

import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.autograd import gradcheck

import pathkern as pk
from pathkern import metrics
from pathkern.torch import SoftDTWLoss, log_gak, path_kernel

LENGTHS = {"x_lengths": [7, 3, 5], "y_lengths": torch.tensor([4, 6, 6])}


def cosine(x, y):
    x, y = (z / z.norm(dim=2, keepdim=True) for z in (x + 1e-3, y + 1e-3))
    return -x @ y.mT


# Each takes x, y and a smoothing parameter.
FUNCTIONS = {
    "soft-DTW": lambda x, y, p, **k: SoftDTWLoss(p)(x, y, **k),
    "divergence": lambda x, y, p, **k: SoftDTWLoss(p, True)(x, y, **k),
    "band": lambda x, y, p, **k: SoftDTWLoss(p, True, sakoe_chiba_radius=1)(x, y, **k),
    "absolute": lambda x, y, p, **k: SoftDTWLoss(p, True, cost="absolute")(x, y, **k),
    "dist_func": lambda x, y, p, **k: SoftDTWLoss(p, True, cosine)(x, y, **k),
    "log_gak": log_gak,
    "log_gak, unnormalised": partial(log_gak, normalize=False),
    "path": path_kernel,
    "path, plain": partial(path_kernel, c_d=0.6, inversion_invariant=False, normalize=False),
}


@pytest.fixture
def xy(rng):
    return tuple(torch.tensor(rng.normal(size=(3, n, 2)), requires_grad=True) for n in (7, 6))


def parameter(value):
    return torch.tensor(value, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize("lengths", [{}, LENGTHS], ids=["equal", "ragged"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradcheck(xy, name, lengths):
    assert gradcheck(partial(FUNCTIONS[name], **lengths), (*xy, parameter(0.7)))


@pytest.mark.parametrize("function", [log_gak, path_kernel])
def test_gradcheck_with_a_sigma_for_each_channel_and_a_batch_of_one(xy, function):
    assert gradcheck(lambda x, y, sigma: function(x[:1], y, sigma), (*xy, parameter([0.7, 2.0])))


def test_gradcheck_without_smoothing(xy):
    for options in ({}, {"cost": "absolute"}, {"dist_func": cosine}):
        assert gradcheck(partial(SoftDTWLoss(0, **options), **LENGTHS), xy)


def test_values_are_those_of_the_rest_of_the_library(xy):
    S, T = ([s[:n] for s, n in zip(z.detach().numpy(), lengths, strict=True)]
            for z, lengths in zip(xy, LENGTHS.values(), strict=True))  # fmt: skip
    expected = {
        "soft-DTW": metrics.cdist_soft_dtw(S, T, 0.7),
        "divergence": metrics.cdist_soft_dtw_normalized(S, T, 0.7),
        "band": metrics.cdist_soft_dtw_normalized(S, T, 0.7, sakoe_chiba_radius=1),
        "log_gak": np.log(metrics.cdist_gak(S, T, 0.7)),
        "path": pk.PathKernel(sigma=0.7)(S, T),
        "path, plain": pk.PathKernel(0.3, 0.6, 0.7, None, False, False)(S, T),
    }
    for name, matrix in expected.items():
        found = FUNCTIONS[name](*xy, 0.7, **LENGTHS)
        assert_allclose(found.detach(), np.diag(matrix), 1e-11, err_msg=name)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_float32_agrees_and_padding_is_ignored(xy, name):
    results = []
    for dtype, padding in ((torch.float64, 0.0), (torch.float32, torch.nan)):
        x, y, p = (z.detach().to(dtype).clone() for z in (*xy, parameter(0.7)))
        x[1, 3:] = y[0, 4:] = padding
        inputs = [z.requires_grad_() for z in (x, y, p)]
        values = FUNCTIONS[name](*inputs, **LENGTHS)
        results.append([values.detach(), *torch.autograd.grad(values.sum(), inputs)])
        assert {z.dtype for z in results[-1]} == {dtype}
        assert not results[-1][1][1, 3:].any()
    for wide, narrow in zip(*results, strict=True):
        assert_allclose(narrow, wide, 1e-4, 1e-5)


def test_the_loss_is_tslearns(rng):
    from tslearn.metrics import SoftDTWLossPyTorch

    x, y = (torch.tensor(rng.normal(size=(9, n, 3)), requires_grad=True) for n in (40, 50))
    results = []
    for loss in (SoftDTWLoss, SoftDTWLossPyTorch):
        values = loss(0.5, True, None, "itakura")(x, y)
        results.append([values.detach(), *torch.autograd.grad(values.square().sum(), (x, y))])
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, 1e-9, 1e-8)


def test_a_parameter_is_registered_and_a_graph_can_be_used_twice(xy):
    loss = SoftDTWLoss(torch.nn.Parameter(torch.tensor([0.5])))
    assert list(loss.state_dict()) == ["gamma"]
    total = loss(*xy).sum()
    total.backward(retain_graph=True)
    first = xy[0].grad.clone(), loss.gamma.grad.clone()
    total.backward()
    assert_allclose(xy[0].grad, 2 * first[0])
    assert_allclose(loss.gamma.grad, 2 * first[1])
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.grad(loss(*xy).sum(), xy[0], create_graph=True)


def test_half_precision_and_strided_tensors(xy):
    x, y = (z.detach().to(torch.bfloat16).mT.contiguous().mT.requires_grad_() for z in xy)
    values = SoftDTWLoss()(x, y)
    values.sum().backward()
    assert_allclose(values.detach(), SoftDTWLoss()(x.double(), y.double()).detach(), 1e-5)
    assert x.grad.dtype == torch.bfloat16


ONES = torch.ones(2, 4, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SoftDTWLoss()(ONES[0], ONES), r"x must hold real numbers as \(batch"),
        (lambda: SoftDTWLoss()(ONES, torch.ones(3, 4, 1)), "x has 2 sequences, but y has 3"),
        (lambda: SoftDTWLoss()(ONES, torch.ones(2, 4, 3)), "x has 1 channels, but y has 3"),
        (lambda: SoftDTWLoss()(ONES, ONES / 0), "y: sequence 0 has inf at step 0"),
        (lambda: SoftDTWLoss()(ONES, ONES, [4, 5]), "x_lengths must be 2 whole numbers from 1"),
        (lambda: SoftDTWLoss()(ONES, ONES, None, [0, 1]), "y_lengths must be"),
        (lambda: SoftDTWLoss(-1)(ONES, ONES), "gamma must be"),
        (lambda: SoftDTWLoss(cost="l2")(ONES, ONES), "cost must be"),
        (lambda: SoftDTWLoss(itakura_max_slope=2)(ONES, ONES, [4, 1]), "No path fits.*pair 1"),
        (lambda: SoftDTWLoss(dist_func=torch.add)(ONES, ONES), "dist_func must return the shape"),
        (lambda: log_gak(ONES, ONES, torch.zeros(1)), "sigma must be"),
        (lambda: path_kernel(ONES, ONES, [1, 2]), "one for each of the 1 channels"),
        (lambda: path_kernel(*[torch.ones(1, 900, 1)] * 2, c_hv=1), "too large"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.fixture
def example(monkeypatch, tmp_path):
    def run(name):
        script = Path(__file__).parents[1] / "examples" / f"{name}.py"
        monkeypatch.setenv("MPLBACKEND", "agg")
        monkeypatch.syspath_prepend(script.parent)
        monkeypatch.setattr(sys, "argv", [script.name, "--quick", "--out", str(tmp_path)])
        return runpy.run_path(str(script))

    return run


def test_the_forecaster_learns_the_shape(example):
    distances = example("torch_forecaster")["distances"]
    assert distances["soft-DTW"] < 0.7 * distances["squared error"]


def test_the_telling_channel_gets_the_most_weight(example):
    results = example("torch_channel_weights")
    assert results["sigma"].argmin() == 0
    assert results["accuracies"]["learnt"] > results["accuracies"]["equal"]
