#!/usr/bin/python3
"""Compares the values that real probes and gdb show in optimised code with those that gdb shows without optimisation.

It takes a seeded sample of the lines that run, and the numbers in scope at their first hits. A value counts only if
two unoptimised builds that fill uninitialised variables differently agree on it. A line counts only if its probe is
hit as often as it runs, since hits are compared in their order: the others are a matter for counts.py. Needs root.
"""
import argparse
import collections
import hashlib
import json
import math
import os
import random
import sys
from pathlib import Path

from workloads import COMPILERS, GO_ENVIRONMENT, SOURCES, WORKLOADS, Workload
from target import debug, lineprobe, scratch, script
from harness import json_lines, run

HITS = 6
MOST_EXECUTIONS = 2000  # of a sampled line, which bounds the capture
MOST_WRONG = 0.01  # of the values shown, for C
LEAST_RIGHT = 0.95  # of gdb's

Number = int | float | str | None
Hits = dict[str, list[dict[str, Number]]]  # by line
Values = dict[tuple[str, int, str], Number]  # by line, hit and name
Verdicts = collections.Counter[str]


def gdb_hits(program: Path, lines: list[str]) -> Hits:
    """gdb is slow, so its answer for a program and its lines is kept."""
    helper = Path(__file__).with_name("gdb_values.py")
    digest = hashlib.sha256(program.read_bytes() + helper.read_bytes() + repr((lines, HITS)).encode()).hexdigest()
    output, job = SOURCES / f"values-{digest[:16]}.json", SOURCES / f"job-{digest[:16]}.json"
    if not output.exists():
        job.write_text(json.dumps({"lines": lines, "hits": HITS, "output": str(output)}))
        # A signal at a breakpoint, by which Go preempts, makes gdb stop there twice.
        debug(program, helper, {**os.environ, "VALUES_JOB": str(job), "GODEBUG": "asyncpreemptoff=1"})
    return json.loads(output.read_text())


def probe_hits(program: Path, lines: list[str]) -> Hits:
    listing = [word for line in lines for word in ("-D", line)]
    plans = lineprobe("probe", "-x", program, "--format", "json", *listing, status=None, timeout=600).stdout
    lines = [plan["spec"] for plan in json_lines(plans) if plan.get("sites")]
    hits: Hits = collections.defaultdict(list)
    with scratch() as folder:
        capture = Path(folder, "capture")
        specs = [f"line{i}={line} $vars" for i, line in enumerate(lines)]
        lineprobe("record", "-o", capture, "-x", program, *specs, "--", program, timeout=600)
        for hit in script(capture):
            hits[lines[int(hit["event"].removeprefix("line"))]].append(hit["fields"])
    return hits


def flattened(hits_by_line: Hits) -> Values:
    return {(line, number, name): value for line, hits in hits_by_line.items()
            for number, hit in enumerate(hits[:HITS]) for name, value in hit.items()}


def unoptimised(workload: Workload) -> list[Path]:
    """Go and Rust have no uninitialised variables to fill."""
    if workload.suffix == ".go":
        program = SOURCES / f"{Path(workload.source).stem}-plain"
        run("go", "build", "-gcflags=all=-N -l", "-o", program, workload.path(), env=GO_ENVIRONMENT)
        return [program]
    if workload.suffix == ".rs":
        return [workload.built("rustc -C overflow-checks=off")]
    compiler = "g++" if workload.suffix == ".cc" else "gcc"
    return [workload.built(f"{compiler} -O0 -ftrivial-auto-var-init={fill}")
            for fill in ("zero", "pattern -fstack-protector-all")]


def sample(workload: Workload, size: int) -> dict[str, int]:
    """Some lines, as specs, and how often each runs."""
    counts = {f"{'/'.join(Path(path).parts[-2:])}:{number}": count
              for (path, number), count in workload.true_counts().items() if 0 < count <= MOST_EXECUTIONS}
    return {line: counts[line] for line in sorted(random.Random(1).sample(sorted(counts), min(size, len(counts))))}


def true_values(workload: Workload, counts: dict[str, int]) -> Values:
    first, *others = (gdb_hits(program, list(counts)) for program in unoptimised(workload))
    values = flattened({line: hits for line, hits in first.items() if len(hits) == min(counts[line], HITS)})
    for other in map(flattened, others):
        values = {key: value for key, value in values.items() if other.get(key) == value}
    return {key: value for key, value in values.items() if value is not None}


def verdict(value: Number, truth: Number) -> str:
    if value is None:
        return "missing"
    if isinstance(truth, float) and isinstance(value, (int, float)):
        return "right" if math.isclose(value, truth, rel_tol=1e-6) else "wrong"
    return "right" if value == truth or {str(value), str(truth)} <= {"nan", "inf", "-inf"} else "wrong"


def judge(program: Path, counts: dict[str, int], truths: Values, listed: list[str]) -> dict[str, Verdicts]:
    hits = probe_hits(program, list(counts))
    values = {"gdb": flattened(gdb_hits(program, list(counts))), "lineprobe": flattened(hits)}
    verdicts: dict[str, Verdicts] = {tool: collections.Counter() for tool in values}
    for key, truth in truths.items():
        if len(hits.get(key[0], [])) != counts[key[0]]:
            continue
        for tool in values:
            verdicts[tool][verdict(values[tool].get(key), truth)] += 1
        if verdict(values["lineprobe"].get(key), truth) in listed:
            print(" ", *key, f"is {truth}:", *(f"{tool} {values[tool].get(key)}" for tool in values))
    return verdicts


def wrong_share(verdicts: Verdicts) -> float:
    return verdicts["wrong"] / max(1, verdicts["right"] + verdicts["wrong"])


def meets_goals(verdicts: dict[str, Verdicts], most_wrong: float) -> bool:
    ours = verdicts["lineprobe"]
    return wrong_share(ours) <= most_wrong and ours["right"] >= LEAST_RIGHT * verdicts["gdb"]["right"]


def show(title: str, verdicts: dict[str, Verdicts]) -> None:
    print(f"{title:26} of {verdicts['gdb'].total():5} values:",
          "; ".join(f"{tool} {each['right']:5} right, {each['wrong']:4} wrong ({wrong_share(each):5.1%})"
                    for tool, each in verdicts.items()), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--compiler", action="append", help='such as "clang -O2"')
    parser.add_argument("--lines", type=int, default=400, help="how many to sample in each workload")
    parser.add_argument("--most-wrong", type=float, default=MOST_WRONG, help="the share that passes")
    parser.add_argument("--list", choices=["wrong", "missing"], action="append", default=[], help="print those values")
    options = parser.parse_args()
    totals: dict[str, dict[str, Verdicts]] = collections.defaultdict(lambda: collections.defaultdict(Verdicts))
    for name in options.workload or WORKLOADS:
        workload = WORKLOADS[name]
        counts = sample(workload, options.lines)
        truths = true_values(workload, counts)
        for compiler in options.compiler or COMPILERS[workload.suffix]:
            verdicts = judge(workload.built(compiler), counts, truths, [] if workload.is_held_out else options.list)
            show(f"{name} {compiler}", verdicts)
            for tool in verdicts if workload.suffix == ".c" else []:
                totals[f"{'held out' if workload.is_held_out else 'tuned on'}, {compiler}"][tool] += verdicts[tool]
    for title, verdicts in totals.items():
        show(title, verdicts)
    return 0 if all(meets_goals(verdicts, options.most_wrong) for verdicts in totals.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
