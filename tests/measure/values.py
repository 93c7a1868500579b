#!/usr/bin/python3
"""Compares the values that lineprobe and gdb show in -O2 code with those that gdb shows in the -O0 build.

It takes a seeded sample of the simple statement lines that run, and the numbers in scope at their first hits. A value
counts only if two -O0 builds that fill uninitialised variables differently agree on it. Needs root.
"""
import argparse
import collections
import json
import math
import os
import random
import sys
import tempfile
from pathlib import Path

from counts import WORKLOADS, built, gcov_counts, site_addresses, statement_lines
from harness import record, run, script

COMPILERS = ["gcc", "clang"]
HITS = 4
MOST_EXECUTIONS = 2000  # of a sampled line, which bounds the capture


def gdb_values(program, lines, folder):
    job = {"lines": lines, "hits": HITS, "output": str(folder / "values.json")}
    (folder / "job.json").write_text(json.dumps(job))
    run("gdb", "-nx", "-batch", "-x", Path(__file__).with_name("gdb_values.py"), program, timeout=900,
        env={**os.environ, "VALUES_JOB": str(folder / "job.json")})
    return flattened(json.loads((folder / "values.json").read_text()))


def lineprobe_values(program, lines, folder):
    lines = [line for line, sites in site_addresses(program, lines).items() if sites]
    record(folder / "capture", "-x", program, *(f"line{i}={line} $vars" for i, line in enumerate(lines)),
           command=[program])
    hits = collections.defaultdict(list)
    for hit in script(folder / "capture"):
        hits[lines[int(hit["event"].removeprefix("line"))]].append(hit["fields"])
    return flattened(hits)


def flattened(hits_by_line):
    return {(line, number, name): value for line, hits in hits_by_line.items()
            for number, hit in enumerate(hits[:HITS]) for name, value in hit.items()}


def true_values(workload, lines, folder):
    first, second = (gdb_values(built(workload, f"gcc -O0 -ftrivial-auto-var-init={fill} {stack}"), lines, folder)
                     for fill, stack in (("zero", ""), ("pattern", "-fstack-protector-all")))
    return {key: value for key, value in first.items() if value is not None and second.get(key) == value}


def is_right(value, truth):
    return math.isclose(value, truth, rel_tol=1e-6) if isinstance(truth, float) else value == truth


def verdicts(values, truths):
    return {key: "missing" if values.get(key) is None else "right" if is_right(values[key], truth) else "wrong"
            for key, truth in truths.items()}


def measure(workload, compiler, lines, truths, folder, show_losses):
    program = built(workload, f"{compiler} -O2")
    lines = sorted(set(lines) & statement_lines(program))
    values = {"gdb": gdb_values(program, lines, folder), "lineprobe": lineprobe_values(program, lines, folder)}
    judged = {tool: verdicts(values[tool], truths) for tool in values}
    counts = {tool: collections.Counter(judged[tool].values()) for tool in values}
    for key in truths if show_losses else []:
        if judged["lineprobe"][key] not in ("right", judged["gdb"][key]):
            print(" ", *key, f"is {truths[key]}:", *(f"{tool} {values[tool].get(key)}" for tool in values))
    print(f"{workload:8} {compiler + ' -O2':10} of {len(truths)} values:",
          "; ".join(f"{tool} {count['right']} right, {count['wrong']} wrong" for tool, count in counts.items()),
          flush=True)
    ours, theirs = counts["lineprobe"], counts["gdb"]
    return ours["right"] >= theirs["right"] and ours["wrong"] <= theirs["wrong"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--compiler", choices=COMPILERS, action="append")
    parser.add_argument("--lines", type=int, default=200, help="how many to sample in each workload")
    parser.add_argument("--losses", action="store_true", help="list the values where gdb does better")
    options = parser.parse_args()
    results = []
    for workload in options.workload or WORKLOADS:
        lines = sorted(line for line, count in gcov_counts(workload).items() if count <= MOST_EXECUTIONS)
        lines = random.Random(1).sample(lines, min(options.lines, len(lines)))
        with tempfile.TemporaryDirectory() as folder:
            truths = true_values(workload, lines, Path(folder))
            results += [measure(workload, compiler, lines, truths, Path(folder), options.losses)
                        for compiler in options.compiler or COMPILERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
