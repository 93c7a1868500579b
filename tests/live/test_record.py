"""record and trace on a command: what is counted, what is passed on, and what the capture is."""
import os
import re
import shutil
import signal
import stat
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from harness import KERNEL, LINEPROBE, build, json_lines, line_of, lineprobe, record, run, script, trace
from sessions import ask, attached, counts, finish, obedient, started


def test_threads_and_children_are_followed(tmp_path):
    command = ["sh", "-c", f"{obedient()} tick 3 thread 4 old 5 fork 6 churn 50 tick 1; :"]
    result = record(tmp_path / "capture", "-x", obedient(), "tick n", command=command)
    hits = script(tmp_path / "capture")
    assert [hit["fields"]["n"] for hit in hits] == [*range(3), *range(4), *range(5), *range(6), *[0] * 50, 0]
    assert (len({hit["pid"] for hit in hits}), len({hit["tid"] for hit in hits})) == (2, 54)
    assert counts(result.stderr) == (len(hits), 0)


@pytest.mark.parametrize("spec", ["tick", "tick label[n] if n * n < 9"])
def test_a_child_keeps_its_probes_when_its_threads_end(spec):
    assert counts(lineprobe("trace", "-o", os.devnull, spec, "--", obedient(), "spawn", 100).stderr) == (200, 0)


def test_no_inherit_keeps_to_the_first_thread():
    hits, _ = trace("--no-inherit", "tick n", command=[obedient(), "thread", 4, "fork", 4, "tick", 2])
    assert len(hits) == 2


def test_perf_reads_the_capture(tmp_path):
    capture = tmp_path / "capture"
    record(capture, "t=tick n", "nap", command=[obedient(), "tick", 3, "nap", 0])
    assert stat.S_IMODE(capture.stat().st_mode) == 0o600
    assert re.findall(r":t: .* n=(\d+)", run("perf", "script", "-i", capture).stdout) == ["0", "1", "2"]
    assert re.search(r"100.00% +3 +\[\.\] tick", run("perf", "report", "-i", capture, "-n", "-s", "sym").stdout)


def test_a_capture_goes_through_a_pipe_without_the_commands_output():
    piped = lineprobe("record", "-o", "-", "tick n", "--", obedient(), "tick", 3, text=False, errors=None)
    assert piped.stderr.startswith(b"3\n")
    for reader in [LINEPROBE, "perf"]:
        printed = run(reader, "script", "-i", "-", input=piped.stdout, text=False, errors=None).stdout
        assert re.findall(rb" n=(\d+)", printed) == [b"0", b"1", b"2"]


def test_kept_plus_lost_is_every_hit(tmp_path):
    with started(LINEPROBE, "record", "-o", tmp_path / "capture", "-m", 1, "tick n", "--", obedient()) as session:
        ask(session, "tick 1")
        session.send_signal(signal.SIGSTOP)
        ask(session, "tick 5000")
        session.send_signal(signal.SIGCONT)
        kept, lost = counts(finish(session)[1])
    assert lost > 4000 and kept + lost == 5001
    (totals,) = json_lines(lineprobe("report", "-i", tmp_path / "capture", "--stats", "--format", "json").stdout)
    assert (totals["samples"], totals["lost"]) == (kept, lost)


def test_records_that_wrap_around_the_ring_arrive_whole(tmp_path):
    result = record(tmp_path / "capture", "-m", 4, "tick n label", command=[obedient(), "steady", 400])
    fields = [hit["fields"] for hit in script(tmp_path / "capture")]
    assert sum(counts(result.stderr)) == 400 and len(fields) > 200
    assert all(a["n"] < b["n"] and b["label"] == "tock" for a, b in zip(fields, fields[1:]))


@pytest.mark.parametrize("order, status", [("exit 7", 7), ("raise 9", 137)])
def test_the_commands_status_is_passed_on(order, status):
    lineprobe("trace", "tick", "--", obedient(), *order.split(), status=status)


def test_trace_prints_a_hit_while_the_command_waits():
    with started(LINEPROBE, "trace", "tick n parity", "--", obedient()) as session:
        session.stdin.write("tick 1\n")
        session.stdin.flush()
        lines = session.stdout.readline() + session.stdout.readline()
        assert "obedient.c:" in lines and "n=0" in lines and "parity=EVEN" in lines
        assert counts(finish(session)[1]) == (1, 0)


