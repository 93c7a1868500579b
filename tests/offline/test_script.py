"""lineprobe script: perf's text, time order, maps that change, filters, and the exports."""
import csv
import io
import json
import random

import pytest

import perfdata
from harness import build, lineprobe, script
from reporting import both


@pytest.fixture(scope="module")
def binary():
    return perfdata.Binary(build("timed_work.c"))


@pytest.fixture(scope="module")
def other_binary():
    return perfdata.Binary(build("timed_work.c", "gcc -O0"))


@pytest.mark.parametrize("flags", [
    [], ["-G"], ["--ns"], ["--reltime"], ["-F", "comm,pid,tid,cpu,time,event"], ["-F", "-period,+pid"],
    ["-F", "ip,sym,dso"], ["-G", "-F", "ip,brstack"], ["-G", "-F", "ip,dso,brstack"], ["-F", "addr,weight"],
], ids=" ".join)
def test_text_is_perfs(tmp_path, binary, flags):
    capture = perfdata.Capture()
    capture.event("cycles", callchain=True, branches=True, memory=flags == ["-F", "addr,weight"])
    pid = 5_000_000  # no real process has it, or perf would look for the files in that one's mount namespace
    program = capture.process(pid, binary)
    capture.fork(pid, pid, tid=7)
    for tid in pid, 7:
        capture.sample(pid, program.at("work", 1), [program.at("main", 9), 0x42], tid=tid, cpu=12, period=tid, weight=5,
                       address=99, branches=[perfdata.Branch(program.at("main", 4), program.at("work"), 3, tid == 7)])
    ours, perfs = both("-i", capture.write(tmp_path / "capture"), "--no-inline", *flags)
    assert ours == perfs


@pytest.mark.parametrize("print_format", [
    '"%d%% %5u|%-6s|%08llx ", REC->number, REC->flags, __get_str(name), (unsigned long long)REC->flags << 4',
    '"%s", __print_flags(REC->flags & ~0x10, "|", { 1, "ONE" }, { (1 << 1), "TWO" }, { 0x8, "EIGHT" })',
    '"%s %s", __print_symbolic(REC->flags, { 3, "three" }, { 4, "four" }), REC->flags > 3 ? "many" : "few"',
    '"%u:%u", ((unsigned int) ((REC->flags) >> 2)), (REC->flags + 2) * 3',
])
def test_tracepoints_print_by_their_formats(tmp_path, print_format):
    capture = perfdata.Capture()
    capture.event("shop:sale", fields={"number": "s32", "flags": "u32", "name": "string"}, print_format=print_format)
    capture.comm(7, "till")
    for flags in 3, 4, 31:
        capture.sample(7, 0x1000, fields={"number": -flags, "flags": flags, "name": "tea"})
    ours, perfs = both("-i", capture.write(tmp_path / "capture"))
    assert ours == perfs


@pytest.mark.parametrize("print_format", ['"%n", REC->number', '"%d", REC->missing', '"%s", REC->number', '"%d %d", 1',
                                          '"%d", ' + "(" * 5000, '"%999999999d", 1'])
def test_a_print_format_that_makes_no_sense_gives_the_fields(tmp_path, print_format):
    capture = perfdata.Capture()
    capture.event("shop:sale", fields={"number": "s32", "name": "string"}, print_format=print_format)
    capture.sample(7, 0x1000, fields={"number": -1, "name": "tea"})
    result = lineprobe("script", "-i", capture.write(tmp_path / "capture"), "-F", "trace")
    assert result.stdout == 'number=-1 name="tea"\n'


