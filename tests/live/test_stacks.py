"""Stacks of real hits: unwound while recording, unwound at report time, and by frame pointers."""
import re
from pathlib import Path

import pytest
from harness import ARCH, COMPILERS, MACHINE, build, json_lines, line_of, lineprobe, private_copy, record, run, script
from perfdata import Binary, Capture

OMITTED = " -fomit-frame-pointer"
PROBED = ["reached", "folded", "inner", "outer"]
UNWINDINGS = pytest.mark.parametrize("mode", ["-g", "--call-graph=dwarf"])


def hits_of(folder, *argv, command):
    record(folder / "capture", *argv, command=command)
    return script(folder / "capture")


def names(hit):
    return [frame["sym"] for frame in hit["stack"]]


def up_to_main(hit):
    return names(hit)[:names(hit).index("main") + 1]


def at(marker):
    return f"stacks.c:{line_of('stacks.c', marker)}"


@UNWINDINGS
@pytest.mark.parametrize("compiler", [*COMPILERS, "gcc -O2 -static", "gcc -O2 -fno-asynchronous-unwind-tables"])
def test_whole_stacks_without_frame_pointers(tmp_path, compiler, mode):
    (hit,) = hits_of(tmp_path, mode, "reached", command=[build("stacks.c", compiler + OMITTED), "plain"])
    assert [(frame["sym"], frame["srcline"], frame["inline"]) for frame in hit["stack"][1:5]] == [
        ("folded", at("calls reached"), True), ("inner", at("calls folded"), False),
        ("outer", at("calls inner"), False), ("main", at("calls outer"), False)]
    assert names(hit)[-1] == "_start" and not hit.get("truncated")


@UNWINDINGS
def test_through_a_signal_frame(tmp_path, mode):
    (hit,) = hits_of(tmp_path, mode, "reached", command=[build("stacks.c", "gcc -O2" + OMITTED), "signal"])
    trampoline = "__restore_rt" if ARCH == "amd64" else "__kernel_rt_sigreturn"
    assert up_to_main(hit) == [*PROBED, "handler", trampoline, "crash", "main"]
    assert hit["stack"][6]["srcline"] == at("faults")


@pytest.mark.parametrize("kind, caller, outermost", [
    ("thread", "in_thread", "clone" if ARCH == "amd64" else "thread_start"), ("libc", "compare", "_start"),
    ("realigned", "realigned", "_start")])
def test_to_the_outermost_frame(tmp_path, kind, caller, outermost):
    (hit,) = hits_of(tmp_path, "-g", "reached", command=[build("stacks.c", "gcc -O2" + OMITTED), kind])
    assert names(hit)[:5] == [*PROBED, caller]
    assert outermost in names(hit)[-1] and not hit.get("truncated")


def test_deep_recursion(tmp_path):
    (hit,) = hits_of(tmp_path, "-g", "reached", command=[build("stacks.c", "gcc -O2" + OMITTED), "recursion", 300])
    assert up_to_main(hit) == [*PROBED, *["recurse"] * 301, "main"]


@UNWINDINGS
def test_a_stack_longer_than_the_dump_is_marked(tmp_path, mode):
    (hit,) = hits_of(tmp_path, mode, "reached", command=[build("stacks.c", "gcc -O2" + OMITTED), "bulky"])
    beyond = ["main"] if ARCH == "arm64" else []  # there gcc saves the return address below the locals
    assert names(hit) == [*PROBED, "bulky", *beyond] and hit["truncated"]


@UNWINDINGS
def test_through_pending_return_probes(tmp_path, mode):
    program = build("stacks.c", "gcc -O2" + OMITTED)
    hits = hits_of(tmp_path, mode, "reached", "inner%return", "recurse%return", command=[program, "recursion", 2])
    callers = ["recurse"] * 3 + ["main"]
    assert [up_to_main(hit) for hit in hits] == [
        PROBED + callers, PROBED[2:] + callers, callers, callers[1:], callers[2:]]


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "gcc -O2 -fcf-protection", "clang -O2"])
def test_frame_pointer_chains_have_the_direct_caller(tmp_path, compiler):
    program = build("stacks.c", compiler + " -fno-omit-frame-pointer")
    hits = hits_of(tmp_path, "--call-graph=fp", "reached:2", "recurse+0", command=[program, "recursion", 3])
    assert [up_to_main(hit) for hit in hits] == [
        *(["recurse"] * depth + ["main"] for depth in (1, 2, 3, 4)), [*PROBED, *["recurse"] * 4, "main"]]


@pytest.mark.parametrize("prefix, arch", sorted({("", MACHINE), ("aarch64-linux-gnu-", "aarch64")}))
def test_the_caller_that_perfs_frame_pointers_skip_is_put_back_only_if_the_code_tells(tmp_path, prefix, arch):
    path = private_copy(build("skipped_callers.c", f"{prefix}gcc -O2 -fno-omit-frame-pointer"), tmp_path)
    main = run(f"{prefix}objdump", "--disassemble=main", path).stdout
    returns = {name: int(after, 16) for name, after in re.findall(r"(?:call|bl)\s+\w+ <(\w+)>\n(?= +(\w+):)", main)}
    capture = Capture(arch=arch)
    capture.event("cpu-clock", callchain=True)
    program = capture.process(100, Binary(path))
    for address in returns.values():
        capture.sample(100, program.at("leaf"), [program.base + address])
    lineprobe("pack", "-i", capture.write(tmp_path / "capture"), "-o", tmp_path / "packed")
    hits = dict(zip(returns, script(tmp_path / "capture")))
    assert {called: names(hit)[1:] for called, hit in hits.items()} == {
        "leaf": ["main"], "hands_over": ["main"], "once": ["once", "main"], "twice": ["main"],
        "also_by_tail_call": ["main"]}
    assert hits["once"]["stack"][1]["srcline"] == f"skipped_callers.c:{line_of('skipped_callers.c', 'the only call')}"
    path.unlink()
    assert script(tmp_path / "packed") == list(hits.values())


def test_record_g_stores_addresses_that_perf_reads(tmp_path):
    hits = hits_of(tmp_path, "-g", "reached", command=[build("stacks.c", "gcc -O2" + OMITTED), "plain", 1000])
    assert len(hits) == 1000 and (tmp_path / "capture").stat().st_size < 1000 * 300
    shown = run("perf", "script", "-i", tmp_path / "capture", "-F", "ip,sym", "--no-inline").stdout.split()[1::2]
    assert shown[:4] == ["reached", "inner", "outer", "main"]


@pytest.mark.skipif(" sve" in Path("/proc/cpuinfo").read_text(), reason="with SVE, perf 6.1 dumps no stacks on a timer")
def test_threads_unwind_a_capture_of_perfs_as_perf_does(tmp_path):
    program, capture = build("stacks.c", "gcc -O2" + OMITTED), tmp_path / "capture"
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 5000, "--call-graph=dwarf,2048", "-o",
        capture, program, "plain", 20_000_000)
    texts = [lineprobe("script", "-i", capture, "--no-inline", "--format", "json", "-j", threads).stdout
             for threads in (1, 4)]
    assert texts[0] == texts[1]
    perfs = run("perf", "script", "-i", capture, "-F", "ip,sym", "--no-inline").stdout.strip("\n").split("\n\n")
    pairs = [(hit, block.split()[1::2]) for hit, block in zip(json_lines(texts[0]), perfs, strict=True)]
    pairs = [(up_to_main(hit), theirs[:theirs.index("main") + 1]) for hit, theirs in pairs if "main" in theirs]
    assert len(pairs) > 50 and all(ours == theirs for ours, theirs in pairs)
