#!/usr/bin/python3
"""Compares the values that real probes and gdb show in optimised code with those that gdb shows without optimisation.

It takes a seeded sample of the lines that run, and the numbers in scope at their first hits. A value counts only if
two unoptimised builds that fill uninitialised variables differently agree on it. Hits are compared in their order, so a
line counts only if its probe, and gdb's breakpoint without optimisation, are hit as often as it runs: the others are a
matter for counts.py. Needs root.
"""
import argparse
import collections
import hashlib
import json
import math
import os
import random
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from workloads import COMPILERS, GO_ENVIRONMENT, SOURCES, WORKLOADS, Workload
from target import debug, lineprobe, scratch, script
from harness import json_lines, run

HITS = 6
MOST_EXECUTIONS = 2000  # of a sampled line, which bounds the capture
MOST_WRONG = 0.01  # of the values shown
# Of gdb's. In Go it shows many that are right only for the paths that the first hits happen to take.
LEAST_RIGHT = {".c": 0.95, ".cc": 0.95, ".rs": 0.95, ".go": 0.9}
WITH_STRUCTS = ["stb", "fonts", "tools", "worlds"]
PROGRAMS = {
    **WORKLOADS,
    "coders": Workload("workloads/coders.go", "compress/flate|compress/lzw|encoding/ascii85|encoding/base32|"
                       "encoding/csv|go/scanner|math/big|net/url", is_held_out=True),
    "fresh-go": Workload("branchy-101-60.go", "branchy", is_held_out=True),
    "fresh-rust": Workload("branchy-102-60.rs", "branchy", is_held_out=True),
}

Number = int | float | str | None
Hits = dict[str, list[dict[str, Number]]]  # by line
Values = dict[tuple[str, int, str], Number]  # by line, hit and name
Verdicts = collections.Counter[str]


def remembered(inputs: list[bytes | Path], work: Callable[[], Any]) -> Any:
    """gdb and instrumented builds are slow, so their answers are kept."""
    digest = hashlib.sha256(b"".join(each.read_bytes() if isinstance(each, Path) else each for each in inputs))
    path = SOURCES / f"values-{digest.hexdigest()[:16]}.json"
    if not path.exists():
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def breakpoints(program: Path, lines: list[str], members: bool = False) -> dict[str, dict[str, Any]]:
    """For each line, the addresses at which gdb stops, and its first hits."""
    def ask() -> Any:
        with scratch() as folder:
            job, output = Path(folder, "job"), Path(folder, "output")
            job.write_text(json.dumps({"lines": lines, "hits": HITS, "members": members, "output": str(output)}))
            # A signal at a breakpoint, by which Go preempts, makes gdb stop there twice.
            # Like the stack, what malloc() gives out is filled differently in each build.
            debug(program, helper, {**os.environ, "VALUES_JOB": str(job), "GODEBUG": "asyncpreemptoff=1",
                                    "MALLOC_PERTURB_": str(1 + zlib.crc32(program.read_bytes()) % 255)})
            return json.loads(output.read_text())

    helper = Path(__file__).with_name("gdb_values.py")
    return remembered([program, helper, repr((lines, HITS, members)).encode()], ask)


def gdb_hits(program: Path, lines: list[str], members: bool) -> Hits:
    return {line: each["hits"] for line, each in breakpoints(program, lines, members).items()}


def resolvable(program: Path, specs: Iterable[str]) -> list[str]:
    listing = [word for spec in specs for word in ("-D", spec)]
    plans = lineprobe("probe", "-x", program, "--format", "json", *listing, status=None, timeout=600).stdout
    return [plan["spec"] for plan in json_lines(plans) if plan.get("sites")]


def arguments_for_members(program: Path, truths: Values) -> dict[str, str]:
    """For each line, the structs behind those of its pointers that can be had."""
    arguments: dict[str, str] = collections.defaultdict(str)
    for spec in resolvable(program, sorted({f"{line} *{name.split('->')[0]}" for line, _, name in truths})):
        line, pointer = spec.split(" *")
        arguments[line] += f" {pointer}=*{pointer}"
    return arguments


def with_members(fields: dict[str, Any]) -> dict[str, Number]:
    return fields | {f"{name}->{member}": value for name, struct in fields.items() if isinstance(struct, dict)
                     for member, value in struct.items()}


def probe_hits(program: Path, points: list[str], arguments: dict[str, str], hidden: Iterable[str] = ()) -> Hits:
    """An empty file stands in for each of the hidden sources."""
    points = resolvable(program, points)
    hits: Hits = collections.defaultdict(list)
    with scratch() as folder:
        capture = Path(folder, "capture")
        specs = [f"point{i}={point} {arguments.get(point, '')}" for i, point in enumerate(points)]
        for name in hidden:
            Path(folder, name).touch()
        lineprobe("record", "-o", capture, "--source", folder, "-x", program, *specs, "--", program, timeout=600)
        for hit in script(capture):
            hits[points[int(hit["event"].removeprefix("point"))]].append(with_members(hit.get("fields", {})))
    return hits


