"""The HTML report, used in headless Chromium. html_driver.js does the clicking and typing."""
import html
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import PROGRAMS, line_of, record
from reporting import HOSTILE, HOSTILE_SHOWN, PID, browse, new_capture, orchard, report_text, write_stacks


def use(capture, folder, *flags):
    page = folder / "report.html"
    driver = Path(__file__).with_name("html_driver.js").read_text()
    page.write_text(report_text(capture, "--format", "html", *flags).replace("</body>", f"<script>{driver}</script>"))
    dom, errors = browse(page, folder)
    assert not errors
    return json.loads(html.unescape(re.search(r"{.*}", dom, re.S)[0]))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    record(folder / "capture", "-g", f"p=orchard.c:{line_of('orchard.c', 'in pick')} grams label",
           command=[orchard().path, 10])
    return use(folder / "capture", folder, "-s", "grams,label", "--no-children")


def test_the_summary_and_no_network(seen):
    assert [seen["tiles"][name] for name in ("Hits kept", "Hits lost", "Unavailable values")] == ["40", "0", "0"]
    assert seen["fetched"] == 0


def test_the_table_sorts_numbers_as_numbers_and_filters(seen):
    assert [row[2] for row in seen["ascending"]] == ["-1", "9", "10", "100"]
    assert seen["descending"] == seen["ascending"][::-1]
    assert seen["filtered"] == [["25.00%", "10", "-1", '"right"']]


def test_the_flame_graph_zooms_and_searches(seen):
    assert (seen["frames"]["all"], seen["frames"]["right"], seen["frames"]["climb"]) == (100, 25, 25)
    assert seen["zoomed"]["right"] == seen["zoomed"]["pick"] == 100 and "climb" not in seen["zoomed"]
    assert seen["reset"] == seen["frames"]
    assert seen["found"][0] == ["climb"] * 4 and "25.00% match" in seen["found"][1]


def test_the_source_has_heat_and_values(seen):
    lines = {int(line): (hits, calls, code.strip()) for hits, calls, line, code in seen["source"]}
    assert lines[line_of("orchard.c", "in pick")][:2] == ("40", "")
    assert lines[line_of("orchard.c", "climb(3)")] == ("", "10", "climb(3);")
    assert seen["values"][1] == 'label"left" ×30"right" ×10'


def test_a_source_file_newer_than_the_binary_is_pointed_out(tmp_path):
    capture = write_stacks(tmp_path / "capture", {"pick": 1})
    source = shutil.copy(PROGRAMS / "orchard.c", tmp_path)
    for age, mark in (-100, '"newer":false'), (100, '"newer":true'):
        os.utime(source, (0, orchard().path.stat().st_mtime + age))
        assert mark in report_text(capture, "--format", "html", "--source", tmp_path)


def write_many(path, count):
    capture, program = new_capture("t:open", callchain=True, fields={"size": "u64", "path": "string"})
    capture.comm(PID, b"<img src=x>")
    for index in range(count):
        capture.sample(PID, program.at("pick"), [program.at("main", 1)], tid=PID + index % 100,
                       fields={"size": index, "path": [HOSTILE, None, "/etc"][index % 3]})
    capture.lost(7)
    return capture.write(path)


def test_histograms_timelines_losses_and_hostile_strings_thorough(tmp_path):
    seen = use(write_many(tmp_path / "<b>capture", 3000), tmp_path, "-s", "comm,path")
    assert [seen["tiles"][name] for name in ("Hits lost", "Unavailable values", "Threads")] == ["7", "1,000", "100"]
    buckets = [list(map(int, re.findall(r"\d+", bar.replace(",", "")))) for bar in seen["bars"]]
    assert sum(hits for *_, hits in buckets) == 3000
    assert all(hits == len(range(start, min(end, 3000))) for start, end, hits in buckets)
    assert seen["tracks"] == [["30", True]] * 64 + [["1,080", True]]
    assert HOSTILE_SHOWN in seen["text"] and "<img src=x>" in seen["text"]
    assert seen["scripts"] == 3 and "img" not in seen["tags"]


def test_the_page_does_not_grow_with_the_hits(tmp_path):
    small, large = (len(report_text(write_many(tmp_path / "capture", count), "--format", "html", "-s", "size"))
                    for count in (5000, 50000))
    assert large < 1.2 * small < 1_000_000
