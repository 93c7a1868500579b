"""Symbols and source lines of addresses, in captures written over real binaries."""
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from harness import PROGRAMS, build, json_lines, line_of, lineprobe, run
from perfdata import GUEST_KERNEL, KERNEL, Binary, Capture


def sample_at(folder, program, addresses):
    """A capture with a sample at each link address."""
    capture = Capture()
    capture.event("cpu-clock", callchain=True)
    base = capture.process(100, program).base
    for address in addresses:
        capture.sample(100, base + address)
    return capture.write(folder / "perf.data")


def symbolize(capture, *flags, **options):
    result = lineprobe("script", "-i", capture, "--format", "json", *flags, **options)
    return json_lines(result.stdout), result.stderr


def compiled(folder, *flags, compiler="gcc", name="stacks"):
    run(compiler, "-g", "-O0", *flags, PROGRAMS / "stacks.c", "-o", name, cwd=folder)
    return folder / name


def capture_of(path):
    """Two samples in reached(), at its first instruction."""
    program = Binary(path)
    return sample_at(path.parent, program, [program.symbols["reached"][0]] * 2)


def assert_found(capture, *flags, **options):
    hits, messages = symbolize(capture, *flags, **options)
    opening_brace = f"stacks.c:{line_of('stacks.c', 'void reached') + 1}"
    assert [(hit["sym"], hit["srcline"]) for hit in hits] == [("reached", opening_brace)] * 2, messages


