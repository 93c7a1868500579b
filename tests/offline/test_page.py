"""The HTML report of made-up captures: odd, hostile, deep and large ones."""
import os
import re
import shutil

import pytest
from browser import Browser
from harness import PROGRAMS
from page import assert_table_is, frames, make_page, number, passing, ranking, values
from perfdata import Branch
from reporting import HOSTILE, HOSTILE_SHOWN, PID, new_capture, orchard, report, report_text, write_stacks

pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


def write_many(path, count, fields):
    capture, program = new_capture("t:open", callchain=True, fields={"size": "u64", "path": "string"})
    capture.comm(PID, b"<img src=x>")
    pick, main = program.at("pick"), program.at("main", 1)
    stacks = [[program.at(caller, 1), main] for caller in ("left", "left", "left", "right")]
    for index in range(count):
        capture.sample(PID, pick, stacks[index % 4], tid=PID + index % 100, fields=fields(index))
    capture.lost(7)
    return capture.write(path)


def test_histograms_timelines_losses_and_hostile_strings(page, tmp_path):
    capture = write_many(tmp_path / "<b>capture", 3000,
                         lambda index: {"size": index, "path": [HOSTILE, None, "/etc"][index % 3]})
    page.open(make_page(capture, "-s", "comm,path"))
    tiles = dict(page.cells(".tile"))
    assert [tiles[name] for name in ("Hits lost", "Unavailable values", "Threads")] == ["7", "1,000", "100"]
    assert page.texts(".figures b") == ["0", "1499", "2969", "2999"]
    page.press("3", "Home")
    buckets = []
    for _ in range(32):
        buckets.append([number(each) for each in re.findall(r"[\d,]+", page.texts("#tip")[0])[:3]])
        page.press("ArrowRight")
    assert sum(hits for *_, hits in buckets) == 3000 and all(hits == high + 1 - low for low, high, hits in buckets)
    for _ in range(2):
        page.click("#timeline .button", "Show more")
    assert page.texts("#timeline .list .number") == ["30"] * 100

    page.click(".chart .ranked", '"</script>')
    page.open(page.evaluate("location.href"))
    assert passing(page) == 1000
    page.click("#table tbody .link")
    assert passing(page) == 10
    text = page.evaluate("document.body.textContent")
    assert HOSTILE_SHOWN in text and "<img src=x>" in text and "<b>capture" in text
    assert page.evaluate("[document.scripts.length, document.images.length, typeof x]") == [3, 0, "undefined"]


def test_the_table_sorts_numbers_as_numbers_and_large_ones_stay_exact(page, tmp_path):
    sizes = [9, 10, 100, 2 ** 64 - 2, 2 ** 64 - 1]
    url = make_page(write_many(tmp_path / "capture", 5, lambda index: {"size": sizes[index], "path": ""}),
                    "-s", "size", "--no-children")
    page.open(url)
    for order in sizes, sizes[::-1]:
        page.click("#table th button", "size")
        assert [int(row[-1]) for row in page.cells("#table tbody tr")] == order
    page.click("#table input")
    page.press(*"100")
    assert page.cells("#table tbody tr") == [["1", "20.00%", "100"]]
    page.open(f"{url}#open.size={sizes[-1]}")
    assert values(page, "open.size") == {str(sizes[-1]): 1}


@pytest.mark.parametrize("address", ["thread=0", "time=9..x", "no.such=1", "row=;", "callers=%25;", "constructor=1"])
def test_a_link_that_fits_another_report_matches_nothing(page, tmp_path, address):
    page.open(make_page(write_stacks(tmp_path / "capture", {"main;pick": 2})) + f"#{address}")
    assert passing(page) == 0
    page.press("Backspace")
    assert passing(page) == 2


def test_a_report_without_hits(page, tmp_path):
    page.open(make_page(write_stacks(tmp_path / "capture", {})))
    assert passing(page) == 0


@pytest.mark.parametrize("order", ["caller", "callee"])
def test_shares_go_by_period_and_recursion_counts_once(page, tmp_path, order):
    capture, program = new_capture(callchain=True)
    for period, leaf, callers in (10, "pick", "climb climb main"), (30, "climb", "climb main"), (60, "pick", "main"):
        capture.sample(PID, program.at(leaf), [program.at(name, 1) for name in callers.split()], period=period)
    path = capture.write(tmp_path / "capture")
    page.open(make_page(path, "-s", "sym", "-g", f"period,{order}") + "#graph=inverted")
    assert_table_is(page, report(path, "-s", "sym")["events"][0])
    assert (frames(page)["pick"], frames(page)["main"]) == (70, 60)


