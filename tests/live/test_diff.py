"""diff: counts beside shares, and rows that match across a rebuild."""
import json
import re

import pytest
from harness import PROGRAMS, line_of, lineprobe, record, run
from perfdata import Binary, Capture
from reporting import PID, add_stacks, body, by_keys, new_capture, orchard, write_stacks


def diff(*argv):
    return json.loads(lineprobe("diff", "--format", "json", *argv).stdout)


def changes(event):
    return {key: (old, new) for (key, old), new in zip(by_keys(event["rows"], "old").items(),
                                                       by_keys(event["rows"], "new").values())}


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """The orchard program with every function seven lines further down, and at other addresses."""
    folder = tmp_path_factory.mktemp("rebuilt")
    padding = "int padding(void) { return 1; }" + "\n" * 7
    (folder / "orchard.c").write_text(padding + (PROGRAMS / "orchard.c").read_text())
    run("gcc", "-g", "-O2", "orchard.c", PROGRAMS / "orchard_twin.c", "-o", "orchard", cwd=folder)
    return folder / "orchard"


def test_halved_hits_show_as_such_on_any_key(tmp_path):
    for rounds in 10, 5:
        record(tmp_path / "perf.data", "pick fruit", command=[orchard().path, rounds])
    text = lineprobe("diff", "-s", "fruit", cwd=tmp_path).stdout
    assert [line.split() for line in body(text)] == [["30", "15", "-15", "-50.00%", "75.00%", "75.00%", "APPLE"],
                                                     ["10", "5", "-5", "-50.00%", "25.00%", "25.00%", "PEAR"]]
    assert "40 hits kept, 0 lost" in text and "20 hits kept, 0 lost" in text


def test_probes_and_lines_match_across_a_rebuild(tmp_path, rebuilt):
    lines = [line_of("orchard.c", marker) for marker in ("in pick", "in weigh")]
    record(tmp_path / "old", *(f"orchard.c:{line}" for line in lines), command=[orchard().path, 1])
    record(tmp_path / "new", *(f"orchard.c:{line + 7}" for line in reversed(lines)), command=[rebuilt, 2])
    events = diff(tmp_path / "old", tmp_path / "new", "-s", "sym,srcline")["events"]
    assert sorted(item for event in events for item in changes(event).items()) == [
        (("pick", f"orchard.c:{lines[0] + 7}"), (4, 8)), (("weigh", f"orchard.c:{lines[1] + 7}"), (4, 8))]


def test_namesakes_match_by_their_files(tmp_path, rebuilt):
    for name, binary, factor in ("old", orchard(), 1), ("new", Binary(rebuilt), 10):
        capture = Capture()
        program = capture.process(PID, binary)
        for address, file in re.findall(r"(\w+) t helper\s+(\S+):", binary.ask("nm", "-l")):
            for _ in range(factor * (2 if "twin" in file else 1)):
                capture.sample(PID, program.base + int(address, 16))
        capture.write(tmp_path / name)
    assert list(changes(diff(tmp_path / "old", tmp_path / "new")["events"][0]).values()) == [(2, 20), (1, 10)]


def test_overloads_match_by_their_order(tmp_path):
    source = "int f(int n) { return n; }\nint f(long n) { return n; }\nint main() {}\n"
    for name, shift, hits in ("old", 0, (1, 5)), ("new", 1, (30, 20)):
        (tmp_path / "f.cc").write_text("\n" * shift + source)
        run("g++", "-g", "f.cc", "-o", f"{name}.elf", cwd=tmp_path)
        capture = Capture()
        program = capture.process(PID, Binary(tmp_path / f"{name}.elf"))
        for symbol in ["_Z1fi"] * hits[0] + ["_Z1fl"] * hits[1]:
            capture.sample(PID, program.at(symbol))
        capture.write(tmp_path / name)
    for key in "sym", "srcline":
        (event,) = diff(tmp_path / "old", tmp_path / "new", "-s", key)["events"]
        assert list(changes(event).values()) == [(1, 30), (5, 20)]


def test_rows_that_come_and_go(tmp_path):
    old = write_stacks(tmp_path / "old", {"main;left": 4, "main;pick": 95, "main;twin": 1})
    new = write_stacks(tmp_path / "new", {"main;right": 9, "main;pick": 90, "main;twin": 1})
    (event,) = diff(old, new)["events"]
    assert list(changes(event).items()) == [("right", (0, 9)), ("pick", (95, 90)), ("left", (4, 0)), ("twin", (1, 1))]
    assert [row["change_percent"] for row in event["rows"]] == [None, pytest.approx(-500 / 95), -100, 0]
    assert list(changes(diff(old, new, "--percent-limit", 92)["events"][0]).items()) == [("pick", (95, 90))]
    assert changes(diff(old, new, "--children")["events"][0])["main"] == (100, 100)


def test_events_on_one_side_only(tmp_path):
    for name, other in ("old", "instructions"), ("new", "branches"):
        capture = Capture()
        events = [capture.event(other), capture.event("cycles")]
        program = capture.process(PID, orchard())
        for event in events:
            add_stacks(capture, program, {"pick": 2}, event=event)
        capture.write(tmp_path / name)
    assert [(event["event"], event["old"], event["new"]) for event in diff(tmp_path / "old", tmp_path / "new")["events"]
            ] == [("cycles", 2, 2), ("instructions", 2, 0), ("branches", 0, 2)]
    assert "'branches' (new only)" in lineprobe("diff", tmp_path / "old", tmp_path / "new").stdout


def test_bad_requests(tmp_path):
    capture = new_capture()[0].write(tmp_path / "capture")
    assert "two captures" in lineprobe("diff", capture, capture, capture, status=2).stderr
    assert "missing" in lineprobe("diff", capture, tmp_path / "missing", status=1).stderr
    assert "not supported" in lineprobe("diff", "-c", "ratio", capture, capture, status=2).stderr
