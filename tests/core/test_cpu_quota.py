"""A container's CPU quota, read from mock cgroup files."""

import os

import pytest

from pyascend._bindings.settings import read_cpu_quota

NO_QUOTA = 2**63 - 1


def v1_quota(folder, microseconds):
    return {f"{folder}/cpu.cfs_quota_us": microseconds, f"{folder}/cpu.cfs_period_us": 100000}


CASES = {
    "v2": ("0::/", {"cpu.max": "150000 100000"}, 2),
    "v2 without a limit": ("0::/", {"cpu.max": "max 100000"}, NO_QUOTA),
    "an ancestor binds": (
        "0::/a/b",
        {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"},
        3,
    ),
    "a sibling does not": ("0::/a/b", {"a/c/cpu.max": "300000 100000"}, NO_QUOTA),
    "a space in the group": ("0::/my app", {"my app/cpu.max": "50000 100000"}, 1),
    "a colon in the group": ("0::/a:b", {"a:b/cpu.max": "400000 100000"}, 4),
    "v2 with our group at the top": ("0::/pod/box", {"cpu.max": "500000 100000"}, 5),
    "v1": ("3:cpuset:/\n2:cpu,cpuacct:/job", v1_quota("cpu,cpuacct/job", 200000), 2),
    "v1 without a limit": ("2:cpu,cpuacct:/", v1_quota("cpu,cpuacct", -1), NO_QUOTA),
    "v1 under one controller's name": ("2:cpu,cpuacct:/job", v1_quota("cpu/job", 700000), 7),
    "v1 with our group at the top": ("2:cpu:/pod/box", v1_quota("cpu", 800000), 8),
    "another hierarchy's group": ("3:memory:/a\n2:cpu:/b", v1_quota("cpu/a", 100000), NO_QUOTA),
    "both versions": ("2:cpu,cpuacct:/\n0::/", v1_quota("cpu,cpuacct", 600000), 6),
    "nonsense": ("no colons\none:colon\n0::/", {"cpu.max": "100000 0"}, NO_QUOTA),
}


@pytest.mark.parametrize(("groups", "files", "cpus"), CASES.values(), ids=CASES)
def test_quota(tmp_path, groups, files, cpus):
    for name, text in {"cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert read_cpu_quota(os.fsencode(tmp_path / "cgroup"), os.fsencode(tmp_path)) == cpus


def test_missing_files_mean_no_quota(tmp_path):
    assert read_cpu_quota(os.fsencode(tmp_path / "a"), os.fsencode(tmp_path / "b")) == NO_QUOTA
