"""What probing costs the target, and how long a session takes to start and end."""
import contextlib
import json
import math
import os
import re
import shutil
import signal
import statistics
import time

from dap import editor
from harness import LINEPROBE, PROGRAMS, build, json_lines, line_of, lineprobe, private_copy, run
from sessions import attached, finish, started
from timing import agree, in_turns, print_row, show, timed, verdict

CALLS = 200_000
SHORT_RUN, ROUNDS = 30_000, 15
EQUAL_WITHIN = 0.03  # two tools that make the kernel do the same can only be shown to be this close
GROUP = f"bench_{os.getpid()}"
PERF_RECORD = ("perf", "record", "-B", "-N", "--no-bpf-event")


@contextlib.contextmanager
def perf_probe(program, spec):
    run("perf", "probe", "-x", program, f"{GROUP}:peer={spec}")
    try:
        yield f"{GROUP}:peer"
    finally:
        run("perf", "probe", "-d", f"{GROUP}:*")


def costs(commands, rounds):
    """For each command, the nanoseconds a call that the program measured in each round; and its last result."""
    results = [{} for _ in range(rounds)]
    for number, done in enumerate(results):
        # They take turns, and each round starts with another.
        for index in range(number, number + len(commands)):
            done[index % len(commands)] = run(*commands[index % len(commands)])
    return ([[float(re.search(r"([\d.]+) ns a call", done[index].stderr)[1]) for done in results]
             for index in range(len(commands))], [results[-1][index] for index in range(len(commands))])


def ratio_of(costs, others):
    """The median of the rounds' ratios, and the range in which it lies with 95% confidence (a sign test)."""
    ratios = sorted(cost / other for cost, other in zip(costs, others))
    outliers = max(0, math.floor((len(ratios) - 1.96 * math.sqrt(len(ratios)) - 1) / 2))
    return statistics.median(ratios), ratios[outliers], ratios[-1 - outliers]


def judge(surely_missed, surely_met):
    return verdict(surely_met) if surely_met or surely_missed else "too close to tell"


def stats(capture):
    return json.loads(lineprobe("report", "-i", capture, "--stats", "--format", "json").stdout)


def perf_samples(capture):
    return int(re.search(r"SAMPLE events: +(\d+)", run("perf", "report", "-i", capture, "--stats").stdout)[1])


