"""What the tests of report, script and diff share: captures over the orchard program, and readers of reports."""
import functools
import json
import re

from browser import chromium
from harness import PROGRAMS, build, lineprobe, run
from perfdata import Binary, Capture

PID = 100

# perf's words for what the JSON has as true, false and null, as str() spells those.
PERF_WORDS = {"Y": "True", "Yes": "True", "N": "False", "No": "False", "-": "None", "N/A": "None"}

# Markup, a formula, quotes, an escape code, a newline, a separator of folded stacks, invalid UTF-8, and U+FFFF.
HOSTILE = b"</script><script>x=1</script><img src=x>=cmd()\"'&\x1b[2J\n;\xff\xef\xbf\xbf"
HOSTILE_SHOWN = "</script><script>x=1</script><img src=x>=cmd()\\\"'&\\x1b[2J\\n;\\xff"


@functools.cache
def orchard():
    return Binary(build("orchard.c", f"gcc -O2 {PROGRAMS / 'orchard_twin.c'}"))


@functools.cache
def offset_in_weigh():
    """An offset of pick that addr2line puts two levels deep in inlined code, on the line that adds."""
    start, size = orchard().symbols["pick"]
    text = run("addr2line", "-afie", orchard().path, *map(hex, range(start, start + size))).stdout
    return int(re.search(r"^(0x\w+)\nweigh\n.*\nsort_out\n.*\npick\n", text, re.M)[1], 16) - start


def new_capture(name="cycles", host="testhost", **event):
    capture = Capture(host=host)
    capture.event(name, **event)
    return capture, capture.process(PID, orchard(), with_data=event.get("memory", False))


def add_stacks(capture, program, stacks, **sample):
    """Each stack is its functions, outermost first, with a count. "weigh" stands for the inlined code in pick."""
    for stack, count in stacks.items():
        *callers, leaf = stack.split(";")
        ip = program.at("pick", offset_in_weigh()) if leaf == "weigh" else program.at(leaf)
        for _ in range(count):
            capture.sample(PID, ip, [program.at(caller, 1) for caller in reversed(callers)], **sample)


def write_stacks(path, stacks, callchain=True):
    capture, program = new_capture(callchain=callchain)
    add_stacks(capture, program, stacks)
    return capture.write(path)


def report_text(capture, *argv):
    return lineprobe("report", "-i", capture, *argv).stdout


def report(capture, *argv):
    return json.loads(report_text(capture, "--format", "json", *argv))


def by_keys(rows, figure="samples"):
    """A figure of each row, by its one key or the tuple of its keys, in the rows' order."""
    keys = [tuple(row["keys"].values()) for row in rows]
    assert len(set(keys)) == len(keys)
    return {key[0] if len(key) == 1 else key: row[figure] for key, row in zip(keys, rows)}


def counts(capture, *argv, figure="samples"):
    (event,) = report(capture, *argv)["events"]
    return by_keys(event["rows"], figure)


def body(text):
    """The lines that are neither comments nor empty, without the blanks at their ends."""
    return [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("#")]


def perf_report(capture, *argv):
    return run("perf", "report", "--force", "--stdio", "-i", capture, *argv).stdout


def perf_table(capture, *argv):
    """perf's rows as lists of cells, without the marks of privilege levels."""
    lines = body(perf_report(capture, "-t", "\t", "-g", "none", *argv))
    rows = [[re.sub(r"^\[.\] ", "", cell.strip()) for cell in line.split("\t")] for line in lines]
    return [[PERF_WORDS.get(cell, cell) for cell in row] for row in rows]


def diff(*argv):
    return json.loads(lineprobe("diff", "--format", "json", *argv).stdout)


def changes(event):
    return {key: (old, new) for (key, old), new in zip(by_keys(event["rows"], "old").items(),
                                                       by_keys(event["rows"], "new").values())}


def both(*argv):
    """The text is perf 6.1's. Later ones space it otherwise, move frames' addresses, and add to branches."""
    texts = lineprobe("script", *argv).stdout, run("perf", "script", *argv).stdout
    if run("perf", "version").stdout.startswith("perf version 6.1."):
        return texts
    return [re.sub(r"(?m)^\t *[0-9a-f]+|(?<=\d/)/-| (?=\()|(?<= ) +", "", text) for text in texts]


def browse(page, folder):
    """The DOM of a file once headless Chromium has run it, and the errors on its console."""
    result = run(*chromium(folder), "--window-size=1400,1000", "--enable-logging=stderr", "--dump-dom", page.as_uri())
    return result.stdout, [line for line in result.stderr.splitlines() if "CONSOLE" in line]
