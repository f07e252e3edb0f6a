"""`scripts/ensure-java.sh`, on a PATH that holds only what the test puts there."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "ensure-java.sh"


@pytest.fixture
def ensure(tmp_path, write):
    def run(**programs):
        for name, body in {"id": "echo 0", **programs}.items():
            write(f"bin/{name.replace('_', '-')}", f"#!/bin/sh\n{body}\n").chmod(0o755)
        for tool in ("sh", "sed", "head", "mkdir", "cp", "ln"):
            (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
        command = ["/bin/sh", SCRIPT, tmp_path / "venv"]
        environment = {"PATH": str(tmp_path / "bin"), "JVM_FOLDERS": str(tmp_path / "jvm")}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def java(version):
    return f"echo 'openjdk version \"{version}\" 2025-04-15' >&2"


def test_a_recent_java_is_left_alone(ensure):
    done = ensure(java=java("21.0.1"), apt_get="exit 1")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_missing_java_is_installed(ensure, tmp_path):
    install = f'[ "$1" = update ] || cp {tmp_path}/bin/packaged {tmp_path}/bin/java'
    assert ensure(packaged=java("17.0.2"), apt_get=install).returncode == 0
    assert (tmp_path / "bin" / "java").exists()


def test_without_the_right_to_install_it_gives_the_command(ensure):
    done = ensure(java=java("1.8.0_292"), id="echo 1000", apt_get="exit 1")
    assert done.returncode == 1 and "Run: sudo" in done.stderr and "openjdk-17-jre-headless" in done.stderr


def test_beside_a_java_that_is_too_new_one_that_works_is_found(ensure, write, tmp_path):
    for version in ("11.0.2", "21.0.1", "25"):
        write(f"jvm/{version}/bin/java", f"#!/bin/sh\n{java(version)}\n").chmod(0o755)
    assert ensure(java=java("25"), apt_get="exit 1").returncode == 0
    assert (tmp_path / "venv" / "java").resolve() == tmp_path / "jvm" / "21.0.1"
