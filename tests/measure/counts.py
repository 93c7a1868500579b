#!/usr/bin/python3
"""Measures how often a line probe's hits equal gcov's count for the line.

gcov counts the lines of an instrumented build. callgrind counts each instruction of the build under test, and a
probe's hits are the sum of those counts over the sites that `probe -D` gives.
"""
import argparse
import collections
import functools
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness import BUILT, build, json_lines, lineprobe, run  # noqa: E402

GOALS = {"gcc -O0": 99.5, "gcc -O2": 96.5, "clang -O2": 86.0}
WORKLOADS = ["stb", "duktape"]
SOURCES = BUILT / "sources"
NOT_SIMPLE = re.compile(r"\b(if|else|for|while|do|switch|case|default)\b|[{}]|;.*;|^\s*\w+:")


def built(workload, compiler):
    """Duktape's #line directives name files that do not exist, so it is compiled from a copy without them."""
    SOURCES.mkdir(parents=True, exist_ok=True)
    (SOURCES / "duktape.c").write_text(re.sub(r"(?m)^#line .*", "", Path("/usr/share/duktape/duktape.c").read_text()))
    return build(f"{workload}_workload.c", f"{compiler} -gdwarf-4 -no-pie -w -I{SOURCES} -I/usr/share/duktape -lm")


@functools.cache
def source_lines(path):
    """A file's lines without comments."""
    text = Path(path).read_text(errors="replace")
    return re.sub(r"(?s)/\*.*?\*/|//[^\n]*", lambda comment: "\n" * comment[0].count("\n"), text).split("\n")


def is_simple(path, number):
    """Whether a line is one whole statement that is not a branch or a loop."""
    lines = source_lines(path)
    text = lines[number - 1].strip()
    before = next(line.strip() for line in reversed(lines[:number - 1]) if line.strip()[:1] not in ("", "#"))
    return (text.endswith(";") and not NOT_SIMPLE.search(text) and text.count("(") == text.count(")")
            and before.endswith((";", "{", "}", ")", ":", "else")))


def gcov_counts(workload):
    program = built(workload, "gcc -O0 --coverage")
    for old in program.parent.glob("*.gcda"):
        old.unlink()
    run(program)
    report = json.loads(run("gcov", "--json-format", "--stdout", *program.parent.glob("*.gcda")).stdout)
    counts = collections.Counter()
    for file in (file for file in report["files"] if re.search("stb|duktape", Path(file["file"]).name)):
        for line in file["lines"]:
            if line["count"] and is_simple(file["file"], line["line_number"]):
                counts[f"{Path(file['file']).name}:{line['line_number']}"] += line["count"]
    return counts


def instruction_counts(program):
    profile = program.parent / "callgrind.out"
    if not profile.exists():
        run("valgrind", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no", "--compress-pos=no",
            "--compress-strings=no", "--skip-plt=no", f"--callgrind-out-file={profile}", program, timeout=600)
    counts, is_own, is_call_cost = collections.Counter(), False, False
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            is_own = line == f"ob={program}"
        elif line.startswith("0x") and is_own and not is_call_cost:
            address, count = line.split()
            counts[int(address, 16)] += int(count)
        is_call_cost = line.startswith("calls=")
    return counts


def statement_lines(program):
    """The lines that have an is_stmt row, by binutils."""
    table = run("objdump", "--dwarf=decodedline", "--wide", program).stdout
    return {f"{Path(file).name}:{line}" for file, line in re.findall(r"(?m)^(\S+) +(\d+) +0x\w+ .*x$", table)}


def site_addresses(program, specs):
    arguments = [word for spec in specs for word in ("-D", spec)]
    result = lineprobe("probe", "-x", program, "--format", "json", *arguments, status=None, timeout=600)
    return {probe["spec"]: [int(site["address"], 16) for site in probe.get("sites", [])]
            for probe in json_lines(result.stdout)}


def measure(workload, compiler, expected, show_misses):
    program = built(workload, compiler)
    executed = instruction_counts(program)
    specs = sorted(expected.keys() & statement_lines(program))
    sites = site_addresses(program, specs)
    hits = {spec: sum(executed[address] for address in sites[spec]) for spec in specs}
    misses = [spec for spec in specs if hits[spec] != expected[spec]]
    for spec in misses if show_misses else []:
        print(f"  {spec}: {hits[spec]} hits, gcov {expected[spec]}, at", *(hex(address) for address in sites[spec]))
    exact = 100 * (1 - len(misses) / len(specs))
    print(f"{workload:8} {compiler:10} {exact:6.2f}% exact of {len(specs)} simple statement lines that ran"
          f" (goal {GOALS[compiler]}%)", flush=True)
    return exact >= GOALS[compiler]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--compiler", choices=GOALS, action="append")
    parser.add_argument("--misses", action="store_true", help="list the lines whose counts differ")
    options = parser.parse_args()
    results = []
    for workload in options.workload or WORKLOADS:
        expected = gcov_counts(workload)
        results += [measure(workload, compiler, expected, options.misses) for compiler in options.compiler or GOALS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
