"""Enough of CuPy to run the Python around the CUDA sweep where there is no GPU.

Its kernel does not run the CUDA source. It reads its arguments as the structs in that source lay
them out, checks the launch against what the source relies on, and has the compiled core compute
the pairs. So it tests what is sent to the GPU and what is done with the answers.
"""

import math
import re
import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from pathkern._sweep.backend import core
from pathkern._sweep.specs import RULES, Band, Ground, Rule

WARP = 32
_by_address = weakref.WeakValueDictionary()


class DeviceArray:
    """Like CuPy's, it does not mix with NumPy's arrays."""

    __array_ufunc__ = None

    def __init__(self, host):
        self.host, self.shape, self.dtype = host, host.shape, host.dtype
        self.data = SimpleNamespace(ptr=host.ctypes.data)
        _by_address.setdefault(self.data.ptr, self)

    def __getitem__(self, key):
        return DeviceArray(self.host[key])

    def __matmul__(self, other):
        return DeviceArray(self.host @ other.host)

    def __add__(self, other):
        return DeviceArray(self.host + other.host)

    @property
    def T(self):
        return DeviceArray(self.host.T)

    def astype(self, dtype, copy=True):
        return DeviceArray(self.host.astype(dtype, copy=copy))

    def set(self, array):
        assert (array.shape, array.dtype) == (self.shape, self.dtype)
        self.host[...] = array

    def get(self, out):
        out[...] = self.host
        return out


class Stream(nullcontext):
    def synchronize(self):
        pass


def struct_type(source, name, real):
    """The layout of a C struct of numbers and pointers, from its declaration."""
    numbers = {"real": real, "double": np.float64, "int64": np.int64}
    body = re.search(rf"^struct {name} {{(.*?)^}};", source, re.S | re.M)[1]
    fields = []
    for declaration in re.sub(r"//.*|const ", "", body).split(";")[:-1]:
        kind, names = re.fullmatch(r"\s*(\w+)(.*)", declaration, re.S).groups()
        for field in names.split(","):
            fields.append((field.strip(" *"), np.int64 if "*" in field else numbers[kind]))
    return np.dtype(fields, align=True)


class RawKernel:
    def __init__(self, source, name, options):
        self.source, self.options = source, options
        self.defined = dict(re.findall(r"^#define ([A-Z_]+) (\w+)$", source, re.M))
        self.real = np.dtype({"double": np.float64, "float": np.float32}[self.defined["REAL"]])
        parameters = re.search(rf"{name}\((.*?)\)", source[source.index("__global__") :], re.S)[1]
        self.structs = [struct_type(source, p.split()[0], self.real) for p in parameters.split(",")]
        self.next_pass = {}

    def __getattr__(self, name):
        return int(self.defined[name])

    def __call__(self, grid, block, arguments):
        pairs, ground, rule, band, launch = map(self._unpacked, arguments, self.structs)
        k = np.arange(launch.first_pair, launch.stop_pair)
        row, column = k // pairs.per_row, k % pairs.column_count
        k, row, column = (z[column - row >= pairs.above] for z in (k, row, column))
        x, y, x_starts, y_starts = map(at, (pairs.x, pairs.y, pairs.x_starts, pairs.y_starts))
        rows, columns = at(pairs.rows)[row], at(pairs.columns)[column]
        last_pass = (np.diff(x_starts)[rows] - 1) // (launch.team_size * self.ROWS)

        assert (x.dtype, x.shape[1], block) == (self.real, self.WIDTH, (self.BLOCK,))
        assert len(x) >= x_starts[-1] + self.ROWS and len(y) > y_starts[-1], "no padding"
        assert (np.diff(y_starts)[columns] <= launch.longest).all()
        self._check_launch(launch, grid[0] * self.BLOCK // WARP, (last_pass > 0).any())

        ends = (launch.first_pass <= last_pass) & (last_pass < launch.stop_pass)
        assert not at(pairs.out)[k[ends]].any(), "a pair was swept twice"
        at(pairs.out)[k[ends]] = core(self.real.itemsize).sweep_pairs(
            self._rule(rule), self._ground(ground), self._band(band),
            x, x_starts, rows[ends], y, y_starts, columns[ends],
        )  # fmt: skip

    def _check_launch(self, launch, warps, keeps_rows):
        teams = WARP // launch.team_size
        tickets = launch.bundles * (launch.stop_pass - launch.first_pass if launch.relay else 1)
        assert launch.bundles * teams >= launch.stop_pair - launch.first_pair
        assert warps >= tickets
        counters = at(launch.counters)
        assert counters.dtype == np.int32 and not counters.any()
        assert len(counters) >= 1 + tickets * launch.relay
        if keeps_rows:
            states = 2 if self.defined["RULE"] in ("WideGak", "Path") else 1
            assert len(at(launch.kept_rows)) >= launch.bundles * teams * launch.longest * states
            # A pass reads the row that the pass before it left, for the same pairs.
            left = self.next_pass.get(launch.kept_rows)
            assert launch.first_pass == 0 or left == (launch.first_pair, launch.first_pass)
            self.next_pass[launch.kept_rows] = launch.first_pair, launch.stop_pass

    @staticmethod
    def _unpacked(argument, struct):
        assert [argument.dtype[k] for k in range(len(struct))] == [struct[n] for n in struct.names]
        return SimpleNamespace(**dict(zip(struct.names, argument.view(struct).item(), strict=True)))

    def _rule(self, rule):
        structs = {traits.cuda.struct: name for name, traits in RULES.items() if traits.cuda}
        return Rule(
            structs[self.defined["RULE"]],
            rate=rule.rate * math.log(2),
            cuturi=self.CUTURI,
            taper=rule.taper * self.TAPERED,
            c_hv=rule.c_hv,
            c_d=rule.c_d,
            damping=rule.damping * math.log(2) * self.DAMPED,
            both_ways=self.BOTH_WAYS,
        )

    def _ground(self, ground):
        table = at(ground.table)
        assert table is None or table.shape[1] == ground.table_width
        return Ground(
            self.defined["FORMULA"].lower(),
            self.DIMS,
            self.ORDER,
            ground.rate * math.log(2),
            ground.corner,
            self.AS_COST,
            at(ground.scales) if self.SCALED else None,
            table,
        )

    def _band(self, band):
        kind = self.defined["BAND"].lower()
        assert self.MASKED or (kind == "everywhere" and self.defined["RULE"] != "Path")
        return Band(kind, band.radius, band.slope, at(band.significant))


def at(address):
    """The array that a pointer points to. It is an error if that has been freed."""
    return _by_address[address].host if address else None


def modules(kernels):
    """Stand-ins for `cupy` and `cupyx`. Each kernel that is made joins the list."""
    properties = {"totalGlobalMem": 1 << 33, "multiProcessorCount": 4}
    cupy = SimpleNamespace(
        zeros=lambda shape, dtype=float: DeviceArray(np.zeros(shape, dtype)),
        empty=lambda shape, dtype=float: DeviceArray(np.full(shape, np.nan, dtype)),
        asarray=lambda array, dtype: DeviceArray(np.array(array, dtype)),
        RawKernel=lambda *arguments: kernels.append(RawKernel(*arguments)) or kernels[-1],
        cuda=SimpleNamespace(
            runtime=SimpleNamespace(getDeviceProperties=lambda device: properties),
            Device=nullcontext,
            Stream=lambda non_blocking: Stream(),
        ),
    )
    return {"cupy": cupy, "cupyx": SimpleNamespace(empty_pinned=np.empty)}