def test_each_address_is_resolved_as_of_its_time(tmp_path, binary, other_binary):
    capture = perfdata.Capture()
    capture.event(callchain=True, branches=True, memory=True)
    address, expected = capture.process(10, binary).at("work"), []

    def sample(pid, comm, mapped, **options):
        branch = perfdata.Branch(address, address)
        capture.sample(pid, address, [address], address=address, branches=[branch], **options)
        expected.append((comm, mapped and str(mapped.path)))

    sample(10, "timed_work", binary)
    capture.fork(10, 20)
    capture.fork(10, 10, tid=11)
    capture.load(10, other_binary, 0x555555554000)  # over the first, as after dlclose
    sample(10, "timed_work", other_binary)
    sample(20, "timed_work", binary)
    capture.comm(10, "renamed", tid=11)
    sample(10, "renamed", other_binary, tid=11)
    capture.comm(10, "replaced", is_exec=True)
    sample(10, "replaced", None)
    capture.load(10, binary, 0x555555554000)
    sample(10, "replaced", binary)
    capture.exit(20)
    capture.fork(99, 20)  # the pid is used again
    sample(20, ":20", None)

    for hit, (comm, path) in zip(script(capture.write(tmp_path / "capture")), expected, strict=True):
        places = [hit, hit["stack"][-1], hit["data"], hit["branches"][0]["from"], hit["branches"][0]["to"]]
        assert (hit["comm"], {place["dso"] for place in places}) == (comm, {path})


def test_kernels_guests_and_modules_have_their_own_maps(tmp_path):
    text, module = 0xffffffff81000000, 0xffffffffc0000000
    for name in "host", "guest":
        (tmp_path / name).write_text(f"{text:x} T _text\n{text + 16:x} T in_{name}\n{text + 4096:x} T _etext\n")
    capture = perfdata.Capture()
    capture.event()
    capture.kernel(text, 4096)
    capture.kernel(text, 4096, guest=0)
    capture.sample(5, text + 20, mode=perfdata.KERNEL)
    capture.sample(5, text + 20, mode=perfdata.GUEST_KERNEL)
    for name in "/lib/modules/first.ko", "/lib/modules/second.ko":
        capture.mmap(-1, name, module, 4096, mode=perfdata.KERNEL)
        capture.sample(5, module + 8, mode=perfdata.KERNEL)
    for is_removed in False, True:
        capture.kernel_symbol("bpf_prog_1", module + 8192, 64, is_removed)
        capture.sample(5, module + 8200, mode=perfdata.KERNEL)
    hits = script(capture.write(tmp_path / "capture"), "--kallsyms", tmp_path / "host",
                  "--guestkallsyms", tmp_path / "guest")
    assert [hit["sym"] for hit in hits] == ["in_host", "in_guest", None, None, "bpf_prog_1", None]
    assert [hit["dso"] for hit in hits[2:4]] == ["/lib/modules/first.ko", "/lib/modules/second.ko"]


def test_threads_print_the_same_text_in_time_order(tmp_path, binary):
    generator, capture, times = random.Random(2), perfdata.Capture(), []
    capture.event(callchain=True)
    programs = {pid: capture.process(pid, binary, base=pid << 32) for pid in range(1, 9)}
    for turn in range(10):
        for cpu in range(4):
            for time in sorted(generator.sample(range(turn * 10**6, (turn + 2) * 10**6), 500)):
                pid = generator.randrange(1, 9)
                ip, *stack = (programs[pid].at("main", generator.randrange(60)) for _ in range(3))
                capture.sample(pid, ip, stack, cpu=cpu, time=2 * 10**9 + time)
                times.append(capture.time)
    path = capture.write(tmp_path / "capture")
    assert [hit["time"] for hit in script(path, "-j", "3")] == sorted(times)
    for flags in ["-F", "+srcline"], ["--format", "csv"]:
        assert len({lineprobe("script", "-i", path, *flags, "-j", threads).stdout for threads in (1, 2, 7)}) == 1


