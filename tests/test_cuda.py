"""What is particular to the GPU. The `backend` fixture runs the other files' tests on it too.

Without a GPU, these run against a stand-in for CuPy, and NVRTC compiles the CUDA source.
"""

import ctypes
import json
import multiprocessing
import pickle
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from importlib import metadata

import cupy_stand_in
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import pathkern as pk
from pathkern import metrics
from pathkern._data.inputs import as_sequences
from pathkern._schedule import devices
from pathkern._sweep import gpu_sweeps
from pathkern._sweep.specs import RULES
from pathkern.cli import main
from pathkern.kernels.alignment.gak import gak_sweeper

CLOSE = {"rtol": 1e-10, "atol": 1e-13}
SWEPT = [
    pk.DTWKernel(3),
    pk.DTWKernel(3, sakoe_chiba_radius=5),
    pk.DTWKernel(3, itakura_max_slope=6),
    pk.GlobalAlignmentKernel(9),
    pk.GlobalAlignmentKernel(9, triangular=70),
    pk.PathKernel(sigma=0.5, method="direct"),
    pk.PathKernel(0.1, 0.3, sigma=0.5, method="direct"),
    pk.PathKernel(0.6, 0.9, sigma=0.5, method="direct"),
]
ESTIMATORS = [
    pk.KernelClassifier(),
    pk.KernelClassifier("gak"),
    pk.KernelClassifier(pk.InversionInvariant("gak")),
    pk.KernelRegressor("gak", n_components=9),
    pk.KernelSVC("dtw", C=1),
    pk.KernelSVR("gak", C=1),
    pk.KernelKMeans(2, random_state=0),
    pk.NeighborsClassifier(3),
    pk.NeighborsClassifier(metric="softdtw"),
]


def on_gpu(model):
    return clone(model).set_params(device="cuda")


@pytest.fixture
def stand_in(monkeypatch):
    """Puts the stand-in in CuPy's place, and gives the list of the kernels that it is asked for."""
    kernels = []
    for name, module in cupy_stand_in.modules(kernels).items():
        monkeypatch.setitem(sys.modules, name, module)
    gpu = devices.Gpu()
    monkeypatch.setattr(devices, "_the_gpu", lambda: gpu)
    return kernels


@pytest.fixture
def gpu(request):
    """The real one if there is one."""
    try:
        return devices.device_named("cuda")
    except ValueError:
        if request.config.getoption("--cuda"):
            raise
    request.getfixturevalue("stand_in")
    return devices.device_named("cuda")


@pytest.fixture
def real_gpu(gpu, request):
    if "stand_in" in request.fixturenames:
        pytest.skip("This needs a real GPU")
    return gpu


@pytest.fixture(scope="module")
def compile_errors():
    """Compiles for Turing, the oldest GPU that CUDA 13 takes, and gives NVRTC's complaints."""
    try:
        files = metadata.files("nvidia-cuda-nvrtc")
    except metadata.PackageNotFoundError:
        pytest.skip("NVIDIA publishes no NVRTC for this platform, or the dev extra is missing")
    libraries = {file.name.split(".")[0]: str(file.locate()) for file in files}
    ctypes.CDLL(libraries["libnvrtc-builtins"])  # NVRTC opens it by name, so it must be loaded
    nvrtc = ctypes.CDLL(libraries["libnvrtc"])

    def errors(source, options):
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"sweep.cu", 0, None, None)
        words = [option.encode() for option in (*options, "--gpu-architecture=sm_75")]
        failed = nvrtc.nvrtcCompileProgram(
            program, len(words), (ctypes.c_char_p * len(words))(*words)
        )
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        return f"error {failed}: {log.value.decode()}" if failed else ""

    return errors


@pytest.fixture
def uses(gpu, monkeypatch):
    """A list that grows whenever the GPU returns a result."""
    shapes, fetch = [], gpu.fetch
    monkeypatch.setattr(gpu, "fetch", lambda array: shapes.append(array.shape) or fetch(array))
    return shapes


@pytest.fixture
def no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(devices, "_the_gpu", devices.Gpu)


@pytest.mark.usefixtures("no_cupy")
def test_without_cupy_the_error_says_what_to_install(tmp_path, capsys):
    X, y = [[0, 1], [2, 3]], [0, 1]
    for model in (*ESTIMATORS, *SWEPT, pk.WindowPathKernel()):
        with pytest.raises(ValueError, match=r"needs CuPy.*'cuda' extra"):
            on_gpu(model).fit(X, y)
    with pytest.raises(ValueError, match="needs CuPy"):
        metrics.cdist_dtw(X, device="cuda")
    (file := tmp_path / "a.tsv").write_text("a\t0\t1\nb\t2\t3\n")
    for command in (["classify", file], ["compare", file], ["gram", "-o", tmp_path / "K.npy"]):
        assert main([*map(str, command), str(file), "--device", "cuda"]) == 1
        assert "needs CuPy" in capsys.readouterr().err