def bench_hit_cost(inputs):
    ours, theirs = inputs.folder / "ours", inputs.folder / "theirs"
    stepped = SHORT_RUN // 5  # where perf's hits take a single step
    for protection, function, calls, goal in (("full", "leaf", stepped, 1.5), ("none", "leaf", SHORT_RUN, 1.5),
                                              ("full", "frameless", stepped, 1)):
        program = build("busy.c", f"gcc -O2 -fcf-protection={protection}")
        with perf_probe(program, f"{function} value") as event:
            (our_costs, perfs_costs), _ = costs([
                (LINEPROBE, "record", "-o", ours, f"{function} value", "--", program, calls),
                (*PERF_RECORD, "-m", "4096", "-o", theirs, "-e", event, "--", program, calls)], ROUNDS)
        agree("the hits", stats(ours)["samples"], perf_samples(theirs))
        ratio, low, high = ratio_of(perfs_costs, our_costs)
        print(f"a hit on {function}(), -fcf-protection={protection}\n"
              f"  lineprobe {statistics.median(our_costs):.0f} ns, perf {statistics.median(perfs_costs):.0f} ns: "
              f"{ratio:.2f}x as cheap ({low:.2f} to {high:.2f}), goal {goal}x: "
              f"{judge(high < goal, high >= goal and low >= goal - EQUAL_WITHIN)}\n", flush=True)
    gdb = ("gdb", "-batch", "-nx", "-ex", 'dprintf leaf,"%ld\\n",value', "-ex", "run", "--args", program, CALLS // 50)
    ((cost,),), _ = costs([gdb], rounds=1)
    print(f"a hit of gdb's dprintf\n  {cost:.0f} ns\n", flush=True)


def bench_printing(inputs):
    program = build("chatty.c", "gcc -O2 -fcf-protection=none")
    ours, theirs = inputs.folder / "printed", inputs.folder / "theirs"
    printing = f'uprobe:{program}:say /pid == cpid/ {{ printf("%ld %ld %s\\n", arg0, arg1, str(arg2)); }}'
    (our_costs, peers_costs), _ = costs([
        (LINEPROBE, "trace", "-o", ours, "say number limit word", "--", program, SHORT_RUN),
        ("env", "BPFTRACE_PERF_RB_PAGES=2048", "bpftrace", "-o", theirs, "-e", printing,
         "-c", f"{program} {SHORT_RUN}")], rounds=7)
    agree("the hits", ours.read_text().count("/index.html"), theirs.read_text().count("/index.html"))
    ratio, low, high = ratio_of(peers_costs, our_costs)
    print("a printed hit with two numbers and a string, on an emulated instruction\n"
          f"  lineprobe {statistics.median(our_costs):.0f} ns, bpftrace {statistics.median(peers_costs):.0f} ns: "
          f"{ratio:.2f}x as cheap ({low:.2f} to {high:.2f}), goal cheaper: {judge(high <= 1, low > 1)}\n", flush=True)


def bench_many_probes(inputs):
    """Each function runs once, so that every site is shown to have been in place."""
    source, program, capture = inputs.folder / "many.c", inputs.folder / "many", inputs.folder / "ours"
    names = [f"f{number}" for number in range(10_000)]
    source.write_text("".join(f"int {name}(int n) {{ return n; }}\n" for name in names)
                      + f"int main(void) {{ {''.join(f'{name}(0);' for name in names)} }}\n")
    run("gcc", "-g", source, "-o", program)
    record = (LINEPROBE, "record", "-o", capture)
    for work, argv, sites, goal in (
            ("a session of 20 specs", [*record, *(f"{name} n" for name in names[:20])], 20, 2.5),
            ("10,000 sites, counted", [LINEPROBE, "lines", "many.c:1-10000"], 10_000, 10),
            ("10,000 sites, counted with --no-inherit", [LINEPROBE, "lines", "--no-inherit", "many.c:1-10000"],
             10_000, 10),
            ("10,000 sites, recorded with --no-inherit", [*record, "--no-inherit", "--max-probes", 10_000, "f[0-9]*"],
             10_000, 10)):
        one, many = in_turns([[*record, "f0 n", "--", program], [*argv, "--", program]])
        hit = len(re.findall(r"^ +1 ", many.output, re.M)) if "lines" in argv else stats(capture)["samples"]
        agree("the hits", hit, sites)
        ratio = many.seconds / one.seconds
        print(f"{work}, start to exit\n  {'lineprobe':24}{show(many)}\n  {'a session of one':24}{show(one)}   "
              f"it takes {ratio:.1f}x this, goal {goal}x: {verdict(ratio <= goal)}\n", flush=True)


def bench_interpreter(inputs):
    python, counts = private_copy("python3.11d", inputs.folder), inputs.folder / "counts"
    flags = ("env", "PYTHONHOME=/usr", LINEPROBE, "lines", "--format", "json", "-o", counts, "_PyEval_EvalFrameDefault")
    idle, busy = (timed(*flags, "--", python, *arguments) for arguments in (["-V"], ["-S", "-c", "pass"]))
    lines = json.loads(counts.read_text())["lines"]
    agree("that lines ran", any(line["count"] for line in lines), True)
    print(f"lines on CPython's interpreter loop, {len(lines):,} lines, start to exit\n"
          f"  {'set-up and tear-down':24}{show(idle)}\n  {'with Python starting':24}{show(busy)}\n", flush=True)


def bench_counting(inputs):
    program = build("busy.c", "gcc -O2")
    line = f"busy.c:{line_of('busy.c', 'the counted line')}"
    (site,) = json_lines(lineprobe("probe", "-x", program, "-D", line, "--format", "json").stdout)[0]["sites"]
    (lines, condition, peer), (counted, _, traced) = costs([
        (LINEPROBE, "lines", "--format", "json", f"{line}+1", "--", program, CALLS),
        (LINEPROBE, "record", "-o", inputs.folder / "ours", f"{line} if value < limit", "--", program, CALLS),
        ("bpftrace", "--unsafe", "-e", f"uprobe:{program}:{site['address']} /pid == cpid/ {{ @ = count(); }}",
         "-c", f"{program} {CALLS}")], rounds=7)
    agree("the counts", json.loads(counted.stdout)["lines"][0]["count"], int(re.search(r"@: (\d+)", traced.stdout)[1]))
    print(f"counting a line\n  bpftrace's count() {statistics.median(peer):.0f} ns")
    for name, ours in (("lines", lines), ("a false condition", condition)):
        ratio, low, high = ratio_of(ours, peer)
        print(f"  {name} {statistics.median(ours):.0f} ns: {ratio:.2f}x that ({low:.2f} to {high:.2f}), "
              f"goal 1.2x: {judge(low > 1.2, high <= 1.2)}")
    print(flush=True)


def bench_budget(inputs):
    def speed(target):
        """Calls a second, over some turns of the budget."""
        marks = []
        for pause in (3, 0):
            target.send_signal(signal.SIGUSR1)
            marks.append((int(target.stdout.readline().split()[0]), time.monotonic()))
            time.sleep(pause)
        return (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])

    print("the speed that a process keeps under hist -p, calling one small function flat out")
    with started(build("flat_out.c")) as target:
        target.stdout.readline()
        for flags, goal in (([], 0.75), (["--budget", "off"], None)):
            alone = speed(target)
            with attached(target.pid, "hist", "--format", "json", *flags, "work i") as session:
                kept = speed(target) / alone
                session.send_signal(signal.SIGINT)
                observed = json.loads(finish(session)[0])["observed"]
            print(f"  {' '.join(flags) or 'by default':14}{kept:6.1%}, observed {observed:.0%}"
                  + (f", goal {goal:.0%}: {verdict(kept >= goal)}" if goal else ""))
    print(flush=True)


