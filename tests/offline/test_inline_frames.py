"""Inline frames and lines against llvm-symbolizer's, at addresses drawn evenly from all of a binary's code."""
import collections
import json
import random
import re
import sys
from pathlib import Path

import pytest
from harness import ARCH, PROGRAMS, ROOT, build, json_lines, lineprobe, run
from perfdata import GUEST_KERNEL, KERNEL, Binary, Capture

COUNT = 10_000


def draw_addresses(symbol_file, count=COUNT, first_offset=0):
    rows = [line.split() for line in run("nm", "-S", symbol_file).stdout.splitlines()]
    functions = [(int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in "tTwW"]
    generator = random.Random(1)
    chosen = generator.choices(functions, [size for _, size in functions], k=count)
    return [start + generator.randrange(first_offset, size) for start, size in chosen if size > first_offset]


def capture_at(binary, addresses, folder):
    capture = Capture()
    capture.event("cpu-clock", callchain=True)
    base = capture.process(100, binary).base
    for address in addresses:
        capture.sample(100, base + address)
    return capture.write(folder / "perf.data")


def row_is_from_before(debug_file, address):
    """Whether llvm gives the address the line and column of the byte before its function."""
    def innermost(at):
        answer = json.loads(run("llvm-symbolizer", "--output-style=JSON", "-e", debug_file, input=hex(at)).stdout)
        return [answer["Symbol"][0][key] for key in ("FileName", "Line", "Column")], answer["Symbol"][-1]

    place, function = innermost(address)
    return innermost(int(function["StartAddress"], 16) - 1)[0] == place


def assert_same_as_llvm(capture, debug_file, addresses, *flags):
    """The outermost frame is named by its symbol here and by its DWARF there, so only its line is compared."""
    hits = json_lines(lineprobe("script", "-i", capture, "--format", "json", *flags).stdout)
    answers = run("llvm-symbolizer", "--output-style=JSON", "--functions=short", "-e", debug_file,
                  input="\n".join(map(hex, addresses))).stdout.splitlines()
    inlined = 0
    for address, hit, answer in zip(addresses, hits, answers, strict=True):
        frames = json.loads(answer)["Symbol"]
        theirs = [f"{Path(frame['FileName']).name}:{frame['Line']}" if frame["Line"] else None for frame in frames]
        ours = [Path(frame["srcline"]).name if ":" in frame["srcline"] else None for frame in hit["stack"]]
        if theirs[0] and not ours[0] and row_is_from_before(debug_file, address):
            theirs[0] = None
        assert ours == theirs, hex(address)
        assert [frame["sym"] for frame in hit["stack"][:-1]] == [frame["FunctionName"] for frame in frames[:-1]]
        inlined += len(frames) > 1
    assert inlined > len(addresses) / 10
    return hits


def test_thorough_libc(tmp_path):
    libc = Binary(Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve())
    debug_file = f"/usr/lib/debug/.build-id/{libc.build_id.hex()[:2]}/{libc.build_id.hex()[2:]}.debug"
    addresses = draw_addresses(debug_file)
    assert_same_as_llvm(capture_at(libc, addresses, tmp_path), debug_file, addresses)


def two_units(folder, command):
    """The second unit's tables start at a base."""
    compile = (*command.split(), "-g", "-O2", "-fPIC")
    folder.mkdir()
    for unit in "first", "second":
        run(*compile, f"-DENTRY={unit}", "-c", PROGRAMS / "scattered.c", "-o", f"{unit}.o", cwd=folder)
    run(*compile, "-shared", "-nostdlib", "first.o", "second.o", "-o", "both.so", cwd=folder)
    return Binary(folder / "both.so")


@pytest.mark.parametrize("command", [
    "gcc -gdwarf-2 -gno-strict-dwarf", "gcc -gdwarf-3 -ffunction-sections", "gcc -gdwarf-4", "gcc", "gcc -flto",
    "gcc -ffunction-sections -Wl,--gc-sections", "gcc -gsplit-dwarf", "gcc -gdwarf-4 -gsplit-dwarf", "gcc -gdwarf64",
    "gcc -m32 -gdwarf-4", "clang", "clang -gdwarf-4 -ffunction-sections",
    "clang -ffunction-sections -gsplit-dwarf", "clang -gdwarf-4 -gsplit-dwarf", "clang -fbasic-block-sections=all",
    "clang -gdwarf64 -gsplit-dwarf",
])
def test_every_encoding_of_ranges(tmp_path, command):
    if ARCH != "amd64" and ("-m32" in command or "basic-block" in command):
        pytest.skip("the compiler has this flag only for x86")
    library = two_units(tmp_path / "ours", command)
    twin = two_units(tmp_path / "llvms", command.replace("-gsplit-dwarf", ""))  # llvm 14 misreads a second split unit
    addresses = draw_addresses(library.path, 500)
    assert_same_as_llvm(capture_at(library, addresses, tmp_path), twin.path, addresses)


def test_a_report_filters_by_inlined_function(tmp_path):
    library = two_units(tmp_path / "built", "gcc")
    addresses = draw_addresses(library.path, 500)
    path = capture_at(library, addresses, tmp_path)
    hits = assert_same_as_llvm(path, library.path, addresses)
    (report,) = json_lines(lineprobe("report", "-i", path, "--symbols", "checked", "-s", "dso", "--format",
                                     "json").stdout)
    inside = sum(any(frame["sym"] == "checked" for frame in hit["stack"]) for hit in hits)
    assert 0 < inside < len(hits) and [row["samples"] for row in report["events"][0]["rows"]] == [inside]


def test_an_arm64_program(tmp_path):
    program = Binary(build("stacks.c", "aarch64-linux-gnu-gcc -O2"))
    addresses = [start + offset for name in ("reached", "inner", "outer")
                 for start, size in [program.symbols[name]] for offset in range(0, size, 4)]
    capture = Capture(arch="aarch64")
    capture.event("cpu-clock", callchain=True)
    base = capture.process(100, program).base
    for address in addresses:
        capture.sample(100, base + address)
    assert_same_as_llvm(capture.write(tmp_path / "perf.data"), program.path, addresses)
    (report,) = json_lines(lineprobe("report", "-i", tmp_path / "perf.data", "-s", "sym", "--no-children", "--format",
                                     "json").stdout)
    expected = collections.Counter(name for name, (start, size) in program.symbols.items()
                                   for address in addresses if start <= address < start + size)
    assert {row["keys"]["sym"]: row["samples"] for row in report["events"][0]["rows"]} == expected


@pytest.mark.parametrize("flags", ["-O2", "-O2 -ffunction-sections -mbranch-protection=standard", "-O0"])
def test_a_line_is_never_that_of_the_function_before(tmp_path, flags):
    """Neither the room for patches nor assembly in a C file has rows."""
    source = tmp_path / "rowless.c"
    source.write_text("""volatile int seen;
        __attribute__((noinline)) int first(int a) { return seen = a; }
        asm(".text; .type bare, %function; bare: nop; ret; .size bare, . - bare");
        __attribute__((noinline)) int second(int a) { return first(a) * 2; }
        int main(void) { return second(0); }""")
    run("aarch64-linux-gnu-gcc", "-g", *flags.split(), "-fpatchable-function-entry=2", "-fno-toplevel-reorder", source,
        "-o", tmp_path / "rowless")
    program = Binary(tmp_path / "rowless")
    capture = Capture(arch="aarch64")
    capture.event("cpu-clock", callchain=True)
    base, expected = capture.process(100, program).base, []
    for name, line in ("first", 2), ("bare", None), ("second", 4), ("main", 5):
        start, size = program.symbols[name]
        for offset in range(0, size, 4):
            capture.sample(100, base + start + offset)
            expected.append((name, f"rowless.c:{line}" if line else f"bare+{offset}"))
    hits = json_lines(lineprobe("script", "-i", capture.write(tmp_path / "perf.data"), "--format", "json").stdout)
    assert [(hit["sym"], hit["srcline"]) for hit in hits] == expected

    for name, line in ("second", 4), ("main", 5):
        (plan,) = json_lines(lineprobe("probe", "-x", program.path, "-D", hex(program.symbols[name][0]), "--format",
                                       "json").stdout)
        assert [site["srcline"] for site in plan["sites"]] == [f"rowless.c:{line}"]


def test_thorough_vmlinux_moved_by_kaslr(tmp_path):
    path = run(sys.executable, ROOT / "tests/vm/kernels.py", "--vmlinux", "6.1", timeout=900).stdout.strip()
    text, shift = int(re.search(r"^(\w+) . _text$", run("nm", path).stdout, re.M)[1], 16), 0x19000000
    addresses = draw_addresses(path, first_offset={"amd64": 0, "arm64": 12}[ARCH])  # llvm misplaces ftrace's nops
    capture = Capture()
    capture.event("cpu-clock", callchain=True)
    capture.kernel(text + shift, 64 << 20, Binary(path).build_id)
    for address in addresses:
        capture.sample(100, address + shift, mode=KERNEL)
    hits = assert_same_as_llvm(capture.write(tmp_path / "perf.data"), path, addresses, "--vmlinux", path)

    inner, outer = [hit for hit in hits if len(hit["stack"]) > 2][:2]
    for flag, mode, guest in ("--vmlinux", KERNEL, None), ("--guestvmlinux", GUEST_KERNEL, 100):
        capture = Capture()
        capture.event("cycles", callchain=True)
        capture.kernel(text + shift, 64 << 20, guest=guest)
        capture.sample(100, int(inner["ip"], 16), [int(outer["ip"], 16) + 1], mode=mode)
        graph = lineprobe("report", "-i", capture.write(tmp_path / "perf.data"), flag, path, "-g", "folded").stdout
        assert ";".join(frame["sym"] + " (inline)" * frame["inline"]
                        for frame in reversed(inner["stack"] + outer["stack"])) in graph
