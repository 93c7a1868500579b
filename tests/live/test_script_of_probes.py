"""script on recorded probes, and what other tools make of the same hits."""
import json

from harness import build, line_of, lineprobe, record, script
from reporting import both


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
