"""Kernel and module addresses under KASLR: with debug files, with plain modules, and with kallsyms alone.

Emulation is slow, so the guest runs only what needs its kernel. What comes from files is read on the host.
"""
import collections
import functools
import gzip
import json
import lzma
import re
import shlex

import pytest
from harness import ANCHOR, ARCH, ARGS, MACHINE, build, json_lines, lineprobe, script
from perfdata import KERNEL, Branch, Capture

pytestmark = pytest.mark.usually_on("6.1")
MODULE = "loop"


def without_files(guest, *argv):
    """The output of lineprobe in a guest that has neither vmlinux nor the modules' files."""
    return guest.shell(f"mount -t tmpfs none /lib/modules; $LINEPROBE {shlex.join(map(str, argv))}",
                       debug_files=False).stdout


def debug_files(guest):
    return "--symfs", guest.kernel.folder / "debug"


@functools.cache
def kernel_listing(guest):
    """The module's line of /proc/modules, and a copy of /proc/kallsyms."""
    copy = guest.shared / f"kallsyms-{guest.kernel.release}"
    loaded = guest.shell(f"modprobe {MODULE}; grep '^{MODULE} ' /proc/modules\n"
                         f"dd if=/proc/kallsyms of={copy} obs=1M").stdout
    return loaded.split(), copy


def running_kernel(guest):
    """The addresses that the kernel itself lists, and a capture that has its maps."""
    module, kallsyms = kernel_listing(guest)
    listed = rf"^(\w+) [tT] (?:({ANCHOR}|vfs_read|ksys_read)|([a-z]\S*)\t\[{MODULE}\])$"
    symbols = {own or of_module: int(address, 16)
               for address, own, of_module in re.findall(listed, kallsyms.read_text(), re.M)}
    capture = Capture(release=guest.kernel.release, arch=MACHINE)
    capture.event("cycles", callchain=True, branches=True)
    capture.kernel(symbols.pop(ANCHOR), 64 << 20, anchor=ANCHOR)
    capture.mmap(-1, f"[{MODULE}]", int(module[5], 16), int(module[1]), mode=KERNEL)
    return symbols, capture


def with_gzipped_module(guest, folder):
    (module,) = (guest.kernel.folder / "image/usr/lib/modules").rglob(f"{MODULE}.ko*")
    copy = folder / "lib/modules" / guest.kernel.release / f"{MODULE}.ko.gz"
    copy.parent.mkdir(parents=True)
    copy.write_bytes(gzip.compress((lzma.decompress if module.suffix == ".xz" else bytes)(module.read_bytes())))
    return folder


def test_every_function_of_a_module_is_where_kallsyms_says(guest, tmp_path):
    symbols, capture = running_kernel(guest)
    uses = collections.Counter(symbols.values())
    names = [name for name, address in symbols.items() if uses[address] == 1]
    for name in names:
        capture.sample(1, symbols[name] + 1, mode=KERNEL)
    path = capture.write(tmp_path / "capture")
    offsets = [f"{name}+1" for name in names]

    hits = json_lines(without_files(guest, "script", "-i", path, "--no-inline", "--format", "json"))
    assert len(names) > 40 and [(hit["sym"], hit["srcline"]) for hit in hits] == list(zip(names, offsets))

    hits = script(path, "--no-inline", *debug_files(guest))
    lines = {hit["sym"]: hit["srcline"] for hit in hits}
    assert [hit["sym"] for hit in hits] == names
    assert lines["vfs_read"].startswith("read_write.c:") and lines["lo_ioctl"].startswith("loop.c:")

    for root in guest.kernel.folder / "image/usr", with_gzipped_module(guest, tmp_path):
        hits = script(path, "--no-inline", "--symfs", root, "--vmlinux", guest.kernel.vmlinux)
        assert [hit["sym"] for hit in hits] == names
        of_module = [(hit["srcline"], offset) for hit, offset in zip(hits, offsets) if MODULE in hit["dso"]]
        assert of_module and all(srcline == offset for srcline, offset in of_module)


def test_offsets_from_kallsyms_in_keys_callchains_and_branch_history(guest, tmp_path):
    at, capture = running_kernel(guest)
    stack = [at["vfs_read"] + 42, at["loop_configure"] + 63]
    capture.sample(1, at["lo_ioctl"] + 21, stack, mode=KERNEL, branches=[
        Branch(at["ksys_read"] + 17, at["lo_ioctl"] + 9), Branch(at["loop_configure"] + 33, at["ksys_read"] + 5)])
    capture.sample(1, at["ksys_read"] + 11, stack, mode=KERNEL)
    flags = "report", "-i", capture.write(tmp_path / "capture"), "-s", "srcline", "--no-children"
    rows = dict(re.findall(r"50.00%  (\S+)\n((?:.+\n)+)", without_files(guest, *flags, "--branch-history")))
    chains = {key: re.findall(r"\w+\+\d+", graph) for key, graph in rows.items()}
    assert chains["ksys_read+11"] == ["ksys_read+11", "vfs_read+42", "loop_configure+63"]
    assert {"lo_ioctl+9", "ksys_read+17", "ksys_read+5", "loop_configure+33"} <= set(chains["lo_ioctl+21"])

    graph = lineprobe(*flags, "-g", "folded,address", "--kallsyms", kernel_listing(guest)[1]).stdout
    assert "lo_ioctl+21;vfs_read+42;loop_configure+63" in graph


