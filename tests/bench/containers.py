"""What showing a container costs the target."""
import re
import statistics

from harness import LINEPROBE, build, script
from recording import costs
from timing import agree, verdict

CALLS, CALLS_UNDER_GDB = 2000, 50
GDB_PRINTING = """set print elements unlimited
break audit
commands
  silent
  print stock
  continue
end
run
"""


def bench_map(inputs):
    program = build("contents/stocktaking.cc", "g++ -O2")
    capture, commands = inputs.folder / "map", inputs.folder / "gdb"
    commands.write_text(GDB_PRINTING)
    (ours, gdbs), (_, by_gdb) = costs([
        (LINEPROBE, "record", "-o", capture, "audit stock", "--", program, CALLS),
        ("gdb", "-batch", "-nx", "-x", commands, "--args", program, CALLS_UNDER_GDB)], rounds=3)
    hits = script(capture)
    agree("the hits", len(hits), CALLS)
    agree("the entries", hits[-1]["fields"]["stock"],
          {key: int(value) for key, value in re.findall(r'\["(.*?)"\] = (\d+)', by_gdb.stdout)})
    ratio = statistics.median(gdbs) / statistics.median(ours)
    print(f"a hit that shows a std::map of 100 entries\n"
          f"  lineprobe {statistics.median(ours) / 1000:.0f} us, gdb {statistics.median(gdbs) / 1000:.0f} us: "
          f"{ratio:.0f}x as cheap, goal 10x: {verdict(ratio >= 10)}\n", flush=True)
