"""However a session ends, the target is unharmed, no probe stays, and the capture opens."""
import os
import resource
import signal
import sys
from pathlib import Path

import pytest
from harness import LINEPROBE, ROOT, lineprobe, run, script
from sessions import ask, attached, counts, finish, obedient, probes_of, started, wait_until


def children_of(pid):
    return [int(word) for word in run("pgrep", "-P", pid).stdout.split()]


def perf_hits(capture):
    return len(run("perf", "script", "-i", capture).stdout.splitlines())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_session_and_its_command(number, tmp_path):
    with started(LINEPROBE, "record", "-o", tmp_path / "capture", "tick", "--", obedient()) as session:
        ask(session, "tick 3")
        assert probes_of(session.pid)
        children = children_of(session.pid)
        session.send_signal(number)
        session.wait(timeout=30)
        assert counts(finish(session, status=128 + number)[1]) == (3, 0)
    assert len(children) == 2 and not any(Path(f"/proc/{child}").exists() for child in children)
    assert len(script(tmp_path / "capture")) == 3


def test_an_error_after_installing_removes_the_probes(tmp_path):
    with started(LINEPROBE, "record", "tick", "-e", "sched:sched_switch", "--filter", "nonsense > 1", "--",
                 obedient(), "tick", 1, cwd=tmp_path) as session:
        output, said = finish(session, status=1)
    assert "refuses the filter" in said and not output


def test_a_reader_that_leaves_ends_the_trace():
    with started(obedient(), "steady", 100000) as target, attached(target.pid, "trace", "tick") as session:
        session.stdout.readline()
        session.stdout.close()
        assert session.wait(timeout=30) == 0 and not probes_of(session.pid) and target.poll() is None


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_after_sigkill_the_guardian_tidies(kill, tmp_path):
    capture = tmp_path / "capture"
    with started(obedient()) as target:
        ask(target, "tick 0")
        with started(LINEPROBE, "record", "-o", capture, "tick n", "-p", target.pid, process_group=0) as session:
            assert "tracing" in session.stderr.readline()
            ask(target, "tick 100")
            wait_until(lambda: len(script(capture)) == 100)
            kill(session.pid, signal.SIGKILL)
            session.communicate(timeout=30)
        wait_until(lambda: not probes_of(session.pid))
        assert ask(target, "tick 5") == 5
    assert len(script(capture)) == perf_hits(capture) == 100


def test_the_command_outlives_sigkill():
    specs = "tick", "ticks%return", "tick if n * n > 4"
    with started(LINEPROBE, "trace", "-o", os.devnull, *specs, "--", obedient()) as session:
        ask(session, "tick 1")
        session.kill()
        wait_until(lambda: not probes_of(session.pid))
        assert ask(session, "tick 5") == 5


def test_the_next_session_removes_what_a_killed_guardian_left():
    with started(obedient()) as target, attached(target.pid, "trace", "tick") as session:
        (guardian,) = children_of(session.pid)
        os.kill(guardian, signal.SIGKILL)
        assert probes_of(session.pid)
    lineprobe("trace", "tick", "--", obedient(), "tick", 0)
    assert not probes_of(session.pid)


def test_a_full_disk_ends_recording_with_a_readable_capture(tmp_path):
    (tmp_path / "small").mkdir()
    inside = f"""mount -t tmpfs -o size=256k none small
                 {LINEPROBE} record -o small/capture 'tick n' -- {obedient()} tick 20000 nap 500
                 echo status $?; cp small/capture ."""
    result = run("unshare", "--mount", "sh", "-c", inside, cwd=tmp_path)
    assert result.stdout == "20000\n500\nstatus 1\n" and "No space left" in result.stderr
    numbers = [hit["fields"]["n"] for hit in script(tmp_path / "capture")]
    assert len(numbers) > 1000 and len(set(numbers)) == len(numbers) == perf_hits(tmp_path / "capture")
    assert counts(result.stderr)[0] == len(numbers) and "no room for" in result.stderr


def test_kept_and_lost_add_up_when_the_capture_has_no_room(tmp_path):
    with started(obedient()) as target:
        ask(target, "tick 0")
        with attached(target.pid, "record", "-o", tmp_path / "capture", "--conditions", "recorder", "tick n",
                      "odd=tick if n % 2") as session:
            resource.prlimit(session.pid, resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
            session.send_signal(signal.SIGSTOP)
            ask(target, "tick 4000")
            session.send_signal(signal.SIGCONT)
            said = finish(session, status=1)[1]
    events = [hit["event"] for hit in script(tmp_path / "capture")]
    for name, total in ("tick", 4000), ("odd", 2000):
        assert f"{name}: {events.count(name)} hits kept, {total - events.count(name)} lost" in said
    assert "enlarge the rings" not in said


def test_a_file_size_limit_does_the_same(tmp_path):
    result = lineprobe("record", "-o", tmp_path / "capture", "tick n", "--", obedient(), "tick", 20000, status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18)))
    assert "too large" in result.stderr and len(script(tmp_path / "capture")) > 1000


def test_sessions_on_one_line_do_not_disturb_each_other():
    with started(obedient()) as target:
        ask(target, "tick 0")
        with attached(target.pid, "trace", "tick n") as first:
            with attached(target.pid, "trace", "tick n if n * n > 9") as second:
                ask(target, "tick 10")
                second.terminate()
                assert counts(finish(second)[1]) == (6, 0)
            ask(target, "tick 5")
            target.stdin.close()
            assert counts(finish(first)[1]) == (15, 0)


def test_a_short_soak():
    run(sys.executable, ROOT / "tests" / "soak.py", 8)