def test_captures_merge_by_time_with_their_hosts(tmp_path):
    for host, times in ("east", [1, 4]), ("west", [2, 3]):
        capture = perfdata.Capture(host=host)
        capture.event("shop:sale", fields={"price": "u32"})
        capture.comm(7, f"{host}-till", time=0)
        for time in times:
            capture.sample(7, 0x1000, time=time, fields={"price": time})
        capture.write(tmp_path / host)
    hits = script(tmp_path / "east", "-i", tmp_path / "west")
    assert [(hit["host"], hit["comm"], hit["fields"]["price"]) for hit in hits] == [
        (host, f"{host}-till", price) for price, host in enumerate(["east", "west", "west", "east"], 1)]


@pytest.mark.parametrize("flags, periods", [
    (["--time", "12.000000001,14"], [3, 4]), (["--time", ",11 14,"], [0, 1, 4]), (["--time", "50%/2"], [2, 3, 4]),
    (["--time", "0%-25%"], [0]), (["--pid", "1"], [0, 2, 4]), (["--tid", "11,13"], [1, 3]),
    (["-C", "0,2-3"], [0, 2, 3]), (["-c", "odd"], [1, 3]), (["--dsos", "timed_work"], [0, 2, 4]),
    (["-S", "work,take"], [0, 4]),
], ids=str)
def test_filters(tmp_path, binary, flags, periods):
    capture = perfdata.Capture()
    capture.event()
    program = capture.process(1, binary)
    for number, function in enumerate(["work", "work", "main", "main", "take"]):
        capture.comm(1 + number % 2, ["even", "odd"][number % 2], tid=10 + number)
        capture.sample(1 + number % 2, program.at(function), tid=10 + number, cpu=number, period=number,
                       time=(10 + number) * 10**9)
    assert [hit["period"] for hit in script(capture.write(tmp_path / "capture"), *flags)] == periods


@pytest.mark.parametrize("flags, message", [
    (["--time", "5,4"], "--time does not take"), (["--time", "60%/2"], "--time does not take"),
    (["--pid", "x"], "takes numbers"), (["-F", "iregs"], "'iregs' is not supported"),
    (["-s", "x.py"], "--format json"), (["--format", "json", "-F", "ip"], "fields of text"),
], ids=str)
def test_bad_flags(flags, message):
    assert message in lineprobe("script", "-i", "unread", *flags, status=2).stderr


HOSTILE = [b"=cmd()", b" +1", b'a,"b"', b"two\nlines", b"\x1b[31m", b"\xff\xfe", b"</script>", None]


@pytest.fixture
def hostile(tmp_path):
    capture = perfdata.Capture()
    capture.event("shop:sale", fields={"time": "s32", "item": "string"})
    capture.comm(7, "@evil\n\x1b")
    for item in HOSTILE:
        capture.sample(7, 0x1000, fields={"time": -1, "item": item})
    return capture.write(tmp_path / "capture")


def test_csv_keeps_hostile_strings_as_text(hostile):
    rows = list(csv.DictReader(io.StringIO(lineprobe("script", "-i", hostile, "--format", "csv").stdout), strict=True))
    assert [row["item"] for row in rows] == ["'=cmd()", "' +1", 'a,"b"', r"two\nlines", r"\x1b[31m", r"\xff\xfe",
                                             "</script>", ""]
    assert {(row["comm"], row["fields.time"]) for row in rows} == {(r"'@evil\n\x1b", "-1")}


def test_text_and_json_keep_hostile_strings_as_text(hostile):
    for flags in [], ["--brief"]:
        lines = lineprobe("script", "-i", hostile, *flags, errors="strict").stdout.splitlines()
        assert len(lines) == len(HOSTILE) and all(line.isprintable() for line in lines)
    expected = [item and item.decode(errors="replace") for item in HOSTILE]
    assert [hit["fields"]["item"] for hit in script(hostile)] == expected
    events = json.loads(lineprobe("script", "-i", hostile, "--format", "perfetto").stdout)["traceEvents"]
    assert [event["args"]["item"] for event in events if event["ph"] == "i"] == expected
