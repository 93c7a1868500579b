"""Timing one command, and printing a row of the comparison."""
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ENOUGH_SECONDS = 1.5


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str = ""
    errors: str = ""


def run_once(argv, stdin, keep_output):
    # GNU time is a small parent: a child of Python would start with Python's own peak memory.
    with tempfile.NamedTemporaryFile("r") as memory, tempfile.TemporaryFile("w+", errors="replace") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as errors, open(stdin) as source:
        start = time.perf_counter()
        child = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", memory.name, *map(str, argv)], stdin=source,
                                 stdout=output if keep_output else subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise RuntimeError(f"{argv}: status {child.returncode}\n{errors.read()}")
        return Timing(seconds, usage.ru_utime + usage.ru_stime, int(memory.read()) / 1024, output.read(), errors.read())


def in_turns(commands, stdin=os.devnull, keep_output=True, most_runs=9):
    """Each command's median of as many runs as fit in a few seconds. Taking turns, they share the machine's moods."""
    rounds, enough = [], ENOUGH_SECONDS * len(commands)
    while len(rounds) < most_runs and sum(run.seconds for runs in rounds for run in runs) < enough:
        rounds.append([run_once(argv, stdin, keep_output) for argv in commands])
    return [sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2] for runs in zip(*rounds)]


def timed(*argv, **options):
    return in_turns([argv], **options)[0]


def warm(path):
    with Path(path).open("rb") as file:
        while file.read(1 << 24):
            pass
    return path


def agree(what, ours, theirs):
    if not ours or ours != theirs:
        raise RuntimeError(f"{what} differ: lineprobe has {str(ours)[:500]}, its peer has {str(theirs)[:500]}")


def show(timing):
    return f"{timing.seconds:7.3f} s, {timing.cpu_seconds:7.3f} s CPU, {timing.peak_megabytes:6.0f} MB"


def verdict(is_met):
    return "met" if is_met else "MISSED"


def print_row(work, ours, peers, goal, floor=None):
    """peers maps names to timings, and the goal is a speed-up over the first of them. floor is (name, timing)."""
    print(f"{work}\n  {'lineprobe':24}{show(ours)}")
    for index, (name, peer) in enumerate(peers.items()):
        ratio = peer.seconds / ours.seconds
        against = f", goal {goal}x: {verdict(ratio >= goal)}" if index == 0 else ""
        print(f"  {name:24}{show(peer)}   lineprobe is {ratio:.1f}x as fast{against}")
    if floor:
        name, timing = floor
        print(f"  {'floor':24}{show(timing)}   lineprobe takes {ours.seconds / timing.seconds:.1f}x this ({name})")
    print(flush=True)
