#!/usr/bin/python3
"""Measures how many counts of `lineprobe lines` are shown as exact, and how many of those are wrong.

Every line of a workload gets real probes. It is scored if it is one simple statement or one `if`, has a count, and
either ran or was said to. workloads.py has the true counts.
"""
import argparse
import collections
import json
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from target import lineprobe, scratch
from workloads import COMPILERS, WORKLOADS, Line, Workload

MOST_WRONG = 0.01
LEAST_EXACT = {"gcc -O0": 0.99, "gcc -O2": 0.80, "clang -O2": 0.65}


@dataclass
class Score:
    lines: int = 0
    differing: int = 0  # whether marked or not
    exact: int = 0
    wrong: list[str] = field(default_factory=list)  # of the exact ones
    false_nevers: int = 0

    def add(self, other: "Score") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def __str__(self) -> str:
        return (f"{self.lines:6} lines {self.differing / self.lines:6.1%} differ {self.exact / self.lines:7.1%} exact "
                f"{len(self.wrong) / self.exact:7.2%} of those wrong, {self.false_nevers} as never")


def measure(workload: Workload, compiler: str, truth: dict[Line, int], has_source: bool = True) -> Score:
    files = sorted({path for (path, _), count in truth.items() if count})
    with scratch() as folder:
        output, program = Path(folder, "lines.json"), shutil.copy(workload.built(compiler), folder)
        if not has_source:  # one that is newer than the program is not used
            os.utime(program, (0, 0))
        lineprobe("lines", "--format", "json", "-o", output, *files, "--", program, timeout=3600)
        answer = json.loads(output.read_text())
    assert answer["lost"] == 0 and answer["observed"] == 1
    score = Score()
    for row in answer["lines"]:
        true_count = truth.get((row["file"], row["line"]))
        if true_count is None or not true_count + row["count"]:
            continue
        score.lines += 1
        score.differing += row["count"] != true_count
        score.exact += row["exact"]
        if row["exact"] and row["count"] != true_count:
            score.wrong.append(f"{row['file']}:{row['line']}: {row['count']} for {true_count}")
            score.false_nevers += not row["count"]
    return score


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--compiler", action="append", help='such as "gcc -O2 -flto"')
    parser.add_argument("--misses", action="store_true", help="list the wrong counts, but for the held-out programs")
    parser.add_argument("--without-source", action="store_true", help="judge by the code alone; this has no goals")
    options = parser.parse_args()
    status = 0
    held_out: dict[str, Score] = collections.defaultdict(Score)
    for name in options.workload or WORKLOADS:
        workload = WORKLOADS[name]
        usual = COMPILERS[workload.suffix]
        compilers = [it for it in options.compiler or usual if it.split()[0] in {each.split()[0] for each in usual}]
        truth = workload.true_counts() if compilers else {}
        for compiler in compilers:
            score = measure(workload, compiler, truth, not options.without_source)
            status |= score.false_nevers > 0
            print(f"{name:12} {compiler:11}", score, flush=True)
            if workload.is_held_out:
                held_out[compiler].add(score)
            elif options.misses:
                print(*(f"  {miss}\n" for miss in score.wrong), sep="", end="")
    for compiler, score in held_out.items():
        least_exact = LEAST_EXACT.get(compiler, 0)
        print(f"{'held out':12} {compiler:11}", score, f"(goals {least_exact:.0%}, {MOST_WRONG:.0%})")
        status |= score.exact < least_exact * score.lines or len(score.wrong) > MOST_WRONG * score.exact
    return 0 if options.without_source else status


if __name__ == "__main__":
    sys.exit(main())
