"""From a capture to a report."""
import json
import random
import re

from harness import LINEPROBE, build, lineprobe, private_copy, record, run
from perfdata import KERNEL, Capture
from timing import agree, in_turns, print_row, show, timed, verdict

HITS = 1_000_000
STRINGS, MOST_MEGABYTES = 2_000_000, 350
PYTHON_JOB = """
import json, re, time
while time.process_time() < 2.05:
    json.loads(json.dumps([{"n": n, "words": re.split(" +", "a b  c " * 9)} for n in range(300)]))
"""


def record_hits(capture, count):
    program = build("busy.c", "gcc -O2 -fno-omit-frame-pointer")
    # An address, not a line: where lines share one, perf cannot name the line that was probed.
    record(capture, "--call-graph", "fp", "-m", "16384", "leaf+0 value", command=[program, count])
    return capture


def reading(capture):
    return "one read of the file", timed("dd", f"if={capture}", "of=/dev/null", "bs=128K")


def self_counts(text):
    """Samples by symbol, from the rows of a report with -n."""
    rows = re.findall(r"^ +(?:[\d.]+% +)+(\d+) +(?:\[[.k]\] )?(\S+)", text, re.M)
    return {name: int(count) for count, name in rows if int(count)}


def both_reports(capture, *flags, perf_flags=()):
    flags = ("report", "-i", capture, "--stdio", "-n", *flags)
    return timed(LINEPROBE, *flags), timed("perf", *flags, *perf_flags)


def bench_report(inputs):
    capture = record_hits(inputs.folder / "hits", HITS)
    floor = reading(capture)
    for flags, goal in ((("-s", "sym", "--children"), 10), (("-s", "srcline", "--no-children"), 50)):
        ours, perf = both_reports(capture, *flags)
        agree("the rows", self_counts(ours.output), self_counts(perf.output))
        print_row(f"report {' '.join(flags)}, {HITS:,} hits with stacks", ours, {"perf": perf}, goal, floor)

    ours, perf = (timed(tool, "script", "-i", capture, keep_output=False) for tool in (LINEPROBE, "perf"))
    values = '"$0" script -i "$1" | grep -m 1000 -o "value=[0-9]*"'
    agree("the first values", *(run("sh", "-c", values, tool, capture).stdout for tool in (LINEPROBE, "perf")))
    print_row("script, on the same capture", ours, {"perf": perf}, 8, floor)


def bench_dwarf_stacks(inputs):
    python, capture = private_copy("python3.11d", inputs.folder), inputs.folder / "dwarf"
    run("perf", "record", "-N", "-o", capture, "-e", "cpu-clock:u", "-F", "10000", "-m", "16384",
        "--call-graph", "dwarf", "--", "env", "PYTHONHOME=/usr", python, "-c", PYTHON_JOB)
    ours, perf = both_reports(capture, "-s", "dso", "--no-children", "-g", "none", perf_flags=["--no-inline"])
    agree("the samples per library", self_counts(ours.output), self_counts(perf.output))
    samples = json.loads(lineprobe("report", "-i", capture, "--stats", "--format", "json").stdout)["samples"]
    ours, perf = both_reports(capture, perf_flags=["--no-inline"])
    print_row(f"report with inline frames, {samples:,} DWARF stacks of python3.11d", ours,
              {"perf --no-inline": perf}, 5, reading(capture))

    ours, perf = (timed(tool, "script", "-i", capture) for tool in (LINEPROBE, "perf"))
    agree("the samples", *(timing.output.count("cpu-clock:u:") for timing in (ours, perf)))
    agree("that frames are inlined", True, "(inlined)" in ours.output and "(inlined)" in perf.output)
    print_row("script with inline frames, on the same capture", ours, {"perf": perf}, 15, reading(capture))


def bench_distinct_strings(inputs):
    program, capture = build("chatty.c", "gcc -O2"), inputs.folder / "strings"
    record(capture, "-m", "16384", "say word", command=[program, STRINGS, "/items/"])
    print(f"report -s FIELD, {STRINGS:,} distinct strings")
    for name, row in ("text", '  "/items/'), ("json", '{"word":"/items/'):
        timing = timed(LINEPROBE, "report", "-i", capture, "-s", "word", "--format", name)
        agree("the rows", timing.output.count(row), STRINGS)
        print(f"  {name:24}{show(timing)}   goal {MOST_MEGABYTES} MB: "
              f"{verdict(timing.peak_megabytes <= MOST_MEGABYTES)}")
    capture.unlink()
    print(flush=True)


def bench_inline_stacks(inputs):
    kernel, generator = inputs.kernel, random.Random(1)
    start, end = kernel.starts["_text"], kernel.starts["_etext"]
    addresses = [generator.randrange(start, end) for _ in range(100_000)]
    listed, capture = inputs.folder / "addresses", Capture()
    listed.write_text("".join(f"{address:#x}\n" for address in addresses))
    capture.event(callchain=True)
    capture.kernel(start, end - start)
    for address in addresses:
        capture.sample(1, address, mode=KERNEL)
    flags = ("-i", capture.write(inputs.folder / "kernel"), "--vmlinux", kernel.vmlinux)
    ours, llvm = in_turns([(LINEPROBE, "script", *flags, "-F", "ip,sym,srcline"),
                           ("llvm-symbolizer", f"--obj={kernel.vmlinux}")], stdin=listed)
    place = re.compile(r"([^/\s:]+:[1-9]\d*)(?::\d+| \(inlined\))?$", re.M)
    our_lines, llvms_lines = (list(map(place.findall, timing.output.split("\n\n"))) for timing in (ours, llvm))
    same = sum(mine == theirs for mine, theirs in zip(our_lines, llvms_lines)) / len(llvms_lines)
    agree("the shares of equal stacks", round(same, 3), 1)
    share = ours.peak_megabytes / llvm.peak_megabytes
    memory = f"in {share:.2f} of the memory (goal 0.5: {verdict(share <= 0.5)})"
    print_row(f"script, 100,000 vmlinux addresses to inline stacks, {memory}", ours, {"llvm-symbolizer": llvm}, 3,
              kernel.floor)
