"""Runs many sessions, some at once and some killed at random moments, and checks that nothing is left of them.

    python3 tests/soak.py SESSIONS [SEED]
"""
import ctypes
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import LINEPROBE, script
from sessions import ask, counts, obedient, probes_of, started, wait_until

AT_ONCE = 4
PR_SET_CHILD_SUBREAPER = 36
ARGUMENTS = [
    ["record", "-o", "capture", "tick n"],
    ["record", "-o", "capture", "-g", "-m", "8M", "tick n", "ticks%return"],
    ["record", "-o", "capture", "tick n if n * n >= n"],
    ["trace", "tick n label"],
    ["lines", "tick"],
    ["run", "../soak.probes"],
]


def bpf_objects(pid):
    """The programs and maps that a process holds, as ("prog", id) and ("map", id)."""
    found = set()
    try:
        for entry in Path(f"/proc/{pid}/fdinfo").iterdir():
            for words in map(str.split, entry.read_text().splitlines()):
                if words[0] in ("prog_id:", "map_id:"):
                    found.add((words[0].removesuffix("_id:"), int(words[1])))
    except OSError:
        pass
    return found


def bpf_object_exists(kind, number):
    descriptor = getattr(ctypes.CDLL("libbpf.so.1"), f"bpf_{kind}_get_fd_by_id")(number)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


def one_session(folder, program, shared_pid, chance):
    """Returns the session's process id and its BPF objects."""
    folder.mkdir()
    arguments, is_attached = chance.choice(ARGUMENTS), chance.random() < 0.4
    ending = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM, None])
    scope = ["-p", shared_pid, "--for", "200ms"] if is_attached else ["--", program, "steady", 100, "thread", 100]
    with started(LINEPROBE, *arguments, *scope, cwd=folder, env={**os.environ, "TMPDIR": str(folder)},
                 stdout=subprocess.DEVNULL) as session:
        time.sleep(chance.uniform(0, 0.4))
        objects = bpf_objects(session.pid)
        if ending:
            session.send_signal(ending)
        said = session.communicate(timeout=120)[1]
    assert "Sanitizer" not in said, said
    assert session.returncode in ((0, 4, -ending, 128 + ending) if ending else (0,)), (arguments, ending, said)
    if not ending and not is_attached and arguments[0] != "lines":
        assert sum(counts(said)) == 200 + ("ticks%return" in arguments), (arguments, said)
    if session.returncode >= 0 and "capture" in arguments:
        assert len(script(folder / "capture")) == counts(said)[0], (arguments, said)
    assert set(os.listdir(folder)) <= {"capture"}, os.listdir(folder)
    return session.pid, objects


def has_no_children():
    """As a subreaper, we inherit whatever a session leaves running."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def main(count, seed=1):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory() as scratch:
        program = shutil.copy(obedient(), scratch)
        Path(scratch, "soak.probes").write_text("probe tick n\nexpect tick.lost == 0\n")
        with started(program) as shared, ThreadPoolExecutor(AT_ONCE) as pool:
            ask(shared, "tick 0")
            jobs = [pool.submit(one_session, Path(scratch, str(i)), program, shared.pid, random.Random(f"{seed} {i}"))
                    for i in range(count)]
            while not all(job.done() for job in jobs):
                assert ask(shared, "steady 20") == 20
            sessions = [job.result() for job in jobs]
        wait_until(has_no_children)
    objects = set().union(*(held for _, held in sessions))
    assert not [line for pid, _ in sessions for line in probes_of(pid)]
    wait_until(lambda: not any(bpf_object_exists(*held) for held in objects))
    print(f"{count} sessions left no probe, process or file, and none of the {len(objects)} BPF objects seen")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