def test_branches_are_counted_as_in_the_json_report(page, tmp_path):
    capture, program = new_capture(branches=True)
    branches = [Branch(program.at("main"), program.at(name)) for name in ("left", "left", "right")]
    for _ in range(2):
        capture.sample(PID, program.at("main"), branches=branches)
    path = capture.write(tmp_path / "capture")
    page.open(make_page(path, "-b", "-s", "sym_to"))
    assert page.cells("#table tbody tr") == [[str(row["samples"]), f"{row['self']:.2f}%", row["keys"]["sym_to"]]
                                             for row in report(path, "-b", "-s", "sym_to")["events"][0]["rows"]]
    assert page.texts("#filters strong") == ["All 6 branches"]


def test_search_brings_a_narrow_match_in_a_deep_stack_into_view(page, tmp_path):
    deep = ";".join(["main", "right", *["climb"] * 4000, "pick"])
    page.open(make_page(write_stacks(tmp_path / "capture", {deep: 1, "main;left;pick": 1999})) + "#graph=inverted")
    page.press("/", *"righ")
    assert page.texts("#found") == ["1 frame, in 0.05% of the 2,000 hits shown"]
    page.point("#cursor.found")
    assert page.texts("#tip")[0].startswith("right\n1 hit\n")
    assert page.evaluate("document.querySelector('#graph .scroll').scrollTop") > 70_000
    page.press("ArrowDown", "Enter")
    assert passing(page) == 1 and frames(page)["right"] == 100 and len(page.texts(".frame")) <= 40


def test_a_frame_too_narrow_for_its_name_can_be_chosen(page, tmp_path):
    page.open(make_page(write_stacks(tmp_path / "capture", {"main;left": 99, "main;right": 1})))
    page.click_at(page.point(".frame", "left", across=1.005))
    assert page.texts(".filter") == ["main → right"] and passing(page) == 1


def test_a_source_file_newer_than_the_binary_is_pointed_out(tmp_path):
    capture = write_stacks(tmp_path / "capture", {"pick": 1})
    source = shutil.copy(PROGRAMS / "orchard.c", tmp_path)
    for age, mark in (-100, '"newer":false'), (100, '"newer":true'):
        os.utime(source, (0, orchard().path.stat().st_mtime + age))
        assert mark in report_text(capture, "--format", "html", "--source", tmp_path)


def test_a_sample_has_exact_totals_and_rare_values_and_marks_its_estimates_thorough(page, tmp_path):
    count = 300_000
    capture = write_many(tmp_path / "capture", count, lambda index: {
        "size": 1 << 40 if index == 250_001 else index, "path": "/rare" if index % 100_000 == 77_777 else "/usual"})
    url = make_page(capture, "-s", "sym")
    page.open(url)
    assert "holds a sample" in page.texts(".warning")[0] and passing(page) == count
    assert_table_is(page, report(capture, "-s", "sym")["events"][0])
    assert values(page, "open.path") == {'"/usual"': count - 3, '"/rare"': 3}
    assert page.texts(".figures b")[::3] == ["0", str(1 << 40)]
    assert page.texts("#timeline .list .number")[0] == "3,000"

    page.click(".chart .ranked", '"/rare"')
    assert passing(page) == sum(ranking(page, "#callers").values()) == len(page.cells("#hits tbody tr")) == 3
    page.open(f"{url}#open.size=>{count}")
    assert len(page.cells("#hits tbody tr")) == 1

    page.open(f"{url}#open.size=<100000")
    figures = page.texts("#filters strong, .ranked .number, .track .number, .figures b, .heat:not(i), "
                         "#table td.number, #probes .share, .chip .muted")
    assert len(figures) > 30 and all(re.search("[≈≥]", figure) for figure in figures if figure)
    assert page.texts("#source .chip .muted")[0] == " ≥1"
    assert not any(page.each(".badge", "it.hidden"))
    assert abs(number(figures[0].split()[0][1:]) - 100_000) < 1000


def test_long_values_make_the_sample_smaller_thorough(page, tmp_path):
    capture = write_many(tmp_path / "capture", 10_000, lambda index: {"size": 0, "path": f"{index:x>4000}"})
    page.open(make_page(capture))
    assert (tmp_path / "capture.html").stat().st_size < 25 << 20
    assert "holds a sample" in page.texts(".warning")[0] and passing(page) == 10_000
