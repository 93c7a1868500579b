"""Folded stacks, SVG, pprof and the path into SQL, each read by its real consumer."""
import gzip
import re
import xml.etree.ElementTree as ElementTree

import pytest
from harness import line_of, run
from reporting import (HOSTILE, HOSTILE_SHOWN, PID, add_stacks, browse, new_capture, offset_in_weigh, report_text,
                       write_stacks)

STACKS = {"main;left;weigh": 6, "main;right;pick": 3, "main": 1}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    return write_stacks(tmp_path_factory.mktemp("stacks") / "capture", STACKS)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    capture, program = new_capture("t:open", callchain=True, fields={"path": "string"})
    capture.comm(PID, b"<b>;\n\x1b\xff")
    add_stacks(capture, program, {"main;pick": 2}, fields={"path": HOSTILE})
    return capture.write(tmp_path_factory.mktemp("hostile") / "capture")


def test_folded_stacks(stacks):
    assert report_text(stacks, "--format", "folded").splitlines() == [
        "orchard;main 1", "orchard;main;left;pick;sort_out;weigh 6", "orchard;main;right;pick 3"]
    turned = report_text(stacks, "--format", "folded", "-s", "host,tid", "-g", "callee")
    assert "testhost;tid=100;pick;right;main 3\n" in turned


def test_folded_stacks_keep_hostile_strings_in_their_frames(hostile):
    (line,) = report_text(hostile, "--format", "folded", "-s", "comm,path").splitlines()
    comm, path, *rest = line.split(";")
    assert comm == r"<b>\x3b\n\x1b\xff" and HOSTILE_SHOWN.replace(";", r"\x3b") in path and rest == ["main", "pick 2"]


def test_a_flame_graph_has_frames_as_wide_as_their_hits(stacks):
    frames = {group.find(f"{SVG}title").text: group.find(f"{SVG}rect").attrib
              for group in ElementTree.fromstring(report_text(stacks, "--format", "svg")).iter(f"{SVG}g")}
    whole, left, right = (frames[title] for title in (
        "all (10 hits, 100.00%)", "left (6 hits, 60.00%)", "right (3 hits, 30.00%)"))
    assert float(left["width"]) == pytest.approx(0.6 * float(whole["width"]))
    assert float(right["x"]) == pytest.approx(float(left["x"]) + float(left["width"]))
    assert float(frames["weigh (inline) (6 hits, 60.00%)"]["y"]) < float(left["y"]) == float(right["y"])


def test_a_browser_shows_hostile_strings_in_a_flame_graph_as_text_thorough(hostile, tmp_path):
    report_text(hostile, "--format", "svg", "-s", "comm,path", "-o", tmp_path / "flame.svg")
    dom, errors = browse(tmp_path / "flame.svg", tmp_path)
    shown = ElementTree.fromstring(dom)
    assert not errors
    assert {node.tag[len(SVG):] for node in shown.iter()} == {"svg", "style", "rect", "text", "g", "title"}
    assert any(HOSTILE_SHOWN in title.text for title in shown.iter(f"{SVG}title"))


def test_the_deepest_stack_that_a_sample_can_hold(tmp_path):
    capture, program = new_capture(callchain=True)
    capture.sample(PID, program.at("pick"), [program.at("pick", offset_in_weigh() + 1)] * 8000)
    deep = capture.write(tmp_path / "capture")
    frames = report_text(deep, "--format", "folded").split(";")
    assert frames[1] == "[cut short]" and len(frames) == 2 + 8192
    for flags in ["-g", "flat"], ["--format", "svg"], ["--format", "html"]:
        assert "[cut short]" in report_text(deep, *flags)


def pprof(capture, folder, report_flags, *flags):
    report_text(capture, "--format", "pprof", "-o", folder / "profile.pb.gz", *report_flags)
    assert gzip.decompress((folder / "profile.pb.gz").read_bytes())
    return run("go", "tool", "pprof", *flags, folder / "profile.pb.gz").stdout


def test_pprof_reads_counts_lines_and_inline_frames(stacks, tmp_path):
    rows = re.findall(r"^ +(\d+) .*% +(\d+) +[\d.]+% +(.*)$", pprof(stacks, tmp_path, [], "-top"), re.M)
    assert {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows} == {
        "weigh (inline)": (6, 6), "sort_out (inline)": (0, 6), "pick": (3, 9), "left": (0, 6), "right": (0, 3),
        "main": (1, 10)}
    assert re.search(rf"6 +60.00%.* weigh .*orchard.c:{line_of('orchard.c', 'in weigh')}\b",
                     pprof(stacks, tmp_path, [], "-top", "-lines"))


def test_pprof_has_fields_as_labels(hostile, tmp_path):
    tags = pprof(hostile, tmp_path, ["-s", "path"], "-tags")
    assert "path: Total 2" in tags and HOSTILE_SHOWN in tags and "\x1b" not in tags