def test_annotate_reads_kcore(guest, tmp_path):
    at, capture = running_kernel(guest)
    for name in "ksys_read", "lo_ioctl":
        capture.sample(1, at[name], mode=KERNEL)
    flags = "annotate", "-i", capture.write(tmp_path / "capture"), "--asm", "--format", "json"
    live, built = ({function["sym"]: function["instructions"] for function in json.loads(text)["functions"]}
                   for text in (without_files(guest, *flags), lineprobe(*flags, *debug_files(guest)).stdout))

    def jumps(instructions):
        return {(it["offset"], it["target"]) for it in instructions if re.match(r"(vfs|ksys)_read|lo_ioctl\+",
                                                                                it["target"] or "")}

    for name in "ksys_read", "lo_ioctl":
        assert (live[name][0]["address"], live[name][0]["samples"]) == (hex(at[name]), 1)
        assert len(jumps(live[name]) & jumps(built[name])) >= 0.8 * len(jumps(built[name])) > 0
    assert "vfs_read" in [target for _, target in jumps(live["ksys_read"])]


def recorded(guest, folder, *argv, command):
    guest.lineprobe("record", "-o", folder / "capture", *argv, "--", *command, debug_files=False)
    return script(folder / "capture", *debug_files(guest))


def test_a_kprobes_stack_goes_from_the_kernel_into_the_program(guest, tmp_path):
    hits = recorded(guest, tmp_path, "-g", "--kernel", f"vfs_read count={ARGS[2]}:u64",
                    command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=1"])
    (stack,) = [hit["stack"] for hit in hits if hit["fields"]["count"] == 1234]
    names = [frame["sym"] for frame in stack]
    assert names[:2] == ["vfs_read", "ksys_read"] and stack[1]["srcline"].startswith("read_write.c:")
    entry = {"amd64": "do_syscall_64", "arm64": "do_el0_svc"}[ARCH]
    assert names.index(entry) < names.index("read") < names.index("__libc_start_main")
    if guest.kernel.series != "5.10":
        assert stack[names.index({"amd64": "do_syscall_x64", "arm64": "__do_sys_read"}[ARCH])]["inline"]


@pytest.mark.parametrize("backend", [(), ("--no-bpf",)], ids=["bpf", "tracefs"])
def test_a_kprobes_stack_keeps_a_caller_that_is_also_a_field(guest, tmp_path, backend):
    """On arm64 one fetch of x30 serves both."""
    hits = recorded(guest, tmp_path, "-g", *backend, "--kernel", f"vfs_read count={ARGS[2]}:u64 $caller",
                    command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=1"])
    (hit,) = [hit for hit in hits if hit["fields"]["count"] == 1234]
    assert hit["fields"]["caller"] == "ksys_read"
    assert [frame["sym"] for frame in hit["stack"][:2]] == ["vfs_read", "ksys_read"]


def test_a_lasting_kprobes_stack_keeps_its_caller(guest, tmp_path):
    guest.lineprobe("probe", "--kernel", "-a", f"stacked=vfs_read count={ARGS[2]}:u64")
    try:
        hits = recorded(guest, tmp_path, "-g", "-e", "probe:stacked",
                        command=["dd", "if=/dev/zero", "of=/dev/null", "bs=1234", "count=1"])
    finally:
        guest.lineprobe("probe", "-d", "probe:stacked")
    (hit,) = [hit for hit in hits if hit["fields"]["count"] == 1234]
    assert [frame["sym"] for frame in hit["stack"][:2]] == ["vfs_read", "ksys_read"]


def test_frame_pointer_chains_go_through_return_probes(guest, tmp_path):
    """Linux 6.1 leaves the trampoline's address in them, and never adds the caller of a frameless function."""
    program = build("stacks.c", "gcc -O2 -fno-omit-frame-pointer")
    hits = recorded(guest, tmp_path, "--call-graph=fp", "reached", "inner%return", "recurse%return",
                    command=[program, "recursion", 1])
    stacks = [" ".join(frame["sym"] or "?" for frame in hit["stack"]).split(" main")[0] for hit in hits]
    assert stacks == ["reached folded inner outer recurse recurse", "inner outer recurse recurse", "recurse recurse",
                      "recurse"]