def test_threads_of_trace_let_a_reader_fall_behind():
    flags = ["--budget", "off", "-m", "2M"]
    with started(obedient()) as target, attached(target.pid, "trace", *flags, "tick n") as session:
        for _ in range(10):
            ask(target, "tick 4000")
            ask(target, "nap 50")
        target.stdin.close()
        output, said = finish(session)
    assert counts(said) == (40000, 0) and output.count("\n") == 40000


def test_json_is_not_mixed_with_the_commands_output():
    spec = f"obedient.c:{line_of('obedient.c', 'the tick')} n"
    result = lineprobe("trace", "--format", "json", spec, "--", obedient(), "tick", 2)
    assert [hit["fields"] for hit in json_lines(result.stdout)] == [{"n": 0}, {"n": 1}]


def test_for_ends_the_run_and_its_command():
    result = lineprobe("trace", "nap", "--for", "300ms", "--", obedient(), "nap", 100000, timeout=30)
    assert "100000" not in result.stdout.splitlines()


def test_a_spec_is_looked_for_in_the_program_and_then_its_libraries(tmp_path):
    library = shutil.copy(build("twice.c", "gcc -shared -fPIC"), tmp_path / "libtwice.so")
    source = tmp_path / "main.c"
    source.write_text("int twice(int);\nint main(void) { return twice(4) != 8; }\n")
    run("gcc", "-g", source, f"-L{tmp_path}", "-ltwice", "-Wl,-rpath,$ORIGIN", "-o", tmp_path / "main")
    for target in [], ["-x", "libtwice"]:
        hits, _ = trace(*target, "twice number", command=[tmp_path / "main"])
        assert [(hit["dso"], hit["fields"]) for hit in hits] == [(str(library), {"number": 4})]
    said = lineprobe("trace", "twice nothing", "--", tmp_path / "main", status=1).stderr
    assert "'nothing'" in said and "no match" not in said
    assert "libtwice.so" in lineprobe("trace", "thrice", "--", tmp_path / "main", status=1).stderr


def test_the_program_of_a_script_is_its_interpreter(tmp_path):
    command = tmp_path / "script"
    command.write_text(f"#!/usr/bin/env -S {obedient()} tick 2\n")
    command.chmod(0o755)
    assert len(trace("tick", command=[command])[0]) == 2


def test_a_library_may_be_loaded_later():
    library = build("twice.c", "gcc -shared -fPIC")
    hits, output = trace("-x", library, "twice number", command=[obedient(), "load", library])
    assert output == "42\n" and [hit["fields"] for hit in hits] == [{"number": 21}]


def test_a_probe_without_hits_says_why(tmp_path):
    library, copy = build("twice.c", "gcc -shared -fPIC"), shutil.copy(obedient(), tmp_path)
    said = lineprobe("trace", "nap", "t=tick if n > 5", "-x", library, "twice", "-x", copy, "ticks", "--",
                     obedient(), "tick", 2).stderr
    assert re.search(r"nap had no hits: .* did not run", said)
    assert re.search(r"t had no hits: .* condition never held", said)
    assert re.search(r"twice had no hits: .* never loaded", said)
    assert f"ticks had no hits: {copy} was never loaded, but {obedient()} was" in said


def test_an_old_capture_is_kept_and_a_failed_start_leaves_it_in_place(tmp_path):
    capture = tmp_path / "capture"
    capture.write_text("precious")
    lineprobe("record", "-o", capture, "-x", obedient(), "tick", "--", tmp_path / "absent", status=1)
    assert os.listdir(tmp_path) == ["capture"] and capture.read_text() == "precious"
    record(capture, "tick", command=[obedient(), "tick", 1])
    assert (tmp_path / "capture.old").read_text() == "precious" and len(script(capture)) == 1


@pytest.mark.parametrize("flags", [["--user", "nobody"], ["--user=65534"], ["--user"]])
def test_the_command_can_run_as_another_user(flags):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        result = lineprobe("trace", "-o", Path(folder) / "hits", *flags, "tick", "--", shutil.copy(obedient(), folder),
                           "whoami", "-", "tick", 2, env={**os.environ, "SUDO_USER": "nobody"})
    assert result.stdout == "65534\n2\n" and counts(result.stderr) == (2, 0)


