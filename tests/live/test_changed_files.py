"""A probed file that is overwritten or replaced during a session."""
import os
import shutil

import pytest

from harness import build, lineprobe, private_copy
from sessions import ask, attached, counts, finish, obedient, probes_of, started


def rebuilt():
    return build("obedient.c", "gcc -O0 -pthread")


@pytest.mark.parametrize("change, said", [("cp {} {}", "opened for writing"), ("install {} {}", "was replaced")])
def test_the_new_program_runs_unharmed_and_the_summary_says_where_the_count_ends(tmp_path, change, said):
    program = private_copy(obedient(), tmp_path)
    result = lineprobe("trace", "-o", "/dev/null", "-x", program, "tick n", "--", "sh", "-ec",
                       f"{program} tick 3; {change.format(rebuilt(), program)}; {program} tick 100")
    assert result.stdout.split() == ["3", "100"] and counts(result.stderr) == (3, 0)
    assert said in result.stderr.split("the count ends where")[1]


def test_a_capture_says_so_too(tmp_path):
    program, capture = private_copy(obedient(), tmp_path), tmp_path / "capture"
    lineprobe("record", "-o", capture, "-x", program, "tick", "--", "install", rebuilt(), program)
    assert f"the count ends where {program} was replaced" in lineprobe("report", "-i", capture).stderr


def test_a_writer_waits_until_the_probes_are_gone(tmp_path):
    program = private_copy(obedient(), tmp_path)
    with started(obedient()) as target:
        with attached(target.pid, "trace", "-x", program, "nap", "-x", obedient(), "tick n") as session:
            with open(program, "r+b"):
                left = probes_of(session.pid)
            assert left and [line for line in left if str(program) in line] == []
            ask(target, "tick 2")
            target.stdin.close()
            assert counts(finish(session)[1]) == (2, 0)


def test_a_process_keeps_its_probes_when_its_file_is_replaced(tmp_path):
    program = private_copy(obedient(), tmp_path)
    with started(program) as target, attached(target.pid, "trace", "tick n") as session:
        os.rename(shutil.copy(rebuilt(), tmp_path / "new"), program)
        assert "was replaced" in session.stderr.readline()
        ask(target, "tick 4")
        target.stdin.close()
        assert counts(finish(session)[1]) == (4, 0)


def test_lines_and_expectations_do_not_take_the_count_for_whole(tmp_path):
    program = private_copy(obedient(), tmp_path)
    job = f"{program} tick 3; install {rebuilt()} {program}; {program} nap 1"
    listing = lineprobe("lines", "-x", program, "nap", "--", "sh", "-c", job).stdout
    assert "was replaced" in listing and "never" not in listing
    (tmp_path / "a.probes").write_text(f"target {program}\nprobe tick\nexpect tick.count == 3\n")
    assert "was replaced" in lineprobe("run", "a.probes", "--", "sh", "-c", job, cwd=tmp_path, status=3).stdout
