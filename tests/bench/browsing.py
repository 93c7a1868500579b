"""From a capture to a web page that answers."""
import json
import statistics
import time

from browser import Browser
from harness import LINEPROBE, lineprobe
from reporting import HITS, record_hits
from timing import agree, show, timed, verdict

OPENING_GOAL, FILTERING_GOAL = 2, 0.1  # seconds
FILTERS = {"a value": "#source .chip", "a frame": ".frame:last-child", "a thread": ".track .link"}

# From the click to the painted page, timed in the browser.
CLICK = """new Promise((done) => {{
    const start = performance.now();
    document.querySelector({selector}).click();
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)));
}})"""


def seconds_to_open(browser, page):
    start = time.perf_counter()
    browser.open(page.as_uri())
    return time.perf_counter() - start


def seconds_to_filter(browser, selector):
    """The slower of setting a filter and removing it."""
    return max(browser.evaluate(CLICK.format(selector=json.dumps(each))) for each in (selector, ".filter"))


def print_wait(what, waits, goal):
    wait = statistics.median(waits)
    print(f"  {what:24}{wait:7.3f} s, goal {goal} s: {verdict(wait <= goal)}")


def bench_page(inputs):
    capture, page = record_hits(inputs.folder / "hits of the page", HITS), inputs.folder / "report.html"
    writing = timed(LINEPROBE, "report", "-i", capture, "--format", "html", "-o", page)
    hits = json.loads(lineprobe("report", "-i", capture, "--stats", "--format", "json").stdout)["samples"]
    with Browser(inputs.folder) as browser:
        opening = [seconds_to_open(browser, page) for _ in range(3)]
        agree("the totals", browser.texts("#filters strong"), [f"All {hits:,} hits"])
        print(f"report --format html, {hits:,} hits with stacks and distinct values, "
              f"{page.stat().st_size / 1e6:.1f} MB\n  {'writing it':24}{show(writing)}")
        print_wait("opening it in Chromium", opening, OPENING_GOAL)
        for what, selector in FILTERS.items():
            print_wait(f"filtering by {what}", [seconds_to_filter(browser, selector) for _ in range(5)], FILTERING_GOAL)
    print(flush=True)
