"""Ten times the input may take twelve times as long."""
import json

from harness import LINEPROBE, build
from perfdata import Binary, Capture
from reporting import record_hits
from timing import agree, show, timed, verdict


def compare(work, sizes, make_capture, path):
    """make_capture(path, size) writes a capture with as many samples as its size."""
    timings = []
    for size in sizes:
        make_capture(path, size)
        timings.append(timed(LINEPROBE, "report", "-i", path, "-s", "sym", "--children", "--format", "json"))
        report = json.loads(timings[-1].output)
        agree("the samples", report["samples"] + report["lost"], size)
        agree("the samples that are in leaf()", sum(row["samples"] for row in report["events"][0]["rows"]
                                                    if row["keys"]["sym"] == "leaf"), report["samples"])
        path.unlink()
    growth = timings[1].seconds / timings[0].seconds
    print(f"report, by number of {work}")
    for size, timing in zip(sizes, timings):
        print(f"  {size:<24,}{show(timing)}")
    print(f"  time grows {growth:.1f}x, goal 12x at most: {verdict(growth <= 12)}\n", flush=True)


def many_processes(path, count):
    capture, binary = Capture(), Binary(build("busy.c"))
    capture.event()
    for pid in range(2, count + 2):
        capture.fork(1, pid)
        capture.sample(pid, capture.process(pid, binary).at("leaf"))
        capture.exit(pid)
    capture.write(path)


def many_maps(path, count):
    capture, binary = Capture(), Binary(build("busy.c"))
    capture.event()
    for index in range(count):
        # Half as many places as maps, so that old maps are replaced too.
        capture.sample(1, capture.load(1, binary, 0x7f0000000000 + index * 7919 % (count // 2) * 0x10000).at("leaf"))
    capture.write(path)


def bench_scale(inputs):
    path = inputs.folder / "large"
    compare("hits", (1_000_000, 10_000_000), record_hits, path)
    compare("processes", (1_000, 10_000), many_processes, path)
    compare("mmaps in one process", (10_000, 100_000), many_maps, path)
