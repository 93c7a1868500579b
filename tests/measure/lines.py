#!/usr/bin/python3
"""Measures the share of source lines with a statement that `probe -D` accepts, in python3.11d, libc and vmlinux.

The lines are a seeded sample of those that have an is_stmt row in live code, as llvm-dwarfdump reads the line tables.
In the kernel, a refusal counts too if it names a reason of the kernel's own.
"""
import argparse
import collections
import random
import re
import sys
from pathlib import Path

from target import ROOT, lineprobe
from harness import MACHINE, json_lines, run
from kernels import Kernel

GOAL = 99.0
UNITS = 150
KERNEL_REASON = re.compile("blacklist|notrace|init text|jump label|BUG")


def debug_file(path):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", path, status=None).stdout)[1]
    separate = Path(ROOT, "usr/lib/debug/.build-id", build_id[:2], f"{build_id[2:]}.debug")
    return separate if separate.exists() else path


def line_tables(path, chance):
    """The text of some of the binary's line tables: all of a vmlinux's would be gigabytes."""
    roots = run("llvm-dwarfdump", "--debug-info", "--recurse-depth=0", path, status=None).stdout
    offsets = sorted(set(re.findall(r"DW_AT_stmt_list\s+\((0x\w+)\)", roots)))
    return [run("llvm-dwarfdump", f"--debug-line={offset}", path, status=None).stdout
            for offset in chance.sample(offsets, min(UNITS, len(offsets)))]


def statement_lines(table):
    folders = dict(re.findall(r'include_directories\[ *(\d+)\] = "(.*)"', table))
    files = {number: Path(Path(folders.get(folder, "")).name if folder != "0" else "", name)
             for number, name, folder in re.findall(r'file_names\[ *(\d+)\]:\s+name: "(.*)"\s+dir_index: (\d+)', table)}
    rows = re.findall(r"(?m)^0x(\w+) +(\d+) +\d+ +(\d+) .*is_stmt(?!.*end_sequence)", table)
    return {f"{str(files[file]).removeprefix('../')}:{line}" for address, line, file in rows
            if int(address, 16) > 0x1000 and line != "0"}


def measure(name, flag, path, options):
    chance = random.Random(1)
    lines = sorted(set().union(*map(statement_lines, line_tables(debug_file(path), chance))))
    specs = chance.sample(lines, min(options.lines, len(lines)))
    arguments = [word for spec in specs for word in ("-D", spec)]
    probes = json_lines(lineprobe("probe", flag, path, "--format", "json", *arguments, status=None, timeout=900).stdout)
    assert len(probes) == len(specs)
    outcomes = collections.Counter()
    for probe in probes:
        is_explained = flag == "-k" and KERNEL_REASON.search(probe.get("error", ""))
        outcome = "accepted" if "sites" in probe else "explained" if is_explained else "missed"
        outcomes[outcome] += 1
        if outcome == "missed" and options.misses:
            print(f"  {probe['spec']}: {probe['error']}")
    share = 100 * (1 - outcomes["missed"] / len(specs))
    explained = f", {outcomes['explained']} of them refused for the kernel's reasons" if flag == "-k" else ""
    print(f"{name:12} {share:6.2f}% of {len(specs)} lines{explained} (goal {GOAL}%)", flush=True)
    return share >= GOAL


def main():
    targets = {
        "python3.11d": lambda: ("-x", ROOT / "usr/bin/python3.11d"),
        "libc": lambda: ("-x", ROOT / f"lib/{MACHINE}-linux-gnu/libc.so.6"),
        "vmlinux": lambda: ("-k", Kernel("6.1").vmlinux),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=targets, action="append")
    parser.add_argument("--lines", type=int, default=2000, help="the size of each sample")
    parser.add_argument("--misses", action="store_true", help="list the lines that were refused")
    options = parser.parse_args()
    results = [measure(name, *targets[name](), options) for name in options.target or targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
