"""What `steps` costs the target."""
import statistics

from harness import LINEPROBE, build, json_lines
from recording import costs, judge, ratio_of
from timing import agree, verdict

CALLS, STEPPED_CALLS = 3000, 100
GDB_STEPPING = """break price
run
while $_isvoid($_exitcode)
  while $_caller_is("price", 0)
    info locals
    next
  end
  continue
end
"""


def bench_rejected_calls(inputs):
    for compiler in "gcc -O0", "gcc -O2":
        program = build("refusing.c", compiler)
        (stepping, counting), (stepped, _) = costs([
            (LINEPROBE, "steps", "--format", "json", "price if amount == 7", "--", program, CALLS),
            (LINEPROBE, "lines", "price", "--", program, CALLS)], rounds=7)
        agree("the calls", [call["fields"]["amount"] for call in json_lines(stepped.stdout)], [7])
        ratio, low, high = ratio_of(stepping, counting)
        print(f"a call that steps rejects at its entry, {compiler}\n"
              f"  steps {statistics.median(stepping):.0f} ns, lines {statistics.median(counting):.0f} ns: "
              f"{ratio:.2f}x that ({low:.2f} to {high:.2f}), goal 1.5x: {judge(low > 1.5, high <= 1.5)}\n", flush=True)


def bench_stepping(inputs):
    program, script = build("refusing.c", "gcc -O0"), inputs.folder / "stepping.gdb"
    script.write_text(GDB_STEPPING)
    (ours, gdbs), (stepped, by_gdb) = costs([
        (LINEPROBE, "steps", "--format", "json", "price", "--", program, STEPPED_CALLS),
        ("gdb", "-batch", "-nx", "-x", script, "--args", program, STEPPED_CALLS)], rounds=3)
    agree("the steps", sum(len(call["steps"]) for call in json_lines(stepped.stdout)),
          by_gdb.stdout.count("\ngross = "))
    ratio = statistics.median(gdbs) / statistics.median(ours)
    print(f"stepping through a call and showing its locals\n"
          f"  lineprobe {statistics.median(ours) / 1000:.0f} us, gdb {statistics.median(gdbs) / 1000:.0f} us: "
          f"{ratio:.0f}x as fast, goal 30x: {verdict(ratio >= 30)}\n", flush=True)
