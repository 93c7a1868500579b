"""$within, $caller, $duration, $pid, $tid and $goid. The programs pass each probed call the right answer."""
import json

import pytest

from harness import ARGS, build, lineprobe, record, script, trace

NEST = "context/nest.cc"
COMPILERS = ["g++ -O0 -pthread", "g++ -O2 -pthread", "clang++ -O2 -pthread"]


def by_event(hits, name):
    return [hit["fields"] for hit in hits if hit["event"] == name]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_within_and_caller_across_recursion_threads_exceptions_and_longjmp(compiler):
    hits, _ = trace("all=leaf inside by $caller a=$within(handle) b=$within(spread) $pid $tid",
                    "within=leaf inside if $within(handle)",
                    'called=leaf by if $caller == "spread" || $caller ~ "out*"',
                    command=[build(NEST, compiler)])
    every = [hit for hit in hits if hit["event"] == "all"]
    assert len(every) == 2 * 25
    for hit in every:
        got = hit["fields"]
        assert (got["a"], got["b"], got["caller"]) == (got["inside"] == 1, got["inside"] == 2, got["by"])
        assert (got["pid"], got["tid"]) == (hit["pid"], hit["tid"])
    assert by_event(hits, "within") == [{"inside": 1}] * 2 * 18
    assert sorted(got["by"] for got in by_event(hits, "called")) == ["outside"] * 8 + ["spread"] * 2


def test_a_library_s_function_within_and_called_by_the_program_s():
    hits, _ = trace(f"within=malloc size={ARGS[0]}:u64 if size - 7001 < 2 && $within(handle)",
                    f'called=malloc size={ARGS[0]}:u64 if size - 7001 < 2 && $caller == "serve" && $tid != $pid',
                    command=[build(NEST, COMPILERS[1])])
    assert (by_event(hits, "within"), by_event(hits, "called")) == ([{"size": 7001}] * 6, [{"size": 7002}])


@pytest.mark.parametrize("flags", [[], ["-g"], ["--no-bpf"]], ids=str)
def test_only_the_slow_call_is_kept(flags, tmp_path):
    record(tmp_path / "capture", *flags, "nap%return milliseconds $duration if $duration >= 300ms",
           command=[build(NEST, COMPILERS[0])])
    hits = [hit["fields"] for hit in script(tmp_path / "capture")]
    assert [hit["milliseconds"] for hit in hits if hit["milliseconds"]] == [300]
    assert all(hit["duration"] >= 300e6 for hit in hits)


def test_a_duration_is_tested_in_the_kernel_and_summed_up():
    result = lineprobe("hist", "-v", "--format", "json", "nap%return $duration if $duration > 0 && $retval", "--",
                       build(NEST, COMPILERS[0]))
    summary = json.loads(result.stdout.splitlines()[-1])
    assert summary["count"] == 1 and summary["min"] >= 300e6 and "runs in BPF" in result.stderr


def test_summaries_and_session_files_take_context(tmp_path):
    program = build(NEST, COMPILERS[1])
    rows = [line.split()[:2] for line in lineprobe("hist", "leaf $caller", "--", program).stdout.splitlines()]
    assert ["handle", "30"] in rows and ["spread", "2"] in rows
    assert ": 1 span," in lineprobe("latency", "nap if $duration > 250ms && $retval", "--", program).stdout
    (tmp_path / "nest.probes").write_text(f'''
        probe inner=leaf "{{by}} if {{inside}}" if $within(handle)
        probe slow=nap%return $duration if $retval
        run {program}
        expect inner.count == 36
        expect slow.duration.min >= 300000000''')
    lineprobe("run", tmp_path / "nest.probes")


def test_goroutines_that_move_and_panic():
    hits, _ = trace("all=main.leaf inside number $goid $within(main.handle) failed=(err != nil) $caller",
                    "slow=main.handle%return panics if $duration >= 20ms", command=[build("context/routines.go", "go")])
    assert len(by_event(hits, "all")) == 18 and by_event(hits, "slow") == [{"panics": False}] * 3
    for got in by_event(hits, "all"):
        assert (got["goid"], got["within"]) == (got["number"], got["inside"])
        assert got["caller"] == ("main.handle" if got["failed"] else "main.deep")
