"""From a spec to its sites, on vmlinux."""
import bisect
import json
import re

from harness import LINEPROBE, json_lines, run
from timing import agree, print_row, timed

SPEC = "vfs_read:8 count file->f_flags"
FUNCTIONS = """vfs_read vfs_write vfs_open do_exit do_mmap tcp_sendmsg tcp_recvmsg udp_sendmsg ip_rcv schedule_timeout
    kernel_clone do_sys_openat2 filp_close handle_mm_fault submit_bio dput mntput wake_up_new_task do_nanosleep
    pipe_write""".split()


class Kernel:
    def __init__(self, vmlinux):
        self.vmlinux = vmlinux
        rows = [line.split() for line in run("nm", "-n", vmlinux).stdout.splitlines()]
        self.symbols = [(int(row[0], 16), row[2]) for row in rows if len(row) == 3 and row[1] in "tTW"]
        # perf calls a clone by the name of its function.
        self.starts = {name.split(".")[0]: address for address, name in self.symbols}
        self.starts.update((name, address) for address, name in self.symbols)
        sections = run("readelf", "-SW", vmlinux).stdout
        offset, size = re.search(r"\.debug_info +\w+ +\w+ +(\w+) +(\w+)", sections).groups()
        self.floor = ("one read of .debug_info", timed(
            "dd", f"if={vmlinux}", "of=/dev/null", "bs=128K", "iflag=skip_bytes,count_bytes", f"skip={int(offset, 16)}",
            f"count={int(size, 16)}"))

    def function_at(self, address):
        return self.symbols[bisect.bisect(self.symbols, (address, "~")) - 1][1]

    def both(self, *flags):
        return (timed(LINEPROBE, "probe", "-k", self.vmlinux, "--format", "json", *flags),
                timed("perf", "probe", "-k", self.vmlinux, "--max-probes", "4000", *flags))

    def our_sites(self, timing):
        return {int(site["address"], 16) for spec in json_lines(timing.output) for site in spec["sites"]}

    def perfs_sites(self, timing):
        places = re.findall(r"^p:\S+ (\S+)\+(\d+)", timing.output, re.M)
        return {self.starts[name] + int(offset) for name, offset in places}

    def same_functions(self, ours, perf):
        # The two pick different instructions for some lines: perf takes the lowest address of a line.
        agree("the probed functions", *({self.function_at(site) for site in sites}
                                        for sites in (self.our_sites(ours), self.perfs_sites(perf))))


def bench_one_line(inputs):
    kernel = inputs.kernel
    ours, perf = kernel.both("-D", SPEC)
    kernel.same_functions(ours, perf)
    agree("the fetches", *(re.findall(r"(?:count|f_flags)=([^: ]+)", timing.output)[:2] for timing in (ours, perf)))
    line = json.loads(ours.output)["sites"][0]["srcline"]
    gdb = timed("gdb", "-batch", "-nx", "-ex", f"info scope fs/{line}", kernel.vmlinux)
    agree("the variables", True, "Symbol count is" in gdb.output)
    print_row("probe -D, one line with variables", ours, {"perf": perf, "gdb": gdb}, 15, kernel.floor)

    ours, perf = kernel.both("-D", f"fs/{line} count")
    kernel.same_functions(ours, perf)
    print_row("probe -D, SRC:ALN", ours, {"perf": perf}, 10, kernel.floor)

    ours, perf = kernel.both("-V", SPEC.split()[0])
    agree("the parameters", *(set(re.findall(r"\b(?:buf|count|pos)\b", timing.output)) for timing in (ours, perf)))
    print_row("probe -V", ours, {"perf": perf}, 10, kernel.floor)


def bench_many_specs(inputs):
    ours, perf = inputs.kernel.both(*(word for function in FUNCTIONS for word in ("-D", f"{function} $params")))
    theirs = inputs.kernel.perfs_sites(perf)
    found = {inputs.kernel.function_at(site) for site in inputs.kernel.our_sites(ours)}
    agree("the probed functions", found & set(FUNCTIONS), set(map(inputs.kernel.function_at, theirs)) & set(FUNCTIONS))
    print_row(f"probe -D, {len(FUNCTIONS)} specs", ours, {"perf": perf}, 50, inputs.kernel.floor)


def bench_inlined(inputs):
    kernel = inputs.kernel
    ours, perf = kernel.both("-D", "kmalloc")
    our_sites, perfs_sites = kernel.our_sites(ours), kernel.perfs_sites(perf)
    # perf also lists the copies where the kernel allows no probe: those in init text and in notrace functions.
    refused = int(re.search(r"(\d+) of \d+ places are left out", ours.errors)[1])
    agree("the numbers of copies, to a tenth", round((len(our_sites) + refused) / len(perfs_sites), 1), 1)
    callers, perfs_callers = (set(map(kernel.function_at, sites)) for sites in (our_sites, perfs_sites))
    agree("the callers, to a tenth", round(len(callers & perfs_callers) / len(callers), 1), 1)
    work = f"probe -D kmalloc: {len(our_sites)} sites and {refused} refused; perf lists {len(perfs_sites)}"
    print_row(work, ours, {"perf": perf}, 5, kernel.floor)