def lines_stopped_at_once(program: Path, counts: dict[str, int], members: bool) -> list[str]:
    """Even without optimisation, gdb may stop in just one half of a line, or also in a closure on it."""
    def count() -> list[str]:
        hits = probe_hits(program, sorted({point for points in places.values() for point in points}), {})
        return [line for line, points in places.items() if sum(len(hits[point]) for point in points) == counts[line]]

    places = {line: list(map(hex, each["addresses"]))
              for line, each in breakpoints(program, list(counts), members).items()}
    return remembered([program, repr((places, counts)).encode()], count)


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
        return [workload.built("rustc -C overflow-checks=off -C relocation-model=static")]  # for gdb's addresses
    compiler = "g++" if workload.suffix == ".cc" else "gcc"
    return [workload.built(f"{compiler} -O0 -ftrivial-auto-var-init={fill}")
            for fill in ("zero", "pattern -fstack-protector-all")]


def sample(workload: Workload, size: int) -> dict[str, int]:
    """Some lines, as specs, and how often each runs."""
    def count() -> dict[str, int]:
        return {f"{'/'.join(Path(path).parts[-2:])}:{number}": count
                for (path, number), count in workload.true_counts().items() if 0 < count <= MOST_EXECUTIONS}

    rules = Path(__file__).with_name("workloads.py")
    counts = remembered([unoptimised(workload)[0], rules, repr((workload, MOST_EXECUTIONS)).encode()], count)
    return {line: counts[line] for line in sorted(random.Random(1).sample(sorted(counts), min(size, len(counts))))}


def true_values(workload: Workload, counts: dict[str, int], members: bool) -> Values:
    programs = unoptimised(workload)
    first, *others = (gdb_hits(program, list(counts), members) for program in programs)
    values = flattened({line: first[line] for line in lines_stopped_at_once(programs[0], counts, members)})
    for other in map(flattened, others):
        values = {key: value for key, value in values.items() if other.get(key) == value}
    return {key: value for key, value in values.items() if value is not None}


def verdict(value: Number, truth: Number) -> str:
    if value is None:
        return "missing"
    if isinstance(truth, float) and isinstance(value, (int, float)):
        return "right" if math.isclose(value, truth, rel_tol=1e-6) else "wrong"
    return "right" if value == truth or {str(value), str(truth)} <= {"nan", "inf", "-inf"} else "wrong"


def judge(program: Path, counts: dict[str, int], truths: Values, listed: list[str],
          hides_source: bool, members: bool) -> dict[str, Verdicts]:
    hidden = {Path(line.split(":")[0]).name for line in counts if hides_source}
    arguments = arguments_for_members(program, truths) if members else dict.fromkeys(counts, "$vars")
    hits = probe_hits(program, list(counts), arguments, hidden)
    values = {"gdb": flattened(gdb_hits(program, list(counts), members)), "lineprobe": flattened(hits)}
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


def meets_goals(verdicts: dict[str, Verdicts], most_wrong: float, least_right: float) -> bool:
    ours = verdicts["lineprobe"]
    return wrong_share(ours) <= most_wrong and ours["right"] >= max(1, least_right * verdicts["gdb"]["right"])


def show(title: str, verdicts: dict[str, Verdicts]) -> None:
    print(f"{title:26} of {verdicts['gdb'].total():5} values:",
          "; ".join(f"{tool} {each['right']:5} right, {each['wrong']:4} wrong ({wrong_share(each):5.1%})"
                    for tool, each in verdicts.items()), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=PROGRAMS, action="append")
    parser.add_argument("--compiler", action="append", help='such as "clang -O2"')
    parser.add_argument("--lines", type=int, default=400, help="how many to sample in each workload")
    parser.add_argument("--most-wrong", type=float, default=MOST_WRONG, help="the share that passes")
    parser.add_argument("--list", choices=["wrong", "missing"], action="append", default=[], help="print those values")
    parser.add_argument("--without-source", action="store_true", help="hide the source from lineprobe")
    parser.add_argument("--members", action="store_true", help="judge the numbers in structs behind pointers instead")
    options = parser.parse_args()
    totals: dict[tuple[str, str], dict[str, Verdicts]] = collections.defaultdict(
        lambda: collections.defaultdict(Verdicts))
    for name in options.workload or (WITH_STRUCTS if options.members else PROGRAMS):
        workload = PROGRAMS[name]
        counts = sample(workload, options.lines)
        truths = true_values(workload, counts, options.members)
        for compiler in options.compiler or COMPILERS[workload.suffix]:
            listed = [] if workload.is_held_out else options.list
            verdicts = judge(workload.built(compiler), counts, truths, listed, options.without_source, options.members)
            show(f"{name} {compiler}", verdicts)
            title = f"{'held out' if workload.is_held_out else 'tuned on'}, {compiler}"
            for tool in verdicts:
                totals[workload.suffix, title][tool] += verdicts[tool]
    for (_, title), verdicts in totals.items():
        show(title, verdicts)
    # Of a large struct, lineprobe fetches only the start.
    return not all(meets_goals(each, options.most_wrong, 0 if options.members else LEAST_RIGHT[language])
                   for (language, _), each in totals.items())


if __name__ == "__main__":
    sys.exit(main())
