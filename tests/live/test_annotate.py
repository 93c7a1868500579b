"""annotate, against the program's own numbers and objdump."""
import os
import re
import shutil

import pytest
from harness import PROGRAMS, json_lines, line_of, lineprobe, record, run


@pytest.fixture
def capture(tmp_path):
    """Eight calls of reached(), with depths of 0, 4 and six times 7."""
    (tmp_path / "src").mkdir()
    source = shutil.copy(PROGRAMS / "stacks.c", tmp_path / "src")
    os.utime(source, (0, 10**9))
    run("gcc", "-g", "-O2", source, "-o", tmp_path / "stacks")
    record(tmp_path / "capture", "reached:2 depth", "folded:2", command=[tmp_path / "stacks", "plain", 8])
    return tmp_path / "capture"


def annotate(capture, *argv):
    (result,) = json_lines(lineprobe("annotate", "-i", capture, "--format", "json", *argv).stdout)
    return result["functions"]


def test_hits_and_commonest_values(capture):
    (function,) = annotate(capture, "reached")
    number = line_of("stacks.c", "in reached")
    assert [(line["line"], line["samples"]) for line in function["lines"]] == [
        (number - 2, 0), (number - 1, 0), (number, 8), (number + 1, 0)]
    assert function["lines"][2]["events"][0]["fields"]["depth"]["commonest"] == [
        {"value": 7, "count": 6}, {"value": 0, "count": 1}, {"value": 4, "count": 1}]
    text = lineprobe("annotate", "-i", capture, "reached").stdout
    assert re.search(rf"8 100.00% +{number} +sink = depth;.*\n +\^ depth = 7 \(6\), 0 \(1\), 4 \(1\)\n", text)


def test_choice_of_function(capture):
    assert [function["sym"] for function in annotate(capture)] == ["folded", "reached"]
    (caller,) = annotate(capture, "inn*")
    assert [line["line"] for line in caller["lines"] if line["samples"]] == [line_of("stacks.c", "calls folded")]
    assert "no hit is in a function called 'main'" in lineprobe("annotate", "-i", capture, "main", status=1).stderr


def test_instructions_are_those_of_objdump(capture):
    (function,) = annotate(capture, "--asm", "folded")
    listing = run("objdump", "--disassemble=inner", "--no-show-raw-insn", capture.parent / "stacks").stdout
    instructions = function["instructions"]
    assert [it["address"] for it in instructions] == ["0x" + it for it in re.findall(r"^ +(\w+):\t", listing, re.M)]
    (call,) = [it for it in instructions if it["target"]]
    assert (call["target"], call["line"]) == ("reached", line_of("stacks.c", "calls reached"))
    assert sum(it["samples"] for it in instructions) == 8
    text = lineprobe("annotate", "-i", capture, "--asm", "folded").stdout
    assert "reached(depth);" in text and re.search(rf"<inner\+{call['offset']}> +(call|bl).* <reached>", text)


def test_source_that_moved_or_changed(capture):
    old, new = capture.parent / "src", capture.parent / "new"
    old.rename(new)
    assert "not found" in lineprobe("annotate", "-i", capture, "reached").stdout
    for search in new, f"{old}={new}":
        text = lineprobe("annotate", "-i", capture, "-s", search, "reached").stdout
        assert "sink = depth" in text and "newer" not in text

    source = new / "stacks.c"
    source.write_text(source.read_text().replace("in reached", "\x1b[2J").replace("\n", "\r\n"))
    os.utime(source, (0, 4 * 10**9))
    text = lineprobe("annotate", "-i", capture, "-s", new, "reached").stdout
    assert "newer than the binary" in text and "\\x1b[2J */\n" in text
