import pytest

from ravenry.runtime import machine

GIB = 1 << 30


@pytest.mark.parametrize(
    ("groups", "files", "cores", "gibibytes"),
    [
        ("0::/\n", {"cpu.max": "250000 100000\n", "memory.max": f"{3 * GIB}\n"}, 3, 3),
        ("0::/\n", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, 64, 256),
        ("0::/job/step\n", {"job/memory.max": f"{8 * GIB}", "job/step/memory.max": "max"}, 64, 8),
        ("0::/\n", {"cpu.max": "9900000 100000\n", "memory.max": f"{999 * GIB}\n"}, 64, 256),
        (
            "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n1:name=systemd:/\n",
            {
                "memory/memory.limit_in_bytes": f"{2 * GIB}\n",
                "cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            1,
            2,
        ),
        ("1:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64, 256),
        (None, {}, 64, 256),
    ],
)
def test_a_control_groups_limits_win_over_the_machines(monkeypatch, write, tmp_path, groups, files, cores, gibibytes):
    for name, text in files.items():
        write(f"groups/{name}", text)
    monkeypatch.setattr(machine, "_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(machine, "_OWN_GROUPS", write("own", groups) if groups else tmp_path / "absent")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("os.sysconf", {"SC_PAGE_SIZE": GIB, "SC_PHYS_PAGES": 256}.get)
    assert (machine.usable_cores(), machine.usable_memory()) == (cores, gibibytes * GIB)
