"""A container's CPU quota, read from mock cgroup files."""

import os

import pytest

from pyascend._bindings.settings import read_cpu_quota

NO_QUOTA = 2**63 - 1
V2 = ("/", "unified", "cgroup2", "rw")
V1 = ("/", "cpu,cpuacct", "cgroup", "rw,cpu,cpuacct")  # and no link named cpu beside it


def v1_quota(folder, microseconds):
    return {f"{folder}/cpu.cfs_quota_us": microseconds, f"{folder}/cpu.cfs_period_us": 100000}


CASES = {
    "v2": ("0::/", [V2], {"unified/cpu.max": "150000 100000"}, 2),
    "v2 without a limit": ("0::/", [V2], {"unified/cpu.max": "max 100000"}, NO_QUOTA),
    "an ancestor binds": (
        "0::/a/b",
        [V2],
        {"unified/a/cpu.max": "300000 100000", "unified/a/b/cpu.max": "800000 100000"},
        3,
    ),
    "a space in the group": ("0::/my app", [V2], {"unified/my app/cpu.max": "50000 100000"}, 1),
    "a colon in the group": ("0::/a:b", [V2], {"unified/a:b/cpu.max": "400000 100000"}, 4),
    "a space in the mount": (
        "0::/my app/x",
        [("/my app", "my groups", "cgroup2", "rw")],
        {"my groups/x/cpu.max": "500000 100000"},
        5,
    ),
    "v1": ("3:cpuset:/\n2:cpu,cpuacct:/job", [V1], v1_quota("cpu,cpuacct/job", 200000), 2),
    "v1 without a limit": ("2:cpu,cpuacct:/", [V1], v1_quota("cpu,cpuacct", -1), NO_QUOTA),
    "a v1 child of a bind-mounted root": (
        "2:cpu:/pod/box/child",
        [("/pod/box", "cpu", "cgroup", "rw,cpu")],
        v1_quota("cpu", 800000) | v1_quota("cpu/child", 300000),
        3,
    ),
    "a mount of another group": (
        "2:cpu:/pod/boxes",
        [("/pod/box", "cpu", "cgroup", "rw,cpu")],
        v1_quota("cpu", 100000),
        NO_QUOTA,
    ),
    "both versions": ("2:cpu,cpuacct:/\n0::/", [V2, V1], v1_quota("cpu,cpuacct", 600000), 6),
    "nonsense": ("no colons\n0::/", [V2], {"unified/cpu.max": "100000 0"}, NO_QUOTA),
}


@pytest.mark.parametrize(("groups", "mounts", "files", "cpus"), CASES.values(), ids=CASES)
def test_quota(tmp_path, groups, mounts, files, cpus):
    def escaped(path):
        return str(path).replace(" ", r"\040")

    lines = [
        f"30 20 0:25 {escaped(top)} {escaped(tmp_path / at)} rw shared:4 - {kind} none {options}"
        for top, at, kind, options in mounts
    ]
    for name, text in {"cgroup": groups, "mountinfo": "\n".join(lines), **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    found = read_cpu_quota(os.fsencode(tmp_path / "cgroup"), os.fsencode(tmp_path / "mountinfo"))
    assert found == cpus


def test_missing_files_mean_no_quota(tmp_path):
    assert read_cpu_quota(os.fsencode(tmp_path / "a"), os.fsencode(tmp_path / "b")) == NO_QUOTA
