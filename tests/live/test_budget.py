"""Probes that cost too much are lifted in turns, and every answer says so. A slow reader keeps no probe in."""
import json
import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import build, json_lines, lineprobe, script
from sessions import ask, attached, code_of, counts, finish, obedient, started, wait_until


@contextmanager
def flat_out(*argv):
    with started(build("flat_out.c"), *argv) as target:
        target.stdout.readline()
        yield target


def until_lifted(session):
    words = "lifted and put back in turns"
    assert words in session.said_first or words in session.stderr.readline()


def see_a_whole_turn(pid, clean):
    wait_until(lambda: code_of(pid) == clean)
    wait_until(lambda: code_of(pid) != clean)
    wait_until(lambda: code_of(pid) == clean)


def in_turns(*argv):
    """What a command prints and says, once its probes have been lifted, put back and lifted again."""
    with flat_out() as target:
        clean = code_of(target.pid)
        with attached(target.pid, *argv) as session:
            until_lifted(session)
            see_a_whole_turn(target.pid, clean)
            session.send_signal(signal.SIGINT)
            return finish(session)


@pytest.mark.parametrize("spec", ["work i", "work i if i < 0", "work i if i * i == -1"])
def test_hits_are_charged_whether_or_not_they_are_kept(spec):
    output, said = in_turns("hist", "--format", "json", spec)
    answer = json.loads(output)
    assert 0 < answer["observed"] < 0.9 and (answer["count"] > 0) == ("if" not in spec)
    assert f"in place for {answer['observed'] * 100:.4g}% of the time" in said and "did not run" not in said


@pytest.mark.parametrize("flags", [[], ["-g"]], ids=str)
def test_the_time_to_read_a_container_is_charged(tmp_path, flags):
    """Its hits are too few for their traps to matter."""
    with started(build("contents/rounds.cc", "g++ -O2")) as target:
        target.stdout.readline()
        result = lineprobe("record", "-o", tmp_path / "capture", *flags, "--for", "1s", "--budget", "3",
                           "visit a=shelf b=shelf", "-p", target.pid)
    assert "lifted and put back in turns" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]])
def test_no_line_is_called_never(flags):
    output, _ = in_turns("lines", *flags, "work", "rarely")
    assert "never" not in output and "unknown" in output and "of the time" in output


@pytest.mark.parametrize("flags", [[], ["--no-bpf"]])
def test_a_capture_keeps_the_share_and_pairs_no_call_across_a_gap(tmp_path, flags):
    capture = tmp_path / "capture"
    _, said = in_turns("record", "-o", capture, *flags, "work", "work%return i $retval")
    report = json.loads(lineprobe("report", "-i", capture, "--format", "json").stdout)
    assert f"{report['observed'] * 100:.4g}% of the time" in said and report["samples"] == counts(said)[0]
    assert "of the time" in lineprobe("report", "-i", capture).stdout

    hits = script(capture)
    returns = [hit["fields"] for hit in hits if "retval" in hit["fields"] and hit["fields"]["i"] is not None]
    assert returns and [fields for fields in returns if fields["i"] != fields["retval"]] == []
    gap = max(after["time"] - before["time"] for before, after in zip(hits, hits[1:]))
    latency = json.loads(lineprobe("latency", "-i", capture, "--format", "json", "work").stdout)
    assert latency["observed"] == report["observed"] and 0 < latency["max"] < max(gap, 400e6)  # a turn is longer


def test_the_probes_come_back_to_an_orphan():
    with flat_out("orphan") as target:
        clean = code_of(target.pid)
        with attached(target.pid, "hist", "work i") as session:
            orphan = ask(target, "")
            try:
                until_lifted(session)
                see_a_whole_turn(orphan, clean)
            finally:
                os.kill(orphan, signal.SIGKILL)


def test_an_expectation_on_a_count_fails_with_the_reason(tmp_path):
    (tmp_path / "a.probes").write_text("probe work\nexpect work.count > 0\nfor 1500ms\n")
    with flat_out() as target:
        result = lineprobe("run", "a.probes", "-p", target.pid, "--budget", "1", cwd=tmp_path, status=3)
    assert "to keep within the budget" in result.stdout


def test_a_process_within_its_budget_loses_no_hit():
    with started(obedient()) as target, attached(target.pid, "hist", "--format", "json", "tick n") as session:
        ask(target, "steady 300")
        target.stdin.close()
        answer = json.loads(finish(session)[0])
    assert (answer["count"], answer["observed"]) == (300, 1)


def test_another_sessions_hits_on_the_same_line_are_not_charged():
    with started(obedient()) as target, attached(target.pid, "hist", "--format", "json", "tick n") as session:
        lineprobe("hist", "tick n", "--", obedient(), "tick", 150000)
        ask(target, "tick 3")
        target.stdin.close()
        answer = json.loads(finish(session)[0])
    assert (answer["count"], answer["observed"]) == (3, 1)


def test_a_command_has_a_budget_only_if_asked():
    def answer(*flags):
        result = lineprobe("hist", "--format", "json", *flags, "tick n", "--", obedient(), "tick", 50000)
        return json.loads(result.stdout)
    whole, part = answer(), answer("--budget", "0.5%")
    assert (whole["count"], whole["observed"]) == (50000, 1)
    assert part["count"] < 50000 and part["observed"] < 1


@pytest.mark.parametrize("value", ["0", "-5", "101", "nan", "ten", "5x", ""])
def test_a_budget_is_a_percentage(value):
    assert "--budget takes" in lineprobe("hist", f"--budget={value}", "tick n", "--", obedient(), status=2).stderr


def test_ctrl_z_lifts_the_probes_before_it_stops_us():
    with started(obedient()) as target:
        ask(target, "tick 0")
        clean = code_of(target.pid)
        with attached(target.pid, "trace", "--format", "json", "tick n") as session:
            session.send_signal(signal.SIGTSTP)
            wait_until(lambda: ") T " in Path(f"/proc/{session.pid}/stat").read_text())
            assert code_of(target.pid) == clean
            session.send_signal(signal.SIGCONT)
            wait_until(lambda: code_of(target.pid) != clean)
            ask(target, "nap 200")
            ask(target, "old 2")
            target.stdin.close()
            assert [hit["fields"]["n"] for hit in json_lines(finish(session)[0])] == [0, 1]


@pytest.mark.parametrize("command", [["record", "-o", "-"], ["trace"]])
@pytest.mark.parametrize("ending", [["--for", "700ms"], []])
def test_the_probes_go_though_nobody_reads(command, ending):
    with flat_out() as target:
        clean = code_of(target.pid)
        with attached(target.pid, *command, "--budget", "off", *ending, "work i") as session:
            def is_blocked():
                places = Path(f"/proc/{session.pid}/task").glob("*/stack")
                with suppress(FileNotFoundError, ProcessLookupError):  # a thread has just ended
                    return any("pipe_write" in place.read_text() for place in places)
            wait_until(is_blocked)
            if not ending:
                assert code_of(target.pid) != clean
                session.terminate()
            wait_until(lambda: code_of(target.pid) == clean)
            assert session.poll() is None
