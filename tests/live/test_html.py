"""The HTML report of a threaded program, used in headless Chromium with a real pointer and real keys."""
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from browser import Browser
from harness import PROGRAMS, build, line_of, lineprobe, record, run, script
from page import assert_table_is, frames, make_page, number, passing, ranking, values
from reporting import browse, report

pytestmark = pytest.mark.xdist_group("page of tellers")
ENTRY, RETURN = "withdraw", "withdraw__return"

# Each of three threads makes 1,000 calls. A quarter are for the rent, and those over 900 fail.
CALLS, RENTS, FAILURES = 3000, 750, 3 * len(range(904, 1000, 4))


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "capture"
    record(path, "--call-graph=fp", "withdraw amount reason account=*from", "withdraw%return $retval",
           command=[build("tellers.c", "gcc -O0 -pthread"), 1000])
    return path


@pytest.fixture(scope="module")
def url(capture):
    return make_page(capture, "-s", "sym")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as opened:
        yield opened


@pytest.fixture
def page(browser, url):
    browser.resize(1400, 1000)
    browser.open(url)
    return browser


def source_counts(page):
    return {int(line): (number(entries), number(returns))
            for entries, returns, line, _ in page.cells("#source tr.hot")}


def callers(page, probe=ENTRY):
    return {name.split()[0]: hits for name, hits in ranking(page, f"[data-probe={probe}]").items()}


def test_the_totals_and_no_network(page):
    tiles = dict(page.cells(".tile"))
    assert [tiles[name] for name in ("Hits kept", "Hits lost", "Unavailable values")] == ["6,000", "0", "0"]
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert "≈" not in page.evaluate("document.body.innerText")


def test_each_probe_has_its_own_count(page):
    lines = source_counts(page)
    assert page.texts("#source th")[:2] == [ENTRY, RETURN]
    assert {count for counts in lines.values() for count in counts} <= {0, RENTS, CALLS - RENTS, CALLS}
    assert lines[line_of("tellers.c", "the rent")] == (RENTS, RENTS)
    assert callers(page) == callers(page, RETURN) == {"shop": CALLS - RENTS, "pay_rent": RENTS}
    assert f'{ENTRY}.reason"food" ×2,250"rent" ×750' in page.texts("#source .values div")


def test_the_table_is_that_of_the_json_report(page, capture):
    assert_table_is(page, report(capture, "-s", "sym")["events"][0])
    page.click("#timeline .list button", "south")
    (tid,) = {hit["tid"] for hit in script(capture) if hit["comm"] == "south"}
    assert_table_is(page, report(capture, "-s", "sym", "--tid", tid)["events"][0])
    assert values(page, f"{ENTRY}.account.owner") == {'"south"': 1000}


