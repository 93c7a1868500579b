"""report's table: sort keys, fields, children and totals."""
import os
import pty
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import ARCH, LINEPROBE, ROOT, lineprobe, run
from perfdata import Binary, Branch, Capture
from reporting import (HOSTILE, HOSTILE_SHOWN, PID, add_stacks, body, by_keys, counts, new_capture, orchard, perf_table,
                       report, report_text, write_stacks)

PUBLIC = next((folder / "shared/captures" for folder in ROOT.parents if (folder / "shared/captures").is_dir()), None)
PERF_NAME_WIDTH = 20  # perf cuts the names at the ends of a branch
STACKS = {"main;left;pick": 5, "main;right;pick": 2, "main;climb;climb;climb;left": 2, "main": 1}


@pytest.mark.parametrize("flags, places", [([], r"orchard(_twin)?\.c:\d+"), (["--no-inline"], r"orchard\[\w+\]")])
def test_functions_with_one_name_are_told_apart(tmp_path, flags, places):
    capture, program = new_capture()
    for times, address in enumerate(re.findall(r"(\w+) t helper", orchard().ask("nm")), 1):
        for _ in range(times):
            capture.sample(PID, program.base + int(address, 16))
    rows = counts(capture.write(tmp_path / "capture"), "-s", "sym", *flags)
    assert sorted(rows.values()) == [1, 2]
    text = report_text(tmp_path / "capture", "-s", "sym", *flags)
    for name, place in rows:
        assert name == "helper" and re.fullmatch(places, place) and f"helper ({place})" in text


def test_children_and_self_equal_perfs_with_recursion_counted_once(tmp_path):
    capture = write_stacks(tmp_path / "capture", STACKS)
    rows = report(capture, "-s", "sym", "--no-inline")["events"][0]["rows"]
    ours = [(row["keys"]["sym"], row["children"], row["self"]) for row in rows]
    assert ours == [("main", 100, 10), ("pick", 70, 70), ("left", 70, 20), ("climb", 20, 0), ("right", 20, 0)]
    assert sorted(ours) == sorted((name, float(children[:-1]), float(own[:-1]))
                                  for children, own, name, *_ in perf_table(capture, "-s", "sym", "--no-inline"))


def test_children_are_not_made_up_when_they_are_not_counted(tmp_path):
    capture = write_stacks(tmp_path / "capture", STACKS)
    assert counts(capture, "-s", "sym", "--no-children", figure="children") == dict.fromkeys(["pick", "left", "main"])


