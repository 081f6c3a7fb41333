"""Builds the one Cython source once for each instruction set and precision."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CORE = Path("pathkern/_core")
CHECKED = bool(os.environ.get("PATHKERN_CHECKED"))  # bounds checks and sanitizers

# name: (bytes in a register, compiler flags)
INSTRUCTION_SETS: dict[str, tuple[int, list[str]]] = {"baseline": (16, [])}
if platform.machine().lower() in ("x86_64", "amd64"):
    INSTRUCTION_SETS["avx2"] = (32, ["-mavx2", "-mfma"])
    INSTRUCTION_SETS["avx512"] = (64, ["-mavx512f", "-mavx512dq", "-mfma"])
if wanted := os.environ.get("PATHKERN_BUILD"):  # such as "baseline,avx2", for a quicker build
    INSTRUCTION_SETS = {name: INSTRUCTION_SETS[name] for name in wanted.split(",")}
PRECISIONS = {"float64": "double", "float32": "float"}

FLAGS = ["-std=c++17", "-ffp-contract=fast", "-fno-math-errno", "-fno-strict-aliasing"]
FLAGS += ["-fvisibility=hidden", "-Wno-psabi", "-Wno-maybe-uninitialized"]
FLAGS += ["-Wno-unknown-warning-option", "-Wno-unused-function"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
# Marking the scope of every vector in the inlined loops would make them many times slower.
CHECKED_FLAGS = [*SANITIZERS, "-fno-sanitize-address-use-after-scope", "-O1", "-g1"]
FLAGS += CHECKED_FLAGS if CHECKED else ["-O2", "-g0"]


def extension(instruction_set: str, precision: str) -> Extension:
    name = f"{instruction_set}_{precision}"
    source = Path("build", "checked" if CHECKED else "generated", f"{name}.pyx")
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text('include "core.pxi"\n')
    register_bytes, flags = INSTRUCTION_SETS[instruction_set]
    return Extension(
        f"pathkern._core.{name}",
        [str(source)],
        language="c++",
        include_dirs=[str(CORE)],
        depends=[str(CORE / "simd.h")],
        define_macros=[
            ("PATHKERN_BYTES", str(register_bytes)),
            ("PATHKERN_REAL", PRECISIONS[precision]),
            # Constant arguments specialise a loop only if it really is inlined.
            ("CYTHON_INLINE", "inline __attribute__((always_inline))"),
        ],
        extra_compile_args=FLAGS + flags,
        extra_link_args=SANITIZERS,
    )


setup(
    ext_modules=cythonize(
        [extension(name, precision) for name in INSTRUCTION_SETS for precision in PRECISIONS],
        include_path=[str(CORE)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": CHECKED,
            # After import the core writes only to its arguments and to memory of the call's own.
            "freethreading_compatible": True,
            "show_performance_hints": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
