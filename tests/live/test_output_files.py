"""When a session's output takes the place of the old file."""
import os
import shutil
import signal

import pytest
from harness import lineprobe, script
from sessions import ask, attached, finish, obedient, started


@pytest.mark.parametrize("command", ["trace", "record", "lines", "hist", "latency"])
def test_the_program_is_not_replaced(tmp_path, command):
    program = shutil.copy(obedient(), tmp_path)
    spec = "tick" if command == "lines" else "tick n"
    result = lineprobe(command, "-o", program, spec, "--", program, "tick", 1, status=2)
    assert "is a program" in result.stderr and result.stdout == ""
    assert (tmp_path / "obedient").read_bytes() == obedient().read_bytes()


def test_an_argument_of_the_command_is_not_replaced(tmp_path):
    (tmp_path / "job").write_text("true\n")
    said = lineprobe("trace", "-o", "job", "-x", obedient(), "tick", "--", "sh", "job", cwd=tmp_path, status=2).stderr
    assert "job is named as an input" in said and (tmp_path / "job").read_text() == "true\n"


@pytest.mark.parametrize("command", ["trace", "record"])
def test_a_command_that_cannot_be_executed_costs_no_file(tmp_path, command):
    files = {"out": "newer", "out.old": "older", "broken": "#!/absent\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "broken").chmod(0o755)
    said = lineprobe(command, "-o", "out", "-x", obedient(), "tick", "--", "./broken", cwd=tmp_path, status=1).stderr
    assert "cannot run" in said and {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_capture_that_is_being_recorded_stays_in_place(tmp_path):
    capture = tmp_path / "capture"
    with started(obedient()) as target:
        ask(target, "tick 0")
        with attached(target.pid, "record", "-o", capture, "tick") as session:
            said = lineprobe("record", "-o", capture, "tick", "--", obedient(), "tick", 1, status=1).stderr
            ask(target, "tick 3")
            session.send_signal(signal.SIGINT)
            finish(session)
    assert "another process is writing it" in said
    assert os.listdir(tmp_path) == ["capture"] and len(script(capture)) == 3
