"""script on recorded probes, and what other tools make of the same hits."""
import json
import re
from pathlib import Path

from harness import build, line_of, lineprobe, record, run, script
from reporting import both, browse


def test_perf_reads_the_same_hits_from_our_capture(tmp_path):
    record(tmp_path / "capture", "take size", command=[build("timed_work.c"), "sizes"])
    ours, perfs = both("-i", tmp_path / "capture")
    assert len(ours.splitlines()) == 100 and ours == perfs


def test_perfetto_has_instants_slices_and_named_tracks(tmp_path):
    before, after = (line_of("timed_work.c", f"{word} the pause") for word in ("before", "after"))
    record(tmp_path / "capture", "work id", "work%return", f"before=timed_work.c:{before} id",
           f"after=timed_work.c:{after} id", command=[build("timed_work.c"), "work"])
    hits = script(tmp_path / "capture")
    events = json.loads(lineprobe("script", "-i", tmp_path / "capture", "--format", "perfetto", "--span",
                                  "pause=before,after,id").stdout)["traceEvents"]

    def times(phase, key="ts"):
        return [round(event[key] * 1000) for event in events if event["ph"] == phase]

    def times_of(name):
        return [hit["time"] for hit in hits if hit["event"] == name]

    assert times("i") == [hit["time"] for hit in hits]
    assert (times("X"), times("b"), times("e")) == (times_of("work"), times_of("before"), times_of("after"))
    assert times("X", "dur") == [end - start for start, end in zip(times_of("work"), times_of("work__return"))]
    assert [event["args"] for event in events if event["ph"] == "X"] == [{"id": number} for number in range(10)]
    assert {event["args"]["name"] for event in events if event["ph"] == "M"} == {"timed_work"}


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
