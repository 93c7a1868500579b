"""-p: processes that are already running."""
import os
import shutil
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest
from harness import build, json_lines, lineprobe, run, script
from sessions import ask, attached, counts, finish, obedient, started, wait_until


def stack_of(hit):
    return [frame["sym"] for frame in hit["stack"]]


def test_old_threads_new_threads_and_children_are_covered():
    with started(obedient()) as target:
        ask(target, "tick 9")
        with attached(target.pid, "trace", "--format", "json", "tick n") as session:
            for order in "tick 1", "old 2", "thread 3", "fork 4":
                ask(target, order)
            session.send_signal(signal.SIGINT)
            hits = json_lines(finish(session)[0])
        assert ask(target, "tick 5") == 5
    assert [hit["fields"]["n"] for hit in hits] == [0, 0, 1, 0, 1, 2, 0, 1, 2, 3]
    assert {(hit["comm"], hit["dso"]) for hit in hits} == {("obedient", str(obedient()))}


def test_a_name_means_every_process_that_has_it_and_a_limit_ends_the_session(tmp_path):
    name = f"a_long_name_for_a_process_{os.getpid()}"
    program = shutil.copy(obedient(), tmp_path / name)
    with started(program) as first, started(program) as second, started(obedient()) as bystander:
        for process in first, second, bystander:
            ask(process, "tick 0")
        before = time.time_ns()
        with attached(name, "trace", "--format", "json", "--wall-clock", "--limit", 5, "tick n") as session:
            for process in bystander, first, second:
                ask(process, "tick 3")
            output, said = finish(session)
    hits = json_lines(output)
    assert [hit["pid"] for hit in hits] == [first.pid] * 3 + [second.pid] * 2 and counts(said) == (5, 0)
    assert before < hits[0]["time"] < time.time_ns()
    assert "no process is named" in lineprobe("trace", "tick", "-p", name, status=1).stderr


def test_a_capture_has_the_time_of_day(tmp_path):
    before = datetime.now()
    lineprobe("record", "-o", tmp_path / "capture", "--limit", 1, "tick", "--", obedient(), "tick", 3, "nap", 60000)
    (line,) = lineprobe("script", "-i", tmp_path / "capture", "--brief", "--wall-clock").stdout.splitlines()
    assert before < datetime.fromisoformat(" ".join(line.split()[:2])) < datetime.now()


def test_each_thread_born_while_attaching_counts_once(tmp_path):
    with started(obedient()) as target:
        ask(target, "storm 1000")
        with attached(target.pid, "record", "-o", tmp_path / "capture", "tick") as session:
            threads = ask(target, "calm -")
            target.stdin.close()
            assert counts(finish(session)[1]) == (threads, 0)
    assert len({hit["tid"] for hit in script(tmp_path / "capture")}) == threads


def test_another_process_of_the_same_program_is_left_out():
    with started(obedient()) as target, started(obedient()) as bystander:
        ask(target, "tick 0")
        with attached(target.pid, "trace", "tick") as session:
            ask(bystander, "tick 5")
            ask(target, "tick 2")
            target.stdin.close()
            assert counts(finish(session)[1]) == (2, 0)


def test_a_library_may_be_loaded_after_attaching():
    library = build("twice.c", "gcc -shared -fPIC")
    with started(obedient()) as target:
        with attached(target.pid, "trace", "--format", "json", "-x", library, "twice number") as session:
            ask(target, f"load {library}")
            target.stdin.close()
            assert [hit["fields"] for hit in json_lines(finish(session)[0])] == [{"number": 21}]


def test_a_replaced_program_is_traced_as_it_runs(tmp_path):
    program, capture = shutil.copy(obedient(), tmp_path), tmp_path / "capture"
    with started(program) as target:
        ask(target, "tick 0")
        os.unlink(program)
        shutil.copy(build("obedient.c", "gcc -O0 -pthread"), program)
        with attached(target.pid, "record", "-o", capture, "-g", "tick n", "-x", program, "nap") as session:
            ask(target, "tick 2")
            ask(target, "nap 0")
            target.stdin.close()
            finish(session)
    hits = script(capture)
    assert [(hit["sym"], hit["fields"]) for hit in hits] == [("tick", {"n": 0}), ("tick", {"n": 1}), ("nap", {})]
    assert stack_of(hits[0])[:4] == ["tick", "ticks", "obey", "serve"]


@pytest.mark.parametrize("linking", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_container_keeps_its_own_files_and_its_symbols_outlive_it(linking, tmp_path):
    folder, capture, library = tmp_path / "app", tmp_path / "capture", build("twice.c", "gcc -O2 -shared -fPIC")
    program = build("obedient.c", f"gcc -O1 -pthread {linking}")
    folder.mkdir()
    shutil.copy(build("obedient.c", f"gcc -O0 -pthread {linking}"), folder / "obedient")
    shutil.copy(build("twice.c", "gcc -shared -fPIC"), folder / "twice")
    inside = f"mount -t tmpfs none {folder} && cp {program} {library} {folder} && exec {folder}/obedient"
    with started("unshare", "--mount", "sh", "-c", inside) as target:
        ask(target, "tick 0")
        with attached(target.pid, "record", "-o", capture, "-g", "tick n", "-x", folder / "twice",
                      "twice number") as session:
            ask(target, "tick 1")
            ask(target, f"load {folder}/twice")
            target.stdin.close()
            finish(session)
    tick, twice = script(capture)
    assert (tick["fields"], twice["fields"]) == ({"n": 0}, {"number": 21})
    assert stack_of(tick)[:4] == ["tick", "ticks", "obey", "serve"] and stack_of(twice)[:2] == ["twice", "obey"]
    assert tick["stack"][1]["srcline"].startswith("obedient.c:")


def test_perf_names_what_was_mapped_before_attaching(tmp_path):
    with started(obedient()) as target:
        ask(target, "tick 0")
        with attached(target.pid, "record", "-o", tmp_path / "capture", "tick") as session:
            ask(target, "old 1")
            target.stdin.close()
            finish(session)
    printed = run("perf", "script", "-i", tmp_path / "capture", "-F", "comm,ip,sym").stdout.split()
    assert (printed[0], printed[-1]) == ("obedient", "tick")


def test_a_process_whose_first_thread_has_ended():
    with started(obedient(), "leave", 0) as target:
        wait_until(lambda: "State:\tZ" in Path(f"/proc/{target.pid}/status").read_text())
        with attached(target.pid, "trace", "tick") as session:
            ask(target, "thread 3")
            ask(target, "old 2")
            session.terminate()
            assert counts(finish(session)[1]) == (5, 0)


def test_a_missing_process_is_named():
    assert "no process 2147483647" in lineprobe("trace", "tick", "-p", 2147483647, status=1).stderr
    with started(obedient(), "exit", 0) as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        assert f"no process {zombie.pid}" in lineprobe("trace", "tick", "-p", zombie.pid, status=1).stderr
