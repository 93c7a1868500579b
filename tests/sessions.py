"""Sessions that run in the background, their targets, and what they might leave behind."""
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from harness import LINEPROBE, SLOWDOWN, build

TRACEFS = Path("/sys/kernel/tracing")


def obedient():
    return build("obedient.c", "gcc -O1 -pthread")


def counts(stderr):
    """The hits kept and lost that a summary gives."""
    kept, lost = re.search(r"(\d+) hits? kept, (\d+) lost", stderr).groups()
    return int(kept), int(lost)


def probes_of(pid):
    """The definitions in the group of the session with this process id."""
    return [line for line in (TRACEFS / "dynamic_events").read_text().splitlines() if f":lp{pid}_" in line]


def code_of(pid):
    """The code of a process's program as it is in memory, with any breakpoints."""
    program = str(Path(f"/proc/{pid}/exe").readlink())
    (line,) = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
               if " r-xp " in line and line.endswith(program)]
    start, end = (int(word, 16) for word in line.split()[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(start)
        return memory.read(end - start)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds * SLOWDOWN
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)


@contextmanager
def started(*argv, **options):
    """A process with pipes, which is killed at the end if it still runs."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([str(word) for word in argv], **{**pipes, "text": True, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, order):
    """Gives obedient.c an order, and returns its answer."""
    process.stdin.write(order + "\n")
    process.stdin.flush()
    return int(process.stdout.readline())


@contextmanager
def attached(pid, *argv):
    """lineprobe, once it says that it is tracing a running process."""
    with started(LINEPROBE, *argv, "-p", pid) as session:
        said = ""
        while "lineprobe: tracing" not in said:
            line = session.stderr.readline()
            assert line, said
            said += line
        session.said_first = said
        yield session


def finish(session, status=0):
    """Waits for a session to end, and returns what it printed and said."""
    output, said = session.communicate(timeout=60 * SLOWDOWN)
    assert session.returncode == status and "Sanitizer" not in said, said
    assert not probes_of(session.pid)
    return output, said