def split_off(program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("strip", program)


@pytest.mark.parametrize("command", [
    "gcc -no-pie", "gcc -static", "gcc -fuse-ld=gold", "gcc -fuse-ld=lld", "gcc -fuse-ld=mold", "gcc -gdwarf-2",
    "gcc -gdwarf-4 -gsplit-dwarf", "gcc -gsplit-dwarf", "gcc -gz=zlib", "gcc -gz=zlib-gnu", "gcc -gdwarf64",
    "gcc -flto", "gcc -Wl,--build-id=md5", "gcc -Wl,--build-id=none -ffunction-sections -Wl,--gc-sections",
    "clang", "clang -gdwarf-4", "clang -gsplit-dwarf",
])
def test_any_linker_and_format(tmp_path, command):
    compiler, *flags = command.split()
    capture = capture_of(compiled(tmp_path, *flags, compiler=compiler))
    assert_found(capture, "--symfs", "/")


@pytest.mark.parametrize("place, build_id", [("x.debug", "sha1"), (".debug/x.debug", "sha1"), ("x.debug", "none")])
def test_debuglink(tmp_path, place, build_id):
    program = compiled(tmp_path, f"-Wl,--build-id={build_id}")
    capture = capture_of(program)
    split_off(program, tmp_path / place)
    run("objcopy", f"--add-gnu-debuglink={tmp_path / place}", program)
    assert_found(capture, "--symfs", "/")

    shutil.copy(compiled(tmp_path, "-O2", name="other"), tmp_path / place)
    assert symbolize(capture, "--symfs", "/")[0][0]["srcline"].startswith("stacks[")


def test_build_id_folder_under_symfs(tmp_path):
    program = compiled(tmp_path)
    capture, build_id, root = capture_of(program), Binary(program).build_id.hex(), tmp_path / "root"
    split_off(program, root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    moved = root / program.relative_to("/")
    moved.parent.mkdir(parents=True)
    program.rename(moved)
    assert_found(capture, "--symfs", root)


def test_dwz(tmp_path):
    program, peer = compiled(tmp_path), compiled(tmp_path, "-O1", name="peer")
    run("dwz", "-m", "common.dwz", "-M", "common.dwz", program, peer, cwd=tmp_path)
    assert_found(capture_of(program))

    (tmp_path / "common.dwz").unlink()
    os.mkfifo(tmp_path / "common.dwz")
    hits, messages = symbolize(capture_of(program), timeout=20)
    assert hits[0]["srcline"] == "reached+0" and "common.dwz" in messages


def test_debuginfod(tmp_path):
    program = compiled(tmp_path)
    capture, build_id = capture_of(program), Binary(program).build_id.hex()
    split_off(program, tmp_path / "served/x.debug")
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    environment = {"PATH": os.environ["PATH"], "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    command = ["debuginfod", "-p", url.split(":")[2], "-d", ":memory:", "-F", tmp_path / "served"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(f"{url}/buildid/{build_id}/debuginfo")
            assert_found(capture, env={**environment, "DEBUGINFOD_URLS": url})
        finally:
            server.kill()


def wait_for(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            return opener.open(url).close()
        except OSError:
            time.sleep(0.1)
    pytest.fail(f"debuginfod does not serve {url}")


def test_sections_compressed_with_zstd(tmp_path):
    program = compiled(tmp_path)
    run("objcopy", "--compress-debug-sections=zstd", program)
    assert_found(capture_of(program))


def test_a_missing_dwo_names_the_package_that_would_do(tmp_path):
    capture = capture_of(compiled(tmp_path, "-gdwarf-4", "-gsplit-dwarf"))
    next(tmp_path.glob("*.dwo")).unlink()
    assert_found(capture)
    assert "stacks.dwp" in symbolize(capture)[1]
    os.mkfifo(tmp_path / "stacks.dwp")
    assert_found(capture, timeout=20)


def test_names_that_only_a_minidebuginfo_has(tmp_path):
    program = compiled(tmp_path)
    capture = capture_of(program)
    run("objcopy", "--only-keep-debug", program, "names", cwd=tmp_path)
    run("objcopy", "--strip-all", "--keep-symbol=reached", "names", cwd=tmp_path)
    run("xz", "names", cwd=tmp_path)
    run("strip", program)
    assert [hit["sym"] for hit in symbolize(capture)[0]] != ["reached"] * 2
    run("objcopy", "--add-section", ".gnu_debugdata=names.xz", program, cwd=tmp_path)
    assert [hit["sym"] for hit in symbolize(capture)[0]] == ["reached"] * 2


def test_a_fifo_in_place_of_a_dwo_is_not_opened(tmp_path):
    capture = capture_of(compiled(tmp_path, "-gsplit-dwarf"))
    (split,) = tmp_path.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert_found(capture, timeout=20)


@pytest.mark.parametrize("change, cause", [
    (lambda path: compiled(path.parent, "-O2"), "another build"),
    (lambda path: path.unlink(), "No such file"),
    (lambda path: (path.unlink(), os.mkfifo(path)), "not a regular file"),
    (lambda path: os.truncate(path, 9000), "truncated"),
    (lambda path: os.truncate(path, 20), "truncated"),
    (lambda path: path.write_text("#!/bin/sh\n"), "not an ELF file"),
])
def test_a_file_that_is_not_the_one_that_ran_is_named_once(tmp_path, change, cause):
    program = compiled(tmp_path)
    capture, address = capture_of(program), Binary(program).symbols["reached"][0]
    change(program)
    hits, messages = symbolize(capture, timeout=20)
    assert {hit["srcline"] for hit in hits} == {f"stacks[{address:x}]"}
    assert messages.count(cause) == 1 and str(program) in messages and "--symfs" in messages


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".debug_aranges", ".debug_rnglists",
                                     ".debug_str", ".symtab", ".strtab", ".dynsym", ".rela.plt"])
def test_damaged_sections_do_not_crash(tmp_path, section):
    original = build("stacks.c", "gcc -O2")
    program = Binary(shutil.copy(original, tmp_path))
    capture = sample_at(tmp_path, program, [address for address, _ in program.symbols.values()])
    found = re.search(rf" {re.escape(section)} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", original).stdout)
    start, size = int(found[1], 16), int(found[2], 16)
    for first, step, byte in (0, 1, 0xff), (13, 17, 0x81), (size // 2, 5, 0x03):
        data = bytearray(original.read_bytes())
        data[start + first:start + size:step] = bytes([byte]) * len(range(first, size, step))
        program.path.write_bytes(data)
        assert len(symbolize(capture, timeout=20)[0]) == len(program.symbols)


@pytest.mark.parametrize("command", ["gcc", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -Wl,-z,now", "gcc -fuse-ld=lld",
                                     "gcc -fuse-ld=gold", "aarch64-linux-gnu-gcc"])
def test_plt_entries_are_those_of_objdump(tmp_path, command):
    path = build("stacks.c", command)
    objdump = command.split()[0].replace("gcc", "objdump")
    entries = re.findall(r"^(\w+) <(\w+@plt)>:", run(objdump, "-d", path).stdout, re.M)
    hits, _ = symbolize(sample_at(tmp_path, Binary(path), [int(address, 16) + 4 for address, _ in entries]))
    assert len(entries) > 3 and [hit["sym"] for hit in hits] == [name for _, name in entries]


def test_libc_functions_go_by_their_usual_names(tmp_path):
    libc = Binary(Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve())
    names = ["malloc", "read", "realpath", "qsort"]
    hits, _ = symbolize(sample_at(tmp_path, libc, [libc.symbols[name][0] for name in names]), "--no-inline")
    assert [hit["sym"] for hit in hits] == names


def test_clones_count_as_their_function(tmp_path):
    program = Binary(build("clone_symbols.c", "gcc -O2 -freorder-blocks-and-partition"))
    clones = [name for name in program.symbols if re.match(r"(check|scale)\b", name)]
    assert {"check", "check.cold"} <= set(clones) and any("constprop" in name for name in clones)
    capture = sample_at(tmp_path, program, [program.symbols[name][0] for name in clones])
    (report,) = json_lines(lineprobe("report", "-i", capture, "-s", "sym", "--no-inline", "--format", "json").stdout)
    assert sorted(row["keys"]["sym"] for row in report["events"][0]["rows"]) == ["check", "scale"]


def test_jit_symbols(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-100.map").write_bytes(b"\xef\xbb\xbf7000 100 old\r\nnonsense\n0x7000 0x80 JS:*hot a.js:3\r\n")
    capture = Capture()
    capture.event("cpu-clock")
    capture.mmap(100, "//anon", 0x7000, 0x1000)
    for address in 0x7010, 0x7090, 0x7200:
        capture.sample(100, address)
    hits, _ = symbolize(capture.write(tmp_path / "perf.data"), "--symfs", tmp_path)
    assert [hit["srcline"] for hit in hits] == ["JS:*hot a.js:3+16", "old+144", "[JIT] tid 100[7200]"]


def test_vdso(tmp_path):
    line = next(line for line in open("/proc/self/maps") if "[vdso]" in line)
    start, end = (int(word, 16) for word in line.split()[0].split("-"))
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        (tmp_path / "vdso").write_bytes(memory.read(end - start))
    vdso = Binary(tmp_path / "vdso")
    capture = Capture()
    capture.event("cpu-clock")
    capture.mmap(100, "[vdso]", start, end - start, build_id=vdso.build_id)
    capture.sample(100, start + vdso.symbols["clock_gettime"][0])
    assert symbolize(capture.write(tmp_path / "perf.data"))[0][0]["sym"] == "__vdso_clock_gettime"


def test_a_guest_kernel_at_the_hosts_addresses(tmp_path):
    text = 0xffffffff81000000
    capture = Capture()
    capture.event("cycles")
    capture.kernel(text, 0x1000)
    capture.kernel(text, 0x1000, guest=200)
    for name, mode in ("host", KERNEL), ("guest", GUEST_KERNEL):
        (tmp_path / name).write_text(f"{text:x} T _text\n{text + 16:x} T in_{name}\n{text + 0x800:x} T _etext\n")
        capture.sample(200, text + 20, mode=mode)
    hits, _ = symbolize(capture.write(tmp_path / "perf.data"), "--kallsyms", tmp_path / "host", "--guestkallsyms",
                        tmp_path / "guest")
    assert [hit["srcline"] for hit in hits] == ["in_host+4", "in_guest+4"]