def test_tracepoints_take_filters_and_periods(tmp_path):
    capture, cpu = tmp_path / "capture", min(os.sched_getaffinity(0))
    command = [obedient(), *["tick", 1] * 20, "tick", 10]
    record(capture, "-e", "syscalls:sys_enter_write", "--filter", "count == 3", command=command)
    assert [int(str(hit["fields"]["count"]), 0) for hit in script(capture)] == [3]
    record(capture, "-e", "syscalls:sys_enter_write", "-c", 7, command=["taskset", "-c", cpu, *command])
    # Of 21, which the kernel may share out between the two threads. Linux 5.10 gives perf too a few more.
    assert len(script(capture)) in ((2, 3) if KERNEL >= (6, 0) else range(2, 6))


def test_a_lasting_probe_is_recorded_with_its_types():
    event = f"record_test_{os.getpid()}:tick"
    lineprobe("probe", "-x", obedient(), f"{event}=tick parity")
    try:
        hits, _ = trace("-e", event, command=[obedient(), "tick", 2])
    finally:
        lineprobe("probe", "-d", event)
    assert [hit["fields"] for hit in hits] == [{"parity": "EVEN"}, {"parity": "ODD"}]


@pytest.mark.parametrize("stacks", [["-g"], ["--call-graph", "dwarf,16384"]])
def test_sampling_finds_the_busy_function(stacks):
    hits, _ = trace("-e", "cpu-clock:u", "-F", 2000, *stacks, command=[obedient(), "tick", 30000000])
    assert Counter(hit["sym"] for hit in hits).most_common(1)[0][0] in ("tick", "ticks")
    assert sum("main" in [frame["sym"] for frame in hit["stack"]] for hit in hits) > 0.8 * len(hits)


def test_sampling_needs_no_privilege():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("this kernel keeps perf events from unprivileged users")
    result = run("setpriv", "--bounding-set", "-all", LINEPROBE, "record", "-g", "-o", os.devnull, "--", obedient(),
                 "tick", 20000000)
    assert counts(result.stderr)[0] > 0


def test_page_faults_carry_their_addresses(tmp_path):
    record(tmp_path / "capture", "-e", "page-faults", "-c", 1, "-d", command=[obedient(), "tick", 1])
    addresses = run("perf", "script", "-i", tmp_path / "capture", "-F", "addr").stdout.split()
    assert len(set(addresses)) > 20


@pytest.mark.parametrize("flags, words", [
    ("tick", "nothing to trace"),
    ("tick -p 1 -a", "exclude each other"),
    ("tick -p 1,x", "process ids"),
    ("tick --for 5 -- true", "not a length of time"),
    ("tick -m 0 -- true", "number of pages"),
    ("tick -C 9999 -- true", "list of CPUs"),
    ("tick --call-graph lbr -- true", "not supported"),
    ("tick -c 10 -- true", "apply to the events of -e"),
    ("-z -- true", "perf's -z is not supported"),
    ("-e {cycles,instructions} -- true", "not supported"),
])
def test_bad_usage_is_named(flags, words, tmp_path):
    assert words in lineprobe("record", *flags.split(), status=2, cwd=tmp_path).stderr
    assert not os.listdir(tmp_path)


def test_stacks_fit_into_a_small_ring(tmp_path):
    result = record(tmp_path / "capture", "-g", "-m", 4, "tick", command=[obedient(), "tick", 1])
    (hit,) = script(tmp_path / "capture")
    assert counts(result.stderr) == (1, 0) and [frame["sym"] for frame in hit["stack"][:2]] == ["tick", "ticks"]


def test_probes_on_one_instruction_fire_in_the_order_of_their_specs_and_returns_last():
    hits, _ = trace("out=delegate%return microseconds", "first=delegate", "second=delegate if microseconds % 7",
                    "third=delegate", command=[build("timed_throws.cc", "g++ -O2")])
    assert [hit["event"] for hit in hits] == ["first", "second", "third", "out"]
    assert hits[-1]["fields"] == {"microseconds": 5000}


def test_the_recorder_hurries_once_it_is_behind_and_the_command_does_not(tmp_path):
    highest, program = int(run("nice", "-n", -40, "nice").stdout), build("busy.c")
    steps = (f"{program} 10; sleep 0.3; ps -o nice= -p $PPID; kill -STOP $PPID; {program} 2000; kill -CONT $PPID; "
             f"until [ $(ps -o nice= -p $PPID) = {highest} ]; do sleep 0.01; done; nice")
    result = lineprobe("record", "-o", tmp_path / "capture", "-m", "64", "-x", program, "leaf", "--for", "20s", "--",
                       "sh", "-c", steps, preexec_fn=lambda: os.setpriority(os.PRIO_PROCESS, 0, 0))
    assert result.stdout.split() == ["0", "0"]
