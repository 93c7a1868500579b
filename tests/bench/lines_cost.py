"""The time that probes on ordinary lines of optimised code add to the target."""
import contextlib
import json
import random
import re
import statistics

from harness import LINEPROBE, build, lineprobe, run
from recording import GROUP, PERF_RECORD, judge, ratio_of
from timing import verdict

SAMPLES, LINES, ROUNDS = 5, 30, 1
FILES = "stb_image.h", "stb_image_write.h"
FUNCTIONS = "stbi__parse_huffman_block", "stbi__jpeg_decode_block", "stbiw__jpg_processDU", "stbi_zlib_compress"
FEWEST_HITS, MOST_HITS = 200, 20_000  # so that no one line decides the result


def seconds(*command):
    """As the program measured them, so without the tracer's set-up."""
    return float(re.search(r"([\d.]+) seconds of work", run(*command).stderr)[1])


def counted(program, folder, *flags):
    lineprobe("lines", "--format", "json", "-o", folder / "counts", *flags, "--", program)
    return json.loads((folder / "counts").read_text())["lines"]


def perf_can_probe(program, line):
    return run("perf", "probe", "-x", program, "-D", line, status=None).returncode == 0


@contextlib.contextmanager
def perf_probes(program, points):
    try:
        run("perf", "probe", "-x", program, "--max-probes", 10_000,
            *(f"--add={GROUP}:point{number}={point}" for number, point in enumerate(points)))
        yield f"{GROUP}:*"
    finally:
        run("perf", "probe", "-q", "-d", f"{GROUP}:*", status=None)


def bench_random_lines(inputs):
    program = build("timed_stb.c", "gcc -O2 -lm")
    ours, theirs = inputs.folder / "ours", inputs.folder / "theirs"
    lines = [f"{row['file'].rsplit('/', 1)[-1]}:{row['line']}" for row in counted(program, inputs.folder, *FILES)
             if row["exact"] and FEWEST_HITS <= (row["count"] or 0) <= MOST_HITS]
    random.Random(1).shuffle(lines)
    usable = (line for line in lines if perf_can_probe(program, line))
    our_costs, perfs_costs = [], []
    for _ in range(SAMPLES):
        chosen = [next(usable) for _ in range(LINES)]
        with perf_probes(program, chosen) as events:
            rounds = [(seconds(program), seconds(LINEPROBE, "record", "-o", ours, *chosen, "--", program),
                       seconds(*PERF_RECORD, "-m", "4096", "-o", theirs, "-e", events, "--", program))
                      for _ in range(ROUNDS)]
        our_costs += [traced - plain for plain, traced, _ in rounds]
        perfs_costs += [traced - plain for plain, _, traced in rounds]
    ratio, low, high = ratio_of(perfs_costs, our_costs)
    print(f"time added by recording {LINES} random lines of stb at -O2\n"
          f"  lineprobe {statistics.median(our_costs):.3f} s, perf {statistics.median(perfs_costs):.3f} s: "
          f"{ratio:.2f}x as cheap ({low:.2f} to {high:.2f}), goal 2x: {judge(high < 2, low >= 2)}\n", flush=True)


def bench_whole_functions(inputs):
    """The peer counts each site that `probe -D` gives for the same lines, which is where a line's code starts."""
    program = build("timed_stb.c", "gcc -O2 -lm")
    for function in FUNCTIONS:
        rows = [row for row in counted(program, inputs.folder, function) if row["count"] is not None]
        specs = [word for row in rows for word in ("-D", f"{row['file']}:{row['line']}")]
        shown = lineprobe("probe", "-x", program, "--format", "json", *specs).stdout
        places = sorted({site["address"] for spec in shown.splitlines() for site in json.loads(spec)["sites"]})
        with perf_probes(program, places) as events:
            rounds = [(seconds(program), seconds(LINEPROBE, "lines", "-o", "/dev/null", function, "--", program),
                       seconds("perf", "stat", "-e", events, "--", program)) for _ in range(ROUNDS)]
        ratio = statistics.median((ours - plain) / (peers - plain) for plain, ours, peers in rounds)
        print(f"time added by counting the lines of {function}\n"
              f"  {ratio:.2f}x that of perf stat on the lines' first instructions, goal 0.5x: {verdict(ratio <= .5)}\n",
              flush=True)
