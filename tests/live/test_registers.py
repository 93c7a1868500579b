"""Floats in vector registers, integers of 128 bits, and Rust's small results."""
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ARCH, LINEPROBE, build, line_of, lineprobe, script, skip_if_the_kernel_is_too_old, trace

SOURCE = "values/floats.c"


@pytest.fixture(autouse=True, scope="module")
def needs_sleepable_programs():
    checks = lineprobe("doctor", status=None).stdout.splitlines()
    skip_if_the_kernel_is_too_old([line for line in checks if "sleepable-bpf" in line])


def fields(command, *flags, **specs):
    hits, _ = trace(*flags, *(f"{name}={spec}" for name, spec in specs.items()), command=command)
    return {name: [list(hit["fields"].values()) for hit in hits if hit["event"] == name] for name in specs}


@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2"])
def test_parameters_locals_and_results(compiler):
    assert fields(
        [build(SOURCE, compiler)],
        passed="interest $params",
        local=f"floats.c:{line_of(SOURCE, 'gain is known')} gain",
        result="interest%return $retval rate",
        chosen="interest id if sum < 0 && rate == 1.5",
        doubles="shifted%return $retval from",
        mixed="measure%return $retval",
        wide="negated%return $retval balances",
    ) == {
        "passed": [[1, 200, 0.25], [2, -8, 1.5]],
        "local": [[50], [-12]],
        "result": [[51, 0.25], [-10, 1.5]],
        "chosen": [[2]],
        "doubles": [[{"north": 51.5, "east": -3.5}, {"north": 51, "east": -3}]],
        "mixed": [[{"low": 1.5, "high": 3.5, "count": 7}]],
        "wide": [[number, [-1, 2**100]] for number in (-2**90 - 1, -2**90 - 2, -12)],
    }


def test_with_stacks():
    assert fields([build(SOURCE)], "-g", it="interest sum") == {"it": [[200], [-8]]}


def test_code_with_avx():
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the processor has no AVX2")
    hits = fields([build(SOURCE, "gcc -O2 -mavx2")], it="interest $params", out="interest%return $retval")
    assert hits["it"] in ([[1, 200, 0.25], [2, -8, 1.5]], [[1, None, None], [2, None, None]])
    assert hits["out"] == [[51], [-10]]


def test_each_thread_has_its_own_values():
    hits = fields([build(SOURCE), "threads"], it="step n half quarter")["it"]
    known = [hit for hit in hits if hit[1:] != [None, None]]  # among busy threads a switch may not come
    assert sorted(hit[0] for hit in hits) == list(range(2000))
    assert len(known) >= 1800 and [hit for hit in known if hit[1:] != [hit[0] / 2, hit[0] / 4]] == []


def test_a_thread_that_is_not_switched_out_has_no_values():
    assert fields([build(SOURCE), "real-time"], it="interest id sum") == {"it": [[1, None], [2, None]]}


def test_without_the_feature_the_rest_is_traced(monkeypatch):
    monkeypatch.setenv("LINEPROBE_WITHOUT", "vector-registers")
    assert fields([build(SOURCE)], it="interest $params") == {"it": [[1, None, None], [2, None, None]]}
    refusal = lineprobe("trace", "interest sum", "--", build(SOURCE), status=1).stderr
    assert {"amd64": "XMM", "arm64": "SIMD"}[ARCH] in refusal


def test_the_target_goes_on_while_lineprobe_is_stopped(tmp_path):
    argv = [LINEPROBE, "record", "-o", tmp_path / "capture", "step n half", "--", build(SOURCE), "obey"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as tracer:
        def count():
            print(file=tracer.stdin, flush=True)
            assert tracer.stdout.readline() == "counted\n"

        count()
        tracer.send_signal(signal.SIGSTOP)
        try:
            os.waitpid(tracer.pid, os.WUNTRACED)
            count()
        finally:
            tracer.send_signal(signal.SIGCONT)
    hits = [hit["fields"] for hit in script(tmp_path / "capture")]
    assert hits[:500] == [{"n": n, "half": n / 2} for n in range(500)]
    assert len(hits) == 1000 and all(hit["half"] in (None, hit["n"] / 2) for hit in hits)


def test_go():
    assert fields([build("values/floats.go", "go")], passed="main.divide whole least",
                  result="main.divide%return $retval") == {
        "passed": [[9, 0.75]], "result": [[{"share": 2.25, "count": 5, "rest": 1.5}]]}


@pytest.mark.parametrize("compiler", ["rustc", "rustc -O"])
def test_small_results_of_rust(compiler):
    names = "byte ratio range point colour checked wide packed".split()
    hits = fields([build("values/small.rs", compiler)], **{name: f"small::{name}%return $retval" for name in names})
    packed = hits.pop("packed")  # its type alone does not tell C's way from Rust's
    assert packed in ([[None]] * 2, [[{"low": n + 1, "high": n + 2}] for n in (20, 300)])
    assert hits == {
        "byte": [[{"Some": {"__0": 21}}], [{"None": {}}]],
        "ratio": [[{"Some": {"__0": 2.5}}], [{"None": {}}]],
        "range": [[{"from": n - 1, "to": n * 1000}] for n in (20, 300)],
        "point": [[{"x": n / 2, "y": n + 0.25}] for n in (20, 300)],
        "colour": [[{"red": n % 256, "green": n // 2, "blue": n // 4}] for n in (20, 300)],
        "checked": [[{"__0": -20, "__1": False}], [{"__0": -300, "__1": True}]],
        "wide": [[n << 80 | n] for n in (20, 300)],
    }
