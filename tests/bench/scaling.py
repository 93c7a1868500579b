"""Ten times the input may take twelve times as long, and more hits no more memory."""
import functools
import json
import os
import random

from harness import LINEPROBE, build, record
from perfdata import Binary, Capture
from reporting import record_hits
from timing import agree, in_turns, run_once, show, verdict

BASE, PAGE = 0x7f0000000000, 4096


def flush(path):
    """Else the kernel writes the capture out while it is being timed."""
    with path.open() as file:
        os.fsync(file.fileno())


def compare(work, sizes, make_capture, folder):
    """make_capture(path, size) writes a capture with as many samples as its size."""
    paths = [folder / str(size) for size in sizes]
    for path, size in zip(paths, sizes):
        make_capture(path, size)
        flush(path)
    timings = in_turns([(LINEPROBE, "report", "-i", path, "-s", "sym", "--children", "--format", "json")
                        for path in paths])
    print(f"report, by number of {work}")
    for path, size, timing in zip(paths, sizes, timings):
        report = json.loads(timing.output)
        agree("the samples", report["samples"] + report["lost"], size)
        agree("the samples that are in leaf()", sum(row["samples"] for row in report["events"][0]["rows"]
                                                    if row["keys"]["sym"] == "leaf"), report["samples"])
        path.unlink()
        print(f"  {size:<24,}{show(timing)}")
    growth = timings[1].seconds / timings[0].seconds
    print(f"  time grows {growth:.1f}x, goal 12x at most: {verdict(growth <= 12)}\n", flush=True)


def start_capture():
    capture = Capture()
    capture.event()
    return capture, Binary(build("busy.c"))


def many_processes(path, count):
    capture, binary = start_capture()
    for pid in range(2, count + 2):
        capture.fork(1, pid)
        capture.sample(pid, capture.process(pid, binary).at("leaf"))
        capture.exit(pid)
    capture.write(path)


def many_forks(path, count):
    """The parent has a map for each child. Both go on to map more, and each child runs in what it inherited."""
    capture, binary = start_capture()
    generator = random.Random(1)
    inherited = [capture.load(1, binary, BASE + 16 * index * PAGE) for index in range(count)]
    for pid in range(2, count + 2):
        capture.fork(1, pid)
        for mapper in (1, pid):
            capture.load(mapper, binary, BASE + (16 * generator.randrange(count) + 8) * PAGE)
        capture.sample(pid, generator.choice(inherited).at("leaf"))
        capture.exit(pid)
    capture.write(path)


# The first page and the number of pages of each of `count` maps.
LAYOUTS = {
    "ascending": lambda index, count, generator: (16 * index, 8),
    "descending": lambda index, count, generator: (16 * (count - index), 8),
    "at one address": lambda index, count, generator: (0, 8),
    "replacing whole ones": lambda index, count, generator: (16 * (index * 7919 % (count // 2)), 8),
    "overlapping at random": lambda index, count, generator: (generator.randrange(4 * count), generator.randint(2, 64)),
}


def many_maps(layout, path, count):
    capture, binary = start_capture()
    generator = random.Random(1)
    for index in range(count):
        page, pages = layout(index, count, generator)
        capture.mmap(1, binary.path, BASE + page * PAGE, pages * PAGE, build_id=binary.build_id)
        capture.sample(1, BASE + page * PAGE + binary.symbols["leaf"][0])
    capture.write(path)


def bench_hits(inputs):
    compare("hits", (1_000_000, 10_000_000), record_hits, inputs.folder)


def bench_processes(inputs):
    compare("processes", (1_000, 10_000), many_processes, inputs.folder)
    compare("forks of a parent with as many maps", (1_000, 10_000), many_forks, inputs.folder)


def bench_maps(inputs):
    for name, layout in LAYOUTS.items():
        compare(f"mmaps in one process, {name}", (10_000, 100_000), functools.partial(many_maps, layout), inputs.folder)


def bench_memory(inputs):
    """On 64 threads, 4,096 stacks and two events, with a struct in registers, a string and a value from the entry."""
    program, sizes = build("crowd.c", "gcc -O2 -fno-omit-frame-pointer -pthread"), (128_000, 640_000)
    paths = [inputs.folder / str(size) for size in sizes]
    for path, size in zip(paths, sizes):
        record(path, "--call-graph", "fp", "-m", "16384", "in=serve request side",
               "out=serve%return $retval request.size", command=[program, size])
    print(f"peak memory, for {sizes[0]:,} and {sizes[1]:,} calls")
    for command in ("report", "report -s sym,side", "script", "script --format json", "hist retval --by caller",
                    "latency in out --slowest 10"):
        few, many = (run_once((LINEPROBE, *command.split(), "-i", path), os.devnull, False).peak_megabytes
                     for path in paths)
        print(f"  {command:30}{few:4.0f} MB,{many:4.0f} MB; goal no growth, within 25%: {verdict(many <= 1.25 * few)}")
    print(flush=True)