def test_a_value_filters_everything(page):
    page.click(f"[data-field='{RETURN}.retval'] .ranked", "-1")
    assert passing(page) == FAILURES
    assert callers(page, RETURN) == {"pay_rent": FAILURES}
    assert frames(page)["pay_rent"] == 100 and "shop" not in frames(page)
    assert {row[-1]: number(row[0]) for row in page.cells("#table tbody tr")}["pay_rent"] == FAILURES
    assert {row[0] for row in page.cells("#source tr.hot")} == {str(FAILURES)}
    assert [number(text) for text in page.texts("#timeline .list .number")] == [FAILURES // 3] * 3
    assert {row[3] for row in page.cells("#hits tbody tr")} == {"-1"}


@pytest.mark.parametrize("question, matches", [
    ("96", lambda amount: amount == 96), ("90..200", lambda amount: 90 <= amount <= 200),
    (">900", lambda amount: amount > 900), ("<= 0x10", lambda amount: amount <= 16), ("!=0", bool),
    ("500..", lambda amount: amount >= 500), ("nonsense", lambda amount: False)])
def test_a_question_about_a_value(page, question, matches):
    page.click(f"[data-field='{ENTRY}.amount'] input")
    page.press(*question, "Enter")
    assert passing(page) == 3 * sum(bool(matches(i % 100 if i % 4 else i)) for i in range(1000))


def test_a_range_of_values_and_a_stretch_of_time_are_dragged(page, capture):
    hits = script(capture)
    page.drag(f"[data-field='{ENTRY}.amount'] .bars", 0.02, 0.7)
    page.drag("#timeline .all .bars", 0.002, 0.9)
    low, high, start, end = map(int, re.findall(r"\d+", page.evaluate("location.hash")))
    chosen = [hit for hit in hits
              if low <= hit["fields"].get("amount", -1) <= high and start <= hit["time"] - hits[0]["time"] < end]
    assert 0 < passing(page) == len(chosen) < CALLS
    assert values(page, f"{ENTRY}.reason") == Counter(json.dumps(hit["fields"]["reason"]) for hit in chosen)


def test_filters_live_in_the_address_and_go_one_by_one(page):
    page.click(f"[data-probe={ENTRY}] .caller", "pay_rent")
    assert callers(page) == {"serve": RENTS}
    page.click("#timeline .list button", "west")
    page.open(page.evaluate("location.href"))
    assert passing(page) == RENTS // 3 and len(page.texts(".filter")) == 3
    page.click(".filter", "withdraw ← pay_rent")
    assert passing(page) == CALLS // 3
    page.back()
    assert passing(page) == RENTS // 3
    page.click("#filters .link", "Clear all")
    assert passing(page) == 2 * CALLS


def test_lines_rows_and_frames_of_hits_filter(page):
    for selector, text, left in (("#source .link", str(line_of("tellers.c", "the rent")), 2 * RENTS),
                                 ("#table tbody .link", "shop", CALLS - RENTS), ("#probes .link", RETURN, CALLS)):
        page.click(selector, text)
        assert passing(page) == left
        page.back()
    page.click("#hits th button", "amount")
    assert page.cells("#hits tbody tr")[0][3] == "996"
    page.click("#hits .opener")
    assert page.texts("#hits .stack button")[:3] == ["withdraw", "pay_rent", "serve"]
    page.click("#hits .stack button", "pay_rent")
    assert passing(page) == 2 * RENTS


def test_the_tooltip_says_what_its_shares_are_of_and_follows_a_zoom(page):
    page.point(".frame", "pay_rent")
    assert page.texts("#tip") == [f"pay_rent\n750 hits\n25.00% of the 3,000 of {ENTRY} shown"]
    page.click(".frame", "pay_rent")
    assert page.texts("#tip") == [
        f"pay_rent\n750 hits\n100.00% of the 750 of {ENTRY} shown\n25.00% of all 3,000 of {ENTRY}"]
    page.click(".frame", "all")
    assert passing(page) == 2 * CALLS


def test_the_graph_starts_at_the_probe_and_can_be_turned_over(page):
    def order():
        names = page.texts(".frame")
        return sorted(["withdraw", "shop", "serve"], key=names[::-1].index, reverse=True)

    assert order() == ["withdraw", "shop", "serve"]
    page.click(".switch button", "Top down")
    assert order() == ["serve", "shop", "withdraw"]
    page.click(".frame", "shop")
    assert passing(page) == CALLS - RENTS


def test_the_keyboard_alone(page):
    page.press("1", "ArrowDown", "Enter")
    assert passing(page) == RENTS
    page.press("Backspace", "Backspace", "2", "Home", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "f")
    assert page.texts(".filter") == ["through pay_rent"]
    page.press("Backspace", "/", *"SHO", "ArrowDown", "Enter")
    assert passing(page) == CALLS - RENTS
    page.press("3", "Shift+ArrowRight", "Shift+ArrowRight", "Enter")
    assert page.texts(".filter")[-1].startswith(f"{ENTRY}.amount in 1..")
    assert page.evaluate("document.activeElement.className") == "bars"
    page.press("?")
    assert page.evaluate("document.querySelector('dialog').open")
    page.press("Escape", "1")
    reached = set()
    for _ in range(40):
        reached.add(page.evaluate("document.activeElement.closest('section')?.id"))
        page.press("Tab")
    assert reached >= set(page.each("section", "it.id"))


def test_names_show_in_a_narrow_window(page, capture):
    page.resize(380, 800)
    page.open(make_page(shutil.copyfile(capture, capture.with_name("narrow"))))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert all(page.each("#table tbody .link", "it.offsetWidth > 20 && it.getBoundingClientRect().right < innerWidth"))


def test_a_missing_source_file_still_has_lines_and_counts(page, tmp_path):
    source = shutil.copy(PROGRAMS / "tellers.c", tmp_path / "gone.c")
    run("gcc", "-g", "-pthread", source, "-o", tmp_path / "tellers")
    record(tmp_path / "capture", "--call-graph=fp", "withdraw", command=[tmp_path / "tellers", 4])
    source.unlink()
    page.open(make_page(tmp_path / "capture"))
    assert ["3", str(line_of("tellers.c", "the rent")), "in pay_rent"] in page.cells("#source tr.hot")
    assert re.search(f"{source} was not found.*--source", page.texts("#source .warning")[0])


def test_calls_are_shown_on_their_source(page, tmp_path):
    lineprobe("steps", "-o", tmp_path / "calls", "withdraw if amount == 0 || amount == 996", "--",
              build("tellers.c", "gcc -O0 -pthread"), 1000)
    page.open(make_page(tmp_path / "calls"))
    titles = page.texts("#calls .ranked .clip")
    assert Counter(re.search(r"amount=(\d+).* = (-?\d)", title).groups() for title in titles) == {
        ("0", "0"): 3, ("996", "-1"): 3}
    assert [cell.strip() for cell in page.cells("#calls tbody tr")[0]][1:3] == [
        str(line_of("tellers.c", "amount > from")), "if (amount > from->balance)"]
    page.click(f"[data-field='{ENTRY}.amount'] input")
    page.press(*">900", "Enter")
    assert ["amount=996" in title for title in page.texts("#calls .ranked .clip")] == [True] * 3


IMPORT_TRACE = """<script>
const model = new tr.Model();
new tr.importer.Import(model).importTraces([%s]);
const describe = slice => [slice.title, Math.round(slice.duration * 1e6), slice.args];
document.documentElement.textContent = JSON.stringify({
    warnings: model.importWarnings.map(warning => warning.message),
    threads: model.getAllThreads().map(thread => (
        {name: thread.name, slices: thread.sliceGroup.slices.map(describe)}))});
</script>"""


def test_chromes_trace_viewer_reads_perfetto(tmp_path):
    """Debian builds Chromium without the viewer, but Go has a copy."""
    record(tmp_path / "capture", "work id", "work%return", command=[build("timed_work.c"), "work"])
    times = [hit["time"] for hit in script(tmp_path / "capture")]
    trace = lineprobe("script", "-i", tmp_path / "capture", "--format", "perfetto").stdout
    source = Path(run("go", "env", "GOROOT").stdout.strip()) / "src"
    static = next(filter(Path.exists, [source / "cmd/trace/static", source / "internal/trace/traceviewer/static"]))
    (tmp_path / "page.html").write_text(f'<meta charset="utf-8"><script src="{static}/webcomponents.min.js"></script>'
                                        + (static / "trace_viewer_full.html").read_text()
                                        + IMPORT_TRACE % json.dumps(trace))
    dom, _ = browse(tmp_path / "page.html", tmp_path)
    seen = json.loads(re.search(r'<html[^>]*>({"warnings".*})</html>', dom)[1])
    (thread,) = seen["threads"]
    assert not seen["warnings"] and thread["name"] == "timed_work"
    assert [it for it in thread["slices"] if it[1]] == [
        ["work", end - start, {"id": number}] for number, (start, end) in enumerate(zip(times[::2], times[1::2]))]
