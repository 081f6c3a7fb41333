"""The limits that the memory guard and the thread count respect."""

import subprocess
import sys

import joblib
import pytest

from pathkern._schedule import memory
from pathkern._schedule.tiles import Workers


@pytest.mark.parametrize(
    ("memberships", "root", "file"),
    [
        ("0::/slurm/job/step/task", ".", "memory.max"),
        ("3:cpu:/\n4:blkio,memory:/slurm/job/step/task\n0::/", "memory", "memory.limit_in_bytes"),
    ],
)
def test_the_least_limit_above_a_nested_cgroup_holds(
    tmp_path, monkeypatch, memberships, root, file
):
    limits = {"slurm": 9_000_000, "slurm/job": 5_000_000, "slurm/job/step": "max", "other": 1}
    for group, limit in limits.items():
        (tmp_path / root / group).mkdir(parents=True)
        (tmp_path / root / group / file).write_text(f"{limit}\n")
    (tmp_path / "memberships").write_text(memberships)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(memory, "_HIERARCHIES", tmp_path)
    monkeypatch.setattr(memory, "_resident_limit", memory._resident_limit.__wrapped__)
    assert memory.total_memory() == 5_000_000


def test_what_the_process_holds_already_counts(monkeypatch):
    monkeypatch.setattr(memory, "total_memory", lambda: 10**10)
    before = memory.spare_memory()
    held = b"x" * 100_000_000
    assert before - memory.spare_memory() == pytest.approx(len(held), rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_a_limit_on_address_space_is_respected():
    script = """
import resource, psutil
from pathkern._schedule.memory import require_memory
limit = psutil.Process().memory_info().vms + 500_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
require_memory(4e8, "The first", "")
require_memory(5e8, "The second", "")
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MemoryError: The second needs 0.5 GB" in ended.stderr


def test_only_a_local_joblib_back_end_sets_the_threads():
    class Cluster(joblib.parallel.ParallelBackendBase):
        default_n_jobs = -1
        apply_async = None  # abstract in older versions of joblib

        def effective_n_jobs(self, n_jobs):
            return 640

    assert Workers.of(None).threads == 1
    with joblib.parallel_backend("threading", n_jobs=3):
        assert Workers.of(None).threads == 3
    with joblib.parallel_backend(Cluster()):
        assert (Workers.of(None).threads, Workers.of(2).threads) == (1, 2)
