"""lineprobe doctor."""
import json
import os
import re
import shutil
import tempfile

import pytest
from harness import LINEPROBE, build, lineprobe, run
from sessions import TRACEFS, ask, obedient, started


def checks(result):
    answer = json.loads(result.stdout)
    assert answer["can_trace"] == (result.returncode == 0)
    return {check["name"]: check for check in answer["checks"]}


def doctor(*argv, **options):
    return checks(lineprobe("doctor", "--format", "json", *argv, **options))


def test_root_can_trace():
    found = doctor()
    assert [found[name]["status"] for name in ("privileges", "tracefs", "uprobes", "bpf", "tracing")] == ["ok"] * 5
    assert (found["kprobes"]["status"] == "ok") == (TRACEFS / "kprobe_events").exists()
    assert os.uname().release in found["kernel"]["finding"]
    assert lineprobe("doctor").stdout.endswith("Tracing works.\n")


def test_nobody_is_told_what_to_do():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        found = checks(run(shutil.copy(LINEPROBE, folder), "doctor", "--format", "json", user=65534, group=65534,
                           extra_groups=[], status=1))
    assert found["tracing"]["status"] == "failed" and re.search("sudo|as root", found["tracing"]["advice"])


def test_a_missing_feature_names_the_kernel_that_has_it():
    found = doctor(env={**os.environ, "LINEPROBE_WITHOUT": "sleepable-bpf"})
    assert found["sleepable-bpf"]["status"] == "limited" and "Linux 6.0" in found["sleepable-bpf"]["finding"]


@pytest.mark.parametrize("compiler, status, words", [
    ("gcc -O2", "ok", "has lines, variables and types"), ("clang -gsplit-dwarf", "ok", "variables and types"),
    ("gcc -g1", "limited", "no variables"), ("gcc -s", "limited", "no debug information"),
])
def test_a_programs_debug_information(compiler, status, words):
    found = doctor(build("pool.c", compiler))["debug-info"]
    assert found["status"] == status and words in found["finding"]


def test_a_process_and_its_libraries():
    with started(obedient()) as target:
        ask(target, f"load {build('twice.c', 'gcc -shared -fPIC -s')}")
        said = lineprobe("doctor", "-p", target.pid).stdout
    assert f"{obedient()} has lines" in said and "twice" in said.split("without debug information:")[1]


def test_what_is_not_there(tmp_path):
    assert "command not found" in lineprobe("doctor", "absent", cwd=tmp_path, status=1).stderr
    assert "there is no process" in lineprobe("doctor", "-p", 2**22 + 1, status=1).stderr
