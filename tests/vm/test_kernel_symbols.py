"""Kernel and module addresses under KASLR: with debug files, with plain modules, and with kallsyms alone."""
import collections
import functools
import json
import re

import pytest
from harness import LINEPROBE, build, json_lines
from perfdata import KERNEL, Branch, Capture

MODULE = "loop"
HIDING = {"debug files": "", "plain modules": "mount -t tmpfs none /usr/lib/debug",
          "kallsyms": "mount -t tmpfs none /usr/lib/debug; mount -t tmpfs none /lib/modules"}


def lineprobe_with(guest, files, arguments):
    return guest.run("unshare", "--mount", "sh", "-c", f"{HIDING[files]}\n{LINEPROBE} {arguments}").stdout


@functools.cache
def kernel_listing(guest):
    return guest.shell(f"modprobe {MODULE}; grep '^{MODULE} ' /proc/modules; uname -r\n"
                       f"grep -F -e ' _text' -e s_read -e '[{MODULE}]' /proc/kallsyms").stdout


def running_kernel(guest):
    """The addresses that the kernel itself lists, and a capture that has its maps."""
    module, release, *rows = (line.split() for line in kernel_listing(guest).splitlines())
    symbols = {row[2]: int(row[0], 16) for row in rows
               if row[1] in "tT" and re.fullmatch(r"_text|vfs_read|ksys_read" if len(row) == 3 else r"[a-z].*", row[2])
               and row[3:] in ([], [f"[{MODULE}]"])}
    capture = Capture(release=release[0])
    capture.event("cycles", callchain=True, branches=True)
    capture.kernel(symbols.pop("_text"), 64 << 20)
    capture.mmap(-1, f"[{MODULE}]", int(module[5], 16), int(module[1]), mode=KERNEL)
    return symbols, capture


@pytest.mark.parametrize("files", HIDING)
def test_every_function_of_a_module_is_where_kallsyms_says(guest, tmp_path, files):
    symbols, capture = running_kernel(guest)
    uses = collections.Counter(symbols.values())
    names = [name for name, address in symbols.items() if uses[address] == 1]
    for name in names:
        capture.sample(1, symbols[name] + 1, mode=KERNEL)
    capture.write(tmp_path / "capture")
    hits = json_lines(lineprobe_with(guest, files, f"script -i {tmp_path}/capture --no-inline --format json"))
    assert len(names) > 40 and [hit["sym"] for hit in hits] == names
    lines = {name: hit["srcline"] for name, hit in zip(names, hits)}
    if files == "debug files":
        assert lines["vfs_read"].startswith("read_write.c:") and lines["lo_ioctl"].startswith("loop.c:")
    else:
        assert lines == {name: f"{name}+1" for name in names}


def test_offsets_from_kallsyms_in_keys_callchains_and_branch_history(guest, tmp_path):
    at, capture = running_kernel(guest)
    capture.sample(1, at["lo_ioctl"] + 21, [at["vfs_read"] + 42, at["loop_configure"] + 63], mode=KERNEL,
                   branches=[Branch(at["ksys_read"] + 17, at["lo_ioctl"] + 9),
                             Branch(at["loop_configure"] + 33, at["ksys_read"] + 5)])
    path = capture.write(tmp_path / "capture")
    keys = json.loads(lineprobe_with(guest, "kallsyms", f"report -i {path} -s srcline --no-children --format json"))
    assert [row["keys"]["srcline"] for row in keys["events"][0]["rows"]] == ["lo_ioctl+21"]
    graph = lineprobe_with(guest, "kallsyms", f"report -i {path} -s sym -g address")
    assert "vfs_read+42" in graph and "loop_configure+63" in graph
    history = lineprobe_with(guest, "kallsyms", f"report -i {path} --branch-history")
    assert "ksys_read+17" in history and "loop_configure+33" in history


def test_annotate_reads_kcore(guest, tmp_path):
    at, capture = running_kernel(guest)
    for name in "ksys_read", "lo_ioctl":
        capture.sample(1, at[name], mode=KERNEL)
    path = capture.write(tmp_path / "capture")
    live, built = ({function["sym"]: function["instructions"] for function in
                    json.loads(lineprobe_with(guest, files, f"annotate -i {path} --asm --format json"))["functions"]}
                   for files in ("kallsyms", "debug files"))

    def jumps(instructions):
        return {(it["offset"], it["target"]) for it in instructions if re.match(r"(vfs|ksys)_read|lo_ioctl\+",
                                                                                it["target"] or "")}

    for name in "ksys_read", "lo_ioctl":
        assert (live[name][0]["address"], live[name][0]["samples"]) == (hex(at[name]), 1)
        assert len(jumps(live[name]) & jumps(built[name])) >= 0.8 * len(jumps(built[name])) > 0
    assert "vfs_read" in [target for _, target in jumps(live["ksys_read"])]


def test_a_kprobes_stack_goes_from_the_kernel_into_the_program(guest):
    hits = guest.trace("-g", "--kernel", "vfs_read count", command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234",
                                                                    "count=1"])
    (stack,) = [hit["stack"] for hit in hits if hit["fields"]["count"] == 1234]
    names = [frame["sym"] for frame in stack]
    assert names[:2] == ["vfs_read", "ksys_read"] and stack[1]["srcline"].startswith("read_write.c:")
    assert names.index("do_syscall_64") < names.index("read") < names.index("__libc_start_main")


def test_frame_pointer_chains_go_through_return_probes(guest):
    """Linux 6.1 leaves the trampoline's address in them, and never adds the caller of a frameless function."""
    program = build("stacks.c", "gcc -O2 -fno-omit-frame-pointer")
    hits = guest.trace("--call-graph=fp", "reached", "inner%return", "recurse%return",
                       command=[program, "recursion", 1], debug_files=False)
    stacks = [" ".join(frame["sym"] or "?" for frame in hit["stack"]).split(" main")[0] for hit in hits]
    assert stacks == ["reached folded inner outer recurse recurse", "inner outer recurse recurse", "recurse recurse",
                      "recurse"]