def test_a_blend_with_kernels_on_vectors_can_move():
    X = np.random.default_rng(0).normal(size=(30, 4))
    model = pk.KernelRegressor().fit(X, X[:, 1]).set_params(device="cuda")
    assert "step by step" in model.choices_[0]["kernel"]
    assert model.set_params(device="cpu").score(X, X[:, 1]) > 0.9


def test_a_kernel_with_no_gpu_route_says_so():
    with pytest.raises(ValueError, match="device must be 'cpu' for GaussianKernel"):
        pk.KernelSVC("gaussian", device="cuda").fit([[0], [1]], [0, 1])


@pytest.mark.usefixtures("gpu")
def test_a_rule_with_no_gpu_route_says_so():
    for function, name in ((metrics.cdist_lcss, "lcss"), (metrics.cdist_frechet, "frechet")):
        with pytest.raises(ValueError, match=f"'{name}' has no GPU route"):
            function([[0.0, 1], [2, 3]], device="cuda")


# Between them: every option of a rule, masked and unmasked bands, and steps in registers and not.
BUILDS = {
    "dtw": [pk.DTWKernel(3), pk.DTWKernel(3, pk.WaveletKernel(1), itakura_max_slope=3)],
    "gak": [
        pk.GlobalAlignmentKernel(9, triangular=9),
        pk.GlobalAlignmentKernel(9, pk.GeneralizedChebyshevKernel(3), "plain"),
    ],
    "wide_gak": [pk.GlobalAlignmentKernel(1e-3)],
    "path": [
        pk.PathKernel(sigma=1, method="direct"),
        pk.PathKernel(0.6, 0.9, ground=pk.LaplacianKernel(1), method="direct"),
    ],
}


@pytest.mark.parametrize("rule", [name for name, traits in RULES.items() if traits.cuda])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_cuda_source_compiles(stand_in, compile_errors, walks, rule, dtype):
    X, cell = walks(3, 30), RULES[rule].cuda
    for kernel in BUILDS[rule][: 1 if dtype == "float32" else None]:
        values = on_gpu(kernel).set_params(dtype=dtype).fit_transform(X)
        assert_allclose(values, clone(kernel).fit_transform(X), atol=1e-5)
        built = stand_in[-1]
        assert built.defined["RULE"] == cell.struct
        check = f"static_assert(PARTS == {cell.states});"
        assert not compile_errors(built.source + check, built.options)
    assert "error" in compile_errors("static_assert(false);", built.options)


def test_float32_on_the_gpu_leaves_distant_pairs_to_float64(uses, walks):
    X = [*walks(9, 20, 30), *(s + 1e9 for s in walks(4, 20, 30))]
    for function in (metrics.cdist_dtw, metrics.cdist_gak):
        assert_allclose(function(X, dtype="float32", device="cuda"), function(X), 2e-5, 2e-5)