def test_shares_follow_periods(tmp_path):
    capture, program = new_capture()
    add_stacks(capture, program, {"left": 3}, period=10)
    add_stacks(capture, program, {"right": 1}, period=70)
    capture.write(tmp_path / "capture")
    assert list(counts(tmp_path / "capture", "-s", "sym", figure="self").items()) == [("right", 70), ("left", 30)]
    assert body(report_text(tmp_path / "capture", "-s", "sym", "-n", "--show-total-period"))[1].split() == [
        "30.00%", "3", "30", "[.]", "left"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two events that share a field's name, in two threads."""
    capture = Capture()
    grow = capture.event("t:grow", fields={"size": "s64", "weight": "u64"})
    drop = capture.event("t:drop", fields={"size": "u32", "why": "string"})
    program = capture.process(PID, orchard())
    capture.fork(PID, PID, tid=101)
    capture.comm(PID, "worker", tid=101)
    for index, size in enumerate([100, 9, -5, 10, 10]):
        capture.sample(PID, program.at("pick"), event=grow, fields={"size": size, "weight": 2**64 - 1},
                       tid=PID + index % 2, cpu=index // 4, time=2 * 10**9 + index * 60 * 10**6)
    capture.sample(PID, program.at("left"), event=drop, fields={"size": 7, "why": HOSTILE})
    capture.lost(3, grow)
    return capture.write(tmp_path_factory.mktemp("mixed") / "capture")


@pytest.mark.parametrize("flags, expected", [
    ("-s comm", {"orchard": 3, "worker": 2}),
    ("-s pid,tid", {(100, 100): 3, (100, 101): 2}),
    ("-s cpu", {0: 4, 1: 1}),
    ("-s time", {2 * 10**9: 2, 21 * 10**8: 2, 22 * 10**8: 1}),
    ("-s time --time-quantum 1s", {2 * 10**9: 5}),
    ("-s event,host,dso,srcfile", {("grow", "testhost", "orchard", "orchard.c"): 5}),
    ("-s symbol", {"pick": 5}),
    ("-s relline", {{"amd64": "pick:1", "arm64": "pick:2"}[ARCH]: 5}),  # as addr2line has its first instruction
    ("-s size", {10: 2, -5: 1, 9: 1, 100: 1}),
    ("-s size,overhead", {-5: 1, 9: 1, 10: 2, 100: 1}),
    ("-s t:grow.size --percent-limit 30", {10: 2}),
    ("-s drop.size", {None: 5}),
    ("-s weight", {2**64 - 1: 5}),
    ("-s +cpu --tid 101", {("worker", "orchard", "pick", 0): 2}),
])
def test_sort_keys(mixed, flags, expected):
    assert list(by_keys(report(mixed, *flags.split())["events"][0]["rows"]).items()) == list(expected.items())


def test_every_summary_has_kept_and_lost(mixed):
    stats = report(mixed, "--stats")
    assert (stats["samples"], stats["lost"], stats["records"]["SAMPLE"]) == (6, 3, 6)
    assert [(event["event"], event["samples"], event["lost"], "rows" in event) for event in stats["events"]] == [
        ("grow", 5, 3, False), ("drop", 1, 0, False)]
    for flags in [], ["--stats"], ["--format", "svg"], ["--format", "html"]:
        assert "6 hits kept, 3 lost" in report_text(mixed, *flags)
    assert "6 hits kept, 3 lost" in lineprobe("report", "-i", mixed, "--format", "folded").stderr


def test_hostile_strings_stay_text(mixed):
    text = report_text(mixed, "-s", "why")
    assert HOSTILE_SHOWN in text and "\x1b" not in text
    assert list(by_keys(report(mixed, "-s", "why")["events"][1]["rows"])) == [HOSTILE.decode(errors="replace")]


def test_parent_equals_perfs(tmp_path):
    capture = write_stacks(tmp_path / "capture", STACKS)
    flags = ["--no-children", "-s", "parent", "-p", "^(climb|right)$"]
    assert counts(capture, *flags) == {"[other]": 6, "climb": 2, "right": 2}
    flags += ["-x", "-n"]
    assert counts(capture, *flags) == {name: int(count) for _, count, name in perf_table(capture, *flags)}


def test_captures_of_several_hosts_merge(tmp_path):
    for host, count in ("web1", 3), ("web2", 4):
        capture, program = new_capture(host=host)
        add_stacks(capture, program, {"pick": count, "left": 1})
        capture.write(tmp_path / host)
    assert counts(tmp_path / "web1", "-i", tmp_path / "web2", "-s", "sym") == {"pick": 7, "left": 2}
    assert counts(tmp_path / "web1", "-i", tmp_path / "web2", "-s", "host") == {"web2": 5, "web1": 4}


@pytest.mark.parametrize("flags, status, message", [
    ("-s sise", 2, "the fields of grow are: size, weight"),
    ("-s ,", 2, "names no sort key"),
    ("-s " + ",".join(f"k{number}" for number in range(33)), 2, "at most 32"),
    ("-g graph,dwarf", 2, "-g does not take 'dwarf'"),
    ("-g 1,2,3", 2, "-g does not take '3'"),
    ("--percent-limit 101", 2, "from 0 to 100"),
    ("--time-quantum 0", 2, "such as 10ms"),
    ("-p (", 2, "regular expression"),
    ("--format pdf", 2, "choose from"),
    ("--stats --format svg", 2, "text or JSON"),
    ("--hierarchy", 2, "not supported"),
    ("-b -p main", 2, "no stack to find a parent in"),
    ("-b --format svg", 2, "no stacks to export"),
    ("-b", 1, "no branch stacks"),
    ("-s sym_from", 1, "no branch stacks"),
    ("--mem-mode", 1, "no data addresses"),
])
def test_a_bad_request_is_explained_and_replaces_no_file(mixed, tmp_path, flags, status, message):
    (tmp_path / "old").write_text("kept")
    assert message in lineprobe("report", "-i", mixed, "-o", tmp_path / "old", *flags.split(), status=status).stderr
    assert (tmp_path / "old").read_text() == "kept"


def test_a_terminal_gets_the_pager_and_colour(mixed, tmp_path):
    _, terminal = ends = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "LINEPROBE_PAGER": f"cat > {tmp_path / 'paged'}"}
    environment.pop("NO_COLOR", None)
    lineprobe("report", "-i", mixed, env=environment, capture_output=False, stdout=terminal, stderr=subprocess.PIPE)
    for end in ends:
        os.close(end)
    paged = (tmp_path / "paged").read_text()
    assert "\x1b[31m" in paged and re.sub("\x1b\\[\\d*m", "", paged) == report_text(mixed)


def write_payloads(path, distinct):
    capture, program = new_capture("t:grow", callchain=True, fields={"size": "u64"})
    for index in range(60000):
        caller = ("left", "right", "climb")[index * index % 3]
        capture.sample(PID, program.at("pick", index % 7), [program.at(caller, 1 + index % 4), program.at("main", 1)],
                       tid=PID + index % 5, fields={"size": index % distinct})
    return capture.write(path)


def test_threads_do_not_change_the_output(tmp_path):
    capture = write_payloads(tmp_path / "capture", 13)
    for flags in ["-s", "sym,size,tid", "-g", "address,0"], *(["--format", name] for name in ("pprof", "html")):
        outputs = {lineprobe("report", "-i", capture, "-j", threads, *flags, text=False, errors=None).stdout
                   for threads in (1, 4)}
        assert len(outputs) == 1


def test_a_long_table_of_values_is_whole_and_in_order(tmp_path):
    capture, program = new_capture("t:fetch", fields={"url": "string", "size": "s32"})
    hits = [(f"/items/{index * index % 30011}/{'x' * 40}", index % 2 - 1) for index in range(30011)]
    for url, size in hits:
        capture.sample(PID, program.at("pick"), fields={"url": url, "size": size})
    path, expected = capture.write(tmp_path / "capture"), Counter(url for url, _ in hits)
    in_order = sorted(expected.items(), key=lambda row: (-row[1], row[0]))
    assert list(counts(path, "-s", "url", "-j", 4).items()) == in_order
    assert list(counts(path, "-s", "size,overhead,url").items()) == sorted(((size, url), 1) for url, size in hits)
    lineprobe("report", "-i", path, "-n", "-s", "url", "-o", tmp_path / "text")
    assert [line.split()[1:] for line in body((tmp_path / "text").read_text())] == [
        [str(count), f'"{url}"'] for url, count in in_order]


def test_memory_does_not_follow_the_payloads_thorough(tmp_path):
    def peak_kilobytes(distinct, *flags):
        capture = write_payloads(tmp_path / "capture", distinct)
        timed = run("/usr/bin/time", "-f", "%M", LINEPROBE, "report", "-i", capture, "-j", 1, *flags)
        return int(timed.stderr.split()[-1])

    few = peak_kilobytes(1)
    assert peak_kilobytes(60000) < few + 2000 < peak_kilobytes(60000, "-s", "size")


@pytest.mark.skipif(not PUBLIC, reason="the public captures are not beside the checkout")
@pytest.mark.parametrize("name, flags", [
    ("quipper-callgraph-3.8", "-s comm,dso"),
    ("quipper-forkexit-3.8", "-s comm,dso"),
    ("quipper-hw_and_sw-3.4", "-s comm,dso"),
    ("quipper-armv7-3.4", "-s comm,dso"),
    ("quipper-branch-4.14", "-b -s comm,dso_from,dso_to"),
    ("quipper-callgraph_and_branch-3.8", "-b -s dso_from,dso_to,mispredict"),
    ("autofdo-lbr-cycles", "-b -s dso_from,dso_to,mispredict,cycles"),
    ("quipper-weight_struct", "--mem-mode -s local_weight,dso,tlb,snoop,locked"),
])
def test_public_captures_count_as_in_perf(name, flags):
    capture, flags = PUBLIC / f"{name}.data", ["--no-children", *flags.split()]
    width = flags[-1].count(",") + 1
    theirs, ours = Counter(), Counter()
    for _, samples, period, *keys in perf_table(capture, "-n", "--show-total-period", *flags):
        keys = tuple(key[:PERF_NAME_WIDTH] for key in keys[:width])
        theirs.update({(keys, "samples"): int(samples), (keys, "period"): int(period)})
    for row in (row for event in report(capture, *flags)["events"] for row in event["rows"]):
        keys = tuple(str(key)[:PERF_NAME_WIDTH] for key in row["keys"].values())
        ours.update({(keys, figure): row[figure] for figure in ("samples", "period")})
    assert ours == theirs


def test_namesakes_in_two_files_say_where_they_are_only_if_no_column_does(tmp_path):
    capture = Capture()
    capture.event("cycles", branches=True)
    for pid, name in (1, "one"), (2, "two"):
        program = capture.process(pid, Binary(shutil.copy(orchard().path, tmp_path / name)))
        capture.sample(pid, program.at("main"), branches=[Branch(program.at("main"), 0, mispredicted=pid == 1)])
    path = capture.write(tmp_path / "capture")

    def rows(keys):
        return [line.split()[1:] for line in report_text(path, "-q", "-s", keys).splitlines() if "%" in line]

    assert rows("sym") == [["[.]", "main", "(one)"], ["[.]", "main", "(two)"]]
    assert rows("dso,sym") == [["one", "[.]", "main"], ["two", "[.]", "main"]]
    assert rows("dso_from,sym_from,mispredict") == [["one", "[.]", "main", "Y"], ["two", "[.]", "main", "N"]]
