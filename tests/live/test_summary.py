"""What a session says of hits that it did not get."""
import json
import os
import re
import resource
import shutil
import struct
from pathlib import Path

import pytest
from harness import LINEPROBE, build, lineprobe, run, script
from sessions import ask, counts, obedient, started

HITS = 20000


def record_while_stopped(capture, *argv, without=""):
    """The command keeps lineprobe from reading until it is done, so that nearly every hit is lost."""
    flood = f"kill -STOP $PPID; {obedient()} tick {HITS // 2} fork {HITS // 2}; kill -CONT $PPID"
    return lineprobe("record", "-o", capture, "-m", 1, "-x", obedient(), *argv, "--", "sh", "-c", flood,
                     env={**os.environ, "LINEPROBE_WITHOUT": without}).stderr


def report(capture):
    return json.loads(lineprobe("report", "-i", capture, "--format", "json").stdout)


@pytest.mark.parametrize("without, flags", [("", []), ("lost-counts,mmap-build-ids,bpf", []), ("lost-counts", ["-g"])])
@pytest.mark.parametrize("spec, hits", [("tick n", HITS), ("tick n if n < 1000", 2000)])
def test_kept_and_lost_add_up_on_new_and_old_kernels(tmp_path, spec, hits, without, flags):
    kept, lost = counts(record_while_stopped(tmp_path / "capture", *flags, spec, without=without))
    table = report(tmp_path / "capture")
    assert lost > 0 and kept + lost == hits
    assert (table["samples"], table["lost"], table["lost_exact"]) == (kept, lost, True)


def test_losses_before_the_recorder_could_apply_a_condition_are_a_bound(tmp_path):
    capture = tmp_path / "capture"
    said = record_while_stopped(capture, "--conditions", "recorder", "tick if n % 100 == 0")
    kept, bound = map(int, re.search(r"(\d+) hits? kept, up to (\d+) lost", said).groups())
    assert HITS // 100 <= kept + bound <= HITS
    assert (report(capture)["lost"], report(capture)["lost_exact"]) == (bound, False)
    assert f"up to {bound} lost" in lineprobe("report", "-i", capture).stdout
    assert f"up to {bound} lost" in lineprobe("script", "-i", capture).stderr


def test_a_rebuild_is_noticed_where_the_kernel_gives_no_build_ids(tmp_path):
    program, capture = shutil.copy(build("pool.c"), tmp_path), tmp_path / "capture"
    lineprobe("record", "-g", "-o", capture, "serve", "--", program, input="\n",
              env={**os.environ, "LINEPROBE_WITHOUT": "mmap-build-ids"})
    assert "main" in [frame["sym"] for frame in script(capture)[0]["stack"]]
    shutil.copy(build("pool.c", "gcc -O0"), program)
    assert "build id" in lineprobe("script", "-i", capture).stderr


@pytest.mark.parametrize("command", ["trace", "lines"])
def test_a_death_by_a_copied_breakpoint_is_named(command):
    said = lineprobe(command, "triple", "--", build("self_copy.c"), status=None).stderr
    assert "died of SIGTRAP" in said and "copy of its own code" in said and "did not run" not in said


def test_code_that_takes_no_probes_is_not_said_not_to_run(tmp_path):
    program = Path(shutil.copy(build("pool.c"), tmp_path))
    load_as_code, load_as_writable_code = (struct.pack("<II", 1, flags) for flags in (5, 7))
    program.write_bytes(program.read_bytes().replace(load_as_code, load_as_writable_code, 1))
    result = lineprobe("trace", "serve", "--", program, input="\n")
    assert result.stdout == "\n" and "mapped writable" in result.stderr and "did not run" not in result.stderr


def test_a_process_that_has_ended_is_named_as_the_cause():
    with started(obedient(), "exit", 0) as target:
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
        said = lineprobe("trace", "tick", "-p", target.pid, status=1).stderr
    assert re.search("no process|ended", said)


@pytest.mark.parametrize("attaches", [False, True])
def test_a_low_descriptor_limit_is_named_as_the_cause_thorough(attaches):
    outcomes = set()
    with started(obedient()) as target:
        ask(target, "tick 0")
        scope = ["-p", target.pid, "--for", "1ms"] if attaches else ["--", obedient(), "tick", 1]
        for limit in [8, *range(31, 400)]:
            result = run(LINEPROBE, "trace", "tick n label", "nap", *scope, status=None,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
            outcomes.add(result.returncode)
            if result.returncode == 0 and (attaches or "n=0" in result.stdout):
                break
            assert "Too many open files" in result.stderr and "ulimit -n" in result.stderr, (limit, result.stderr)
    assert outcomes == {0, 1}