def bench_logpoint(inputs):
    program, line = build("busy.c", "gcc -O2"), line_of("busy.c", "the counted line")

    def logpoint(**more):
        with editor() as it:
            it.ask("launch", program=str(program), args=[str(SHORT_RUN)], **more)
            it.set(PROGRAMS / "busy.c", {"line": line, "logMessage": "{value}"})
            it.ask("configurationDone")
            it.event("terminated")
            said = "".join(body["output"] for body in it.outputs())
            shown = sum("line" in body for body in it.outputs())
        left_out, lost = (sum(map(int, re.findall(rf"(\d+) hits? {fate}", said))) for fate in ("left out", "were lost"))
        agree("the hits", shown + left_out + lost, SHORT_RUN)
        if lost:
            print(f"  (one run lost {lost} hits, which cost less)")
        return float(re.search(r"([\d.]+) ns a call", said)[1])
    gdb = ("gdb", "-batch", "-nx", "-ex", f'dprintf busy.c:{line},"%ld\\n",value', "-ex", "run",
           "--args", program, 2000)
    peer = statistics.median(costs([gdb], rounds=3)[0][0])
    print(f"an editor's logpoint, time added to the target\n  gdb's dprintf {peer:.0f} ns")
    for name, more in ("with its stack", {}), ('with "stack": false', {"stack": False}):
        ours = statistics.median(logpoint(**more) for _ in range(5))
        print(f"  lineprobe dap {name} {ours:.0f} ns: {peer / ours:.0f}x as cheap, "
              f"goal 30x: {verdict(peer / ours >= 30)}")
    print(flush=True)


def bench_stacks(inputs):
    program, ours, theirs = build("busy.c", "gcc -O2"), inputs.folder / "ours", inputs.folder / "theirs"
    lineprobe("record", "-g", "-o", ours, "leaf value", "--", program, CALLS)
    with perf_probe(program, "leaf value") as event:
        run(*PERF_RECORD, "--call-graph", "dwarf", "-o", theirs, "-e", event, "--", program, CALLS)
    counts, kept_by_perf = stats(ours), perf_samples(theirs)
    agree("the hits", counts["samples"] + counts["lost"], CALLS)
    our_size, perfs_size = ours.stat().st_size / counts["samples"], theirs.stat().st_size / kept_by_perf
    theirs.unlink()
    print(f"record -g without frame pointers, {CALLS:,} hits flat out\n"
          f"  lost: lineprobe {counts['lost']}, perf {CALLS - kept_by_perf}; goal none: {verdict(not counts['lost'])}\n"
          f"  bytes a hit: lineprobe {our_size:.0f}, perf {perfs_size:.0f}: {perfs_size / our_size:.0f}x fewer, "
          f"goal 30x: {verdict(perfs_size / our_size >= 30)}\n", flush=True)


def bench_set_up(inputs):
    program, ours, theirs = build("busy.c", "gcc -O2"), inputs.folder / "ours", inputs.folder / "theirs"
    floor = ("the program alone", timed(program))
    # perf takes no group for a glob, so it gets a copy whose name makes one.
    copy = shutil.copy(program, inputs.folder / GROUP)
    session = (f'perf probe -x "$0" "$1" && {" ".join(PERF_RECORD)} -o "$2" -e "probe_{GROUP}:*" -- "$0"; '
               f'status=$?; perf probe -d "probe_{GROUP}:*"; exit $status')
    for work, spec, goal in (("100 functions by glob", "idle_*", 10), ("one probe", "idle_42_a", 2)):
        our_time = timed(LINEPROBE, "record", "-o", ours, spec, "--", copy)
        peers = {"perf probe, record, -d": timed("sh", "-c", session, copy, spec, theirs)}
        if "*" not in spec:
            with perf_probe(copy, spec) as event:
                peers = {"perf record alone": timed(*PERF_RECORD, "-o", theirs, "-e", event, "--", copy), **peers}
        agree("the hits", stats(ours)["samples"], perf_samples(theirs))
        print_row(f"set-up and tear-down, {work}", our_time, peers, goal, floor)
