"""diff: counts beside shares, and rows that match across a rebuild."""
import re

import pytest
from harness import lineprobe, run
from perfdata import Binary, Capture
from reporting import PID, add_stacks, changes, diff, new_capture, orchard, write_stacks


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