@pytest.mark.parametrize("kernel", SWEPT, ids=str)
@pytest.mark.parametrize("team_size", [1, 3, 10, 32])
@pytest.mark.parametrize("relay", [False, True])
def test_every_layout_gives_the_same(uses, walks, monkeypatch, kernel, team_size, relay):
    def layout(build, warps, count, m, n, band_width):
        return gpu_sweeps.Layout(0, team_size, relay, -(-m // (team_size * build.rows)), 3)

    monkeypatch.setattr(gpu_sweeps, "best_layout", layout)
    monkeypatch.setattr(gpu_sweeps, "_KEPT_BYTES", 100_000)
    X = [*walks(6, 150, 200), *walks(1, 530)]
    assert_allclose(on_gpu(kernel)(X), kernel(X), **CLOSE)
    assert uses


@pytest.mark.parametrize("channels", [1, 2, 5, 9, 33])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_metrics_agree_with_the_processor(uses, walks, channels, dtype):
    A, B = walks(5, 1, 70, channels), walks(40, 1, 70, channels)
    for function, options in (
        (metrics.cdist_dtw, {}),
        (metrics.cdist_gak, {"sigma": 7}),
        (metrics.cdist_soft_dtw, {"gamma": 0.003}),
        (metrics.cdist_soft_dtw_normalized, {"gamma": 0, "sakoe_chiba_radius": 4}),
    ):
        uses.clear()
        values = function(A, B, **options, dtype=dtype, device="cuda")
        close = CLOSE if dtype == "float64" else {"rtol": 1e-4, "atol": 1e-4}
        assert_allclose(values, function(A, B, **options), **close)
        assert uses
        assert values.dtype == dtype


@pytest.mark.parametrize("kernel", SWEPT, ids=str)
@pytest.mark.usefixtures("real_gpu")
def test_a_few_long_pairs_repeat_to_the_bit(uses, walks, kernel):
    X = walks(3, 5960, 6000)
    gram = on_gpu(kernel)(X)
    assert_allclose(gram, kernel(X), **CLOSE)
    assert_array_equal(on_gpu(kernel)(X), gram)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("kernel", [pk.PathKernel(method="features"), pk.WindowPathKernel()])
def test_features_are_multiplied_on_the_gpu(uses, walks, kernel, dtype):
    X = walks(1100, 20)
    gram = on_gpu(kernel).set_params(dtype=dtype).fit_transform(X)
    assert_allclose(gram, kernel.fit_transform(X), atol=1e-12 if dtype == "float64" else 1e-4)
    assert sorted(uses) == [(76, 76), (1024, 76), (1024, 1024)]


def test_a_matrix_larger_than_the_gpus_memory(real_gpu, walks):
    X, pool = walks(4000, 8), real_gpu.cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes() + (32 << 20))  # a quarter of the matrix
    try:
        distances = metrics.cdist_dtw(X, device="cuda")
    finally:
        pool.set_limit(0)
    assert_allclose(distances, metrics.cdist_dtw(X), **CLOSE)


def test_a_cancelled_sweep_stops_between_launches(gpu, walks, monkeypatch):
    monkeypatch.setattr(gpu_sweeps, "_KEPT_BYTES", 1)
    data, checks = as_sequences(walks(9, 300)), []

    def check():
        checks.append(1)
        if len(checks) == 3:
            raise CancelledError

    sweeper, everyone = gak_sweeper(data, data, 9.0), np.arange(9)
    for _ in range(gpu.least_threads + 1):  # so a stream that was not given back would block
        checks.clear()
        with pytest.raises(CancelledError):
            sweeper.on(gpu).pairs(everyone, everyone[::-1], check)


@pytest.mark.usefixtures("gpu")
def test_concurrent_calls(walks):
    X = walks(600, 5, 30)
    kernel = pk.GlobalAlignmentKernel(device="cuda").fit(X)
    expected = kernel.transform(X)
    with ThreadPoolExecutor(6) as pool:
        for gram in pool.map(kernel.transform, [X] * 6):
            assert_array_equal(gram, expected)


@pytest.mark.usefixtures("gpu")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_is_told_why_it_cannot_use_the_gpu():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(pk.DTWKernel(1, device="cuda"), ([[0, 1]],))
        with pytest.raises(ValueError, match="spawn"):
            result.get(timeout=120)


@pytest.mark.parametrize("model", ESTIMATORS, ids=str)
@pytest.mark.parametrize("symbols", [False, True])
def test_estimators_use_the_gpu_and_can_leave_it(uses, walks, words, request, model, symbols):
    X = words(40, 9, 20) if symbols else walks(40, 9, 20)
    y = np.array([len(s) > 14 for s in X]) * 1.0
    on_processor = clone(model).fit(X[:30], y[:30])
    expected = on_processor.predict(X[30:])
    assert not uses
    assert_allclose(on_processor.set_params(device="cuda").predict(X[30:]), expected, atol=1e-6)
    uses.clear()
    fitted = on_gpu(model).fit(X[:30], y[:30])
    assert_allclose(fitted.predict(X[30:]), expected, atol=1e-6)
    assert uses or model.kernel == "auto"  # the default's features are the processor's work
    request.getfixturevalue("no_cupy")
    moved = pickle.loads(pickle.dumps(fitted)).set_params(device="cpu")
    assert_allclose(moved.predict(X[30:]), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["gak", "path"])
def test_kernel_features_can_leave_the_gpu(gpu, walks, request, name):
    X = walks(12, 9, 20)
    fitted = pk.KernelFeatures(pk.InversionInvariant(name), device="cuda").fit(X)
    request.getfixturevalue("no_cupy")
    features = fitted.set_params(device="cpu").transform(X)
    assert_allclose(features @ features.T, pk.InversionInvariant(name).fit_transform(X), atol=1e-7)


def test_the_command_line(uses, walks, tmp_path, capsys):
    X, file = np.hstack(walks(12, 20)).T, str(tmp_path / "a.tsv")
    np.savetxt(file, np.c_[X[:, -1] > 0, X], "%.17g", "\t")
    output = tmp_path / "K.npy"
    assert main(["gram", file, "-o", str(output), "--kernel", "gak", "--device", "cuda"]) == 0
    assert uses
    assert_allclose(np.load(output), pk.GlobalAlignmentKernel().fit_transform(X), **CLOSE)
    capsys.readouterr()
    uses.clear()
    assert main(["classify", file, file, "--kernel", "dtw", "--device", "cuda", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["backend"] == "cuda"
    assert uses
